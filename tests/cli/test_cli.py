"""The commands, run in this process. tests/test_process.py has what needs a process of its own."""

import importlib
import io
import json
import shlex
import sys
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest

import kerascomp
from kerascomp.vectors import neighbours

FILES = {
    "table.txt": "Sofa 1 0\nsofa 1 1\nCouch 4 3\nÖl 0 2\nrot -1 0\nzero 0 0\n",
    "words.txt": "oel\nxyz\n\nSofa\nxyz\nqqq\n",
    "titles.txt": "Couch, rot\nÖl\nCouch\n",
    "rated.tsv": "Sofa\tCouch\t9\nSofa\tÖl\t2\nSofa\trot\t1\nSofa\txyz\t5\n",
    "searches.tsv": "sofa\tCouch\noel\tÖl\n",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, "utf-8")


def objects(result):
    assert result.status == 0, result.err
    return [json.loads(line) for line in result.out.splitlines()]


def test_embed_prints_word2vec_text_that_gensim_reads(command, gensim):
    result = command("embed", "table.txt", "zero", "Sofa", "--words", "words.txt")
    Path("out.txt").write_text(result.out, "utf-8")
    read = gensim.KeyedVectors.load_word2vec_format("out.txt")
    assert (read.index_to_key, read.vectors.tolist()) == (["zero", "Sofa", "oel"], [[0, 0], [1, 0], [0, 2]])
    assert "Left out 2 of 5, which have no vector: 'xyz', 'qqq'" in result.err
    assert command("embed", "table.txt", "xyz").out == "0 2\n"


def test_embed_json_answers_every_word_in_order(command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"xyz\r\nsofa\r\nxyz\r\n")))
    missing = {"word": "xyz", "source": "missing", "parts": [], "vector": None}
    known = {"word": "sofa", "source": "known", "parts": ["Sofa"], "vector": [1, 0]}
    result = command("embed", "table.txt", "--words", "-", "--json", "--case", "frequent")
    assert objects(result) == [missing, known, missing]


def test_embed_json_gives_pythons_floats_exactly(command, complete, complete_folder):
    (answer,) = objects(command("embed", complete_folder, "Gartenkühlschrank", "--json"))
    assert (answer["source"], answer["parts"]) == ("composed", ["Garten", "Kühlschrank"])
    np.testing.assert_array_equal(np.float32(answer["vector"]), complete.embed("Gartenkühlschrank"))


def test_embed_texts_answers_line_for_line(command, gensim):
    Path("texts.txt").write_text("xyz Couch!\n\nxyz\n")
    answers = objects(command("embed", "table.txt", "--texts", "texts.txt", "--json"))
    assert [answer["text"] for answer in answers] == ["xyz Couch!", "", "xyz"]
    assert [answer["vector"] for answer in answers] == [pytest.approx([0.8, 0.6], abs=1e-3), None, None]
    assert command("embed", "table.txt", "--texts", "titles.txt", "-o", "out.txt").status == 0
    assert gensim.KeyedVectors.load_word2vec_format("out.txt").vectors.shape == (3, 2)


def test_json_answers_every_line_of_a_query_log(command):
    lines = ["sep=;", "# sofa", "```", '"Sofa"', "a\tb", "word"]
    Path("log.csv").write_text("\n\n".join(lines))
    for name in ("embed", "similar"):
        answers = objects(command(name, "table.txt", "--words", "log.csv", "--json"))
        assert [answer["word"] for answer in answers] == lines


@pytest.mark.parametrize("option", ["--words", "--texts"])
def test_embed_writes_an_array_with_a_row_for_each_line(command, monkeypatch, option):
    monkeypatch.setattr(importlib.import_module("kerascomp.cli.embed"), "BATCH", 4)
    result = command("embed", "table.txt", option, "words.txt", "-o", "out.npy")
    embedder, lines = kerascomp.load("table.txt"), FILES["words.txt"].splitlines()
    expected = embedder.embed(lines) if option == "--words" else embedder.embed_texts(lines)
    assert np.load("out.npy").dtype == np.float32 and "4 of 6 rows are zeros" in result.err
    np.testing.assert_allclose(np.load("out.npy"), expected, atol=1e-6)


@pytest.mark.parametrize(
    "table", ["id\ttext\n7\tCouch, rot\n8\t\n", 'Text,price,ID\r\n"Couch,\nrot",9,7\r\n,1,8']
)
def test_embed_texts_understands_columns_under_a_header(command, table):
    Path("items.csv").write_text(table)
    answers = objects(command("embed", "table.txt", "--texts", "items.csv", "--json"))
    assert [(answer["id"], answer["text"]) for answer in answers] == [("7", ANY), ("8", "")]
    assert answers[0]["text"].split() == ["Couch,", "rot"]
    Path("items.csv").write_text("id,price\n7,Couch\n")
    assert "`text`" in command("embed", "table.txt", "--texts", "items.csv").err
    Path("items.csv").write_text("Title\nCouch\n")
    assert len(objects(command("embed", "table.txt", "--texts", "items.csv", "--json"))) == 2


def test_escape_sequences_are_shown_as_text(command):
    Path("log.txt").write_text("\x1b]0;title\x07\x1b[2J\nso\x9bfa\u202e\n", "utf-8")
    for arguments in (["similar"], ["similar", "--json"], ["info"], ["embed"], ["embed", "--json"]):
        result = command(*arguments, "table.txt", "--words", "log.txt")
        assert result.status == 0 and (result.out + result.err).replace("\n", "").isprintable()
    assert command("similar", "table.txt", "\x1b[2J").out == "\\x1b[2J (missing)\n"


def test_similar_prints_each_batch_before_it_searches_the_next(command, monkeypatch):
    search, written = neighbours.nearest, []

    def watched(*arguments):
        written.append(sys.stdout.buffer.tell())
        return search(*arguments)

    monkeypatch.setattr(neighbours, "_RESULTS", 4)
    monkeypatch.setattr(neighbours, "nearest", watched)
    for among in ([], ["--among", "titles.txt"]):
        assert command("similar", "table.txt", "Sofa", "rot", "-k", 20_000, *among).status == 0
        assert written[-1] > written[-2]


def test_similar_among_calls_only_a_whole_word_known(command):
    answers = objects(command("similar", "table.txt", "SOFA", "Sofa++", "--among", "titles.txt", "--json"))
    assert [(answer["source"], answer["parts"]) for answer in answers] == [("known", ["Sofa"]), ("text", [])]


def test_python_never_replaces_what_an_embedder_was_made_from():
    embedder = kerascomp.load(kerascomp.load("table.txt"), limit=2)
    with pytest.raises(kerascomp.KerascompError, match="would replace the input"):
        embedder.export("word2vec", "table.txt", overwrite=True)
    with pytest.raises(kerascomp.KerascompError, match="would replace the input"):
        embedder.save("table.txt", overwrite=True)
    assert Path("table.txt").read_text("utf-8") == FILES["table.txt"]


def test_embed_replaces_a_file_only_when_asked(command):
    assert command("embed", "table.txt", "Sofa", "-o", "out.txt").out == ""
    assert command("embed", "table.txt", "rot", "-o", "out.txt").status == 1
    assert kerascomp.load("out.txt").words == ["Sofa"]
    assert command("embed", "table.txt", "rot", "-o", "out.txt", "--overwrite").status == 0
    assert kerascomp.load("out.txt").words == ["rot"]


def test_encoding_applies_to_the_table_and_the_list(command):
    Path("old.txt").write_text(FILES["table.txt"], "cp1252")
    Path("list.txt").write_text("Öl\n", "cp1252")
    assert "--encoding" in command("embed", "table.txt", "--words", "list.txt").err
    result = command("embed", "old.txt", "--words", "list.txt", "--json", "--encoding", "cp1252")
    assert objects(result)[0]["vector"] == [0, 2]


def test_similar_shows_the_match_and_its_neighbours(command):
    result = command("similar", "table.txt", "SOFA", "xyz", "-k", 2)
    assert result.out == "SOFA (known: Sofa)\n  0.800  Couch\n  0.000  Öl\nxyz (missing)\n"
    assert result.status == 0 and "kerascomp compose" in result.err


def test_similar_shows_an_unknown_words_parts(command, complete_folder):
    lines = command("similar", complete_folder, "Gartenkühlschrank").out.splitlines()
    assert lines[0] == "Gartenkühlschrank (composed: Garten + Kühlschrank)" and len(lines) == 11


def test_similar_among_takes_words_and_texts(command):
    result = command(
        "similar", "table.txt", "oel", "xyz Sofa", "x y", "--among", "titles.txt", "-k1", "--json"
    )
    assert [(answer["source"], answer["neighbours"]) for answer in objects(result)] == [
        ("known", [{"word": "Öl", "cosine": 1}]),
        ("text", [{"word": "Couch", "cosine": pytest.approx(0.8, abs=1e-3)}]),
        ("missing", []),
    ]


def test_info_describes_a_table_and_a_query_log(command):
    (facts,) = objects(command("info", "table.txt", "--words", "words.txt", "--limit", 5, "--json"))
    assert (facts["words"], facts["dimension"], facts["composer"]) == (5, 2, None)
    assert facts["fingerprint"] == kerascomp.load("table.txt", limit=5).fingerprint
    assert facts["coverage"]["missing"] == {"share": 0.6, "count": 3, "distinct": 2}
    assert command("info", "table.txt", "--words", "words.txt").out.endswith("misses\n  xyz  2\n  qqq  1\n")


def test_info_describes_a_model(command, complete, complete_folder):
    out = command("info", complete_folder).out
    assert all(text in out for text in (complete.fingerprint, "sample:de", "hybrid", "lists", "pooling"))


def test_evaluate_puts_sources_side_by_side(command):
    kerascomp.load("table.txt", case="frequent").save("frequent")
    arguments = [
        "evaluate",
        "table.txt",
        "frequent",
        "--similarity",
        "rated.tsv",
        "--retrieval",
        "searches.tsv",
    ]
    rated, _, exact, frequent = objects(command(*arguments, "--json"))
    assert (rated["task"], rated["spearman"], rated["coverage"]) == ("similarity", pytest.approx(1), 0.75)
    assert (exact["source"], frequent["source"], frequent["recall@1"]) == ("table.txt", "frequent", 1)
    out = command(*arguments, "--among", "words.txt", "-o", "report.html").out
    rows = {name: values for name, *values in map(str.split, out.splitlines())}
    assert (rows["mrr"][-1], rows["items"][-1]) == ("0.500", "6")
    assert "Retrieval: searches.tsv" in Path("report.html").read_text("utf-8")


def test_evaluate_scores_compounds_that_training_left_out(command):
    heads = {"Kinder": "Zimmer", "Sommer": "Reifen", "Winter": "Reifen", "Öl": "Preis"}
    compounds = {modifier + head.lower(): (modifier, head) for modifier, head in heads.items()}
    Path("gold.tsv").write_text("".join(f"{w}\t{m}\t{h}\n" for w, (m, h) in compounds.items()), "utf-8")
    Path("exclude.txt").write_text("\n".join(compounds), "utf-8")
    assert command(*shlex.split("compose sample:de -o head --method head --exclude exclude.txt")).status == 0
    result = command(*shlex.split("evaluate sample:de head --compounds gold.tsv --json --report report.html"))
    mean, head, test = objects(result)
    assert (head["trained on"], head["scored"], head["head right"]) == (0, 4, 1)
    assert mean["distance"] < head["distance"]
    assert (test["test"], test["systems"]) == ("Wilcoxon", "sample:de, head")
    assert "Ranks of the true vectors" in Path("report.html").read_text("utf-8")


def test_retrofit_then_compose_then_export(command):
    Path("graph.tsv").write_text("Sofa\tlike\tCouch\nSommer\tunlike\tWinter\nAuto\tlike\tWagen\n")
    Path("exclude.txt").write_text("Auto\n")
    lexicon = "--lexicon graph.tsv --relation like=attract --relation unlike=repel --exclude exclude.txt"
    result = command(*shlex.split(f"retrofit sample:de -o a --method faruqui --strength 0.5 {lexicon}"))
    assert (result.status, result.out) == (0, ""), result.err
    assert (
        command(*shlex.split("compose a -o b --method matrix --set epochs=1 --seed 3 --case frequent")).status
        == 0
    )
    (facts,) = objects(command("info", "b", "--json"))
    assert (facts["composer"]["settings"]["epochs"], facts["composer"]["seed"]) == (1, 3)
    assert (facts["case"], facts["retrofitters"][0]["method"]) == ("frequent", "faruqui")

    Path("add.txt").write_text("Gartenkühlschrank\n", "utf-8")
    assert command(*shlex.split("export b --to word2vec-binary -o b.bin --add add.txt")).status == 0
    before, after = kerascomp.load("sample:de"), kerascomp.load("b.bin")
    assert after.words == [*before.words, "Gartenkühlschrank"]
    assert not np.allclose(after.embed("Sofa"), before.embed("Sofa"))
    np.testing.assert_allclose(after.embed("Auto"), before.embed("Auto"), atol=1e-5)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("compose table.txt", "Missing option '-o'"),
        ("compose table.txt -o m --method best", "'best' is not one of"),
        ("compose table.txt -o m --set epochs", "expected NAME=VALUE"),
        ("compose table.txt -o m --set seed=1", "unknown setting 'seed'"),
        ("compose table.txt -o m --set epochs=many", "not a valid integer"),
        ("compose table.txt -o m --compounds absent.tsv", "absent.tsv"),
        ("compose table.txt -o table.txt --overwrite", "would replace the input"),
        ("compose table.txt -o words.txt", "--overwrite"),
        ("compose table.txt -o words.txt/m", "cannot be written"),
        ("compose sample:de -o . --overwrite", "cannot be replaced"),
        ("retrofit table.txt -o words.txt --lexicon words.txt --overwrite", "would replace the input"),
        ("retrofit table.txt -o m --lexicon absent.txt", "absent.txt"),
        ("retrofit table.txt -o m --strength 2", "--strength"),
        ("retrofit table.txt -o m --strength nan", "--strength"),
        ("retrofit table.txt -o m --relation like=love", "love"),
        ("export table.txt --to onnx -o m", "'onnx' is not one of"),
        ("export table.txt --to word2vec -o table.txt --overwrite", "would replace the input"),
        ("embed table.txt", "at least one WORD"),
        ("embed table.txt Sofa --texts titles.txt", "cannot be combined"),
        ("embed table.txt Sofa --encoding morse", "morse"),
        ("embed table.txt \udcd6l", "not UTF-8"),
        ("similar table.txt Sofa -k 0", "-k"),
        ("similar table.txt Sofa -k 99999999999999999999", "-k"),
        ("embed table.txt Sofa --json -o out.npy", ".npy"),
        ("embed table.txt --texts searches.tsv", "which column holds the text"),
        ("similar table.txt --words - --among -", "standard input"),
        ("evaluate table.txt", "at least one of"),
        ("evaluate table.txt --similarity rated.tsv --among titles.txt", "needs --retrieval"),
        ("evaluate table.txt --similarity rated.tsv -o rated.tsv --overwrite", "would replace the input"),
        ("evaluate table.txt --similarity words.txt", "words.txt"),
        ("info table.txt --limit 0", "--limit"),
        ("train", "No such command"),
    ],
)
def test_a_refusal_is_one_line_before_any_vectors_are_read(command, monkeypatch, arguments, cause):
    monkeypatch.setattr("kerascomp.vectors.sources.read_source", None)
    result = command(*arguments.split())
    assert result.status != 0 and result.out == ""
    assert cause in result.err and result.err.count("\n") == 1
    assert {file.name: file.read_text("utf-8") for file in Path().iterdir()} == FILES
