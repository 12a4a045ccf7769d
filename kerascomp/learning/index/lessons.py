"""The training data of `index`, and its folds for cross-validation."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from kerascomp.search.catalogue import Catalogue
from kerascomp.search.items import Items
from kerascomp.search.pairs import Expected

MAX_ROWS = 100_000  # of the catalogue, that learning and its trial use
MIN_HELD_OUT, MAX_HELD_OUT = 20, 1000  # names or queries: a verdict on fewer would be chance
_QUERY_FOLDS, _NAME_FOLDS = 2, 4  # without half its names, an item would be another one

Fold = tuple["Lessons", Expected]


@dataclass(frozen=True, eq=False)
class Lessons:
    """Items, whose names mean the same, and queries with the ids that they should find."""

    items: Items
    expected: Expected
    unanswered_share: float = 0  # of the pairs, whose item the catalogue lacks

    def sample(self, rng: np.random.Generator) -> Lessons:
        """Cut a large catalogue down to `MAX_ROWS` rows, up to half from items that teach something."""
        if len(self.items.texts) <= MAX_ROWS:
            return self
        ids, sizes = list(self.items.ids), np.diff(self.items.starts)
        asked = set().union(*self.expected.values())
        order = rng.permutation(len(ids))
        teaching = order[(np.array([id_ in asked for id_ in ids]) if asked else sizes > 1)[order]]
        first = teaching[: 1 + sizes[teaching].cumsum().searchsorted(MAX_ROWS // 2)]
        order = np.concatenate([first, order[~np.isin(order, first)]])
        kept = order[: 1 + sizes[order].cumsum().searchsorted(MAX_ROWS)]
        kept_ids = {ids[item] for item in kept.tolist()}
        expected = {query: wanted for query, wanted in self.expected.items() if kept_ids.issuperset(wanted)}
        return Lessons(self._rows(np.isin(self.items.owners, kept)), expected, self.unanswered_share)

    def query_folds(self, rng: np.random.Generator) -> list[Fold]:
        """Return lessons, each with the queries that it leaves out."""
        queries, folds = list(self.expected), []
        for part in _parts(rng.permutation(len(queries)), _QUERY_FOLDS):
            held = {queries[place]: self.expected[queries[place]] for place in part.tolist()}
            rest = {query: ids for query, ids in self.expected.items() if query not in held}
            folds.append((Lessons(self.items, rest), held))
        return folds

    def name_folds(self, rng: np.random.Generator) -> list[Fold]:
        """Return lessons, each with the names that its items lack, as queries. Every item keeps a name."""
        owners, starts, folds = self.items.owners, self.items.starts, []
        spare = np.setdiff1d(np.arange(len(owners)), rng.integers(starts[:-1], starts[1:]))
        for rows in _parts(rng.permutation(spare), _NAME_FOLDS):
            held = Expected()
            for row in rows.tolist():
                held.setdefault(self.items.texts[row], Counter()).update([self.items.ids[owners[row]]])
            folds.append((Lessons(self._rows(~np.isin(np.arange(len(owners)), rows)), {}), held))
        return folds

    def _rows(self, kept: np.ndarray) -> Items:
        rows, items = np.flatnonzero(kept), self.items
        details = dict(enumerate(items.details.take(rows))) if items.details else {}
        return Items.of(Catalogue(items.ids.take(items.owners[rows]), items.texts.take(rows), details))


def _parts(order: np.ndarray, count: int) -> list[np.ndarray]:
    """Cut examples into `count` folds, and return as many as it takes to hold out `MAX_HELD_OUT`."""
    if len(order) < MIN_HELD_OUT:
        return []
    size = min(-(-len(order) // count), MAX_HELD_OUT)
    return [order[start : start + size] for start in range(0, min(len(order), MAX_HELD_OUT), size)]
