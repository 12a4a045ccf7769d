"""A table's plain words and how well they agree, from which stems and compounds are learned."""

import re
from collections import Counter
from functools import cached_property

import numpy as np

from kerascomp.model.constants import MAX_LENGTH, SEPARATORS
from kerascomp.vectors.table import Table, paired_dots, unit

_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0dff])"  # with accents and the vowel signs of Indic scripts
_WORD = re.compile(rf"{_LETTER}+(?:[{SEPARATORS}]{_LETTER}+)*")
_SAMPLE = 20_000  # words or pairs, enough for a mean or a quantile
_BLOCK = 4096  # rows that stay in the processor's cache
_SECOND_CASE = 20  # a key's second word counts unless it is this many times rarer than the first
_RANK_OFFSET = 1000  # added to a rank, since the order of the very first words says little
_TYPICAL = 0.05  # how far down a table the typical part of a compound lies

has_digit = re.compile("[0-9]").search


class TableWords:
    """What is known of each word of a table. Words are named by their index in it.

    Args:
        table: The words and their vectors.
        keys: The words' folded forms.
        languages: How many languages the table interleaves.

    Attributes:
        variants: For each key that is a plain word, its most frequent word or two (`essen`, `Essen`).
        wholes: The words that may have parts or endings, one for each key.
        ranks: Each word's rank within its language.
        rarities: The log of how many times rarer each word is than a typical part of a compound.
        borrowed: For each word, whether it shares a more frequent word's row, as in a pruned table.
        chance: The cosine that one random pair in ten exceeds.
        related: The cosine from which two words are taken to share their meaning.
    """

    def __init__(self, table: Table, keys: list[str], languages: int = 1) -> None:
        self.table, self.keys, self.languages = table, keys, max(languages, 1)
        self.directions = _directions(table)
        self.usable = np.asarray(self.directions.any(axis=1))[table.rows]
        self.variants = _variants(keys, self.usable)
        self.wholes = [found[0] for key, found in self.variants.items() if not has_digit(key)]
        self.ranks = np.arange(len(keys)) / self.languages
        self.sizes = np.fromiter(map(len, keys), np.int64, len(keys))
        self.capitalised = np.array([word[:1].isupper() for word in table.words])
        self.borrowed = np.ones(len(keys), bool)
        self.borrowed[table.first_words()] = False
        self.rarities = np.log(self.ranks + _RANK_OFFSET) - np.log(
            len(keys) * _TYPICAL / self.languages + _RANK_OFFSET
        )

        pairs = np.random.default_rng(0).choice(self.wholes or [0], (2, _SAMPLE))
        self.chance = float(np.quantile(self.agreement(*pairs), 0.9))
        self.related = 2 * self.chance

    def agreement(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the cosines of pairs of words."""
        return paired_dots(self.directions, self.table.rows[first], self.directions, self.table.rows[second])

    def direction(self, words: int | list[int]) -> np.ndarray:
        """Return the words' centred unit vectors."""
        return self.directions[self.table.rows[words]]

    @cached_property
    def head_cuts(self) -> list[tuple[int, int]]:
        """Pairs of a word and a position in it after which another word follows."""
        return [
            (word, cut)
            for word in self.wholes
            for key in [self.keys[word]]
            for cut in range(2, len(key) - 1)
            if key[cut:] in self.variants
        ]

    @cached_property
    def ends(self) -> Counter[str]:
        """How many words end in each other word."""
        return Counter(self.keys[word][cut:] for word, cut in self.head_cuts)


def best_of_each(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the position of the highest score in each group, in the order of the groups."""
    order = np.lexsort((-scores, groups))
    return order[np.diff(groups[order], prepend=-1) > 0]


def _directions(table: Table) -> np.ndarray:
    """Return unit vectors without the direction that all words share, which would make any two agree."""
    mean = unit(table.take(slice(0, None, table.row_count // _SAMPLE + 1))).mean(axis=0)
    directions = np.empty((table.row_count, table.dimension), np.float32)
    for start, block in table.blocks(_BLOCK):
        directions[start : start + _BLOCK] = unit(unit(block) - mean) * block.any(axis=1, keepdims=True)
    return directions


def _variants(keys: list[str], usable: np.ndarray) -> dict[str, list[int]]:
    variants: dict[str, list[int]] = {}
    for word in np.flatnonzero(usable).tolist():
        key = keys[word]
        found = variants.get(key)
        if found is None:
            if len(key) <= MAX_LENGTH and _WORD.fullmatch(key):
                variants[key] = [word]
        elif len(found) == 1 and word < _SECOND_CASE * (found[0] + _RANK_OFFSET / 2):
            found.append(word)
    return variants
