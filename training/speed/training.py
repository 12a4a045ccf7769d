"""A training step of Wmask, against the same model on Keras' own `Embedding` and `Adagrad`."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers import SparseAdagrad, Wmask
from kerascomp.learning.compose.training import STEPS_AT_ONCE
from training.measuring import Cost, typical_cost
from training.speed.bench import Bench, Lines, Size, versus

_MASKS = {"small": 1000, "large": 12_000}
_BATCH, _STEPS, _DIMENSION = 100, 320, 300


def measure(bench: Bench, size: Size) -> Lines:
    masks = _MASKS[size]

    def stock(parts: dict) -> keras.KerasTensor:
        masked = [
            parts[role] * keras.layers.Embedding(masks, _DIMENSION, "ones")(parts[f"{role}_id"])
            for role in ("modifier", "head")
        ]
        return keras.layers.Dense(_DIMENSION, "tanh", use_bias=False)(keras.ops.concatenate(masked, axis=1))

    ours = _cost(Wmask(_DIMENSION, modifiers=masks, heads=masks), SparseAdagrad(0.1), masks)
    theirs = _cost(stock, keras.optimizers.Adagrad(0.1), masks)
    work = f"{_STEPS} Wmask steps of {_BATCH}, {masks:,}-word tables"
    yield versus(work, "Embedding and Adagrad", ours, theirs, 5 if size == "large" else None)


def _cost(compose: Callable, optimizer: keras.Optimizer, masks: int) -> Cost:
    random, count = np.random.default_rng(0), _BATCH * _STEPS
    modifiers, heads, targets = random.standard_normal((3, count, _DIMENSION), np.float32) / _DIMENSION**0.5
    modifier_ids, head_ids = random.integers(masks, size=(2, count), dtype=np.int32)
    parts = {"modifier": modifiers, "head": heads, "modifier_id": modifier_ids, "head_id": head_ids}
    batches = tf.data.Dataset.from_tensor_slices((parts, targets)).batch(_BATCH).cache()
    inputs = {
        name: keras.Input(part.shape[1:], dtype=part.dtype.name, name=name) for name, part in parts.items()
    }
    model = keras.Model(inputs, compose(inputs))
    model.compile(optimizer, "mse", jit_compile=False, steps_per_execution=STEPS_AT_ONCE)
    batches.reduce(0, lambda done, _: done + 1)  # fills the cache
    model.fit(batches.take(2 * STEPS_AT_ONCE), verbose=0, shuffle=False)  # traces the step
    return typical_cost(lambda: model.fit(batches, verbose=0, shuffle=False))
