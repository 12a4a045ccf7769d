"""Vectors for queries, titles and descriptions. `layers.TextEmbedding` gives the same in graphs."""

import math
import threading
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kerascomp.model.constants import MAX_PARTS
from kerascomp.model.pooling import (
    ALPHABETS,
    HALF_WEIGHT_RANK,
    LETTER_WEIGHT,
    WHITENED,
    as_pooled,
    key_hashes,
    pooling_of,
)
from kerascomp.model.schema import Step
from kerascomp.model.text_rules import MAX_WORD
from kerascomp.runtime.cutting import Cutter
from kerascomp.runtime.numbering import Numbering, batches
from kerascomp.vectors.hashing import find_sorted

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from kerascomp.runtime.inference import Inference

_BATCH_WORDS = 1024
_FEW_TEXTS = 4  # up to here, a sparse product costs more than it saves
_CACHE_BYTES = 96_000_000  # of word vectors; memory is taken only as they arrive
_MAX_CACHED_WORDS = 200_000
_TINY = np.finfo(np.float32).tiny


class TextWords(NamedTuple):
    """What some words bring to a text, in the order asked."""

    vectors: np.ndarray  # float32 [words, dimension]: of length 1 if whitened; zeros for a missing word
    weights: np.ndarray  # float32 [words]
    sources: np.ndarray  # int32 [words]: indices into `SOURCES`
    parts: np.ndarray  # int32 [words, MAX_PARTS]: indices of the table's words, padded with -1


class TextEncoder:
    """Cuts texts into words and pools their vectors. Several threads may use it at once.

    Args:
        inference: Answers the words.
        pooling: A step to use in place of the model's own.

    Attributes:
        pooling: The step in use, as `model.pooling` describes it.
        cutter: Finds a text's words.
    """

    def __init__(self, inference: Inference, pooling: Step | None = None) -> None:
        self.model, self._inference = inference.model, inference
        self.pooling = pooling or pooling_of(self.model)
        self.cutter = Cutter(self.model, self.pooling.config["endings"])
        self._capacity = min(_CACHE_BYTES // (4 * self.model.table.dimension), _MAX_CACHED_WORDS)
        self._lock = threading.Lock()
        self._forget()

    def cut(self, text: str) -> list[str]:
        """Return a text's words in order, whether or not they have vectors."""
        return self.cutter.cut(text)

    def count(self, texts: Sequence[str]) -> tuple[list[str], csr_array]:
        """Return the texts' distinct words, and how often each text has each: float32 [texts, words]."""
        from scipy.sparse import csr_array, vstack

        numbering = Numbering(self.cutter)
        parts = [numbering.count(texts[batch]) for batch in batches(texts)]
        for part in parts:
            part.resize(part.shape[0], len(numbering.words))
        counts = vstack(parts, "csr") if parts else csr_array((0, 0), dtype=np.float32)
        used = np.bincount(counts.indices, minlength=len(numbering.words)) > 0
        return [word for word, is_used in zip(numbering.words, used, strict=True) if is_used], counts[:, used]

    def look_up(self, words: Sequence[str], *, remember: bool = True) -> TextWords:
        """Return what each word brings to a text. `remember` is as in `Inference.look_up`."""
        count = len(words)
        vectors = np.empty((count, self.model.table.dimension), np.float32)
        sources, parts = np.empty(count, np.int32), np.empty((count, MAX_PARTS), np.int32)
        words = [word if len(word) <= MAX_WORD else "\0" for word in words]  # no table has a NUL
        for start in range(0, count, _BATCH_WORDS):
            batch = slice(start, start + _BATCH_WORDS)
            found = self._inference.look_up(words[batch], remember=remember and not self.model.shrinking)
            vectors[batch] = as_pooled(self.pooling, found.vectors)
            sources[batch], parts[batch] = found.sources, found.parts
        return TextWords(vectors, self.weights(words), sources, parts)

    def pool(self, counts: csr_array, vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the vectors [texts, dimension] of texts with these counts of these words."""
        return self.finish(weigh_counts(counts.copy(), weights) @ vectors)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Return float32 [texts, dimension]: unit vectors, and zeros where no word has a vector."""
        vectors = np.empty((len(texts), self.model.table.dimension), np.float32)
        if len(texts) <= _FEW_TEXTS:
            for place, text in enumerate(texts):
                vectors[place] = self._sum_one(text)
            return self.finish(vectors)
        for batch in batches(texts):
            with self._lock:
                self._make_room()
                counts = self._numbering.count(texts[batch])
                self._look_up_new_words()
                sums = weigh_counts(counts, self._word_weights) @ self._vectors[: self._known]
            self.finish(sums, out=vectors[batch])
        return vectors

    def finish(self, sums: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Turn weighted sums of words [..., dimension] into text vectors, which go into `out` if given."""
        if (matrix := self.pooling.arrays.get("map")) is not None:
            sums = sums @ matrix
        scales = 1 / np.sqrt(np.maximum(np.vecdot(sums, sums), _TINY))
        return np.multiply(sums, scales[..., None], out=out)

    def weights(self, words: Sequence[str]) -> np.ndarray:
        """Return what the vectors that `look_up` gives are multiplied by, when a text has them once."""
        vocabulary, arrays = self.model.vocabulary, self.pooling.arrays
        keys = [vocabulary.fold(word) for word in words]
        weights = np.ones(len(words))
        if self.pooling.method == WHITENED:  # by the rank of the key, so that `THE` weighs as little as `the`
            found = vocabulary.find_keys(keys)
            ranks = self.model.table.rows[found] + 1
            weights = np.where(found >= 0, ranks / (ranks + HALF_WEIGHT_RANK), 1)
            weights *= np.where(np.fromiter(map(_is_letter, words), bool), LETTER_WEIGHT, 1)
        factors = self.pooling.config["other_factor"]
        if "hashes" in arrays:
            places = find_sorted(arrays["hashes"], key_hashes(keys))
            factors = np.where(places >= 0, arrays["factors"][places], factors)
        return (weights * factors).astype(np.float32)

    def _sum_one(self, text: str) -> np.ndarray:
        with self._lock:
            self._make_room()
            counts = Counter(memoryview(self._numbering.number(text)).cast("i"))
            self._look_up_new_words()
            numbers = np.fromiter(counts, np.intp, len(counts))
            repeats = np.array([1 + math.log(count) for count in counts.values()], np.float32)
            return (repeats * self._word_weights[numbers]) @ self._vectors.take(numbers, axis=0)

    def _forget(self) -> None:
        self._numbering, self._known = Numbering(self.cutter), 0
        self._vectors = np.empty((self._capacity, self.model.table.dimension), np.float32)
        self._word_weights = np.empty(self._capacity, np.float32)

    def _make_room(self) -> None:
        if len(self._numbering.words) > self._capacity:
            self._forget()

    def _look_up_new_words(self) -> None:
        words = self._numbering.words
        if len(words) > len(self._vectors):  # for this batch alone
            self._vectors = np.resize(self._vectors, (len(words), self._vectors.shape[1]))
            self._word_weights = np.resize(self._word_weights, len(words))
        while self._known < len(words):
            batch = slice(self._known, min(self._known + _BATCH_WORDS, len(words)))
            self._vectors[batch], self._word_weights[batch], _, _ = self.look_up(words[batch])
            self._known = batch.stop


def weigh_counts(counts: csr_array, weights: np.ndarray) -> csr_array:
    """Replace, in place, each count of a word in a text by (1 + log count) · the word's weight."""
    counts.data = (1 + np.log(counts.data)) * weights.take(counts.indices)
    return counts


def _is_letter(word: str) -> bool:
    """Whether this is a single letter, or starts with one and a slash."""
    return word[1:2] in "/" and ord(word[:1] or " ") in ALPHABETS
