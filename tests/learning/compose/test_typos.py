"""The corrector: what it corrects, what it leaves alone, and what it learns."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import kerascomp
from kerascomp.layers import WordVectors
from kerascomp.layers.unknown.typo_index import edit_costs
from kerascomp.learning.compose.corrector import protect, rebuild
from kerascomp.learning.compose.slips import Slip, find_slips, learn_costs
from kerascomp.model.constants import ALPHABET, DROPPED, INSERTED, KINDS, REPLACED, SWAPPED
from kerascomp.vectors.hashing import code_points
from training.misspelling import misspell, noise

TYPOS = {
    "Waschmaschiene": "Waschmaschine",
    "Staubsuager": "Staubsauger",
    "Kühlshcrnk": "Kühlschrank",
    "wohnzimer": "Wohnzimmer",
    "Bibilotheck": "Bibliothek",
}


def test_a_typo_gets_the_retrofitted_vector_of_its_word(complete):
    typos = TYPOS | {"Smartphnoe": "Smartphone"}
    found = complete.lookup(typos)
    assert found.sources == ["spelled"] * len(typos)
    assert found.parts == [[word] for word in typos.values()]
    np.testing.assert_array_equal(found.vectors, complete.embed(typos.values()))
    assert complete.split(typos) == [[]] * len(typos)


def test_a_typo_within_a_compound_gets_that_compounds_vector(complete):
    found = complete.lookup(["Gartenkühlschrnak", "Persnoenauto"])
    assert found.sources == ["spelled", "spelled"]
    assert found.parts == complete.lookup(["Gartenkühlschrank", "Personenauto"]).parts
    np.testing.assert_allclose(
        found.vectors, complete.embed(["Gartenkühlschrank", "Personenauto"]), atol=1e-4
    )


def test_the_keras_layer_corrects_and_retrofits_alike(complete):
    words = ["Smartphnoe", "Persnoenauto", "Gartensofa", "xqzvkwjrt"]
    vectors = WordVectors.from_model(complete.model)(code_points(words))["vectors"]
    np.testing.assert_allclose(vectors, complete.embed(words), atol=1e-3)


def test_most_generated_typos_are_corrected_and_noise_is_not(composed):
    words = [word for word in composed.words[:6000:10] if word.isalpha() and len(word) >= 7]
    found, fold = composed.lookup(misspell(words)), composed.model.vocabulary.fold
    right = [list(map(fold, parts)) == [fold(word)] for parts, word in zip(found.parts, words, strict=True)]
    assert np.mean(right) > 0.7
    assert composed.lookup(noise(300)).sources.count("missing") > 270


def test_long_noise_is_no_typo_of_a_distant_word(composed):
    assert composed.lookup(["-" * 50, "xq" * 30, "hausxqzvkwjrtxqzvkwjrt"]).sources == ["missing"] * 3


def test_an_inflection_is_no_typo(composed):
    found = composed.lookup(["Sofas", "Kühlschranks"])
    assert (found.sources, found.parts) == (["spelled"] * 2, [[], []])


def test_only_doubtful_words_reach_the_corrector(composed, monkeypatch):
    layer, asked = WordVectors.from_model(composed.model).unknown, []

    def correct(keys, *rest, original=layer.corrector.correct):
        asked.extend("".join(map(chr, key[key > 0])) for key in keys.numpy())
        return original(keys, *rest)

    monkeypatch.setattr(layer.corrector, "correct", correct)
    words = ["rtx3080", "gartensofa", "kinderfahrradhelm", "freundlichen", "staubsuager"]
    layer.read(code_points(words), len(composed.words))
    assert asked == ["staubsuager"]


def test_an_accent_that_the_table_often_leaves_off_costs_little():
    words = [f"зеле\u0308н{ending}" for ending in ("ый", "ая", "ое", "ые", "ых", "ым", "ую", "ой")]
    typed, meant = np.split(code_points(["е\u0308лка", "елка", "елка", "е\u0308лка"]), 2)
    strict = edit_costs(typed, meant, learn_costs([], words)).numpy()
    optional = edit_costs(
        typed, meant, learn_costs([], words + [w.replace("\u0308", "") for w in words])
    ).numpy()
    assert (optional > 0).all() and (optional < strict / 3).all()


def test_a_protected_word_is_not_corrected(composed):
    assert protect(composed.model, ["Gartensofa", "Haus"]) is composed.model
    model = protect(composed.model, ["STAUBSUAGER"])
    assert read_eagerly(model, ["Staubsuager", "Staubsaguer"]) == [[], ["Staubsauger"]]


def test_a_word_that_was_listed_before_composing_is_not_corrected():
    source = kerascomp.load("sample:de", limit=6000).model.table
    source = source.words, source.vectors[:, :16]
    listed = kerascomp.train_retrofitter(source, lexicons=[["Regierunk", "Staat"], ["Auto", "Wagen"]])
    parts = read_eagerly(
        kerascomp.train_composer(listed, method="spelling").model, ["Regierunk", "Regierugn"]
    )
    assert parts[0] != ["Regierung"] == parts[1]


def test_only_words_within_the_limit_and_the_index_are_meant(composed):
    model = composed.model
    small = replace(model, composer=rebuild(model.composer, model.vocabulary.keys, words=3000))
    for cut in (kerascomp.load(composed, limit=3000).model, small):
        parts = read_eagerly(cut, ["Bibilotheck", "Regierugn"])
        assert parts[0] != ["Bibliothek"] and parts[1] == ["Regierung"]


def osa_distance(first, second):
    @cache
    def rest(i, j):
        if i == len(first) or j == len(second):
            return len(first) - i + len(second) - j
        ways = [rest(i + 1, j) + 1, rest(i, j + 1) + 1, rest(i + 1, j + 1) + (first[i] != second[j])]
        if i + 1 < len(first) and first[i : i + 2] == second[j : j + 2][::-1]:
            ways.append(rest(i + 2, j + 2) + 1)
        return min(ways)

    return rest(0, 0)


@given(st.lists(st.tuples(st.text("abc", max_size=6), st.text("abc", max_size=6)), min_size=1, max_size=30))
def test_unit_costs_give_the_edit_distance(pairs):
    typed, meant = np.split(
        code_points(["x" + word for side in zip(*pairs, strict=True) for word in side]), 2
    )
    costs = edit_costs(typed, meant, tf.ones(KINDS * ALPHABET**2, tf.int32)).numpy()
    assert np.minimum(costs, 4).tolist() == [min(osa_distance(*pair), 4) for pair in pairs]


@pytest.mark.parametrize(
    ("typed", "kind", "letters"),
    [
        ("seperate", REPLACED, "ea"),
        ("sepparate", INSERTED, "pp"),
        ("seprate", DROPPED, "pa"),
        ("speatrae", None, ""),
        ("sepraate", SWAPPED, "ra"),
        ("separates", None, ""),
    ],
)
def test_slips_are_found_among_rare_words(typed, kind, letters):
    slips = list(find_slips(["separate", *map(str, range(20)), typed]))
    assert slips == ([] if kind is None else [Slip(typed, "separate", kind, letters)])


def test_a_slip_that_the_table_shows_costs_less():
    costs = learn_costs([Slip("seperate", "separate", REPLACED, "ea")] * 20, ["separate"])
    typed, meant = np.split(code_points(["seperate", "sepurate", "separate", "separate"]), 2)
    seen, unseen = edit_costs(typed, meant, costs).numpy()
    assert 0 < seen < unseen / 2


def read_eagerly(model, words):
    """Returns the words' parts without the seconds that tracing a graph takes."""
    keys = code_points(list(map(model.vocabulary.fold, words)))
    parts = WordVectors.from_model(model).unknown.read(keys, model.ranked_count)["parts"].numpy()
    return [[model.table.words[part] for part in row if part >= 0] for row in parts]


def test_english_typos_are_corrected_and_inflections_are_not():
    table = kerascomp.load("sample:en", limit=8000).model.table
    model = kerascomp.train_composer((table.words, table.vectors[:, :64]), method="spelling").model
    assert read_eagerly(model, ["enviroment", "becuase", "ourdoor"]) == [
        ["environment"],
        ["because"],
        ["outdoor"],
    ]
    assert model.vocabulary.lacking(["polishing", "nursed"]) == ["polishing", "nursed"]
    assert read_eagerly(model, ["polishing", "nursed"]) == [[], []]
