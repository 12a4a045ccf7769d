"""The `compose` job and its evaluation."""

import json
import string
import subprocess
import sys
from collections import defaultdict
from itertools import product

import numpy as np
import pytest

import kerascomp
from kerascomp.errors import KerascompError
from kerascomp.evaluation.ranks import rank_observations, rank_predictions
from kerascomp.evaluation.significance import rank_tests
from kerascomp.layers import WordVectors
from kerascomp.learning.compose.examples import TrainingWords
from kerascomp.vectors.hashing import code_points
from kerascomp.vectors.table import Table, unit


@pytest.fixture(scope="module")
def small():
    """The German sample's first words, in 32 dimensions."""
    table = kerascomp.load("sample:de", limit=9000).model.table
    return Table.of(table.words, np.ascontiguousarray(table.vectors[:, :32]))


def composed_eagerly(embedder, words):
    """Runs the layers without the seconds that tracing a graph takes."""
    return WordVectors.from_model(embedder.model)(code_points(words))["vectors"].numpy()


def test_the_default_beats_its_baselines_and_leaves_known_words_alone(composed):
    scores = composed.model.composer.record["scores"]
    assert scores["hybrid"]["distance"] < 0.7 * scores["addition"]["distance"] < scores["head"]["distance"]
    words = composed.words[:500]
    np.testing.assert_array_equal(composed.embed(words), kerascomp.load("sample:de").embed(words))


def test_composed_vectors_are_as_long_as_the_tables(composed):
    words = [word for word in composed.words[-2000:] if len(word) > 12]
    lengths = np.linalg.norm(composed.inference.unknown(words)[0], axis=1)
    assert np.median(lengths) == pytest.approx(
        np.median(np.linalg.norm(composed.embed(words), axis=1)), rel=0.1
    )


@pytest.mark.parametrize("method", ["spelling", "hybrid"])
def test_a_table_made_of_letter_grams_is_recovered(method):
    random = np.random.default_rng(0)
    stems = ["".join(random.choice(list("bdfgklmnprst"), 2)).join("aeiou"[i % 5] * 3) for i in range(60)]
    stems = sorted(set(stems))
    triples = [(first + second, first, second) for first in stems for second in stems]
    grams = defaultdict(lambda: random.normal(size=16))
    vectors = {
        word: np.mean([grams[f"<{word}>"[at : at + 3]] for at in range(len(word))], axis=0)
        for word in stems + [triple[0] for triple in triples]
    }
    absent = [triple[0] for triple in triples[::37]]
    words = [word for word in vectors if word not in absent]
    source = words, np.array([vectors[word] for word in words], np.float32)
    embedder = kerascomp.train_composer(source, compounds=triples, method=method, longest_gram=3)
    cosines = (
        unit(composed_eagerly(embedder, absent)) * unit(np.array([vectors[word] for word in absent]))
    ).sum(axis=1)
    assert cosines.mean() > 0.99
    assert embedder.model.composer.record["settings"].get("epochs") == (3 if method == "hybrid" else 0)


def test_a_seed_repeats_a_run(small):
    first, again, other = (
        kerascomp.train_composer(small, method="wmask", epochs=1, seed=seed).model.composer.arrays[
            "composer.matrix"
        ]
        for seed in (1, 1, 2)
    )
    np.testing.assert_allclose(first, again, atol=1e-5)
    assert not np.allclose(first, other, atol=1e-3)


def test_the_papers_training(small):
    step = kerascomp.train_composer(small, method="wmask", paper=True, epochs=2).model.composer
    assert (step.record["settings"]["batch"], step.record["settings"]["min_uses"]) == (100, 1)
    np.testing.assert_allclose(
        step.arrays["scaling.features"], np.linalg.norm(small.vectors, axis=0), rtol=1e-4
    )
    losses = step.record["history"]["loss"]
    assert losses[-1] < 0.8 / 32  # a unit vector's mean square


def fruit():
    random = np.random.default_rng(0)
    vectors = {word: random.normal(size=8) for word in ("Apfel", "Birne", "Baum", "Saft", "Kuchen")}
    triples = [
        ("Apfelbaum", "Apfel", "Baum"),
        ("Birnensaft", "Birne", "Saft"),
        ("Apfelkuchen", "Apfel", "Kuchen"),
    ]
    vectors |= {word: vectors[modifier] + vectors[head] for word, modifier, head in triples}
    return (list(vectors), np.array(list(vectors.values()), np.float32)), triples


@pytest.mark.parametrize("method", ["wmask", "hybrid"])
def test_a_tiny_list_teaches_splits_and_vectors(method):
    source, triples = fruit()
    embedder = kerascomp.train_composer(source, compounds=triples, method=method)
    found = WordVectors.from_model(embedder.model).unknown(code_points(["birnenkuchen", "apfelsaft"]))
    assert np.take(embedder.words, found["parts"][:, :2]).tolist() == [["Birne", "Kuchen"], ["Apfel", "Saft"]]
    assert unit(found["vectors"][1].numpy()) @ unit(embedder.embed(["Apfel", "Saft"]).sum(axis=0)) > 0.5


def test_a_list_keeps_its_validation_share_among_many_simple_words():
    keys = ["".join(letters * 3) for letters in product(string.ascii_lowercase, repeat=3)]
    keys[-500:] = [key + "s" for key in keys[:500]]
    examples = TrainingWords.of(np.repeat(np.arange(500), 3).reshape(-1, 3), np.arange(500, len(keys)))
    held_out = examples.held_out(keys, share=0.1, most=200, seed=0)
    assert 35 < held_out[:500].sum() < 65 and held_out.sum() < 350
    assert (held_out[:500] == held_out[-500:]).all()  # their inflections


def test_refusals(small, monkeypatch):
    with pytest.raises(KerascompError, match="only 0 of the 1 listed"):
        kerascomp.train_composer(small, compounds=[("pommier", "pomme", "ier")])
    with pytest.raises(KerascompError, match="no compounds"):
        kerascomp.train_composer((["cat", "dog"], np.eye(2)))
    with pytest.raises(KerascompError, match="loss became"):
        kerascomp.train_composer(small, method="fulladd", paper=True, learning_rate=1e30)
    monkeypatch.setattr("kerascomp.io.memory.free_memory", lambda: 2**20)
    with pytest.raises(KerascompError, match="weights of fulllex.*max_words"):
        kerascomp.train_composer(small, method="fulllex", min_uses=1)


def test_a_zero_vector_is_neither_a_part_nor_a_target(small):
    vectors = small.vectors.copy()
    zeroed = [small.words.index(word) for word in ("Garten", "Kinderzimmer")]
    vectors[zeroed] = 0
    embedder = kerascomp.train_composer((small.words, vectors), method="addition")
    assert not set(zeroed) & set(embedder.model.composer.arrays["trained"].tolist())
    assert not embedder.embed("Garten").any()
    assert zeroed[0] not in embedder.model.composer.arrays["splitter.words"]


def test_a_composed_noun_outranks_a_rare_lower_case_entry(monkeypatch):
    table = kerascomp.load("sample:de").model.table
    monkeypatch.setattr("kerascomp.learning.compose.mining.mine.FREQUENT", 5000)
    words = [word.lower() if word == "Kinderzimmer" else word for word in table.words]
    order = np.argsort([word == "kinderzimmer" for word in words], kind="stable")
    embedder = kerascomp.train_composer(Table.of(words, table.vectors).select(order), method="addition")
    assert embedder.model.vocabulary.find(["Kinderzimmer", "kinderzimmer"]).tolist() == [-1, len(words) - 1]


def test_exclusion_covers_spellings_and_parts(small):
    embedder = kerascomp.train_composer(
        small, method="addition", exclude=["zimmer", "buergermeister"], validation=0
    )
    trained = {embedder.words[word] for word in embedder.model.composer.arrays["trained"]}
    assert "Spielplatz" in trained
    assert {"Bürgermeister", "Schlafzimmer"} <= set(embedder.words) - trained


def test_evaluate_leaves_out_what_was_trained_on(small, complete_folder, tmp_path, command):
    rows = [
        "Kinderzimmer Kind Zimmer",
        "Stadtrat Stadt Rat",
        "Spielplatz Spiel Platz",
        "Gartenzimmer Garten Zimmer",
    ]
    (tmp_path / "list.txt").write_text("\n".join(rows), "utf-8")
    embedders = {
        method: kerascomp.train_composer(
            small, method=method, exclude=["Stadtrat", "kinderzimmer"], validation=0
        )
        for method in ("addition", "head")
    }
    embedder = embedders["head"]
    (result,) = kerascomp.evaluate(
        embedders | {"plain": kerascomp.load(small)}, compounds=tmp_path / "list.txt"
    )
    scores = result.scores["head"]
    assert (scores["coverage"], scores["trained on"], scores["scored"], scores["head right"]) == (
        0.75,
        1,
        2,
        1,
    )
    observed, heads = (
        unit(embedder.embed(["Kinderzimmer", "Stadtrat"])),
        unit(embedder.embed(["Zimmer", "Rat"])),
    )
    assert scores["distance"] == pytest.approx(1 - (observed * heads).sum(axis=1).mean(), abs=1e-5)
    assert [test["test"] for test in result.tests] == ["Friedman", "Wilcoxon", "Wilcoxon", "Wilcoxon"]
    printed = command("evaluate", complete_folder, "--compounds", tmp_path / "list.txt", "--json")
    assert printed.status == 0
    assert "both right" in json.dumps([json.loads(line) for line in printed.out.splitlines()])


def at(*degrees):
    return np.array([[np.cos(angle), np.sin(angle)] for angle in np.radians(degrees)], np.float32)


def test_the_two_ranks_differ():
    dictionary, own = at(0, 25, 40, 45, -10, 90), np.array([0])
    assert rank_predictions(at(30), at(0), dictionary, own) == [4]  # 25°, 40° and 45° are within 30° of 30°
    assert rank_observations(at(30), at(0), dictionary, own) == [3]  # 25° and -10° are within 30° of 0°


@pytest.mark.parametrize("rank", [rank_predictions, rank_observations])
def test_useless_predictions_get_the_worst_rank(rank):
    predicted = np.array([[0, 0], [np.nan, 1], [1, 0]], np.float32)
    assert rank(predicted, at(0, 0, 0), at(0, 90), np.zeros(3, int)).tolist() == [1000, 1000, 1]


def test_bonferroni():
    ranks = np.arange(1, 7)
    tests = rank_tests({"a": ranks, "b": 2 * ranks, "c": ranks})
    assert [test["p"] for test in tests[1:]] == pytest.approx([3 * 2 / 2**6, 1, 3 * 2 / 2**6])


TWO_DEVICES = """
import numpy as np, tensorflow as tf, kerascomp
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
table = kerascomp.load("sample:de", limit=6000).model.table
source = table.words, table.vectors[:, :16]
settings = {"method": "wmask", "epochs": 1, "batch": 32}
one, two = (
    kerascomp.train_composer(source, strategy=strategy, **settings).model.composer.arrays
    for strategy in (None, tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]))
)
for name in "composer.matrix", "composer.head_masks.rows":
    assert one[name].any()
    np.testing.assert_allclose(one[name], two[name], atol=1e-3)
"""


def test_two_devices_match_one():
    subprocess.run([sys.executable, "-c", TWO_DEVICES], check=True)
