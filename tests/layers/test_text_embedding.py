import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

import kerascomp
from kerascomp.layers import SparseAdam, TextEmbedding
from tests.export_cases import TEXTS, assert_close, indexed


def test_it_gives_embed_texts_vectors_and_training_moves_only_rows(complete, tmp_path):
    embedder = indexed(complete)
    layer = TextEmbedding.from_model(embedder.model, trainable=True)
    model = keras.Sequential([keras.Input((), dtype="string"), layer])
    assert_close(model(tf.constant(TEXTS)), embedder.embed_texts(TEXTS))
    assert [tuple(weight.shape) for weight in model.trainable_weights] == [embedder.model.table.vectors.shape]

    model.compile(SparseAdam(0.05), "mse")
    losses = model.fit(tf.constant(["Tisch", "Haus"]), np.eye(2, 300), epochs=3, verbose=0).history["loss"]
    assert losses[2] < losses[1] < losses[0]
    model.save(tmp_path / "m.keras")
    reloaded = keras.saving.load_model(tmp_path / "m.keras", safe_mode=True)
    assert len(reloaded.trainable_weights) == 1
    texts = ["Tisch", "Sofatisch", "Regen"]
    after = reloaded(tf.constant(texts)).numpy()
    assert_close(after, model(tf.constant(texts)).numpy())
    assert (np.abs(after - embedder.embed_texts(texts)).max(axis=1) > 1e-4).tolist() == [True, True, False]


def test_shapes_and_precision(request):
    request.addfinalizer(lambda: keras.config.set_dtype_policy("float32"))
    keras.config.set_dtype_policy("mixed_float16")
    table = kerascomp.load((["haus", "auto"], np.array([[3.0, 4], [0, 1]])))
    layer, expected = TextEmbedding.from_model(table.model), table.embed_texts(["Haus Auto", "?"])
    assert_close(keras.Sequential([layer])(tf.constant(["Haus Auto", "?"])), expected)
    assert_close(layer(tf.constant([["Haus Auto"], ["?"]])), expected)
    assert_close(layer(["Haus Auto", "?"]), expected)
    with pytest.raises(ValueError, match=r"whole texts, as strings \[n\] or \[n, 1\], not string \[1, 2\]"):
        layer(tf.constant([["Haus", "Auto"]]))
    with pytest.raises(TypeError, match=r"an embedder's \.model, not Embedder"):
        TextEmbedding.from_model(table)


def test_importing_the_layers_is_enough_to_reload_a_model_with_its_optimiser(tmp_path):
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
    model.compile(SparseAdam(), "mse")
    model.save(tmp_path / "m.keras")
    script = "import sys, keras, kerascomp.layers\n"
    script += "print(keras.saving.load_model(sys.argv[1]).optimizer.table_factor)"
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "m.keras"], capture_output=True, text=True
    )
    assert done.stdout == "1.0\n", done.stderr


def test_training_reaches_the_users_dropout_but_not_the_composers(complete):
    class Classifier(keras.Model):
        def __init__(self):
            super().__init__()
            self.embedding, self.dropout = TextEmbedding.from_model(complete.model), keras.layers.Dropout(0.5)

        def call(self, texts):
            vectors = self.embedding(texts)
            return vectors, self.dropout(vectors)

        def build(self, shape):
            pass  # which spares the test a trace

    vectors, dropped = Classifier()(tf.constant(["Gartensofa"]), training=True)
    assert_close(vectors, complete.embed_texts(["Gartensofa"]))
    assert 100 < np.count_nonzero(dropped) < 200
