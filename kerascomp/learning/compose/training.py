"""Fitting a composer's weights: parts by gradient descent, and n-grams by ridge regression."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy.optimize import minimize

from kerascomp.layers.composers import Composer, Hybrid, for_method
from kerascomp.layers.composers.base import Parts
from kerascomp.layers.core.directions import unit
from kerascomp.layers.optimizers import SparseAdagrad, SparseAdam
from kerascomp.layers.unknown.scaling import Scaling
from kerascomp.learning.compose.examples import TrainingWords
from kerascomp.learning.compose.ngrams import LetterFit
from kerascomp.learning.compose.preparation import Task, word_codes
from kerascomp.learning.compose.settings import HybridSettings, Settings, SpellingSettings
from kerascomp.learning.fitting import History, fit, one_cycle

STEPS_AT_ONCE = 16
_GATE_STEPS = 40
_PULL = 0.14  # times the held-out distance; chosen on every third of the English and German withheld words
_MIN_STEPS = 32  # in an epoch, so that a short list is still learned


def fit_composer(task: Task, settings: Settings) -> tuple[Composer, Settings, History]:
    """Return a fitted composer, the settings that were used for it, and its training curves."""
    if isinstance(settings, HybridSettings):
        return _fit_hybrid(task, settings)
    if isinstance(settings, SpellingSettings):
        bag = LetterFit(task).solve()
        composer = _new_composer(task, settings)
        composer.bag.fill(bag)
        return composer, settings, {}
    composer = _new_composer(task, settings)
    return composer, settings, _fit_parts(task, composer, settings)


def _fit_hybrid(task: Task, settings: HybridSettings) -> tuple[Composer, Settings, History]:
    """Fit the letters, the parts and the gate in turn, or the n-grams would leave the parts nothing."""
    letters, some = LetterFit(task), task.examples.teaches_parts
    settings, bag = settings.sized_for(int(some.sum()), letters.distance), letters.solve()
    hybrid = _new_composer(task, settings)
    hybrid.origin.assign(task.features.scaling.origin)
    hybrid.letters.bag.fill(bag)
    del letters, bag
    for_parts = replace(task, examples=task.examples[some], held_out=task.held_out[some])
    history = _fit_parts(for_parts, hybrid.network, settings)
    _fit_gate(task, hybrid)
    return hybrid, settings, history


def _new_composer(task: Task, settings: Settings) -> Any:
    kind, sizes = for_method(task.method), task.features.settings
    options = {name: getattr(settings, name) for name in ("paper", *kind.OPTIONS) if hasattr(settings, name)}
    counts = {name: sizes[name] for name in ("modifiers", "heads", "grams") if name in sizes}
    return kind(sizes["dimension"], **options | counts)


def _batcher(task: Task, examples: TrainingWords) -> Callable[[tf.Tensor], tuple[Parts, tf.Tensor]]:
    """Return a function from examples' numbers to a composer's inputs, less n-grams, and its targets."""
    members = [task.features.to_rows(words) for words in (examples.modifier, examples.head, examples.whole)]
    columns = {name: tf.constant(values) for name, values in task.part_inputs(examples).items()}

    def batch(chosen: tf.Tensor) -> tuple[Parts, tf.Tensor]:
        rows = tf.concat([tf.gather(rows, chosen) for rows in members], axis=0)
        u, v, target = tf.split(task.features.scaling(task.vectors_of(rows)), 3)
        parts = {name: tf.gather(values, chosen) for name, values in columns.items()}
        return parts | {"modifier": u, "head": v}, target

    return batch


class Trainer(keras.Model):
    """A composer with its loss: squared error for the paper's training, and otherwise cosine distance."""

    def __init__(self, composer: Composer, scaling: Scaling) -> None:
        super().__init__()
        self.composer, self.scaling = composer, scaling
        self.built = True

    def call(self, parts: Parts, training: bool = False) -> tf.Tensor:
        return self.composer(parts, training=training)

    def compute_loss(self, x: Any, y: Any, y_pred: Any, sample_weight: Any, training: bool) -> tf.Tensor:
        if self.composer.paper:
            return tf.reduce_mean(tf.square(y - y_pred))
        return 1 + tf.reduce_mean(
            keras.losses.cosine_similarity(self.scaling.undo(y), self.scaling.undo(y_pred))
        )


def _fit_parts(task: Task, composer: Composer, settings: Settings) -> History:
    """Train a composer of parts on the task's examples that are not held out, and return its curves."""
    if not composer.trainable_weights:
        return {}
    examples, held_out, seed = task.examples, task.held_out, task.seed
    batch = _batcher(task, examples)
    training, validation = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    size = settings.batch if settings.paper else min(settings.batch, max(32, len(training) // 64))
    steps = max(math.ceil(len(training) / size / STEPS_AT_ONCE) * STEPS_AT_ONCE, _MIN_STEPS)
    epochs = settings.epochs_for(len(examples))
    orders = tf.data.Dataset.random(seed).map(
        lambda order: tf.random.experimental.stateless_shuffle(training, [order, seed])
    )
    checks = tf.data.Dataset.from_tensor_slices(validation).batch(size).map(batch) if held_out.any() else None

    if settings.paper:
        optimizer = SparseAdagrad(settings.learning_rate, initial_accumulator_value=0.0, epsilon=1e-20)
    else:
        rate = one_cycle(settings.learning_rate, steps * epochs)
        optimizer = SparseAdam(rate, settings.table_factor, dense_decay=0.05, caution=20)
    model = Trainer(composer, task.features.scaling)
    # Several steps a call save Python's overhead, but fail under a distribution strategy.
    model.compile(optimizer, steps_per_execution=1 if tf.distribute.has_strategy() else STEPS_AT_ONCE)
    return fit(
        model,
        orders.rebatch(size).map(batch),
        steps=steps,
        epochs=epochs,
        title=task.method,
        validation=checks,
        patience=settings.patience,
    )


def _fit_gate(task: Task, hybrid: Hybrid) -> None:
    """Let held-out words decide when to trust the parts and when the letters, and how far to trust either."""
    examples, keys = task.examples[task.held_out], task.keys
    if not len(examples):
        return
    parts, targets = _batcher(task, examples)(tf.range(len(examples)))
    parts["grams"] = task.features.grams(
        word_codes([keys[word] for word in examples.whole]), parts["capital"] > 0
    )
    from_parts, from_letters, clues = hybrid.evidence(parts)
    targets = unit(targets + hybrid.origin)

    def distance(values: np.ndarray) -> tuple[float, np.ndarray]:
        gate = tf.constant(values[:, None], tf.float32)
        with tf.GradientTape() as tape:
            tape.watch(gate)
            cosines = tf.reduce_sum(targets * unit(hybrid.blend(from_parts, from_letters, clues, gate)))
            loss = 0.01 * tf.reduce_sum(gate**2) - cosines  # the penalty only matters for a few dozen words
        return float(loss), tape.gradient(loss, gate).numpy().ravel().astype(np.float64)

    start = np.zeros(hybrid.gate.shape[0])
    best = minimize(distance, start, jac=True, method="L-BFGS-B", options={"maxfun": _GATE_STEPS})
    hybrid.gate.assign(best.x[:, None])
    hybrid.options["pull"] = round(_PULL * max(1 + float(best.fun) / len(examples), 0), 3)
