"""Fitting a composer's weights through tf.data."""

import math
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy.optimize import minimize

from kerascomp.compounds.examples import Examples
from kerascomp.layers.composers import Hybrid
from kerascomp.layers.composers.base import Parts
from kerascomp.layers.composers.hybrid import X
from kerascomp.layers.grams import gram_hashes
from kerascomp.layers.unknown import UnknownWords
from kerascomp.learning.compose_setup import over_words
from kerascomp.learning.fitting import fit
from kerascomp.learning.optimizers import SparseAdagrad, SparseAdam, one_cycle

Batcher = Callable[[tf.Tensor], tuple[Parts, tf.Tensor]]
_MIN_STEPS = 40  # in an epoch, so that a short list is still learned


def batcher(layer: UnknownWords, examples: Examples, keys: list[str]) -> Batcher:
    """A function from examples' numbers to the composer's inputs and its scaled targets."""
    whole, modifier, head = (
        layer.to_rows(words) for words in (examples.whole, examples.modifier, examples.head)
    )
    ids = layer.part_ids(modifier, head, examples.is_simple)
    if layer.spells:

        def known_grams(codes: np.ndarray, capital: np.ndarray) -> tf.RaggedTensor:
            grams = layer.gram_ids(gram_hashes(codes, layer.settings["gram_sizes"], capital))
            return tf.ragged.boolean_mask(grams, grams >= 0)

        capitals = tf.gather(layer.capitals.value, whole).numpy() > 0
        grams = tf.concat(list(over_words(known_grams, [keys[word] for word in examples.whole], capitals)), 0)

    def batch(chosen: tf.Tensor) -> tuple[Parts, tf.Tensor]:
        rows = tf.concat([tf.gather(rows, chosen) for rows in (modifier, head, whole)], axis=0)
        u, v, target = tf.split(layer.scaling(layer.vectors_of(rows)), 3)
        parts = {"modifier": u, "head": v} | {name: tf.gather(values, chosen) for name, values in ids.items()}
        if layer.spells:
            parts["grams"] = tf.gather(grams, chosen).to_tensor(-1)
        return parts, target

    return batch


class Trainer(keras.Model):
    def __init__(self, composer: keras.layers.Layer) -> None:
        super().__init__()
        self.composer = composer
        self.built = True

    def call(self, parts: Parts, training: bool = False) -> tf.Tensor:
        if training and X.get("aux"):
            linear, wide, spelled = self.composer.terms(parts, training)
            keep = tf.cast(tf.random.uniform((tf.shape(linear)[0], 1)) > X["aux"], tf.float32)
            return linear + wide + spelled * keep
        return self.composer(parts, training=training)


def train(
    layer: UnknownWords, batch: Batcher, held_out: np.ndarray, settings: Any, seed: int
) -> dict[str, list[float]]:
    """Train the composer on the examples that are not held out, and return its curves."""
    if not layer.composer.trainable_weights:
        return {}
    training, validation = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    size = settings.batch if settings.paper else min(settings.batch, max(32, len(training) // 100))
    steps = max(math.ceil(len(training) / size), _MIN_STEPS)
    shuffled = tf.data.Dataset.random(seed).map(
        lambda order: tf.random.experimental.stateless_shuffle(training, [order, seed])
    )
    batches = shuffled.rebatch(size).map(batch)
    checks = (
        tf.data.Dataset.from_tensor_slices(validation).batch(size).map(batch) if len(validation) else None
    )

    model = Trainer(layer.composer)
    if settings.paper:
        optimizer = SparseAdagrad(settings.learning_rate, initial_accumulator_value=0.0, epsilon=1e-20)
        model.compile(optimizer, "mean_squared_error")
    else:
        rate = one_cycle(settings.learning_rate, steps * settings.epochs)
        model.compile(
            SparseAdam(rate, settings.table_factor, dense_decay=X.get("wd", 0.05)), _cosine_loss(layer)
        )
    history = fit(
        model,
        batches,
        steps=steps,
        epochs=settings.epochs,
        title=layer.settings["method"],
        validation=checks,
        patience=settings.patience,
    )
    if isinstance(layer.composer, Hybrid) and len(validation):
        _weigh_terms(layer, *batch(tf.constant(validation)))
    return history


def _cosine_loss(layer: UnknownWords) -> Callable[[tf.Tensor, tf.Tensor], tf.Tensor]:
    """1 − cosine in the table's own space, where users measure it."""

    def loss(target: tf.Tensor, prediction: tf.Tensor) -> tf.Tensor:
        return 1 - tf.reduce_sum(
            layer.scaling.direction(target) * layer.scaling.direction(prediction), axis=1
        )

    return loss


def _weigh_terms(layer: UnknownWords, parts: Parts, targets: tf.Tensor) -> None:
    """Let held-out words decide how far to trust the parts and how far the letters."""
    terms, loss = tf.stack(layer.composer.terms(parts), axis=-1), _cosine_loss(layer)

    def distance(mix: np.ndarray) -> tuple[float, np.ndarray]:
        weights = tf.constant(mix, tf.float32)
        with tf.GradientTape() as tape:
            tape.watch(weights)
            value = tf.reduce_mean(loss(targets, tf.reduce_sum(terms * weights, axis=-1)))
        return float(value), tape.gradient(value, weights).numpy().astype(np.float64)

    layer.composer.mix.assign(minimize(distance, np.ones(3), jac=True, bounds=[(0, 2)] * 3).x)
