"""Search quality: where the items that a query should find are ranked in a catalogue."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from kerascomp.evaluation.similarity import Embed
from kerascomp.search.items import Items
from kerascomp.search.pairs import Expected
from kerascomp.search.searcher import Searcher
from kerascomp.vectors.table import unit

CUTOFFS = (1, 5, 10)
DEPTH = 100  # an item further down counts as not found
_TIE = 1e-6  # scores this close differ by rounding alone
_BATCH = 64

Ranks = list[np.ndarray]  # for each query, its items' ranks from 1, best first; infinite where not found


def summarise(ranks: Ranks) -> dict[str, float]:
    """Average the measures over queries.

    Recall at k is the share of a query's items among its first k results, and a hit is one item or more
    there. `mrr` is the mean of 1 / rank of the first. nDCG counts every expected item as equally relevant.

    Example:
        >>> scores = summarise([np.array([2.0, np.inf]), np.array([1.0])])
        >>> scores["recall@5"], scores["hit@5"], scores["mrr"]
        (0.75, 1.0, 0.75)
    """
    firsts, gains = np.array([found[0] for found in ranks]), 1 / np.log2(np.arange(2, 12))
    ndcg = [gains[found[found <= 10].astype(int) - 1].sum() / gains[: len(found)].sum() for found in ranks]
    return {
        **{f"recall@{k}": float(np.mean([np.mean(found <= k) for found in ranks])) for k in CUTOFFS},
        "mrr": float(np.mean(1 / firsts)),
        **{f"hit@{k}": float(np.mean(firsts <= k)) for k in CUTOFFS},
        "ndcg@10": float(np.mean(ndcg)),
    }


def mrr_difference(ours: Ranks, theirs: Ranks, seed: int = 0) -> dict[str, Any]:
    """Return the `difference` of two systems' MRR, and its 95% `interval` from resampling the queries."""
    from scipy import stats

    gains = np.array([1 / own[0] - 1 / other[0] for own, other in zip(ours, theirs, strict=True)])
    interval = None
    if len(gains) > 1:
        options = {"n_resamples": 2000, "batch": 100, "method": "percentile", "random_state": seed}
        interval = [float(end) for end in stats.bootstrap((gains,), np.mean, **options).confidence_interval]
    return {"difference": float(gains.mean()), "interval": interval}


def cosine_scores(embed: Embed, items: Items, queries: Sequence[str]) -> Iterator[np.ndarray]:
    """Yield each query's cosines with all texts: minus infinity where either has no vector."""
    vectors = unit(embed(list(items.whole_texts())))
    absent = ~vectors.any(1)
    for start in range(0, len(queries), _BATCH):
        asked = unit(embed(list(queries[start : start + _BATCH])))
        cosines = asked @ vectors.T
        cosines[:, absent] = cosines[~asked.any(1)] = -np.inf
        yield from cosines


def ranks_by_score(
    scores: Iterable[np.ndarray], items: Items, expected: Expected, tie_seed: int | None = None
) -> Ranks:
    """Rank the items by their best text's score.

    Args:
        scores: For each query, every text's score. Minus infinity is never found.
        tie_seed: Breaks ties at random. Without it a tie is lost, except to another expected item.
    """
    ranks, rng = [], np.random.default_rng(tie_seed)
    for by_text, ids in zip(scores, expected.values(), strict=True):
        by_item, wanted = np.maximum.reduceat(by_text, items.starts[:-1]), [items.numbers[id_] for id_ in ids]
        own, others = np.sort(by_item[wanted])[::-1, None], np.delete(by_item, wanted)
        ahead, tied = (others > own + _TIE).sum(1), (others >= own - _TIE).sum(1)
        beaten = tied if tie_seed is None else np.sort(rng.integers(ahead, tied + 1))
        found = beaten + np.arange(1, len(own) + 1)
        ranks.append(np.where(np.isfinite(own[:, 0]) & (found <= DEPTH), found, np.inf))
    return ranks


def ranks_by_search(searcher: Searcher, expected: Expected) -> Ranks:
    """Rank the items as `search` does."""
    ranks = []
    for hits, ids in zip(searcher.search(list(expected), DEPTH), expected.values(), strict=True):
        found = [rank for rank, hit in enumerate(hits, 1) if hit.id in ids]
        ranks.append(np.array(found + [np.inf] * (len(ids) - len(found))))
    return ranks
