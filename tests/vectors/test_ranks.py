"""Tables that are not in order of frequency."""

import random

import numpy as np
import pytest
import spacy

import kerascomp
from kerascomp.vectors.formats.detection import read_file
from kerascomp.vectors.formats.writers import write_binary
from kerascomp.vectors.sources import read_table
from kerascomp.vectors.table import Table

ORDERS = {
    "alphabetical": sorted,
    "without case": lambda words: sorted(words, key=str.lower),
    "shuffled": lambda words: random.Random(0).sample(words, len(words)),
    "rarest first": lambda words: words[::-1],
}


@pytest.fixture(scope="module")
def german():
    return kerascomp.load("sample:de")


@pytest.fixture(scope="module")
def alphabetical(german, tmp_path_factory):
    path, words = tmp_path_factory.mktemp("tables") / "sorted.bin", sorted(german.words)
    with path.open("wb") as stream:
        write_binary(Table.of(words, german.embed(words)), stream)
    return path


@pytest.mark.parametrize("order", ORDERS)
def test_texts_and_case_follow_estimated_ranks(german, order):
    words = ORDERS[order](list(german.words))
    embedder = kerascomp.load((words, german.embed(words)), case="frequent")
    assert list(embedder.words) == words
    assert embedder.lookup(["der", "UND", "zeit"]).parts == [["der"], ["und"], ["Zeit"]]
    text, content = embedder.embed_texts(["der Akku und die Tasche", "Akku Tasche"])
    assert text @ content > 0.99


@pytest.mark.parametrize("limit", [30, 3000])
def test_a_limit_keeps_the_frequent_words_in_the_sources_order(german, alphabetical, limit):
    embedder = kerascomp.load(alphabetical, limit=limit)
    assert len(embedder.words) == limit and list(embedder.words) == sorted(embedder.words)
    assert embedder.model.table.words == read_table(alphabetical).words[:limit]
    np.testing.assert_array_equal(embedder.embed(["und", "die"]), german.embed(["und", "die"]))


def test_a_named_language_chooses_the_word_list(alphabetical):
    assert "und" in read_table(alphabetical, limit=5).words
    english = read_table(alphabetical, limit=30, language="en").words
    assert "in" in english and "und" not in english


def test_outputs_keep_the_sources_order(german, alphabetical, tmp_path):
    kerascomp.load(alphabetical, limit=500).save(tmp_path / "model")
    saved = kerascomp.load(tmp_path / "model")
    words = sorted(saved.words)
    written = read_file(saved.export("word2vec", tmp_path / "out.txt", add=["uNd"]), None, "utf-8")
    assert written.words == [*words, "uNd"]
    np.testing.assert_array_equal(written.vectors, german.embed([*words, "und"]))
    vocab = spacy.load(saved.export("spacy", tmp_path / "pipeline")).vocab
    assert [vocab.strings[key] for key in vocab.vectors.key2row] == words
    assert "und" in kerascomp.load(tmp_path / "pipeline", limit=10).words


def test_a_fault_beyond_the_limit_counts_where_all_words_are_needed(alphabetical, tmp_path):
    (tmp_path / "cut.bin").write_bytes(alphabetical.read_bytes()[:5_000_000])
    with pytest.raises(kerascomp.KerascompError, match="cut off"):
        kerascomp.load(tmp_path / "cut.bin", limit=10)


def test_an_alphabetical_table_in_an_unknown_language_puts_short_words_first():
    generator = random.Random(0)
    words = sorted({"".join(generator.choices("ⴰⴱⴳⴷⴹⴻ", k=generator.randint(1, 9))) for _ in range(900)})
    table = read_table((words, np.random.default_rng(0).normal(size=(len(words), 4))))
    assert [len(word) for word in table.words] == sorted(map(len, words))


def test_ordered_generated_and_tiny_tables_stay_as_they_are(german):
    english = list(kerascomp.load("sample:en").words)
    counted = [f"w{number:05}" for number in range(3000)]
    for words in (
        list(german.words),
        english,
        english[:300],
        english + counted,
        counted,
        sorted(english[:99]),
    ):
        table = read_table((words, np.ones((len(words), 2))))
        assert table.words == words and table.order is None
