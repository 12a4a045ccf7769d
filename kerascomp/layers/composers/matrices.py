"""Composers whose weights are shared by all words."""

import keras
import tensorflow as tf

from kerascomp.layers.composers.base import Composer, Parts, register


@register
class Fulladd(Composer):
    """p = M₁ u + M₂ v, with the two matrices stacked. Model 8 of Dima (2015)."""

    def make_weights(self) -> None:
        self.matrix = self.add_matrix("matrix")

    def call(self, parts: Parts) -> tf.Tensor:
        return tf.concat([parts["modifier"], parts["head"]], axis=1) @ self.matrix


@register
class Matrix(Fulladd):
    """p = tanh(W [u; v]). Model 9 of Dima (2015)."""

    def call(self, parts: Parts) -> tf.Tensor:
        return tf.tanh(super().call(parts))


class WideLayer(keras.layers.Layer):
    """x → `units` → dropout → ReLU → `outputs`"""

    def __init__(self, inputs: int, units: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.widen = keras.layers.Dense(units, activation="relu")
        self.dropout = keras.layers.Dropout(dropout)
        self.narrow = keras.layers.Dense(outputs, kernel_initializer=keras.initializers.VarianceScaling(0.1))
        self.widen.build((None, inputs))
        self.narrow.build((None, units))
        self.built = True

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self.narrow(self.dropout(self.widen(inputs), training=training))


@register
class TransWeight(Composer):
    """p = W · ReLU(T [u; v] + B) + b, where T holds several `transformations`. Dima et al. (2019)."""

    OPTIONS = {"transformations": 10, "dropout": 0.3}

    def make_weights(self) -> None:
        size = self.dimension
        self.wide = WideLayer(2 * size, self.options["transformations"] * size, size, self.options["dropout"])

    def call(self, parts: Parts, training: bool = False) -> tf.Tensor:
        return self.wide(tf.concat([parts["modifier"], parts["head"]], axis=1), training=training)
