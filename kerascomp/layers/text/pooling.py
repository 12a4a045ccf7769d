"""A model's pooling step as a layer. `model.pooling` has the formula."""

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.directions import unit
from kerascomp.layers.core.hash_index import HashIndex
from kerascomp.layers.core.weights import add_fixed
from kerascomp.model.pooling import HALF_WEIGHT_RANK, LETTER_WEIGHT, WHITENED
from kerascomp.model.schema import Step
from kerascomp.vectors.table import Table

_BLOCK = 8192  # rows at a time
_UNRANKED = 2**40  # the rank that row -1 gets, whose weight rounds to 1


class TextPooling(keras.layers.Layer):
    """Weighs the words of texts, and sums them.

    A whitened word is (a · vector − b · mean) · whitening, for two numbers a and b. Those scales are kept for
    each row of the table, so that the matrix is applied once to a text, and not to each of its words.

    Args:
        dimension: That of the vectors.
        rows: The table's rows, or None if words are summed as they are.
        factors: How many words have a factor of their own.
        has_map: Whether an index has learned a map.
    """

    def __init__(self, dimension: int, rows: int | None, factors: int, has_map: bool) -> None:
        super().__init__()
        self.arguments = {"dimension": dimension, "rows": rows, "factors": factors, "has_map": has_map}
        self.whitens = rows is not None
        self.places = HashIndex(factors)
        self.factors = add_fixed(self, "factors", factors + 1)  # the first is that of all other words
        self.map = add_fixed(self, "map", dimension, dimension) if has_map else None
        if rows is not None:
            self.mean = add_fixed(self, "mean", 1, dimension)
            self.whitening = add_fixed(self, "whitening", dimension, dimension)
            self.scales = add_fixed(self, "scales", rows + 1, 2)  # the first is that of row -1
        self.built = True

    @classmethod
    def from_step(cls, step: Step, table: Table) -> TextPooling:
        """Make the layer of a pooling step, for a model's final table."""
        arrays, hashes = step.arrays, step.arrays.get("hashes", np.zeros(0, np.int64))
        rows = table.row_count if step.method == WHITENED else None
        layer = cls(table.dimension, rows, len(hashes), "map" in arrays)
        layer.places.fill(hashes)
        layer.factors.assign(np.r_[step.config["other_factor"], arrays.get("factors", [])])
        if layer.map is not None:
            layer.map.assign(np.array(arrays["map"]))
        if rows is not None:
            layer.mean.assign(np.array(arrays["mean"][None]))
            layer.whitening.assign(np.array(arrays["whitening"]))
            scales = [layer.scales_of(tf.constant(block)) for _, block in table.blocks(_BLOCK)]
            layer.scales.assign(tf.concat([tf.zeros([1, 2]), *scales], axis=0))
        return layer

    def scales_of(self, vectors: tf.Tensor) -> tf.Tensor:
        """Return a and b, [n, 2], for any vectors [n, d]. They are zeros for a missing word."""
        shrinking = _inverse_lengths(vectors)
        centred = vectors * shrinking - self.mean.value
        b = _inverse_lengths(tf.matmul(centred, self.whitening.value)) * tf.cast(shrinking > 0, tf.float32)
        return tf.concat([b * shrinking, b], axis=1)

    def row_scales(self, rows: tf.Tensor) -> tf.Tensor:
        """Return what `scales_of` gave for these rows of the table."""
        return tf.gather(self.scales.value, rows + 1)

    def weigh(self, keys: tf.Tensor, key_rows: tf.Tensor, is_letter: tf.Tensor) -> tf.Tensor:
        """Return the weights [n] of words in a text that has them once.

        Args:
            keys: int64 [n]: the hashes of the folded words.
            key_rows: int32 [n]: the table row of each word's most frequent form, or -1.
            is_letter: bool [n]: whether each is a single letter.
        """
        weights = tf.gather(self.factors.value, self.places(keys) + 1) if self.places.count else 1.0
        if not self.whitens:
            return weights * tf.ones_like(key_rows, tf.float32)
        ranks = tf.cast(tf.cast(key_rows, tf.int64) % _UNRANKED + 1, tf.float32)
        weights *= ranks / (ranks + HALF_WEIGHT_RANK)
        return tf.where(is_letter, weights * LETTER_WEIGHT, weights)

    def pool(
        self,
        vectors: tf.Tensor,
        scales: tf.Tensor | None,
        weights: tf.Tensor,
        texts: tf.Tensor,
        count: tf.Tensor,
    ) -> tf.Tensor:
        """Return `count` text vectors, from n words' vectors, scales and weights, and the text of each."""
        weights = tf.expand_dims(weights, 1)
        if scales is None:
            sums = tf.math.unsorted_segment_sum(vectors * weights, texts, count)
        else:
            a, b = tf.split(scales * weights, 2, axis=1)
            sums = tf.math.unsorted_segment_sum(vectors * a, texts, count)
            sums -= tf.matmul(tf.math.unsorted_segment_sum(b, texts, count), self.mean.value)
            sums = tf.matmul(sums, self.whitening.value)
        return unit(sums if self.map is None else tf.matmul(sums, self.map.value))


def _inverse_lengths(vectors: tf.Tensor) -> tf.Tensor:
    """Return [n, 1]: one over each vector's length, and zero for a vector of zeros."""
    squares = tf.reduce_sum(vectors * vectors, axis=1, keepdims=True)
    return tf.where(squares > 0, tf.math.rsqrt(tf.where(squares > 0, squares, 1.0)), 0.0)
