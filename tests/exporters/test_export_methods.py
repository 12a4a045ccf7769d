"""Methods other than the default. `python -m training.exports methods` exports every one in full."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

import kerascomp
from kerascomp.exporters.tflite_caller import Caller
from kerascomp.graphs.litert import convert
from kerascomp.graphs.signatures import round_to_int8, signature
from kerascomp.layers import composers
from kerascomp.learning.compose.settings import METHODS
from tests.export_cases import assert_close, assert_close_in_int8
from tests.serving_loader import Servable

WORDS = ["happy", "Glad", "the", "waterhouse", "Sofa-Bed", "doghouseboat", "xqzv", ""]


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    """Both papers' methods, and on top of them a user's list with a word that the table lacks."""
    lexicon = tmp_path_factory.mktemp("papers") / "synonyms.txt"
    lexicon.write_text("waterhouse, aquarium, tank\nhappy, glad\n")
    composed = kerascomp.train_composer("sample:en", method="wmask", epochs=1, limit=6000)
    retrofitted = kerascomp.train_retrofitter(composed, method="triplet", epochs=1, hidden=64)
    return kerascomp.train_retrofitter(retrofitted, lexicons=lexicon)


def test_the_papers_methods_in_tflite(papers, tmp_path):
    caller, vectors = (
        Caller(papers.export("tflite", tmp_path) / "model.tflite"),
        papers.model.table.vectors[:3],
    )
    assert_close(caller.embed(WORDS)[0], papers.embed(WORDS))
    assert_close(caller.compose(["water"], ["house"]), papers.embed(["waterhouse"]))
    assert_close(caller.transform(vectors), papers.transform(vectors))


def test_the_papers_methods_in_a_savedmodel_with_int8_a_limit_and_the_frequent_case(papers, tmp_path):
    small, vectors = kerascomp.load(papers, case="frequent", limit=2000), papers.model.table.vectors[:3]
    servable, words = (
        Servable(small.export("savedmodel", tmp_path, int8=True)),
        [*WORDS, *papers.words[::100]],
    )
    answer = servable("serving_default", words=words)
    assert answer["source"].tolist() == small.lookup(words).sources != papers.lookup(words).sources
    assert_close_in_int8(answer["vectors"], small.embed(words))
    assert_close(servable("transform", vectors=vectors)["vectors"], small.transform(vectors))
    composed = servable("compose", modifier=["Water"], head=["HOUSE"])["vectors"]
    assert_close_in_int8(composed, small.embed(["waterhouse"]))


def test_the_default_map_in_keras_and_tflite(retrofitted, tmp_path):
    words = retrofitted.words[::50]
    model = keras.saving.load_model(retrofitted.export("keras", tmp_path / "m.keras"))
    assert_close(model(tf.constant(words)), retrofitted.embed(words))
    caller = Caller(retrofitted.export("tflite", tmp_path / "device") / "model.tflite")
    assert_close(caller.embed(words)[0], retrofitted.embed(words))
    assert caller.runners.keys() == {"serving_default", "texts", "transform"}


def test_every_composer_runs_in_litert(tmp_path):
    random, holder = np.random.default_rng(0), keras.layers.Layer()
    kinds = list(map(composers.for_method, METHODS))
    holder.all = [
        kind(32, modifiers=4, heads=4, **{"grams": 4} if "grams" in kind.OPTIONS else {}) for kind in kinds
    ]
    for weight in holder.trainable_weights:
        weight.assign(random.normal(0, 0.1, weight.shape))
    modifier, head = random.normal(size=(2, 3, 32)).astype(np.float32)
    ids = {"modifier_id": [3, -1, 0], "head_id": [1, 2, -1], "grams": [[0, 3], [2, -1], [1, 1]]}
    parts = {"modifier": modifier, "head": head, "capital": np.float32([1, 0, 1])}
    parts |= {name: np.int32(values) for name, values in ids.items()}

    def compose(*inputs):
        named = dict(zip(parts, inputs, strict=True))
        return {name: composer(named) for name, composer in zip(METHODS, holder.all, strict=True)}

    unrounded = compose(*map(tf.constant, parts.values()))
    round_to_int8(holder)
    expected = compose(*map(tf.constant, parts.values()))
    specs = {name: ([None, 32], tf.float32) for name in ("modifier", "head")}
    specs |= {"capital": ([None], tf.float32)}
    specs |= {name: ([None] * parts[name].ndim, tf.int32) for name in ids}
    convert(holder, {"compose": signature(compose, **specs)}, tmp_path / "model.tflite")
    actual = Interpreter(str(tmp_path / "model.tflite")).get_signature_runner("compose")(**parts)
    for name in METHODS:
        assert_close(actual[name], expected[name].numpy())
        assert_close_in_int8(actual[name], unrounded[name].numpy())
