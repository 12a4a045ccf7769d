"""AuxGAN (Ponti et al. 2018): a network that carries Attract-Repel's result over to all other words."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.directions import unit
from kerascomp.layers.retrofit.tower import Tower
from kerascomp.layers.retrofit.triplets import cosine, whole_batch
from kerascomp.learning.fitting import seeded
from kerascomp.learning.retrofit.methods import attract_repel
from kerascomp.learning.retrofit.methods.replicas import WholeBatchModel
from kerascomp.learning.retrofit.settings import AttractRepel, AuxGan
from kerascomp.learning.retrofit.task import Fit, Task, apply_map, require_pairs, train_map

MARGIN, RIVALS = 1.0, 25


@tf.custom_gradient
def _reverse_gradient(vectors: tf.Tensor) -> Any:
    return tf.identity(vectors), lambda gradient: -gradient


class MarginLoss(keras.losses.Loss):
    """Σ [1 − cos(made, target) + cos(made, other)]₊ over the 25 targets that follow it in the batch."""

    def call(self, places: Any, pairs: Any) -> Any:
        made, targets = pairs[:, 0], pairs[:, 1]
        others = whole_batch(targets)
        following = (tf.cast(places, tf.int32) + tf.range(1, RIVALS + 1)) % tf.shape(others)[0]
        scores = tf.gather(tf.matmul(made, others, transpose_b=True), following, batch_dims=1)
        return tf.reduce_sum(tf.nn.relu(MARGIN - cosine(made, targets)[:, None] + scores), axis=1)


class Adversaries(keras.layers.Layer):
    """Takes (vector, target) [n, 2, d]. One step trains both networks: the critic lowers the GAN loss,
    and the generator, which gets that gradient reversed, raises it."""

    def __init__(self, generator: Tower) -> None:
        super().__init__()
        self.generator, self.critic = generator, keras.Sequential([keras.Input((generator.dimension,))])
        for _ in range(generator.depth):
            self.critic.add(keras.layers.Dense(generator.hidden, "leaky_relu"))
            self.critic.add(keras.layers.Dropout(generator.dropout))
        self.critic.add(keras.layers.Dense(1))
        self.built = True

    def call(self, pairs: tf.Tensor, training: bool = False) -> tf.Tensor:
        made, targets = unit(self.generator(pairs[:, 0], training=training)), pairs[:, 1]
        fake, real = (self.critic(each, training=training) for each in (_reverse_gradient(made), targets))
        self.add_loss(tf.reduce_mean(tf.nn.softplus(fake) + tf.nn.softplus(-real)))
        return tf.stack([made, targets], axis=1)


def train(task: Task, settings: AuxGan) -> Fit:
    """Run Attract-Repel, and learn a map that imitates it for all other words."""
    seen = task.graph.mix(attract=1, similar=1, repel=1, opposed=1).sum(axis=1) > 0
    require_pairs(np.flatnonzero(seen), "synonyms or antonyms")
    targets = attract_repel.train(task, AttractRepel()).targets
    assert targets is not None
    weights = seen * (1 + task.ranks / 3000) ** -0.5
    ids = task.random.choice(len(seen), task.example_count(settings), p=weights / weights.sum())
    places = np.arange(len(ids), dtype=np.float32)[:, None] % settings.batch

    def with_targets(ids: np.ndarray, _: np.random.Generator) -> np.ndarray:
        return np.stack([task.vectors[ids], targets[ids]], axis=1)

    with seeded(task.seed, task.strategy):
        size = task.vectors.shape[1], settings.hidden, settings.depth
        generator = Tower(*size, "leaky_relu", settings.residual, settings.dropout)
        model = WholeBatchModel(Adversaries(generator))
        history = train_map(task, model, MarginLoss(), (ids, places), settings, with_targets)
    return Fit(generator, np.where(seen[:, None], targets, apply_map(generator, task.vectors)), history)
