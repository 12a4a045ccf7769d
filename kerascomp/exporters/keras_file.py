"""A `.keras` file: a model from strings [n] to vectors, whose one layer is a frozen `WordEmbedding`."""

from pathlib import Path

import keras
import tensorflow as tf

from kerascomp.exporters.checks import Reference, compare, trial_words
from kerascomp.layers.word_embedding import WordEmbedding
from kerascomp.model import Model


def write_keras(model: Model, reference: Reference, path: Path) -> None:
    inputs = keras.Input((), dtype="string", name="words")
    keras.Model(inputs, WordEmbedding.from_model(model, name="embedding")(inputs)).save(path)

    words = trial_words(model.table)
    vectors = keras.saving.load_model(path, safe_mode=True)(tf.constant(words))
    compare({"the Keras model": (vectors.numpy(), reference(words).vectors)})
