"""How well a confidence tells right first hits from wrong ones."""

from typing import Any, NamedTuple

import numpy as np

from kerascomp.search.pairs import Expected
from kerascomp.search.searcher import Searcher

PRECISIONS = (0.9, 0.95)
_BINS = 10


class FirstHits(NamedTuple):
    """For each query, the confidence of its first hit, or 0 without one, and whether that hit is right."""

    confidences: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, searcher: Searcher, expected: Expected) -> FirstHits:
        """Search for queries. One without ids has no answer, so that any hit is wrong."""
        found = list(searcher.search(list(expected), 1))
        right = [bool(hits) and hits[0].id in ids for hits, ids in zip(found, expected.values(), strict=True)]
        return cls(np.array([hits[0].confidence if hits else 0 for hits in found]), np.array(right))

    def curve(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each threshold, descending, the share of queries that reach it, and how many are right."""
        thresholds, groups = np.unique(-self.confidences, return_inverse=True)
        counts = np.bincount(groups).cumsum()
        return -thresholds, counts / len(groups), np.bincount(groups, self.right).cumsum() / counts

    def scores(self) -> dict[str, Any]:
        """Return the largest share of queries `accepted` at each precision, its `threshold`, and more.

        `auc` is the chance that a right hit has a higher confidence than a wrong one. `calibration error`
        is the mean gap between confidence and accuracy in ten equal bins, weighted by their sizes.

        Example:
            >>> scores = FirstHits(np.array([0.9, 0.8, 0.5, 0.2]), np.array([1, 1, 0, 1], bool)).scores()
            >>> scores["accepted@90%"], scores["threshold@90%"], round(scores["auc"], 2)
            (0.5, 0.8, 0.67)
        """
        thresholds, shares, precisions = self.curve()
        scores: dict[str, Any] = {}
        for precision in PRECISIONS:
            last = np.flatnonzero(precisions >= precision)[-1:]
            scores[f"accepted@{precision:.0%}"] = float(shares[last].sum())
            scores[f"threshold@{precision:.0%}"] = float(thresholds[last[0]]) if last.size else None
        right, wrong = self.confidences[self.right], np.sort(self.confidences[~self.right])
        beaten = (wrong.searchsorted(right) + wrong.searchsorted(right, "right")) / 2
        bins = np.minimum(self.confidences * _BINS, _BINS - 1).astype(int)
        return scores | {
            "auc": float(beaten.mean() / len(wrong)) if len(right) and len(wrong) else None,
            "calibration error": float(
                np.abs(np.bincount(bins, self.confidences - self.right)).sum() / len(bins)
            ),
        }
