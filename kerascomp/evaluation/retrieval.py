"""Search quality: where the items that a query should find are ranked in a catalogue."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from kerascomp.evaluation.similarity import Embed
from kerascomp.vectors.table import unit

CUTOFFS = (1, 5, 10)
_TIE = 1e-6  # cosines this close differ by rounding alone
_BATCH = 64


def score_retrieval(
    embed: Embed, pairs: Sequence[tuple[str, str]], catalogue: Iterable[str] = ()
) -> dict[str, float]:
    """Recall at 1, 5 and 10 and the mean reciprocal rank, for pairs of (query, expected item).

    The expected items and `catalogue` are searched together. Recall is the share of a query's items that
    it finds, averaged over queries. A query or item without a vector is a miss, and so is a lost tie.
    `coverage` is the share of queries that have a vector.
    """
    items = list(dict.fromkeys([*(item for _, item in pairs), *catalogue]))
    place = {item: index for index, item in enumerate(items)}
    expected: dict[str, list[int]] = defaultdict(list)
    for query, item in dict.fromkeys(pairs):
        expected[query].append(place[item])
    queries, vectors, wanted = unit(embed(list(expected))), unit(embed(items)), list(expected.values())
    covered, absent = np.asarray(queries.any(1)), ~vectors.any(1)
    ranks: list[np.ndarray] = []
    for start in range(0, len(queries), _BATCH):
        batch = slice(start, start + _BATCH)
        cosines = queries[batch] @ vectors.T
        cosines[:, absent] = cosines[~covered[batch]] = -np.inf
        ranks += map(_ranks, cosines, wanted[batch])
    return {
        **{f"recall@{k}": float(np.mean([np.mean(found <= k) for found in ranks])) for k in CUTOFFS},
        "mrr": float(np.mean([1 / found[0] for found in ranks])),
        "coverage": float(covered.mean()),
        "queries": len(queries),
        "items": len(items),
    }


def _ranks(cosines: np.ndarray, wanted: list[int]) -> np.ndarray:
    """The wanted items' ranks, best first: infinite for one without a cosine."""
    own, others = np.sort(cosines[wanted])[::-1], np.delete(cosines, wanted)
    ranks = [place + np.count_nonzero(others >= cosine - _TIE) for place, cosine in enumerate(own, 1)]
    return np.where(np.isfinite(own), ranks, np.inf)
