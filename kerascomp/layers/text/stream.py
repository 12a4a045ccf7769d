"""A batch of texts as one row of code points, with the few operations that cutting it takes."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from kerascomp.vectors.hashing import INVERSE_POWERS, POWERS

END = 0x10FFFF  # follows each text; it is the last code point, which Unicode keeps for such inner use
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
    ended = tf.strings.regex_replace(texts, chr(END), chr(END - 1)) + chr(END)
    codes = tf.raw_ops.UnicodeDecode(input=ended, input_encoding="UTF-8").char_values
    return tf.concat([_PRELUDE, codes], axis=0)


def at(values: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """Gather values. A place beyond either end gives that end's value."""
    return tf.gather(values, tf.maximum(tf.minimum(places, tf.size(values) - 1), 0))


def previous(mask: tf.Tensor) -> tf.Tensor:
    """Return for each place whether a mask [n] holds at the place before."""
    return tf.concat([[False], mask[:-1]], axis=0)


def following(mask: tf.Tensor) -> tf.Tensor:
    """Return for each place whether a mask [n] holds at the place after."""
    return tf.concat([mask[1:], [False]], axis=0)


def is_any(codes: tf.Tensor, characters: str) -> tf.Tensor:
    """Return where code points are one of these characters."""
    if len(characters) == 1:
        return tf.equal(codes, ord(characters))
    table = np.isin(np.arange(ord(max(characters)) + 2), list(map(ord, characters)))
    return tf.gather(table, tf.minimum(codes, len(table) - 1))


class SpanHashes(NamedTuple):
    """Gives the hashes of any stretch of the stream in constant time, as `vectors.hashing` defines them.

    It hashes several spellings of the stream at once, since an op costs more than its values do.
    """

    sums: tf.Tensor  # int64 [characters, spellings]: the hash of the text before each character
    scales: tf.Tensor  # the same shape: what moves a stretch that starts there to the front

    @classmethod
    def of(cls, hashes: tf.Tensor, sizes: tf.Tensor) -> SpanHashes:
        """Take the hash and the length of what each character stands for, in each spelling."""
        offsets = tf.cumsum(sizes, exclusive=True)
        high = offsets // _DIGIT
        digits = offsets - high * _DIGIT, high
        sums = tf.cumsum(hashes * _power(POWERS[1], *digits), exclusive=True)
        return cls(sums, _power(INVERSE_POWERS[1], *digits))

    def __call__(self, starts: tf.Tensor, ends: tf.Tensor) -> list[tf.Tensor]:
        """Return the hashes of these stretches, for each spelling."""
        hashes = (tf.gather(self.sums, ends) - tf.gather(self.sums, starts)) * tf.gather(self.scales, starts)
        return [tf.gather(hashes, spelling, axis=-1) for spelling in range(self.sums.shape[1])]


def _power(base: np.int64, low: tf.Tensor, high: tf.Tensor) -> tf.Tensor:
    """Raise a number to the exponents that have these two digits."""
    lows = np.cumprod(np.r_[1, np.full(_DIGIT, base)])
    highs = np.cumprod(np.r_[1, np.full(_DIGIT, lows[-1])])
    return tf.gather(lows, low) * tf.gather(highs, high)
