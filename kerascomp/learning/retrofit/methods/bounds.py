"""The method for the user's lists: move the listed words only as far as it takes to meet some bounds."""

import numpy as np

from kerascomp.learning.retrofit.graph import listed
from kerascomp.learning.retrofit.methods.sweeps import cosines, move
from kerascomp.learning.retrofit.task import Fit, Task
from kerascomp.vectors.table import unit

# What a list asks of each kind of pair: a cosine of at least, or at most, this.
AT_LEAST = {"attract": 0.95, "similar": 0.7, "hierarchy": 0.7, "derived": 0.6}
AT_MOST = {"repel": 0.1}
TYPE_MARGIN = 0.1  # by which a word's hypernym is closer than that hypernym's own (Shah et al.'s rule 2)
SWEEPS, TOLERANCE = 200, 0.002
SAME_VECTOR, NUDGE = 0.9999, 0.05  # a cosine, and the length of the step that ends it


def describe() -> dict[str, float]:
    """Return the bounds, for a step's record."""
    return {
        "synonyms at least": AT_LEAST["attract"],
        "hypernyms at least": AT_LEAST["hierarchy"],
        "opposites at most": AT_MOST["repel"],
        "most sweeps": SWEEPS,
    }


def train(task: Task, mobility: np.ndarray) -> Fit:
    """Step down the squared violations of the bounds until none is left.

    `mobility` has a factor for each entry's steps. With 0 it stays where it is.
    """
    graph = task.graph
    bounded = {kind: listed(graph.mix(**{kind: 1})) for kind in AT_LEAST | AT_MOST}
    pairs, counts = np.concatenate(list(bounded.values())), [len(each) for each in bounded.values()]
    low = np.repeat([AT_LEAST.get(kind, -np.inf) for kind in bounded], counts)
    high = np.repeat([AT_MOST.get(kind, np.inf) for kind in bounded], counts)
    parents, grandparents = graph.chains[:, :2], graph.chains[:, ::2]

    vectors, losses = _parted(task, bounded["repel"], mobility), []
    for _ in range(SWEEPS):
        current = cosines(vectors, pairs)
        gaps = current.clip(low, high) - current
        disorder = (TYPE_MARGIN + cosines(vectors, grandparents) - cosines(vectors, parents)).clip(0)
        forces = np.concatenate([gaps, disorder, -disorder])
        losses.append(float(np.mean(forces**2)) if len(forces) else 0.0)
        if np.abs(forces).max(initial=0) < TOLERANCE:
            break
        # Where a chain of synonyms joins two opposites, keeping them apart counts for more.
        forces[: len(gaps)] *= np.where(gaps < 0, 1, 0.3)
        vectors = move(vectors, np.concatenate([pairs, parents, grandparents]), 0.5 * forces, mobility)
    return Fit(targets=vectors, history={"loss": losses})


def _parted(task: Task, opposites: np.ndarray, mobility: np.ndarray) -> np.ndarray:
    """Nudge opposites that have the same vector, as in a pruned table, since no gradient parts those."""
    same = np.unique(opposites[cosines(task.vectors, opposites) > SAME_VECTOR])
    same, vectors = same[mobility[same] > 0], task.vectors.copy()
    vectors[same] = unit(vectors[same] + NUDGE * unit(task.random.standard_normal(vectors[same].shape)))
    return vectors
