"""Rank evaluation, against the bare matrix product that it needs."""

import numpy as np

from kerascomp.evaluation.ranks import rank_predictions
from kerascomp.vectors.table import unit
from training.measuring import typical_cost
from training.speed.bench import Bench, Lines, Size, versus

_PREDICTIONS = {"small": 200, "large": 1000}
_DICTIONARY = 100_000


def measure(bench: Bench, size: Size) -> Lines:
    random = np.random.default_rng(0)
    dictionary = unit(bench.table(size).vectors[:_DICTIONARY])
    own = random.choice(len(dictionary), _PREDICTIONS[size], replace=False)
    observed = dictionary[own]
    predicted = observed + 0.1 * random.standard_normal(observed.shape, np.float32)
    scores = np.ones((len(predicted), len(dictionary)), np.float32)  # so that the product pays for no memory
    ours = typical_cost(lambda: rank_predictions(predicted, observed, dictionary, own))
    theirs = typical_cost(lambda: np.matmul(predicted, dictionary.T, out=scores))
    yield versus(
        f"ranks of {len(own):,} among {len(dictionary):,} words", "matrix product", ours, theirs, 0.7
    )
