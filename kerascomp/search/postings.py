"""An inverted index with BM25's weights, whose queries give each term a weight of its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from kerascomp.vectors.hashing import find_sorted

K1, B = 1.5, 0.75  # BM25's saturation and length normalisation, as in bm25s
ABSENT = 0.5  # the rarity of a term that no document has, as a share of the rarest one's
_FEW_POSTINGS = 50_000  # below this, making a sparse matrix takes longer than its faster sum saves
_LEVELS = 255  # a saturated count is stored in one byte


def idf(counts: np.ndarray, total: int) -> np.ndarray:
    """Return Lucene's inverse document frequency for terms that `counts` of `total` documents hold."""
    return np.log1p((total - counts + 0.5) / (counts + 0.5)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Postings:
    """For each term, the documents that hold it.

    Attributes:
        terms: The terms' hashes, ascending.
        idf: Each term's inverse document frequency.
        starts: Where each term's postings start, and the last one's end.
        documents: Each posting's document.
        impacts: Each posting's tf / (tf + K1 · (1 − B + B · length / mean length)), from 1 to 255.
    """

    terms: np.ndarray
    idf: np.ndarray
    starts: np.ndarray
    documents: np.ndarray
    impacts: np.ndarray

    @classmethod
    def build(
        cls, terms: np.ndarray, blocks: Iterable[sparse.csr_array], lengths: np.ndarray, most: int
    ) -> Postings:
        """Index the terms' counts.

        Args:
            terms: Their hashes, ascending.
            blocks: Counts [terms, documents], for one run of terms after another.
            lengths: The documents' lengths.
            most: An upper bound on the number of postings.
        """
        norms = (K1 * (1 - B + B * lengths / (lengths.mean() or 1))).astype(np.float32)
        documents, impacts, end = np.empty(most, np.int32), np.empty(most, np.uint8), 0
        holders = [np.zeros(1, np.int32)]
        for block in blocks:
            span = slice(end, end := end + block.nnz)
            documents[span] = block.indices
            impacts[span] = np.ceil(_LEVELS * (block.data / (block.data + norms[block.indices])))
            holders.append(np.diff(block.indptr))
        counts = np.concatenate(holders)
        starts = counts.cumsum(dtype=sparse.get_index_dtype(maxval=end))
        return cls(terms, idf(counts[1:], len(lengths)), starts, documents[:end], impacts[:end])

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """Return each term's number, or -1 where no document has it."""
        return find_sorted(self.terms, hashes)

    def rarity(self, numbers: np.ndarray) -> np.ndarray:
        """Return the inverse document frequency of terms by number, where -1 is a term that nothing has."""
        rarities = np.full(len(numbers), ABSENT * self._rarest, np.float32)
        rarities[numbers >= 0] = self.idf[numbers[numbers >= 0]]
        return rarities

    @cached_property
    def _rarest(self) -> float:
        return float(self.idf.max(initial=1e-6))

    def scores(self, weights: dict[int, float], total: float, size: int) -> np.ndarray:
        """Return Σ weight · saturated count / total for all `size` documents, given weights by term number.

        A term that occurs once in a document of the mean length adds its weight.
        """
        scores = np.zeros(size, np.float32)
        if not weights:
            return scores
        numbers = np.fromiter(weights, np.intp, len(weights))
        factors = np.fromiter(weights.values(), np.float32, len(weights)) * ((K1 + 1) / _LEVELS / total)
        starts, ends = self.starts[numbers], self.starts[1:][numbers]
        spans = list(map(slice, starts.tolist(), ends.tolist(), strict=True))
        impacts = np.concatenate([self.impacts[span] for span in spans], dtype=np.float32)
        documents = np.concatenate([self.documents[span] for span in spans])
        if len(documents) < _FEW_POSTINGS:
            np.add.at(scores, documents.astype(np.intp), impacts * factors.repeat(ends - starts))
            return scores
        columns = np.concatenate([[0], (ends - starts).cumsum()], dtype=np.int32)
        return sparse.csc_array((impacts, documents, columns), (size, len(spans))) @ factors
