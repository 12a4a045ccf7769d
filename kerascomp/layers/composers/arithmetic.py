"""Models 1 to 6 of Dima (2015), after Mitchell and Lapata (2010): at most two numbers to learn."""

import tensorflow as tf

from kerascomp.layers.composers.base import Composer, Parts, register


@register
class Head(Composer):
    """p = v"""

    def call(self, parts: Parts) -> tf.Tensor:
        return parts["head"]


@register
class Modifier(Composer):
    """p = u"""

    def call(self, parts: Parts) -> tf.Tensor:
        return parts["modifier"]


@register
class Multiply(Composer):
    """p = u ⊙ v"""

    def call(self, parts: Parts) -> tf.Tensor:
        return parts["modifier"] * parts["head"]


@register
class Dilation(Composer):
    """p = (u · u) v + (λ − 1) (u · v) u"""

    def make_weights(self) -> None:
        self.stretch = self.add_scalar("stretch", 2.0)

    def call(self, parts: Parts) -> tf.Tensor:
        u, v = parts["modifier"], parts["head"]
        uu, uv = tf.reduce_sum(u * u, axis=1, keepdims=True), tf.reduce_sum(u * v, axis=1, keepdims=True)
        return uu * v + (self.stretch - 1) * uv * u


@register
class Addition(Composer):
    """p = 0.5 u + 0.5 v"""

    def call(self, parts: Parts) -> tf.Tensor:
        return 0.5 * (parts["modifier"] + parts["head"])


@register
class WeightedAddition(Composer):
    """p = λ u + β v"""

    def make_weights(self) -> None:
        self.of_modifier, self.of_head = self.add_scalar("of_modifier", 0.5), self.add_scalar("of_head", 0.5)

    def call(self, parts: Parts) -> tf.Tensor:
        return self.of_modifier * parts["modifier"] + self.of_head * parts["head"]
