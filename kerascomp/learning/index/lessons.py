"""What there is to learn from, and the part of it that is held out."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from kerascomp.search.catalogue import Catalogue
from kerascomp.search.items import Items
from kerascomp.search.pairs import Expected

MAX_ROWS = 100_000  # of the catalogue, that learning and its trial use
MIN_HELD_OUT, MAX_HELD_OUT = 10, 1000  # queries
_FEW = 50  # up to this many, half is held out: a verdict on fewer would be chance


@dataclass(frozen=True, eq=False)
class Lessons:
    """Items, whose names mean the same, and queries with the ids that they should find."""

    items: Items
    expected: Expected

    def sample(self, rng: np.random.Generator) -> "Lessons":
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
        return Lessons(self._rows(np.isin(self.items.owners, kept)), expected)

    def split(self, rng: np.random.Generator) -> tuple["Lessons", Expected]:
        """Hold out a fifth of the queries or, if those are too few, of the names that an item can spare.

        Nothing is held out where there is too little of both.
        """
        queries = list(self.expected)
        if count := _held_out_count(len(queries)):
            held = {
                queries[i]: self.expected[queries[i]] for i in rng.permutation(len(queries))[:count].tolist()
            }
            return Lessons(self.items, {q: ids for q, ids in self.expected.items() if q not in held}), held
        owners, starts = self.items.owners, self.items.starts
        spare = np.setdiff1d(np.arange(len(owners)), rng.integers(starts[:-1], starts[1:]))
        rows, held = rng.permutation(spare)[: _held_out_count(len(spare))], {}
        for row in rows.tolist():
            held.setdefault(self.items.texts[row], Counter()).update([self.items.ids[owners[row]]])
        return Lessons(self._rows(~np.isin(np.arange(len(owners)), rows)), self.expected), held

    def _rows(self, kept: np.ndarray) -> Items:
        rows = np.flatnonzero(kept).tolist()
        ids = [self.items.ids[owner] for owner in self.items.owners[kept].tolist()]
        return Items.of(Catalogue(ids, [self.items.texts[row] for row in rows]))


def _held_out_count(total: int) -> int:
    count = min(max(total // 5, min(total // 2, _FEW)), MAX_HELD_OUT)
    return count if count >= MIN_HELD_OUT else 0
