"""The ways in which parts are written in one role, modifier or head, and the word behind each."""

from functools import cache

import numpy as np
from scipy import sparse

from kerascomp.learning.compose.mining.edits import Edit
from kerascomp.model.table_words import TableWords, best_of_each
from kerascomp.vectors.table import paired_dots

# Bonuses for the word behind a form, on the scale of a cosine.
_LISTED_BONUS = 10  # the user's list overrides what was mined
_CASE_BONUS = 0.25  # for a capitalised word, if the form's compounds and compounds at large are capitalised
_BLOCK = 50_000  # forms whose mean vectors are held at once


class PartForms:
    """Numbers the spellings of parts as it meets them, and finds the word that each stands for.

    Attributes:
        edits: The ways in which a word may change in this role, and how common each is.
        texts: Each form's spelling.
        words: Each form's word, once `resolve` has run.
        edit_of: The position in `edits` of the edit that leads to that word.
    """

    def __init__(self, source: TableWords, edits: dict[Edit, float]) -> None:
        self.source, self.edits = source, edits
        self.texts: list[str] = []
        self._numbers: dict[str, int] = {}
        self._options: list[tuple[int, int, int, float]] = []  # form, word, edit, bonus
        self._edits_for = cache(
            lambda last: [(index, edit) for index, edit in enumerate(edits) if edit.link[-1:] in ("", last)]
        )

    def number(self, text: str) -> int:
        """Return the form's number, or -1 if no word is behind it."""
        if text not in self._numbers:
            self._numbers[text] = -1
            for index, edit in self._edits_for(text[-1]):
                for word, bonus in edit.options(text, self.source):
                    self._add(text, word, index, bonus)
        return self._numbers[text]

    def teach(self, text: str, word: int) -> int:
        """Record that the spelling `text` means `word`, overriding what was mined. Return its number."""
        self.number(text)
        return self._add(text, word, 0, _LISTED_BONUS)

    def lengths(self) -> np.ndarray:
        return np.fromiter(map(len, self.texts), np.int64, len(self.texts))

    def _add(self, text: str, word: int, edit: int, bonus: float) -> int:
        if self._numbers[text] < 0:
            self._numbers[text] = len(self.texts)
            self.texts.append(text)
        self._options.append((self._numbers[text], word, edit, bonus))
        return self._numbers[text]

    def resolve(self, forms: np.ndarray, wholes: np.ndarray, weights: np.ndarray) -> None:
        """Choose for each form the word that best fits the wholes that use it, in meaning and in case."""
        source, rows, count = self.source, self.source.table.rows, len(self.texts)
        options = np.array(self._options).reshape(-1, 4).T
        form, word, edit = options[:3].astype(np.int64)
        scores = options[3]

        capitals = weights * source.capitalised[wholes]
        overall = (capitals.sum() + 0.5) / (weights.sum() + 1)
        self.capitals = (np.bincount(forms, capitals, count) + overall) / (
            np.bincount(forms, weights, count) + 1
        )
        scores += _CASE_BONUS * (self.capitals + overall - 1)[form] * source.capitalised[word]

        shares = (weights / np.bincount(forms, weights)[forms]).astype(np.float32)
        usage = sparse.csr_array((shares, (forms, rows[wholes])), (count, len(source.directions)))
        contested = np.flatnonzero(np.bincount(form)[form] > 1)
        for block in np.array_split(contested, len(contested) // _BLOCK + 1):
            distinct, which = np.unique(form[block], return_inverse=True)
            centres = usage[distinct] @ source.directions
            scores[block] += paired_dots(centres, which, source.directions, rows[word[block]])

        best = best_of_each(form, scores)
        self.words, self.edit_of = word[best], edit[best]
