"""A catalogue's texts as numbered words, from which every part of an index is built."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from kerascomp.model.schema import Model
from kerascomp.runtime.inference import Inference
from kerascomp.runtime.numbering import Numbering
from kerascomp.runtime.texts import TextEncoder
from kerascomp.search.terms import codes_in, searched_text


def caseless(model: Model, inference: Inference | None = None) -> Inference:
    """Return the model's word lookup with letter case ignored: `inference` itself if that already does."""
    if model.case == "frequent":
        return inference or Inference(model)
    return Inference(model.with_vocabulary(replace(model.vocabulary, case="frequent")))


def rows_of(values: np.ndarray, columns: np.ndarray, sizes: np.ndarray, width: int) -> sparse.csr_array:
    """Return a float32 sparse matrix whose row i has the next `sizes[i]` entries, with repeats summed."""
    offsets = np.append(0, np.cumsum(sizes))
    kind = sparse.get_index_dtype(maxval=offsets[-1])  # int32 where it will do, which halves the memory
    entries = np.array(values, np.float32), np.array(columns, kind), offsets.astype(kind)
    matrix = sparse.csr_array(entries, (len(sizes), width))
    matrix.sum_duplicates()
    return matrix


def grouping(starts: np.ndarray) -> sparse.csr_array:
    """Return the matrix [groups, rows] that sums each group of neighbouring rows."""
    rows = int(starts[-1] - starts[0])
    return rows_of(np.ones(rows), np.arange(rows), np.diff(starts), rows)


@dataclass(frozen=True, eq=False)
class Corpus:
    """Distinct `words`, all texts' word numbers in a row as `tokens`, and each text's length in words.

    `codes` are all texts' sizes and codes in a row, and `code_counts` says how many each text has.
    """

    words: list[str]
    tokens: np.ndarray
    lengths: np.ndarray
    codes: list[str]
    code_counts: np.ndarray

    @classmethod
    def of(cls, encoder: TextEncoder, texts: Iterable[str]) -> Corpus:
        """Cut texts into lower-case words."""
        numbers = Numbering(encoder.cutter)
        packed, codes, code_counts = [], [], []
        for text in map(searched_text, texts):
            packed.append(numbers.number(text))
            codes += (own := codes_in(text))
            code_counts.append(len(own))
        tokens = np.frombuffer(b"".join(packed), np.int32)
        lengths = np.fromiter(map(len, packed), np.int32) // tokens.itemsize
        return cls(numbers.words, tokens, lengths, codes, np.array(code_counts))

    @cached_property
    def counts(self) -> sparse.csr_array:
        """How often each text has each word: [texts, words]."""
        return rows_of(np.ones(len(self.tokens), np.float32), self.tokens, self.lengths, len(self.words))
