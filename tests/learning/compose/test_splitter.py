"""Mining and splitting: on the German sample, and on a made-up language whose rules are known."""

import itertools
import json
from dataclasses import replace

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kerascomp
from kerascomp.layers import Splitter
from kerascomp.layers.unknown.grams import gram_hashes
from kerascomp.learning.compose.mining.mine import mine, without_pieces
from kerascomp.learning.families import families
from kerascomp.model.constants import LONGEST_ENDING
from kerascomp.model.stems import Stems
from kerascomp.model.table_words import TableWords
from kerascomp.vectors.hashing import code_points, hash_words
from kerascomp.vectors.table import Table


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("Arbeitszimmer", "Arbeit Zimmer"),
        ("Sonnenblume", "Sonne Blume"),
        ("Schulbus", "Schule Bus"),
        ("Bücherregal", "Buch Regal"),
        ("Bu\u0308cherregal", "Buch Regal"),
        ("Schreibtisch", "Schreiben Tisch"),
        ("E-Mail-Adresse", "E-Mail Adresse"),
        ("Schifffahrt", "Schiff Fahrt"),
        ("Duschkopfhalterung", "Duschkopf Halterung"),
        ("Kinderfahrradhelmhalterung", "Kind Fahrrad Helm Halterung"),
        ("Donaudampfschifffahrtsgesellschaftskapitän", "Donau Dampf Schifffahrt Gesellschaft Kapitän"),
        ("groessentabelle", "Größe Tabelle"),
        ("garten_tisch", "Garten Tisch"),
        ("Garten Tisch", "Garten Tisch"),
        ("Wochenende", "Woche Ende"),
        ("Addidas", ""),
        ("RTX3080", ""),
    ],
)
def test_german_splits(composed, word, parts):
    assert composed.split(word) == parts.split()


def test_what_is_spelled_and_what_is_missing(composed):
    noise = ["RTX3080", "xqzvkwjrt", "", "q", "😀", "a" * 10_000, "--", "So\0fa"]
    result = composed.lookup([*noise, "Waschmaschiene", "Staubsuager", "Gartensofa"])
    assert result.sources == ["missing"] * len(noise) + ["spelled", "spelled", "composed"]
    assert not result.vectors[: len(noise)].any()
    assert composed.most_similar("Waschmaschiene", 1)[0][0] == "Waschmaschine"
    assert composed.most_similar("Staubsuager", 1)[0][0] == "Staubsauger"


PIECES = ["Garten", "tisch", "s", "en", "-", " ", "ö", "Haus", "3", "😀", "\u0308", "schrank"]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=70), max_size=5)
)
def test_a_word_is_answered_alike_in_any_batch(composed, words):
    together = composed.lookup(words)
    assert np.isfinite(together.vectors).all()
    for index, word in enumerate(words):
        alone = composed.lookup([word])
        assert (alone.sources[0], alone.parts[0]) == (together.sources[index], together.parts[index])
        np.testing.assert_allclose(alone.vectors[0], together.vectors[index], atol=1e-3)
        assert (alone.sources[0] == "missing") == (not alone.vectors.any())


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join))
def test_a_split_ends_with_its_head_and_at_most_an_ending(composed, word):
    fold, parts = composed.model.vocabulary.fold, composed.split(word)
    assert len(parts) != 1
    assert not parts or fold(parts[-1]) in fold(word)[-len(fold(parts[-1])) - LONGEST_ENDING :]


@pytest.fixture(scope="module")
def made_up():
    """Roots, and compounds that are their sums. Roots that end in `k` take the link `ya`."""
    random = np.random.default_rng(0)
    syllables = [consonant + vowel for consonant in "bdfglmnprstvz" for vowel in "aeiou"]
    roots = list(dict.fromkeys("".join(random.choice(syllables, 2)) for _ in range(120)))
    roots = [root + ("ok" if index % 2 else "um") for index, root in enumerate(roots)]
    vectors = dict(zip(roots, random.normal(size=(len(roots), 64)), strict=True))
    pairs = list(itertools.permutations(vectors, 2))
    pairs = [pairs[index] for index in random.permutation(len(pairs))[:1600]]
    spelled = {first + "ya" * first.endswith("k") + second: (first, second) for first, second in pairs}
    for word, (first, second) in list(spelled.items())[100:]:
        vectors[word] = vectors[first] + vectors[second] + random.normal(size=64) / 2
    return Table.of(list(vectors), np.array(list(vectors.values()), np.float32)), spelled


def split(table, mined, words):
    splitter = Splitter(len(mined.forms), verdicts=True, shared_letters=mined.shared_letters)
    splitter.fill(mined.forms, mined.form_words, mined.form_scores, mined.form_verdicts)
    parts = splitter(code_points(words))["parts"].numpy()
    return [[table.words[part] for part in row if part >= 0] for row in parts]


def with_words(table, vectors):
    return table.extended(list(vectors), np.array(list(vectors.values()), np.float32))


def test_links_are_learned_from_the_table(made_up):
    table, spelled = made_up
    mined = mine(table, table.words)
    assert mined.edits == ["+ya"]
    found = {table.words[whole]: (table.words[u], table.words[v]) for whole, u, v in mined.triples}
    assert found == dict(list(spelled.items())[100:])

    unseen = list(spelled)[:100]
    assert split(table, mined, unseen) == [list(spelled[word]) for word in unseen]
    assert not mined.shared_letters


def test_a_short_part_of_a_distilled_table_must_be_a_frequent_word():
    keys = ["shelf", "cup", *(f"word{rank}" for rank in range(60_000)), "lfs", "tankard"]
    table, forms = Table.of(keys, np.ones((len(keys), 1), np.float32)), ["shelf", "cup", "lfs", "tankard"]
    mined = replace(
        mine(table.head(2), keys[:2]),
        forms=forms,
        form_words=np.array([[keys.index(form)] * 2 for form in forms]),
        form_scores=np.zeros((4, 2), np.float32),
        form_verdicts=np.zeros(4, np.int8),
    )
    words, parts = ["shelfcup", "shelftankard", "shelflfs"], [["shelf", "cup"], ["shelf", "tankard"]]
    assert split(table, mined, words) == [*parts, ["shelf", "lfs"]]
    assert split(table, without_pieces(mined, keys, 1), words) == [*parts, []]


def test_splitter_round_trip(made_up, tmp_path):
    table, spelled = made_up
    word, parts = next(iter(spelled.items()))
    keys = keras.Input((None,), dtype="int32")
    mined = mine(table, table.words)
    keras.Model(
        keys, Splitter(len(mined.forms)).fill(mined.forms, mined.form_words, mined.form_scores)(keys)
    ).save(tmp_path / "splitter.keras")
    split = keras.saving.load_model(tmp_path / "splitter.keras")(code_points([word]))
    assert np.array(split["parts"]).tolist() == [[*map(table.words.index, parts), -1, -1, -1, -1]]
    assert np.array(split["ends"])[0, :2].tolist() == [len(word) - 6, len(word)]


def test_grams_keep_an_accent_with_its_letter():
    hashes = gram_hashes(code_points(["o\u0308le", "a"]), [3]).numpy()
    assert hashes[0][hashes[0] != 0].tolist() == hash_words(["\1o\u0308l", "o\u0308le", "le\2"]).tolist()
    assert hashes[1][hashes[1] != 0].tolist() == hash_words(["\1a\2"]).tolist()


def test_inflections_share_a_family():
    words = ["apfelbaum", "apfelba\u0308umen", "apfelbaums", "apfel-baum", "apfelsaft", "birnbaum"]
    family = families(words).tolist()
    assert family[:4] == [family[0]] * 4
    assert len(set(family)) == 3


def test_split_declines_simple_and_inflected_words_that_are_known(composed):
    words = ["Mannschaft", "Apotheke", "Freundlichkeit", "Lehrerin", "Künstlern", "Gesichter"]
    assert set(words) <= set(composed.words)
    assert composed.split(words) == [[]] * len(words)


def test_a_head_with_an_ending_is_cut_like_the_head(composed):
    for word in ("Gartenlehrer", "Möbelhändler"):
        parts = composed.split(word)
        assert len(parts) == 2
        assert composed.split(word + "in")[:-1] == parts[:-1]


def test_an_ending_is_no_head_though_the_table_has_such_a_word(made_up):
    table, spelled = made_up
    roots = [word for word in table.words if word not in spelled]
    random = np.random.default_rng(1)
    # `erin` is a name, and also an ending that leaves its stem's meaning alone.
    words = [*table.words, "erin", *(root + "erin" for root in roots[5:])]
    derived = table.vectors[5 : len(roots)] + random.normal(size=(len(roots) - 5, 64)) / 3
    name = 4 * random.normal(size=(1, 64))
    vectors = np.r_[table.vectors, name, derived + name / 10].astype(np.float32)
    table = Table.of(words, vectors)
    assert split(table, mine(table, words), [root + "erin" for root in roots[:10]]) == [[]] * 10


def test_words_that_share_a_row_teach_the_splitter(made_up):
    table, spelled = made_up
    roots = {word: row for row, word in enumerate(table.words) if word not in spelled}
    # As in a pruned table, all but a few compounds have borrowed the row of one of their parts.
    own = len(roots) + 20
    borrowed = [roots[spelled[word][index % 2]] for index, word in enumerate(table.words[own:])]
    pruned = Table(table.words, table.vectors[:own], np.r_[np.arange(own), borrowed].astype(np.int32))
    mined, unseen = mine(pruned, pruned.words), list(spelled)[:100]
    assert split(pruned, mined, unseen) == [list(spelled[word]) for word in unseen]
    assert mined.triples[:, 0].max() < own


def test_parts_share_a_letter_where_the_table_never_triples_one(made_up):
    table, spelled = made_up
    random, vector = np.random.default_rng(2), dict(zip(table.words, table.vectors, strict=True))
    heads = [word for word in table.words if word not in spelled and word[0] == "t"]
    modifiers = {f"{letter}ratt": random.normal(size=64) for letter in "bdfgkp"}
    table = with_words(Table.of(list(modifiers), np.float32(list(modifiers.values()))), vector)
    pairs = {first + head[1:]: [first, head] for first in modifiers for head in heads}
    (unseen, parts), *seen = pairs.items()
    table = with_words(table, {word: modifiers[first] + vector[head] for word, (first, head) in seen})
    assert split(table, mine(table, table.words), [unseen]) == [parts]


def test_a_known_compound_is_cut_where_its_verdict_says():
    forms = ["angst", "angsts", "krig", "skrig", "angstskrig"]
    words, scores = np.repeat(np.arange(5), 2), np.float32([[0, 0], [0, 0], [0, 2], [0, 0], [0, 0]])
    for verdict, parts in (0, [1, 2]), (1, [1, 2]), (len("angst"), [0, 3]), (-1, [-1, -1]):
        splitter = Splitter(5, verdicts=True).fill(forms, words, scores, np.int8([0, 0, 0, 0, verdict]))
        assert splitter(code_points(["angstskrig"]))["parts"].numpy()[0, :2].tolist() == parts


def test_stems_are_learned_also_where_an_ending_replaces_a_letter():
    model = kerascomp.load("sample:en").model
    words = model.table.words
    stems = Stems(TableWords(model.table, model.vocabulary.keys)).stems
    assert [words[stems[words.index(word)]] for word in ("houses", "dancing")] == ["house", "dance"]
    assert stems[words.index("corner")] == -1


def test_the_split_command(complete_folder, command, tmp_path):
    assert command("split", complete_folder, "Bücherregal", "Sofa").out == "Bücherregal\tBuch\tRegal\nSofa\n"
    (tmp_path / "words.txt").write_text("Gartensofa\n# Staubsuager\n", "utf-8")
    lines = command("split", complete_folder, "--words", tmp_path / "words.txt", "--json").out.splitlines()
    assert list(map(json.loads, lines)) == [
        {"word": "Gartensofa", "parts": ["Garten", "Sofa"]},
        {"word": "# Staubsuager", "parts": []},
    ]
    refused = command("split", "sample:de", "Gartensofa")
    assert refused.status == 1 and "train one with compose" in refused.err
