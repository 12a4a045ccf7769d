"""Drawing pairs, partners and negatives from a graph's weighted pairs."""

import numpy as np
from scipy import sparse

from kerascomp.learning.retrofit.graph import PairWeights, related
from kerascomp.vectors.neighbours import nearest

_COMMON = 12_000  # entries among which neighbours are sought, since the work grows with its square
_NEIGHBOURS = 30


def favour_frequent(pairs: PairWeights, ranks: np.ndarray) -> PairWeights:
    """Weigh down rare words, whose vectors are poor, and words with very many partners."""
    weights = sparse.diags_array((1 + ranks / 3000) ** -0.5 * (1 + pairs.sum(axis=1)) ** -0.25)
    return (weights @ pairs @ weights).tocsr()


def with_self_pairs(synonyms: PairWeights, antonyms: PairWeights) -> PairWeights:
    """Make each word that has only antonyms its own synonym, since a triplet needs a positive."""
    alone = (antonyms.sum(axis=1) > 0) & (synonyms.sum(axis=1) == 0)
    return (synonyms + sparse.diags_array(alone.astype(np.float32))).tocsr()


def draw_pairs(pairs: PairWeights, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Draw `count` pairs in proportion to their weights, and return their first and second entries."""
    cells = pairs.tocoo()
    weights = cells.data.astype(float)
    chosen = random.choice(len(weights), count, p=weights / weights.sum())
    return cells.row[chosen], cells.col[chosen]


def draw_partners(pairs: PairWeights, ids: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Draw one partner for each entry of `ids`, in proportion to the weights, or -1 if it has none."""
    totals = np.concatenate([[0], np.cumsum(pairs.data, dtype=float)])
    starts, ends = pairs.indptr[ids], pairs.indptr[ids + 1]
    cells = np.searchsorted(totals, random.uniform(totals[starts], totals[ends]), "right") - 1
    return np.where(starts < ends, np.append(pairs.indices, -1)[cells.clip(starts, ends - 1)], -1)


def near_neighbours(vectors: np.ndarray) -> PairWeights:
    """Pair each of the most frequent entries with its nearest ones."""
    common = vectors[:_COMMON]
    found = nearest(common, common, _NEIGHBOURS + 1)[0][:, 1:]
    owners = np.repeat(np.arange(len(common)), found.shape[1])
    return sparse.csr_array((np.ones(found.size), (owners, found.ravel())), (len(vectors), len(vectors)))


def draw_unrelated(
    near: PairWeights, taken: PairWeights, ids: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Draw for each entry of `ids` one that `taken` does not pair it with, preferably a near one, or -1."""
    others = draw_partners((near - near * taken.astype(bool)).tocsr(), ids, random)
    others = np.where(others >= 0, others, random.integers(near.shape[0], size=len(ids)))
    return np.where(related(taken, ids, others) | (others == ids), -1, others)
