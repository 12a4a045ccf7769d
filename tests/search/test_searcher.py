import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kerascomp
from kerascomp import KerascompError
from kerascomp.model.lists import UserLists
from kerascomp.model.schema import Step
from kerascomp.search import building, clusters
from kerascomp.search.explaining import explain
from kerascomp.search.stemming import choose_stemmer
from kerascomp.vectors.quantised import to_int8
from kerascomp.vectors.table import unit

CATALOGUE = {
    "couch": ["Couch, grau", "Polstergarnitur"],
    "3080": "Grafikkarte RTX3080",
    "3090": "Grafikkarte RTX 3090",
    "xm4": "Kopfhörer WH-1000XM4",
    "xm5": "Kopfhörer WH-1000XM5",
    "hedge": "Heckenschere mit Akku",
    "washer": "Waschmaschine",
    "street": "Fahrrad für die Straße",
    "cook": "Koch",
    "lawyer": "Jurist (m/w/d)",
    "brand": "Zxqvorn",
    "stars": "***",
}


@pytest.fixture(scope="module")
def shop(composed):
    return kerascomp.build_index(composed, CATALOGUE, learn=False)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("sofa", "couch"),
        ("akkuheckenschere", "hedge"),
        ("wsachmaschine", "washer"),
        ("zxqvron", "brand"),
        ("kopfhorer wh1000xm5", "xm5"),
        ("wh 1000 xm4", "xm4"),
        ("rtx 3080", "3080"),
        ("RTX-3080", "3080"),
        ("rtx3090", "3090"),
        ("3080", "3080"),
        ("STRASSE", "street"),
        ("Koch (m/w/d)", "cook"),
    ],
)
def test_the_first_hit(shop, query, expected):
    first, *rest = shop.search(query)
    assert first.id == expected and all(first.score > hit.score for hit in rest)


def test_case_is_ignored_even_where_the_table_tells_forms_apart():
    table = (["Essen", "essen", "Stadt", "Speise"], np.array([[1, 0], [0, 1], [1, 0.1], [0.1, 1]]))
    shop = kerascomp.build_index(table, ["Stadt", "Speise"])
    assert shop.search("essen") == shop.search("Essen") == shop.search("ESSEN") != []
    np.testing.assert_array_equal(shop.embed(table[0]), table[1].astype(np.float32))


def test_an_id_comes_once_with_its_best_name(shop):
    hits = shop.search("polstergarnitur", 100)
    assert hits[0][:2] == ("couch", "Polstergarnitur")
    assert len({hit.id for hit in hits}) == len(hits)


def test_an_empty_query_has_no_hits_and_spares_its_batch(shop):
    assert shop.search(["", "sofa", " ?! ", "7777"], 1) == [[], shop.search("sofa", 1), [], []]
    assert shop.search([]) == []


@given(
    st.lists(st.text() | st.sampled_from(["sofa", "rtx", "a" * 5000, "\0", "\ud800"]), max_size=4).map(
        " ".join
    )
)
def test_any_query_is_answered_in_order(shop, query):
    scores = [hit.score for hit in shop.search(query, 5)]
    assert len(scores) <= 5 and np.isfinite(scores).all() and scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("texts", [["***"], ["a"], ["Sofa " * 20_000, "x" * 100_000]])
def test_odd_catalogues(texts):
    assert len(kerascomp.build_index("sample:de", texts).search("sofa rot")) <= 1


def test_threads_get_the_same_answers(shop):
    queries = [f"sofa rtx{number}" for number in range(3070, 3100)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shop.search, queries)) == shop.search(queries)


def test_refusals(shop):
    with pytest.raises(KerascompError, match="no catalogue"):
        kerascomp.load("sample:de").search("sofa")
    with pytest.raises(KerascompError, match="at least 1"):
        shop.search("sofa", 0)


def test_explain_shows_readings_and_what_adds_up_to_the_score(shop):
    (answer,) = explain(shop.searcher, ["die wsachmaschine"], 2)
    common, typo = answer["words"]
    assert (typo["source"], typo["parts"]) == ("corrected", ["waschmaschine"])
    assert common["weight"] < 0.2 < typo["weight"]
    assert answer["hits"][0]["matched"] == {"wsachmaschine": ["waschmaschine"]}
    for hit, plain in zip(answer["hits"], shop.search("die wsachmaschine", 2), strict=True):
        assert sum(hit["evidence"].values()) == pytest.approx(plain.score, abs=1e-5)


def test_a_common_word_is_not_corrected():
    (answer,) = explain(kerascomp.build_index("sample:de", ["Maus"]).searcher, ["haus"], 1)
    assert (answer["words"][0]["source"], answer["words"][0]["also"]) == ("known", [])


def test_the_users_synonyms_match_as_keywords_and_mappings_one_way():
    lists = UserLists(synonyms=[["Qwertz", "Zxqvorn"]], mappings=[["k9", "j7"]])
    model = replace(
        kerascomp.load("sample:de").model, lists=Step("lists", asdict(lists) | {"appended": 0}, {}, {})
    )
    shop = kerascomp.build_index(kerascomp.Embedder(model), ["Zxqvorn", "j7", "k9"])
    found = [[hit.id for hit in hits] for hits in shop.search(["qwertz", "k9", "j7"])]
    assert found == [["Zxqvorn"], ["k9", "j7"], ["j7"]]


def test_the_stemmer_follows_the_table():
    tables = [
        kerascomp.load(source).model.table for source in ("sample:de", "sample:en", (["a", "b"], np.eye(2)))
    ]
    assert list(map(choose_stemmer, tables)) == ["german", "english", None]


def test_clusters_find_most_nearest_neighbours():
    rng = np.random.default_rng(0)
    vectors = unit(rng.normal(size=(100, 32))[rng.integers(100, size=6000)] + rng.normal(size=(6000, 32)) / 2)
    built = clusters.Clusters.build(to_int8(vectors[50:])[0])
    near = [built.near(query) for query in vectors[:50]]
    best = (vectors[:50] @ vectors[50:].T).argmax(1)
    assert np.mean([item in found for item, found in zip(best, near, strict=True)]) > 0.95
    assert max(map(len, near)) < 1500
    np.testing.assert_allclose(
        built.cosines(vectors[0], near[0]), vectors[50:][near[0]] @ vectors[0], atol=0.01
    )


def test_a_large_catalogue_is_searched_by_keywords_and_by_meaning():
    sample = kerascomp.load("sample:de")
    words = [word for word in sample.words[:9000] if "sof" not in word.lower() and word != "Couch"]
    shop = kerascomp.build_index(sample, [*words, "Couch", "Kabel 4711"])
    assert [hits[0].id for hits in shop.search(["sofa", "4711"])] == ["Couch", "Kabel 4711"]
    assert len(shop.search("sofa", 3000)) == 3000


def test_a_changed_model_never_answers_from_stale_vectors():
    shop = kerascomp.build_index("sample:de", CATALOGUE, learn=False)
    assert building.refresh_index(shop.model) is shop.model
    limited = kerascomp.load(shop, limit=2000)
    rebuilt = building.Builder.of(limited.model, shop.searcher.items)
    fresh = kerascomp.Embedder(rebuilt.indexed(limited.model, limited.model.pooling, shop.searcher.blend, {}))
    assert limited.search("auto") == fresh.search("auto") != shop.search("auto")
    assert kerascomp.Embedder(building.refresh_index(limited.model)).search("auto") == fresh.search("auto")


def test_retrofitting_an_indexed_model_gives_the_same_text_vectors_before_and_after_saving(tmp_path):
    texts = ["Sofa grau", "Sofa rot", "Sofa klein", "Tisch rot"]
    indexed = kerascomp.build_index("sample:de", texts, limit=5000)
    moved = kerascomp.train_retrofitter(indexed, lexicons=[["Haus", "Wohnung"]], method="faruqui")
    moved.save(tmp_path / "model")
    saved = kerascomp.load(tmp_path / "model")
    np.testing.assert_allclose(moved.embed_texts(texts), saved.embed_texts(texts), atol=1e-6)
    assert moved.fingerprint == saved.fingerprint


def test_a_compact_index_gives_the_same_hits(shop):
    compact = building.compact_index(shop.model)
    assert sum(array.nbytes for array in compact.index.arrays.values()) < 500
    assert kerascomp.Embedder(compact).search("sofa") == shop.search("sofa")


def test_the_commands(command, tmp_path):
    (tmp_path / "shop.csv").write_text('id,text\n17,"Couch, grau"\n18,Fahrrad \x1b[2J\n')
    (tmp_path / "queries.txt").write_text("fahrrat\n\n# sofa\n")
    assert command("index", "sample:de", tmp_path / "shop.csv", "-o", tmp_path / "shop").status == 0
    assert "Index: keywords and vectors" in (tmp_path / "shop/report.html").read_text("utf-8")
    result = command(
        "search", tmp_path / "shop", "sofa", "", "--queries", tmp_path / "queries.txt", "-k1", "--json"
    )
    answers = list(map(json.loads, result.out.splitlines()))
    assert answers[0] == {
        "query": "sofa",
        "hits": [{"id": "17", "text": "Couch, grau", "score": answers[0]["hits"][0]["score"]}],
    }
    assert [[hit["id"] for hit in answer["hits"]] for answer in answers[1:]] == [[], ["18"], ["17"]]
    assert result.err == ""  # the stored index is used as it is
    out = command("search", tmp_path / "shop", "fahrrat", "--explain").out
    assert (
        "fahrrat (corrected: fahrrad), weight 1.00" in out
        and "fahrrat → fahrrad" in out
        and "\x1b" not in out
    )
