"""A model with string input, for use inside other Keras models."""

from dataclasses import replace
from typing import Any

import keras
import tensorflow as tf

from kerascomp.layers.core.inferring import inferring
from kerascomp.layers.word_vectors import WordVectors
from kerascomp.model.schema import Model
from kerascomp.vectors.hashing import MAX_WORD_LENGTH

_USUAL_LENGTH = 48


@keras.saving.register_keras_serializable(package="kerascomp")
class WordEmbedding(keras.layers.Layer):
    """Maps words, as strings [...], to the vectors [..., d] that `Embedder.embed` gives.

    A missing word gives zeros. The empty string is padding and is masked. A ragged batch comes out
    padded and masked, which is what Keras' pooling, recurrent and attention layers take. A text without
    words keeps one zero vector unmasked, since those layers divide by the number of words.

    Args:
        word_vectors: The model, as a layer on code points. `from_model` builds it.

    Example:
        >>> import kerascomp
        >>> words = WordEmbedding.from_model(kerascomp.load("sample:de").model)
        >>> words(tf.ragged.constant([["rotes", "Sofa"], ["Tisch"]])).shape
        TensorShape([2, 2, 300])
    """

    def __init__(self, word_vectors: WordVectors, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.word_vectors = word_vectors
        self.word_vectors.trainable = self.trainable
        self.supports_jit = False
        self.built = True

    @classmethod
    def from_model(cls, model: Model, *, trainable: bool = False, **kwargs: Any) -> WordEmbedding:
        """Build the layer with its own copy of a model's weights.

        Args:
            model: An embedder's `model`.
            trainable: Whether `fit` adjusts the table and the retrofitters. The composer stays as it is,
                and a composed word follows its parts' rows.
            **kwargs: Those of any Keras layer, such as `name`.
        """
        if trainable:  # quantised rows have nothing to train
            model = replace(model, table=model.table.decoded())
        return cls(WordVectors.from_model(model), trainable=trainable, **kwargs)

    # As in `TextVectorization`: a `Sequential` without an `Input` takes its input's type from these.
    compute_dtype = variable_dtype = "string"

    def call(self, words: tf.Tensor | tf.RaggedTensor) -> tf.Tensor:
        words = _padded(words)
        with inferring(self):
            vectors = self.look_up(tf.reshape(words, [-1]))["vectors"]
        return tf.reshape(vectors, tf.concat([tf.shape(words), [self.word_vectors.table.width]], axis=0))

    def look_up(self, words: tf.Tensor) -> dict[str, tf.Tensor]:
        """Return what `WordVectors` gives, for strings [n]."""
        distinct, places = tf.unique(words)
        codes = decode(distinct)
        # Long words get a second pass, so that one of them does not pad all the others to its length.
        passes = tf.cast(codes.row_lengths() > _USUAL_LENGTH, tf.int32)
        last = tf.reduce_max(tf.pad(passes, [[0, 1]]))

        def fill(number: tf.Tensor, found: dict[str, tf.Tensor]) -> tuple:
            chosen = tf.where(tf.equal(passes, number))
            new = self.word_vectors.find(tf.gather(codes, chosen[:, 0]).to_tensor())
            return number + 1, {k: tf.tensor_scatter_nd_update(found[k], chosen, new[k]) for k in found}

        count = tf.size(distinct)
        empty = {name: tf.zeros([count], tf.int32) for name in ("source", "rows")}
        empty["hashes"] = tf.zeros([count], tf.int64)
        empty["vectors"] = tf.zeros([count, self.word_vectors.table.width])
        _, found = tf.while_loop(lambda number, _: number <= last, fill, (0, empty))
        return {name: tf.gather(values, places) for name, values in self.word_vectors.finish(found).items()}

    def compute_mask(self, words: Any, previous_mask: Any = None) -> Any:
        if isinstance(words, keras.KerasTensor):
            return keras.KerasTensor(words.shape, "bool")
        present = tf.not_equal(_padded(words), "")
        if present.shape.rank < 2:
            return present
        first = tf.equal(tf.range(tf.shape(present)[-1]), 0)
        return present | (first & ~tf.reduce_any(present, axis=-1, keepdims=True))

    def compute_output_spec(self, words: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((*words.shape, self.word_vectors.table.width), "float32")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"word_vectors": self.word_vectors.get_config()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> WordEmbedding:
        return cls(**config | {"word_vectors": WordVectors.from_config(config["word_vectors"])})


def decode(words: tf.Tensor) -> tf.RaggedTensor:
    """Return the code points of strings [n]. A word that `is_readable` would refuse gets none."""
    codes = tf.strings.unicode_decode(words, "UTF-8", errors="replace", replacement_char=0)
    # A ragged reduction would take the time of padding every word to the longest.
    zeros = tf.gather(tf.pad(tf.cumsum(tf.cast(codes.values <= 0, tf.int32)), [[1, 0]]), codes.row_splits)
    readable = (codes.row_lengths() <= MAX_WORD_LENGTH) & tf.equal(zeros[1:], zeros[:-1])
    return tf.strings.unicode_decode(tf.where(readable, words, ""), "UTF-8")


def _padded(words: tf.Tensor | tf.RaggedTensor) -> tf.Tensor:
    """Pad a ragged batch with empty strings, to at least one word a text."""
    if not isinstance(words, tf.RaggedTensor):
        return words
    dense = words.to_tensor()
    return tf.pad(dense, [[0, 0]] * (dense.shape.rank - 1) + [[0, tf.maximum(1 - tf.shape(dense)[-1], 0)]])
