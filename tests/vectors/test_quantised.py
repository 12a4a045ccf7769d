import pickle

import keras
import numpy as np
import pytest
import tensorflow as tf

from kerascomp.layers.core.rows import Rows
from kerascomp.layers.core.weights import get_arrays, set_arrays
from kerascomp.learning.shrink.quantiser import Quantiser
from kerascomp.vectors import quantised
from kerascomp.vectors.neighbours import nearest
from kerascomp.vectors.quantised import Quantised, some_rows
from kerascomp.vectors.table import Table, unit

# Row 1 comes first in importance, and only it has a second stage.
ON_PAPER = Quantised(
    places=np.int32([1, 0]),
    scales=np.float32([[2], [10]]),
    clusters=np.uint8([1, 0]),
    codes=np.uint8([[0, 1], [1, 1], [1, 0]]),
    counts=np.int32([2, 1]),
    centres=np.float32([[0, 0], [1, 1]]),
    codebooks=np.float32([[[1], [3]], [[0.5], [0.25]]]),
    basis=np.float32([[1, 0], [0, 1], [1, 1]]),
)
DECODED = [[30, 30, 60], [4.5, 9, 13.5]]


@pytest.fixture(scope="module")
def matrix():
    """Rows of many lengths, whose directions differ tenfold in spread. The width is no multiple of 3."""
    random = np.random.default_rng(0)
    rows = random.standard_normal((3000, 20)) * np.geomspace(1, 10, 20) * random.lognormal(size=(3000, 1))
    rows[5] = 0
    return rows.astype(np.float32)


@pytest.fixture(scope="module")
def small(matrix):
    return Quantiser(limit=2400, piece=3).store(matrix, np.arange(3000)[::-1], stages=2)


def test_python_and_the_layer_decode_as_worked_out_on_paper():
    layer = Rows(2, 3).fill(ON_PAPER)
    assert np.asarray(ON_PAPER).tolist() == DECODED
    assert layer(tf.constant([[0, 1], [-1, 1]])).numpy().tolist() == [DECODED, [[0, 0, 0], DECODED[1]]]
    sums = layer.sum(tf.constant([0, 1, 1]), tf.constant([0, 0, 2]), 3)
    assert sums.numpy().tolist() == [[34.5, 39, 73.5], [0, 0, 0], DECODED[1]]
    assert not layer.trainable_weights


@pytest.mark.parametrize(
    "index",
    [
        7,
        -1,
        slice(5, 900, 7),
        [2999, 3, 2999],
        np.array([[1, 2], [2990, 1]]),
        np.arange(0),
        np.s_[[4, 9], 2:5],
    ],
)
def test_indexing_is_that_of_an_array_whether_or_not_a_row_is_remembered(small, index, monkeypatch):
    monkeypatch.setattr(quantised, "_REMEMBERED", 100)
    fresh = pickle.loads(pickle.dumps(small))
    for _ in range(2):
        rows = fresh[index]
        np.testing.assert_allclose(rows, np.asarray(small)[index], atol=1e-4, strict=True)
        rows[...] = 0  # the caller's copy


def test_rows_keep_their_lengths_and_important_ones_are_finer(matrix, small):
    decoded = np.asarray(small)
    assert np.linalg.norm(decoded, axis=1) == pytest.approx(np.linalg.norm(matrix, axis=1), rel=1e-4)
    errors = 1 - np.sum(unit(decoded) * unit(matrix), axis=1)
    assert errors[-300:].mean() * 5 < errors[6:-300].mean() < 0.03


def test_small_directions_are_kept_as_well_as_large_ones(matrix, small):
    shares = np.var(unit(np.asarray(small)) - unit(matrix), axis=0) / np.var(unit(matrix), axis=0)
    assert shares.max() < 0.1


def test_the_size_is_known_in_advance(matrix, small):
    dry = Quantiser(limit=2400, piece=3, dry=True).store(matrix, np.arange(3000), stages=2)
    assert [array.nbytes for array in dry.arrays().values()] == [a.nbytes for a in small.arrays().values()]
    assert small.counts.tolist() == [3000, 300]


@pytest.mark.parametrize("count", [0, 9])
def test_a_few_rows_stay_exact(matrix, count):
    assert np.array_equal(Quantiser(1000, 5).store(matrix[:count], np.arange(count)), matrix[:count])


def test_neighbours_are_those_of_the_decoded_rows(matrix, small):
    found, expected = (nearest(Table.of([], rows), matrix[:5], 8) for rows in (small, np.asarray(small)))
    assert np.array_equal(found[0], expected[0])
    np.testing.assert_allclose(found[1], expected[1], atol=1e-5)


def test_cutting_decodes_nothing(small):
    cut = some_rows(small, slice(10))
    assert cut.shape == (10, 20) and cut.codes is small.codes
    np.testing.assert_allclose(cut[np.arange(10)], small[:10], atol=1e-4)


def test_a_layer_is_rebuilt_from_its_arrays_and_from_a_keras_file(small, tmp_path):
    ids, layer = np.int32([0, 2999, 5]), Rows(3000, 20)
    set_arrays(layer, get_arrays(Rows(3000, 20).fill(small)))
    keras.Sequential([keras.Input((), dtype="int32"), layer]).save(tmp_path / "rows.keras")
    np.testing.assert_allclose(keras.saving.load_model(tmp_path / "rows.keras")(ids), small[ids], atol=1e-4)
    assert (tmp_path / "rows.keras").stat().st_size < 3000 * 20 * 4 / 2
