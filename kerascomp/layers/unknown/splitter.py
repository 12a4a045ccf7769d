"""The compound splitter."""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.hash_index import HashIndex
from kerascomp.layers.core.letters import lengths, prefix_hashes, span_hashes
from kerascomp.layers.core.shapes import column
from kerascomp.layers.core.subset import on_rows
from kerascomp.layers.core.weights import add_fixed
from kerascomp.model.constants import MAX_PARTS, SEPARATOR_BONUS, SEPARATORS, SPLIT_THRESHOLD
from kerascomp.vectors.hashing import hash_words

MODIFIER, HEAD = 0, 1
_NEVER = -1e4
_EXTRA_PART_COST = 1.0
_SHORTEST_PART = 3  # letters, of a guess or of one of many parts: shorter ones turn up anywhere
_NEAR_MISS = 1.0  # how far a cut may fail and still be a guess
_LONG, _PER_LETTER = 16, 0.3  # beyond this length, each letter adds so much to the odds of many parts
_REFUTED = 10 * _NEVER  # the score of a known word that only looks like a compound
_CONFIRMED = 2.0  # added to that of a known compound
_KNOWN_CUT = 4.0  # and to that of the cut where its vector shows it to be joined
_ALL_WORDS = np.iinfo(np.int32).max


class Split(NamedTuple):
    """The parts of n words. A word that is declined has -1 throughout its `parts` and `ends`."""

    parts: tf.Tensor  # int32 [n, MAX_PARTS]: the parts' indices in the table, padded with -1
    ends: tf.Tensor  # int32 [n, MAX_PARTS]: the position after each part
    score: tf.Tensor  # float32 [n]: the log odds of the best split


class Halves(NamedTuple):
    """What the search for a cut in two saw, which helps with a word that is no clear compound."""

    guess: tf.Tensor  # int32 [n, 2]: the parts of the best cut, also if it just failed
    modifier_scores: tf.Tensor  # float32 [n, length + 1]: of the letters before each position
    head_scores: tf.Tensor  # the same, of the letters from each position on


@keras.saving.register_keras_serializable(package="kerascomp")
class Splitter(keras.layers.Layer):
    """Cuts folded words, as padded code points [n, length], into words of a table.

    A split's score is the sum of its parts' scores, each in its role. The best cut in two is taken if it
    passes a threshold; failing that, the best cut in more; failing that, the splitter declines.

    It returns `parts`, the parts' indices in the table, and `ends`, the position after each part. Both are
    int32 [n, MAX_PARTS], padded with -1. `guess` [n, 2] is the best cut in two, also if it just failed.
    The call's argument `words` limits the parts to the table's first words.

    Args:
        forms: The number of spellings that parts may have.
        verdicts: Whether it stores what the table's vectors say of known words: for a compound the position
            of its cut, or 1 if that is not known, and -1 for a word that only looks like one (`Controller`).
            A verdict also holds for the word with one or two more letters.
        shared_letters: Whether two parts may share the letter where they meet: `natt` + `tåg` is `nattåg`.

    >>> from kerascomp.vectors.hashing import code_points
    >>> splitter = Splitter(2).fill(["apfel", "baum"], np.array([[7, 7], [9, 9]]), np.zeros((2, 2)))
    >>> splitter(code_points(["apfelbaum"]))["parts"].numpy().tolist()
    [[7, 9, -1, -1, -1, -1]]
    """

    def __init__(
        self, forms: int, verdicts: bool = False, shared_letters: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**{"dtype": "float32"} | kwargs)
        self.index, self.shared_letters = HashIndex(forms), shared_letters
        size = max(forms, 1)
        self.words = add_fixed(self, "words", 2 * size, dtype="int32")
        self.scores = add_fixed(self, "scores", 2 * size)
        self.verdicts = add_fixed(self, "verdicts", size, dtype="int8") if verdicts else None
        self.built = True

    def fill(
        self, forms: list[str], words: np.ndarray, scores: np.ndarray, verdicts: np.ndarray | None = None
    ) -> Splitter:
        """Store each form's word and score, [forms, 2], as a modifier and as a head, and its verdict."""
        self.index.fill(hash_words(forms))
        self.words.assign(words.ravel())
        self.scores.assign(scores.ravel())
        if self.verdicts is not None:
            self.verdicts.assign(verdicts)
        return self

    def find(self, hashes: tf.Tensor, role: Any, limit: Any) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the words that the spellings with these hashes stand for, or -1, and their scores."""
        return self._in_role(self.index(hashes), role, limit)

    def call(self, keys: tf.Tensor, words: int = _ALL_WORDS) -> dict[str, tf.Tensor]:
        split, halves = self.in_two(keys, words)
        split = self.in_more(keys, split, words)
        return {"parts": split.parts, "ends": split.ends, "guess": halves.guess}

    def in_two(self, keys: tf.Tensor, limit: Any) -> tuple[Split, Halves]:
        """Return each word's best cut in two, among the table's first `limit` words."""
        prefixes, separated, size = prefix_hashes(keys), _follows_separator(keys), column(lengths(keys))
        cuts = tf.range(tf.shape(prefixes)[1])
        fronts = self.index(_without_separator(prefixes, separated))
        modifiers, modifier_scores = self._in_role(fronts, MODIFIER, limit)
        heads, head_scores = self.find(span_hashes(prefixes, prefixes[:, -1:], cuts), HEAD, limit)
        if self.shared_letters:
            modifiers, modifier_scores = _with_shared_letter(keys, modifiers, modifier_scores)
        modifier_scores += _cut_scores(separated, (cuts >= 2) & (size - cuts >= 2))
        scores = modifier_scores + head_scores
        if self.verdicts is not None:
            verdict = self._verdict(fronts, size)
            scores += _KNOWN_CUT * tf.cast(cuts == column(verdict), tf.float32)

        cut = tf.argmax(scores, axis=1, output_type=tf.int32)
        best = tf.reduce_max(scores, axis=1)
        parts = [_pick(modifiers, cut), _pick(heads, cut)]
        ends = [cut - _pick(tf.cast(separated, tf.int32), cut), size[:, 0]]
        close = (best > SPLIT_THRESHOLD - _NEAR_MISS) & (tf.minimum(cut, size[:, 0] - cut) >= _SHORTEST_PART)
        guess = tf.where(column(close), tf.stack(parts, axis=1), -1)
        if self.verdicts is not None:
            best = tf.where(verdict < 0, _REFUTED, tf.where(verdict > 0, best + _CONFIRMED, best))
        return _split(best, parts, ends), Halves(guess, modifier_scores, head_scores)

    def in_more(self, keys: tf.Tensor, split: Split, limit: Any) -> Split:
        """Return `split`, with up to `MAX_PARTS` parts for the long words that have no cut in two."""
        retry = (split.parts[:, 0] < 0) & (split.score > _REFUTED) & (lengths(keys) >= 3 * _SHORTEST_PART)
        return on_rows(retry, lambda rest: self._in_many(rest, limit), [keys], split)

    def _verdict(self, fronts: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
        """Return the verdict of the longest of each word's last three prefixes that has one, or 0."""
        assert self.verdicts is not None
        forms = _pick(fronts, tf.maximum(size - np.arange(3, dtype=np.int32), 0))
        verdicts = tf.cast(tf.gather(self.verdicts.value, tf.maximum(forms, 0)), tf.int32)
        verdicts = tf.where(forms >= 0, verdicts, 0)
        return _pick(verdicts, tf.argmax(tf.cast(verdicts != 0, tf.int32), axis=1, output_type=tf.int32))

    def _in_role(self, forms: tf.Tensor, role: Any, limit: Any) -> tuple[tf.Tensor, tf.Tensor]:
        places = 2 * tf.maximum(forms, 0) + role
        words = tf.gather(self.words.value, places)
        found = (forms >= 0) & (words >= 0) & (words < limit)
        return tf.where(found, words, -1), tf.where(found, tf.gather(self.scores.value, places), _NEVER)

    def _in_many(self, keys: tf.Tensor, limit: Any) -> Split:
        keys = keys[:, : tf.reduce_max(lengths(keys))]
        prefixes, separated = prefix_hashes(keys), _follows_separator(keys)
        size = lengths(keys)[:, None, None]
        positions = tf.range(tf.shape(prefixes)[1])
        start, stop = tf.reshape(positions, [1, -1, 1]), tf.reshape(positions, [1, 1, -1])

        # [word, start, stop]: the score of the part between two cuts. Only real spans are looked up.
        fenced = (tf.expand_dims(separated, 2) | (start == 0)) & (
            tf.expand_dims(separated, 1) | (stop == size)
        )
        spans = (stop <= size) & (stop - start >= tf.where(fenced, 1, _SHORTEST_PART))
        word, first, last = tf.unstack(tf.cast(tf.where(spans), tf.int32), num=3, axis=1)
        at = word * tf.size(positions)
        through = tf.gather(tf.reshape(_without_separator(prefixes, separated), [-1]), at + last)
        hashes = span_hashes(tf.gather(tf.reshape(prefixes, [-1]), at + first), through, first)
        final = tf.cast(last == tf.gather(size[:, 0, 0], word), tf.int32)
        found, found_scores = self.find(hashes, final, limit)
        places = tf.reshape(tf.cumsum(tf.reshape(tf.cast(spans, tf.int32), [-1])) - 1, tf.shape(spans))
        places = tf.maximum(places, 0)
        scores = tf.where(spans & ((start > 0) | (stop < size)), tf.gather(found_scores, places), _NEVER)
        scores += tf.expand_dims(_cut_scores(separated, True), 1) - _EXTRA_PART_COST

        # Viterbi from the right: after k rounds, `rest` is the best score from a position in k parts.
        rest = tf.where(positions == size[:, 0], 0.0, _NEVER)
        choices = []
        for _ in range(MAX_PARTS):
            totals = scores + tf.expand_dims(rest, 1)
            choices.append(tf.argmax(totals, axis=2, output_type=tf.int32))
            rest = tf.where(positions == size[:, 0], 0.0, tf.reduce_max(totals, axis=2))

        parts, ends, cut = [], [], tf.zeros_like(size[:, 0, 0])
        for choice in reversed(choices):
            going, after = cut < size[:, 0, 0], _pick(choice, cut)
            parts.append(tf.where(going, tf.gather(found, _pick(_pick(places, cut), after)), -1))
            ends.append(tf.where(going, after - _pick(tf.cast(separated, tf.int32), after), -1))
            cut = tf.where(going, after, cut)
        # The first two parts are free, and the longer a word, the less likely it is to be simple.
        allowance = 2 * _EXTRA_PART_COST + _PER_LETTER * tf.cast(
            tf.maximum(size[:, 0] - _LONG, 0), tf.float32
        )
        return _split((rest[:, :1] + allowance)[:, 0], parts, ends)

    def compute_output_spec(self, keys: keras.KerasTensor, words: int = 0) -> dict[str, keras.KerasTensor]:
        widths = {"parts": MAX_PARTS, "ends": MAX_PARTS, "guess": 2}
        return {name: keras.KerasTensor((keys.shape[0], width), "int32") for name, width in widths.items()}

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.arguments

    @property
    def arguments(self) -> dict[str, Any]:
        """The constructor's arguments, as a composer step's config holds them."""
        verdicts = self.verdicts is not None
        return {"forms": self.index.count, "verdicts": verdicts, "shared_letters": self.shared_letters}


def _with_shared_letter(keys: tf.Tensor, words: tf.Tensor, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Between two equal letters, let the modifier include the second one, if it scores better so."""
    is_doubled = tf.pad(keys, [[0, 0], [1, 0]]) == tf.pad(keys, [[0, 0], [0, 1]])
    next_words, next_scores = (tf.pad(values[:, 1:], [[0, 0], [0, 1]]) for values in (words, scores))
    is_better = is_doubled & (next_scores > scores)
    return tf.where(is_better, next_words, words), tf.where(is_better, next_scores, scores)


def _follows_separator(keys: tf.Tensor) -> tf.Tensor:
    """bool [n, length + 1]: the letter before this position is a hyphen or a space, within the word."""
    before, after = tf.pad(keys, [[0, 0], [1, 0]]), tf.pad(keys, [[0, 0], [0, 1]])
    hyphen, space = map(ord, SEPARATORS)
    return ((before == hyphen) | (before == space)) & (after > 0)


def _without_separator(prefixes: tf.Tensor, separated: tf.Tensor) -> tf.Tensor:
    return tf.where(separated, tf.pad(prefixes[:, :-1], [[0, 0], [1, 0]]), prefixes)


def _cut_scores(separated: tf.Tensor, long_enough: Any) -> tf.Tensor:
    return tf.where(separated, SEPARATOR_BONUS, tf.where(long_enough, 0.0, _NEVER))


def _pick(values: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
    return tf.gather(values, columns, batch_dims=1)


def _split(score: tf.Tensor, parts: list[tf.Tensor], ends: list[tf.Tensor]) -> Split:
    def padded(columns: list[tf.Tensor]) -> tf.Tensor:
        kept = tf.where(column(score > SPLIT_THRESHOLD), tf.stack(columns, axis=1), -1)
        return tf.pad(kept, [[0, 0], [0, MAX_PARTS - len(columns)]], constant_values=-1)

    return Split(padded(parts), padded(ends), score)
