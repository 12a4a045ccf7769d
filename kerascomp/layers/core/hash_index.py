"""A hash table made of plain weights, which exports anywhere."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.weights import add_fixed
from kerascomp.model.hash_table import CHOICES, HashTable, slot_count


@keras.saving.register_keras_serializable(package="kerascomp")
class HashIndex(keras.layers.Layer):
    """Maps int64 hashes [...] to int32 values [...], and a hash that it does not hold to -1.

    Args:
        count: The number of hashes that it holds.

    Example:
        >>> index = HashIndex(2).fill(np.array([70, 80]))
        >>> index(tf.constant([80, 90], tf.int64)).numpy().tolist()
        [1, -1]
    """

    def __init__(self, count: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.count, self.size = count, slot_count(count)
        self.multipliers = add_fixed(self, "multipliers", CHOICES, 1, dtype="int64")
        self.hashes = add_fixed(self, "hashes", self.size, dtype="int64")
        self.values = add_fixed(self, "values", self.size + 1, dtype="int32")
        self.built = True

    def fill(self, hashes: np.ndarray, values: np.ndarray | None = None) -> HashIndex:
        """Store `count` hashes with their values, as `HashTable.build` takes them, and return the layer."""
        for name, array in HashTable.build(hashes, values)._asdict().items():
            getattr(self, name).assign(array)
        return self

    def call(self, hashes: tf.Tensor) -> tf.Tensor:
        multipliers = tf.reshape(self.multipliers.value, [CHOICES] + [1] * hashes.shape.rank)
        slots = tf.cast(hashes * multipliers % self.size, tf.int32)
        hits = tf.cast(tf.equal(tf.gather(self.hashes.value, slots), hashes), tf.int32)
        return tf.gather(self.values.value, tf.reduce_max(hits * (slots + 1), axis=0))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"count": self.count}
