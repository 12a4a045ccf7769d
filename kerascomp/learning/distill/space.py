"""The space of a distilled table, and the way from the teacher's vectors into it."""

from typing import NamedTuple

import numpy as np

from kerascomp.errors import KerascompError
from kerascomp.vectors.table import unit
from kerascomp.vectors.whitening import whitening

MAX_DIMENSION = 384  # a wider teacher's weakest directions add more to a table's size than to its scores

_SAMPLE = 40_000  # vectors, enough for a mean and a covariance
_WHITENING = 0.3  # the power of the variances by which directions are divided; full whitening has ½
_RIDGE = 0.02  # keeps directions without variance from being blown up
_PART_SHARE = 0.5  # of each part in a compound, whose pieces the teacher often misreads


class Space(NamedTuple):
    """Centres the teacher's vectors and partly whitens them. A model stores these arrays by their names."""

    text_mean: np.ndarray  # [teacher's dimension]
    word_mean: np.ndarray  # the same; single words lie apart from sentences
    axes: np.ndarray  # [teacher's dimension, dimension]

    @classmethod
    def of(cls, texts: list[np.ndarray], words: np.ndarray) -> Space:
        """Fit the space to the teacher's vectors for several sets of texts, and for single words."""
        step = sum(map(len, texts)) // _SAMPLE + 1
        sample = np.concatenate([vectors[::step] for vectors in texts])
        covariance = np.atleast_2d(np.cov(sample.T))
        if np.trace(covariance) < 1e-9:
            raise KerascompError("the teacher gives every text the same vector, so it has nothing to teach")
        strongest = whitening(covariance, _RIDGE, _WHITENING)[:, ::-1][:, :MAX_DIMENSION].astype(np.float32)
        return cls(sample.mean(axis=0), words[:: len(words) // _SAMPLE + 1].mean(axis=0), strongest)

    def texts(self, vectors: np.ndarray) -> np.ndarray:
        """Return the targets for texts with these vectors of the teacher's."""
        return self._project(vectors, self.text_mean)

    def words(self, vectors: np.ndarray) -> np.ndarray:
        """Return the directions of words with these vectors of the teacher's."""
        return self._project(vectors, self.word_mean)

    def _project(self, vectors: np.ndarray, mean: np.ndarray) -> np.ndarray:
        projected = vectors @ self.axes
        projected -= mean @ self.axes
        projected[~vectors.any(axis=1)] = 0
        return unit(projected)


def with_parts(directions: np.ndarray, parts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return compounds' directions, joined by their parts. `parts` [n, k] index `rows`, or are -1."""
    directions = directions.copy()
    for column in parts.T:
        directions[column >= 0] += _PART_SHARE * unit(rows[column[column >= 0]])
    return unit(directions)
