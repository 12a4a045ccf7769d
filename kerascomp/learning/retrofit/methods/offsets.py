"""Free vectors for the lexicon's own words."""

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.directions import unit
from kerascomp.layers.core.rows import Rows


class Offsets(keras.layers.Layer):
    """Maps entries to trainable vectors, and adds pull · mean(1 − cos(vector, start)) to the loss.

    Args:
        start: float32 [entries, dimension]: where the vectors begin, with length 1.
        pull: How strongly they are held there.
    """

    def __init__(self, start: np.ndarray, pull: float) -> None:
        super().__init__()
        self.start = Rows(*start.shape, trainable=False).fill(start)
        self.offsets, self.pull = Rows(*start.shape), pull
        self.built = True

    def call(self, ids: tf.Tensor, training: bool = False) -> tf.Tensor:
        ids = tf.cast(ids, tf.int32)  # under a strategy, Keras first tries the layer on a mean of batches
        start = self.start.gather(ids)
        vectors = start + self.offsets.gather(ids)
        # This form of 1 − cos has no gradient at all at the start. Adagrad would scale a rounding error
        # there up to a full step, in a direction that depends on the processor.
        distances = tf.reduce_sum((unit(vectors) - unit(start)) ** 2, axis=-1) / 2
        self.add_loss(self.pull * tf.reduce_mean(distances))
        return vectors

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return self.start.compute_output_shape(input_shape)

    def result(self) -> np.ndarray:
        """Return every entry's trained vector."""
        return self.start.rows.numpy() + self.offsets.rows.numpy()
