import numpy as np
import pytest

import kerascomp
from kerascomp.model.schema import Model
from kerascomp.vectors.neighbours import nearest
from kerascomp.vectors.table import Table


def fan(words, rows=None):
    """An embedder whose rows lie on a circle, each a little further from the first."""
    rows = np.array(rows or range(len(words)), np.int32)
    angles = 0.02 * np.arange(rows.max() + 1)
    vectors = np.stack([np.cos(angles), np.sin(angles)], 1).astype(np.float32)
    return kerascomp.Embedder(Model(Table(words, vectors, rows)))


def names(neighbours):
    return [word for word, _ in neighbours]


@pytest.mark.parametrize(
    "rows, queries, k", [(5000, 1100, 7), (5000, 3, 3000), (4, 2, 9), (0, 2, 3), (9, 0, 3)]
)
def test_nearest_equals_a_full_sort(rows, queries, k):
    random = np.random.default_rng(0)
    vectors = (random.normal(size=(rows, 8)) * random.uniform(0.1, 9, (rows, 1))).astype(np.float32)
    asked = random.normal(size=(queries, 8))
    full = asked @ vectors.T / np.outer(np.linalg.norm(asked, axis=1), np.linalg.norm(vectors, axis=1))
    indices, cosines = nearest(vectors, asked, k)
    np.testing.assert_allclose(cosines, -np.sort(-full)[:, :k], atol=1e-6)
    np.testing.assert_allclose(np.take_along_axis(full, indices, 1), cosines, atol=1e-6)
    assert all(len(set(row)) == min(k, rows) for row in indices.tolist())


def test_neighbours_are_gensims(gensim):
    words, vectors = [f"w{i}" for i in range(3000)], np.random.default_rng(0).normal(size=(3000, 20))
    theirs = gensim.KeyedVectors(20)
    theirs.add_vectors(words, vectors)
    ours = kerascomp.load((words, vectors)).most_similar(words[:20])
    for word, found in zip(words, ours, strict=False):
        assert dict(found) == pytest.approx(dict(theirs.most_similar(word)), abs=1e-6)
        assert names(found) == names(theirs.most_similar(word))


def test_one_word_for_a_shared_row_and_none_for_the_querys_own():
    embedder = fan(["sofa", "couch", "settee", "divan", "chair"], rows=[0, 1, 0, 1, 2])
    assert names(embedder.most_similar("settee")) == ["couch", "chair"]


def test_any_number_of_case_variants_is_left_out():
    variants = ["".join(c.upper() if i >> n & 1 else c for n, c in enumerate("sofas")) for i in range(32)]
    embedder = fan([*variants, "couch", "chair", "table"])
    assert names(embedder.most_similar("sofas", 2)) == ["couch", "chair"]


def test_variants_of_the_matched_form_are_left_out():
    assert names(fan(["Größe", "größe", "Länge"]).most_similar("groesse")) == ["Länge"]


def test_zero_and_missing_vectors_are_no_neighbours():
    embedder = kerascomp.load((["a", "zero", "b"], np.array([[1, 0], [0, 0], [-1, 0]])))
    assert embedder.most_similar(["a", "zero", "unknown"]) == [[("b", -1.0)], [], []]


def test_a_catalogue_keeps_the_query_and_drops_repeats_and_missing_entries(caplog):
    found = fan(["sofa", "couch", "chair"]).most_similar("sofa", among=["chair", "xyz", "Sofa", "chair"])
    assert names(found) == ["Sofa", "chair"]
    assert "1 of 3 catalogue entries have no vector" in caplog.text


def test_words_rank_alike_in_a_catalogue_with_and_without_titles():
    embedder = fan(["sofa", "couch", "chair", "red"])
    words = embedder.most_similar("sofa", among=["chair", "couch"])
    titles = embedder.most_similar("sofa", among=["chair", "red chair", "couch"])
    assert names(titles) == ["couch", "chair", "red chair"]
    assert dict(titles[:2]) == pytest.approx(dict(words))
