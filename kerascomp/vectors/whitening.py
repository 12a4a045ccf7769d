"""Whitening: scaling each principal axis of some vectors, so that no few directions decide their cosines."""

import numpy as np


def whitening(covariance: np.ndarray, ridge: float, power: float = 0.5) -> np.ndarray:
    """Return the matrix [d, d] that centred vectors are multiplied by, from the right.

    Its columns are the principal axes, weakest first, each over (variance / mean variance + ridge)^power.

    Args:
        covariance: That of the vectors, at any scale.
        ridge: Keeps directions without variance from being blown up.
        power: 0.5 whitens fully, 0.25 halfway, and -0.5 gives the transpose of the inverse of 0.5.

    Example:
        >>> np.abs(whitening(np.diag([1.0, 0]), ridge=0.25, power=-0.5)).tolist()
        [[0.0, 1.5], [0.5, 0.0]]
    """
    variances, axes = np.linalg.eigh(np.atleast_2d(covariance).astype(np.float64))
    variances = np.maximum(variances, 0)
    return (axes * (variances / (variances.mean() or 1) + ridge) ** -power).astype(np.float32)
