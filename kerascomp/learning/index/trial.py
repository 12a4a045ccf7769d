"""Scores an index on held-out queries, and chooses its blend on them."""

from typing import NamedTuple

import numpy as np

from kerascomp.evaluation.retrieval import DEPTH
from kerascomp.search.building import Blend
from kerascomp.search.pairs import Expected
from kerascomp.search.searcher import Searcher


def _blends(vectors: tuple[float, ...], letters: tuple[float, ...]) -> list[Blend]:
    """Combine the vectors' shares of a score with the letters' shares of the rest."""
    return [Blend(round((1 - v) * (1 - s), 3), round((1 - v) * s, 3), v) for v in vectors for s in letters]


AFTER_LEARNING = Blend(0.25, 0.25, 0.5)
FOR_QUERIES = _blends((0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8), (0.25, 0.5, 0.75))
# An item's names resemble each other more than queries do. They undervalue letters and overrate vectors.
FOR_NAMES = _blends((0.2, 0.3, 0.4, 0.5), (0.5,))


class Trial(NamedTuple):
    """The blend that was chosen, and the mean reciprocal ranks of the held-out queries."""

    blend: Blend
    mrr: dict[str, float]  # of keywords, vectors and both


def run_trial(searcher: Searcher, held_out: Expected, rivals: list[Blend]) -> Trial:
    """Score the searcher's blend and its rivals. A rival must win by more than its standard error."""
    default = searcher.blend
    blends = [default._replace(vectors=0), Blend(0, 0, 1), default, *rivals]
    numbers = {id_: number for number, id_ in enumerate(searcher.items.ids)}
    reciprocal = np.zeros((len(blends), len(held_out)))
    for query, (readings, ids) in enumerate(
        zip(searcher.read(list(held_out)), held_out.values(), strict=True)
    ):
        evidence = searcher.evidence(readings, DEPTH)
        scores = np.array(blends, np.float32) @ evidence.parts
        right = np.isin(evidence.items, [numbers[id_] for id_ in ids])
        best = scores[:, right].max(1, initial=-np.inf, keepdims=True)
        ranks = 1 + (scores[:, ~right] >= best).sum(1)
        reciprocal[:, query] = (ranks <= DEPTH) * right.any() / ranks
    gains = reciprocal[2:] - reciprocal[2]
    errors = gains.std(1, ddof=1) / len(held_out) ** 0.5
    chosen = 2 + int(np.argmax((gains.mean(1) - errors).round(9)))  # a gain on one query equals its error
    keywords, vectors, both = reciprocal[[0, 1, chosen]].mean(1).tolist()
    return Trial(blends[chosen], {"keywords": keywords, "vectors": vectors, "both": both})
