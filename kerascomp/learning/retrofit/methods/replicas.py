"""A model for losses that look at the whole batch."""

from typing import Any

import keras
import tensorflow as tf


class WholeBatchModel(keras.Model):
    """Wraps a layer that calls `add_loss`, for a compiled `Loss` that calls `whole_batch`.

    Devices share the layer's list of added losses, and take turns at `whole_batch`. Keras reads the list
    after that, when it is another device's, so half of those gradients would be lost.
    """

    def __init__(self, layer: keras.layers.Layer) -> None:
        super().__init__()
        self.layer = layer
        self.built = True

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self.layer(inputs, training=training)

    def compute_loss(self, x: Any, y: Any, y_pred: Any, sample_weight: Any, training: bool) -> tf.Tensor:
        added = sum(self.losses) / tf.distribute.get_strategy().num_replicas_in_sync
        return added + self.loss(y, y_pred)
