"""The comparison between an export and the model that it came from."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from kerascomp.errors import KerascompError, log
from kerascomp.vectors.hashing import MAX_WORD_LENGTH, is_readable
from kerascomp.vectors.table import Table

# As shares of a vector's length. They are wide enough that rounding alone never refuses an export.
_TOLERANCE = 1e-4
_INT8_TOLERANCE = 0.1


class Answers(Protocol):
    """What the checks read of an `Embedder.lookup` result."""

    @property
    def vectors(self) -> np.ndarray: ...
    @property
    def sources(self) -> list[str]: ...


Reference = Callable[[list[str]], Answers]


class Request(NamedTuple):
    """The inputs of a signature, and the vectors that it must give for them."""

    inputs: Mapping[str, list[str] | np.ndarray]
    expected: np.ndarray


def table_words(table: Table) -> list[str]:
    """Return some words from all over the table, the first and the last among them."""
    spread = np.unique(np.geomspace(1, len(table.words), 64).round().astype(int)) - 1
    return [table.words[index] for index in spread if is_readable(table.words[index])]


def trial_words(table: Table) -> list[str]:
    """Return words for each path through a model: known, respelled, compound, misspelled and unreadable."""
    words = table_words(table)
    joined = [first + second.lower() for first, second in zip(words, reversed(words), strict=True)]
    made_up = [*map(str.upper, words), *joined, *(word + "n" for word in words)]
    return [*words, *filter(is_readable, made_up), "", "\N{SNOWMAN}", "?" * 10 * MAX_WORD_LENGTH]


def compare(pairs: Mapping[str, tuple[np.ndarray, np.ndarray]], *, int8: bool = False) -> None:
    """Refuse an export unless, for each named pair, the vectors that it gave are the expected ones."""
    worst = 0.0
    for name, (actual, expected) in pairs.items():
        require(actual.shape == expected.shape, f"{name} gave the shape {actual.shape}, not {expected.shape}")
        if expected.dtype == object:  # strings, such as a classifier's labels
            require(np.array_equal(actual, expected), f"{name} gave other strings")
            continue
        actual, expected = (side.reshape(len(side), -1).astype(np.float64) for side in (actual, expected))
        lengths = np.maximum(np.linalg.norm(expected, axis=1), 1e-12)
        error = float((np.linalg.norm(actual - expected, axis=1) / lengths).max(initial=0))
        close = error <= (_INT8_TOLERANCE if int8 else _TOLERANCE)  # false for NaN too
        require(close, f"{name} gave a vector that is off by {error:.2g} of its length")
        worst = max(worst, error)
    count = sum(len(expected) for _, expected in pairs.values())
    log.info(f"Checked {count:,} vectors of the export: the largest error is {worst:.1g} of a length.")


def require(condition: bool, fault: str) -> None:
    """Refuse the export, naming `fault`, unless the condition holds."""
    if not condition:
        raise KerascompError(f"the export failed its check and was not written: {fault}")
