"""Exact nearest neighbours by cosine, in bounded memory."""

from collections.abc import Callable, Sequence

import numpy as np

from kerascomp.vectors.table import Table, unit

Neighbours = list[tuple[str, float]]

# A block of scores is small enough to stay in the processor's cache.
_QUERIES, _ROWS = 1024, 2048


def nearest(vectors: np.ndarray, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The k rows nearest to each query, best first: indices and cosines, both [queries, min(k, rows)].

    A zero vector has cosine 0 with everything.
    """
    shape = (len(queries), min(k, len(vectors)))
    indices, cosines = np.zeros(shape, np.int64), np.full(shape, -np.inf, np.float32)
    if not cosines.size:
        return indices, cosines
    queries = unit(np.asarray(queries, np.float32))
    for start in range(0, len(vectors), _ROWS):
        block = vectors[start : start + _ROWS]
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        lengths[lengths == 0] = 1
        for first in range(0, len(queries), _QUERIES):
            batch = slice(first, first + _QUERIES)
            scores = queries[batch] @ block.T
            scores /= lengths
            _merge(indices[batch], cosines[batch], scores, start)
    order = np.lexsort((indices, -cosines))
    return np.take_along_axis(indices, order, 1), np.take_along_axis(cosines, order, 1).clip(-1, 1)


def _merge(indices: np.ndarray, cosines: np.ndarray, scores: np.ndarray, start: int) -> None:
    """Update the best so far in place. After the first blocks, few queries have anything to gain."""
    k = cosines.shape[1]
    gaining = np.flatnonzero(scores.max(1) > cosines.min(1))
    pool = np.concatenate([cosines[gaining], scores[gaining]], 1)
    best = np.argpartition(pool, -k, 1)[:, -k:]
    earlier = np.take_along_axis(indices[gaining], np.minimum(best, k - 1), 1)
    indices[gaining] = np.where(best < k, earlier, best - k + start)
    cosines[gaining] = np.take_along_axis(pool, best, 1)


def table_neighbours(
    table: Table, vectors: np.ndarray, k: int, is_query: Callable[[int, str, int], bool]
) -> list[Neighbours]:
    """Each vector's k nearest words, one for each row. A zero vector has none, and is nobody's.

    Words for which `is_query(number of the vector, word, row)` holds are left out.
    """
    names = table.first_words()
    results: list[Neighbours] = [[] for _ in vectors]
    pending: Sequence[int] = np.flatnonzero(vectors.any(1)).tolist()
    spare = 8  # room for the words that are left out; the rare query that needs more is asked again
    while pending:
        rows, cosines = nearest(table.vectors, vectors[pending], k + spare)
        for query, found, scores in zip(pending, rows.tolist(), cosines.tolist(), strict=True):
            results[query] = [
                (word, cosine)
                for row, cosine in zip(found, scores, strict=True)
                if not is_query(query, word := table.words[names[row]], row)
                and (cosine or table.vectors[row].any())
            ][:k]
        pending = [query for query in pending if len(results[query]) < k and k + spare < len(names)]
        spare *= 8
    return results
