"""What the jobs train with: the layers' sparse optimisers, and a schedule for their rate."""

import keras

from kerascomp.layers.optimizers import SparseAdagrad, SparseAdam

__all__ = ["SparseAdagrad", "SparseAdam", "one_cycle"]


def one_cycle(peak: float, steps: int) -> keras.optimizers.schedules.LearningRateSchedule:
    """Return a rate that rises to `peak` in a tenth of the steps, and then falls to zero along a cosine."""
    warmup = max(steps // 10, 1)
    return keras.optimizers.schedules.CosineDecay(
        peak / 10, max(steps - warmup, 1), warmup_target=peak, warmup_steps=warmup
    )
