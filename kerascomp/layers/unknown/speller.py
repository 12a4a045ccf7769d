"""What the letters say of a word that is no compound: an inflection, a new word, or noise."""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.hash_index import HashIndex
from kerascomp.layers.core.letters import lengths, prefix_hashes, span_hashes
from kerascomp.layers.core.shapes import column
from kerascomp.layers.unknown.grams import gram_hashes
from kerascomp.layers.unknown.splitter import HEAD, Splitter
from kerascomp.model.constants import ENDING_CONTEXT, LONGEST_ENDING, SHORTEST_STEM, ZIPF_OFFSET

ODDS_STEP, ODDS_ZERO = 1 / 16, 256  # a trigram's log odds are kept as the integer odds / STEP + ZERO
UNSEEN_ODDS = -5.0
ANY_STEM = 1  # added to the hash of an ending that is stored without its stem's last letters
_FAR = 1e12
# A word that lacks so many last letters must be so many times more frequent than one that lacks any one.
_CUT_OFF = {2: 30.0, 3: 300.0}


class SpellerResult(NamedTuple):
    """What `Speller.read` found for n words."""

    nearest: tf.Tensor  # int32 [n]: the word's stem, or else a word that is spelled like it, or -1
    inflection: tf.Tensor  # float32 [n]: log f(stem) + log P(ending | stem), which is far below 0 without one
    word_odds: tf.Tensor  # float32 [n]: see `Speller.word_odds`


def log_frequency(words: tf.Tensor) -> tf.Tensor:
    """Return the log frequency of words, up to a constant, from their indices by Zipf's law."""
    return -tf.math.log(tf.cast(words + ZIPF_OFFSET, tf.float32))


def has_digits(keys: tf.Tensor) -> tf.Tensor:
    """bool [n]. Such a word is a model number or the like, whose spelling says nothing."""
    return tf.reduce_any((keys >= ord("0")) & (keys <= ord("9")), axis=1)


def deletions(keys: tf.Tensor) -> tf.Tensor:
    """int64 [n, length]: the word's hash without each letter in turn; 0 past its end, or if it is short."""
    prefixes, positions = prefix_hashes(keys), tf.range(tf.shape(keys)[1])
    # Dividing by the base once moves all later letters one place forward.
    hashes = prefixes[:, :-1] + span_hashes(prefixes[:, 1:], prefixes[:, -1:], tf.ones_like(positions))
    return hashes * tf.cast((keys > 0) & (column(lengths(keys)) > SHORTEST_STEM), tf.int64)


class Speller(keras.layers.Layer):
    """Tells words from noise, and finds the known word that a new one is spelled most like.

    Args:
        trigrams: How much likelier each letter trigram is in the table than by chance.
        endings: Maps each productive ending, with the last letters of its stems, to −log of the share of such
            stems that take it, in steps of `ODDS_STEP`.
        typos: Only in models from before the `Corrector`: maps frequent words with one letter left out
            back to those words.
    """

    def __init__(
        self, trigrams: HashIndex, endings: HashIndex | None = None, typos: HashIndex | None = None
    ) -> None:
        super().__init__()
        self.trigrams, self.typos, self.endings = trigrams, typos, endings
        self.built = True

    @property
    def sizes(self) -> dict[str, int]:
        """Its indexes' sizes, as a composer step's config holds them."""
        indexes = {"trigrams": self.trigrams, "typos": self.typos, "endings": self.endings}
        return {name: index.count for name, index in indexes.items() if index is not None}

    def read(self, keys: tf.Tensor, splitter: Splitter, limit: Any) -> SpellerResult:
        """Say what folded words are, given the splitter's forms of the table's first `limit` words."""
        return SpellerResult(*self.nearest(keys, splitter, limit), self.word_odds(keys))

    def word_odds(self, keys: tf.Tensor) -> tf.Tensor:
        """float32 [n]: the log odds that these letters are a word, against random ones."""
        hashes = gram_hashes(keys, [3])
        stored = self.trigrams(hashes)
        odds = tf.where(stored >= 0, tf.cast(stored - ODDS_ZERO, tf.float32) * ODDS_STEP, UNSEEN_ODDS)
        return tf.reduce_sum(odds * tf.cast(hashes != 0, tf.float32), axis=1)

    def _stem(self, keys: tf.Tensor, splitter: Splitter, limit: Any) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the word that each is likeliest to add an ending to, or -1, and that log probability."""
        assert self.endings is not None
        prefixes = prefix_hashes(keys)
        sizes = column(lengths(keys)) - np.arange(1, LONGEST_ENDING + 1, dtype=np.int32)
        starts = tf.maximum(tf.concat([sizes, sizes - ENDING_CONTEXT], axis=1), 0)
        fronts = tf.gather(prefixes, starts, batch_dims=1)
        salts = np.repeat([ANY_STEM, 0], LONGEST_ENDING)
        general, special = tf.split(
            self.endings(span_hashes(fronts, prefixes[:, -1:], starts) + salts), 2, axis=1
        )
        costs = tf.where(special >= 0, special, general)
        stems = splitter.find(fronts[:, :LONGEST_ENDING], HEAD, limit)[0]
        stems = tf.where((costs >= 0) & (sizes >= SHORTEST_STEM), stems, -1)
        scores = tf.where(stems >= 0, log_frequency(stems) - tf.cast(costs, tf.float32) * ODDS_STEP, -_FAR)
        best = tf.argmax(scores, axis=1, output_type=tf.int32)
        return tf.gather(stems, best, batch_dims=1), tf.reduce_max(scores, axis=1)

    def nearest(self, keys: tf.Tensor, splitter: Splitter, limit: Any) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each word's stem, or else the most frequent word that is a letter or a short ending away.

        Returns:
            Those words [n], or -1; and the log probability of being an inflection.
        """
        similar = self._similar(keys, splitter, limit)
        if self.endings is None:
            return similar, tf.fill(tf.shape(similar), -_FAR)
        stems, scores = self._stem(keys, splitter, limit)
        return tf.where(stems >= 0, stems, similar), scores

    def _similar(self, keys: tf.Tensor, splitter: Splitter, limit: Any) -> tf.Tensor:
        prefixes, shorter = prefix_hashes(keys), deletions(keys)
        stem_sizes = column(lengths(keys)) - tf.constant(list(_CUT_OFF))
        stems = tf.gather(prefixes, tf.maximum(stem_sizes, 0), batch_dims=1) * tf.cast(
            stem_sizes >= SHORTEST_STEM, tf.int64
        )
        words = splitter.find(tf.concat([stems, shorter], axis=1), HEAD, limit)[0]
        if self.typos is not None and self.typos.count:
            words = tf.concat([words, self.typos(tf.concat([prefixes[:, -1:], shorter], axis=1))], axis=1)
        costs = tf.pad(
            list(_CUT_OFF.values()), [[0, tf.shape(words)[1] - len(_CUT_OFF)]], constant_values=1.0
        )
        ranks = tf.where(
            (words >= 0) & (words < limit), tf.cast(words + ZIPF_OFFSET, tf.float32) * costs, _FAR
        )
        best = tf.gather(words, tf.argmax(-ranks, axis=1, output_type=tf.int32), batch_dims=1)
        return tf.where(best < limit, best, -1)
