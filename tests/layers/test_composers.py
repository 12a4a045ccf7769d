"""Each composer against its equation, worked out on paper or in NumPy."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from kerascomp import layers
from kerascomp.layers import SparseAdagrad, SparseAdam
from kerascomp.learning.compose.settings import METHODS

U, V = np.array([1.0, 2.0]), np.array([3.0, -1.0])
W = np.array([[0.1, 0.0], [0.0, 0.2], [0.1, 0.1], [0.3, 0.0]])


def parts(modifier_id=0, head_id=1, grams=(0, 2, -2, -1)):
    floats = {"modifier": [U], "head": [V], "capital": [1.0]}
    ids = {"modifier_id": [modifier_id], "head_id": [head_id], "grams": [grams]}
    return {name: np.array(value, np.float32) for name, value in floats.items()} | {
        name: np.array(value, np.int32) for name, value in ids.items()
    }


def make(layer_class, **options):
    return layer_class(2, modifiers=2, heads=2, **options)


def check(layer, expected, **ids):
    np.testing.assert_allclose(layer(parts(**ids))[0], expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    ("layer_class", "expected"),
    [
        (layers.Head, [3, -1]),
        (layers.Modifier, [1, 2]),
        (layers.Multiply, [3, -2]),
        (layers.Addition, [2, 0.5]),
        (layers.Dilation, [16, -3]),  # u·u = 5, u·v = 1, λ = 2
        (layers.Addmask, [4, 1]),  # masks start at ones
        (layers.Lexfunc, [3, -1]),  # matrices start at I
    ],
)
def test_initial_values(layer_class, expected):
    check(make(layer_class), expected)


def test_weighted_addition():
    layer = make(layers.WeightedAddition)
    layer.set_weights([np.array(2.0), np.array(3.0)])
    check(layer, [11, 1])


@pytest.mark.parametrize(
    ("layer_class", "g"),
    [
        (layers.Fulladd, np.array),
        (layers.Matrix, np.tanh),
        (layers.Wmask, np.tanh),
        (layers.Fulllex, np.tanh),
    ],
)
def test_global_matrix(layer_class, g):
    layer = make(layer_class)
    layer.matrix.assign(W)
    check(layer, g([0.1, 0.7]))


def set_masks(layer):
    layer.modifier_masks.rows.assign([[1, -0.5], [9, 9]])  # u′ = (2, 0.5)
    layer.head_masks.rows.assign([[9, 9], [-1, 2]])  # v″ = (0, 3)


def test_masks_and_their_back_off():
    addmask, wmask = make(layers.Addmask), make(layers.Wmask)
    set_masks(addmask)
    set_masks(wmask)
    wmask.matrix.assign(W)
    check(addmask, [2, -2])
    check(addmask, [1, -1], modifier_id=-1)
    check(wmask, np.tanh([-0.7, 0.2]))
    check(wmask, np.tanh([0.1, 0.7]), modifier_id=-1, head_id=-1)


def test_word_matrices():
    lexfunc, fulllex = make(layers.Lexfunc), make(layers.Fulllex)
    for layer in (lexfunc, fulllex):
        layer.matrices.changes.rows.assign([[0, 1, 0, 0], [1, 0, 0, -1]])  # U = (1 1; 0 1), V = (2 0; 0 0)
    fulllex.matrix.assign(W)
    check(lexfunc, [2, -1])
    check(lexfunc, V, modifier_id=-1)
    check(fulllex, np.tanh([0.1, 0.2]))  # Vu = (2, 0), Uv = (2, -1)


def test_transweight():
    layer = make(layers.TransWeight, transformations=3)
    assert layer.widen.units == 6
    first, first_bias, second, second_bias = layer.widen.get_weights() + layer.narrow.get_weights()
    check(layer, np.maximum(np.r_[U, V] @ first + first_bias, 0) @ second + second_bias)


GRAMS = [[1.0, 0], [50, 50], [2, 4]]


def test_spelling_divides_by_all_grams_and_the_word():
    layer = layers.Spelling(2, grams=3)
    layer.bag.rows.assign(GRAMS)
    check(layer, [3 / 4, 4 / 4])
    check(layer, [0, 0], grams=(-1, -2))


def test_hybrid_blends_parts_and_letters():
    layer = make(layers.Hybrid, grams=3, hidden=5)
    network = layer.network
    set_masks(network)
    network.matrix.assign(W)
    layer.letters.bag.rows.assign([*GRAMS, [2, 1], [50, 50], [50, 50], [1, 3]])  # two modifiers, two heads
    layer.gate.assign([[0], [0], [4 * np.log(3)], [0], [0]])  # a quarter of the pool is unseen: g = 3/4
    gates, values = np.split(np.array([2, 1, 0, -3, 1]) @ network.widen.kernel.numpy(), 2)
    from_parts = np.array([-0.7, 0.2]) + (np.maximum(gates, 0) * values) @ network.narrow.kernel.numpy()
    check(layer, 0.75 * from_parts / np.linalg.norm(from_parts) + 0.25 * np.array([0.6, 0.8]))


def as_model(layer, example):
    inputs = {name: keras.Input(x.shape[1:], dtype=x.dtype.name, name=name) for name, x in example.items()}
    return keras.Model(inputs, layer(inputs))


@pytest.mark.parametrize("method", METHODS)
def test_keras_round_trip(method, tmp_path):
    layer_class = layers.composers.for_method(method)
    layer = make(layer_class, **({"grams": 3} if "grams" in layer_class.OPTIONS else {}))
    for weight in layer.weights:
        weight.assign(keras.random.normal(weight.shape, seed=1))
    as_model(layer, parts()).save(tmp_path / "model.keras")
    np.testing.assert_allclose(keras.saving.load_model(tmp_path / "model.keras")(parts()), layer(parts()))


def fitted(optimizer, layer_class=layers.Wmask, epochs=3):
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    u, v = random.normal(size=(2, 64, 2)).astype(np.float32)
    ids = random.integers(3, size=(2, 64), dtype=np.int32)
    data = {"modifier": u, "head": v, "modifier_id": ids[0], "head_id": ids[1]}
    layer = layer_class(2, modifiers=5, heads=5)
    model = as_model(layer, data)
    model.compile(optimizer, "mse")
    losses = model.fit(data, np.tanh(u * ids[0, :, None]), 16, epochs, verbose=0, shuffle=False).history[
        "loss"
    ]
    return layer, losses


def test_sparse_adagrad_equals_the_dense_one():
    class DenseAdagrad(keras.optimizers.Adagrad):
        def update_step(self, gradient, variable, learning_rate):
            super().update_step(tf.convert_to_tensor(gradient), variable, learning_rate)

    ours, theirs = fitted(SparseAdagrad(0.3))[0], fitted(DenseAdagrad(0.3))[0]
    assert np.abs(ours.modifier_masks.rows.numpy()).max() > 0.05
    for mine, other in zip(ours.get_weights(), theirs.get_weights(), strict=True):
        np.testing.assert_allclose(mine, other, atol=1e-5)


def test_sparse_adam_learns_and_leaves_unused_rows_alone():
    layer, losses = fitted(SparseAdam(0.02, table_factor=10, dense_decay=0.1), epochs=20)
    assert losses[-1] < losses[0] / 10
    assert not layer.modifier_masks.rows.numpy()[3:].any()


def test_inputs_of_another_form_are_refused_with_the_rule():
    layer, vectors = layers.Matrix(4), np.ones((2, 3, 4), np.float32)
    with pytest.raises(ValueError, match=r'takes a dict, \{"modifier": u, "head": v\}, not a list'):
        layer([vectors[0], vectors[1]])
    with pytest.raises(ValueError, match=r"modifier must have the shape \[n, 4\], not \[2, 3, 4\]"):
        layer({"modifier": vectors, "head": vectors})
