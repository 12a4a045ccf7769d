"""k-means in NumPy, since an index is also built where scikit-learn is not installed."""

import numpy as np
from scipy import sparse

from kerascomp.vectors.table import unit

_SCORES = 1 << 17  # products of points and centres at a time, which stay in the processor's cache


def kmeans(points: np.ndarray, count: int, rounds: int, *, spherical: bool = False) -> np.ndarray:
    """Return centres [count, width] by Lloyd's algorithm.

    Args:
        points: float32 [at least `count`, width], in random order. The first ones are the first centres.
        count: The number of centres.
        rounds: How often they move.
        spherical: Whether centres are kept at length 1, to be compared by cosine.

    Example:
        >>> kmeans(np.float32([[0], [1], [9], [11]]), 2, rounds=3).tolist()
        [[0.5], [10.0]]
    """
    centres, places = points[:count], np.arange(len(points))
    for _ in range(rounds):
        labels = nearest_centres(points, centres)
        members = sparse.csr_array((np.ones(len(points), np.float32), (labels, places)), (count, len(points)))
        sizes = members.sum(axis=1)[:, None]
        centres = np.where(sizes > 0, members @ points / np.maximum(sizes, 1), centres)
        centres = unit(centres) if spherical else centres
    return centres


def nearest_centres(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the index of each point's nearest centre. The points may have any type, such as int8."""
    # The nearest has the largest point · centre − |centre|² / 2. A column of ones makes that one product.
    weights = np.vstack([centres.T, -0.5 * np.square(centres).sum(axis=1)])
    labels, size = np.empty(len(points), np.int64), _SCORES // len(centres) + 1
    extended = np.ones((size, len(weights)), np.float32)
    for start in range(0, len(points), size):
        block = points[start : start + size]
        extended[: len(block), :-1] = block
        labels[start : start + size] = (extended[: len(block)] @ weights).argmax(axis=1)
    return labels
