"""Decides whether a word is a typo, and of what."""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.hash_index import HashIndex
from kerascomp.layers.core.letters import lengths, word_hashes
from kerascomp.layers.core.shapes import column
from kerascomp.layers.unknown.speller import Speller, SpellerResult, log_frequency
from kerascomp.layers.unknown.splitter import HEAD, MODIFIER, Halves, Split, Splitter
from kerascomp.layers.unknown.typo_index import Match, TypoIndex
from kerascomp.model.constants import FREQUENT

_SPANS = 5  # the whole word, what follows its two likeliest modifiers, and what precedes its likeliest head
_SHORTEST_PART, _SHORTEST_REST = 4, 3  # letters: of a part that is corrected, and of the rest of its word
_PER_LETTER = 0.5  # a longer rest is seldom there by chance, and leaves less to correct
_LONG_WORD = 8  # letters; a shorter word often looks like an inflection by chance
_NEVER = -1e4
_MAX_COST = 24.0  # about four edits: a word that is further away is no match, however unlikely its rivals
_LARGE_TABLE = 400_000  # words, from which a table lacks few that are in use
_CLOSE = 8.0  # how far a typo may lose and still be the runner-up

# The weights that older models lack, at the values that give their answers.
_BEFORE_FORMAT_3 = {
    "oddity": 0.0,
    "own_stem": 1.0,
    "doubt": 0.6,
    "clear_many": -_NEVER,
    "clear_ending": -_NEVER,
}


class Correction(NamedTuple):
    """What n words were meant to be. The next three fields mean something only where `is_typo` holds."""

    is_typo: tf.Tensor  # bool [n]
    keys: tf.Tensor  # int32 [n, length]: the corrected letters
    word: tf.Tensor  # int32 [n]: the word meant, or -1 for a compound that the table lacks
    split: Split  # that compound's parts
    runner_up: tf.Tensor  # int32 [n]: a word that it is nearly as likely to be a typo of, or -1
    doubt: tf.Tensor  # float32 [n]: how nearly it was taken for a typo, from 0 to 1


class Corrector(keras.layers.Layer):
    """Weighs the ways in which a word may have come about, each as a log probability:

        a typo of the word w         log f(w) − slip · cost
        a compound                   Σ min(log f(part), part_cap) + split · the splitter's score + compound
        a typo within a compound     the same for the corrected compound + inner − slip · cost
        an inflection or derivation  min(log f(stem) + log P(ending | stem), ending_cap) + ending
        a new word, or noise         letters · word odds − length · its length + new, and at least `floor`

    f is a word's frequency, and `cost` is −log P(the edits). The caps say that a word whose parts are very
    frequent would be in the table, if it were in use. A typo loses `last` if the last letter is wrong, which
    rather suggests another ending, and more the smaller the table is, which then lacks many right words.
    A new word loses `oddity` times what its word odds fall short of its nearest word's.

    Args:
        index: The sizes of its `TypoIndex`.
        protected: The number of words that are never corrected.
        weights: The numbers named above; `doubt`, how fast that fades as a typo loses by more;
            `own_stem`, whether a word with an ending may be corrected to its own stem; and those from which
            a word is taken as it stands, at no cost: the splitter's score `clear`, or `clear_many` for
            more than two parts, and log P(ending | stem) `clear_ending`.
    """

    def __init__(self, index: dict[str, int], protected: int, weights: dict[str, float]) -> None:
        super().__init__()
        self.index, self.protected = TypoIndex(**index), HashIndex(protected)
        self.scale = _BEFORE_FORMAT_3 | weights
        self.built = True

    def doubts(self, split: Split) -> tf.Tensor:
        """Return bool [n]: whether a split is so weak that the word may rather be a typo."""
        return split.score < tf.where(split.parts[:, 2] >= 0, self.scale["clear_many"], self.scale["clear"])

    def is_inflection(self, keys: tf.Tensor, spelling: SpellerResult) -> tf.Tensor:
        """Return bool [n]: whether a word is clearly an inflection. A rare stem may itself be a typo."""
        is_usual = spelling.inflection - log_frequency(spelling.nearest) > self.scale["clear_ending"]
        return is_usual & (spelling.nearest < FREQUENT) & (lengths(keys) >= _LONG_WORD)

    def correct(
        self,
        keys: tf.Tensor,
        split: Split,
        halves: Halves,
        spelling: SpellerResult,
        splitter: Splitter,
        speller: Speller,
        limit: Any,
    ) -> Correction:
        """Correct the words that are likelier as typos than as anything else.

        Args:
            keys: Folded words, as padded code points [n, length] with two columns to spare.
            split: Their splits as they stand.
            halves: What the splitter saw of their halves.
            spelling: What the speller said of them.
            splitter: Splits the corrected words.
            speller: Weighs their letters.
            limit: Only the table's first so many words count.
        """
        scale, count = self.scale, tf.shape(keys)[0]
        tries, match = self._rewrite(keys, halves, limit)
        splits = splitter.in_two(tries, limit)[0]
        whole = tf.range(count * _SPANS) % _SPANS == 0
        scores = tf.where(whole, -match.rarities, self._compound(splits) + scale["inner"])
        scores = tf.where(match.costs < _MAX_COST, scores - scale["slip"] * match.costs, _NEVER)
        scores = tf.reshape(scores, [-1, _SPANS])
        other_end = tf.reshape(_last_letter(tries), [-1, _SPANS]) != _last_letter(keys)
        scores -= scale["last"] * tf.cast(other_end, tf.float32)
        scores -= tf.maximum(tf.math.log(_LARGE_TABLE / tf.cast(limit, tf.float32)), 0.0)
        best = tf.argmax(scores, axis=1, output_type=tf.int32) + _SPANS * tf.range(count)

        size, word_odds = tf.cast(lengths(keys), tf.float32), spelling.word_odds
        new = scale["letters"] * tf.maximum(word_odds, 0.0) - scale["length"] * size + scale["new"]
        if scale["oddity"]:
            shortfall = speller.word_odds(tries[::_SPANS]) - word_odds
            new -= scale["oddity"] * shortfall * tf.cast(match.costs[::_SPANS] < _MAX_COST, tf.float32)
        new = tf.maximum(new, tf.where(word_odds > 0, scale["floor"], _NEVER))
        inflection = tf.minimum(spelling.inflection, scale["ending_cap"]) + scale["ending"]
        rival = tf.maximum(tf.maximum(new, inflection), self._compound(split))
        allowed = self.protected(word_hashes(keys)) < 0
        is_typo = allowed & (tf.reduce_max(scores, axis=1) > rival) & (tf.gather(match.costs, best) > 0)
        if not scale["own_stem"]:
            is_stem = (match.words[::_SPANS] == spelling.nearest) & (spelling.inflection > _NEVER)
            is_typo &= ~(is_stem & tf.gather(whole, best))
        margin = tf.where(allowed, scores[:, 0] - rival, _NEVER)
        runner_up = tf.where((margin > -_CLOSE) & (scores[:, 0] > inflection), match.words[::_SPANS], -1)
        doubt = tf.exp(scale["doubt"] * tf.minimum(margin, 0.0))

        # A corrected compound may be a word too rare for the index. A form is that word only if it stands for
        # it in both roles, and not for a shorter one.
        keys = tf.gather(tries, best)
        known = splitter.find(column(word_hashes(keys)), np.array([MODIFIER, HEAD], np.int32), limit)[0]
        known = tf.where(known[:, 0] == known[:, 1], known[:, 1], -1)
        word = tf.where(tf.gather(whole, best), tf.gather(match.words, best), known)
        return Correction(
            is_typo, keys, word, Split(*(tf.gather(field, best) for field in splits)), runner_up, doubt
        )

    def _compound(self, split: Split) -> tf.Tensor:
        parts = tf.minimum(log_frequency(split.parts), self.scale["part_cap"])
        parts = tf.where(split.parts >= 0, parts, 0.0)
        score = tf.reduce_sum(parts, axis=1) + self.scale["split"] * split.score + self.scale["compound"]
        return tf.where(split.parts[:, 0] >= 0, score, _NEVER)

    def _rewrite(self, keys: tf.Tensor, halves: Halves, limit: Any) -> tuple[tf.Tensor, Match]:
        """Replace each span of a word by its nearest word. Return the new keys, and those words."""
        starts, stops = (tf.reshape(side, [-1, 1]) for side in _spans(column(lengths(keys)), halves))
        count, width = tf.size(starts), tf.shape(keys)[1]
        keys, places = tf.gather(keys, tf.range(count) // _SPANS), tf.range(width)

        def shifted(letters: tf.Tensor, by: tf.Tensor) -> tf.Tensor:
            return tf.gather(letters, tf.minimum(tf.maximum(places + by, 0), width - 1), batch_dims=1)

        typed = tf.where(places < stops - starts, shifted(keys, starts), 0)
        thorough = tf.range(count) % _SPANS == 0
        match = self.index.nearest(typed, thorough, limit)
        end = starts + column(lengths(match.letters))
        rest = tf.where(places < end, shifted(match.letters, -starts), shifted(keys, stops - end))
        return tf.where(places < starts, keys, rest), match


def _last_letter(keys: tf.Tensor) -> tf.Tensor:
    return tf.gather(keys, column(tf.maximum(lengths(keys) - 1, 0)), batch_dims=1)


def _spans(size: tf.Tensor, halves: Halves) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the starts and stops, [n, _SPANS], of the stretches that may hold a typo. Some are empty."""
    cuts = tf.range(tf.shape(halves.head_scores)[1])
    lean = _PER_LETTER * tf.cast(cuts, tf.float32)
    fronts = tf.where(
        (cuts >= _SHORTEST_REST) & (size - cuts >= _SHORTEST_PART), halves.modifier_scores + lean, _NEVER
    )
    backs = tf.where(
        (cuts >= _SHORTEST_PART) & (size - cuts >= _SHORTEST_REST), halves.head_scores - lean, _NEVER
    )
    modifiers = tf.math.top_k(fronts, 2)
    after = tf.where(modifiers.values > _NEVER / 2, modifiers.indices, size)
    head = column(tf.argmax(backs, axis=1, output_type=tf.int32))
    # The letter before a head may be a link or a hyphen.
    before = tf.where(tf.reduce_max(backs, axis=1, keepdims=True) > _NEVER / 2, head - [0, 1], 0)
    return tf.pad(after, [[0, 0], [1, 2]]), tf.concat([size, size, size, before], axis=1)
