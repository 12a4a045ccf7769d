"""A batch of texts as one row of code points, with the few operations that cutting it takes."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from kerascomp.vectors.hashing import INVERSE_POWERS, POWERS

END = 0x110000  # follows each text; it is the first number that is no code point
# Every stream starts with these, since TFLite's ops fail on empty tensors. They count as text -1.
_PRELUDE = np.array([*map(ord, " ! "), END], np.int32)
_DIGIT = 8192  # an exponent is read as two digits of this base, so a stream may have 67 million characters


def from_code_points(codes: tf.Tensor) -> tf.Tensor:
    """Return the stream of texts that are given as code points padded with zeros, int32 [n, length]."""
    flat = tf.reshape(tf.pad(tf.minimum(codes, END - 1), [[0, 0], [0, 1]], constant_values=END), [-1])
    flat = tf.concat([_PRELUDE, flat], axis=0)
    return tf.gather_nd(flat, tf.where(flat > 0))


def from_strings(texts: tf.Tensor) -> tf.Tensor:
    """Return the stream of strings [n]. Invalid UTF-8 becomes the replacement character."""
    decoded = tf.raw_ops.UnicodeDecode(input=texts + " ", input_encoding="UTF-8", Tsplits=tf.int32)
    codes = tf.concat([_PRELUDE, decoded.char_values], axis=0)
    lasts = decoded.row_splits + (len(_PRELUDE) - 1)
    return tf.tensor_scatter_nd_update(codes, tf.expand_dims(lasts, 1), tf.fill(tf.shape(lasts), END))


def text_numbers(codes: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """Return which of a stream's texts each place lies in."""
    return tf.gather(counts_before(tf.equal(codes, END)), places) - 1


def at(values: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """Gather values. A place beyond either end gives that end's value."""
    return tf.gather(values, tf.maximum(tf.minimum(places, tf.size(values) - 1), 0))


def previous(mask: tf.Tensor) -> tf.Tensor:
    """Return for each place whether a mask [n] holds at the place before."""
    return tf.concat([[False], mask[:-1]], axis=0)


def following(mask: tf.Tensor) -> tf.Tensor:
    """Return for each place whether a mask [n] holds at the place after."""
    return tf.concat([mask[1:], [False]], axis=0)


def places_of(mask: tf.Tensor) -> tf.Tensor:
    """Return the indices at which a mask [n] holds."""
    return tf.cast(tf.reshape(tf.where(mask), [-1]), tf.int32)


def masked(values: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Return `tf.where(mask, values, 0)`, which TensorFlow runs several times as slowly."""
    return values * tf.cast(mask, values.dtype)


def counts_before(mask: tf.Tensor) -> tf.Tensor:
    """Return for each place how often a mask [n] holds before it."""
    return tf.cumsum(tf.cast(mask, tf.int32), exclusive=True)


def is_any(codes: tf.Tensor, characters: str) -> tf.Tensor:
    """Return where code points are one of these characters."""
    if len(characters) == 1:
        return tf.equal(codes, ord(characters))
    table = np.isin(np.arange(ord(max(characters)) + 2), list(map(ord, characters)))
    return tf.gather(table, tf.minimum(codes, len(table) - 1))


class SpanHashes(NamedTuple):
    """Gives the hash of any stretch of the stream in constant time, as `vectors.hashing` defines it."""

    offsets: tf.Tensor  # int32 [characters]: the length of the hashed text before each character
    sums: tf.Tensor  # int64 [characters]: that text's hash

    @classmethod
    def of(cls, hashes: tf.Tensor, offsets: tf.Tensor) -> SpanHashes:
        """Take the hash of what each character stands for, and where that starts."""
        return cls(offsets, tf.cumsum(hashes * _power(POWERS[1], offsets), exclusive=True))

    def __call__(self, starts: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
        scale = _power(INVERSE_POWERS[1], tf.gather(self.offsets, starts))
        return (tf.gather(self.sums, ends) - tf.gather(self.sums, starts)) * scale


def _power(base: np.int64, exponents: tf.Tensor) -> tf.Tensor:
    low = np.cumprod(np.r_[1, np.full(_DIGIT, base)])
    high = np.cumprod(np.r_[1, np.full(_DIGIT, low[-1])])
    return tf.gather(low, exponents % _DIGIT) * tf.gather(high, exponents // _DIGIT)
