"""A user's own Keras model on texts, as a SavedModel or a TFLite file."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from string import ascii_lowercase

import keras
import numpy as np
import tensorflow as tf
from tensorflow.lite.python.convert_phase import ConverterError

from kerascomp.errors import KerascompError
from kerascomp.exporters import savedmodel, tflite
from kerascomp.exporters.checks import Request, compare
from kerascomp.exporters.tflite_caller import OUTPUTS
from kerascomp.graphs.flatbuffer import DEFAULT
from kerascomp.graphs.signatures import signature
from kerascomp.layers.text_embedding import TextEmbedding

# A Keras model holds no list of its words. Nearly every table has some numbers and short Latin words.
_PAIRS = list(map("".join, product(ascii_lowercase, "aeinos")))
_TRIAL_TEXTS = [
    *(" ".join(_PAIRS[start::12]) for start in range(12)),
    "The water-house isn't in the gardn, 1 or 2,5.",
    "Das Haus- und Gartenauto für Lehrer*innen",
    "что это, και το, 的 一 の",
    "",
]


def write_savedmodel(model: keras.Model, path: Path) -> None:
    """Write one version of a SavedModel, and check it against Keras."""
    expected = _expected(model)
    served = signature(lambda texts: _outputs(model, texts), texts=savedmodel.STRINGS)
    requests = {DEFAULT: Request({"texts": _TRIAL_TEXTS}, next(iter(expected.values())))}
    savedmodel.save(model, {DEFAULT: served}, requests, path)
    answers = savedmodel.run(path, requests)[DEFAULT]
    compare({name: (answers[name], values) for name, values in expected.items()})


def write_tflite(model: keras.Model, path: Path) -> None:
    """Write a folder with `model.tflite` and `caller.py`, and check it against Keras."""
    embeddings, expected = _embeddings(model), _expected(model)
    for name, values in expected.items():
        if values.dtype not in (np.float32, np.int32):
            raise KerascompError(
                f"for TFLite, outputs must be float32 or int32, and {name} is {values.dtype}"
            )

    def serve(texts: tf.Tensor) -> dict[str, tf.Tensor]:
        with _reading(texts, embeddings):
            return tflite.with_shapes(texts, **_outputs(model, tf.fill(tf.shape(texts)[:1], "")))

    try:
        tflite.write_folder(model, {DEFAULT: signature(serve, texts=tflite.CODES)}, path)
    except ConverterError as error:
        raise KerascompError(_without_builtin_ops(model, str(error))) from error
    pairs: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    for interface, caller in tflite.callers(path):
        try:
            answers = caller.predict(_TRIAL_TEXTS)
        except RuntimeError as error:  # the converter gets a few ops wrong
            raise KerascompError(
                f"the converted model fails under {interface}, and was not written: {error}"
            ) from error
        named = answers if isinstance(answers, dict) else {OUTPUTS: answers}
        pairs |= {f"{name} under {interface}": (named[name], values) for name, values in expected.items()}
    compare(pairs)


def check_model(model: object) -> None:
    """Refuse anything but a Keras model whose only input is a batch of texts."""
    if not isinstance(model, keras.Model):
        raise KerascompError(f"export_keras takes a Keras model, not {type(model).__name__}")
    inputs = _inputs(model)
    if len(inputs) > 1 or any(each.dtype != "string" or each.shape[1:] not in ((), (1,)) for each in inputs):
        given = " and ".join(f"{each.dtype} {list(each.shape)}" for each in inputs)
        raise KerascompError(f"the model must take one batch of texts, as strings [n] or [n, 1], not {given}")


def _inputs(model: keras.Model) -> list[keras.KerasTensor]:
    """A subclass of `Model` declares none, and nor does a `Sequential` without an `Input`."""
    return getattr(model, "inputs", None) or []


def _outputs(model: keras.Model, texts: tf.Tensor) -> dict[str, tf.Tensor]:
    """Run a model on strings [n], and name its outputs."""
    if declared := _inputs(model):
        texts = tf.reshape(texts, [-1, *declared[0].shape[1:]])
    if declared and not isinstance(model, keras.Sequential):  # its input may be a list or dict of one
        texts = keras.tree.pack_sequence_as(model.input, [texts])
    outputs = model(texts, training=False)
    if isinstance(outputs, Mapping):
        return dict(outputs)
    flat = keras.tree.flatten(outputs)
    return {f"{OUTPUTS}_{number}" if len(flat) > 1 else OUTPUTS: each for number, each in enumerate(flat)}


def _expected(model: keras.Model) -> dict[str, np.ndarray]:
    outputs = _outputs(model, tf.constant(_TRIAL_TEXTS))
    for name, values in outputs.items():
        if not isinstance(values, tf.Tensor) or values.shape[:1] != [len(_TRIAL_TEXTS)]:
            raise KerascompError(f"the model's {name} must be a dense tensor with one row for each text")
    return {name: values.numpy() for name, values in outputs.items()}


def _layers(model: keras.layers.Layer) -> Iterator[keras.layers.Layer]:
    """Yield the layers that a user has put together, also those of inner models."""
    for layer in model.layers:
        yield from _layers(layer) if isinstance(layer, keras.Model) else [layer]


def _embeddings(model: keras.Model) -> list[TextEmbedding]:
    """Return the layers that read the texts, unless one of them needs ops on strings."""
    rule = "a model for TFLite must start with TextEmbedding"
    layers = [layer for layer in _layers(model) if not isinstance(layer, keras.layers.InputLayer)]
    embeddings = [layer for layer in model._flatten_layers() if isinstance(layer, TextEmbedding)]
    for layer in layers:
        if layer.compute_dtype == "string" and layer not in embeddings:
            raise KerascompError(f"{_named(layer)} cannot be converted, since it works on strings; {rule}")
    if not embeddings:
        raise KerascompError(f"{rule}, not {_named(layers[0])}" if layers else rule)
    return embeddings


@contextmanager
def _reading(codes: tf.Tensor, embeddings: list[TextEmbedding]) -> Iterator[None]:
    """Within this block, the layers read these code points and ignore the strings that they are given."""
    for layer in embeddings:
        layer.call = lambda texts, layer=layer: layer.embed_code_points(codes)  # type: ignore[method-assign,misc]
    try:
        yield
    finally:
        for layer in embeddings:
            del layer.call


def _without_builtin_ops(model: keras.Model, message: str) -> str:
    """Say which layers the converter's message is about. An op's name holds those of the layers around it."""
    faults = "\n".join(line for line in message.splitlines() if "error:" in line)
    layers = [layer for layer in _layers(model) if re.search(rf"\b{re.escape(layer.name)}(_\d+)?/", faults)]
    ops = ", ".join(sorted(set(re.findall(r"'tf\.(\w+)' op", faults)))) or "one of its ops"
    culprits = " and ".join(map(_named, layers)) or "the model"
    return f"{culprits} cannot be converted, since TFLite has no builtin for {ops}"


def _named(layer: keras.layers.Layer) -> str:
    return f"the layer {layer.name} ({type(layer).__name__})"
