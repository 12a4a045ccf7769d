"""Stems and endings (`walk`-`ing`, `Lehrer`-`in`, `city` → `cities`), learned from a table.

A word's stem is another word of the table that agrees with it in meaning, and that becomes it by an ending
which many similar stems take. That covers derivations as well as inflections.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kerascomp.model.constants import ENDING_CONTEXT, LONGEST_ENDING, SHORTEST_STEM
from kerascomp.model.table_words import TableWords, best_of_each
from kerascomp.vectors.table import Table

# Endings are counted on this share of the table, or at least this many words: rarer stems lack most forms.
_COMMON_SHARE, _COMMON_WORDS = 0.2, 10_000
_MIN_STEMS, _MIN_SHARE = 5, 0.004  # an ending that fewer stems take is chance
# A stem so many times rarer than its word, plus this share of the table, is a cut-off form of that word.
_RARER, _RARER_SHARE = 4, 0.02
_RELIABLE = 0.5  # of the pairs of words that a listed ending links, this share must agree


class Ending(NamedTuple):
    """An ending, and the kind of stem that takes it: (False, "it", "y", "ies") makes `cities` of `city`."""

    capitalised: bool
    context: str  # the last letters that the stem keeps
    dropped: str  # the letter that it loses, if any
    letters: str


class Stems:
    """The words of a table that are another word with an ending.

    Attributes:
        shares: The productive endings, each with the share of such stems that the table has with it.
        stems: For each word, its stem or -1. The longest one counts, and a whole one before one that drops
            a letter.
    """

    def __init__(self, source: TableWords) -> None:
        keys, capitalised = source.keys, source.capitalised.tolist()
        common = max(len(keys) * _COMMON_SHARE, _COMMON_WORDS * source.languages)
        first = {key: found[0] for key, found in source.variants.items()}
        frequent = {key: word for key, word in first.items() if word < common}

        self._keys = keys
        self._pairs = np.array(list(_spelled_alike(source, first, frequent)), np.int64).reshape(-1, 3)
        self._agree = source.agreement(*self._pairs.T[:2]) > source.related
        words, stems, cuts = self._pairs[self._agree].T
        endings = [
            (capitalised[stem], keys[word][cut - ENDING_CONTEXT : cut], keys[stem][cut:], keys[word][cut:])
            for word, stem, cut in self._pairs[self._agree].tolist()
        ]

        counts = Counter(e for e, stem in zip(endings, stems.tolist(), strict=True) if stem < common)
        kinds = Counter(
            (capitalised[word], key[cut - ENDING_CONTEXT : cut], key[cut:])
            for key, word in frequent.items()
            for cut in (len(key), len(key) - 1)
        )
        self.shares = {
            Ending(*ending): count / kinds[ending[:3]]
            for ending, count in counts.items()
            if count >= max(_MIN_STEMS, _MIN_SHARE * kinds[ending[:3]])
        }
        productive = np.flatnonzero([ending in self.shares for ending in endings])
        preference = cuts + LONGEST_ENDING * (cuts == source.sizes[stems])
        best = productive[best_of_each(words[productive], preference[productive])]
        self.stems = np.full(len(keys), -1)
        self.stems[words[best]] = stems[best]

    def commonest(self, count: int) -> list[tuple[str, str]]:
        """Return the endings that most words have, as (letter dropped, letters added).

        They are meant to be put on any word, so one that often leads to an unrelated word is left out.
        """
        changes = [
            (self._keys[stem][cut:], self._keys[word][cut:]) for word, stem, cut in self._pairs.tolist()
        ]
        is_chosen = self._agree & (self.stems[self._pairs[:, 0]] == self._pairs[:, 1])
        seen = Counter(changes)
        agreeing, chosen = (
            Counter(changes[pair] for pair in np.flatnonzero(mask).tolist())
            for mask in (self._agree, is_chosen)
        )
        reliable = [c for c, _ in chosen.most_common() if agreeing[c] > _RELIABLE * seen[c]]
        return reliable[:count]


def common_endings(table: Table, keys: list[str], count: int) -> list[tuple[str, str]]:
    """Return a table's commonest endings, as (letter dropped, letters added).

    Args:
        table: The words and their vectors. Its first 50,000 words are enough.
        keys: Those words' folded forms.
        count: The most endings to return.

    Example:
        >>> import kerascomp
        >>> model = kerascomp.load("sample:en").model
        >>> endings = common_endings(model.table, model.vocabulary.keys, 12)
        >>> endings[0], ("e", "ing") in endings
        (('', 's'), True)
    """
    return Stems(TableWords(table, keys)).commonest(count)


def _spelled_alike(
    source: TableWords, first: dict[str, int], frequent: dict[str, int]
) -> Iterator[tuple[int, int, int]]:
    """Yield each word with the words that may be its stem by their spelling, and where its ending starts."""
    clipped = {key[:-1]: word for key, word in reversed(frequent.items())}
    slack = _RARER_SHARE * len(source.keys)
    for word in source.wholes:
        key = source.keys[word]
        for cut in range(max(len(key) - LONGEST_ENDING, SHORTEST_STEM), len(key)):
            front = key[:cut]
            if (stem := first.get(front)) is None:
                # Of two words that differ in their last letters, the more frequent one is the stem.
                if (stem := clipped.get(front, word)) < word and not key.startswith(source.keys[stem]):
                    yield word, stem, cut
            elif stem < _RARER * word + slack:
                yield word, stem, cut
