"""The triplet network of Shah et al. 2020, its loss, and our contrastive loss for the same network."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from kerascomp.layers.core.directions import unit


def cosine(first: Any, second: Any) -> Any:
    """Return the cosines of unit vectors, along the last axis."""
    return ops.sum(first * second, axis=-1)


@keras.saving.register_keras_serializable(package="kerascomp")
class TripletNetwork(keras.layers.Layer):
    """Sends anchor, positive and negative, [n, 3, d], through one shared tower, and gives unit vectors.

    It adds the vector-space regularisation to the model's loss, averaged over the batch:

        vsr · Σ over the three words of (1 − cos(x, T(x)))

    Args:
        tower: The layer T, from vectors [..., d] to vectors [..., d].
        vsr: The weight of the regularisation.

    Example:
        >>> from kerascomp.layers import Tower
        >>> model = keras.Sequential([TripletNetwork(Tower(4, hidden=8), vsr=0.1)])
        >>> model.compile("adam", TripletLoss())
        >>> tuple(model(ops.ones((2, 3, 4))).shape)
        (2, 3, 4)
    """

    def __init__(self, tower: keras.layers.Layer, vsr: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32"} | kwargs)
        self.tower, self.vsr = tower, vsr

    def build(self, input_shape: tuple) -> None:
        if not self.tower.built:
            self.tower.build(input_shape)

    def call(self, triplets: Any, training: bool = False) -> Any:
        moved = unit(self.tower(triplets, training=training))
        if self.vsr:
            self.add_loss(self.vsr * ops.mean(ops.sum(1 - cosine(unit(triplets), moved), axis=1)))
        return moved

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return self.tower.compute_output_shape(input_shape)

    def get_config(self) -> dict[str, Any]:
        tower = keras.saving.serialize_keras_object(self.tower)
        return super().get_config() | {"tower": tower, "vsr": self.vsr}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> TripletNetwork:
        return cls(**config | {"tower": keras.saving.deserialize_keras_object(config["tower"])})


@keras.saving.register_keras_serializable(package="kerascomp")
class TripletLoss(keras.losses.Loss):
    """max(0, margin + d(anchor, positive) − d(anchor, negative)), with d the cosine distance.

    The targets are the margins, one for each example.

    Example:
        >>> anchor, positive, negative = [1.0, 0.0], [0.0, 1.0], [1.0, 0.0]
        >>> float(TripletLoss()(ops.array([0.5]), ops.array([[anchor, positive, negative]])))
        1.5
    """

    def call(self, margins: Any, triplets: Any) -> Any:
        anchor, positive, negative = ops.unstack(triplets, 3, axis=1)
        return ops.relu(ops.reshape(margins, (-1,)) - cosine(anchor, positive) + cosine(anchor, negative))


def whole_batch(vectors: tf.Tensor) -> tf.Tensor:
    """Gather every device's share of a batch, so that in-batch negatives do not depend on their number."""
    context = tf.distribute.get_replica_context()
    return context.all_gather(vectors, axis=0) if context and context.num_replicas_in_sync > 1 else vectors


@keras.saving.register_keras_serializable(package="kerascomp")
class ContrastiveLoss(keras.losses.Loss):
    """Anchor and positive must pick each other out of the batch, and the negative must stay away.

    (softmax loss from anchors to positives + the reverse) / 2,  on cosines / temperature
    + repel · max(0, cos(anchor, negative))                             for an antonym (target 1)
    + max(0, margin + cos(anchor, negative) − cos(anchor, positive))    for any other (target 0)

    Args:
        temperature: Divides the cosines in the softmax.
        repel: The weight of an antonym's term.
        margin: By how much the positive must be nearer than any other negative.

    Example:
        >>> word, antonym = [1.0, 0.0], [1.0, 0.0]
        >>> round(float(ContrastiveLoss(repel=16)(ops.array([1.0]), ops.array([[word, word, antonym]]))), 3)
        16.0
    """

    def __init__(self, temperature: float = 0.07, repel: float = 16.0, margin: float = 0.4, **kwargs: Any):
        super().__init__(**kwargs)
        self.temperature, self.repel, self.margin = temperature, repel, margin

    def call(self, is_antonym: Any, triplets: Any) -> Any:
        anchor, positive, negative = ops.unstack(triplets, 3, axis=1)
        near, far = cosine(anchor, positive), cosine(anchor, negative)
        forward = ops.logsumexp(anchor @ ops.transpose(whole_batch(positive)) / self.temperature, axis=1)
        backward = ops.logsumexp(positive @ ops.transpose(whole_batch(anchor)) / self.temperature, axis=1)
        hinge = ops.where(
            ops.reshape(is_antonym, (-1,)) > 0, self.repel * ops.relu(far), ops.relu(self.margin + far - near)
        )
        return (forward + backward) / 2 - near / self.temperature + hinge

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            name: getattr(self, name) for name in ("temperature", "repel", "margin")
        }
