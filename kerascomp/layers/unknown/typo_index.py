"""Finds the word that a string is most likely a typo of, by a weighted edit distance without a loop."""

from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.letters import lengths, prefix_hashes
from kerascomp.layers.unknown.shapes import column
from kerascomp.model.constants import (
    ALPHABET,
    BUCKET_WIDTH,
    ENTRY_RANGE,
    FINGERPRINTS,
    KINDS,
    NAT,
    SWAPPED,
)
from kerascomp.vectors.hashing import INVERSE_POWERS

TOO_FAR = 60 * NAT
_BEST = 2 * TOO_FAR  # scores count down from here, and stay above 0
_EDITS = 3
_FIRST_LETTER = 3 * NAT // 2  # people seldom get it wrong
_OTHER_LETTER = 6 * NAT  # about what an unusual slip costs

# The three tries at a place are a replaced or swapped letter, an inserted one and a dropped one. These are
# the letters that each uses up.
_TYPED_STEPS, _MEANT_STEPS = np.array([[1, 1, 0], [1, 0, 1]], np.int32)
# For each kind of edit, the letters that its cost depends on, as places in
# [typed before, typed here, typed next, meant before, meant here, meant next].
_FIRST, _SECOND = [1, 0, 3, 1], [4, 1, 4, 2]


class Match(NamedTuple):
    """The likeliest word for each string."""

    words: tf.Tensor  # int32 [n]: its index in the table
    letters: tf.Tensor  # int32 [n, length]: its key
    rarities: tf.Tensor  # float32 [n]: −log of its frequency
    costs: tf.Tensor  # float32 [n]: −log P(the slips), which is huge if no word is near


class TypoIndex(keras.layers.Layer):
    """Frequent words, their spellings, and a hash table of those with one or two letters left out.

    Two strings are at most two edits apart only if leaving out up to two letters of each makes them equal
    (Garbe's symmetric delete). Of the words so found, the one with the least rarity plus edit cost wins.

    Args:
        entries: The number of words.
        letters: The number of their letters, with one more for each word's end.
        buckets: The number of the hash table's rows.
    """

    def __init__(self, entries: int, letters: int, buckets: int) -> None:
        super().__init__()
        self.entries, self.bucket_count = entries, buckets

        def add(name: str, *shape: int, dtype: str = "int32") -> keras.Variable:
            return self.add_weight(name=name, shape=shape, dtype=dtype, initializer="zeros", trainable=False)

        self.words, self.rarities = add("words", entries), add("rarities", entries)
        self.letters, self.starts = add("letters", letters, dtype="int16"), add("starts", entries + 1)
        self.buckets, self.costs = add("buckets", buckets, BUCKET_WIDTH), add("costs", KINDS * ALPHABET**2)
        self.built = True

    def nearest(self, typed: tf.Tensor, thorough: tf.Tensor, limit: tf.Tensor | int) -> Match:
        """Return each string's likeliest word.

        Args:
            typed: Padded code points [n, length], with at least two columns of padding.
            thorough: bool [n]: whether to leave out two of the string's letters, and not just one.
            limit: Only the table's first so many words count.
        """
        strings, entries = self._candidates(typed, thorough)
        width = tf.shape(typed)[1]
        costs = edit_costs(tf.gather(typed, strings), self._spell(entries, width), self.costs.value)
        costs = tf.where(tf.gather(self.words.value, entries) < limit, costs, TOO_FAR)
        scores = _BEST - costs - tf.gather(self.rarities.value, entries)
        best = tf.math.unsorted_segment_max(scores * ENTRY_RANGE + entries, strings, tf.shape(typed)[0])
        best = tf.maximum(best, 0)
        entries = best % ENTRY_RANGE
        words, rarities = (tf.gather(weight.value, entries) for weight in (self.words, self.rarities))
        costs = _BEST - best // ENTRY_RANGE - rarities
        return Match(
            words, self._spell(entries, width), *(tf.cast(x, tf.float32) / NAT for x in (rarities, costs))
        )

    def _candidates(self, typed: tf.Tensor, thorough: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return distinct pairs of a string and an entry that may be near it. There is always one."""
        # Without its letters i < j, a string's hash is firsts[i] + seconds[j]. Padding may be left out too.
        prefixes = prefix_hashes(typed)
        before, after, whole = prefixes[:, :-1], prefixes[:, 1:], prefixes[:, -1:]
        firsts = before - after * INVERSE_POWERS[1]
        seconds = before * INVERSE_POWERS[1] + (whole - after) * INVERSE_POWERS[2]
        places, size = tf.range(tf.shape(typed)[1]), column(lengths(typed))
        allowed = (places <= size + 1) & (column(thorough) | (places >= size))
        pairs = tf.where(tf.expand_dims(allowed, 1) & (column(places) < places))
        strings, first, second = tf.unstack(tf.cast(pairs, tf.int32), num=3, axis=1)
        row = strings * tf.size(places)
        hashes = tf.gather(tf.reshape(firsts, [-1]), row + first)
        hashes += tf.gather(tf.reshape(seconds, [-1]), row + second)

        offsets = tf.cast(hashes % FINGERPRINTS, tf.int32) * ENTRY_RANGE
        cells = tf.gather(self.buckets.value, hashes % self.bucket_count) - tf.expand_dims(offsets, 1)
        cells = tf.pad(tf.reshape(cells, [-1]), [[0, 1]])
        hits = tf.cast(tf.reshape(tf.where((cells >= 0) & (cells < self.entries)), [-1]), tf.int32)
        strings, entries = tf.gather(tf.pad(strings, [[0, 1]]), hits // BUCKET_WIDTH), tf.gather(cells, hits)
        distinct = tf.unique(tf.cast(strings, tf.int64) * ENTRY_RANGE + tf.cast(entries, tf.int64))
        strings = tf.math.unsorted_segment_max(strings, distinct.idx, tf.size(distinct.y))
        return strings, tf.cast(distinct.y % ENTRY_RANGE, tf.int32)

    def _spell(self, entries: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
        start, stop = (column(tf.gather(self.starts.value, at)) for at in (entries, entries + 1))
        places = tf.minimum(start + tf.range(width), stop - 1)
        return tf.cast(tf.gather(self.letters.value, places), tf.int32)


def edit_costs(typed: tf.Tensor, meant: tf.Tensor, costs: tf.Tensor) -> tf.Tensor:
    """Return the cost of the cheapest way to mistype each word, up to `TOO_FAR`.

    An edit can always be moved to the first place where the words differ. So this skips what they share,
    tries every kind of edit there, and does that twice more. Each letter that then still differs costs alike.

    Args:
        typed: Padded code points [n, length].
        meant: Padded code points of the same shape.
        costs: int32 [KINDS · ALPHABET · ALPHABET]: see `kerascomp.model.constants`.

    >>> from kerascomp.vectors.hashing import code_points
    >>> typed, meant = np.split(code_points(["tabel", "tble", "table", "table"]), 2)
    >>> edit_costs(typed, meant, tf.fill([KINDS * ALPHABET**2], 7)).numpy().tolist()
    [7, 7]
    """
    places = tf.range(tf.shape(typed)[1])
    sizes = [column(lengths(word)) for word in (typed, meant)]
    # Letter i is at i + 1, so that the first one has a letter before it.
    words = [tf.pad(word, [[0, 0], [1, 1]]) for word in (typed, meant)]
    last = tf.size(places) + 1

    def read(starts: list[tf.Tensor], offsets: tf.Tensor) -> list[tf.Tensor]:
        return [
            tf.gather(word, tf.minimum(tf.expand_dims(start, 2) + offsets, last), batch_dims=1)
            for word, start in zip(words, starts, strict=True)
        ]

    total = _FIRST_LETTER * tf.cast(typed[:, :1] != meant[:, :1], tf.int32)
    at = [tf.zeros_like(total)] * 2
    for done in range(_EDITS):
        shared = _first_difference(*read(at, places + 1))
        at = [start + shared for start in at]
        more, steps = _tries(tf.concat(read(at, tf.range(3)), axis=2), costs)
        shape = [-1, 3 ** (done + 1)]
        total = tf.reshape(tf.expand_dims(total, 2) + more, shape)
        at = [
            tf.reshape(tf.expand_dims(start, 2) + step, shape) for start, step in zip(at, steps, strict=True)
        ]

    backwards = [
        tf.gather(word, tf.maximum(size - tf.range(last), 0), batch_dims=1)
        for word, size in zip(words, sizes, strict=True)
    ]
    shared_end = _first_difference(backwards[0], backwards[1] - tf.cast(backwards[1] == 0, tf.int32))
    rests = [size - start for size, start in zip(sizes, at, strict=True)]
    shorter = tf.minimum(*rests)
    unexplained = tf.maximum(*rests) - tf.minimum(shorter, column(shared_end))
    total = tf.where(shorter >= 0, total + _OTHER_LETTER * unexplained, TOO_FAR)
    return tf.minimum(tf.reduce_min(total, axis=1), TOO_FAR)


def _first_difference(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Return where two words first differ along the last axis, or 0 if they never do."""
    return tf.argmax(tf.cast(first != second, tf.int32), axis=-1, output_type=tf.int32)


def _tries(letters: tf.Tensor, costs: tf.Tensor) -> tuple[tf.Tensor, list[tf.Tensor]]:
    """Return the costs [n, places, 3] of the tries at each place, and how far they go in each word."""
    small = letters % ALPHABET
    cells = tf.gather(small, _FIRST, axis=2) * ALPHABET + tf.gather(small, _SECOND, axis=2)
    by_kind = tf.gather(costs, cells + np.arange(KINDS, dtype=np.int32) * ALPHABET**2)
    _, typed, typed_next, _, meant, meant_next = tf.split(letters, 6, axis=2)
    swap = tf.cast((typed == meant_next) & (typed_next == meant), tf.int32) * np.array([1, 0, 0], np.int32)
    found = tf.where(swap > 0, by_kind[:, :, SWAPPED:], by_kind[:, :, :SWAPPED])
    # Where the rest is equal, there is nothing to try.
    differ = tf.cast(typed != meant, tf.int32)
    return found * differ, [(steps + swap) * differ for steps in (_TYPED_STEPS, _MEANT_STEPS)]
