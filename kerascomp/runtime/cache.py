"""A bounded cache of rows of arrays, for answers that are costly to compute."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

Columns = tuple[np.ndarray, ...]  # arrays with one row for each key


class RowCache:
    """Remembers what `compute` gave for up to `capacity` keys, and starts afresh when it is full.

    It takes no lock, so threads may share it and a process may fork at any moment: a row is written once,
    before its key is published.

    Example:
        >>> lengths = RowCache(100, lambda keys: (np.array([len(key) for key in keys]),))
        >>> lengths(["ab", "c", "ab"])
        (array([2, 1, 2]),)
    """

    def __init__(self, capacity: int, compute: Callable[[list[str]], Sequence[np.ndarray]]) -> None:
        self.capacity, self.compute = capacity, compute
        self._store = _Store({}, (), itertools.count(capacity))

    def __call__(self, keys: Sequence[str]) -> Columns:
        """Return a copy of the rows of one or more keys."""
        store = self._store
        new = [key for key in dict.fromkeys(keys) if key not in store.slots]
        if not new:
            return store.take(keys)
        computed = tuple(self.compute(new))
        slots = list(itertools.islice(store.free, len(new)))  # one step, which no other thread can split
        if slots[-1] >= self.capacity:
            return self._start_afresh(store, keys, new, computed)
        store.put(new, slots[0], computed)
        return computed if len(new) == len(keys) else store.take(keys)

    def _start_afresh(self, old: _Store, keys: Sequence[str], new: list[str], computed: Columns) -> Columns:
        """Move this call's rows to a new store, and keep that unless they alone overfill it."""
        kept = list(set(keys).difference(new))
        count = len(new) + len(kept)
        size = max(self.capacity, count)
        # The system gives an empty array memory only as it is written to.
        columns = tuple(np.empty((size, *rows.shape[1:]), rows.dtype) for rows in computed)
        store = _Store({}, columns, itertools.count(count))
        store.put(new, 0, computed)
        if kept:
            store.put(kept, len(new), old.take(kept))
        if count <= self.capacity:
            self._store = store
        return store.take(keys)


@dataclass
class _Store:
    slots: dict[str, int]
    columns: Columns
    free: Iterator[int]  # the slots that no key has yet

    def put(self, keys: list[str], start: int, rows: Columns) -> None:
        for column, values in zip(self.columns, rows, strict=True):
            column[start : start + len(keys)] = values
        self.slots.update(zip(keys, itertools.count(start), strict=False))

    def take(self, keys: Sequence[str]) -> Columns:
        slots = np.fromiter(map(self.slots.__getitem__, keys), np.intp, len(keys))
        return tuple(column.take(slots, axis=0) for column in self.columns)
