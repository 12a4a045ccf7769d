import tracemalloc
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import kerascomp
from kerascomp.model.pooling import distilled_pooling, fit_pooling, plain, pooling_after_change, with_map
from kerascomp.runtime import texts as texts_module
from kerascomp.runtime.texts import TextEncoder
from kerascomp.vectors.table import unit
from tests.export_cases import with_factors


def table(*words, **options):
    """A model in which all words are at right angles."""
    return kerascomp.load((list(words), np.eye(len(words))), **options)


def cosine(embedder, first, second):
    return float(np.dot(*embedder.embed_texts([first, second])))


@pytest.fixture(scope="module")
def german():
    return kerascomp.load("sample:de")


@pytest.mark.parametrize(
    ("words", "text", "expected"),
    [
        (["A", "A+", ".NET"], "A+, B+ F#/C++ (.NET) web.net", "A+|B|F#|C++|.NET|web|net"),
        (["don", "don't", "U.S."], "Don’t, U.S.!", "Don't|U.S."),
        (["it", "it.", "(see", "Haupt-", "Dr.", "Dr"], "(see it. Haupt- Dr. X", "see|it|Haupt|Dr.|X"),
        (["401(k)", "see)", "also,"], "401(k), see) also,", "401(k)|see|also"),
        (["کتاب\u200cها"], "کتاب\u200cها؟", "کتاب\u200cها"),
        (["E-Mail"], "E\u2011Mail-Adresse Video-Operatorin", "E-Mail|Adresse|Video|Operatorin"),
        (["x"], "Wasch\xadma\u200bschine Pﬂanze ｓｏｆａ 28,5 3.0.", "Waschmaschine|Pflanze|sofa|28,5|3.0"),
        (["北京", "北京大学", "大学生"], "北京大学生在北京", "北京大学|生|在|北京"),
        (["living room", "New_York"], "Living\xa0 room, New York New_York", "Living room|New|York|New_York"),
        (["Lehrer", "Lehrer*innen"], "Lehrer*innen 5*10", "Lehrer|5|10"),
        (["bau", "Hochbau"], "Hoch- und Tiefbau, Hoch-/Tiefbau", "Hoch|und|Tiefbau|Hoch|Tiefbau"),
        (["x"], "Sofa\ud800Tisch\0Bett 😀 !?", "Sofa|Tisch|Bett"),
    ],
)
def test_cutting(words, text, expected):
    encoder = table(*words).text_encoder
    assert encoder.cut(text) == expected.split("|")
    found, counts = encoder.count([text])
    assert dict(zip(found, counts.toarray()[0], strict=True)) == {
        w: encoder.cut(text).count(w) for w in found
    }
    assert set(found) == set(expected.split("|"))


def test_a_tables_own_endings_are_dropped_but_not_the_heads_of_its_compounds(german):
    text = "Maurer/in Maurer/-innen Maurer(in) Maurer:innen Stadt/Land wohnung/haus Größe:M innen"
    expected = ["Maurer"] * 4 + ["Stadt", "Land", "wohnung", "haus", "Größe", "M", "innen"]
    assert german.text_encoder.cut(text) == expected


def test_a_listed_word_is_found_under_its_hyphenated_spelling(complete):
    assert complete.text_encoder.cut("Personen-Auto, Garten-Auto") == ["Personen-Auto", "Garten", "Auto"]
    assert cosine(complete, "Personen-Auto", "Personenauto") > 0.99


@pytest.mark.parametrize("words", [["Koch", "Jurist", "m", "w", "d"], ["Koch", "Jurist", "m/w/d"]])
def test_single_letters_weigh_next_to_nothing(words):
    embedder = table(*words)
    assert cosine(embedder, "Koch (m/w/d)", "Koch") > 0.95
    assert cosine(embedder, "Koch (m/w/d)", "Jurist (m/w/d)") < 0.1


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        *[(word, unicodedata.normalize("NFD", word)) for word in ("한국", "ガラス")],
        (unicodedata.normalize("NFD", "한국"), "한국"),
        *[
            ("sofa", "ｓｏｆａ"),
            ("don't", "don’t"),
            ("Pflanze", "Pﬂan\xadze"),
            ("E-Mail", "E\u2011Mail\u200b"),
        ],
        *[("istanbul", "İstanbul"), ("Kueche", "Küche"), ("Kueche", "ku\u0308che"), ("gross", "GROß")],
    ],
)
def test_other_encodings_find_their_word(word, typed):
    embedder = table("other", word)
    assert embedder.lookup(typed).parts == [[word]]
    assert cosine(embedder, f"{typed}!", word) > 0.999


def test_distinct_words_stay_distinct():
    words = ["kır", "kir", "Küche", "Maße", "masse", "m2", "m²"]
    assert table("masse", *words[:4], *words[5:], case="frequent").lookup(words).parts == [[w] for w in words]
    assert table("Poet", "Öl").lookup("Pöt").sources == ["missing"]


def test_the_formula():
    embedder = kerascomp.load((["und", "Sofa", "SOFA"], np.array([[9.0, 0], [0, 2], [0, 3]])))
    texts = ["SOFA und xyz", "xyz", "", "und und Sofa"] * 300
    both, twice = unit(np.array([[1 / 301, 2 / 302], [(1 + np.log(2)) / 301, 2 / 302]]))
    expected = np.array([both, [0, 0], [0, 0], twice] * 300)
    assert embedder.embed_texts(texts) == pytest.approx(expected, abs=1e-4)
    assert embedder.embed_texts(texts[:4]) == pytest.approx(expected[:4], abs=1e-4)
    assert embedder.embed_texts([]).shape == (0, 2)
    assert not embedder.embed_texts([""] * 9).any()


def test_factors_and_a_map():
    embedder = table("aa", "bb")
    step = with_factors(fit_pooling(embedder.model), ["aa"], np.array([8 * 301 / 302]), other=3)
    step = with_map(step, np.array([[0, 1], [-1, 0]]))
    vectors = TextEncoder(embedder.inference, step).embed(["AA bb"])
    assert vectors == pytest.approx(np.array([[-0.6, 0.8]]), abs=1e-4)
    assert (
        TextEncoder(embedder.inference, plain(step)).embed(["AA bb"]) == embedder.embed_texts("AA bb")
    ).all()


def test_a_distilled_model_sums_its_rows_as_they_are():
    model = kerascomp.load((["a", "sofa"], np.array([[3.0, 0], [0, 2]]))).model
    step = with_factors(distilled_pooling(model), ["sofa"], np.array([2]))
    distilled = replace(model, pooling=step)
    assert kerascomp.Embedder(distilled).embed_texts("a Sofa xyz") == pytest.approx([0.6, 0.8])
    assert pooling_after_change(distilled).method == "distilled"
    assert not pooling_after_change(distilled).arrays
    assert pooling_after_change(replace(model, pooling=fit_pooling(model))) is None


def test_whitening_removes_what_all_words_share():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(20_000, 16)) * np.geomspace(1, 4, 16) + 5
    embedder = kerascomp.load(([f"w{index}" for index in range(len(vectors))], vectors))
    whitened = embedder.embed_texts(embedder.words)
    assert np.linalg.norm(whitened.mean(axis=0)) < 0.1
    assert np.linalg.cond(np.cov(whitened.T)) < 2 < 10 < np.linalg.cond(np.cov(unit(vectors).T))


@pytest.mark.parametrize("vectors", [[[1, 0.1], [1, 0.2], [0, 1]], [[1, 1]] * 3, [[3, 4], [0, 0], [0, 0]]])
def test_whitening_leaves_a_tiny_table_as_it_is(vectors):
    embedder = kerascomp.load((["aa", "bb", "cc"], np.array(vectors, float)))
    assert embedder.embed_texts(embedder.words) == pytest.approx(unit(np.array(vectors, float)), abs=0.01)


def test_a_stored_step_outlasts_a_limit(german):
    stored = kerascomp.Embedder(replace(german.model, pooling=fit_pooling(german.model)))
    text = " ".join(german.words[:50])
    assert kerascomp.load(stored, limit=100).embed_texts(text) == pytest.approx(german.embed_texts(text))


def test_threads_share_a_cache_that_keeps_overflowing(german, monkeypatch):
    texts = [" ".join(german.words[start : start + 5]) for start in range(0, 4000, 2)]
    monkeypatch.setattr(texts_module, "_MAX_CACHED_WORDS", 50)
    with ThreadPoolExecutor(4) as threads:
        parts = threads.map(TextEncoder(german.inference).embed, np.array_split(np.array(texts, object), 450))
    np.testing.assert_allclose(np.concatenate(list(parts)), german.embed_texts(texts), atol=1e-6)


def test_memory_does_not_follow_the_length_of_the_texts(german):
    texts = [" ".join(german.words[:2000])] * 100  # a vector for each word would take 240 MB
    german.embed_texts(texts[:5])
    tracemalloc.start()
    german.embed_texts([*texts, " ".join(texts)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
