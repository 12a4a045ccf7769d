"""Words and their vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kerascomp.errors import KerascompError
from kerascomp.vectors.quantised import Matrix, some_rows


@dataclass(frozen=True, eq=False)
class Table:
    """Distinct words and their vectors. A word's index is its rank by frequency.

    Several words may share a row, as in spaCy's tables. Rows are numbered in the order of their first
    word, so the first words use the first rows.

    Attributes:
        words: The words, most frequent first.
        vectors: float32 [rows, dimension]. Read it through `take`.
        rows: int32 [words], each word's row.
        order: int32 [words], each word's position in a source that was not in order of frequency.

    Example:
        >>> table = Table.of(["the", "sofa"], np.float32([[1, 0], [0, 2]]))
        >>> table.take(table.rows[[1]]).tolist()
        [[0.0, 2.0]]
    """

    words: list[str]
    vectors: Matrix
    rows: np.ndarray
    order: np.ndarray | None = None

    @classmethod
    def of(cls, words: list[str], vectors: np.ndarray) -> Table:
        """Return a table with one row for each word."""
        return cls(words, vectors, np.arange(len(words), dtype=np.int32))

    @property
    def dimension(self) -> int:
        return self.vectors.shape[1]

    @property
    def row_count(self) -> int:
        return self.vectors.shape[0]

    def take(self, rows: np.ndarray | slice) -> np.ndarray:
        """Return these rows as float32 [..., dimension]. Read the table through this alone."""
        return self.vectors[rows]

    def blocks(self, size: int) -> Iterator[tuple[int, np.ndarray]]:
        """Yield all rows, `size` at a time, each block with the number of its first row."""
        return ((start, self.take(slice(start, start + size))) for start in range(0, self.row_count, size))

    def source_indices(self) -> np.ndarray:
        """Return the words' indices in the order of their source, which outputs keep."""
        return np.arange(len(self.words)) if self.order is None else np.argsort(self.order, kind="stable")

    def source_words(self) -> list[str]:
        """Return the words as a new list, in the order of their source."""
        return list(self.words) if self.order is None else [self.words[i] for i in self.source_indices()]

    def words_at(self, indices: np.ndarray) -> list[list[str]]:
        """Return the words for each row of indices, such as compounds' parts, which -1 pads."""
        return [[self.words[index] for index in row if index >= 0] for row in indices.tolist()]

    def first_words(self) -> np.ndarray:
        """Return, for each row, the index of its most frequent word."""
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.rows), prepend=-1))

    def head(self, count: int) -> Table:
        """Return the first `count` words, without copying their vectors."""
        rows = self.rows[:count]
        order = None if self.order is None else self.order[:count]
        return Table(self.words[:count], some_rows(self.vectors, slice(rows.max() + 1)), rows, order)

    def used_rows(self, indices: np.ndarray) -> np.ndarray:
        """Return the rows that some words use, in the order of their first use."""
        rows = self.rows[indices]
        return rows[np.sort(np.unique(rows, return_index=True)[1])]

    def select(self, indices: np.ndarray) -> Table:
        """Return the words at these indices, in this order, with only their `used_rows`."""
        used, numbers = self.used_rows(indices), np.empty(self.row_count, np.int32)
        numbers[used] = np.arange(len(used))
        words, order = [self.words[i] for i in indices], None if self.order is None else self.order[indices]
        return Table(words, some_rows(self.vectors, used), numbers[self.rows[indices]], order)

    def extended(self, words: Sequence[str], vectors: np.ndarray) -> Table:
        """Return the table followed by words that it lacks, with their vectors [words, dimension]."""
        added = np.arange(len(words), dtype=np.int32)
        return Table(
            [*self.words, *words],
            np.concatenate([self.take(slice(None)), vectors], dtype=np.float32),
            np.concatenate([self.rows, self.row_count + added]),
            None if self.order is None else np.concatenate([self.order, self.order.max() + 1 + added]),
        )

    def decoded(self) -> Table:
        """Return the table with its rows as a plain array. Only quantised rows are copied."""
        return replace(self, vectors=self.take(slice(None)))


def check_scale(table: Table) -> None:
    """Refuse to train on vectors so long or short that their squares do not fit float32."""
    sizes = np.abs(table.take(slice(0, table.row_count, table.row_count // 2000 + 1))).max(axis=1)
    if sizes.any() and not 1e-12 < (size := np.median(sizes[sizes > 0])) < 1e12:
        raise KerascompError(
            f"the vectors' values are around {size:.0e}, beyond what training can use; scale them to around 1"
        )


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale the last axis to length 1. A zero vector stays zero.

    Example:
        >>> unit(np.float32([[0, 1e30], [0, 0]])).tolist()
        [[0.0, 1.0], [0.0, 0.0]]
    """
    vectors, lengths = with_lengths(vectors)
    return vectors / lengths[..., None]


def with_lengths(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return vectors in the same directions, and their lengths, with 1 for a zero vector.

    They are the same array, unless some are so long or short that their squares do not fit float32.
    """
    squares = np.einsum("...i,...i->...", vectors, vectors)
    if (extreme := (squares < 1e-30) | (squares > 1e30)).any():
        if vectors[extreme].any():
            largest = np.abs(vectors).max(axis=-1)
            vectors = vectors / np.where(extreme & (largest > 0), largest, 1)[..., None]
            squares = np.einsum("...i,...i->...", vectors, vectors)
        squares = np.where(squares > 0, squares, 1)
    return vectors, np.sqrt(squares)


def paired_dots(
    left: np.ndarray, left_rows: np.ndarray, right: np.ndarray, right_rows: np.ndarray
) -> np.ndarray:
    """Return left[i] · right[j] for pairs of rows, in slices that stay in the processor's cache."""
    dots = np.empty(len(left_rows), np.float32)
    for start in range(0, len(dots), 256):
        part = slice(start, start + 256)
        dots[part] = np.einsum("ij,ij->i", left[left_rows[part]], right[right_rows[part]])
    return dots
