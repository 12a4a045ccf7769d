"""Items that come first whatever their score: those that pairs give a query, and exact names."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_intdigest

from kerascomp.search.arrays import Arrays, Strings, from_arrays, to_arrays
from kerascomp.search.terms import searched_text


@dataclass(frozen=True, eq=False)
class TextIndex:
    """Finds the entries of a list that equal a text, apart from case, spacing and HTML. It holds no text."""

    hashes: np.ndarray  # uint64, ascending
    places: np.ndarray  # of each hash's entry in the list

    @classmethod
    def of(cls, hashes: Iterable[int]) -> TextIndex:
        """Index a list of `text_hash`es."""
        listed = np.fromiter(hashes, np.uint64)
        order = np.argsort(listed, kind="stable").astype(np.int32)
        return cls(listed[order], order)

    def find(self, hash_: int) -> list[int]:
        """Return the places of the entries that have this `text_hash`, ascending."""
        key = np.uint64(hash_)
        start = self.hashes.searchsorted(key)
        if start == len(self.hashes) or self.hashes[start] != key:
            return []
        return self.places[start : self.hashes.searchsorted(key, "right")].tolist()


@dataclass(frozen=True, eq=False)
class Corrections:
    """The user's pairs: a query's hash, an id and its clicks. They hold ids, so they outlast a catalogue."""

    queries: TextIndex
    ids: Strings
    clicks: np.ndarray

    @classmethod
    def of(cls, by_hash: Mapping[int, Counter[str]]) -> Corrections:
        """Store each query's ids with their clicks."""
        rows = [(key, id_, clicks) for key, ids in by_hash.items() for id_, clicks in ids.items()]
        return cls(
            TextIndex.of(key for key, _, _ in rows),
            Strings.of([id_ for _, id_, _ in rows]),
            np.array([clicks for _, _, clicks in rows], np.int64),
        )

    @classmethod
    def stored(cls, arrays: Arrays) -> Corrections:
        """Open the corrections among an index's arrays, if it has any."""
        return from_arrays(cls, "corrections", arrays) if "corrections.clicks" in arrays else cls.of({})

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the corrections as an index's arrays: the reverse of `stored`."""
        return to_arrays("corrections", self) if len(self.ids) else {}

    @property
    def count(self) -> int:
        """The number of queries."""
        return len(np.unique(self.queries.hashes))

    def __contains__(self, query: str) -> bool:
        return bool(self.queries.find(text_hash(searched_text(query))))

    def updated(self, expected: Mapping[str, Counter[str]]) -> Corrections:
        """Return the corrections with these queries' ids in place of their old ones."""
        old: dict[int, Counter[str]] = {}
        for key, place in zip(self.queries.hashes.tolist(), self.queries.places.tolist(), strict=True):
            old.setdefault(key, Counter())[self.ids[place]] = int(self.clicks[place])
        new: dict[int, Counter[str]] = {}
        for query, ids in expected.items():
            new.setdefault(text_hash(searched_text(query)), Counter()).update(ids)
        return Corrections.of(old | new)


def text_hash(searched: str) -> int:
    """Return the hash of a `searched_text`."""
    return xxh3_64_intdigest(searched.encode(errors="replace"))
