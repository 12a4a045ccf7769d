"""A language's productive endings (`-ing`, `-ung`, `-in`), learned from a table."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from kerascomp.model.constants import ENDING_CONTEXT, LONGEST_ENDING, SHORTEST_STEM
from kerascomp.model.table_words import TableWords, best_of_each

_STEM_SHARE = 0.2  # of the table: rarer words are seldom there in all their forms
_MIN_STEMS, _MIN_SHARE = 5, 0.004


class Ending(NamedTuple):
    """An ending, and the kind of stem that takes it: (True, "er", "in") for `Lehrerin`."""

    capitalised: bool
    context: str  # the stem's last letters
    letters: str


class Inflections:
    """The words that are another word with an ending, which covers derivations too.

    Args:
        source: The table's words.

    Attributes:
        shares: The productive endings, each with the share of such stems that the table has with it.
        stems: For each word, the longest word that it adds such an ending to and agrees with, or -1.
    """

    def __init__(self, source: TableWords) -> None:
        keys, capitalised = source.keys, source.capitalised.tolist()
        first = {key: found[0] for key, found in source.variants.items()}
        pairs = [
            (word, stem, cut)
            for word in source.wholes
            for key in [keys[word]]
            for cut in range(max(len(key) - LONGEST_ENDING, SHORTEST_STEM), len(key))
            if (stem := first.get(key[:cut])) is not None
        ]
        columns = np.array(pairs, np.int64).reshape(-1, 3).T
        # A stem that is far rarer than its word is a cut-off form of it.
        columns = columns[:, columns[1] < 4 * columns[0] + len(keys) // 50]
        words, stems, cuts = columns[:, source.agreement(*columns[:2]) > 2 * source.chance]
        endings = [
            (capitalised[stem], keys[stem][-ENDING_CONTEXT:], keys[word][cut:])
            for word, stem, cut in zip(words.tolist(), stems.tolist(), cuts.tolist(), strict=True)
        ]

        common = max(len(keys) * _STEM_SHARE, 10_000)
        counts = Counter(
            ending for ending, stem in zip(endings, stems.tolist(), strict=True) if stem < common
        )
        kinds = Counter(
            (capitalised[word], key[-ENDING_CONTEXT:]) for key, word in first.items() if word < common
        )
        self.shares = {
            Ending(*ending): count / kinds[ending[:2]]
            for ending, count in counts.items()
            if count >= max(_MIN_STEMS, _MIN_SHARE * kinds[ending[:2]])
        }
        productive = np.flatnonzero([ending in self.shares for ending in endings])
        longest = productive[best_of_each(words[productive], cuts[productive])]
        self.stems = np.full(len(keys), -1)
        self.stems[words[longest]] = stems[longest]
