"""How well cosines agree with people's ratings of word pairs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.stats import bootstrap, rankdata

from kerascomp.vectors.table import unit

Embed = Callable[[Sequence[str]], np.ndarray]  # words to vectors, with zeros for a missing word

_RESAMPLES = 1000


def embed_pairs(embed: Embed, pairs: Sequence[tuple[str, str, Any]]) -> tuple[np.ndarray, ...]:
    """Return the first vectors, second vectors and labels of the pairs whose words both have a vector."""
    first, second = embed([pair[0] for pair in pairs]), embed([pair[1] for pair in pairs])
    covered = first.any(1) & second.any(1)
    return first[covered], second[covered], np.array([pair[2] for pair in pairs])[covered]


def spearman(x: np.ndarray, y: np.ndarray, axis: int = -1) -> np.ndarray:
    """Return Spearman's ρ along an axis, with average ranks for ties. It is 0 where one side is constant."""
    x, y = np.moveaxis(x, axis, -1), np.moveaxis(y, axis, -1)
    middle = (x.shape[-1] + 1) / 2
    return (unit(rankdata(x, axis=-1) - middle) * unit(rankdata(y, axis=-1) - middle)).sum(-1)


def score_similarity(embed: Embed, pairs: Sequence[tuple[str, str, float]], seed: int = 0) -> dict[str, Any]:
    """Correlate the cosines of word pairs with their ratings.

    Returns:
        `spearman` on the pairs that have vectors, its 95% `interval`, `coverage` and `pairs`. The first two
        are None where fewer than three pairs have vectors, or all have the same rating.
    """
    first, second, ratings = embed_pairs(embed, pairs)
    scores = {"spearman": None, "interval": None, "coverage": len(ratings) / len(pairs), "pairs": len(pairs)}
    if len(ratings) < 3 or np.ptp(ratings) == 0:
        return scores
    # Rounding makes ties of cosines that differ in their last bits alone, as those of shared rows do.
    cosines = (unit(first.astype(float)) * unit(second.astype(float))).sum(1).round(9)
    sampling = {"n_resamples": _RESAMPLES, "batch": 50, "rng": seed}
    result = bootstrap((cosines, ratings), spearman, paired=True, method="percentile", **sampling)
    interval = list(map(float, result.confidence_interval))
    return scores | {"spearman": float(spearman(cosines, ratings)), "interval": interval}
