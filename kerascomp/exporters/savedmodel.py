"""A SavedModel for TF Serving: strings in, vectors out, stock ops only."""

import gc
from collections.abc import Callable, Mapping
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.util import deprecation
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from kerascomp.errors import log
from kerascomp.exporters.checks import Reference, Request, compare, require
from kerascomp.exporters.trials import trial_requests
from kerascomp.graphs.signatures import (
    round_to_int8,
    save_graphs,
    signature,
    small_weights_as_constants,
    transform_signature,
)
from kerascomp.layers.text_embedding import TextEmbedding
from kerascomp.layers.word_embedding import WordEmbedding, decode
from kerascomp.model.identity import fingerprint
from kerascomp.model.schema import SOURCES, Model

STRINGS: tuple[list[int | None], tf.DType] = ([None], tf.string)
_WARM_UP_BATCH = 4  # a server that batches refuses a request above its max_batch_size


def write_savedmodel(model: Model, reference: Reference, path: Path, *, int8: bool) -> None:
    """Write one version of a SavedModel, and check it against `reference`."""
    layer = TextEmbedding.from_model(model)
    embedding = WordEmbedding(layer.word_vectors, trainable=False)
    requests = trial_requests(model, reference, embedding.word_vectors)
    words = list(requests["serving_default"].inputs["words"])
    if int8:
        round_to_int8(layer)
    identity = fingerprint(model)
    save(layer, _signatures(embedding, layer, identity), requests, path)
    del embedding, layer
    gc.collect()  # the check needs the room for its own copy of the weights

    answers = run(path, requests)
    sources = [source.decode() for source in answers["serving_default"]["source"]]
    require(sources == reference(words).sources, "it found a word by another route than the model does")
    compare(
        {name: (answers[name]["vectors"], request.expected) for name, request in requests.items()}, int8=int8
    )
    log.info(f"The model's fingerprint is {identity}.")


def _signatures(
    embedding: WordEmbedding, text_embedding: TextEmbedding, identity: str
) -> dict[str, Callable]:
    layer = embedding.word_vectors

    def serve_words(words: tf.Tensor) -> dict[str, tf.Tensor]:
        found = embedding.look_up(words)
        return {"vectors": found["vectors"], "source": tf.gather(SOURCES, found["source"])}

    def serve_texts(texts: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"vectors": text_embedding(texts)}

    def serve_compose(modifier: tf.Tensor, head: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"vectors": layer.compose(decode(modifier).to_tensor(), decode(head).to_tensor())}

    def serve_fingerprint(words: tf.Tensor) -> dict[str, tf.Tensor]:
        # A server that batches needs an input, and one answer for each of its rows.
        return {"fingerprint": tf.fill(tf.shape(words), identity)}

    signatures = {
        "serving_default": signature(serve_words, words=STRINGS),
        "texts": signature(serve_texts, texts=STRINGS),
        "fingerprint": signature(serve_fingerprint, words=STRINGS),
    }
    if layer.unknown is not None:
        signatures["compose"] = signature(serve_compose, modifier=STRINGS, head=STRINGS)
    if layer.has_map:
        signatures["transform"] = transform_signature(layer, layer.table.width)
    return signatures


def save(
    layer: keras.layers.Layer, signatures: Mapping[str, Callable], requests: Mapping[str, Request], path: Path
) -> None:
    """Write signatures over a layer's weights, and a few rows of each request to warm a server up.

    It replays those before it takes traffic, so that no user waits for a graph's first run.
    """
    with small_weights_as_constants(layer):
        save_graphs(layer, signatures, path)
    file = path / "assets.extra" / "tf_serving_warmup_requests"
    file.parent.mkdir()
    with tf.io.TFRecordWriter(str(file)) as writer:
        for name, request in requests.items():
            record = PredictionLog()
            message = record.predict_log.request
            message.model_spec.signature_name = name
            picks = np.linspace(0, len(request.expected), _WARM_UP_BATCH, endpoint=False, dtype=int)
            for key, values in request.inputs.items():
                message.inputs[key].CopyFrom(tf.make_tensor_proto(tf.gather(values, picks)))
            writer.write(record.SerializeToString())


def run(path: Path, requests: Mapping[str, Request]) -> dict[str, dict[str, np.ndarray]]:
    """Load the export into a session, as TF Serving does: `tf.saved_model.load` accepts more."""
    answers = {}
    with tf.compat.v1.Session(graph=tf.Graph()) as session, deprecation.silence():
        definitions = tf.compat.v1.saved_model.load(session, ["serve"], str(path)).signature_def
        for name, request in requests.items():
            inputs, outputs = definitions[name].inputs, definitions[name].outputs
            feed = {inputs[key].name: values for key, values in request.inputs.items()}
            answers[name] = session.run({key: outputs[key].name for key in outputs}, feed)
    return answers
