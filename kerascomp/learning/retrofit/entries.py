"""Matching the words of lexicons to a model's vectors. Each distinct vector that they use is an entry."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kerascomp.learning.exclusion import Excluded
from kerascomp.learning.retrofit.spaces import OriginalSpace, layers_of, retrofit_vectors
from kerascomp.model.schema import Model
from kerascomp.vectors.folding import spellings
from kerascomp.vectors.table import unit


@dataclass(frozen=True, eq=False)
class Entries:
    """The entries that training may see: the table's rows, most frequent first, then composed words.

    Attributes:
        ids: For each usable word of the lexicons, the number of its entry.
        vectors: float32 [entries, dimension], of length 1.
        rows: The table row of each entry that has one.
        composed: A word for each of the other entries.
    """

    ids: dict[str, int]
    vectors: np.ndarray
    rows: np.ndarray
    composed: list[str]

    @property
    def ranks(self) -> np.ndarray:
        """Each entry's place by frequency. A composed word counts as the rarest."""
        return np.pad(self.rows, (0, len(self.composed)), constant_values=self.rows.max(initial=0))

    @cached_property
    def names(self) -> dict[int, str]:
        """For each entry, the first of the lexicons' words that has it."""
        return {entry: word for word, entry in reversed(self.ids.items())}

    def marked(self, words: Collection[str]) -> np.ndarray:
        """Return bool [entries]: whether one of these words has the entry."""
        return np.isin(np.arange(len(self.vectors)), [self.ids[word] for word in words if word in self.ids])


def find_entries(
    model: Model, words: Sequence[str], excluded: Excluded, original: OriginalSpace, own: Collection[str] = ()
) -> Entries:
    """Look words up as `embed` does, leaving out those with a zero or an excluded vector.

    A word that the table lacks gets an entry if it is a compound. One of `own`, the words of the user's
    lists, also gets one if it only has a vector from its spelling.
    """
    table, fold = model.final_table, model.vocabulary.fold
    words = [word for word in words if excluded.keys.isdisjoint(spellings(fold(word)))]
    indices = model.vocabulary.find(words)
    rows = np.unique(table.rows[indices[indices >= 0]])
    rows = rows[~excluded.rows[rows] & table.take(rows).any(axis=1)]
    entry_of = dict(zip(rows.tolist(), range(len(rows)), strict=True))
    known = ((word, int(table.rows[index])) for word, index in zip(words, indices, strict=True) if index >= 0)
    ids = {word: entry_of[row] for word, row in known if row in entry_of}
    vectors, composed = [table.take(rows)], []

    unknown = [word for word, index in zip(words, indices, strict=True) if index < 0]
    if model.composer and unknown:
        distinct = list({fold(word): word for word in unknown}.values())
        # A spelled word borrows a neighbour's vector, which might be an excluded one.
        own_keys = set() if excluded.keys else {fold(word) for word in own}
        made, _, parts = original.compose(distinct, {word for word in distinct if fold(word) in own_keys})
        usable = made.any(axis=1) & ~(excluded.rows[table.rows[parts]] & (parts >= 0)).any(axis=1)
        composed = [distinct[index] for index in np.flatnonzero(usable)]
        by_key = {fold(word): entry for entry, word in enumerate(composed, len(rows))}
        ids |= {word: by_key[key] for word in unknown if (key := fold(word)) in by_key}
        vectors.append(retrofit_vectors(layers_of(model), made[usable], rows[:0], list(by_key)))
    return Entries(ids, unit(np.concatenate(vectors)), rows, composed)
