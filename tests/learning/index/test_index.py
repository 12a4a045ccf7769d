import logging
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf
from scipy import sparse

import kerascomp
from kerascomp.learning.index import job, lessons, trial
from kerascomp.learning.index.batches import Sampler
from kerascomp.learning.index.lessons import Lessons
from kerascomp.learning.index.tower import matching_loss
from kerascomp.search.catalogue import read_catalogue
from kerascomp.search.items import Items

ITEMS = 600


@pytest.fixture(scope="module")
def table():
    """Query word i shares only its first 8 values with item word i. The other 8 are louder, and noise."""
    rng = np.random.default_rng(0)
    meanings = np.tile(rng.normal(size=(ITEMS, 8)), (2, 1))
    words = [
        "".join(rng.choice(list(letters), 12)) for letters in ("rstuvwxy", "ghijklmn") for _ in range(ITEMS)
    ]
    return words, np.hstack([meanings, rng.normal(size=(2 * ITEMS, 8))])


@pytest.fixture(scope="module")
def pairs(table):
    return list(zip(table[0][:ITEMS], table[0][ITEMS:], strict=True))


@pytest.fixture(scope="module")
def taught(table, pairs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kerascomp.learning.index.training.LEARNING_RATE", 0.03)
        return kerascomp.build_index(table, table[0][ITEMS:], pairs[:400])


def test_pairs_help_queries_that_were_never_seen(table, pairs, taught):
    sources = {"before": kerascomp.build_index(table, table[0][ITEMS:]), "after": taught}
    scores = kerascomp.evaluate(sources, retrieval=pairs[400:])[0].scores
    for system in ("vectors", "search"):  # so the text encoder has learned too
        assert scores[f"after: {system}"]["mrr"] > scores[f"before: {system}"]["mrr"] + 0.2
    record = taught.model.index.record
    assert (record["data"]["held-out queries"], record["data"]["learned from queries"]) == (400, True)
    assert (
        record["scores"]["queries after learning"]["both"]
        > record["scores"]["queries before learning"]["both"]
    )


def test_indexing_again_keeps_what_was_learned_and_says_so(table, pairs, taught, caplog):
    with caplog.at_level(logging.INFO, "kerascomp"):
        fewer = kerascomp.build_index(taught, table[0][ITEMS + 300 :])
    assert "the learned word weights and map" in caplog.text and "corrections of 400 queries" in caplog.text
    again, queries = kerascomp.build_index(fewer, table[0][ITEMS:]), [query for query, _ in pairs[::20]]
    assert again.fingerprint == taught.fingerprint and again.search(queries) == taught.search(queries)


def test_a_folder_of_format_2_keeps_its_learned_weights(table, taught):
    arrays = {name: array for name, array in taught.model.index.arrays.items() if "learned" not in name}
    old = kerascomp.Embedder(replace(taught.model, index=replace(taught.model.index, arrays=arrays)))
    texts = [" ".join(table[0][start::200]) for start in range(5)]
    again = kerascomp.build_index(old, table[0][ITEMS:])
    np.testing.assert_allclose(again.embed_texts(texts), taught.embed_texts(texts), atol=1e-5)


def test_corrections_come_first_by_clicks_and_new_ones_replace_old_ones(table, tmp_path):
    first, second, third = items = table[0][ITEMS : ITEMS + 3]
    pairs = [("Geheimer  Wunsch", second), *[("geheimer wunsch", third)] * 2, (first, second)]
    shop = kerascomp.build_index(table, items, pairs)
    hits = shop.search("GEHEIMER WUNSCH")
    assert [(hit.id, hit.confidence) for hit in hits] == [(third, 0.99), (second, 0.495)]
    assert [hit.id for hit in shop.search(first, 2)] == [second, first]  # even before an exact name
    shop.save(tmp_path / "shop")
    assert not any(b"eheimer" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    newer = kerascomp.build_index(tmp_path / "shop", items[::-1], [("geheimer wunsch", first)])
    assert [hit.id for hit in newer.search("geheimer wunsch")] == [first]
    assert newer.search(first)[0].id == second


def test_a_gain_on_one_bestseller_or_within_the_noise_does_not_count():
    def verdict(items, gains):
        cases = [trial.Case(None, None, None, item) for item in items]
        mean, error = trial.gain(trial.Trial(cases, None), np.array(gains))
        return mean > error

    assert verdict(range(100), [0.5, 0] * 50)
    assert not verdict(range(100), [0.5, -0.45] * 50)
    assert not verdict([0] * 90 + list(range(1, 11)), [1] * 90 + [-0.1] * 10)


def test_the_confidence_is_fitted_to_a_fair_sample_and_not_to_mere_corrections(table, pairs):
    plain = kerascomp.build_index(table, table[0][ITEMS:])
    firsts = [hits[0].id for hits in plain.search([query for query, _ in pairs], 1)]
    agreed = [(query, first) for (query, _), first in zip(pairs, firsts, strict=True)]
    wrong = [pair for pair, first in zip(pairs, firsts, strict=True) if pair[1] != first]
    fitted, corrected = (
        kerascomp.build_index(plain, table[0][ITEMS:], some[:100], learn=False) for some in (agreed, wrong)
    )
    others = [query for query, _ in pairs[400:]]
    before, after = (
        np.mean([hits[0].confidence for hits in each.search(others)]) for each in (plain, fitted)
    )
    assert before < 0.4 and after == pytest.approx(1 - trial.UNANSWERED, abs=0.08)
    assert corrected.model.index.config["calibration"] is None


def test_a_harmful_map_is_dropped(table, pairs, monkeypatch, caplog):
    monkeypatch.setattr(
        job._Job, "_train", lambda *given: replace(given[3], map=np.diag([0.0] * 8 + [1.0] * 8))
    )
    with caplog.at_level(logging.INFO, "kerascomp"):
        shop = kerascomp.build_index(table, [(item, name) for query, item in pairs for name in (query, item)])
    assert "map" not in shop.model.pooling.arrays
    assert "keywords   vectors      both" in caplog.text and "did not help" in caplog.text


def test_too_few_examples_are_not_learned_from(table, pairs):
    assert "map" not in kerascomp.build_index(table, table[0][ITEMS:], pairs[:5]).model.pooling.arrays


def named(count, names):
    return Items.of(read_catalogue({str(i): [f"{i} {n}" for n in range(names)] for i in range(count)}))


def test_held_out_data_is_neither_trained_on_nor_indexed():
    by_name = Lessons(named(50, 2), {}).name_folds(np.random.default_rng(0))
    assert len({name for _, held in by_name for name in held}) == 50
    assert all(len(rest.items) == 50 and not set(held) & set(rest.items.texts) for rest, held in by_name)
    folds = Lessons(named(50, 2), {f"q{i}": {str(i)} for i in range(50)}).query_folds(
        np.random.default_rng(0)
    )
    assert len({query for _, held in folds for query in held}) == 50
    assert all(len(rest.expected) == 25 and not set(held) & set(rest.expected) for rest, held in folds)


def test_a_sample_keeps_the_items_that_pairs_ask_for(monkeypatch):
    monkeypatch.setattr(lessons, "MAX_ROWS", 100)
    expected = {f"q{i}": {str(i)} for i in range(20)}
    sample = Lessons(named(1000, 1), expected).sample(np.random.default_rng(0))
    assert sample.expected == expected and len(sample.items) == 100


def test_a_name_is_never_its_own_answer():
    items = named(20, 3)
    batch = next(
        Sampler(Lessons(items, {}), sparse.eye_array(60, format="csr")).draw(np.random.default_rng(0))
    )
    rows = [set(batch["words"][batch["owners"] == owner]) for owner in range(40)]
    for (query,), answers in zip(rows[:20], rows[20:], strict=True):
        assert query not in answers and {row // 3 for row in answers} == {query // 3}


def test_the_loss_on_paper():
    vectors, allowed = tf.eye(2), tf.ones((2, 2), bool)
    assert float(matching_loss(vectors, vectors, allowed, 1.0)) == pytest.approx(np.log1p(np.exp(-1)))
    assert float(matching_loss(vectors, vectors[::-1], allowed, 1.0)) == pytest.approx(np.log1p(np.e))
    assert float(matching_loss(vectors, vectors[::-1], tf.eye(2, dtype=bool), 1.0)) == 0
