"""Finds the word that a string is most likely a typo of, by a weighted edit distance without a loop."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.letters import lengths, prefix_hashes
from kerascomp.layers.core.shapes import column, masked, places_of
from kerascomp.layers.core.weights import add_fixed
from kerascomp.model.constants import ALPHABET, BUCKET_WIDTH, ENTRY_RANGE, FINGERPRINTS, KINDS, NAT
from kerascomp.vectors.hashing import INVERSE_POWERS

TOO_FAR = 60 * NAT
_BEST = 2 * TOO_FAR  # scores count down from here, and stay above 0
_EDITS = 3
_DRIFT = _EDITS - 1  # how far one word can be ahead of the other when the last edit is tried
_FIRST_LETTER = 3 * NAT // 2  # people seldom get it wrong
_OTHER_LETTER = 6 * NAT  # about what an unusual slip costs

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
        add = partial(add_fixed, self, dtype="int32")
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
        hits = places_of((cells >= 0) & (cells < self.entries))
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
        typed, meant: Padded code points [n, length].
        costs: int32 [KINDS · ALPHABET · ALPHABET]: see `kerascomp.model.constants`.

    >>> from kerascomp.vectors.hashing import code_points
    >>> typed, meant = np.split(code_points(["tabel", "tble", "table", "table"]), 2)
    >>> edit_costs(typed, meant, tf.fill([KINDS * ALPHABET**2], 7)).numpy().tolist()
    [7, 7]
    """
    # Each side's words lie in one row, with zeros between them. A try is a place in either row.
    padded = [tf.pad(words, [[0, 0], [1, _EDITS + 1]]) for words in (typed, meant)]
    rows = [tf.reshape(words, [-1]) for words in padded]
    sizes = [lengths(words) for words in (typed, meant)]
    starts = tf.cumsum(tf.fill(tf.shape(sizes[0]), tf.shape(padded[0])[1]), exclusive=True) + 1
    shared_from = _shared_letters(*padded)

    total, places = _FIRST_LETTER * tf.cast(typed[:, 0] != meant[:, 0], tf.int32), [starts, starts]
    for _ in range(_EDITS):
        shared = shared_from(*places)
        total, places = _try_edits(rows, total, [place + shared for place in places], costs)

    by_try = [3**_EDITS, -1]
    rests = [starts + size - tf.reshape(place, by_try) for size, place in zip(sizes, places, strict=True)]
    shorter = tf.minimum(*rests)
    unexplained = tf.maximum(*rests) - tf.minimum(shorter, _shared_ending(padded, sizes))
    total = tf.reshape(total, by_try) + _OTHER_LETTER * unexplained
    return tf.minimum(tf.reduce_min(total + TOO_FAR * tf.cast(shorter < 0, tf.int32), axis=0), TOO_FAR)


def _shared_letters(typed: tf.Tensor, meant: tf.Tensor) -> Callable[[tf.Tensor, tf.Tensor], tf.Tensor]:
    """Return a function that says how many letters the words share, from a place in either's row on.

    The words are compared once for each drift between the places, and not again for each try.
    """
    (count, width), drifts = tf.unstack(tf.shape(typed)), 2 * _DRIFT + 1
    meant = tf.pad(meant, [[0, 0], [_DRIFT, _DRIFT]])
    meant = tf.concat([meant[:, drift : drift + 1 - drifts or None] for drift in range(drifts)], axis=0)
    typed -= tf.cast(typed == 0, tf.int32)  # so that the words differ where they end
    differ = tf.cast(tf.concat([typed] * drifts, axis=0) != meant, tf.int32)
    distances = tf.range(width) - column(tf.range(width))
    nearness = masked(width - distances, distances >= 0)  # of each letter, seen from each

    def shared_from(in_typed: tf.Tensor, in_meant: tf.Tensor) -> tf.Tensor:
        compared = tf.gather(differ, in_typed // width + (in_meant - in_typed + _DRIFT) * count)
        return width - tf.reduce_max(compared * tf.gather(nearness, in_typed % width), axis=1)

    return shared_from


def _shared_ending(words: list[tf.Tensor], sizes: list[tf.Tensor]) -> tf.Tensor:
    """Return how many last letters are shared by two sides' words, which have a zero before them."""
    steps = tf.range(tf.shape(words[0])[1] - _EDITS)
    first, second = (
        tf.gather(side, tf.maximum(column(size) - steps, 0), batch_dims=1)
        for side, size in zip(words, sizes, strict=True)
    )
    return tf.argmax(tf.cast((first != second) | (first == 0), tf.int32), axis=1, output_type=tf.int32)


def _try_edits(
    rows: list[tf.Tensor], total: tf.Tensor, places: list[tf.Tensor], costs: tf.Tensor
) -> tuple[tf.Tensor, list[tf.Tensor]]:
    """Make three tries of each: a replaced or swapped letter, an inserted one, and a dropped one."""
    around = np.array([[-1], [0], [1]], np.int32)
    letters = tf.concat([tf.gather(row, at + around) for row, at in zip(rows, places, strict=True)], axis=0)
    small = letters % ALPHABET
    cells = tf.gather(small, _FIRST) * ALPHABET + tf.gather(small, _SECOND)
    cells += np.arange(KINDS, dtype=np.int32)[:, None] * ALPHABET**2
    _, typed, typed_next, _, meant, meant_next = tf.unstack(letters, num=6)
    is_swap = (typed == meant_next) & (typed_next == meant)
    step = tf.cast(typed != meant, tf.int32)  # where the rest is equal, there is nothing to try
    replaced, inserted, dropped, swapped = tf.unstack(tf.gather(costs, cells) * step + total, num=KINDS)
    jump, (in_typed, in_meant) = step + step * tf.cast(is_swap, tf.int32), places
    return tf.concat([tf.where(is_swap, swapped, replaced), inserted, dropped], axis=0), [
        tf.concat([in_typed + jump, in_typed + step, in_typed], axis=0),
        tf.concat([in_meant + jump, in_meant, in_meant + step], axis=0),
    ]
