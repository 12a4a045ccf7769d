import json
import pickle
import tracemalloc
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


RANKED = [
    ("470203031", "Ring 47.02.03.031", ["Ring 47.02.03.013", "Ring 47.03.02.031"]),
    ("rohr 1 1/2", "Rohr 1-1/2 Zoll", ["Rohr 1/2 Zoll", "Rohr 2 Zoll"]),
    ("rohr 1/2", "Rohr 1/2 Zoll", ["Rohr 1 Zoll", "Rohr 1 1/2 Zoll"]),
    ("¾ rohr", "Rohr 3/4 Zoll", ["Rohr 1/4 Zoll"]),
    ("s24+", "Handy S24+", ["Handy S24"]),
    ("s23", "Handy S23", ["Handy S23+"]),
    ("brille -2,5", "Brille, -2,5", ["Brille, +2,5"]),
    ("tür", "<b>T&uuml;r</b> aus Eiche", ["Tor aus Eiche"]),
    ("lodz", "Łódź im Bild", ["Lodi im Bild"]),
    ("قَلَم", "قلم أزرق", ["مكتب خشبي"]),
    ("简单", "一篇简单的说明", ["简历单页"]),
    ("kolonie de", "Kolonie Dezember", ["Kolonie Krieg"]),
    ("kühlschr", "Kühlschrank", ["Kühlschar"]),
    ("New York", "New York", ["New York, New York"]),
    ("US", "US", ["us"]),
    ("+++", "+++", []),
]


@pytest.fixture(scope="module")
def neighbours():
    texts = [text for _, first, others in RANKED for text in (*others, first)]  # a tie would go to the others
    return kerascomp.build_index("sample:de", texts)


@pytest.mark.parametrize(("query", "first"), [case[:2] for case in RANKED])
def test_a_near_miss_comes_second(neighbours, query, first):
    assert neighbours.search(query, 1)[0].id == first


def test_a_word_that_the_table_composes_keeps_its_meaning(composed):
    shop = kerascomp.build_index(composed, ["Werbeleiter", "Leiter im Werk"])
    (answer,) = explain(shop.searcher, ["Werkleiter"], 1)
    assert (
        answer["words"][0]["source"] in ("known", "composed") and answer["hits"][0]["id"] == "Leiter im Werk"
    )


def test_a_hit_is_a_triple_with_more(shop):
    (hit,) = shop.search("polstergarnitur", 1)
    copy = pickle.loads(pickle.dumps(hit))
    assert hit == copy == ("couch", "Polstergarnitur", hit.score)
    assert (copy.name, copy.fields, copy.confidence) == ("Couch, grau", {}, hit.confidence)


def test_the_confidence_tells_an_exact_name_from_nonsense_whatever_k_is(shop):
    exact, vague, nonsense = shop.search(["Heckenschere mit Akku", "Grafikkarte", "Mond Zufall Partei"])
    assert exact[0].confidence > 0.9 > 0.8 > vague[0].confidence > 0.2 > nonsense[0].confidence
    assert [hit.confidence for hit in vague] == sorted((hit.confidence for hit in vague), reverse=True)
    assert shop.search("Grafikkarte", 1)[0].confidence == vague[0].confidence
    assert shop.search("Heckenschere mit Akku", min_confidence=0.5) == exact[:1]


def test_a_close_second_is_not_as_sure_as_an_exact_name(neighbours):
    first, second = neighbours.search("New York", 2)
    assert second.score == pytest.approx(first.score, abs=0.01)
    assert first.confidence > 0.5 and second.confidence <= 1.0001 - first.confidence


def test_two_items_of_one_name_share_the_confidence():
    twins = kerascomp.build_index("sample:de", {"1": "Haus", "2": "Haus", "3": "Auto"}, limit=2000)
    assert [hit.confidence for hit in twins.search("Haus", 2)] == [0.5, 0.5]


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


def test_memory_does_not_grow_with_the_words_that_are_asked(shop, monkeypatch):
    monkeypatch.setattr("kerascomp.search.reading._CACHED_WORDS", 50)
    fresh, sizes = kerascomp.Embedder(shop.model), []
    fresh.search("sofa x0")
    tracemalloc.start()
    for batch in range(10):
        fresh.search([f"sofa x{batch}y{number}" for number in range(100)])
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[1] < 40_000  # 800 more words in any cache take twice that


def test_refusals(shop):
    with pytest.raises(KerascompError, match="no catalogue"):
        kerascomp.load("sample:de").search("sofa")
    with pytest.raises(KerascompError, match="at least 1"):
        shop.search("sofa", 0)
    with pytest.raises(KerascompError, match="k must be a whole number"):
        shop.search("sofa", "3")
    with pytest.raises(KerascompError, match="must be strings"):
        shop.search(None)
    with pytest.raises(KerascompError, match="no field 'size'.*--field"):
        shop.search("sofa", where={"size": "M"})
    with pytest.raises(KerascompError, match="from 0 to 1"):
        shop.search("sofa", min_confidence=90)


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
    assert [choose_stemmer(tables[0], codes) for codes in (["nl"], ["zh"])] == ["dutch", None]
    assert kerascomp.build_index("sample:de", ["Haus"], language="nl", limit=500).searcher.stemmer == "dutch"


def test_the_catalogue_decides_between_several_languages():
    halves = [kerascomp.load(name, limit=3000).model.table for name in ("sample:de", "sample:en")]
    rows = {
        word: vector for half in halves for word, vector in zip(half.words, half.take(half.rows), strict=True)
    }
    table = kerascomp.load((list(rows), np.array(list(rows.values())))).model.table
    assert choose_stemmer(table, ["de", "en"], ["working", "played", "services"]) == "english"
    assert choose_stemmer(table, ["en", "de"], ["kleinen", "häuser", "neuer"]) == "german"


def test_clusters_find_most_nearest_neighbours():
    rng = np.random.default_rng(0)
    vectors = unit(rng.normal(size=(100, 32))[rng.integers(100, size=6000)] + rng.normal(size=(6000, 32)) / 2)
    built = clusters.Clusters.build(to_int8(vectors[50:])[0], np.ones(5950, np.float32))
    near = [built.near(query) for query in vectors[:50]]
    best = (vectors[:50] @ vectors[50:].T).argmax(1)
    assert np.mean([item in found for item, found in zip(best, near, strict=True)]) > 0.95
    assert max(map(len, near)) < 1500
    np.testing.assert_allclose(
        built.similarities(vectors[0], near[0]), vectors[50:][near[0]] @ vectors[0], atol=0.01
    )


@pytest.fixture(scope="module")
def large():
    sample = kerascomp.load("sample:de")
    words = [word for word in sample.words[:9000] if "sof" not in word.lower() and word != "Couch"]
    texts = [*words, "Couch", "Kabel 4711"]
    rows = [{"text": text, "third": n % 3, "rare": n % 500 == 0} for n, text in enumerate(reversed(texts))]
    return kerascomp.build_index(sample, rows, fields=["third", "rare"])


def test_a_large_catalogue_is_searched_by_keywords_and_by_meaning(large):
    assert [hits[0].id for hits in large.search(["sofa", "4711"])] == ["Couch", "Kabel 4711"]
    assert len(large.search("sofa", 3000)) == 3000


@pytest.mark.parametrize("where", [{"Rare": True}, {"third": [0, 1]}, {"third": 1, "rare": "TRUE"}])
def test_a_filter_loses_no_hit(large, where):
    wanted = {name.lower(): {str(each).lower() for each in np.ravel(value)} for name, value in where.items()}
    for query in ("sofa", "haus", "kabel"):
        passing = [
            hit for hit in large.search(query, 10_000) if all(hit.fields[n] in wanted[n] for n in wanted)
        ]
        assert [hit.id for hit in large.search(query, 3, where=where)] == [hit.id for hit in passing[:3]]
    assert large.search("Couch", where={"third": 7}) == []


def test_a_changed_model_answers_as_if_it_were_indexed_again():
    shop = kerascomp.build_index("sample:de", CATALOGUE, learn=False, limit=4000)
    assert building.refresh_index(shop.model) is shop.model
    limited = kerascomp.load(shop, limit=2000)
    again = kerascomp.build_index(limited, CATALOGUE, learn=False)
    assert limited.search("auto") == again.search("auto") != shop.search("auto")


def test_a_list_after_the_index_scores_as_one_before_it():
    table, lexicon = (
        kerascomp.load("sample:de", limit=4000),
        [["Haus", "Wohnung", "Zxqvorn"], ["Auto", "Wagen"]],
    )
    before = kerascomp.build_index(
        kerascomp.train_retrofitter(table, lexicons=lexicon), CATALOGUE, learn=False
    )
    after = kerascomp.train_retrofitter(
        kerascomp.build_index(table, CATALOGUE, learn=False), lexicons=lexicon
    )
    assert after.search(["haus", "wagen"]) == before.search(["haus", "wagen"])


def test_another_version_of_the_stemmer_is_noticed(shop, monkeypatch, caplog):
    monkeypatch.setattr(building.Stemmer, "version", lambda: "2.2.0")
    with caplog.at_level("INFO", "kerascomp"):
        assert kerascomp.Embedder(shop.model).search("sofa") == shop.search("sofa")
    stored = building.storable(shop.model)
    assert "Building the index" in caplog.text and stored.index.config["built_for"][-1] == "2.2.0"
    assert stored.pooling is shop.model.pooling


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
    (hit,) = answers[0]["hits"]
    assert list(hit) == ["id", "text", "score", "confidence", "name", "fields"]
    assert (hit["id"], hit["text"], hit["name"], hit["fields"]) == ("17", "Couch, grau", "Couch, grau", {})
    assert [[hit["id"] for hit in answer["hits"]] for answer in answers[1:]] == [[], ["18"], ["17"]]
    assert result.err == ""  # the stored index is used as it is
    out = command("search", tmp_path / "shop", "fahrrat", "--explain").out
    assert (
        "fahrrat (corrected: fahrrad), weight 1.00" in out
        and "fahrrat → fahrrad" in out
        and "\x1b" not in out
    )
