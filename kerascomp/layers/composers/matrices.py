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


@register
class TransWeight(Composer):
    """p = W · ReLU(T [u; v] + B) + b, where T holds several `transformations`. Dima et al. (2019)."""

    OPTIONS = {"transformations": 10, "dropout": 0.3}

    def make_weights(self) -> None:
        size, units = self.dimension, self.options["transformations"] * self.dimension
        self.widen = keras.layers.Dense(units, activation="relu")
        self.dropout = keras.layers.Dropout(self.options["dropout"])
        self.narrow = keras.layers.Dense(size, kernel_initializer=keras.initializers.VarianceScaling(0.1))
        self.widen.build((None, 2 * size))
        self.narrow.build((None, units))

    def call(self, parts: Parts, training: bool = False) -> tf.Tensor:
        hidden = self.widen(tf.concat([parts["modifier"], parts["head"]], axis=1))
        return self.narrow(self.dropout(hidden, training=training))
