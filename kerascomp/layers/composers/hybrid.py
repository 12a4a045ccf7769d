"""The composers that also read a word's letters."""

import keras
import tensorflow as tf

from kerascomp.layers.composers.base import Composer, Parts, register
from kerascomp.layers.composers.masks import Masked
from kerascomp.layers.composers.matrices import WideLayer
from kerascomp.layers.rows import Rows

X = dict(power=1.0, gdrop=0.0, bias=0, masked_wide=1)


class GramBag(Rows):
    """The mean row of each word's ids [n, any], skipping -1."""

    def call(self, ids: tf.Tensor, training: bool = False) -> tf.Tensor:
        used = ids >= 0
        counts = tf.reduce_sum(tf.cast(ids >= -1, tf.float32), axis=1, keepdims=True)
        if training and X["gdrop"]:
            used &= tf.random.uniform(tf.shape(ids)) > X["gdrop"]
            counts *= 1 - X["gdrop"]
        # Most ids are padding, so only the others are read. An extra word keeps the list from being empty.
        ids, used = tf.pad(ids, [[0, 1], [0, 0]]), tf.concat([used, tf.ones_like(used[:1])], axis=0)
        places = tf.where(used)
        rows = self.gather(tf.gather_nd(ids, places))
        sums = tf.math.unsorted_segment_sum(rows, tf.cast(places[:, 0], tf.int32), tf.shape(ids)[0])
        return sums[:-1] / tf.maximum(counts, 1) ** X["power"] * 30 ** (X["power"] - 0.5)


@register
class Spelling(Composer):
    """p = the mean of the word's letter n-grams' vectors, as in fastText. It ignores u and v."""

    OPTIONS = {"grams": 0}

    def make_weights(self) -> None:
        self.bag = GramBag(self.options["grams"], self.dimension)

    def call(self, parts: Parts, training: bool = False) -> tf.Tensor:
        return self.bag(parts["grams"], training=training)


@register
class Hybrid(Masked):
    """p = a · W x + b · W₂ ReLU(W₁ x) + c · (mean n-gram vector), with x = [u ⊙ u′; v ⊙ v″]."""

    OPTIONS = {"grams": 0, "hidden": 1024, "dropout": 0.3}

    def make_weights(self) -> None:
        super().make_weights()
        size = self.dimension
        self.matrix = self.add_matrix("matrix")
        self.wide = WideLayer(2 * size, self.options["hidden"], size, self.options["dropout"])
        self.bag = GramBag(self.options["grams"], size)
        self.mix = self.add_weight(name="mix", shape=(3,), initializer="ones", trainable=False)

    def terms(self, parts: Parts, training: bool = False) -> list[tf.Tensor]:
        masked = tf.concat(self.masked(parts), axis=1)
        plain = masked if X["masked_wide"] else tf.concat([parts["modifier"], parts["head"]], axis=1)
        return [
            masked @ self.matrix,
            self.wide(plain, training=training),
            self.bag(parts["grams"], training=training),
        ]

    def call(self, parts: Parts, training: bool = False) -> tf.Tensor:
        linear, wide, spelled = self.terms(parts, training)
        return self.mix[0] * linear + self.mix[1] * wide + self.mix[2] * spelled
