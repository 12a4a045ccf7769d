"""How close predicted vectors come to the observed ones."""

import numpy as np

from kerascomp.vectors.table import unit

MAX_RANK = 1000


def rank_predictions(
    predicted: np.ndarray, observed: np.ndarray, dictionary: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Rank as Dima (2015) does: 1 + the words that are closer to the prediction than the true vector is.

    Args:
        predicted: The predicted vectors [n, d]. A zero or NaN one gets the worst rank.
        observed: The true vectors [n, d].
        dictionary: The unit vectors [words, d] that compete.
        own: Each word's own row in the dictionary, or -1.
    """
    valid = _usable(predicted) & _usable(observed)
    centres, targets = (unit(np.where(valid[:, None], vectors, 0)) for vectors in (predicted, observed))
    to_beat = np.einsum("ij,ij->i", centres, targets)
    closer = np.zeros(len(centres), np.int64)
    # Blocks that fit the cache make the counting cheap beside the product.
    rows = 2**20 // min(max(len(centres), 256), 1024)
    for first in range(0, len(centres), 1024):
        words = slice(first, first + 1024)
        for start in range(0, len(dictionary), rows):
            beats = dictionary[start : start + rows] @ centres[words].T > to_beat[words]
            itself = np.flatnonzero((own[words] >= start) & (own[words] < start + len(beats)))
            beats[own[words][itself] - start, itself] = False
            closer[words] += beats.view(np.uint8).sum(axis=0, dtype=np.uint16)
    return np.where(valid, np.minimum(closer + 1, MAX_RANK), MAX_RANK)


def rank_observations(
    predicted: np.ndarray, observed: np.ndarray, dictionary: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Rank as Dima et al. (2019) do: 1 + the words closer to the true vector than the prediction is."""
    return rank_predictions(observed, predicted, dictionary, own)


def _usable(vectors: np.ndarray) -> np.ndarray:
    return np.isfinite(vectors).all(axis=1) & vectors.any(axis=1)


def cosine_distances(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Return 1 − cosine for each pair of rows. A zero or NaN prediction is at distance 1."""
    return 1 - np.einsum("ij,ij->i", unit(np.nan_to_num(predicted)), unit(observed))


def quartiles(ranks: np.ndarray) -> list[int]:
    """Return the first quartile, the median and the third quartile, each one of the ranks."""
    return np.quantile(ranks, [0.25, 0.5, 0.75], method="inverted_cdf").tolist()
