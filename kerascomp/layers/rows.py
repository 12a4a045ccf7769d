"""The lookup table behind every large weight: word vectors, masks, n-grams and retrofitted rows."""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable(package="kerascomp")
class Rows(keras.layers.Layer):
    """Maps ids [...] to rows [..., width]. A negative id gives zeros.

    Unlike `keras.layers.Embedding` it reads only the rows asked for, even after a sparse update, so
    with `SparseAdam` or `SparseAdagrad` a training step costs the same for any `count`.
    """

    def __init__(self, count: int, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.count, self.width = count, width
        # An empty table keeps one row, which negative ids read and discard.
        self.rows = self.add_weight(
            name="rows", shape=(max(count, 1), width), initializer="zeros", autocast=False
        )
        self.built = True

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        rows = self.gather(tf.maximum(ids, 0))
        return rows * tf.cast(ids >= 0, rows.dtype)[..., None]

    def gather(self, ids: tf.Tensor) -> tf.Tensor:
        """The rows of ids that are known to be valid."""
        return tf.gather(self.rows.value, ids)

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return (*input_shape, self.width)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"count": self.count, "width": self.width}
