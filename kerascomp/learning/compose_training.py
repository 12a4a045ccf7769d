"""Fitting a composer's weights through tf.data."""

import math
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy.optimize import minimize

from kerascomp.compounds.examples import Examples
from kerascomp.layers.composers import Hybrid, Spelling
from kerascomp.layers.composers.base import Parts
from kerascomp.layers.composers.spelling import PADDING
from kerascomp.layers.tower import unit
from kerascomp.layers.unknown import UnknownWords
from kerascomp.learning.compose_setup import over_words
from kerascomp.learning.fitting import fit
from kerascomp.learning.optimizers import SparseAdagrad, SparseAdam, one_cycle

Batcher = Callable[[tf.Tensor], tuple[Parts, tf.Tensor]]
_STEPS_AT_ONCE = 16
_MIN_STEPS = 32  # in an epoch, so that a short list is still learned


def _batcher(layer: UnknownWords, examples: Examples, keys: list[str]) -> Batcher:
    """A function from examples' numbers to the composer's inputs and its scaled targets."""
    whole, modifier, head = map(layer.to_rows, (examples.whole, examples.modifier, examples.head))
    columns = layer.part_ids(modifier, head, examples.is_simple)
    if layer.spells:

        def ragged_grams(codes: np.ndarray, capital: np.ndarray) -> tf.RaggedTensor:
            grams = layer.grams(codes, capital)
            return tf.ragged.boolean_mask(grams, grams != PADDING)

        capitals = tf.gather(layer.capitals.value, whole).numpy() > 0
        columns["teaches_parts"] = tf.constant(examples.teaches_parts, tf.float32)
        columns["capital"] = tf.constant(capitals, tf.float32)
        grams = tf.concat(
            list(over_words(ragged_grams, [keys[word] for word in examples.whole], capitals)), 0
        )

    def batch(chosen: tf.Tensor) -> tuple[Parts, tf.Tensor]:
        rows = tf.concat([tf.gather(rows, chosen) for rows in (modifier, head, whole)], axis=0)
        u, v, target = tf.split(layer.scaling(layer.vectors_of(rows)), 3)
        parts = {"modifier": u, "head": v} | {
            name: tf.gather(values, chosen) for name, values in columns.items()
        }
        if layer.spells:
            parts["grams"] = tf.pad(
                tf.gather(grams, chosen).to_tensor(PADDING), [[0, 0], [0, 1]], constant_values=PADDING
            )
        return parts, target

    return batch


class Trainer(keras.Model):
    """A composer with its loss: squared error for the paper's training, and otherwise cosine distance."""

    def __init__(self, layer: UnknownWords) -> None:
        super().__init__()
        self.composer, self.scaling = layer.composer, layer.scaling
        self.built = True

    def call(self, parts: Parts, training: bool = False) -> Any:
        if training and isinstance(self.composer, Hybrid):
            # Each half must stand alone, or the n-grams would leave the parts nothing to learn.
            some = {name: values[parts["teaches_parts"] > 0] for name, values in parts.items()}
            return [self.composer.from_parts(some, training), self.composer.bag(parts["grams"])]
        return self.composer(parts, training=training)

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> tf.Tensor:
        if isinstance(y_pred, list):
            total = self._error(y[x["teaches_parts"] > 0], y_pred[0]) + self._error(
                y, y_pred[1], letters=True
            )
        else:
            total = self._error(y, y_pred, letters=training and isinstance(self.composer, Spelling))
        return total / tf.cast(tf.shape(y)[0], tf.float32)

    def _error(self, target: tf.Tensor, prediction: tf.Tensor, letters: bool = False) -> tf.Tensor:
        if self.composer.paper:
            return tf.reduce_sum(tf.square(target - prediction)) / self.composer.dimension
        distances = 1 - tf.reduce_sum(
            self.scaling.direction(target) * self.scaling.direction(prediction), axis=1
        )
        # A word whose spelling says little (a name, an idiom) should not spoil its n-grams for the others.
        return tf.reduce_sum(0.1 * tf.math.log1p(distances / 0.1) if letters else distances)


def train(
    layer: UnknownWords, examples: Examples, keys: list[str], held_out: np.ndarray, settings: Any, seed: int
) -> dict[str, list[float]]:
    """Train the composer on the examples that are not held out, and return its curves."""
    if not layer.composer.trainable_weights:
        return {}
    batch = _batcher(layer, examples, keys)
    training, validation = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    size = settings.batch if settings.paper else min(settings.batch, max(32, len(training) // 64))
    steps = max(math.ceil(len(training) / size / _STEPS_AT_ONCE) * _STEPS_AT_ONCE, _MIN_STEPS)
    epochs = settings.epochs_for(int(examples.teaches_parts.sum()))
    orders = tf.data.Dataset.random(seed).map(
        lambda order: tf.random.experimental.stateless_shuffle(training, [order, seed])
    )
    checks, callbacks = None, []
    if len(validation):
        checks = tf.data.Dataset.from_tensor_slices(validation).batch(size).map(batch)
        if isinstance(layer.composer, Hybrid):
            held = batch(tf.constant(validation))
            callbacks.append(
                keras.callbacks.LambdaCallback(on_test_begin=lambda _: _fit_gate(layer.composer, *held))
            )

    if settings.paper:
        optimizer = SparseAdagrad(settings.learning_rate, initial_accumulator_value=0.0, epsilon=1e-20)
    else:
        rate = one_cycle(settings.learning_rate, steps * epochs)
        optimizer = SparseAdam(rate, settings.table_factor, dense_decay=0.05, caution=20)
    model = Trainer(layer)
    # Several steps a call save Python's overhead, but fail under a distribution strategy.
    model.compile(optimizer, steps_per_execution=1 if tf.distribute.has_strategy() else _STEPS_AT_ONCE)
    return fit(
        model,
        orders.rebatch(size).map(batch),
        steps=steps,
        epochs=epochs,
        title=layer.settings["method"],
        validation=checks,
        patience=settings.patience,
        callbacks=callbacks,
    )


def _fit_gate(hybrid: Hybrid, parts: Parts, targets: tf.Tensor) -> None:
    """Let held-out words decide when to trust the parts and when the letters."""
    from_parts, from_letters, clues = hybrid.evidence(parts)
    targets = unit(targets + hybrid.origin)

    def distance(values: np.ndarray) -> tuple[float, np.ndarray]:
        gate = tf.constant(values[:, None], tf.float32)
        with tf.GradientTape() as tape:
            tape.watch(gate)
            cosines = tf.reduce_sum(targets * unit(hybrid.blend(from_parts, from_letters, clues, gate)))
            loss = 0.01 * tf.reduce_sum(gate**2) - cosines  # the penalty only matters for a few dozen words
        return float(loss), tape.gradient(loss, gate).numpy().ravel().astype(np.float64)

    start = hybrid.gate.numpy().ravel()
    hybrid.gate.assign(
        minimize(distance, start, jac=True, method="L-BFGS-B", options={"maxfun": 15}).x[:, None]
    )
