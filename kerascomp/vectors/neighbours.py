"""Exact nearest neighbours by cosine, in bounded memory."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

import numpy as np

from kerascomp.errors import log
from kerascomp.vectors.quantised import Quantised
from kerascomp.vectors.table import Table, unit, with_lengths
from kerascomp.vectors.vocabulary import Vocabulary

Neighbours = list[tuple[str, float]]

# A block of scores is small enough to stay in the processor's cache.
_QUERIES, _ROWS = 1024, 2048
_RESULTS = 200_000  # neighbours at a time, where they are printed as they come


def nearest(vectors: np.ndarray | Table, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Find the rows nearest to each query by cosine. A zero vector has cosine 0 with everything.

    Args:
        vectors: The rows to search, as an array [rows, dimension] or a table.
        queries: [queries, dimension].
        k: How many rows to find for each query.

    Returns:
        The rows' numbers and their cosines, best first, both [queries, min(k, rows)].

    Example:
        >>> nearest(np.float32([[1, 0], [0, 1], [1, 1]]), np.float32([[0, 2]]), 2)[0].tolist()
        [[1, 2]]
    """
    table = vectors if isinstance(vectors, Table) else Table.of([], vectors)
    shape = (len(queries), min(k, table.row_count))
    indices, cosines = np.zeros(shape, np.int64), np.full(shape, -np.inf, np.float32)
    if not cosines.size:
        return indices, cosines
    queries = unit(np.asarray(queries, np.float32))
    size = max(_ROWS, k)  # merging costs k, so a block is at least as long
    if isinstance(table.vectors, Quantised):
        queries, blocks = queries @ table.vectors.basis, table.vectors.coordinate_blocks(size)
    else:
        blocks = ((start, *with_lengths(rows)) for start, rows in table.blocks(size))
    for start, block, lengths in blocks:
        for first in range(0, len(queries), _QUERIES):
            batch = slice(first, first + _QUERIES)
            # Divide whichever is smaller: the block, or its scores.
            many = len(queries[batch]) > block.shape[1]
            scores = (
                queries[batch] @ (block / lengths[:, None]).T if many else queries[batch] @ block.T / lengths
            )
            _merge(indices[batch], cosines[batch], scores, start)
    order = np.lexsort((indices, -cosines))
    return np.take_along_axis(indices, order, 1), np.take_along_axis(cosines, order, 1).clip(-1, 1)


def _merge(indices: np.ndarray, cosines: np.ndarray, scores: np.ndarray, start: int) -> None:
    """Update the best so far in place. Only the few scores that beat a query's k-th best are looked at."""
    k, width = cosines.shape[1], scores.shape[1]
    floor = cosines.min(1)
    if start == 0 and k < width:
        floor = np.nextafter(np.partition(scores, -k)[:, -k], floor)
    queries, rows = np.divmod(np.flatnonzero(scores > floor[:, None]), width)
    places = k + np.arange(len(queries)) - np.searchsorted(queries, queries)  # after each query's own k
    shape = (len(scores), places.max(initial=k) + 1)
    pool, owners = np.full(shape, -np.inf, np.float32), np.zeros(shape, np.int64)
    pool[:, :k], owners[:, :k] = cosines, indices
    pool[queries, places], owners[queries, places] = scores[queries, rows], rows + start
    best = np.argpartition(pool, -k)[:, -k:]
    cosines[:], indices[:] = np.take_along_axis(pool, best, 1), np.take_along_axis(owners, best, 1)


def table_neighbours(
    table: Table, vocabulary: Vocabulary, words: Sequence[str], vectors: np.ndarray, k: int
) -> list[Neighbours]:
    """Find the k table words nearest to each word's vector: one for each row, and never the word itself.

    A zero vector has no neighbours, and is nobody's.
    """
    k = min(k, table.row_count)
    names, found, fold = table.first_words(), vocabulary.find(words), cache(vocabulary.fold)

    def others(query: int, rows: list[int], cosines: list[float]) -> Iterator[tuple[str, float]]:
        index = found[query]
        own_row, match = (int(table.rows[index]), table.words[index]) if index >= 0 else (-1, words[query])
        own_keys = (fold(words[query]), fold(match))
        for row, cosine in zip(rows, cosines, strict=True):
            word = table.words[names[row]]
            if (
                row != own_row
                and fold(word) not in own_keys
                and (cosine or table.take(np.array([row])).any())
            ):
                yield word, cosine

    results: list[Neighbours] = [[] for _ in words]
    pending = np.flatnonzero(vectors.any(1)).tolist()
    spare = 4  # room for the words that are left out; the rare query that needs more is asked again
    while pending:
        rows, cosines = nearest(table, vectors[pending], k + spare)
        for query, near, scores in zip(pending, rows.tolist(), cosines.tolist(), strict=True):
            results[query] = list(islice(others(query, near, scores), k))
        pending = [query for query in pending if len(results[query]) < k and k + spare < len(names)]
        spare *= 8
    return results


def query_batches(count: int, k: int) -> Iterator[slice]:
    """Yield runs of queries whose neighbours take little memory together."""
    size = max(min(_RESULTS // k, 8 * _QUERIES), 1)
    return (slice(start, start + size) for start in range(0, count, size))


def catalogue_neighbours(
    items: Sequence[str], vectors: np.ndarray, queries: np.ndarray, k: int
) -> Iterator[Neighbours]:
    """Yield the k items nearest to each query. A zero vector has no neighbours, and is nobody's."""
    present = np.flatnonzero(vectors.any(1))
    if len(present) < len(items):
        absent = items[int(vectors.any(1).argmin())]
        log.warning(
            "%d of %d catalogue entries have no vector and cannot be found, such as %r",
            len(items) - len(present),
            len(items),
            absent,
        )
        vectors = vectors[present]
    for batch in query_batches(len(queries), min(k, len(items) + 1)):
        indices, cosines = nearest(vectors, queries[batch], k)
        for query, near, scores in zip(
            queries[batch], present[indices].tolist(), cosines.tolist(), strict=True
        ):
            yield list(zip(map(items.__getitem__, near), scores, strict=True)) if query.any() else []
