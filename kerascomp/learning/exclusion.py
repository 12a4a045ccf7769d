"""What `--exclude` keeps out of training, in every job."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kerascomp.learning.families import families
from kerascomp.model.schema import Model
from kerascomp.vectors.folding import spellings


@dataclass(frozen=True, eq=False)
class Excluded:
    """Some words in every spelling and inflection, and all words that share a row with one.

    Attributes:
        keys: The folded spellings of the words that were named.
        rows: bool [rows of the table]: whether a row stays out of training.
    """

    keys: frozenset[str]
    rows: np.ndarray

    @classmethod
    def of(cls, model: Model, words: Iterable[str], inflections: bool = True) -> Excluded:
        """Find what naming these words excludes. The table need not have them.

        Some published benchmarks leave their `inflections` in.

        >>> from kerascomp.vectors.table import Table
        >>> model = Model(Table.of(["Größe", "Tabelle", "Tabellen"], np.eye(3)))
        >>> Excluded.of(model, ["tabelle"]).rows.tolist()
        [False, True, True]
        """
        table = model.table
        named = frozenset(spelling for word in words for spelling in spellings(model.vocabulary.fold(word)))
        rows = np.zeros(table.row_count, bool)
        if named:
            keys = model.vocabulary.keys
            family = families([*keys, *named])
            inflected = np.isin(family[: len(keys)], family[len(keys) :]) & inflections
            respelled = [not named.isdisjoint(spellings(key)) for key in keys]
            rows[table.rows[inflected | respelled]] = True
        return cls(named, rows)

    def with_rows(self, rows: np.ndarray) -> Excluded:
        """Return a copy that also keeps these rows of the table out."""
        more = self.rows.copy()
        more[rows] = True
        return Excluded(self.keys, more)
