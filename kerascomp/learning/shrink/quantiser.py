"""Fits a residual product quantiser to a matrix's rows.

Rows are whitened first. That spreads the error evenly over the directions that texts' vectors enlarge, and
makes all pieces of a row look alike, so that they share one small codebook.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from kerascomp.vectors.kmeans import kmeans, nearest_centres
from kerascomp.vectors.quantised import Matrix, Quantised
from kerascomp.vectors.table import unit
from kerascomp.vectors.whitening import whitening

STAGES = 3  # each one slows decoding
STAGE_RATIO = 8  # a stage leaves about this fraction of the error, so it pays for rows so much more frequent
_CODES = 256
_ROWS_A_CENTRE = 400  # with fewer, a centre takes more bytes than it saves
_SAMPLE = 30_000  # rows that the centres are fitted to, and pieces that a codebook is
_CENTRE_ROUNDS, _CODEBOOK_ROUNDS = 8, 25
_BLOCK = 8192
_RIDGE = 0.01  # added to each direction's variance, as a share of their mean


@dataclass(frozen=True)
class Quantiser:
    """Stores rows the finer, the more frequent they are.

    Attributes:
        limit: The rank up to which words are kept. Each later stage reaches `STAGE_RATIO` times less far.
        piece: The number of values that share a byte.
        dry: Leaves all arrays zero, which is enough to tell a model's size.

    Example:
        >>> matrix = np.random.default_rng(0).standard_normal((1000, 12), np.float32)
        >>> small = Quantiser(limit=1000, piece=2).store(matrix, np.arange(1000))
        >>> small.counts.tolist(), bool(np.abs(small[7] - matrix[7]).max() < 0.1)
        ([1000, 125, 16], True)
    """

    limit: int
    piece: int
    dry: bool = False

    def store(self, matrix: Matrix, ranks: np.ndarray, stages: int = STAGES) -> Matrix:
        """Return the rows, which keep their lengths, quantised unless they are too few to gain by it.

        Args:
            matrix: float32 [rows, width].
            ranks: For each row, the rank of a word that is needed as often.
            stages: The most that a row gets.
        """
        rows, width = matrix.shape
        counts = [rows, *((ranks < self.limit / STAGE_RATIO**stage).sum() for stage in range(1, stages))]
        small = _zeros(width, self.piece, np.trim_zeros(counts, "b") or [0])
        if sum(array.nbytes for array in small.arrays().values()) >= 4 * rows * width:
            return matrix[:]
        if not self.dry:
            _fill(small, matrix, np.argsort(ranks, kind="stable"))
        return small


def _zeros(width: int, piece: int, counts: list[int]) -> Quantised:
    rows, pieces = counts[0], ceil(width / piece)
    return Quantised(
        places=np.zeros(rows, np.int32),
        scales=np.zeros((rows, 1), np.float32),
        clusters=np.zeros(rows, np.uint8),
        codes=np.zeros((sum(counts), pieces), np.uint8),
        counts=np.array(counts, np.int32),
        centres=np.zeros((min(rows // _ROWS_A_CENTRE + 1, _CODES), pieces * piece), np.float32),
        codebooks=np.zeros((len(counts), _CODES, piece), np.float32),
        basis=np.zeros((width, pieces * piece), np.float32),
    )


def _fill(small: Quantised, matrix: Matrix, order: np.ndarray) -> None:
    """Fit the quantiser to a sample, and encode all rows, which `order` lists from the most frequent on."""
    random = np.random.default_rng(0)
    sample = unit(matrix[random.permutation(len(order))[:_SAMPLE]])
    to_white, small.basis[:] = _coordinates(sample, small.basis.shape[1])
    sample = unit(sample @ to_white)
    small.centres[:] = kmeans(sample, len(small.centres), _CENTRE_ROUNDS)
    pieces = (sample - small.centres[nearest_centres(sample, small.centres)]).reshape(-1, small.piece)
    pieces = random.choice(pieces, min(len(pieces), _SAMPLE), replace=False)
    for codebook in small.codebooks:  # each is fitted to what the ones before leave
        codebook[:] = kmeans(random.permutation(pieces), _CODES, _CODEBOOK_ROUNDS)
        _encode(pieces, codebook)

    small.places[order] = np.arange(len(order))
    for start in range(0, len(order), _BLOCK):
        block = slice(start, start + _BLOCK)
        vectors = matrix[order[block]]
        target = unit(unit(vectors) @ to_white)
        small.clusters[block] = nearest_centres(target, small.centres)
        rest = target - small.centres[small.clusters[block]]
        for codebook, (first, count) in zip(small.codebooks, small.stages, strict=True):
            if count > start:
                small.codes[first : first + count][block] = _encode(rest[: count - start], codebook)
        lengths = np.linalg.norm((target - rest) @ small.basis.T, axis=1)
        small.scales[block, 0] = np.linalg.norm(vectors, axis=1) / np.maximum(lengths, 1e-9)


def _coordinates(sample: np.ndarray, padded: int) -> list[np.ndarray]:
    """Return the map to whitened coordinates and their basis, both [width, padded]."""
    # A random rotation gives each piece an equal share of every direction, and of the padding.
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((padded, padded), np.float32))[0]
    centred = sample - sample.mean(axis=0)
    return [
        whitening(centred.T @ centred, _RIDGE, power) @ rotation[: len(centred.T)] for power in (0.5, -0.5)
    ]


def _encode(rest: np.ndarray, codebook: np.ndarray) -> np.ndarray:
    """Return the codes of the nearest pieces, and subtract those pieces from `rest` in place."""
    codes = nearest_centres(rest.reshape(-1, codebook.shape[1]), codebook)
    rest -= codebook[codes].reshape(rest.shape)
    return codes.reshape(len(rest), -1)
