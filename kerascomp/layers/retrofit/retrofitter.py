"""A trained retrofitter: an optional map for every word, and rows for single words."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.backend import float32_policy
from kerascomp.layers.core.directions import unit
from kerascomp.layers.core.hash_index import HashIndex
from kerascomp.layers.core.rows import Rows
from kerascomp.layers.core.weights import set_arrays
from kerascomp.layers.retrofit.tower import Tower
from kerascomp.model.schema import Step


@keras.saving.register_keras_serializable(package="kerascomp")
class Retrofitter(keras.layers.Layer):
    """Moves vectors [n, d] towards f(x), which is the word's own row if it has one, or else the map's result.

        |x| · unit((1 − strength) · unit(x) + strength · unit(f(x)))

    A word finds its row by its row in the table or, where that is -1, by the hash of its folded key.
    With a `length` (LEAR), |x| also moves, towards length · |f(x)|.

    Args:
        dimension: The vectors' length d.
        strength: How far vectors move, from 0 to 1.
        tower: The arguments of the `Tower` that is the map, or None for no map.
        count: The number of the words' own rows.
        by_row: How many of the table's rows lead to one.
        by_hash: How many hashes lead to one.
        length: The typical length of a vector, if lengths move too.
        replaces: Whether a word's own row is its result as it stands, whatever the strength.

    Example:
        >>> layer = Retrofitter.of(None, np.float32([[0, 1]]), np.array([7]), {}, strength=1)
        >>> layer(np.float32([[2, 0], [2, 0]]), np.int32([7, 8]), np.int64([0, 0])).numpy().round(3).tolist()
        [[0.0, 2.0], [2.0, 0.0]]
    """

    def __init__(
        self,
        dimension: int,
        strength: float,
        tower: dict[str, Any] | None,
        count: int,
        by_row: int,
        by_hash: int,
        length: float = 0.0,
        replaces: bool = False,
        **kwargs: Any,
    ) -> None:
        with float32_policy():
            super().__init__(**kwargs)
            self.tower = Tower(**tower) if tower else None
            self.singles = Rows(count, dimension)  # the words' own rows; saved files use this name
            self.by_row, self.by_hash = HashIndex(by_row), HashIndex(by_hash)
        self.strength, self.length, self.replaces = strength, length, replaces
        self.built = True

    @classmethod
    def of(
        cls,
        tower: Tower | None,
        targets: np.ndarray,
        rows: np.ndarray,
        hashes: dict[int, int],
        strength: float,
        length: float = 0.0,
    ) -> Retrofitter:
        """Build a layer from what a method learned. `strength` and `length` are the constructor's.

        Args:
            tower: The trained map, if there is one.
            targets: float32 [n, d]: f(x) for the words that have a row of their own.
            rows: The table rows of the first of those words.
            hashes: For the hash of each such word that the table lacks, its position in `targets`.
        """
        layer = cls(
            targets.shape[1], strength, _arguments(tower), len(targets), len(rows), len(hashes), length
        )
        layer.by_row.fill(rows)
        layer.by_hash.fill(np.array(list(hashes), np.int64), np.array(list(hashes.values()), np.int32))
        if layer.tower and tower:
            layer.tower.set_weights(tower.get_weights())
        layer.singles.fill(targets)
        return layer

    @classmethod
    def from_step(cls, step: Step) -> Retrofitter:
        """Build the layer that a model's step describes."""
        layer = cls(**step.config)
        set_arrays(layer, step.arrays)
        return layer

    @property
    def has_map(self) -> bool:
        return self.tower is not None

    def call(self, vectors: tf.Tensor, rows: tf.Tensor, hashes: tf.Tensor) -> tf.Tensor:
        slots = tf.where(rows >= 0, self.by_row(tf.cast(rows, tf.int64)), self.by_hash(hashes))
        has_row = (slots >= 0)[:, None]
        if self.replaces:
            return tf.where(has_row, self.singles(slots), vectors)
        moved = self._blend(vectors, tf.where(has_row, self.singles(slots), self._map(vectors)))
        if self.has_map or self.length:
            return moved
        return tf.where(has_row, moved, vectors)  # the others stay as they are, to the last bit

    def transform(self, vectors: tf.Tensor) -> tf.Tensor:
        """Apply the map alone to any vectors [n, d]."""
        return self._blend(vectors, self._map(vectors))

    def _map(self, vectors: tf.Tensor) -> tf.Tensor:
        return self.tower(vectors, training=False) if self.tower else unit(vectors)

    def _blend(self, vectors: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        if not self.strength:
            return vectors
        kept = 1 - self.strength
        lengths = _lengths(vectors)
        if self.length:
            lengths = kept * lengths + self.strength * self.length * _lengths(targets) * tf.sign(lengths)
        return lengths * unit(kept * unit(vectors) + self.strength * unit(targets))

    def get_arguments(self) -> dict[str, Any]:
        """The constructor's arguments, as a model folder keeps them."""
        return {
            "dimension": self.singles.width,
            "strength": self.strength,
            "tower": _arguments(self.tower),
            "count": self.singles.count,
            "by_row": self.by_row.count,
            "by_hash": self.by_hash.count,
            "length": self.length,
            "replaces": self.replaces,
        }

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.get_arguments()


def _lengths(vectors: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(vectors * unit(vectors), axis=1, keepdims=True)  # `tf.norm` has no gradient at zero


def _arguments(layer: keras.layers.Layer | None) -> Any:
    """A layer's config without what Keras adds to it."""
    return layer and {k: v for k, v in layer.get_config().items() if k not in ("name", "trainable", "dtype")}
