"""Whether a lexicon fits a table, and whether it covers the language or only a field."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kerascomp.errors import KerascompError
from kerascomp.model.schema import Model
from kerascomp.vectors.samples import read_sample

FREQUENT = 10_000  # rows
GENERAL_SHARE = 0.3  # of those; by chance, English WordNet matches under a fifth of German ones
GENERAL_ROWS = 1000  # fewer are too few to learn a map from
ENGLISH_SHARE = 0.15  # of the frequent rows are the English sample's words, even in a pruned table


@dataclass(frozen=True)
class Coverage:
    """How a lexicon's words and a table overlap.

    Attributes:
        known: How many of the lexicon's words the table has.
        unknown: The other words.
        rows: How many rows the known words use.
        frequent: The share of the table's most frequent rows that the lexicon has.
    """

    known: int
    unknown: list[str]
    rows: int
    frequent: float

    @classmethod
    def of(cls, words: Sequence[str], model: Model) -> Coverage:
        """Look a lexicon's distinct words up in a model's table."""
        indices = model.vocabulary.find(words)
        unknown = [words[place] for place in np.flatnonzero(indices < 0).tolist()]
        rows = np.unique(model.table.rows[indices[indices >= 0]])
        frequent = np.sum(rows < FREQUENT) / min(model.table.row_count, FREQUENT)
        return cls(len(words) - len(unknown), unknown, len(rows), float(frequent))

    @property
    def words(self) -> int:
        return self.known + len(self.unknown)

    @property
    def is_broad(self) -> bool:
        """Whether it has much of the everyday vocabulary, however many of its rare words the table lacks."""
        return self.frequent >= GENERAL_SHARE

    @property
    def is_general(self) -> bool:
        return self.is_broad and self.rows >= GENERAL_ROWS


def require_english(model: Model) -> None:
    """Refuse a table that is plainly not English, without the seconds that reading WordNet takes."""
    if model.table.row_count < GENERAL_ROWS:
        return
    share = Coverage.of(read_sample("en").words, model).frequent
    if share < ENGLISH_SHARE:
        raise KerascompError(
            f"English WordNet does not fit this table: only {share:.0%} of its most frequent words are "
            "common in English. This coverage is too low: is it in another language? Give another --lexicon, "
            "or accept it with --set coverage=0"
        )
