"""Graphs over the layers, with named inputs and outputs."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from kerascomp.errors import log
from kerascomp.layers.core.rows import Rows
from kerascomp.layers.retrofit.retrofitter import Retrofitter
from kerascomp.layers.text_embedding import TextEmbedding
from kerascomp.layers.word_vectors import WordVectors

_WIDE = 16
_SMALL = 10_000  # values; a graph holds a constant once for each use


def signature(function: Callable, **inputs: tuple[Sequence[int | None], tf.DType]) -> Any:
    """Return a graph of `function`, whose inputs have these names, shapes and types."""
    specs = [tf.TensorSpec(shape, dtype, name) for name, (shape, dtype) in inputs.items()]
    # The lambda hides default arguments, which `get_concrete_function` would take for constants.
    return tf.function(lambda *values: function(*values), input_signature=specs, autograph=False)


def transform_signature(layer: WordVectors | Retrofitter, dimension: int) -> Callable:
    """Return the graph of a layer's learned maps."""
    shape = [None, dimension]
    return signature(lambda vectors: {"vectors": layer.transform(vectors)}, vectors=(shape, tf.float32))


def save_graphs(layer: keras.layers.Layer, signatures: Mapping[str, Callable], path: Path) -> None:
    """Write a SavedModel with nothing of Keras in it: each weight once, and these signatures."""
    root = tf.Module()
    root.weights = [each.value for each in layer.variables if isinstance(each.value, tf.Variable)]
    # Layers such as `StringLookup` keep a hash table beside their weights.
    parts = tf.train.TrackableView(layer).descendants()
    root.tables = [part for part in parts if isinstance(part, tf.saved_model.experimental.TrackableResource)]
    try:
        tf.saved_model.save(root, str(path), dict(signatures))
    except tf.errors.OpError as error:  # how TensorFlow reports a full disk
        raise OSError(error.message.splitlines()[0]) from error


@contextmanager
def small_weights_as_constants(layer: keras.layers.Layer) -> Iterator[None]:
    """Within this block, graphs get the small fixed weights of kerascomp's layers as constants.

    TensorFlow spends time on each variable in every request, even in a branch that the request skips.
    """
    parts = [part for part in layer._flatten_layers() if isinstance(part, TextEmbedding | WordVectors)]
    fixed = {id(weight): weight for part in parts for weight in part.non_trainable_weights}.values()
    small = [(weight, weight.value) for weight in fixed if math.prod(weight.shape) <= _SMALL]
    try:
        for weight, variable in small:
            weight._value = variable.numpy()
        yield
    finally:
        for weight, variable in small:
            weight._value = variable


def wide_tables(layer: keras.layers.Layer) -> list[Rows]:
    """Return the tables that make up a model's size. Narrow ones hold scores, which must stay exact."""
    tables = [part for part in layer._flatten_layers() if isinstance(part, Rows)]
    return [table for table in tables if table.width >= _WIDE and not table.is_quantised]


def round_to_int8(layer: keras.layers.Layer) -> None:
    """Round the wide tables, and the word vectors however narrow they are."""
    words = [part.table for part in layer._flatten_layers() if isinstance(part, WordVectors)]
    if any(table.is_quantised for table in words):
        log.info("This model is shrunk: --int8 leaves its quantised rows as they are.")
    for table in dict.fromkeys([*words, *wide_tables(layer)]):
        table.round_to_int8()
