"""A model's character table, applied to code points."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.hash_index import HashIndex
from kerascomp.layers.core.letters import lengths
from kerascomp.layers.core.weights import add_fixed
from kerascomp.vectors.hashing import code_points

_COMMON = 0x600  # code points that have a row each; later ones have one only if they change


@keras.saving.register_keras_serializable(package="kerascomp")
class Folding(keras.layers.Layer):
    """Replaces characters as `str.translate` does. Words come and go as padded code points [n, length].

    Args:
        count: The rows of its table, one for each character.
        width: The most characters that one becomes.
        rare: How many of the last rows are found through an index. Any other row is its code point's.

    Example:
        >>> Folding.of({ord("ß"): "ss"})(tf.constant([[ord("a"), ord("ß")]])).numpy().tolist()
        [[97, 115, 115]]
    """

    def __init__(self, count: int, width: int, rare: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.count, self.width, self.rare = count, width, rare
        self.table = add_fixed(self, "table", count, width, dtype="int32")
        self.rare_rows = HashIndex(rare) if rare else None
        self.built = True

    @classmethod
    def of(cls, characters: Mapping[int, str]) -> Folding:
        """Make the layer for a table such as `str.translate` takes."""
        rare = [code for code in characters if code >= _COMMON]
        table = code_points([characters.get(code, chr(code)) for code in [*range(_COMMON), *rare]])
        layer = cls(len(table), table.shape[1], len(rare))
        layer.table.assign(table)
        if layer.rare_rows is not None:
            layer.rare_rows.fill(np.array(rare), np.arange(_COMMON, len(table)))
        return layer

    def call(self, codes: tf.Tensor) -> tf.Tensor:
        shape = tf.shape(codes)
        return close_gaps(tf.reshape(self.expand(codes), [shape[0], shape[1] * self.width]))

    def expand(self, codes: tf.Tensor) -> tf.Tensor:
        """Return what each code point becomes, padded with zeros: [..., width]."""
        later = -1 if self.rare_rows is None else self.rare_rows(tf.cast(codes, tf.int64))
        rows = tf.where(codes < self.count - self.rare, codes, later)
        unchanged = tf.expand_dims(tf.where(rows < 0, codes, 0), -1) * np.eye(1, self.width, dtype=np.int32)
        return tf.gather(self.table.value, tf.maximum(rows, 0)) + unchanged

    @property
    def arguments(self) -> dict[str, int]:
        """The constructor's arguments."""
        return {"count": self.count, "width": self.width, "rare": self.rare}

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.arguments


def close_gaps(codes: tf.Tensor) -> tf.Tensor:
    """Move each row's zeros to its end, and pad no further than the longest word needs."""
    sizes = lengths(codes)
    flat = tf.pad(tf.reshape(codes, [-1]), [[1, 0]], constant_values=1)  # so that `letters` is never empty
    letters = tf.gather(flat, tf.where(flat > 0)[:, 0])
    columns = tf.range(tf.reduce_max(tf.pad(sizes, [[0, 1]], constant_values=1)))
    inside = tf.cast(columns < sizes[:, None], tf.int32)
    starts = tf.cumsum(sizes) - sizes + 1
    return tf.gather(letters, (starts[:, None] + columns) * inside) * inside
