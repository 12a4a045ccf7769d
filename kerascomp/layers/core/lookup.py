"""The lookup rule as a layer."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.folding import Folding
from kerascomp.layers.core.hash_index import HashIndex
from kerascomp.layers.core.letters import word_hashes
from kerascomp.model.schema import Model
from kerascomp.vectors.hashing import hash_words, is_readable


@keras.saving.register_keras_serializable(package="kerascomp", name="Lookup")  # its stored name
class WordIndex(keras.layers.Layer):
    """Finds words, as padded code points, in a copy of a model's `Vocabulary`.

    It returns each word's table row (-1 for an unknown word) and its folded key.

    Args:
        folding: Turns words into keys.
        exact: Gives the rows of words as they are written.
        folded: Gives the rows of keys, for the words that `exact` lacks.
    """

    def __init__(self, folding: Folding, exact: HashIndex, folded: HashIndex, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.folding, self.exact, self.folded = folding, exact, folded
        self.built = True

    @classmethod
    def from_model(cls, model: Model) -> WordIndex:
        """Copy a model's lookup rule."""
        vocabulary, words = model.vocabulary, model.table.words

        def index(entries: Mapping[str, int]) -> HashIndex:
            kept = [text for text, word in entries.items() if is_readable(words[word])]
            found = np.array([entries[text] for text in kept], np.int64)
            return HashIndex(len(kept)).fill(hash_words(kept), model.table.rows[found])

        # Most words are found by their key just as well, and need no entry of their own.
        folded, keys = vocabulary.folded, vocabulary.keys
        exact = {text: word for text, word in vocabulary.exact.items() if folded.get(keys[word]) != word}
        return cls(Folding.of(model.characters), index(exact), index(folded))

    def call(self, codes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        keys = self.folding(codes)
        return self.prefer_exact(word_hashes(codes), self.folded(word_hashes(keys))), keys

    def prefer_exact(self, hashes: tf.Tensor, key_rows: tf.Tensor) -> tf.Tensor:
        """Return the rows of words with these hashes, given the rows that `folded` has for their keys."""
        if not self.exact.count:
            return key_rows
        rows = self.exact(hashes)
        return tf.where(rows >= 0, rows, key_rows)

    def get_config(self) -> dict[str, Any]:
        parts: dict[str, Any] = {"folding": self.folding, "exact": self.exact, "folded": self.folded}
        return super().get_config() | {name: layer.get_config() for name, layer in parts.items()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> WordIndex:
        kinds: dict[str, Any] = {"folding": Folding, "exact": HashIndex, "folded": HashIndex}
        return cls(**config | {name: kind.from_config(config[name]) for name, kind in kinds.items()})
