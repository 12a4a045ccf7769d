"""Cuts texts into words without string ops. `runtime.cutting` does the same in Python."""

from collections.abc import Collection
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.folding import Folding
from kerascomp.layers.core.hash_index import HashIndex
from kerascomp.layers.core.shapes import column, counts_before, masked, places_of
from kerascomp.layers.core.subset import branch
from kerascomp.layers.text.characters import Characters, cleaning
from kerascomp.layers.text.stream import END, SpanHashes, at, following, is_any, previous
from kerascomp.model import text_rules as rules
from kerascomp.model.pooling import ALPHABETS, key_hashes
from kerascomp.model.schema import Model
from kerascomp.model.text_rules import DIGIT, LETTER, POINT, SPACE, WORD_KINDS, Expressions
from kerascomp.vectors.hashing import POWERS

# These multiply the hashes of an expression's second and third token, to make one hash of its opening.
_SECOND, _THIRD = POWERS[rules.MAX_WORD], POWERS[2 * rules.MAX_WORD]


class Words(NamedTuple):
    """For each token of a stream, the word that starts with it. The first is a blank of text -1."""

    codes: tf.Tensor  # int32 [characters]: the stream, without typesetting
    starts: tf.Tensor  # int32 [tokens]: where each word lies in it
    ends: tf.Tensor
    texts: tf.Tensor  # int32 [tokens]: the text that each belongs to
    hashes: tf.Tensor  # int64 [tokens]: of each word as it is written
    keys: tf.Tensor  # int64 [tokens]: the hash of each word once folded
    is_letter: tf.Tensor  # bool [tokens]: a single letter, or one before a slash
    is_kept: tf.Tensor  # bool [tokens]: whether the text has that word

    def letters(self, chosen: tf.Tensor) -> tf.Tensor:
        """Return some words as padded code points."""
        starts, ends = (column(tf.gather(side, chosen)) for side in (self.starts, self.ends))
        places = starts + tf.range(tf.maximum(tf.reduce_max(ends - starts), 2))
        return masked(tf.gather(self.codes, tf.minimum(places, ends)), places < ends)


class _Tokens(NamedTuple):
    """A stream's tokens, without the END of its last text."""

    codes: tf.Tensor  # [characters]
    spans: SpanHashes
    any_irregular: tf.Tensor  # whether the stream has a character that `Characters` calls so
    edges: tf.Tensor  # [tokens + 1]: where each starts, and where the last ends
    starts: tf.Tensor  # [tokens]
    ends: tf.Tensor
    hashes: tf.Tensor  # of each as it is written
    keys: tf.Tensor  # the hash of each once folded
    kinds: tf.Tensor  # of each token's first character
    signs: tf.Tensor  # that character
    is_word: tf.Tensor


class TextCutter(keras.layers.Layer):
    """Cuts a stream of texts into `Words`, with the same results as `runtime.cutting.Cutter`.

    In most queries each word is simply a token, and a quick test spares those the other rules.

    Args:
        characters: The arguments of its `Characters`.
        cleaning: Those of the `Folding` that undoes typesetting.
        expressions: How many words of several tokens are kept whole.
        openings: How many distinct openings those have: their first three tokens, or their only two.
        endings: How many common endings the table has.
    """

    def __init__(
        self,
        characters: dict[str, int],
        cleaning: dict[str, int],
        expressions: int,
        openings: int,
        endings: int,
    ) -> None:
        super().__init__()
        self.characters, self.cleaning = Characters(**characters), Folding(**cleaning)
        self.expressions, self.openings = HashIndex(expressions), HashIndex(openings)
        self.endings = HashIndex(endings)
        self.built = True

    @classmethod
    def from_model(cls, model: Model, endings: Collection[str]) -> TextCutter:
        """Make the layer for a model, whose table has these common endings."""
        found = Expressions(model, endings)
        several = filter(rules.has_several_tokens, model.vocabulary.folded)
        keys = [*sorted(found.listed), *filter(found.in_table, several)]
        first, second, third = map(
            key_hashes, zip(*((*rules.tokens_of(key), "")[:3] for key in keys), strict=True)
        )
        openings = np.unique(first + second * _SECOND + third * _THIRD)
        characters, cleaner = Characters.of(model.characters), Folding.of(cleaning())
        sizes = len(keys), len(openings), len(endings)
        layer = cls(characters.arguments, cleaner.arguments, *sizes)
        layer.characters.set_weights(characters.get_weights())
        layer.cleaning.set_weights(cleaner.get_weights())
        # An expression's value says whether it may cross a space.
        layer.expressions.fill(key_hashes(keys), np.arange(len(keys)) < len(found.listed))
        layer.openings.fill(openings)
        layer.endings.fill(key_hashes(list(endings)))
        return layer

    @property
    def arguments(self) -> dict[str, Any]:
        """The constructor's arguments."""
        sizes = {name: getattr(self, name).count for name in ("expressions", "openings", "endings")}
        tables = {"characters": dict(self.characters.arguments), "cleaning": self.cleaning.arguments}
        return tables | sizes

    def cut(self, codes: tf.Tensor) -> Words:
        """Return the words of a stream. One of over `MAX_WORD` characters is left out."""
        tokens = self._tokens(codes)
        sizes = tokens.ends - tokens.starts
        after_stem = is_any(tokens.signs[1:-1], rules.ENDING_JOINERS) & (sizes[:-2] >= rules.MIN_STEM)
        may_have_ending = tf.reduce_any(after_stem & (sizes[2:] <= rules.MAX_ENDING))
        is_special = may_have_ending | tf.reduce_any(self._open_expressions(tokens))
        plain = _words(
            tokens, tokens.ends, [tokens.hashes, tokens.keys], _are_letters(tokens), tokens.is_word
        )
        return branch(is_special, lambda: self._by_all_rules(self._cleaned(tokens)), lambda: plain)

    def _open_expressions(self, tokens: _Tokens) -> tf.Tensor:
        """Return which tokens, but the last, may start an expression."""
        keys = tf.pad(tokens.keys, [[0, 1]])
        two = keys[:-2] + keys[1:-1] * _SECOND
        found = self.openings(tf.stack([two, two + keys[2:] * _THIRD]))
        return (tf.reduce_max(found, axis=0) >= 0) | tokens.any_irregular

    def _tokens(self, codes: tf.Tensor) -> _Tokens:
        rows = self.characters(codes)
        kinds = self.characters.kinds_of(rows)
        digits = is_any(kinds, DIGIT)
        in_run = is_any(kinds, LETTER + DIGIT) | (is_any(kinds, POINT) & previous(digits) & following(digits))
        edges = places_of(~(in_run & previous(in_run)))
        starts, ends = edges[:-1], edges[1:]
        kinds, spans = tf.gather(kinds, starts), self.characters.hashes(codes, rows)
        hashes, keys = spans(starts, ends)
        return _Tokens(
            codes=codes,
            spans=spans,
            any_irregular=self.characters.any_irregular(rows),
            edges=edges,
            starts=starts,
            ends=ends,
            hashes=hashes,
            keys=keys,
            kinds=kinds,
            signs=tf.gather(codes, starts),
            is_word=is_any(kinds, WORD_KINDS),
        )

    def _by_all_rules(self, tokens: _Tokens) -> Words:
        joined, is_inside = self._find_expressions(tokens)
        ends = tf.gather(tokens.ends, _numbers(tokens) + joined)
        is_letter = _are_letters(tokens) & ((joined < 1) | following(is_any(tokens.signs, "/")))
        is_kept = (joined > 0) | (tokens.is_word & ~is_inside & ~self._are_endings(tokens))
        return _words(tokens, ends, tokens.spans(tokens.starts, ends), is_letter, is_kept)

    def _cleaned(self, tokens: _Tokens) -> _Tokens:
        """Undo typesetting, and leave one blank for each run of white space."""

        def clean() -> _Tokens:
            codes = tf.maximum(tokens.codes, 1)  # zero is padding; NUL separates words as code point 1 does
            codes = tf.reshape(self.cleaning.expand(codes), [-1])
            codes = tf.gather_nd(codes, tf.where(codes > 0))
            blanks = is_any(codes, " ")
            return self._tokens(tf.gather_nd(codes, tf.where(~(blanks & previous(blanks)))))

        is_space = is_any(tokens.kinds, SPACE)
        odd_spaces = is_space & (previous(is_space) | ~is_any(tokens.signs, " "))
        is_unclean = tokens.any_irregular | tf.reduce_any(odd_spaces | is_any(tokens.signs, "\0"))
        return branch(is_unclean, clean, lambda: tokens)

    def _find_expressions(self, tokens: _Tokens) -> tuple[tf.Tensor, tf.Tensor]:
        """Take the longest expressions, from left to right.

        Returns:
            How many later tokens each token's expression has, and which tokens are such later ones.
        """
        count, is_space = tf.size(tokens.starts), is_any(tokens.kinds, SPACE)
        may_start = tokens.is_word | ~(is_space | previous(tokens.is_word))
        is_first = may_start[:-1] & self._open_expressions(tokens)
        firsts = places_of(tf.concat([[True], is_first[1:]], axis=0))  # the blank keeps this from being empty
        starts = column(firsts)
        stops = tf.minimum(starts + np.arange(2, rules.MAX_TOKENS + 1, dtype=np.int32), count)
        spaces = counts_before(tf.concat([is_space, [False]], axis=0))
        crosses = tf.minimum(tf.gather(spaces, stops) - tf.gather(spaces, starts), 1)
        _, keys = tokens.spans(tf.gather(tokens.edges, starts), tf.gather(tokens.edges, stops))
        joined = tf.reduce_max(masked(stops - starts - 1, self.expressions(keys) >= crosses), axis=1)

        def at_places(values: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
            return tf.math.unsorted_segment_sum(values, places, count)

        ones = tf.ones_like(firsts)
        joined *= _reached(tf.gather(tf.cumsum(at_places(ones, firsts)), firsts + joined))
        depths = tf.cumsum(at_places(ones, firsts) - at_places(ones, firsts + joined), exclusive=True)
        return at_places(joined, firsts), depths > 0

    def _are_endings(self, tokens: _Tokens) -> tf.Tensor:
        sizes = tokens.ends - tokens.starts
        joiners = _numbers(tokens) - 1 - tf.cast(previous(is_any(tokens.signs, "-")), tf.int32)
        marks = at(tokens.signs, joiners)
        is_common = self.endings(tokens.keys) >= 0
        fits = (sizes >= rules.MIN_ENDING) & (sizes <= rules.MAX_ENDING)
        fits &= at(sizes, joiners - 1) >= rules.MIN_STEM
        return fits & ((is_any(marks, rules.ENDING_JOINERS) & is_common) | is_any(marks, rules.ENDING_MARKS))


def _words(
    tokens: _Tokens, ends: tf.Tensor, hashes: list[tf.Tensor], is_letter: tf.Tensor, is_kept: tf.Tensor
) -> Words:
    texts = counts_before(is_any(tokens.signs, chr(END))) - 1
    is_kept &= ends - tokens.starts <= rules.MAX_WORD
    return Words(tokens.codes, tokens.starts, ends, texts, hashes[0], hashes[1], is_letter, is_kept)


def _numbers(tokens: _Tokens) -> tf.Tensor:
    return tf.range(tf.size(tokens.starts))


def _are_letters(tokens: _Tokens) -> tf.Tensor:
    return (
        (tokens.ends - tokens.starts < 2)
        & (tokens.signs >= ALPHABETS.start)
        & (tokens.signs < ALPHABETS.stop)
    )


def _reached(nexts: tf.Tensor) -> tf.Tensor:
    """Return 1 for the places that a walk visits, which starts at 1 and goes from each place to its next.

    The steps double in each round, so a million places take twenty rounds, and two take none.
    """
    count = tf.size(nexts)

    def double(seen: tf.Tensor, steps: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.maximum(seen, tf.math.unsorted_segment_max(seen, steps, count + 1)), tf.gather(steps, steps)

    start = (tf.cast(tf.equal(tf.range(count + 1), 1), tf.int32), tf.concat([nexts, [count]], axis=0))
    shapes = (tf.TensorShape([None]),) * 2
    return tf.while_loop(lambda _, steps: steps[1] < count, double, start, shapes)[0][:-1]
