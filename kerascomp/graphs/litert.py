"""Writes a TFLite file without passing its large tables through the converter.

The converter takes seven times its weights' size in memory. So it gets a stand-in of two rows for each
table, and the real rows are appended to its result, where the format lets a buffer point.
"""

import contextlib
import io
import tempfile
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.tools.flatbuffer_utils import convert_bytearray_to_object, convert_object_to_bytearray

from kerascomp.graphs.flatbuffer import DEFAULT, FIRST, finish
from kerascomp.graphs.signatures import save_graphs, wide_tables
from kerascomp.model.step_graph import Place, weight_at

_LOCATED_FROM = 1024  # bytes; the converter may fold or merge a smaller weight
_ALIGNMENT = 64  # lets the runtime use the mapped file as it is


def convert(layer: keras.layers.Layer, signatures: Mapping[str, Callable], file: Path) -> list[range]:
    """Write signatures as a TFLite file with builtin ops only, and return where each of its constants lies.

    Those that read a table of `layer` must not have been traced yet.
    """
    with (
        _stand_ins(layer) as tables,
        tempfile.TemporaryDirectory(dir=file.parent) as graphs,
        contextlib.redirect_stdout(io.StringIO()),
    ):
        named = {FIRST * (name == DEFAULT) + name: function for name, function in signatures.items()}
        save_graphs(layer, named, Path(graphs))
        converter = tf.lite.TFLiteConverter.from_saved_model(graphs)
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        return _write_with_tables(converter.convert(), tables, file)


def locate(arrays: Mapping[str, np.ndarray], file: Path, constants: list[range]) -> dict[str, Place]:
    """Find the large arrays among the constants of a file that `convert` wrote."""
    content, places = np.memmap(file, mode="r"), {}
    for (name, array), constant, order in product(arrays.items(), constants, "CF"):
        if name not in places and len(constant) == array.nbytes >= _LOCATED_FROM:
            place = Place(offset=constant.start, dtype=array.dtype.str, shape=list(array.shape), order=order)
            if np.array_equal(weight_at(content, place), array):
                places[name] = place
    return places


@contextlib.contextmanager
def _stand_ins(layer: keras.layers.Layer) -> Iterator[dict[bytes, np.ndarray]]:
    """Give each table of `layer` a stand-in for a while, and yield the real rows by its bytes."""
    random, tables = np.random.default_rng(0), {}
    with contextlib.ExitStack() as stack:
        for table in wide_tables(layer):
            rows = np.asarray(memoryview(tf.convert_to_tensor(table.rows.value)))  # `numpy()` would copy them
            stand_in = random.integers(-127, 128, (2, table.width)).astype(rows.dtype)
            stack.enter_context(table.holding(stand_in))
            tables[stand_in.tobytes()] = rows
        yield tables


def _write_with_tables(converted: bytes, tables: Mapping[bytes, np.ndarray], file: Path) -> list[range]:
    """Write the converter's result, with the real rows in place of each stand-in."""
    model: Any = convert_bytearray_to_object(converted)
    finish(model)
    contents = {}
    for tensor in (tensor for graph in model.subgraphs for tensor in graph.tensors):
        data = model.buffers[tensor.buffer].data
        if data is not None and data.size:
            contents[tensor.buffer] = tables.get(data.tobytes(), data)
            if contents[tensor.buffer] is not data:
                tensor.shape = list(contents[tensor.buffer].shape)

    # Any offset but 0 takes the same room, so the header's size is known before the offsets are.
    for index, content in contents.items():
        buffer = model.buffers[index]
        buffer.data, buffer.offset, buffer.size = None, 1, content.nbytes
    with file.open("wb") as stream:
        stream.seek(len(convert_object_to_bytearray(model)))
        for index, content in contents.items():
            model.buffers[index].offset = stream.seek(-stream.tell() % _ALIGNMENT, 1)
            stream.write(content.data)
        stream.seek(0)
        stream.write(convert_object_to_bytearray(model))
    return [range(buffer.offset, buffer.offset + buffer.size) for buffer in model.buffers]
