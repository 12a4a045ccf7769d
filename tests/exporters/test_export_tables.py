import resource
from dataclasses import replace

import numpy as np
import pytest
import spacy

import kerascomp
from kerascomp.errors import KerascompError
from kerascomp.exporters import TARGETS, export, word2vec
from kerascomp.vectors.table import Table

ADD = ["Gartensofa", "Sofa", "RTX3080", "SOFA", "Gartensofa"]
ODD_WORDS = ["New York", "IS_ALPHA", "NOUN", "\u00a0", "nan", "Sofa", "sofa"]


@pytest.fixture(scope="module")
def odd():
    """Words that formats trip over, two of which share a row."""
    vectors = np.random.default_rng(0).normal(size=(6, 300)).astype(np.float32)
    return kerascomp.load(Table(ODD_WORDS, vectors, np.array([0, 1, 2, 3, 4, 5, 5], np.int32)))


@pytest.mark.parametrize("to", ["word2vec", "word2vec-binary"])
def test_gensim_loads_the_retrofitted_table_with_added_words(complete, to, tmp_path, caplog, gensim):
    small = kerascomp.load(complete, limit=9000)
    path = small.export(to, tmp_path / "vectors", add=ADD)
    loaded = gensim.KeyedVectors.load_word2vec_format(path, binary=to != "word2vec")
    assert loaded.index_to_key == [*small.words, "Gartensofa", "SOFA"]
    np.testing.assert_array_equal(loaded.vectors, small.embed(loaded.index_to_key))
    assert not np.array_equal(loaded["Sofa"], kerascomp.load("sample:de").embed("Sofa"))
    assert "RTX3080" in caplog.text


def test_spacy_loads_a_pipeline_without_trained_components(complete, tmp_path):
    nlp = spacy.load(complete.export("spacy", tmp_path / "pipeline", add=ADD))
    assert (nlp.lang, nlp.pipe_names) == ("de", [])
    words = ["Couch", "Gartensofa", "RTX3080"]
    np.testing.assert_array_equal([token.vector for token in nlp(" ".join(words))], complete.embed(words))
    assert kerascomp.load(tmp_path / "pipeline").words == [*complete.words, "Gartensofa", "SOFA"]


def test_odd_words_and_shared_rows(odd, tmp_path, gensim):
    loaded = gensim.KeyedVectors.load_word2vec_format(odd.export("word2vec", tmp_path / "vectors"))
    assert loaded.index_to_key == ["New_York", *ODD_WORDS[1:]]
    nlp = spacy.load(odd.export("spacy", tmp_path / "pipeline"))
    assert (nlp.lang, len(nlp.vocab.vectors)) == ("xx", 6)
    for vectors in (loaded.vectors, [nlp.vocab[word].vector for word in ODD_WORDS]):
        np.testing.assert_array_equal(vectors, odd.embed(ODD_WORDS))


@pytest.mark.parametrize(
    ("to", "name", "options", "cause"),
    [
        ("onnx", "new", {}, "choose from savedmodel"),
        ("word2vec", "new", {"int8": True}, "--int8 is for"),
        ("tflite", "new", {"add": ["x"]}, "--add is for"),
        ("keras", "new.h5", {}, "ends in .keras"),
        ("word2vec", "old", {}, "--overwrite"),
        ("savedmodel", "old", {"overwrite": True}, "not a folder of numbered versions"),
    ],
)
def test_refusals(odd, tmp_path, to, name, options, cause):
    (tmp_path / "old").write_text("kept")
    with pytest.raises(KerascompError, match=cause):
        odd.export(to, tmp_path / name, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["kept"]


@pytest.mark.parametrize("to", ["savedmodel", "keras", "tflite"])
def test_a_graph_that_differs_from_its_model_is_not_written(odd, to, tmp_path):
    wrong = replace(odd.model, table=replace(odd.model.table, vectors=odd.model.table.vectors * 1.001))
    with pytest.raises(KerascompError, match="off by 0.001 of its length"):
        export(wrong, odd.lookup, to, tmp_path / "out.keras")
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_a_table_that_differs_from_its_model_is_not_written(odd, tmp_path, monkeypatch):
    write = word2vec.write_text
    monkeypatch.setattr(word2vec, "write_text", lambda t, s: write(replace(t, vectors=t.vectors.round(3)), s))
    with pytest.raises(KerascompError, match="its vectors differ"):
        odd.export("word2vec", tmp_path / "out")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("to", [to for to in TARGETS if to != "opensearch"])  # which takes no plain table
def test_a_full_disk_is_named_and_leaves_nothing(to, tmp_path):
    table, before = kerascomp.load("sample:de", limit=2000), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, before[1]))
    try:
        with pytest.raises(KerascompError, match="cannot be written"):
            table.export(to, tmp_path / "out.keras")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))
