"""The graphs with which the runtime answers unknown words: one for a composer, and one for each retrofitter.

`python -m kerascomp.graphs.steps` serves a process that cannot run TensorFlow itself: it reads pickled pairs
of a step and a file, converts each, and prints the weights' places.
"""

import json
import pickle
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerascomp.graphs.litert import convert, locate
from kerascomp.graphs.signatures import signature, transform_signature
from kerascomp.layers.backend import float32_policy
from kerascomp.layers.retrofit.retrofitter import Retrofitter
from kerascomp.layers.unknown.unknown_words import UnknownWords, given_parts
from kerascomp.model.schema import Step
from kerascomp.model.step_graph import FOR_THE_CALLER, Place, graph_part

_IDS: Any = ([None], tf.int32)
_MATRIX: Any = ([None, None], tf.int32)


def convert_step(step: Step, file: Path) -> dict[str, Place]:
    """Write a composer's or retrofitter's graph, and return where in it the step's weights lie."""
    layer, signatures = _build(step)
    return locate(graph_part(step.config, step.arrays)[1], file, convert(layer, signatures, file))


def traced_step(step: Step) -> dict[str, Callable[..., dict[str, np.ndarray]]]:
    """Return the same signatures, from arrays to arrays, run by TensorFlow. Each is traced at first use."""
    layer, signatures = _build(step)

    def run(graph: Callable[[], Any], **inputs: np.ndarray) -> dict[str, np.ndarray]:
        specs = graph().structured_input_signature[0]
        outputs = graph()(*(tf.constant(inputs[spec.name]) for spec in specs))
        return {name: values.numpy() for name, values in outputs.items()}

    return {
        name: partial(run, cache(function.get_concrete_function)) for name, function in signatures.items()
    }


@float32_policy()
def _build(step: Step) -> tuple[keras.layers.Layer, dict[str, Any]]:
    step = Step(step.method, *graph_part(step.config, step.arrays), {})
    if "by_row" in step.config:
        retrofitter = Retrofitter.from_step(step)
        return retrofitter, _retrofitter_signatures(retrofitter, step.config["dimension"])
    composer = UnknownWords.from_step(step, _no_table, step.config["words"])
    return composer, _composer_signatures(composer, step.config["dimension"])


def _no_table(rows: tf.Tensor) -> tf.Tensor:
    raise AssertionError("the runtime feeds the table's rows")


def _composer_signatures(layer: UnknownWords, dimension: int) -> dict[str, Any]:
    """`read` or `given` names table rows. `assemble` gets those as a small `table`, whose row 0 is zeros."""

    def assemble(table: tf.Tensor, slots: tf.Tensor, *values: tf.Tensor) -> dict[str, tf.Tensor]:
        reading = dict(zip(inputs, values, strict=True))
        return {"vectors": layer.assemble(reading, slots, lambda ids: tf.gather(table, ids))}

    given = signature(given_parts, modifier_rows=_IDS, head_rows=_IDS, keys=_MATRIX)
    reading = given.get_concrete_function().structured_outputs
    inputs = {
        name: ([None] * len(tensor.shape), tensor.dtype)
        for name, tensor in reading.items()
        if name not in FOR_THE_CALLER
    }
    return {
        "read": signature(layer.read, keys=_MATRIX, limit=([], tf.int32), spell=([], tf.bool)),
        "given": given,
        "assemble": signature(assemble, table=([None, dimension], tf.float32), slots=_MATRIX, **inputs),
    }


def _retrofitter_signatures(layer: Retrofitter, dimension: int) -> dict[str, Any]:
    def move(vectors: tf.Tensor, hashes: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"vectors": layer(vectors, tf.fill(tf.shape(hashes), -1), hashes)}

    signatures = {"move": signature(move, vectors=([None, dimension], tf.float32), hashes=([None], tf.int64))}
    if layer.has_map:
        signatures["transform"] = transform_signature(layer, dimension)
    return signatures


if __name__ == "__main__":
    print(json.dumps([convert_step(*job) for job in pickle.load(sys.stdin.buffer)]))
