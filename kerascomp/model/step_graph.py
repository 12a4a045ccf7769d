"""A step's layers as a LiteRT file, whose large weights NumPy maps from the same bytes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from kerascomp.model.files import Content
from kerascomp.model.hash_table import HashTable

FOR_THE_CALLER = ("parts", "meant")  # outputs of a composer's `read` that its `assemble` does not take
_NO_ROWS = HashTable.build(np.empty(0, np.int64)).arrays("by_row")


class Place(TypedDict):
    """Where a weight lies in a graph's file. The converter stores a dense layer's kernel transposed."""

    offset: int
    dtype: str
    shape: list[int]
    order: str  # "C", or "F" for a transposed matrix


@dataclass(frozen=True, eq=False)
class StepGraph:
    """A converted step, with the config and the arrays that it was converted from."""

    file: Content
    places: dict[str, Place]
    config: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def matches(self, config: dict[str, Any], arrays: dict[str, np.ndarray]) -> bool:
        """Whether a step with this config and these very arrays still computes what the graph does."""
        (own_config, own), (config, arrays) = graph_part(self.config, self.arrays), graph_part(config, arrays)
        return own_config == config and own.keys() == arrays.keys() and all(own[n] is arrays[n] for n in own)


def graph_part(
    config: dict[str, Any], arrays: dict[str, np.ndarray]
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return what a step's graph is made from.

    The retrofitted table answers for known words, so a retrofitter's graph needs no index of the table's
    rows. Cutting a model renumbers those, and must not need a new conversion.
    """
    return (config | {"by_row": 0}, arrays | _NO_ROWS) if "by_row" in config else (config, arrays)


def map_weights(file: Content, places: Mapping[str, Place]) -> dict[str, np.ndarray]:
    """Return read-only views of the weights in a graph's file."""
    content = np.frombuffer(file.data, np.uint8)
    return {name: weight_at(content, place) for name, place in places.items()}


def weight_at(content: np.ndarray, place: Place) -> np.ndarray:
    """Return a view of one weight within a file's bytes."""
    order: Any = place["order"]
    return np.ndarray(place["shape"], place["dtype"], content, place["offset"], order=order)
