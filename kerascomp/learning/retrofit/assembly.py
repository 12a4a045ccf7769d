"""From what a method learned to the layer that serves it."""

from dataclasses import dataclass, replace

import numpy as np

from kerascomp.layers.retrofit.retrofitter import Retrofitter
from kerascomp.layers.retrofit.tower import Tower
from kerascomp.learning.retrofit.entries import Entries
from kerascomp.learning.retrofit.task import Fit, apply_map
from kerascomp.learning.retrofit.variants import Variants
from kerascomp.model.schema import Model
from kerascomp.vectors.folding import spellings
from kerascomp.vectors.hashing import hash_words, is_readable

_UNMOVED = 1e-5  # a target this close to the map's result needs no storing


@dataclass(frozen=True, eq=False)
class Targets:
    """f(x) for every word: its own target if it has one, or else the map's result.

    Attributes:
        tower: The map, if there is one.
        rows: The table rows that have their own target.
        vectors: float32 [rows + others, dimension]: those targets, and then the targets for `keys`.
        keys: For each folded word that the table lacks, its target's position among the others.
        length: The typical length of a vector, if the method encodes something in lengths, or else 0.
    """

    tower: Tower | None
    rows: np.ndarray
    vectors: np.ndarray
    keys: dict[str, int]
    length: float = 0.0

    @classmethod
    def of(cls, model: Model, words: Entries, fit: Fit, variants: Variants) -> Targets:
        """Give their own targets to the entries that moved, and to the variants that move with them."""
        table, known = model.final_table, len(words.rows)
        if fit.targets is None:
            return cls(fit.tower, words.rows[:0], words.vectors[:0], {})
        mapped = apply_map(fit.tower, words.vectors)
        has_moved = np.abs(fit.targets - mapped).max(axis=1) > _UNMOVED
        has_moved[known:] = True
        moved, follows = np.flatnonzero(has_moved[:known]), has_moved[variants.entries]
        rows, followed = variants.rows[follows], variants.entries[follows]
        differences = variants.distinctness * (apply_map(fit.tower, table.take(rows)) - mapped[followed])

        outside = variants.inflected | variants.spelled
        for entry, word in enumerate(words.composed, known):
            outside |= dict.fromkeys(spellings(model.vocabulary.fold(word)), entry)
        outside = {key: entry for key, entry in outside.items() if has_moved[entry] and is_readable(key)}
        used, positions = np.unique(np.fromiter(outside.values(), int), return_inverse=True)
        vectors = np.concatenate([fit.targets[moved], fit.targets[followed] + differences, fit.targets[used]])
        length = float(np.median(np.linalg.norm(table.take(words.rows), axis=1))) if fit.encodes_length else 0
        keys = dict(zip(outside, positions.tolist(), strict=True))
        return cls(fit.tower, np.concatenate([words.rows[moved], rows]), vectors, keys, float(length))

    def with_rows(self, rows: np.ndarray, vectors: np.ndarray) -> Targets:
        """Return these targets, and the given ones for those of the rows that have none yet."""
        new = ~np.isin(rows, self.rows)
        rows, vectors = np.concatenate([rows[new], self.rows]), np.concatenate([vectors[new], self.vectors])
        return replace(self, rows=rows, vectors=vectors)

    def layer(self, strength: float) -> Retrofitter:
        """Build the layer that moves vectors towards these targets."""
        slots = [len(self.rows) + position for position in self.keys.values()]
        hashes = dict(zip(hash_words(list(self.keys)).tolist(), slots, strict=True))
        return Retrofitter.of(self.tower, self.vectors, self.rows, hashes, strength, self.length)
