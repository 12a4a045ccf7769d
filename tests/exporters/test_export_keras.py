"""A user's own Keras model, shipped to TF Serving and TFLite."""

import json
import runpy

import keras
import numpy as np
import pytest
import tensorflow as tf

import kerascomp
from kerascomp.errors import KerascompError
from kerascomp.exporters.tflite_caller import Caller
from kerascomp.layers import SparseAdam, TextEmbedding, Tokenizer, WordEmbedding
from tests.export_cases import EXAMPLES, assert_close, run_without_tensorflow
from tests.serving_loader import Servable

TEXTS = ["Das Haus, das Auto", "", "Wasser (m/w/d) xqzv"]
TITLES = {
    "furniture": ["Sofa aus Leder", "Tisch aus Holz", "Schrank mit Spiegel", "Bett", "Regal, weiß", "Stuhl"],
    "clothes": ["Jacke aus Leder", "Hose, blau", "Hemd mit Kragen", "Kleid", "Schuhe, weiß", "Mütze"],
    "food": ["Brot aus Roggen", "Käse, mild", "Suppe mit Gemüse", "Apfel", "Schokolade, weiß", "Butter"],
}


@pytest.fixture(scope="module")
def table():
    return kerascomp.load("sample:de", limit=2000).model


def on_texts(*layers):
    return keras.Sequential([keras.Input((), dtype="string"), *layers])


def test_the_example_trains_and_ships_to_both_targets(tmp_path, capsys):
    rows = [f'"{title}",{label}' for label, titles in TITLES.items() for title in titles]
    new = {"Sessel": "furniture", "Mantel für den Winter": "clothes", "Kuchen mit Sahne": "food"}
    (tmp_path / "train.csv").write_text("\n".join(["text,label", *rows]), "utf-8-sig")
    (tmp_path / "test.csv").write_text("\n".join(["text,label", *map(",".join, new.items())]), "utf-8")
    arguments = ["sample:de", tmp_path / "train.csv", tmp_path / "out", "--test", tmp_path / "test.csv"]
    runpy.run_path(EXAMPLES / "keras_classifier.py")["main"](list(map(str, arguments)))
    assert capsys.readouterr().out == "held-out accuracy: 1.000 on 3 texts\n"

    folder, texts = tmp_path / "out", list(new)
    expected = keras.saving.load_model(folder / "classifier.keras", safe_mode=True)(
        tf.constant(texts)
    ).numpy()
    labels = json.loads((folder / "labels.json").read_text())
    assert [labels[best] for best in expected.argmax(axis=1)] == list(new.values())
    assert_close(Servable(folder / "serving" / "1")("serving_default", texts=texts)["outputs"], expected)
    caller = Caller(folder / "device" / "model.tflite")
    assert_close(caller.predict(texts), expected)
    assert_close(caller.predict("Sessel"), expected[0])
    script = folder / "device" / "caller.py"
    assert run_without_tensorflow(script, "Sessel").startswith("Sessel -> furniture (")
    (folder / "device" / "labels.json").unlink()
    assert run_without_tensorflow(script, "Sessel").startswith("Sessel [")


def test_a_nested_model_with_named_outputs_ships_and_goes_on_training(table, tmp_path):
    encoder = on_texts(TextEmbedding.from_model(table, trainable=True), keras.layers.Dense(6))
    texts = keras.Input((1,), dtype="string")
    vectors = encoder(texts)
    model = keras.Model(texts, {"vectors": vectors, "grid": keras.layers.Reshape((2, 3))(vectors)})
    weights, expected = model.trainable_weights, encoder(tf.constant(TEXTS)).numpy()
    answers = Caller(kerascomp.export_keras(model, "tflite", tmp_path) / "model.tflite").predict(TEXTS)
    assert_close(answers["vectors"], expected)
    assert_close(answers["grid"].reshape(3, 6), expected)

    assert list(map(id, model.trainable_weights)) == list(map(id, weights))
    encoder.compile(SparseAdam(0.01), "mse")
    first, second = encoder.fit(tf.constant(TEXTS), np.ones((3, 6)), epochs=2, verbose=0).history["loss"]
    assert second < first


def test_a_savedmodel_may_have_any_layers(table, tmp_path):
    names = keras.layers.StringLookup(vocabulary=["one", "two"], invert=True, num_oov_indices=0)
    words = [Tokenizer(), WordEmbedding.from_model(table), keras.layers.GlobalAveragePooling1D()]
    scorer = on_texts(*words, keras.layers.Dropout(0.5), keras.layers.Dense(2))
    scores = scorer.outputs[0]
    model = keras.Model(scorer.inputs[0], [scores, names(keras.ops.argmax(scores, axis=1))])
    answers = Servable(kerascomp.export_keras(model, "savedmodel", tmp_path))("serving_default", texts=TEXTS)
    expected = scorer(tf.constant(TEXTS)).numpy()
    assert_close(answers["outputs_0"], expected)
    assert answers["outputs_1"].tolist() == [["one", "two"][best] for best in expected.argmax(axis=1)]


def test_a_layer_that_tflite_cannot_run_is_named(table, tmp_path):
    cut = on_texts(Tokenizer(name="cut"), WordEmbedding.from_model(table))
    with pytest.raises(KerascompError, match=r"layer cut \(Tokenizer\) cannot .* start with TextEmbedding"):
        kerascomp.export_keras(cut, "tflite", tmp_path / "device")
    odd = keras.layers.Lambda(tf.math.bessel_i0e, name="odd", output_shape=(300,))
    model = on_texts(TextEmbedding.from_model(table), odd, keras.layers.Dense(2))
    with pytest.raises(KerascompError, match=r"^the layer odd \(Lambda\) cannot .* builtin for BesselI0e$"):
        kerascomp.export_keras(model, "tflite", tmp_path / "device")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("make", "to", "message"),
    [
        (lambda: keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)]), "savedmodel", "not float32"),
        (lambda: "sample:de", "tflite", "takes a Keras model, not str"),
        (lambda: on_texts(Tokenizer()), "savedmodel", "dense tensor with one row for each text"),
        (lambda: on_texts(Tokenizer()), "spacy", "choose savedmodel or tflite"),
    ],
)
def test_refusals(make, to, message, tmp_path):
    with pytest.raises(KerascompError, match=message):
        kerascomp.export_keras(make(), to, tmp_path / "out")
    assert not list(tmp_path.iterdir())
