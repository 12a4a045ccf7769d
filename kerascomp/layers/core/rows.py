"""The lookup table behind every large weight: word vectors, masks, n-grams and retrofitted rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerascomp.vectors.quantised import Matrix, Quantised, to_int8


@keras.saving.register_keras_serializable(package="kerascomp")
class Rows(keras.layers.Layer):
    """Maps ids [...] to rows [..., width]. A negative id gives zeros.

    Unlike `keras.layers.Embedding` it reads only the rows asked for, even after a sparse update, so
    with `SparseAdam` or `SparseAdagrad` a training step costs the same for any `count`.

    Filled with a `Quantised` matrix, it keeps that matrix's arrays as its weights, and decodes only the
    rows asked for. It then has nothing to train.

    Args:
        count: The number of rows, which start as zeros.
        width: The length of each.

    Example:
        >>> Rows(2, 2).fill(np.eye(2))(tf.constant([1, -1])).numpy().tolist()
        [[0.0, 1.0], [0.0, 0.0]]
    """

    def __init__(self, count: int, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.count, self.width = count, width
        # An empty table keeps one row, which negative ids read and discard.
        self.rows = self.add_weight(
            name="rows", shape=(max(count, 1), width), initializer="zeros", autocast=False
        )
        self.scales: keras.Variable | None = None
        self.stages: list[tuple[int, int]] = []  # as in `Quantised`; empty for plain rows
        self.supports_jit = False  # XLA cannot compile a sparse update
        self.built = True

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        rows = self.gather(tf.maximum(ids, 0))
        return rows * tf.expand_dims(tf.cast(ids >= 0, rows.dtype), -1)

    @property
    def is_quantised(self) -> bool:
        return bool(self.stages)

    def gather(self, ids: tf.Tensor) -> tf.Tensor:
        """Return the rows of ids that are known to be valid."""
        rows = self._from_basis(self._coordinates(tf.reshape(ids, [-1])))
        return rows if ids.shape.rank == 1 else tf.reshape(rows, tf.concat([tf.shape(ids), [self.width]], 0))

    def sum(self, ids: tf.Tensor, groups: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
        """Return [count, width]: for each group, the sum of the rows of its valid ids [n]."""
        # A change of basis is linear, so it is made once for each sum.
        return self._from_basis(tf.math.unsorted_segment_sum(self._coordinates(ids), groups, count))

    def _coordinates(self, ids: tf.Tensor) -> tf.Tensor:
        """Return the rows of ids [n], for quantised ones in terms of their basis."""
        if not self.is_quantised:
            rows = tf.gather(self.rows.value, ids)
            if self.scales is None:
                return rows
            return tf.cast(rows, tf.float32) * tf.gather(self.scales.value, ids)
        assert self.scales is not None
        places = tf.gather(self.places.value, ids)
        total = tf.gather(self.centres.value, tf.cast(tf.gather(self.clusters.value, places), tf.int32))
        for stage, (start, count) in enumerate(self.stages):
            codes = tf.cast(tf.gather(self.codes.value, start + tf.minimum(places, count - 1)), tf.int32)
            pieces = tf.reshape(tf.gather(self.codebooks.value[stage], codes), [-1, self.basis.shape[1]])
            total += pieces * tf.cast(places < count, tf.float32)[:, None] if stage else pieces
        return total * tf.gather(self.scales.value, places)

    def _from_basis(self, rows: tf.Tensor) -> tf.Tensor:
        return tf.matmul(rows, self.basis.value, transpose_b=True) if self.is_quantised else rows

    def fill(self, rows: Matrix) -> Rows:
        """Copy rows [count, width] in, a block at a time to save memory, and return the layer."""
        if isinstance(rows, Quantised):
            for weight in self.weights:
                self._remove(weight.name)
            for name, values in rows.arrays().items():
                setattr(self, name, self._add_fixed(name, values))
            self.stages = rows.stages
            return self
        step = 2**22 // self.width + 1
        for start in range(0, len(rows), step):
            block = tf.constant(rows[start : start + step], self.rows.dtype)
            self.rows.value.scatter_update(tf.IndexedSlices(block, start + tf.range(len(block))))
        return self

    def round_to_int8(self) -> None:
        """Keep a byte for each value and a scale for each row. For export: it ends training."""
        if self.is_quantised:
            return
        codes, scales = to_int8(self.rows.numpy())
        self._remove("rows")
        self.rows = self._add_fixed("rows", codes)
        self.scales = self._add_fixed("scales", scales)

    @contextmanager
    def holding(self, rows: np.ndarray) -> Iterator[None]:
        """Hold other rows, of any number, within this block."""
        own = self.rows
        self._remove("rows")
        self.rows = self._add_fixed("rows", rows)
        try:
            yield
        finally:
            self._remove("rows")
            self.rows = own

    def _remove(self, name: str) -> None:
        """Delete a weight as `del` does, but without Keras' garbage collection, which can take seconds."""
        self._untrack_variable(getattr(self, name))
        super(keras.layers.Layer, self).__delattr__(name)

    def _add_fixed(self, name: str, values: np.ndarray) -> keras.Variable:
        self._tracker.unlock()  # as Keras' own layers do to quantise
        fixed = {"initializer": "zeros", "trainable": False, "autocast": False}
        weight = self.add_weight(name=name, shape=values.shape, dtype=values.dtype.name, **fixed)
        weight.assign(values)
        return weight

    def save_own_variables(self, store: Any) -> None:
        if not self.is_quantised:
            return super().save_own_variables(store)
        for weight in self.weights:  # by name, since the config does not say how the rows are held
            store[weight.name] = weight.numpy()

    def load_own_variables(self, store: Any) -> None:
        rows = Quantised.stored(store) if "codebooks" in list(store.keys()) else None
        if rows is None:
            super().load_own_variables(store)
        else:
            self.fill(rows)

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return (*input_shape, self.width)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"count": self.count, "width": self.width}
