"""A word's letter n-grams."""

from collections.abc import Sequence

import tensorflow as tf

from kerascomp.layers.core.letters import lengths, prefix_hashes, span_hashes
from kerascomp.layers.core.shapes import column
from kerascomp.model.constants import SEPARATORS

_START, _END = 1, 2
_CAPITAL = 0x200000  # beyond every code point


def gram_hashes(keys: tf.Tensor, sizes: Sequence[int], capital: tf.Tensor | None = None) -> tf.Tensor:
    """Return the hashes of words' n-grams between a start and an end mark: int64 [n, any], padded with 0.

    As in fastText, an accent counts with its letter.

    Args:
        keys: Folded words, as padded code points [n, length].
        sizes: The values of n.
        capital: bool [n]: whether a word's first letter, and each after a separator, counts as a capital.
    """
    if capital is not None:
        before = tf.pad(keys[:, :-1], [[0, 0], [1, 0]], constant_values=ord(SEPARATORS[0]))
        first = ((before == ord(SEPARATORS[0])) | (before == ord(SEPARATORS[1]))) & (keys > 0)
        keys += _CAPITAL * tf.cast(first & column(capital), tf.int32)
    size = column(lengths(keys))
    codes = tf.pad(keys, [[0, 0], [1, max(sizes)]])
    positions = tf.range(tf.shape(codes)[1])
    codes += _START * tf.cast(positions == 0, tf.int32) + _END * tf.cast(positions == size + 1, tf.int32)

    # The positions where letters start, in order, and then those past the end.
    accent = (codes >= 0x300) & (codes < 0x370)
    starts = -tf.math.top_k(-tf.where(accent, tf.size(positions), positions), tf.size(positions)).values
    prefixes = tf.gather(prefix_hashes(codes), starts, batch_dims=1)
    grams = []
    for n in sizes:
        hashes = span_hashes(prefixes[:, :-n], prefixes[:, n:], starts[:, :-n])
        grams.append(hashes * tf.cast(starts[:, n - 1 : -1] <= size + 1, tf.int64))
    return tf.concat(grams, axis=1)
