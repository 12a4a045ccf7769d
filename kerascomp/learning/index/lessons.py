"""What there is to learn from, and the part of it that is held out."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from kerascomp.search.catalogue import Catalogue
from kerascomp.search.items import Items
from kerascomp.search.pairs import Expected

MAX_ROWS = 100_000  # of the catalogue, that learning and its trial use
MAX_HELD_OUT = 1000  # names or queries
_FEW = 50  # up to this many, half is held out: a verdict on fewer would be chance


@dataclass(frozen=True, eq=False)
class Lessons:
    """Items, whose names mean the same, and queries with the ids that they should find."""

    items: Items
    expected: Expected
    unanswered_share: float = 0  # of the pairs, whose item the catalogue lacks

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
        return Lessons(self._rows(np.isin(self.items.owners, kept)), expected, self.unanswered_share)

    def folds(self, rng: np.random.Generator) -> list[tuple["Lessons", Expected]]:
        """Return lessons with the queries that they leave out: each half in turn, or one part of many."""
        queries = list(self.expected)
        order = [queries[place] for place in rng.permutation(len(queries)).tolist()]
        parts = [order[:MAX_HELD_OUT]] if len(order) >= 2 * MAX_HELD_OUT else [order[::2], order[1::2]]
        held = [{query: self.expected[query] for query in part} for part in parts]
        return [
            (Lessons(self.items, {q: ids for q, ids in self.expected.items() if q not in part}), part)
            for part in held
        ]

    def without_some_names(self, rng: np.random.Generator) -> tuple["Lessons", Expected]:
        """Hold out a fifth of the names that the items can spare, as queries."""
        owners, starts = self.items.owners, self.items.starts
        spare = np.setdiff1d(np.arange(len(owners)), rng.integers(starts[:-1], starts[1:]))
        count = min(max(len(spare) // 5, min(len(spare) // 2, _FEW)), MAX_HELD_OUT)
        rows, held = rng.permutation(spare)[:count], Expected()
        if not count:
            return self, held
        for row in rows.tolist():
            held.setdefault(self.items.texts[row], Counter()).update([self.items.ids[owners[row]]])
        return Lessons(self._rows(~np.isin(np.arange(len(owners)), rows)), self.expected), held

    def _rows(self, kept: np.ndarray) -> Items:
        rows, items = np.flatnonzero(kept), self.items
        details = dict(enumerate(items.details.take(rows))) if items.details else {}
        return Items.of(Catalogue(items.ids.take(items.owners[rows]), items.texts.take(rows), details))
