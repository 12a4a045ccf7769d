import keras
import numpy as np
import pytest
import tensorflow as tf

import kerascomp
from kerascomp.layers import SparseAdam, Tokenizer, Tower, Wmask, WordEmbedding
from tests.export_cases import WORDS, assert_close

TOKENS = [["Gartensofa", "Tisch", "RTX3080"], ["Sofa"]]
PADDED = [TOKENS[0], ["Sofa", "", ""]]


def averaging(layer, ragged):
    words = keras.Input((None,), dtype="string", ragged=ragged)
    return keras.Model(words, keras.layers.GlobalAveragePooling1D()(layer(words)))


def test_the_keras_export_reloads_in_safe_mode(complete, tmp_path):
    model = keras.saving.load_model(complete.export("keras", tmp_path / "m.keras"), safe_mode=True)
    assert_close(model.predict(tf.constant(WORDS), verbose=0), complete.embed(WORDS))
    assert [weight.path for weight in model.trainable_weights] == []
    assert (tmp_path / "m.keras").stat().st_size < 1.05 * sum(w.numpy().nbytes for w in model.weights)
    assert sum(tuple(w.shape) == complete.model.table.vectors.shape for w in model.weights) == 1


@pytest.mark.parametrize("ragged", [False, True])
def test_padding_is_masked(ragged):
    table = kerascomp.load("sample:de")
    model = averaging(WordEmbedding.from_model(table.model), ragged)
    batch = tf.ragged.constant(TOKENS) if ragged else tf.constant(PADDED)
    assert_close(model.predict(batch, verbose=0), [table.embed(words).mean(axis=0) for words in TOKENS])


def test_a_trainable_layer_learns_and_keeps_what_it_learned(complete, tmp_path):
    model = averaging(WordEmbedding.from_model(complete.model, trainable=True), ragged=True)
    batch, targets = tf.ragged.constant(TOKENS), np.ones((2, 300))
    watched = ["Tisch", "Ledertisch", "Regen"]  # a trained word, a compound of it, and neither
    before = complete.embed(watched)
    model.compile(SparseAdam(0.01), "mse")
    losses = model.fit(batch, targets, epochs=3, verbose=0).history["loss"]
    assert losses[2] < losses[1] < losses[0]

    model.save(tmp_path / "m.keras")
    layer = keras.saving.load_model(tmp_path / "m.keras", safe_mode=True).layers[1]
    words = tf.constant(watched)
    assert layer.trainable_weights
    assert not any(weight.trainable for weight in layer.word_vectors.unknown.weights)
    assert_close(layer(words), model.layers[1](words).numpy())
    assert (np.abs(layer(words) - before).max(axis=1) > 1e-4).tolist() == [True, True, False]
    assert_close(complete.embed(watched), before)


@pytest.mark.parametrize("texts", [["Haus und Auto", "Tisch", "---"], ["---", "", "!"]])
def test_a_text_without_words_leaves_a_classifier_finite(texts):
    embedding = WordEmbedding.from_model(kerascomp.load("sample:de", limit=3000).model)
    layers = [Tokenizer(), embedding, keras.layers.GlobalAveragePooling1D(), keras.layers.Dense(3, "softmax")]
    model = keras.Sequential([keras.Input((), dtype="string"), *layers])
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(tf.constant(texts), np.arange(3), verbose=0)
    assert all(np.isfinite(weight).all() for weight in model.layers[-1].get_weights())


def test_a_sequential_model_needs_no_input_layer():
    table = kerascomp.load("sample:de", limit=3000)
    model = keras.Sequential([WordEmbedding.from_model(table.model), keras.layers.Identity()])
    assert_close(model(tf.constant(["Haus", "Auto"])), table.embed(["Haus", "Auto"]))


def test_a_table_may_hold_the_empty_word(tmp_path):
    table = kerascomp.load((["", "[UNK]", "sofa"], np.eye(3)))  # as from `TextVectorization`
    model = keras.saving.load_model(table.export("keras", tmp_path / "m.keras"))
    assert model(tf.constant(["", "sofa"])).numpy().tolist() == [[0, 0, 0], [0, 0, 1]]


def test_the_layers_work_under_mixed_precision(complete, tmp_path, request):
    request.addfinalizer(lambda: keras.config.set_dtype_policy("float32"))
    keras.config.set_dtype_policy("mixed_float16")
    model = keras.Sequential([WordEmbedding.from_model(complete.model), Tower(300, hidden=8)])
    assert np.isfinite(model(tf.constant(WORDS[:5]))).all()
    model.save(tmp_path / "m.keras")
    layer = keras.saving.load_model(tmp_path / "m.keras").layers[0]
    assert_close(layer(tf.constant(WORDS)), complete.embed(WORDS))
    ids, vectors = tf.constant([1, -1]), tf.ones((2, 4), tf.float16)
    parts = {"modifier": vectors, "head": vectors, "modifier_id": ids, "head_id": ids}
    assert Wmask(4, modifiers=2, heads=2)(parts).shape == (2, 4)
