"""The one training loop: Keras' `fit` with a progress bar, early stopping and a check for NaN."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras
import tensorflow as tf
from tqdm.auto import tqdm

from kerascomp.errors import KerascompError
from kerascomp.layers.backend import isolated

History = dict[str, list[float]]  # each metric's value in each epoch


@contextmanager
def seeded(seed: int, strategy: tf.distribute.Strategy | None = None) -> Iterator[None]:
    """Open the scope in which to build, compile and fit a model, so that a seed repeats a run."""
    with isolated(), (strategy or tf.distribute.get_strategy()).scope():
        keras.utils.set_random_seed(seed)
        yield


def one_cycle(peak: float, steps: int) -> keras.optimizers.schedules.LearningRateSchedule:
    """Return a rate that rises to `peak` in a tenth of the steps, and then falls to zero along a cosine."""
    warmup = max(steps // 10, 1)
    return keras.optimizers.schedules.CosineDecay(
        peak / 10, max(steps - warmup, 1), warmup_target=peak, warmup_steps=warmup
    )


class _Progress(keras.callbacks.Callback):
    def __init__(self, bar: tqdm) -> None:
        super().__init__()
        self.bar = bar

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.done = epoch * self.params["steps"]

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.bar.update(min(batch + 1, self.params["steps"]) + self.done - self.bar.n)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if not math.isfinite(logs["loss"]):
            raise KerascompError(
                f"the loss became {logs['loss']} in epoch {epoch + 1}: the learning rate is too high "
                "for these vectors; lower it with --set learning_rate=X"
            )
        self.bar.set_postfix({name: f"{logs[name]:.4g}" for name in ("loss", "val_loss") if name in logs})


def fit(
    model: keras.Model,
    batches: tf.data.Dataset,
    *,
    steps: int,
    epochs: int,
    title: str,
    validation: tf.data.Dataset | None,
    patience: int,
) -> History:
    """Train a compiled model, and return its curves.

    Args:
        batches: Training batches, enough for all epochs.
        steps: How many batches make an epoch.
        epochs: The most that it trains for.
        title: The progress bar's label.
        validation: Batches to score after each epoch. The best epoch's weights are kept.
        patience: With validation, it stops after so many epochs without a gain.
    """
    with tqdm(total=steps * epochs, desc=title, unit="step", disable=None) as bar:
        callbacks = [_Progress(bar)]
        if validation is not None:
            callbacks.append(keras.callbacks.EarlyStopping(patience=patience, restore_best_weights=True))
        history = model.fit(
            batches.prefetch(2),
            steps_per_epoch=steps,
            epochs=epochs,
            validation_data=validation,
            callbacks=callbacks,
            shuffle=False,
            verbose=0,
        )
    return {name: [float(value) for value in values] for name, values in history.history.items()}
