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
    return branch(
        tf.reduce_any(mask), lambda: on_some_rows(mask, function, inputs, defaults), lambda: defaults
    )


def on_some_rows(
    mask: tf.Tensor, function: Callable[..., Any], inputs: list[tf.Tensor], defaults: Any
) -> Any:
    """Do what `on_rows` does without its branch, for a mask that is known to hold somewhere."""
    chosen = tf.reshape(tf.where(mask), [-1])
    results = function(*(tf.gather(tensor, chosen) for tensor in inputs))
    places = tf.maximum(tf.cumsum(tf.cast(mask, tf.int32)) - 1, 0)
    # Unlike `tf.where`, `Select` chooses whole rows.
    return tf.nest.map_structure(
        lambda result, default: tf.raw_ops.Select(condition=mask, x=tf.gather(result, places), y=default),
        results,
        defaults,
    )
