"""A model's pooling step as a layer. `model.pooling` has the formula."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.hash_index import HashIndex
from kerascomp.model.pooling import ALPHABETS, HALF_WEIGHT_RANK, LETTER_WEIGHT, WHITENED
from kerascomp.model.schema import Step


class TextPooling(keras.layers.Layer):
    """Whitens and weighs the words of texts, and finishes their sums.

    Args:
        step: A pooling step.
    """

    def __init__(self, step: Step, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        hashes = step.arrays.get("hashes", np.zeros(0, np.int64))
        self.places = HashIndex(len(hashes)).fill(hashes)
        factors = np.r_[step.config["other_factor"], step.arrays.get("factors", [])]
        self.factors = self._fixed("factors", factors)
        self.whitens = step.method == WHITENED
        if self.whitens:
            self.mean, self.whitening = (self._fixed(key, step.arrays[key]) for key in ("mean", "whitening"))
        self.map = self._fixed("map", step.arrays["map"]) if "map" in step.arrays else None
        self.built = True

    def call(self, vectors: tf.Tensor, codes: tf.Tensor, rows: tf.Tensor, hashes: tf.Tensor) -> tf.Tensor:
        """Return what each word adds to a text that has it once.

        Args:
            vectors: float32 [n, d], with zeros for a missing word.
            codes: int32 [n, length]: the words as padded code points.
            rows: int32 [n]: the table row of each word's most frequent form, or -1.
            hashes: int64 [n]: the hashes of the folded words.
        """
        factors = tf.gather(self.factors.value, self.places(hashes) + 1)
        if not self.whitens:
            return vectors * factors[:, None]
        present = tf.cast(tf.reduce_max(tf.abs(vectors), axis=1, keepdims=True) > 0, tf.float32)
        whitened = _unit(tf.matmul((_unit(vectors) - self.mean.value) * present, self.whitening.value))
        ranks = tf.cast(rows + 1, tf.float32)
        weights = tf.where(rows >= 0, ranks / (ranks + HALF_WEIGHT_RANK), 1.0)
        weights *= tf.where(_are_single_letters(codes), LETTER_WEIGHT, 1.0)
        return whitened * (weights * factors)[:, None]

    def finish(self, sums: tf.Tensor) -> tf.Tensor:
        """Turn the sums [texts, d] of words into text vectors."""
        return _unit(sums if self.map is None else tf.matmul(sums, self.map.value))

    def _fixed(self, name: str, values: np.ndarray) -> keras.Variable:
        weight = self.add_weight(name=name, shape=values.shape, initializer="zeros", trainable=False)
        weight.assign(np.asarray(values, np.float32))
        return weight


def _unit(vectors: tf.Tensor) -> tf.Tensor:
    # `l2_normalize` would leave vectors shorter than 1e-6 too short.
    squares = tf.reduce_sum(vectors * vectors, axis=1, keepdims=True)
    return vectors / tf.sqrt(tf.where(squares > 0, squares, 1.0))


def _are_single_letters(codes: tf.Tensor) -> tf.Tensor:
    """Return which words are one letter, or several with slashes between them."""
    odd = tf.equal(tf.range(tf.shape(codes)[1]) % 2, 1)[None]
    is_letter = (codes >= ALPHABETS.start) & (codes < ALPHABETS.stop)
    fits = tf.equal(codes, 0) | (odd & tf.equal(codes, ord("/"))) | (~odd & is_letter)
    return tf.reduce_min(tf.cast(fits, tf.int32), axis=1) > 0
