"""What releases have written must keep working: weights' names, `.keras` files and model folders."""

import json
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import kerascomp
from kerascomp.layers import Retrofitter, Rows, WordEmbedding
from kerascomp.layers.core.weights import get_arrays
from kerascomp.layers.unknown.unknown_words import UnknownWords
from tests.format_2.make import TEXTS, WORDS, answers
from tests.format_3.make import all_answers

KEPT = Path(__file__).parent / "format_1"
FORMAT_2, FORMAT_3 = KEPT.with_name("format_2"), KEPT.with_name("format_3")
PINNED = json.loads((KEPT / "weights.json").read_text())


def shapes(layer):
    return {name: list(array.shape) for name, array in get_arrays(layer).items()}


@pytest.mark.parametrize("method", PINNED["composers"])
def test_a_composer_keeps_its_stored_weights(method):
    stored = PINNED["composers"][method]
    layer = UnknownWords(stored["layers"], Rows(1, stored["layers"]["dimension"]))
    weights = {
        name: shape for name, shape in stored["weights"].items() if name not in ("misspelled", "trained")
    }
    assert shapes(layer) == weights


@pytest.mark.parametrize("method", PINNED["retrofitters"])
def test_a_retrofitter_keeps_its_stored_weights(method):
    stored = PINNED["retrofitters"][method]
    assert shapes(Retrofitter(**stored["layers"])) == stored["weights"]


def test_a_keras_file_gives_the_vectors_that_it_always_gave():
    expected = json.loads((KEPT / "expected.json").read_text())
    model = keras.saving.load_model(KEPT / "model.keras", safe_mode=True)
    np.testing.assert_allclose(model(tf.constant(expected["words"])), expected["vectors"], atol=1e-5)


def assert_same_answers(found, expected):
    for key, values in found.items():
        if key in ("vectors", "transformed", "text vectors"):
            np.testing.assert_allclose(values, expected[key], atol=1e-4)
        elif key != "fingerprint":  # the changelog says when those change
            assert values == expected[key]


def released_answers(name):
    learned = {"learned": json.loads((FORMAT_2 / "learned.json").read_text())}
    return (json.loads((FORMAT_2 / "expected.json").read_text()) | learned)[name]


@pytest.mark.parametrize("name", ["model", "shrunk", "learned"])
def test_a_folder_of_format_2_gives_the_answers_that_it_always_gave(name):
    assert_same_answers(answers(kerascomp.load(FORMAT_2 / name)), released_answers(name))


@pytest.mark.parametrize("name", ["model", "shrunk"])
def test_a_keras_file_of_format_2_gives_the_vectors_that_it_always_gave(name):
    model = keras.saving.load_model(FORMAT_2 / f"{name}.keras", safe_mode=True)
    np.testing.assert_allclose(model(tf.constant(WORDS)), released_answers(name)["vectors"], atol=1e-4)


def test_the_layers_still_read_the_weights_of_format_2():
    layer = WordEmbedding.from_model(kerascomp.load(FORMAT_2 / "model").model)
    np.testing.assert_allclose(layer(tf.constant(WORDS)), released_answers("model")["vectors"], atol=1e-4)


@pytest.mark.parametrize("name", ["shrunk", "distilled"])
def test_a_folder_of_format_3_gives_the_answers_that_it_always_gave(name):
    expected = json.loads((FORMAT_3 / "expected.json").read_text())[name]
    assert_same_answers(all_answers(kerascomp.load(FORMAT_3 / name)), expected)


def test_a_keras_file_of_format_3_gives_the_text_vectors_that_it_always_gave():
    expected = json.loads((FORMAT_3 / "expected.json").read_text())["distilled"]["text vectors"]
    model = keras.saving.load_model(FORMAT_3 / "distilled.keras", safe_mode=True)
    np.testing.assert_allclose(model(tf.constant(TEXTS)), expected, atol=1e-4)
