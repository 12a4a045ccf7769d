"""Between a table's own vectors and those that a composer works on."""

import keras
import tensorflow as tf

from kerascomp.layers.core.directions import unit
from kerascomp.layers.core.shapes import column
from kerascomp.layers.core.weights import add_fixed

LENGTH_FEATURES = 6


class Scaling(keras.layers.Layer):
    """x → (unit(x / features) − mean) / spread, and back. Zero, which stands for "no part", stays zero."""

    def __init__(self, dimension: int) -> None:
        super().__init__()
        self.features = self.add_weight(
            name="features", shape=(dimension,), initializer="ones", trainable=False
        )
        self.mean = add_fixed(self, "mean", dimension)
        self.spread = self.add_weight(name="spread", shape=(), initializer="ones", trainable=False)
        self.length = add_fixed(self, "length", LENGTH_FEATURES, 1)
        self.built = True

    def call(self, vectors: tf.Tensor) -> tf.Tensor:
        return (unit(vectors / self.features) - self.mean * _present(vectors)) / self.spread

    @property
    def origin(self) -> tf.Tensor:
        """What has been taken off a scaled vector."""
        return self.mean / self.spread

    def undo(self, scaled: tf.Tensor) -> tf.Tensor:
        """Return vectors in the table's space, at about length 1."""
        return (scaled * self.spread + self.mean) * self.features

    def direction(self, scaled: tf.Tensor) -> tf.Tensor:
        """Return vectors in the table's space, at length 1."""
        return unit(self.undo(scaled))

    def typical_length(self, features: tf.Tensor) -> tf.Tensor:
        """Return the length that the table's own compounds have, by a regression on `length_features`."""
        return tf.exp(features @ self.length)


def length_features(modifier: tf.Tensor, head: tf.Tensor, letters: tf.Tensor) -> tf.Tensor:
    """[n, LENGTH_FEATURES]: a constant, and the logarithms of the parts' lengths and of the letter count."""
    size = tf.math.log(tf.cast(column(letters), tf.float32) + 1)
    columns = [tf.ones_like(size), size]
    for part in (modifier, head):
        absent = 1 - _present(part)
        columns += [absent, tf.math.log(tf.reduce_sum(part * part, axis=1, keepdims=True) + absent) / 2]
    return tf.concat(columns, axis=1)


def _present(vectors: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.reduce_sum(vectors * vectors, axis=1, keepdims=True) > 0, tf.float32)
