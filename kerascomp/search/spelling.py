"""Finds the catalogue's words that a misspelled or unfinished query word was meant to be.

The composer's corrector cannot do this: it is a graph over the table's frequent words, fixed when it is
trained. A catalogue's brands and rare compounds are not among those, and search needs no composer.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kerascomp.search.arrays import Strings

MIN_LETTERS = 4  # a shorter word is one edit from too many others
TWO_EDITS = 6  # letters from which two edits are allowed
MIN_PREFIX = 2  # letters; a single one is rather a size


@dataclass(frozen=True, eq=False)
class CatalogueSpeller:
    """The catalogue's words that consist of letters. A model number is never a correction.

    Attributes:
        words: In alphabetical order.
        holders: Their document frequencies, counted in items.
        stems: The hashes of their stems.
    """

    words: Strings
    holders: np.ndarray
    stems: np.ndarray

    @classmethod
    def build(cls, words: Sequence[str], holders: np.ndarray, stems: np.ndarray) -> CatalogueSpeller:
        """Choose among all of a catalogue's words."""
        usable = (place for place, word in enumerate(words) if word.isalpha() and len(word) > MIN_PREFIX)
        order = sorted(usable, key=words.__getitem__)
        return cls(
            Strings.of([words[place] for place in order]), holders[order].astype(np.int32), stems[order]
        )

    def nearest(self, word: str) -> list[str]:
        """Return the words with the fewest edits from `word`, if those are few enough, commonest first."""
        if len(word) < MIN_LETTERS or not word.isalpha():
            return []
        limit = 2 if len(word) >= TWO_EDITS else 1
        matches = [
            match
            for length in range(len(word) - limit, len(word) + limit + 1)
            for match in process.extract(
                word, self._by_length.get(length, ()), scorer=OSA.distance, score_cutoff=limit, limit=None
            )
        ]
        fewest = min((edits for _, edits, _ in matches), default=0)
        return [match for match, edits, _ in matches if edits == fewest]

    def starting_with(self, prefix: str) -> np.ndarray:
        """Return the places of the longer words that start with these letters."""
        if len(prefix) < MIN_PREFIX or not prefix.isalpha():
            return np.arange(0)
        start = bisect_left(self.words, prefix + "\0")
        if start == len(self.words) or not self.words[start].startswith(prefix):
            return np.arange(0)
        return np.arange(start, bisect_left(self.words, prefix + "\U0010ffff", start))

    def commonest(self, places: np.ndarray, count: int) -> list[str]:
        """Return so many of the words at these places, commonest first."""
        return self.words.take(places[np.argsort(-self.holders[places], kind="stable")[:count]])

    @cached_property
    def _by_length(self) -> dict[int, list[str]]:
        groups: dict[int, list[str]] = {}
        for word in self.commonest(np.arange(len(self.words)), len(self.words)):
            groups.setdefault(len(word), []).append(word)
        return groups
