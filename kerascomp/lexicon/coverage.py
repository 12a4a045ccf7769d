"""Whether a lexicon fits a table, and whether it covers the language or only a field."""

from dataclasses import dataclass

import numpy as np

from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.model import Model

FREQUENT = 10_000  # rows
GENERAL_SHARE = 0.3  # of those; by chance, English WordNet matches under a fifth of German ones
GENERAL_ROWS = 1000  # fewer are too few to learn a map from


@dataclass(frozen=True)
class Coverage:
    words: int
    known: int  # of those, in the table
    rows: int  # that they use
    frequent: float  # the share of the table's most frequent rows that the lexicon has

    @classmethod
    def of(cls, lexicon: Lexicon, model: Model) -> "Coverage":
        indices = model.vocabulary.find(lexicon.words)
        rows = np.unique(model.table.rows[indices[indices >= 0]])
        frequent = np.sum(rows < FREQUENT) / min(len(model.table.vectors), FREQUENT)
        return cls(len(indices), int(np.sum(indices >= 0)), len(rows), float(frequent))

    @property
    def is_broad(self) -> bool:
        """Whether it has much of the everyday vocabulary, however many of its rare words the table lacks."""
        return self.frequent >= GENERAL_SHARE

    @property
    def is_general(self) -> bool:
        return self.is_broad and self.rows >= GENERAL_ROWS
