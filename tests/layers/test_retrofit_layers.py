import keras
import numpy as np
import pytest
import tensorflow as tf

from kerascomp.evaluation.lear import lear_distances, score_lear_m
from kerascomp.layers import ContrastiveLoss, Retrofitter, Tower, TripletLoss, TripletNetwork
from kerascomp.learning.retrofit.methods.attract_repel import ATTRACT, ENTAIL, REPEL, AttractRepelLoss
from kerascomp.learning.retrofit.methods.auxgan import Adversaries, MarginLoss
from kerascomp.learning.retrofit.methods.explretrofit import contrast_loss

EAST, NORTH, WEST, SLANT = [1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.6, 0.8]


def floats(values):
    return np.array(values, np.float32)


def swapping_tower(**options):
    """T(x) = √2 · unit(x) with its two coordinates swapped."""
    tower = Tower(2, depth=0, residual=False, **options)
    tower.last.kernel.assign([[0, 1], [1, 0]])
    return tower


def test_a_residual_tower_follows_its_equation():
    random = np.random.default_rng(0)
    tower = Tower(3, hidden=4)
    for weight in tower.weights:
        weight.assign(random.normal(size=weight.shape) / 2)
    x = floats(random.normal(size=(5, 3)))
    z = x / np.linalg.norm(x, axis=1, keepdims=True) - tower.centre.numpy()
    z *= 3**0.5 / np.linalg.norm(z, axis=1, keepdims=True)
    (w1, b1), (w2, b2), (w, b) = (layer.get_weights() for layer in (*tower.stack, tower.last, tower.linear))
    np.testing.assert_allclose(tower(7 * x), z + z @ w + b + np.maximum(z @ w1 + b1, 0) @ w2 + b2, atol=1e-5)


def test_a_tower_keeps_the_mask_so_padding_does_not_change_a_texts_vector():
    words, pooling = keras.layers.Embedding(4, 2, mask_zero=True), keras.layers.GlobalAveragePooling1D()
    model = keras.Sequential([words, swapping_tower(), pooling])
    np.testing.assert_allclose(model(np.array([[1, 2, 0, 0]])), model(np.array([[1, 2]])), atol=1e-6)


def test_the_hinge_has_a_margin_for_each_example():
    triplets = floats([[EAST, EAST, WEST], [EAST, WEST, EAST], [EAST, SLANT, NORTH], [EAST, SLANT, NORTH]])
    losses = TripletLoss(reduction=None)(floats([0.6, 0.6, 0.2, 0.9]), triplets)
    np.testing.assert_allclose(losses, [0, 2.6, 0, 0.3], atol=1e-6)


def test_the_paper_loss_adds_both_regularisers():
    model = keras.Sequential([TripletNetwork(swapping_tower(l2=0.01), vsr=0.5)])
    model.compile("sgd", TripletLoss())
    # Swapping keeps the hinge, 0.9 - 0.6 + 0. It turns east and north by 90° and the slant to cosine 0.96.
    loss = model.evaluate(floats([[EAST, SLANT, NORTH]]), floats([0.9]), verbose=0)
    assert loss == pytest.approx(0.3 + 0.01 * 2 + 0.5 * (1 + 0.04 + 1), abs=1e-5)


def test_the_contrastive_loss_follows_its_equation():
    triplets = floats([[EAST, EAST, SLANT], [NORTH, NORTH, SLANT]])
    losses = ContrastiveLoss(0.5, repel=3, margin=0.4, reduction=None)(floats([1, 0]), triplets)
    softmax = np.log(1 + np.exp(-2))  # each picks cosine 1 over cosine 0
    np.testing.assert_allclose(losses, [softmax + 3 * 0.6, softmax + 0.4 + 0.8 - 1], atol=1e-5)


@pytest.mark.parametrize("loss", [TripletLoss(), ContrastiveLoss(0.2, repel=2)])
def test_the_network_trains_with_plain_fit_and_survives_a_keras_file(loss, tmp_path):
    keras.utils.set_random_seed(0)
    triplets, targets = floats(np.random.default_rng(0).normal(size=(16, 3, 4))), np.ones(16, np.float32)
    triplets[0] = 0
    model = keras.Sequential([keras.Input((3, 4)), TripletNetwork(Tower(4, hidden=8, l2=1e-4), vsr=0.01)])
    model.compile(keras.optimizers.Adam(0.02), loss)
    losses = model.fit(triplets, targets, epochs=15, verbose=0).history["loss"]
    assert losses[-1] < 0.9 * losses[0]
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded.evaluate(triplets, targets, verbose=0) == model.evaluate(triplets, targets, verbose=0)


def retrofitter(tower, strength, length=0.0):
    """Row 7 has north as its own row; the word with hash 99 has twice west."""
    return Retrofitter.of(tower, floats([NORTH, [-2, 0]]), np.array([7]), {99: 1}, strength, length)


def run(layer, vectors, rows, hashes):
    return layer(floats(vectors), np.array(rows, np.int32), np.array(hashes, np.int64)).numpy()


def test_a_retrofitter_blends_directions_and_keeps_lengths():
    layer = retrofitter(swapping_tower(), 0.5)
    vectors = [[2, 0], [0, 2], [3, 4], [3, 4], [0, 0]]
    root, diagonal = 2**0.5, 5 / 2**0.5
    expected = [[root, root], [-root, root], [diagonal, diagonal], [diagonal, diagonal], [0, 0]]
    np.testing.assert_allclose(run(layer, vectors, [7, -1, 3, -1, 7], [0, 99, 99, 5, 0]), expected, atol=1e-5)
    np.testing.assert_allclose(layer.transform(floats([[0, 2], [0, 0]])), [[root, root], [0, 0]], atol=1e-5)


def test_other_words_and_strength_zero_stay_as_they_are_to_the_last_bit():
    vectors = floats(np.random.default_rng(0).normal(size=(3, 2)))
    assert np.array_equal(run(retrofitter(None, 1), vectors, [1, 2, -1], [0, 0, 5]), vectors)
    assert np.array_equal(run(retrofitter(swapping_tower(), 0), vectors, [7, 2, -1], [0, 0, 99]), vectors)


def test_lear_sets_lengths():
    moved = run(retrofitter(None, 1, length=10), [[1, 1], [3, 4], [0, 0]], [-1, 2, 7], [99, 0, 0])
    np.testing.assert_allclose(moved, [[-20, 0], [6, 8], [0, 0]], atol=1e-5)


def test_a_retrofitter_survives_a_keras_file(tmp_path):
    symbols = [keras.Input((2,)), keras.Input((), dtype="int32"), keras.Input((), dtype="int64")]
    model = keras.Model(symbols, retrofitter(swapping_tower(), 0.7)(*symbols))
    model.save(tmp_path / "model.keras")
    inputs = [floats([[2, 0], [0, 2], [3, 4]]), np.array([7, -1, 3], np.int32), np.array([0, 99, 0])]
    np.testing.assert_array_equal(keras.saving.load_model(tmp_path / "model.keras")(inputs), model(inputs))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        # The first pair, at cosine 0, meets its hardest rivals; the second, at -0.6, meets the first's words.
        (ATTRACT, (0.6 + 0.6) + (0.6 + 0.8) + (0.6 - 1 + 0.6) + (0.6 + 0.8 + 0.6)),
        (ENTAIL, 4.8 + (3 - 1) / (3 + 1)),
        (REPEL, (0 + 1) + 0 + (-0.6 + 1) + 0),
    ],
)
def test_attract_repel_loss(kind, expected):
    pairs = floats([[[3, 0], NORTH], [WEST, SLANT]])
    assert AttractRepelLoss(0.6, 0)(floats([[kind, 0], [kind, 1]]), pairs).numpy() == pytest.approx(
        expected, abs=1e-5
    )


def test_explretrofit_loss():
    words = floats([[EAST, NORTH, *[SLANT] * 8]])  # distances: 1, then 0.4 four times, then 0.2
    targets = floats([[0] + [0.4] * 4 + [0.7] * 4])
    assert contrast_loss(targets, words).numpy()[0] == pytest.approx(4 * 1**2 + 4 * 1.5**2)


def test_auxgan_margin_counts_25_other_targets():
    targets = floats([EAST] + [NORTH] * 25 + [EAST] * 4)
    pairs, places = np.stack([floats([SLANT] * 30), targets], axis=1), floats(range(30))[:, None]
    assert MarginLoss(reduction=None)(places, pairs).numpy()[0] == pytest.approx(25 * (1 - 0.6 + 0.8))


def test_auxgan_generator_works_against_its_critic():
    model = Adversaries(swapping_tower())
    pairs = floats([[SLANT, EAST]])

    def gan_loss_after_training(part):
        with tf.GradientTape() as tape:
            model(pairs)
            before = model.losses[0]
        keras.optimizers.SGD(0.1).apply(tape.gradient(before, part.trainable_weights), part.trainable_weights)
        model(pairs)
        return float(model.losses[0] - before)

    assert gan_loss_after_training(model.critic) < 0 < gan_loss_after_training(model.generator)


def test_lear_m_learns_its_threshold_on_the_training_pairs():
    table = {"dog": [1, 0], "animal": [3, 0], "cat": [0.6, 0.8], "car": [0, 1]}

    def embed(words):
        return floats([table[word] for word in words])

    np.testing.assert_allclose(
        lear_distances(embed(["dog", "cat"]), embed(["animal"] * 2)), [-0.5, -0.1], 1e-5
    )
    train = [("cat", "animal", True), ("animal", "dog", False), ("car", "dog", False)]
    test = [("dog", "animal", True), ("animal", "cat", False), ("dog", "cat", True)]
    assert score_lear_m(embed, train, test) == pytest.approx({"accuracy": 2 / 3, "f1": 2 / 3})
