"""The whole path from a word to its vector, without string ops."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from kerascomp.layers.backend import float32_policy
from kerascomp.layers.core.folding import close_gaps
from kerascomp.layers.core.letters import lengths, word_hashes
from kerascomp.layers.core.lookup import WordIndex
from kerascomp.layers.core.rows import Rows
from kerascomp.layers.core.subset import on_rows
from kerascomp.layers.retrofit.retrofitter import Retrofitter
from kerascomp.layers.unknown.unknown_words import UnknownWords
from kerascomp.model.schema import KNOWN, MISSING, Model
from kerascomp.vectors.hashing import MAX_WORD_LENGTH


@keras.saving.register_keras_serializable(package="kerascomp")
class WordVectors(keras.layers.Layer):
    """A whole model, for words as padded code points, int32 [n, length].

    Gives `vectors` [n, d], each word's `source` (an index into `SOURCES`) and in `rows` the table row
    that answers for it, which for a typo is the meant word's, or else -1. It holds the original table alone,
    which the composer shares, and retrofits on the way out.

    Args:
        lookup: Finds a word's row in the table.
        table: The original vectors.
        unknown: Answers the words that the table lacks. Without it, they are missing.
        retrofitters: Move every vector, one after the other.

    Example:
        >>> import kerascomp
        >>> from kerascomp.vectors.hashing import code_points
        >>> layer = WordVectors.from_model(kerascomp.load((["the", "sofa"], [[1, 0], [0, 1]])).model)
        >>> layer(code_points(["SOFA", "couch"]))["rows"].numpy().tolist()
        [1, -1]
    """

    def __init__(
        self,
        lookup: WordIndex,
        table: Rows,
        unknown: UnknownWords | None = None,
        retrofitters: Sequence[Retrofitter] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.lookup, self.table, self.unknown = lookup, table, unknown
        self.retrofitters = list(retrofitters)
        self._pass_on_trainable(self.trainable)
        self.built = True

    @classmethod
    @float32_policy()
    def from_model(cls, model: Model) -> WordVectors:
        """Build the layer with its own copy of a model's weights."""
        table = Rows(model.table.row_count, model.table.dimension).fill(model.table.vectors)
        unknown = (
            UnknownWords.from_step(model.composer, table, model.ranked_count) if model.composer else None
        )
        retrofitters = [Retrofitter.from_step(step) for step in model.retrofitters]
        return cls(WordIndex.from_model(model), table, unknown, retrofitters)

    def call(self, codes: tf.Tensor) -> dict[str, tf.Tensor]:
        return self.finish(self.find(codes))

    def find(self, codes: tf.Tensor) -> dict[str, tf.Tensor]:
        """Read the letters: return `rows`, `source`, the keys' `hashes` and unknown words' `vectors`."""
        rows, keys = self.lookup(_without_long_words(codes))
        found = {
            "vectors": tf.zeros([tf.size(rows), self.table.width]),
            "source": tf.where(rows >= 0, KNOWN, MISSING),
            "rows": rows,
            "hashes": word_hashes(keys),
        }
        if self.unknown is None:
            return found
        return on_rows((rows < 0) & (lengths(keys) > 0), self.guess, [keys], found)

    def guess(self, keys: tf.Tensor) -> dict[str, tf.Tensor]:
        """Do what `find` does, for folded words that the table lacks."""
        assert self.unknown is not None, "guessing needs a composer"
        answer = self.unknown(keys)
        composed = tf.cast(answer["meant"] < 0, tf.float32)[:, None]  # a typo is read from its word's row
        return {
            "vectors": answer["vectors"] * composed,
            "source": answer["source"],
            "rows": answer["meant"],
            "hashes": word_hashes(answer["keys"]),
        }

    def known(self, rows: tf.Tensor) -> tf.Tensor:
        """Return the retrofitted vectors of the table's rows, and zeros for -1."""
        if not self.retrofitters and not self.table.is_quantised:
            return self.table(rows)
        rows, places = tf.unique(rows)  # here a row costs more than its copy
        return tf.gather(self.retrofit(self.table(rows), rows, tf.zeros_like(rows, tf.int64)), places)

    def finish(self, found: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        """Turn what `find` gave into the results.

        Only this half can learn, since a gradient through the splitter's loops would take minutes to trace.
        """
        vectors = self.table(found["rows"]) + tf.stop_gradient(found["vectors"])
        vectors = self.retrofit(vectors, found["rows"], found["hashes"])
        return {"vectors": vectors, "source": found["source"], "rows": found["rows"]}

    def compose(self, modifier: tf.Tensor, head: tf.Tensor) -> tf.Tensor:
        """Return the vectors of compounds with these two parts; zeros where the table lacks a part."""
        assert self.unknown is not None, "composing needs a composer"
        modifier_rows, modifier_keys = self.lookup(_without_long_words(modifier))
        head_rows, head_keys = self.lookup(_without_long_words(head))
        keys = _without_long_words(close_gaps(tf.concat([modifier_keys, head_keys], axis=1)))
        vectors = self.unknown.compose(modifier_rows, head_rows, keys)
        vectors *= tf.cast(tf.minimum(modifier_rows, head_rows) >= 0, tf.float32)[:, None]
        return self.retrofit(vectors, tf.fill(tf.shape(head_rows), -1), word_hashes(keys))

    @property
    def has_map(self) -> bool:
        return any(retrofitter.has_map for retrofitter in self.retrofitters)

    def transform(self, vectors: tf.Tensor) -> tf.Tensor:
        """Apply the retrofitters' learned maps to any vectors in the table's original space."""
        for retrofitter in self.retrofitters:
            if retrofitter.has_map:
                vectors = retrofitter.transform(vectors)
        return vectors

    def retrofit(self, vectors: tf.Tensor, rows: tf.Tensor, hashes: tf.Tensor) -> tf.Tensor:
        """Move the original vectors of words with these table rows or, for -1, these hashes of their keys."""
        for retrofitter in self.retrofitters:
            vectors = retrofitter(vectors, rows, hashes)
        return vectors

    def _pass_on_trainable(self, value: bool) -> None:
        keras.layers.Layer.trainable.fset(self, value)
        if self.unknown is not None:
            self.unknown.trainable = False  # it gets no gradient

    trainable = keras.layers.Layer.trainable.setter(_pass_on_trainable)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "lookup": self.lookup.get_config(),
            "table": self.table.get_config(),
            "unknown": self.unknown.settings if self.unknown is not None else None,
            "retrofitters": [retrofitter.get_config() for retrofitter in self.retrofitters],
        }

    @classmethod
    @float32_policy()
    def from_config(cls, config: dict[str, Any]) -> WordVectors:
        table = Rows.from_config(config["table"])
        layers = {
            "lookup": WordIndex.from_config(config["lookup"]),
            "table": table,
            "unknown": config["unknown"] and UnknownWords(config["unknown"], table),
            # Keras passes `trainable` on to inner layers only when it changes, so these start unfrozen.
            "retrofitters": [
                Retrofitter.from_config(part | {"trainable": True}) for part in config["retrofitters"]
            ],
        }
        return cls(**config | layers)


def _without_long_words(codes: tf.Tensor) -> tf.Tensor:
    return codes[:, :MAX_WORD_LENGTH] * tf.cast(lengths(codes) <= MAX_WORD_LENGTH, tf.int32)[:, None]
