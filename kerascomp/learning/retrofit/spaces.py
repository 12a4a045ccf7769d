"""Words' vectors in a model's original space, and the way from there through its retrofitters."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from kerascomp.layers.retrofit.retrofitter import Retrofitter
from kerascomp.model.schema import COMPOSED, Model
from kerascomp.runtime.inference import Inference, WordAnswers
from kerascomp.vectors.hashing import hash_words

_BLOCK = 4096


class OriginalSpace:
    """Answers words as a model did before any retrofitting. One instance builds its composer only once."""

    def __init__(self, model: Model) -> None:
        self.model = replace(model, retrofitters=(), retrofitted=None)

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self.model)

    def look_up(self, words: Sequence[str]) -> WordAnswers:
        """Answer known and unknown words alike."""
        return self._inference.look_up(words)

    def compose(self, words: Sequence[str], spelled: Collection[str] = ()) -> WordAnswers:
        """Answer words that the table lacks, with zeros for all but compounds and the words in `spelled`.

        A general lexicon has tens of thousands of phrases and rare names, whose vectors would be poor.
        """
        answers = self.look_up([word if word in spelled or word.isalpha() else "" for word in words])
        wanted = np.array([word in spelled for word in words], bool)
        answers.vectors[~wanted & (answers.sources != COMPOSED)] = 0
        return answers


def retrofit_vectors(
    layers: Sequence[Retrofitter], vectors: np.ndarray, rows: np.ndarray, keys: Sequence[str] = ()
) -> np.ndarray:
    """Send vectors through some retrofitters in turn, in bounded memory.

    Args:
        vectors: float32 [len(rows) + len(keys), dimension].
        rows: The table rows that the first vectors belong to.
        keys: The folded words, which the table lacks, that the other vectors belong to.
    """
    hashes = np.pad(hash_words(keys), (len(rows), 0))
    rows = np.pad(rows.astype(np.int32), (0, len(keys)), constant_values=-1)
    result = np.empty(vectors.shape, np.float32)
    for start in range(0, len(result), _BLOCK):
        block = slice(start, start + _BLOCK)
        result[block] = vectors[block]
        for layer in layers:
            result[block] = layer(result[block], rows[block], hashes[block])
    return result


def retrofit_outside_words(
    model: Model, words: Sequence[str], vectors: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Of words outside the table, return those with a vector, and that before and after retrofitting."""
    found = np.flatnonzero(vectors.any(axis=1))
    words, vectors = [words[place] for place in found.tolist()], vectors[found]
    layers, keys = layers_of(model) if words else [], [model.vocabulary.fold(word) for word in words]
    return words, vectors, retrofit_vectors(layers, vectors, np.zeros(0, int), keys)


def layers_of(model: Model) -> list[Retrofitter]:
    """Build the model's retrofitters."""
    return [Retrofitter.from_step(step) for step in model.retrofitters]
