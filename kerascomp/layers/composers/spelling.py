"""A vector from a word's letters alone."""

import tensorflow as tf

from kerascomp.layers.composers.base import Composer, Parts, register
from kerascomp.layers.rows import Rows

PADDING, UNSEEN = -1, -2  # ids that have no row
_GAIN = 9.0  # lets n-grams learn faster than masks under one learning rate


class GramBag(Rows):
    """ids [n, any] → the sum of their rows over the root of their number."""

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        counts = tf.reduce_sum(tf.cast(ids >= 0, tf.float32), axis=1, keepdims=True)
        # Most ids are padding, so only the others are read. An extra word keeps the list from being empty.
        ids = tf.pad(ids, [[0, 1], [0, 0]])
        places = tf.where(ids >= 0)
        rows = self.gather(tf.gather_nd(ids, places))
        sums = tf.math.unsorted_segment_sum(rows, tf.cast(places[:, 0], tf.int32), tf.shape(ids)[0])
        return sums[:-1] * (_GAIN * tf.math.rsqrt(tf.maximum(counts, 1)))


@register
class Spelling(Composer):
    """p ∝ the sum of the vectors of the word's letter n-grams, as in fastText. It ignores u and v."""

    OPTIONS = {"grams": 0}

    def make_weights(self) -> None:
        self.bag = GramBag(self.options["grams"], self.dimension)

    def call(self, parts: Parts) -> tf.Tensor:
        return self.bag(parts["grams"])
