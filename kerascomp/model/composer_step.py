"""A composer's step, read and changed without the names of its arrays."""

from dataclasses import dataclass, replace

import numpy as np

from kerascomp.model.hash_table import HashTable
from kerascomp.model.schema import Step
from kerascomp.vectors.table import Table

_BEYOND = np.iinfo(np.int32).max  # a word index that passes no limit


@dataclass(frozen=True, eq=False)
class ComposerStep:
    """A view of a step that `layers.unknown.UnknownWords` is built from.

    It refers to words by their indices and rows in the table. It ignores the words from the model's
    `ranked_count` on, so cutting or extending the table's end needs no change here.
    """

    step: Step

    @property
    def trained(self) -> np.ndarray:
        """The indices of the words that it was trained on."""
        return self.step.arrays["trained"]

    def renumbered(self, table: Table, old_words: np.ndarray, old_rows: np.ndarray) -> Step:
        """Return the step for a table whose words and rows have other numbers. It forgets any other word.

        Args:
            table: The words that the composer may use.
            old_words: The index that each of them had.
            old_rows: The row that each of the table's rows was. Several may be copies of one.
        """
        old = self.step.arrays
        new_word = np.full(self.step.config["words"] + 1, -1, np.int32)  # the last entry answers for -1
        new_word[old_words] = np.arange(len(old_words))
        config = {"words": len(old_words), "limit": len(old_words), "rows": table.row_count}
        arrays = {"rows_of": table.rows, "capitals": old["capitals"][old_rows]}
        arrays["splitter.words"] = new_word[old["splitter.words"]]
        for name in ("misspelled", "trained"):
            arrays[name] = new_word[old[name]][new_word[old[name]] >= 0]
        if (name := "corrector.index.words") in old:
            words = new_word.take(old[name], mode="clip")
            arrays[name] = np.where(words >= 0, words, _BEYOND)
        if self.step.config.get("typos"):
            hashes, words = HashTable.stored(old, "speller.typos").entries()
            stays = new_word[words] >= 0
            arrays |= HashTable.build(hashes[stays], new_word[words[stays]]).arrays("speller.typos")
            config["typos"] = int(stays.sum())
        for count, name in (("modifiers", "modifier_ids"), ("heads", "head_ids")):
            rows, ids = _ids_by_new_row(*HashTable.stored(old, name).entries(), old_rows)
            arrays |= HashTable.build(rows, ids).arrays(name)
            config[count] = len(rows)
        return replace(self.step, config=self.step.config | config, arrays=old | arrays)


def _ids_by_new_row(rows: np.ndarray, ids: np.ndarray, old_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Renumber the rows that have weights of their own. A negative one stands for no row, and stays."""
    id_of = np.full(max(rows.max(initial=0), old_rows.max()) + 1, -1)
    id_of[rows[rows >= 0]] = ids[rows >= 0]
    new_rows = np.flatnonzero(id_of[old_rows] >= 0)
    return np.r_[rows[rows < 0], new_rows], np.r_[ids[rows < 0], id_of[old_rows[new_rows]]]
