"""A table as the miner sees it: which words may be parts or wholes, and how well two agree."""

import re
from collections import Counter

import numpy as np

from kerascomp.model.constants import MAX_LENGTH, SEPARATORS
from kerascomp.vectors.table import Table, paired_dots, unit

_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0dff])"  # with accents and the vowel signs of Indic scripts
_WORD = re.compile(rf"{_LETTER}+(?:[{SEPARATORS}]{_LETTER}+)*")
has_digit = re.compile("[0-9]").search


class TableWords:
    """What the miner knows of each word. Words are named by their index in the table.

    Args:
        table: The words and their vectors.
        keys: The words' folded forms.

    Attributes:
        variants: For each key that may be a part, its most frequent word or two.
        wholes: The words that may be compounds, one for each key.
        head_cuts: Pairs of such a word and a position after which another word follows.
        borrowed: For each word, whether it shares a more frequent word's row.
        chance: The cosine that one random pair in ten exceeds, which is the yardstick for "agrees".
    """

    def __init__(self, table: Table, keys: list[str]) -> None:
        self.table, self.keys = table, keys
        self.directions = _directions(table.take(slice(None)))
        self.usable = np.asarray(self.directions.any(axis=1))[table.rows]
        self.variants = _variants(keys, self.usable)
        self.sizes = np.fromiter(map(len, keys), np.int64, len(keys))
        self.capitalised = np.array([word[:1].isupper() for word in table.words])
        self.frequency_bonus = -0.02 * np.log((np.arange(len(keys)) + 1000) / (len(keys) / 20 + 1000))

        # A word that shares a commoner word's row, as in a pruned table, was given that row for being close
        # to it. That is too rough a target for a composer, but enough to tell a compound by.
        self.borrowed = np.ones(len(keys), bool)
        self.borrowed[table.first_words()] = False
        self.wholes = [found[0] for key, found in self.variants.items() if not has_digit(key)]
        self.head_cuts = [
            (word, cut)
            for word in self.wholes
            for key in [keys[word]]
            for cut in range(2, len(key) - 1)
            if key[cut:] in self.variants
        ]
        self.ends = Counter(keys[word][cut:] for word, cut in self.head_cuts)

        pairs = np.random.default_rng(0).choice(self.wholes or [0], (2, 20_000))
        self.chance = float(np.quantile(self.agreement(*pairs), 0.9))

    def agreement(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the cosines of pairs of words."""
        return paired_dots(self.directions, self.table.rows[first], self.directions, self.table.rows[second])

    def direction(self, words: int | list[int]) -> np.ndarray:
        """Return the words' centred unit vectors."""
        return self.directions[self.table.rows[words]]


def best_of_each(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the position of the highest score in each group, in the order of the groups."""
    order = np.lexsort((-scores, groups))
    return order[np.diff(groups[order], prepend=-1) > 0]


def _directions(vectors: np.ndarray) -> np.ndarray:
    """Return unit vectors without the direction that all words share, which would make any two agree."""
    mean = unit(vectors[:: len(vectors) // 50_000 + 1]).mean(axis=0)
    directions = np.empty(vectors.shape, np.float32)
    for start in range(0, len(vectors), 4096):
        block = unit(vectors[start : start + 4096])
        directions[start : start + 4096] = unit(block - mean) * block.any(axis=1, keepdims=True)
    return directions


def _variants(keys: list[str], usable: np.ndarray) -> dict[str, list[int]]:
    """Return each key's most frequent word, and a second one if that is common too (`essen`, `Essen`)."""
    variants: dict[str, list[int]] = {}
    for word in np.flatnonzero(usable).tolist():
        key = keys[word]
        found = variants.get(key)
        if found is None:
            if len(key) <= MAX_LENGTH and _WORD.fullmatch(key):
                variants[key] = [word]
        elif len(found) == 1 and word < 20 * (found[0] + 500):
            found.append(word)
    return variants
