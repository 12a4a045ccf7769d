"""Methods that move the lexicon's own words in sweeps over all pairs at once, with no network."""

import numpy as np
from scipy import sparse

from kerascomp.learning.retrofit.graph import listed
from kerascomp.learning.retrofit.settings import Counterfit, Sweeps
from kerascomp.learning.retrofit.task import Fit, Task, require_pairs
from kerascomp.vectors.table import paired_dots, unit


def cosines(vectors: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Return the cosines of pairs [n, 2] of rows of unit vectors."""
    return paired_dots(vectors, pairs[:, 0], vectors, pairs[:, 1])


def move(
    vectors: np.ndarray, pairs: np.ndarray, forces: np.ndarray, mobility: np.ndarray | int = 1
) -> np.ndarray:
    """Take one step up the cosines of some pairs. A word's step is the mean over its pairs with a force.

    Args:
        vectors: float32 [entries, dimension], of length 1.
        pairs: [n, 2] entries.
        forces: Each pair's step size. A negative one parts its words.
        mobility: A factor for each entry's step.
    """
    active = forces != 0
    pulls = sparse.csr_array((forces[active].astype(np.float32), pairs[active].T), (len(vectors),) * 2)
    counts = np.bincount(pairs[active].ravel(), minlength=len(vectors)).clip(1)
    steps = (pulls + pulls.T) @ vectors * (mobility / counts).astype(np.float32)[:, None]
    return unit(vectors + steps - vectors * np.einsum("ij,ij->i", steps, vectors)[:, None])


def faruqui(task: Task, settings: Sweeps) -> Fit:
    """Faruqui et al. 2015: x ← (x⁰ + the mean of its neighbours) / 2."""
    neighbours = task.graph.mix(attract=1, similar=1, hierarchy=1)
    require_pairs(neighbours, "synonyms or a hierarchy")
    totals = neighbours.sum(axis=1)[:, None]
    vectors = task.vectors
    for _ in range(settings.epochs):
        means = np.divide(neighbours @ vectors, totals, out=task.vectors.copy(), where=totals > 0)
        vectors = (task.vectors + means) / 2
    return Fit(targets=unit(vectors))


def counterfit(task: Task, settings: Counterfit) -> Fit:
    """Mrkšić et al. 2016: Σ antonyms [1 − d]₊ + Σ synonyms d + Σ close pairs [d − d⁰]₊."""
    synonyms = listed(task.graph.mix(attract=1, similar=1))
    antonyms = listed(task.graph.mix(repel=1, opposed=1))
    close = listed(task.near + task.near.T)
    close = close[1 - cosines(task.vectors, close) <= settings.radius]
    vectors, original = task.vectors, cosines(task.vectors, close)
    for _ in range(settings.epochs):
        forces = [
            np.ones(len(synonyms)),
            -1.0 * (cosines(vectors, antonyms) > 0),
            cosines(vectors, close) < original,
        ]
        pairs = np.concatenate([synonyms, antonyms, close])
        vectors = move(vectors, pairs, settings.learning_rate * np.concatenate(forces))
    return Fit(targets=vectors)
