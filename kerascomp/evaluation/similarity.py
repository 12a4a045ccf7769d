"""How well cosines agree with people's ratings of word pairs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from kerascomp.vectors.table import unit

Embed = Callable[[Sequence[str]], np.ndarray]  # words to vectors, with zeros for a missing word

_RESAMPLES = 1000


def embed_pairs(embed: Embed, pairs: Sequence[tuple[str, str, Any]]) -> tuple[np.ndarray, ...]:
    """The first vectors, second vectors and labels of the pairs whose words both have a vector."""
    first, second = embed([pair[0] for pair in pairs]), embed([pair[1] for pair in pairs])
    covered = first.any(1) & second.any(1)
    return first[covered], second[covered], np.array([pair[2] for pair in pairs])[covered]


def spearman(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Spearman's ρ along the last axis, with average ranks for ties. It is 0 where one side is constant."""
    middle = (x.shape[-1] + 1) / 2
    return (unit(rankdata(x, axis=-1) - middle) * unit(rankdata(y, axis=-1) - middle)).sum(-1)


def score_similarity(embed: Embed, pairs: Sequence[tuple[str, str, float]], seed: int = 0) -> dict[str, Any]:
    """`spearman` on the covered pairs with its 95% bootstrap `interval`, `coverage` and `pairs`.

    The first two are None where fewer than three pairs are covered, or all have the same rating.
    """
    first, second, ratings = embed_pairs(embed, pairs)
    scores = {"spearman": None, "interval": None, "coverage": len(ratings) / len(pairs), "pairs": len(pairs)}
    if len(ratings) < 3 or np.ptp(ratings) == 0:
        return scores
    # Rounding makes ties of cosines that differ in their last bits alone, as those of shared rows do.
    cosines = (unit(first.astype(float)) * unit(second.astype(float))).sum(1).round(9)
    random = np.random.default_rng(seed)
    samples = (random.integers(len(ratings), size=(50, len(ratings))) for _ in range(_RESAMPLES // 50))
    resampled = [spearman(cosines[sample], ratings[sample]) for sample in samples]
    return scores | {
        "spearman": float(spearman(cosines, ratings)),
        "interval": np.percentile(resampled, [2.5, 97.5]).tolist(),
    }
