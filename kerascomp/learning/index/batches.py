"""Draws training batches: a query or one name of an item, and some of that item's other names."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from kerascomp.learning.index.lessons import Lessons

BATCH = 512  # items
NAMES = 3  # that stand for an item in a batch
DROPPED = 0.1  # the share of words left out


class Sampler:
    """Draws endless batches for `Matcher`.

    Args:
        lessons: What to learn.
        shares: Each word's weight in each text [texts, words]: first the items' names, then the queries.
    """

    def __init__(self, lessons: Lessons, shares: sparse.csr_array) -> None:
        self._shares, self._starts = shares, lessons.items.starts
        self._sizes, owners = np.diff(self._starts), lessons.items.owners
        links = [(row, owners[row]) for row in np.flatnonzero(self._sizes[owners] > 1).tolist()]
        for row, ids in enumerate(lessons.expected.values(), len(owners)):
            links += [(row, lessons.items.numbers[id_]) for id_ in ids]
        rows, items = np.array(links).reshape(-1, 2).T
        # Which texts ask for which items.
        self._asks = sparse.csr_array(
            (np.ones(len(rows), bool), (rows, items)), (shares.shape[0], len(self._sizes))
        )
        self._askers = self._asks.T.tocsr()
        asked = np.diff(self._askers.indptr) > 0
        self._asked, self._unasked = np.flatnonzero(asked), np.flatnonzero(~asked)
        self.examples, self.size = len(rows), min(BATCH, len(self._asked))

    def draw(self, rng: np.random.Generator) -> Iterator[dict[str, np.ndarray]]:
        """Yield batches: `TextTower`'s inputs, each text's query or item, and which pairs may be rivals."""
        offsets = self._askers.indptr
        while True:
            asked = rng.choice(self._asked, self.size, replace=False)
            queries = self._askers.indices[rng.integers(offsets[asked], offsets[asked + 1])]
            # Items that nothing asks for must be wrong answers too, or the others would crowd them out.
            others = rng.choice(self._unasked, min(len(self._unasked), BATCH - self.size + BATCH // 8), False)
            items = np.concatenate([asked, others])
            names, owners = self._names(items, queries, rng)
            texts = self._shares[np.concatenate([queries, names])].tocoo()
            kept = np.where(rng.random(texts.nnz) < DROPPED, 1e-3, 1)  # a text's only word still counts
            yield {
                "words": texts.col.astype(np.int32),
                "shares": (texts.data * kept).astype(np.float32),
                "texts": texts.row.astype(np.int32),
                "owners": np.concatenate([np.arange(self.size), self.size + owners]).astype(np.int32),
                "allowed": ~self._asks[queries][:, items].toarray()
                | np.eye(self.size, len(items), dtype=bool),
            }

    def _names(
        self, items: np.ndarray, queries: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return up to `NAMES` names for each item, never the query itself, and their items' places."""
        starts, sizes = self._starts[items, None], self._sizes[items, None]
        own = np.append(queries, np.full(len(items) - len(queries), self._starts[-1]))[:, None] - starts
        choices = sizes - (own < sizes)
        places = (rng.random((len(items), NAMES)) * choices).astype(int)
        needed = np.arange(NAMES) < choices
        return (starts + places + (places >= own))[needed], needed.nonzero()[0]
