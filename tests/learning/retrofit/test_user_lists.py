from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kerascomp
from kerascomp.errors import KerascompError
from kerascomp.learning.retrofit.list_step import reapply_lists
from kerascomp.learning.retrofit.merging import merge
from kerascomp.learning.retrofit.spaces import layers_of, retrofit_vectors
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.model.lists import UserLists
from kerascomp.model.schema import Model
from kerascomp.vectors.table import Table
from tests.learning.retrofit.test_retrofit import QUICK, apart, cosine, retrofit, synonyms, toy

TYRES = {"lexicons": [["Sommerreifen", "Sommerrad"], ["weiße Ware", "Waschmaschine"], ["Sofa", "Sessel"]]}


@pytest.fixture(scope="module")
def shop(composed):
    return kerascomp.train_retrofitter(composed, **TYRES, apart=[["Sommerreifen", "Winterreifen"]])


def test_listed_words_keep_their_vectors_under_a_limit(shop):
    words = [*UserLists.of(shop.model).words, "sommerreifen"]
    for cut in kerascomp.load(shop, limit=300), kerascomp.load(kerascomp.load(shop, limit=900), limit=300):
        assert cut.words[:300] == shop.words[:300] and len(cut.words) < 330
        np.testing.assert_allclose(cut.embed(words), shop.embed(words), atol=1e-5)
        # Exports hold the original table, and retrofit it on the way out.
        table = cut.model.table
        served = retrofit_vectors(layers_of(cut.model), table.vectors, np.arange(table.row_count))
        np.testing.assert_allclose(served, cut.model.retrofitted, atol=1e-4)


def test_a_later_general_lexicon_leaves_the_lists_standing(tmp_path):
    model, general = toy()
    # The general lexicon has w0, w1, w2 as synonyms, and w6 against w9.
    kerascomp.Embedder(retrofit(model, lexicons=[["w6", "w9"]], apart=[["w0", "w1"]])).save(tmp_path / "m")
    result = kerascomp.train_retrofitter(tmp_path / "m", lexicons=general, **QUICK)
    assert [step.method for step in result.model.retrofitters] == ["contrastive", "lists"]
    assert cosine(result, "w6", "w9") > 0.94 and cosine(result, "w0", "w1") < 0.11

    again = kerascomp.train_retrofitter(result, lexicons=[["w0", "w1"], ["w9", "w20"]])
    assert len(again.model.retrofitters) == 2 and not UserLists.of(again.model).apart
    assert min(cosine(again, *pair) for pair in [("w6", "w9"), ("w0", "w1"), ("w9", "w20")]) > 0.94


def test_a_later_composer_brings_in_the_listed_words_that_had_no_vector(composed):
    listed = kerascomp.train_retrofitter("sample:de", lexicons=[["Sofa", "Sessel", "Sommerrad"]]).model
    assert not kerascomp.Embedder(listed).embed("Sommerrad").any()
    model = replace(listed, composer=composed.model.composer)
    assert cosine(kerascomp.Embedder(reapply_lists(model)), "Sommerrad", "Sofa") > 0.94


def test_spellings_and_inflections_move_with_a_listed_word(composed, shop):
    for form in "Sommer-Reifen", "Sommerreifens":
        assert cosine(composed, form, "Winterreifen") > 0.4 > cosine(shop, form, "Winterreifen") + 0.2
        assert cosine(shop, form, "Sommerreifen") > 0.95
    assert cosine(shop, "Sofas", "Sessel") > 0.9 > cosine(composed, "Sofas", "Sessel")


def test_a_word_that_only_looks_inflected_stays():
    original = kerascomp.load("sample:en")
    result = kerascomp.train_retrofitter(original, lexicons=[["car", "truck"], ["new", "fresh"]])
    assert cosine(result, "cars", "truck") > 0.9
    assert np.array_equal(*(each.embed(["care", "card", "news"]) for each in (result, original)))


@pytest.fixture(scope="module")
def pruned():
    """The English sample, in which some words use the row of `sofa`, as in spaCy's smaller tables."""
    table = kerascomp.load("sample:en").model.table
    sharing = ["Sofa", "settee", "settees", "futon", "divan", "SETTEE"]
    words, rows = [*table.words, *sharing], np.append(table.rows, [table.words.index("sofa")] * len(sharing))
    assert len(set(words)) == len(words)
    return kerascomp.Embedder(Model(Table(words, table.vectors, rows.astype(np.int32))))


def test_in_a_pruned_table_only_a_listed_word_and_its_variants_move(pruned):
    result = kerascomp.train_retrofitter(pruned, lexicons=[["settee", "bench"]])
    moved = (result.embed(pruned.words) != pruned.embed(pruned.words)).any(axis=1)
    forms = {"settee", "settees", "SETTEE"}
    assert {word for word in np.array(pruned.words)[moved] if not word.lower().startswith("bench")} == forms
    assert min(cosine(result, form, "bench") for form in forms) > 0.94


def test_two_words_of_one_row_can_be_kept_apart_or_be_synonyms(pruned):
    result = kerascomp.train_retrofitter(pruned, apart=[["futon", "divan"]])
    assert cosine(result, "futon", "divan") < 0.11
    assert min(cosine(result, word, "sofa") for word in ("futon", "divan")) > 0.7
    assert np.array_equal(result.embed(["sofa", "settee"]), pruned.embed(["sofa", "settee"]))
    result = kerascomp.train_retrofitter(pruned, lexicons=[["futon", "divan"]])
    assert np.array_equal(result.embed(pruned.words), pruned.embed(pruned.words))


def test_phrases_count_as_covered_and_get_vectors_without_a_composer():
    groups = [["living room", "sitting room", "lounge"], ["night stand", "bedside table"]]
    original = kerascomp.load("sample:en")
    result = kerascomp.train_retrofitter(original, lexicons=groups)
    assert min(cosine(result, *pair) for group in groups for pair in combinations(group, 2)) > 0.94
    assert result.embed_texts("Night  stand") @ result.embed_texts("bedside table") > 0.8
    assert np.array_equal(result.embed(["night", "room"]), original.embed(["night", "room"]))


def test_apart_alone_uses_no_wordnet_and_says_what_ran(command, tmp_path):
    (tmp_path / "apart.txt").write_text("cheap, inexpensive\n")
    assert not command(
        "retrofit", "sample:en", "--apart", tmp_path / "apart.txt", "-o", tmp_path / "m"
    ).status
    (step,) = kerascomp.load(tmp_path / "m").model.retrofitters
    assert (step.method, step.record["data"]["lexicons"], step.config["tower"]) == (
        "lists",
        "apart.txt",
        None,
    )
    assert "epochs" not in step.record["settings"]
    assert step.record["scores"]["after"]["listed antonyms (not held out), mean cosine"] < 0.11


@pytest.mark.parametrize(
    "lexicons",
    [
        [["w0", "w1"]],
        [[("w0", "w1")]],
        {"w0": ["w1"]},
        [{"w0", "w1"}],
        (pair for pair in [("w0", "synonym", "w1")]),
        np.array([["w0", "w1"]]),
    ],
)
def test_lists_may_be_in_memory(lexicons):
    lists = UserLists.of(retrofit(toy()[0], lexicons=lexicons, apart=["w0", "w2"]))
    assert (lists.synonyms, lists.apart) == ([["w0", "w1"]], [["w0", "w2"]])


@pytest.mark.parametrize("lexicons", [7, [[1, 2]], [["w0", None]], [["w0", "w1"], 7]])
def test_other_values_in_memory_are_refused(lexicons):
    with pytest.raises(KerascompError, match="groups of words|must be strings"):
        retrofit(toy()[0], lexicons=lexicons)


def test_a_kept_word_stays_while_its_synonym_comes_to_it():
    model, _ = toy()
    result = retrofit(model, lexicons=[synonyms("w0 w1")], apart=apart("w0 w2"), keep=["w0"])
    assert np.array_equal(result.retrofitted[0], model.table.vectors[0])
    assert cosine(kerascomp.Embedder(result), "w0", "w1") > 0.94


def test_a_mapping_keeps_its_direction():
    lexicon = Lexicon("solr")
    lexicon.add_mapping("w1", "w0")
    lists = UserLists.of(retrofit(toy()[0], lexicons=lexicon))
    assert (lists.mappings, lists.synonyms) == ([["w1", "w0"]], [])


GROUPS = st.lists(st.lists(st.sampled_from("abcdef"), min_size=2, max_size=5, unique=True), max_size=3)


@given(st.lists(st.tuples(GROUPS, GROUPS), min_size=1, max_size=3))
def test_merged_lists_say_of_each_pair_what_the_last_list_with_it_said(runs):
    def pairs(groups):
        return {frozenset(pair) for group in groups for pair in combinations(group, 2)}

    lists, said = UserLists(), {}
    for related, opposed in runs:
        lexicon = apart(*map(" ".join, opposed))
        for group in related:
            lexicon.add_synonyms(group)
        lists = merge(lists, lexicon, str.lower)
        said |= dict.fromkeys(pairs(related), True) | dict.fromkeys(pairs(opposed), False)
    assert pairs(lists.synonyms) == {pair for pair, is_related in said.items() if is_related}
    assert pairs(lists.apart) == {pair for pair, is_related in said.items() if not is_related}


def test_wordnet_is_refused_for_german_before_it_is_read(monkeypatch):
    monkeypatch.delattr("kerascomp.learning.retrofit.sources.wordnet_for")
    with pytest.raises(KerascompError, match="WordNet does not fit this table.*another language"):
        kerascomp.train_retrofitter("sample:de")


def test_a_listed_word_is_not_corrected_into_another(composed):
    assert cosine(composed, "Waschmaschiene", "Waschmaschine") > 0.99
    result = kerascomp.train_retrofitter(composed, lexicons=[["Waschmaschiene", "Fahrrad"]])
    assert cosine(result, "Waschmaschiene", "Fahrrad") > 0.94
    assert np.array_equal(result.embed("Waschmaschine"), composed.embed("Waschmaschine"))
