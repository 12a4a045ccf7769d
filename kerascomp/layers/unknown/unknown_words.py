"""The path of a word that the table lacks: splitter, corrector, speller, then composer."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from kerascomp.layers import composers
from kerascomp.layers.core.directions import unit
from kerascomp.layers.core.hash_index import HashIndex
from kerascomp.layers.core.letters import lengths
from kerascomp.layers.core.shapes import column
from kerascomp.layers.core.subset import on_rows, on_some_rows
from kerascomp.layers.core.weights import set_arrays
from kerascomp.layers.unknown.corrector import Corrector
from kerascomp.layers.unknown.featuriser import Featuriser
from kerascomp.layers.unknown.speller import Speller, SpellerResult, has_digits
from kerascomp.layers.unknown.splitter import Halves, Split, Splitter
from kerascomp.model.constants import MAX_LENGTH, MAX_PARTS
from kerascomp.model.schema import COMPOSED, MISSING, SPELLED, Step

_SHORTEST_WORD = 3  # letters; a shorter word's spelling says nothing
_NEARLY_A_TYPO = 0.5  # the doubt from which a word's nearest word says more than a cut that just failed

Reading = dict[str, tf.Tensor]
VectorsOf = Callable[[tf.Tensor], tf.Tensor]


class _Analysis(NamedTuple):
    """What words were taken for. Parts are indices of the table's words, padded with -1."""

    source: tf.Tensor
    parts: tf.Tensor  # those to report
    members: tf.Tensor  # those to compose; a word that has one and no second is that word
    ends: tf.Tensor
    keys: tf.Tensor
    doubt: tf.Tensor  # as in `Correction`


class UnknownWords(Featuriser):
    """Answers folded words, as padded code points [n, length], as if the table lacked them.

    It returns their `vectors`, `source` and `parts`. For a typo, `meant` is the table row of the word that
    was meant, or else -1, and `keys` holds the corrected letters.

    Args:
        settings: A composer step's config. The splitter's verdicts, the endings and the corrector exist only
            where it names them.
        table: Maps rows to the original vectors, as `Rows` does. It belongs to the caller.
    """

    def __init__(self, settings: dict[str, Any], table: Any) -> None:
        super().__init__(settings)
        # Bound methods are not tracked, so the table is not saved a second time as a part of this layer.
        self.vectors_of = table.__call__
        self.splitter = Splitter(**_named(settings, "forms", "verdicts", "shared_letters"))
        kind = composers.for_method(settings["method"])
        self.composer = kind(settings["dimension"], **settings["composer"])
        if self.spells:
            sizes = _named(settings, "trigrams", "endings", "typos")
            self.speller = Speller(**{name: HashIndex(size) for name, size in sizes.items()})
        self.corrector = Corrector(**settings["corrector"]) if "corrector" in settings else None

    @classmethod
    def from_step(cls, step: Step, table: Any, words: int) -> UnknownWords:
        """Build the layer of a composer step. `words` is the number of words that the table has now."""
        layer = cls(step.config | {"limit": words}, table)
        set_arrays(layer, step.arrays)
        return layer

    def call(self, keys: tf.Tensor) -> dict[str, tf.Tensor]:
        reading = self.read(keys, self.settings["limit"])
        vectors = self.assemble(reading, reading["rows"], self.vectors_of)
        return {"vectors": vectors} | {name: reading[name] for name in ("source", "parts", "meant", "keys")}

    def read(self, keys: tf.Tensor, limit: tf.Tensor | int, spell: tf.Tensor | bool = True) -> Reading:
        """Decide from their letters what words consist of. This half reads no vector.

        Args:
            keys: Folded words, as padded code points [n, length].
            limit: Only the table's first so many words may be parts.
            spell: Whether to read the words that have no split. That is the costly part; without it they are
                missing.

        Returns:
            Each word's `source`, `parts` and `meant`, the table `rows` [n, any] that its vector is made from,
            padded with -1, and whatever else `assemble` needs.
        """
        keys = _readable(keys)
        split, halves = self.splitter.in_two(keys, limit)
        split = self.splitter.in_more(keys, split, limit)
        # A correction may be two letters longer.
        keys = tf.pad(keys, [[0, 0], [0, 2]])
        found = _as_split(split, keys)
        if self.spells:
            is_cut = found.source == COMPOSED
            unclear = ~is_cut & spell
            if self.corrector is not None:
                unclear |= is_cut & self.corrector.doubts(split)

            def spelled(keys: tf.Tensor, *rest: tf.Tensor) -> _Analysis:
                return self._spell(keys, Split(*rest[:3]), Halves(*rest[3:]), limit)

            found = on_rows(unclear & ~has_digits(keys), spelled, [keys, *split, *halves], found)
        rows = tf.pad(self.to_rows(found.members), [[0, 0], [0, 1]], constant_values=-1)
        meant = tf.where(rows[:, 1] < 0, rows[:, 0], -1)
        return {
            "source": found.source,
            "parts": found.parts,
            "meant": meant,
            "rows": rows,
            "keys": found.keys,
            "ends": found.ends,
            "doubt": found.doubt,
        }

    def _spell(self, keys: tf.Tensor, split: Split, halves: Halves, limit: Any) -> _Analysis:
        """Analyse words that are no clear compounds. A clear inflection does not reach the corrector."""
        spelling, found = self.speller.read(keys, self.splitter, limit), _as_split(split, keys)
        if self.corrector is None:
            return _with_head(found, _is_word(keys, spelling), spelling.nearest, halves.guess)

        def corrected(keys: tf.Tensor, *rest: tf.Tensor) -> _Analysis:
            return self._correct(keys, Split(*rest[:3]), Halves(*rest[3:6]), SpellerResult(*rest[6:]), limit)

        is_clear = self.corrector.is_inflection(keys, spelling)
        inflected = _with_head(found, is_clear, spelling.nearest, halves.guess)
        return on_rows(~is_clear, corrected, [keys, *split, *halves, *spelling], inflected)

    def _correct(
        self, keys: tf.Tensor, split: Split, halves: Halves, spelling: SpellerResult, limit: Any
    ) -> _Analysis:
        """Analyse words that may be typos."""
        assert self.corrector is not None
        fixed = self.corrector.correct(keys, split, halves, spelling, self.splitter, self.speller, limit)
        nearest = tf.where(fixed.runner_up >= 0, fixed.runner_up, spelling.nearest)
        nearest = tf.where((halves.guess[:, 0] >= 0) & (fixed.doubt < _NEARLY_A_TYPO), -1, nearest)
        found = _with_head(_as_split(split, keys), _is_word(keys, spelling), nearest, halves.guess)

        word, typo = column(fixed.word), column(fixed.is_typo)
        parts = tf.where(word >= 0, _padded(word), fixed.split.parts)
        return _Analysis(
            tf.where(fixed.is_typo, SPELLED, found.source),
            tf.where(typo, parts, found.parts),
            tf.where(typo, parts, found.members),
            tf.where(typo, fixed.split.ends, found.ends),
            tf.where(typo, fixed.keys, keys),
            fixed.doubt,
        )

    def assemble(self, reading: Reading, slots: tf.Tensor, vectors_of: VectorsOf) -> tf.Tensor:
        """Compose the vectors [n, d] of words that have been read.

        Args:
            reading: What `read` gave.
            slots: For each of the reading's `rows`, the id under which `vectors_of` has its vector. The
                runtime passes only the rows that a batch needs, so these are not the table's own.
            vectors_of: Maps ids [n] to vectors, and -1 to zeros.
        """
        keys, rows, ends = reading["keys"], reading["rows"], reading["ends"]

        def join(part: tf.Tensor, active: tf.Tensor, vectors: tf.Tensor) -> tuple[tf.Tensor, ...]:
            """Take what is composed so far as the modifier of the next part."""
            end = column(tf.gather(ends, part, axis=1))
            letters = keys * tf.cast((tf.range(tf.shape(keys)[1]) < end) | (end < 0), tf.int32)
            modifier_rows, head_rows = tf.where(part == 1, rows[:, 0], -1), tf.gather(rows, part, axis=1)
            head_slots, is_spelled = tf.gather(slots, part, axis=1), rows[:, 0] < 0
            inputs = [vectors, head_slots, modifier_rows, head_rows, letters, is_spelled]
            vectors = on_some_rows(
                active, lambda u, v, *rest: self.join(self.composer, u, vectors_of(v), *rest), inputs, vectors
            )
            return part + 1, tf.gather(rows, part + 1, axis=1) >= 0, vectors

        # A corrected word has one row and no second, and is that row as it stands.
        active = (reading["source"] != MISSING) & ((rows[:, 0] < 0) | (rows[:, 1] >= 0))
        start = (tf.constant(1), active, vectors_of(slots[:, 0]))
        shapes = (tf.TensorShape([]), tf.TensorShape([None]), tf.TensorShape([None, self.composer.dimension]))
        vectors = tf.while_loop(lambda _, active, __: tf.reduce_any(active), join, start, shapes)[2]
        if not (share := self.settings.get("lean", 0)):
            return vectors

        def lean(own: tf.Tensor, nearest: tf.Tensor, doubt: tf.Tensor) -> tf.Tensor:
            mean = unit(own) + share * column(doubt) * unit(vectors_of(nearest))
            return unit(mean) * tf.norm(own, axis=1, keepdims=True)

        # Where a word is about as likely to be a typo as not, a weighted mean beats a guess.
        inputs = [vectors, slots[:, 1], reading["doubt"]]
        return on_rows((rows[:, 0] < 0) & (rows[:, 1] >= 0), lean, inputs, vectors)

    def compose(self, modifier_rows: tf.Tensor, head_rows: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
        """Compose compounds whose parts are given as table rows [n]."""
        reading = given_parts(modifier_rows, head_rows, keys)
        return self.assemble(reading, reading["rows"], self.vectors_of)


def given_parts(modifier_rows: tf.Tensor, head_rows: tf.Tensor, keys: tf.Tensor) -> Reading:
    """Return the reading of compounds whose two parts are known, as table rows [n]."""
    rows = tf.stack([modifier_rows, head_rows, -tf.ones_like(head_rows)], axis=1)
    source = tf.fill(tf.shape(head_rows), COMPOSED)
    ends, doubt = -tf.ones_like(rows), tf.zeros_like(head_rows, tf.float32)
    return {"source": source, "rows": rows, "keys": _readable(keys), "ends": ends, "doubt": doubt}


def _named(settings: dict[str, Any], *names: str) -> dict[str, Any]:
    """Return those of these settings that the step has. An older one lacks some."""
    return {name: settings[name] for name in names if name in settings}


def _is_word(keys: tf.Tensor, spelling: SpellerResult) -> tf.Tensor:
    return (spelling.word_odds > 0) & (lengths(keys) >= _SHORTEST_WORD)


def _with_head(found: _Analysis, is_word: tf.Tensor, nearest: tf.Tensor, guess: tf.Tensor) -> _Analysis:
    """Send words that are no compounds through the composer too, with the nearest word as their head.

    Failing such a word, a cut that was too doubtful to report is of some use.
    """
    spelled, nearest = is_word & (found.source == MISSING), column(nearest)
    pair = tf.where(nearest < 0, guess, tf.pad(nearest, [[0, 0], [1, 0]], constant_values=-1))
    return found._replace(
        source=tf.where(spelled, SPELLED, found.source),
        members=tf.where(column(spelled), _padded(pair), found.members),
    )


def _as_split(split: Split, keys: tf.Tensor) -> _Analysis:
    source = tf.where(split.parts[:, 0] >= 0, COMPOSED, MISSING)
    return _Analysis(source, split.parts, split.parts, split.ends, keys, tf.zeros_like(split.score))


def _padded(parts: tf.Tensor) -> tf.Tensor:
    return tf.pad(parts, [[0, 0], [0, MAX_PARTS - parts.shape[1]]], constant_values=-1)


def _readable(keys: tf.Tensor) -> tf.Tensor:
    """Blank overlong words, and cut the batch to its longest word."""
    size = lengths(keys)
    size *= tf.cast(size <= MAX_LENGTH, tf.int32)
    keys = tf.pad(keys, [[0, 0], [0, 2]])[:, : tf.maximum(tf.reduce_max(size), 2)]
    return keys * column(tf.minimum(size, 1))
