"""A TFLite model with builtin ops only, from code points to vectors, and a caller for it."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.environment import Environment, EnvironmentOptions, LogSeverity

from kerascomp.exporters import tflite_caller
from kerascomp.exporters.checks import Reference, Request, compare, require
from kerascomp.exporters.tflite_caller import Caller
from kerascomp.exporters.trials import trial_requests
from kerascomp.graphs.flatbuffer import STAND_IN
from kerascomp.graphs.litert import convert
from kerascomp.graphs.signatures import round_to_int8, signature, transform_signature
from kerascomp.io.greetings import without_greetings
from kerascomp.layers.text_embedding import TextEmbedding
from kerascomp.model.schema import Model

CODES: tuple[list[int | None], tf.DType] = ([None, None], tf.int32)


class CompiledCaller(Caller):
    """Runs the signatures through `CompiledModel`, which is the standard interface on Android."""

    def __init__(self, path: str | Path) -> None:
        quiet = Environment.create(options=EnvironmentOptions(min_logger_severity=LogSeverity.ERROR))
        model = CompiledModel.from_file(str(path), environment=quiet)
        self.runners = {name: partial(_invoke, model, name) for name in model.get_signature_list()}


def _invoke(model: Any, name: str, **inputs: np.ndarray) -> dict[str, np.ndarray]:
    for key, values in inputs.items():
        model.resize_input_tensor_by_name(name, key, values.shape)
    given = {key: model.create_input_buffer_by_name(name, key) for key in inputs}
    for key, values in inputs.items():
        given[key].write(values)
    details = model.get_output_tensor_details(name)
    taken = {key: model.create_output_buffer_by_name(name, key) for key in details}
    model.run_by_name(name, given, taken)
    shapes = {key: (len(values), *details[key]["shape"][1:]) for key in details}
    return {
        key: buffer.read(int(np.prod(shapes[key])), details[key]["dtype"]).reshape(shapes[key])
        for key, buffer in taken.items()
    }


def write_tflite(model: Model, reference: Reference, path: Path, *, int8: bool) -> None:
    """Write a folder with `model.tflite` and `caller.py`, and check it under both of LiteRT's interfaces."""
    layer = TextEmbedding.from_model(model)
    requests = trial_requests(model, reference, layer.word_vectors)
    if int8:
        round_to_int8(layer)
    write_folder(layer, _signatures(layer), path)
    pairs: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    for interface, caller in callers(path):
        answers = _run(caller, requests, reference)
        pairs |= {f"{name} under {interface}": (answers[name], requests[name].expected) for name in requests}
    compare(pairs, int8=int8)


def write_folder(layer: keras.layers.Layer, signatures: Mapping[str, Callable], path: Path) -> None:
    """Convert signatures over a layer's weights, and put the caller beside them."""
    path.mkdir()
    convert(layer, signatures, path / "model.tflite")
    shutil.copyfile(tflite_caller.__file__, path / "caller.py")


def callers(path: Path) -> Iterator[tuple[str, Caller]]:
    """Open a folder's model under each of LiteRT's interfaces in turn, and yield it with that name."""
    for interface, kind in (("Interpreter", Caller), ("CompiledModel", CompiledCaller)):
        with without_greetings():
            yield interface, kind(path / "model.tflite")


def _run(caller: Caller, requests: Mapping[str, Request], reference: Reference) -> dict[str, np.ndarray]:
    words = list(requests["serving_default"].inputs["words"])
    caller.embed(words[:1])  # a second call, of another size, must work too
    vectors, sources = caller.embed(words)
    require(sources == reference(words).sources, "it found a word by another route than the model does")
    methods: dict[str, Callable] = {
        "serving_default": lambda words: vectors,
        "texts": caller.embed_texts,
        "compose": caller.compose,
        "transform": caller.transform,
    }
    return {name: methods[name](**request.inputs) for name, request in requests.items()}


def _signatures(text_embedding: TextEmbedding) -> dict[str, Callable]:
    layer = text_embedding.word_vectors

    def serve_words(words: tf.Tensor) -> dict[str, tf.Tensor]:
        found = layer(words)
        return with_shapes(words, vectors=found["vectors"], source=found["source"])

    def serve_texts(texts: tf.Tensor) -> dict[str, tf.Tensor]:
        return with_shapes(texts, vectors=text_embedding.embed_code_points(texts))

    def serve_compose(modifier: tf.Tensor, head: tf.Tensor) -> dict[str, tf.Tensor]:
        return with_shapes(head, vectors=layer.compose(modifier, head))

    signatures = {
        "serving_default": signature(serve_words, words=CODES),
        "texts": signature(serve_texts, texts=CODES),
    }
    if layer.unknown is not None:
        signatures["compose"] = signature(serve_compose, modifier=CODES, head=CODES)
    if layer.has_map:
        signatures["transform"] = transform_signature(layer, layer.table.width)
    return signatures


def with_shapes(codes: tf.Tensor, **outputs: tf.Tensor) -> dict[str, tf.Tensor]:
    """Return the outputs, each with a stand-in of its shape that follows from the shape of `codes` alone."""
    results = {}
    for name, values in outputs.items():
        # Neither op can be optimised away, and neither makes its result a tensor of dynamic size.
        results[name] = tf.maximum(values, values.dtype.min)
        rows = tf.reshape(tf.reduce_max(codes, axis=1) > 0, [-1] + [1] * (values.shape.rank - 1))
        ones = tf.ones(values.shape[1:], values.dtype)
        results[name + STAND_IN] = tf.where(rows, ones, -ones)
    return results
