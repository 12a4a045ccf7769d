"""Puts a query's candidates in order: corrections by their clicks, then exact names, then the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kerascomp.search.confidence import RIVALS
from kerascomp.search.reading import Query

_MARGIN = 0.001  # by which an item that must come first is lifted over the next, to show in three digits


class Pin(NamedTuple):
    """Why an item comes first whatever its score. Of two, the greater pin wins."""

    clicks: int = 0  # how often the user's pairs name it for the query
    exactness: int = 0  # 1 if the query is one of its names, and 2 if even the letter case agrees


class Ranking(NamedTuple):
    """A query's best candidates, best first, with their `places` in the evidence."""

    evidence: Evidence
    places: np.ndarray
    items: np.ndarray
    scores: np.ndarray


class Evidence(NamedTuple):
    """A query's candidates, and their scores by words, letters and vectors."""

    query: Query
    items: np.ndarray  # their numbers, ascending
    parts: np.ndarray  # float32 [3, candidates], in the order of `Blend`
    by_text: np.ndarray  # every text's score by words; infinite where it is the query
    pins: dict[int, Pin]  # by item

    def among(self, kept: np.ndarray) -> Evidence:
        """Return the evidence for the candidates that a mask keeps."""
        items = self.items[kept]
        pins = {item: pin for item, pin in self.pins.items() if item in items}
        return self._replace(items=items, parts=self.parts[:, kept], pins=pins)

    def ranked(self, blend: Sequence[float], k: int) -> Ranking:
        """Return the k best that match at all, or as many as the confidence needs. Ties keep their order."""
        scores, count = np.dot(np.array(blend, np.float32), self.parts), max(k, RIVALS)
        if self.pins:
            self._lift(scores)
        floor = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
        (places,) = (scores >= floor if floor > 0 else (scores >= floor) & (scores != 0)).nonzero()
        places = places[(-scores[places]).argsort(kind="stable")[:count]]
        return Ranking(self, places, self.items[places], scores[places].astype(float))

    def _lift(self, scores: np.ndarray) -> None:
        """Raise the scores of the pinned items in place, each group of equal pins just over the next."""
        groups: dict[Pin, list[int]] = {}
        for item, pin in self.pins.items():
            groups.setdefault(pin, []).append(item)
        ascending = [self.items.searchsorted(groups[pin]) for pin in sorted(groups)]
        own = [scores[places] for places in ascending]
        scores[np.concatenate(ascending)] = 0
        for places, values in zip(ascending, own, strict=True):
            scores[places] = values + max(scores.max() + _MARGIN - values.min(), 0)
