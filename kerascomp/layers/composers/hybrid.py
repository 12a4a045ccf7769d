"""The default composer."""

import tensorflow as tf

from kerascomp.layers.composers.base import Parts, register
from kerascomp.layers.composers.masks import Masked
from kerascomp.layers.composers.matrices import WideLayer
from kerascomp.layers.composers.spelling import PADDING, UNSEEN, GramBag
from kerascomp.layers.tower import unit

CLUES = 5


@register
class Hybrid(Masked):
    """p = g · unit(from parts) + (1 − g) · unit(from letters), where

    - from parts = W [u ⊙ u′; v ⊙ v″] + W₂ ReLU(W₁ [u; v; capital]);
    - from letters is what `Spelling` gives;
    - g = sigmoid(`gate` · clues). Training leaves `gate` alone, since n-grams can memorise their own
      examples and would always win there: `compose` fits it on held-out words.

    Where inputs are centred, `origin` is what has been taken off, so that lengths are true ones.
    """

    OPTIONS = {"grams": 0, "hidden": 768, "dropout": 0.25}

    def make_weights(self) -> None:
        super().make_weights()
        size = self.dimension
        self.matrix = self.add_matrix("matrix")
        self.wide = WideLayer(2 * size + 1, self.options["hidden"], size, self.options["dropout"])
        self.bag = GramBag(self.options["grams"], size)
        self.gate = self.add_weight(name="gate", shape=(CLUES, 1), initializer="zeros", trainable=False)
        self.origin = self.add_weight(name="origin", shape=(size,), initializer="zeros", trainable=False)

    def from_parts(self, parts: Parts, training: bool = False) -> tf.Tensor:
        plain = tf.concat([parts["modifier"], parts["head"], parts["capital"][:, None]], axis=1)
        return tf.concat(self.masked(parts), axis=1) @ self.matrix + self.wide(plain, training=training)

    def evidence(self, parts: Parts, training: bool = False) -> list[tf.Tensor]:
        """The two estimates at length 1, and the clues [n, CLUES] to which of them is better."""
        from_parts = unit(self.from_parts(parts, training) + self.origin)
        from_letters = unit(self.bag(parts["grams"]) + self.origin)
        grams = parts["grams"]
        total = tf.maximum(tf.reduce_sum(tf.cast(grams != PADDING, tf.float32), axis=1), 1)
        # Ids go by frequency, so a high one is an n-gram that few words have taught.
        rarity = tf.reduce_sum(tf.cast(tf.maximum(grams, 0), tf.float32), axis=1) / max(self.bag.count, 1)
        clues = [
            tf.ones_like(total),
            tf.cast(tf.reduce_sum(tf.abs(parts["modifier"]), axis=1) > 0, tf.float32),
            tf.reduce_sum(tf.cast(grams == UNSEEN, tf.float32), axis=1) / total,
            rarity / total,
            tf.reduce_sum(from_parts * from_letters, axis=1),
        ]
        return [from_parts, from_letters, tf.stack(clues, axis=1)]

    @staticmethod
    def blend(from_parts: tf.Tensor, from_letters: tf.Tensor, clues: tf.Tensor, gate: tf.Tensor) -> tf.Tensor:
        return from_letters + tf.sigmoid(clues @ gate) * (from_parts - from_letters)

    def call(self, parts: Parts, training: bool = False) -> tf.Tensor:
        from_parts, from_letters, clues = self.evidence(parts, training)
        return self.blend(from_parts, from_letters, clues, self.gate) - self.origin
