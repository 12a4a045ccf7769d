"""Optimisers that touch only the table rows that a batch used."""

from typing import Any

import keras
import tensorflow as tf


def _summed(gradient: tf.IndexedSlices) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the distinct ids and their gradients. Adagrad squares the sum, so repeats are added first."""
    ids, positions = tf.unique(gradient.indices)
    return ids, tf.math.unsorted_segment_sum(gradient.values, positions, tf.size(ids))


@keras.saving.register_keras_serializable(package="kerascomp")
class SparseAdagrad(keras.optimizers.Adagrad):
    """Keras' Adagrad, with the same result, at a cost that does not grow with a table's size.

    It takes the arguments of `keras.optimizers.Adagrad`.

    Example:
        >>> keras.Sequential([keras.layers.Dense(1)]).compile(SparseAdagrad(0.02), "mse")
    """

    initial_accumulator_value: float

    def build(self, variables: list[keras.Variable]) -> None:
        # The fused ops below have no epsilon of their own, so the accumulators start that much higher.
        start = self.initial_accumulator_value
        self.initial_accumulator_value = start + self.epsilon
        super().build(variables)
        self.initial_accumulator_value = start

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        accumulator = self._accumulators[self._get_variable_index(variable)].value
        state = {"var": variable.handle, "accum": accumulator.handle, "lr": learning_rate}
        if isinstance(gradient, tf.IndexedSlices):
            ids, rows = _summed(gradient)
            tf.raw_ops.ResourceSparseApplyAdagrad(**state, grad=rows, indices=ids)
        else:
            tf.raw_ops.ResourceApplyAdagrad(**state, grad=gradient)


@keras.saving.register_keras_serializable(package="kerascomp")
class SparseAdam(keras.optimizers.Optimizer):
    """AdamW for dense weights, and Adagrad with one accumulator a row for the tables of `Rows` layers.

    Args:
        learning_rate: A number or a schedule, for the dense weights.
        table_factor: A table's rate is this many times the learning rate, and follows the same schedule.
            Leave it at 1 to fine-tune vectors; a table that starts from nothing wants more.
        dense_decay: AdamW's weight decay. Tables have none, since it would touch every row.
        caution: A prior count: each row learns as if it had already been seen this many times, so that
            rare rows do not memorise their examples.

    Example:
        >>> keras.Sequential([keras.layers.Dense(1)]).compile(SparseAdam(0.002), "mse")
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        table_factor: float = 1.0,
        dense_decay: float = 0.0,
        caution: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.table_factor, self.dense_decay, self.caution = table_factor, dense_decay, caution

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._means, self._squares = [], []
        for variable in variables:
            table = variable.name == "rows"
            self._means.append(self.add_variable(() if table else variable.shape))
            self._squares.append(self.add_variable((variable.shape[0], 1) if table else variable.shape))

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        mean, square = self._means[index], self._squares[index]
        if self._trainable_variables[index].name == "rows":
            if not isinstance(gradient, tf.IndexedSlices):
                gradient = tf.IndexedSlices(gradient, tf.range(variable.shape[0]))
            ids, rows = _summed(gradient)
            new = tf.reduce_mean(tf.square(rows), axis=1, keepdims=True)
            squares = tf.gather(square.value, ids) + new
            square.value.scatter_update(tf.IndexedSlices(squares, ids))
            seen = squares + self.caution * tf.reduce_mean(new) + 1e-16
            rate = learning_rate * self.table_factor * tf.math.rsqrt(seen)
            self.assign_sub(variable, tf.IndexedSlices(rows * rate, ids))
            return
        gradient = tf.convert_to_tensor(gradient)
        steps = tf.cast(self.iterations + 1, tf.float32)
        rate = learning_rate * tf.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
        self.assign_add(mean, (gradient - mean) * 0.1)
        self.assign_add(square, (tf.square(gradient) - square) * 0.001)
        step = mean * tf.math.rsqrt(square + 1e-16) * rate
        self.assign_sub(variable, step + variable * (learning_rate * self.dense_decay))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "table_factor": self.table_factor,
            "dense_decay": self.dense_decay,
            "caution": self.caution,
        }
