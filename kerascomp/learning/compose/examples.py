"""What a composer learns from: words of the table, with their parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kerascomp.errors import KerascompError, log
from kerascomp.evaluation.compounds import find_triples
from kerascomp.learning.families import family_positions
from kerascomp.lexicon.readers.compound_list import Compound
from kerascomp.vectors.table import Table
from kerascomp.vectors.vocabulary import Vocabulary

_SIMPLE_WORDS = 30_000  # about how many teach the parts' network what to do with a stem
_MIN_HELD_OUT = 10  # fewer words say nothing
_MIN_COVERAGE = 0.02  # of a list; a table of another language has about so much by chance


@dataclass(frozen=True, eq=False)
class TrainingWords:
    """Words to learn from and their parts, as three arrays of indices into the table.

    A simple word has the modifier -1, and as its head -1 or a word that is spelled like it.
    """

    whole: np.ndarray
    modifier: np.ndarray
    head: np.ndarray

    @classmethod
    def of(cls, triples: np.ndarray, simple: np.ndarray) -> TrainingWords:
        """Join compounds, as triples [n, 3] of whole, modifier and head, and simple words [m]."""
        return cls(*np.r_[triples, np.c_[simple, np.full((len(simple), 2), -1)]].T)

    def __len__(self) -> int:
        return len(self.whole)

    def __getitem__(self, chosen: np.ndarray | slice) -> TrainingWords:
        return TrainingWords(self.whole[chosen], self.modifier[chosen], self.head[chosen])

    @property
    def is_simple(self) -> np.ndarray:
        return self.modifier < 0

    @property
    def teaches_parts(self) -> np.ndarray:
        """The compounds and a sample of the simple words. The others teach letters alone, which is cheap."""
        simple = self.is_simple
        return ~simple | (np.arange(len(self)) % (simple.sum() // _SIMPLE_WORDS + 1) == 0)

    def held_out(self, keys: list[str], share: float, most: int, seed: int) -> np.ndarray:
        """Return which words to validate on. A word's inflections stay on its side.

        Args:
            keys: The table's folded words.
            share: The share to hold out. Where that is under ten words, none are.
            most: About how many to hold out at most.
            seed: Chooses them.
        """
        simple = self.is_simple
        alike = np.where(simple, simple.sum(), (~simple).sum())
        # Each kind gets its part, even a list of compounds that the simple words far outnumber.
        shares = np.minimum(share, np.maximum(most / len(self), most / 4 / alike)) * (
            alike * share >= _MIN_HELD_OUT
        )
        positions = family_positions([keys[word] for word in self.whole], seed)
        return np.isin(positions, positions[positions < shares]) & (shares > 0)


def listed_triples(compounds: Sequence[Compound], table: Table, vocabulary: Vocabulary) -> np.ndarray:
    """Return the triples of a list that can be trained on, one for each compound."""
    triples = find_triples(compounds, table, vocabulary)
    triples = triples[(triples >= 0).all(axis=1)]
    triples = triples[np.sort(np.unique(triples[:, 0], return_index=True)[1])]
    if len(triples) <= _MIN_COVERAGE * len(compounds):
        raise KerascompError(
            f"the table has all three words of only {len(triples):,} of the {len(compounds):,} listed "
            "compounds; is the list in another language?"
        )
    log.info(f"The table has all three words of {len(triples):,} of {len(compounds):,} listed compounds.")
    return triples
