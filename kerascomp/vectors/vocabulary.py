"""The lookup rule: which of a table's words answers for a query."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, repeat
from typing import Literal, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from kerascomp.vectors.folding import capital_keys, default_characters, spellings

Case = Literal["exact", "frequent"]

_WORTH_POSITIONS = 0.2  # queries for each of the table's words


class KeyIndex(NamedTuple):
    """`Vocabulary.folded` as arrays, which a model folder can store and processes can share."""

    hashes: np.ndarray  # uint64 [keys + 1], sorted; the last is beyond every key's
    words: np.ndarray  # int32 [keys + 1]: the word that answers for each key
    frequent: np.ndarray  # int32 [words + 1]: the word that answers for each word's key, and then -1


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Finds a query among words that are sorted by frequency.

    Exports copy `exact` and `folded` into hash tables, so the rule is decided here alone.

    Args:
        words: Distinct words, most frequent first.
        case: With "frequent", a word's most frequent form answers even if the table has the typed one.
        characters: The table that folds case and accents.
        misspelled: The indices of rare entries (`apfelbaum`) that a composer does better than. Only their
            exact form finds them.
        stored: The `index` of these same arguments, where it need not be built again.

    Example:
        >>> Vocabulary(["Größe", "Sofa"]).find(["SOFA", "groesse", "Couch"]).tolist()
        [1, 0, -1]
    """

    words: list[str]
    case: Case = "exact"
    characters: dict[int, str] = field(default_factory=default_characters)
    misspelled: frozenset[int] = frozenset()
    stored: KeyIndex | None = None

    def find(self, words: Sequence[str]) -> np.ndarray:
        """Return for each query the index of the word that answers for it, or -1."""
        return self.find_or_fold(words)[0]

    def find_or_fold(self, words: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        """Return what `find` does, and the keys of the queries that no word answers for."""
        positions = self._positions if self._needs_positions(len(words)) else {}
        found = np.fromiter(map(positions.get, words, repeat(-1)), np.int64, len(words))
        if self.case == "frequent":
            found[:] = self.index.frequent[found]
        if not (places := (found < 0).nonzero()[0].tolist()):
            return found, []
        keys = [self.fold(words[place]) for place in places]
        found[places] = by_key = self.find_keys(keys)
        return found, list(compress(keys, (by_key < 0).tolist()))

    def lacking(self, words: Sequence[str]) -> list[str]:
        """Return those of the queries that no word answers for."""
        return list(compress(words, (self.find(words) < 0).tolist()))

    def find_keys(self, keys: Iterable[str]) -> np.ndarray:
        """Return for each folded key the index of its most frequent word, or -1."""
        index, hashes = self.index, _hashes(keys)
        places = index.hashes.searchsorted(hashes)
        return np.where(index.hashes[places] == hashes, index.words[places], -1)

    def find_key(self, key: str) -> int:
        """Do what `find_keys` does, for one key and in a fraction of the time."""
        index, hashed = self.index, _hash(key)
        place = bisect_left(index.hashes.data, hashed)
        return index.words.item(place) if index.hashes.item(place) == hashed else -1

    def fold(self, word: str) -> str:
        """Return the word's key, which is the same for every case and accent encoding."""
        return word.translate(self._translation)

    @cached_property
    def keys(self) -> list[str]:
        """Every word's key."""
        return list(map(self.fold, self.words))

    @property
    def exact(self) -> dict[str, int]:
        """The rule's first step: a word as it is written. Empty under `case="frequent"`."""
        return self._positions if self.case == "exact" else {}

    @cached_property
    def folded(self) -> dict[str, int]:
        """The second step: a key's most frequent word. `masse` can find `Maße`, but never the reverse."""
        return self._most_frequent(self.keys)

    @cached_property
    def index(self) -> KeyIndex:
        """The second step in the form that `find` uses."""
        if self.stored:
            return self.stored
        keys = list(map(self.fold, self.words))  # not the cached ones, which would stay in memory
        folded = self._most_frequent(keys)
        hashes = np.append(_hashes(folded), np.uint64(2**64 - 1))
        order = np.argsort(hashes)
        words = np.array([*folded.values(), -1], np.int32)
        return KeyIndex(
            hashes[order], words[order], np.array([*map(folded.get, keys, repeat(-1)), -1], np.int32)
        )

    def _needs_positions(self, queries: int) -> bool:
        """Under "frequent" they only save folding, so they are built once that has cost about as much."""
        vars(self)["_asked"] = asked = vars(self).get("_asked", 0) + queries
        return self.case == "exact" or asked > len(self.words) * _WORTH_POSITIONS

    def _most_frequent(self, keys: list[str]) -> dict[str, int]:
        found: dict[str, int] = {}
        for index, key in enumerate(keys):
            if key and index not in self.misspelled:
                for spelling in spellings(key):
                    found.setdefault(spelling, index)
        for key, index in capital_keys(keys, self.characters):
            if index not in self.misspelled:
                found.setdefault(key, index)
        return found

    @cached_property
    def _positions(self) -> dict[str, int]:
        positions = dict(zip(self.words, range(len(self.words)), strict=True))
        positions.pop("", None)  # it is padding in Keras and in the graphs, so it is missing here too
        return positions

    @cached_property
    def _translation(self) -> list[int | str]:
        """A list that covers every folded character translates several times faster than a dict."""
        table: list[int | str] = list(range(max(self.characters, default=0) + 1))
        for code, text in self.characters.items():
            table[code] = ord(text) if len(text) == 1 else text
        return table


def _hash(key: str) -> int:
    return xxh3_64_intdigest(key.encode(errors="surrogatepass"))


def _hashes(keys: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(_hash, keys), np.uint64)
