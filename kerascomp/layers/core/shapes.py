"""Reshaping and masking in few ops, since each op costs a query more than its values do."""

import tensorflow as tf


def column(values: tf.Tensor) -> tf.Tensor:
    """Return `values[:, None]`, which as a slice would become a reshape and a copy."""
    return tf.reshape(values, [-1, 1])


def places_of(mask: tf.Tensor) -> tf.Tensor:
    """Return the indices at which a mask [n] holds."""
    return tf.cast(tf.reshape(tf.where(mask), [-1]), tf.int32)


def masked(values: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Return `tf.where(mask, values, 0)`, which TensorFlow runs several times as slowly."""
    return values * tf.cast(mask, values.dtype)


def counts_before(mask: tf.Tensor) -> tf.Tensor:
    """Return for each place how often a mask [n] holds before it."""
    return tf.cumsum(tf.cast(mask, tf.int32), exclusive=True)
