"""Rows that are stored in a fraction of their size, and decoded when they are asked for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

_BLOCK = 512  # rows at a time, which stay in the processor's cache
_REMEMBERED = 10_000  # the most important rows, which answer most words: 12 MB at 300 dimensions


@dataclass(frozen=True, eq=False)
class Quantised:
    """A read-only float32 matrix [rows, width], stored by residual product quantisation.

        row = scale · basis @ (centre + Σ over stages of the concatenated pieces that its codes name)

    Every row has codes in the first stage. Each later stage refines fewer rows, the most important ones.
    Indexing it as a NumPy array decodes the rows asked for, and `np.asarray` decodes them all.
    `layers.core.rows.Rows` decodes the same arrays in a graph.

    Attributes:
        places: int32 [rows]: each row's place in the order of importance. The next three are in that order.
        scales: float32 [places, 1].
        clusters: uint8 [places]: indices of `centres`.
        codes: uint8 [Σ counts, pieces]: indices of a codebook's pieces, one stage after the other.
        counts: int32 [stages]: how many of the first places each stage has codes for.
        centres: float32 [at most 256, pieces · piece width].
        codebooks: float32 [stages, at most 256, piece width].
        basis: float32 [width, pieces · piece width].
    """

    places: np.ndarray
    scales: np.ndarray
    clusters: np.ndarray
    codes: np.ndarray
    counts: np.ndarray
    centres: np.ndarray
    codebooks: np.ndarray
    basis: np.ndarray

    dtype = np.dtype(np.float32)

    @classmethod
    def stored(cls, arrays: Mapping[str, Any], prefix: str = "") -> Quantised | None:
        """Return the matrix whose arrays have names that start with `prefix`, or None if there is none."""
        if prefix + "codebooks" not in arrays:
            return None
        return cls(*(np.asarray(arrays[prefix + field.name]) for field in fields(cls)))

    def arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        """Return the arrays by name: the reverse of `stored`."""
        return {prefix + field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.places), len(self.basis)

    @property
    def piece(self) -> int:
        """The number of values that share a byte."""
        return self.codebooks.shape[2]

    @property
    def stages(self) -> list[tuple[int, int]]:
        """For each stage, where its codes start and how many places have some."""
        counts = self.counts.tolist()
        return [(sum(counts[:stage]), count) for stage, count in enumerate(counts)]

    def __len__(self) -> int:
        return len(self.places)

    def __reduce__(self) -> tuple[Any, ...]:
        return Quantised, tuple(self.arrays().values())  # without the remembered rows

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, index: Any) -> np.ndarray:
        if isinstance(index, tuple):
            return self[index[0]][..., index[1]]
        if isinstance(index, slice):
            return self._decode(self.places[index])
        places = self.places[index]
        return self._recall(places.ravel()).reshape(*places.shape, len(self.basis))

    def coordinate_blocks(self, size: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Yield each block's first row number, its rows in terms of the basis, and their decoded lengths.

        Their products with `queries @ basis` are those of the decoded rows, at a third of the cost.
        """
        for start in range(0, len(self), size):
            block = slice(start, start + size)
            yield start, self._coordinates(self.places[block]), self._lengths[block]

    @cached_property
    def _lengths(self) -> np.ndarray:
        """A zero row has 1, which is safe to divide by."""
        blocks = (self[start : start + _BLOCK] for start in range(0, len(self), _BLOCK))
        lengths = np.concatenate([np.sqrt(np.einsum("ij,ij->i", b, b, dtype=np.float64)) for b in blocks])
        return np.where(lengths > 0, lengths, 1).astype(np.float32)

    def _recall(self, places: np.ndarray) -> np.ndarray:
        """Decode each place once, and keep the first ones. Threads at worst both decode a row."""
        memory, filled = self._memory
        slots = np.minimum(places, len(memory) - 1)  # the last slot is never filled
        (absent,) = (~filled[slots]).nonzero()
        rows = memory.take(slots, axis=0)
        if absent.size:
            distinct, repeats = np.unique(places[absent], return_inverse=True)
            decoded, first = self._decode(distinct), distinct[distinct < len(memory) - 1]
            rows[absent] = decoded[repeats]
            memory[first] = decoded[: len(first)]
            filled[first] = True
        return rows

    @cached_property
    def _memory(self) -> tuple[np.ndarray, np.ndarray]:
        slots = min(len(self.scales), _REMEMBERED) + 1
        return np.zeros((slots, len(self.basis)), np.float32), np.zeros(slots, bool)

    def _decode(self, places: np.ndarray) -> np.ndarray:
        rows = np.empty((len(places), len(self.basis)), np.float32)
        for start in range(0, len(places), _BLOCK):
            block = slice(start, start + _BLOCK)
            np.matmul(self._coordinates(places[block]), self.basis.T, out=rows[block])
        return rows

    def _coordinates(self, places: np.ndarray) -> np.ndarray:
        """Return the rows in terms of the basis."""
        total = self.centres.take(self.clusters[places], axis=0)
        for codebook, (start, count) in zip(self.codebooks, self.stages, strict=True):
            some = slice(None) if count == len(self.scales) else np.flatnonzero(places < count)
            pieces = codebook.take(self.codes.take(start + places[some], axis=0), axis=0)
            total[some] += pieces.reshape(-1, total.shape[1])
        total *= self.scales[places]
        return total


Matrix = np.ndarray | Quantised  # float32 [rows, width], held in either way


def some_rows(matrix: Matrix, rows: slice | np.ndarray) -> Matrix:
    """Return these rows, held as they were. Quantised ones share their codes with the whole matrix."""
    return replace(matrix, places=matrix.places[rows]) if isinstance(matrix, Quantised) else matrix[rows]


def stored_matrix(arrays: Mapping[str, np.ndarray], layer: str) -> Matrix:
    """Return the rows that a step's arrays hold for its `Rows` layer of this name."""
    return Quantised.stored(arrays, f"{layer}.") or arrays[f"{layer}.rows"]


def matrix_arrays(matrix: Matrix, layer: str) -> dict[str, np.ndarray]:
    """Return the arrays that fill a `Rows` layer of this name: the reverse of `stored_matrix`."""
    if isinstance(matrix, Quantised):
        return matrix.arrays(f"{layer}.")
    return {f"{layer}.rows": matrix if len(matrix) else np.zeros((1, matrix.shape[1]), np.float32)}


def to_int8(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return int8 codes and a scale for each row, [rows, 1], whose product is nearly the rows.

    Example:
        >>> to_int8(np.float32([[254, -3.8], [0, 0]]))[0].tolist()
        [[127, -2], [0, 0]]
    """
    scales = np.maximum(rows.max(axis=1), -rows.min(axis=1))[:, None] / np.iinfo(np.int8).max
    codes = np.empty(rows.shape, np.int8)
    for start in range(0, len(rows), _BLOCK):  # so that a large table needs no second copy in float32
        block = slice(start, start + _BLOCK)
        codes[block] = np.rint(rows[block] / np.where(scales[block] > 0, scales[block], 1))
    return codes, scales
