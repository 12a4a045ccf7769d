"""The whole path from a text to its vector, as one layer."""

from dataclasses import replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.backend import float32_policy
from kerascomp.layers.core.inferring import inferring
from kerascomp.layers.core.shapes import counts_before, masked, places_of
from kerascomp.layers.core.subset import branch
from kerascomp.layers.text import stream
from kerascomp.layers.text.cutting import TextCutter, Words
from kerascomp.layers.text.pooling import TextPooling
from kerascomp.layers.word_vectors import WordVectors
from kerascomp.model.pooling import pooling_of
from kerascomp.model.schema import Model
from kerascomp.vectors.hashing import POWERS

_BLOCK_WORDS = 256  # unknown words at a time, since each takes far more memory than its vector
_MAX_BLOCKS = 64  # beyond this, blocks grow instead, since each one copies the results before it


@keras.saving.register_keras_serializable(package="kerascomp")
class TextEmbedding(keras.layers.Layer):
    """Maps texts to the vectors [n, d] that `Embedder.embed_texts` gives, with compounds and typos.

    Texts are strings, [n] or [n, 1]. `from_model` builds the layer, and `kerascomp.export_keras` ships a
    model that starts with it.

    Args:
        word_vectors: Answers the words.
        cutter: Finds them.
        pooling: Makes one vector of them.

    Example:
        >>> import kerascomp
        >>> layer = TextEmbedding.from_model(kerascomp.load("sample:de", limit=3000).model)
        >>> layer(tf.constant(["Ein rotes Auto", "Haus"])).shape
        TensorShape([2, 300])
    """

    # As in `TextVectorization`: a `Sequential` without an `Input` takes its input's type from these.
    compute_dtype = variable_dtype = "string"

    def __init__(
        self, word_vectors: WordVectors, cutter: TextCutter, pooling: TextPooling, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.word_vectors, self.cutter, self.pooling = word_vectors, cutter, pooling
        self._pass_on_trainable(self.trainable)
        self.supports_jit = False
        self.built = True

    @classmethod
    @float32_policy()
    def from_model(cls, model: Model, *, trainable: bool = False, **kwargs: Any) -> TextEmbedding:
        """Build the layer with its own copy of a model's weights.

        Args:
            model: An embedder's `model`.
            trainable: Whether `fit` adjusts the table's rows. Nothing else moves, and a compound or a typo
                follows the rows that it is made from.
            **kwargs: Those of any Keras layer, such as `name`.
        """
        if not isinstance(model, Model):
            raise TypeError(f"from_model takes an embedder's .model, not {type(model).__name__}")
        step = pooling_of(model)
        cutter = TextCutter.from_model(model, step.config["endings"])
        pooling = TextPooling.from_step(step, model.final_table)
        if trainable:  # quantised rows have nothing to train
            model = replace(model, table=model.table.decoded())
        return cls(WordVectors.from_model(model), cutter, pooling, trainable=trainable, **kwargs)

    def __call__(self, texts: Any, *args: Any, **kwargs: Any) -> Any:
        # Keras itself converts only arrays of numbers.
        return super().__call__(
            tf.constant(texts, tf.string) if isinstance(texts, list | np.ndarray) else texts, *args, **kwargs
        )

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        _check(texts)
        with inferring(self):
            return self._embed(stream.from_strings(tf.reshape(texts, [-1])), tf.size(texts))

    def embed_code_points(self, texts: tf.Tensor) -> tf.Tensor:
        """Answer texts that are code points padded with zeros, int32 [n, length], as TFLite needs them."""
        return self._embed(stream.from_code_points(texts), tf.shape(texts)[0])

    def _embed(self, codes: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
        words = self.cutter.cut(codes)
        # A term is a distinct word in one text. All other tokens count as the first, which is in no text.
        hashes = masked(words.hashes + tf.cast(words.texts, tf.int64) * POWERS[-1], words.is_kept)
        terms, chosen = _distinct(hashes)
        counts = tf.math.unsorted_segment_sum(tf.ones_like(terms, tf.float32), terms, tf.size(chosen))
        vectors, scales, weights = self._look_up(words, chosen)
        weights *= 1 + tf.math.log(counts)
        return self.pooling.pool(vectors, scales, weights, tf.gather(words.texts, chosen), count)

    def _look_up(self, words: Words, chosen: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor | None, tf.Tensor]:
        """Return the vectors, scales and weights of some words, as `TextPooling.pool` takes them."""
        lookup, keys = self.word_vectors.lookup, tf.gather(words.keys, chosen)
        key_rows = lookup.folded(keys)
        rows = lookup.prefer_exact(tf.gather(words.hashes, chosen), key_rows)
        weights = self.pooling.weigh(keys, key_rows, tf.gather(words.is_letter, chosen))
        guessed: dict[str, tf.Tensor] = {}
        if self.word_vectors.unknown is not None:
            guessed = self._guess(words, chosen, rows)
            rows = guessed["rows"]

        # A gradient flows only from here on, as in `WordVectors.finish`.
        vectors = self.word_vectors.known(rows)
        scales = self.pooling.row_scales(rows) if self.pooling.whitens else None
        if guessed:
            vectors += tf.stop_gradient(guessed["vectors"])
        if "scales" in guessed:
            scales += tf.stop_gradient(guessed["scales"])
        return vectors, scales, weights

    def _guess(self, words: Words, chosen: tf.Tensor, rows: tf.Tensor) -> dict[str, tf.Tensor]:
        """Return the `rows` with those of typos filled in, and composed words' `vectors` and `scales`."""
        is_unknown = (rows < 0) & (chosen > 0)  # the first word is a blank

        def guess() -> dict[str, tf.Tensor]:
            terms = places_of(is_unknown)
            unknown = tf.gather(chosen, terms)
            numbers, firsts = _distinct(tf.gather(words.hashes, unknown))
            unknown = tf.gather(unknown, firsts)
            # Words of a like length share a block, so that little of the work is padding.
            order = tf.math.top_k(tf.gather(words.ends - words.starts, unknown), tf.size(unknown)).indices
            answers = self._in_blocks(words, tf.gather(unknown, order))
            places = tf.math.unsorted_segment_sum(counts_before(order >= 0) + 1, order, tf.size(order))
            places = tf.math.unsorted_segment_sum(tf.gather(places, numbers), terms, tf.size(rows))
            found = {name: tf.gather(values, places) for name, values in answers.items()}
            return found | {"rows": tf.maximum(rows, found["rows"])}

        return branch(tf.reduce_any(is_unknown), guess, lambda: self._not_composed(rows))

    def _in_blocks(self, words: Words, unknown: tf.Tensor) -> dict[str, tf.Tensor]:
        """Answer some unknown words, after a first row that stands for all other words."""
        layer, count = self.word_vectors, tf.size(unknown)
        size = tf.maximum(_BLOCK_WORDS, count // _MAX_BLOCKS)

        def add_block(start: tf.Tensor, done: dict[str, tf.Tensor]) -> tuple:
            new = layer.guess(layer.lookup.folding(words.letters(unknown[start : start + size])))
            is_composed = tf.expand_dims(new["rows"] < 0, 1)
            vectors = layer.retrofit(new["vectors"], new["rows"], new["hashes"])
            new["vectors"] = masked(vectors, is_composed)
            if self.pooling.whitens:
                new["scales"] = self.pooling.scales_of(new["vectors"])
            return start + size, {name: tf.concat([done[name], new[name]], axis=0) for name in done}

        first = self._not_composed(tf.constant([-1]))
        shapes = {name: tf.TensorShape([None, *values.shape[1:]]) for name, values in first.items()}
        invariants = (tf.TensorShape([]), shapes)
        return tf.while_loop(lambda start, _: start < count, add_block, (0, first), invariants, 1)[1]

    def _not_composed(self, rows: tf.Tensor) -> dict[str, tf.Tensor]:
        widths = {"vectors": self.word_vectors.table.width} | ({"scales": 2} if self.pooling.whitens else {})
        return {"rows": rows} | {name: tf.zeros([tf.size(rows), width]) for name, width in widths.items()}

    def _pass_on_trainable(self, value: bool) -> None:
        keras.layers.Layer.trainable.fset(self, value)
        for retrofitter in self.word_vectors.retrofitters:
            retrofitter.trainable = False

    trainable = keras.layers.Layer.trainable.setter(_pass_on_trainable)

    def compute_output_spec(self, texts: keras.KerasTensor) -> keras.KerasTensor:
        _check(texts)
        return keras.KerasTensor((texts.shape[0], self.word_vectors.table.width), "float32")

    def get_config(self) -> dict[str, Any]:
        parts = {"cutter": self.cutter.arguments, "pooling": dict(self.pooling.arguments)}
        return super().get_config() | {"word_vectors": self.word_vectors.get_config()} | parts

    @classmethod
    @float32_policy()
    def from_config(cls, config: dict[str, Any]) -> TextEmbedding:
        layers: dict[str, Any] = {
            "word_vectors": WordVectors.from_config(config["word_vectors"]),
            "cutter": TextCutter(**config["cutter"]),
            "pooling": TextPooling(**config["pooling"]),
        }
        return cls(**config | layers)


def _check(texts: tf.Tensor | keras.KerasTensor) -> None:
    shape, dtype = tuple(texts.shape), keras.backend.standardize_dtype(texts.dtype)
    if dtype != "string" or not shape or shape[1:] not in ((), (1,)):
        raise ValueError(
            f"TextEmbedding takes whole texts, as strings [n] or [n, 1], not {dtype} {list(shape)}"
        )


def _distinct(values: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Number the distinct values. Return each value's number, and each number's first place."""
    distinct, numbers = tf.unique(values)
    return numbers, tf.math.unsorted_segment_min(counts_before(numbers >= 0), numbers, tf.size(distinct))
