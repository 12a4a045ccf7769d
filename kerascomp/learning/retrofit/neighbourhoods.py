"""The frequent words' nearest words before retrofitting, which show what each vector means."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kerascomp.model.schema import Model
from kerascomp.model.stems import Stems
from kerascomp.model.table_words import TableWords
from kerascomp.vectors.hashing import find_sorted
from kerascomp.vectors.neighbours import nearest
from kerascomp.vectors.table import Table, unit

FREQUENT = 40_000  # rows; a rarer word's vector is too poor to overrule a lexicon
NEIGHBOURS = 42


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """The nearest words of the frequent words. A word is named by its position in `rows`.

    Attributes:
        rows: The table's first rows, and those of the kept words, in rising order.
        vectors: float32 [rows, dimension], of length 1.
        pool: The words that can be neighbours: all but the excluded ones.
        stems: For each word, its stem or else its most frequent case, which may be the word itself.
        near: [rows, NEIGHBOURS]: each word's nearest words, nearest first.
        cosines: Their cosines to it.
    """

    rows: np.ndarray
    vectors: np.ndarray
    pool: np.ndarray
    stems: np.ndarray
    near: np.ndarray
    cosines: np.ndarray

    @classmethod
    def of(cls, model: Model, excluded: np.ndarray, kept: np.ndarray) -> Neighbourhoods:
        """Find the neighbours in a model's final table.

        Args:
            excluded: bool [rows of the table]: the rows that must not affect any other.
            kept: Further rows of the table, however rare.
        """
        table = model.final_table
        rows = np.union1d(np.arange(min(table.row_count, FREQUENT)), kept)
        vectors, words = unit(table.take(rows)), [table.words[index] for index in table.first_words()[rows]]
        keys = list(map(model.vocabulary.fold, words))
        stems = Stems(TableWords(Table.of(words, vectors), keys, len(model.languages))).stems
        _, firsts, key_of = np.unique(keys, return_index=True, return_inverse=True)
        pool = np.flatnonzero(~excluded[rows] & vectors.any(axis=1))
        found, cosines = nearest(vectors[pool], vectors, NEIGHBOURS)
        return cls(rows, vectors, pool, np.where(stems >= 0, stems, firsts[key_of]), pool[found], cosines)

    @cached_property
    def families(self) -> np.ndarray:
        """A number for each word, which its cases, inflections and derivations share."""
        links = sparse_rows(self.stems[:, None], np.ones((len(self.rows), 1)), len(self.rows))
        return connected_components(links, directed=False)[1]

    def is_other_family(self, others: np.ndarray) -> np.ndarray:
        """For the first words' `others` [words, n], return whether each is outside its word's family."""
        return self.families[others] != self.families[: len(others), None]

    @cached_property
    def means(self) -> sparse.csr_array:
        """[rows, rows]: multiplied with vectors, it gives the mean over each word's neighbours.

        A word's own family says nothing new about it, and is left out. The weights fall to zero at the
        last neighbour, so it does not matter which of two tied words that is.
        """
        weights = (self.cosines - self.cosines[:, -1:]) ** 0.5 * self.is_other_family(self.near)
        return sparse_rows(self.near, weights / weights.sum(axis=1, keepdims=True).clip(1e-3), len(self.rows))

    def positions(self, rows: np.ndarray) -> np.ndarray:
        """Return the position of each table row, or -1 for a rare one."""
        return find_sorted(self.rows, rows)


def sparse_rows(columns: np.ndarray, weights: np.ndarray, width: int) -> sparse.csr_array:
    """Return a matrix [len(columns), width] whose row i has `weights[i]` in the columns `columns[i]`."""
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    cells = weights.astype(np.float32).ravel(), columns.flatten(), starts
    return sparse.csr_array(cells, (len(columns), width))


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Return 0 below `low` and 1 from `high`, with a straight line between."""
    return (1 - (high - values) / max(high - low, 1e-6)).clip(0, 1)
