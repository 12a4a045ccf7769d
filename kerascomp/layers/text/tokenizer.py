"""Cuts texts into words."""

from typing import Any

import keras
import tensorflow as tf

_RUN = r"(?:\pN[.,]\pN|[\pL\pM\pN])+"  # letters, accents and digits; 1,5 and 3.0 stay whole
_WORD = rf"{_RUN}(?:[-_]{_RUN})*"


@keras.saving.register_keras_serializable(package="kerascomp")
class Tokenizer(keras.layers.Layer):
    """Maps strings [n] to their words, ragged [n, None].

    A word is a run of letters and digits, with any hyphens or underscores inside it. Everything else
    separates words. It has no model, so it cannot keep `C++` or `don't` whole, as `TextEmbedding` does.

    Args:
        **kwargs: Those of any Keras layer, such as `name`.

    Example:
        >>> Tokenizer()(tf.constant(["E-Bike (28,5 Zoll)"])).to_list()
        [[b'E-Bike', b'28,5', b'Zoll']]
    """

    # As in `TextVectorization`: a `Sequential` without an `Input` takes its input's type from these.
    compute_dtype = variable_dtype = "string"

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False

    def call(self, texts: tf.Tensor) -> tf.RaggedTensor:
        # \C is any byte, so that invalid UTF-8 separates words too.
        return tf.strings.split(tf.strings.regex_replace(texts, rf"({_WORD})|\C", r"\1 "))

    def compute_output_spec(self, texts: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((*texts.shape, None), "string", ragged=True)
