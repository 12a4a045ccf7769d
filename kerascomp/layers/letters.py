"""Words as padded code points, int32 [words, length]: the form that also runs in TFLite."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerascomp.vectors.hashing import INVERSE_POWERS, POWERS


def lengths(codes: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(codes > 0, tf.int32), axis=1)


def _terms(codes: tf.Tensor) -> tf.Tensor:
    return tf.cast(codes, tf.int64) * tf.constant(POWERS)[: tf.shape(codes)[1]]


def word_hashes(codes: tf.Tensor) -> tf.Tensor:
    """int64 [words], as `vectors.hashing.hash_words` gives."""
    return tf.reduce_sum(_terms(codes), axis=1)


def prefix_hashes(codes: tf.Tensor) -> tf.Tensor:
    """int64 [words, length + 1]: column i holds the hash of the first i letters."""
    return tf.pad(tf.cumsum(_terms(codes), axis=1), [[0, 0], [1, 0]])


def span_hashes(before: tf.Tensor, through: tf.Tensor, starts: tf.Tensor) -> tf.Tensor:
    """The hashes of substrings, from the prefix hashes at their two ends."""
    return (through - before) * tf.gather(tf.constant(INVERSE_POWERS), starts)


@keras.saving.register_keras_serializable(package="kerascomp")
class HashIndex(keras.layers.Layer):
    """Maps int64 hashes to int32 values, or to -1. Its state is plain weights, so it exports anywhere.

    Hashes are sorted by bucket, and a lookup compares the `window` entries from its bucket's start.
    """

    def __init__(self, count: int, window: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.count, self.window = count, window
        fixed = {"initializer": "zeros", "trainable": False}
        self.starts = self.add_weight(name="starts", shape=(self._buckets(count),), dtype="int32", **fixed)
        self.hashes = self.add_weight(name="hashes", shape=(count + window,), dtype="int64", **fixed)
        self.values = self.add_weight(name="values", shape=(count + window,), dtype="int32", **fixed)
        self.built = True

    @staticmethod
    def _buckets(count: int) -> int:
        return count | 1  # odd, so that a hash's high bits count

    @classmethod
    def of(cls, hashes: np.ndarray, values: np.ndarray | None = None) -> "HashIndex":
        """An index of distinct hashes. Values default to their positions."""
        buckets = hashes % cls._buckets(len(hashes))
        sizes = np.bincount(buckets, minlength=cls._buckets(len(hashes)))
        order = np.argsort(buckets, kind="stable")
        index = cls(len(hashes), max(int(sizes.max()), 1))
        index.starts.assign(np.cumsum(sizes) - sizes)
        index.hashes.assign(np.pad(hashes[order], (0, index.window)))
        index.values.assign(
            np.pad(order if values is None else values[order], (0, index.window), constant_values=-1)
        )
        return index

    @property
    def size(self) -> list[int]:
        """The constructor's arguments."""
        return [self.count, self.window]

    def call(self, hashes: tf.Tensor) -> tf.Tensor:
        flat = tf.reshape(hashes, [-1])
        starts = tf.gather(self.starts.value, flat % self._buckets(self.count))
        slots = tf.range(self.window)[:, None] + starts
        hits = tf.cast(tf.equal(tf.gather(self.hashes.value, slots), flat), tf.int32)
        slot = tf.reduce_max(hits * (slots + 1), axis=0) - 1
        values = tf.where(slot >= 0, tf.gather(self.values.value, tf.maximum(slot, 0)), -1)
        return tf.reshape(values, tf.shape(hashes))

    def compute_output_spec(self, hashes: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor(hashes.shape, "int32")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"count": self.count, "window": self.window}
