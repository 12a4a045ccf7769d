"""Running the costly part of a graph only on the words that need it."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def branch(condition: tf.Tensor, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    """`tf.cond`, traced so that it stays one op. Otherwise every op of a skipped branch is still visited."""
    with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        return tf.cond(condition, then, otherwise)


def on_rows(mask: tf.Tensor, function: Callable[..., Any], inputs: list[tf.Tensor], defaults: Any) -> Any:
    """Return `defaults`, with the rows where `mask` holds replaced by `function(*inputs)` on those alone.

    `defaults` is a tensor or a nest of them. The function never sees an empty batch, which TFLite dislikes.
    """

    def run() -> Any:
        chosen = tf.where(mask)[:, 0]
        results = function(*(tf.gather(tensor, chosen) for tensor in inputs))
        flags = tf.cast(mask, tf.int32)
        places = tf.where(mask, tf.cumsum(flags) - 1, tf.reduce_sum(flags) + tf.range(tf.size(flags)))
        return tf.nest.map_structure(
            lambda result, default: tf.gather(tf.concat([result, default], axis=0), places), results, defaults
        )

    return branch(tf.reduce_any(mask), run, lambda: defaults)
