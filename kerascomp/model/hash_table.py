"""Builds and reads the cuckoo tables that `HashIndex` layers hold, with NumPy alone.

A hash lies in one of three slots, (hash · multiplier) mod size.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

CHOICES = 3
_ROUNDS = 1000  # a million hashes settle in a few hundred


class HashTable(NamedTuple):
    """The weights of a `HashIndex`, under their stored names.

    Example:
        >>> table = HashTable.build(np.array([70, 80]), np.array([1, 2]))
        >>> hashes, values = table.entries()
        >>> hashes.tolist(), values.tolist()
        ([70, 80], [1, 2])
    """

    multipliers: np.ndarray  # int64 [CHOICES, 1]
    hashes: np.ndarray  # int64 [size]
    values: np.ndarray  # int32 [size + 1]: one place further on, after a -1 that answers every miss

    @classmethod
    def build(cls, hashes: np.ndarray, values: np.ndarray | None = None) -> HashTable:
        """Make the table for a `HashIndex(len(hashes))`.

        Args:
            hashes: int64 [n]. Of equal hashes the first counts.
            values: int32 [n], none of them negative. The default is each hash's position.
        """
        size = slot_count(len(hashes))
        hashes, first = np.unique(np.asarray(hashes, np.int64), return_index=True)
        random, owners = np.random.default_rng(0), None
        while owners is None:
            multipliers = random.integers(2**63, size=(CHOICES, 1)) | 1
            owners = _settle(hashes * multipliers % size, size, random)
        values = np.append(first if values is None else values[first], -1).astype(np.int32)
        return cls(multipliers, np.append(hashes, 0)[owners], values[np.r_[-1, owners]])

    @classmethod
    def stored(cls, arrays: Mapping[str, np.ndarray], name: str) -> HashTable:
        """Return the table that a step's arrays hold under this name, such as `by_row`."""
        return cls(*(arrays[f"{name}.{field}"] for field in cls._fields))

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """Return the table as a step's arrays: the reverse of `stored`."""
        return {f"{name}.{field}": array for field, array in self._asdict().items()}

    def entries(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the hashes and their values, in the order of the values."""
        used = np.flatnonzero(self.values[1:] >= 0)
        used = used[np.argsort(self.values[used + 1], kind="stable")]
        return self.hashes[used], self.values[used + 1]


def slot_count(entries: int) -> int:
    """Return the size of a table for so many entries. It is odd, so that a product's high bits count."""
    return (entries * 5 // 4 + 8) | 1


def _settle(choices: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray | None:
    """Return each slot's entry or -1, or None if they do not fit. Entries evict each other until they do."""
    owners, waiting = np.full(size, -1), np.arange(choices.shape[1])
    for _ in range(_ROUNDS):
        if not len(waiting):
            return owners
        slots = choices[random.integers(CHOICES, size=len(waiting)), waiting]
        evicted = owners[slots]
        owners[slots] = waiting
        # A slot's winner hands on the entry that it evicted, and the losers try again.
        waiting = np.where(owners[slots] == waiting, evicted, waiting)
        waiting = waiting[waiting >= 0]
    return None
