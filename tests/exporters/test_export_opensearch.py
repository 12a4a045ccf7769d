"""The files for OpenSearch, and what a real server on loopback makes of them."""

import json
import os
import re
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

import kerascomp
from export import opensearch as client
from kerascomp.errors import KerascompError
from kerascomp.exporters.opensearch.rules import expand_compounds, synonym_rules
from kerascomp.exporters.opensearch.settings import index_definition
from kerascomp.model.lists import UserLists
from kerascomp.model.schema import Step
from training.opensearch.__main__ import compare
from training.opensearch.server import running

CATALOGUE = [
    ("shears", "Akkuheckenschere, 18 V"),
    ("couch", "Ledercouch, grau"),
    ("couch", 'Ledercouch "Oslo"'),
    ("table", "Gartentisch aus Holz"),
    ("fridge", "Kühlschrank groß"),
    ("tv", "Fernseher"),
    ("cpp", "C++ lernen"),
    ("c", "Vitamin C"),
    ("pipe", "Rohr 1,5 Zoll"),
    ("arrow", "links => rechts"),
    ("slash", "AC\\DC"),
    ("first", "#1 Hit"),
    ('"}\\ü', "RTX3080"),
]
LISTS = UserLists(
    synonyms=[
        ["Sofa", "Couch"],
        ["Kühlschrank groß", "Frigo"],
        ["Gartentisch", "Tafel"],
        ["C++", "cpp"],
        ["#1", "Bester"],
        ["1,5 Zoll", "anderthalb"],
        ["links => rechts", "Pfeil"],
        ["AC\\DC\\", '"Band"', "harter\nRock"],
        ["&", "=>", ","],  # the tokeniser leaves nothing of these
        ["!!!", "Vitamin", "Tablette"],
    ],
    mappings=[["TV", "Fernseher"], ["Rohr", "?"]],
)


def entries(rule):
    """Read a rule as Lucene's SolrSynonymParser does: a list of entries for each side of the arrow."""
    assert not rule.startswith("#") and not re.search("[\r\n]", rule)
    sides = [[""]]
    for piece in re.findall(r"\\.|=>|.", rule):
        if piece == "=>":
            sides.append([""])
        elif piece == ",":
            sides[-1].append("")
        else:
            sides[-1][-1] += piece[-1]
    return [[entry.strip() for entry in side] for side in sides]


@given(
    st.lists(
        st.text("aß \r\n\\,=>#\"'", min_size=1).filter(str.strip),
        min_size=2,
        unique_by=lambda w: tuple(w.split()),
    )
)
def test_words_stay_words_in_a_rule(words):
    group, mapping = synonym_rules(UserLists([words], [words[:2]]), {})
    plain = [" ".join(word.split()) for word in words]
    assert entries(group) == [plain]
    assert entries(mapping) == [plain[:1], plain[:2]]


@pytest.fixture(scope="module")
def shop(composed):
    """The lists are put in as they are, without training, so that no reader tidies them."""
    lists = Step("lists", asdict(LISTS) | {"appended": 0}, {}, {})
    return kerascomp.build_index(
        kerascomp.Embedder(replace(composed.model, lists=lists)), CATALOGUE, learn=False
    )


@pytest.fixture(scope="module")
def folder(shop, tmp_path_factory):
    return shop.export("opensearch", tmp_path_factory.mktemp("exports") / "shop-search")


def documents(folder):
    return [json.loads(line) for line in (folder / "bulk.ndjson").read_bytes().splitlines()[1::2]]


def test_the_files_hold_the_catalogue_and_the_splits(folder):
    assert [(document["id"], document["text"]) for document in documents(folder)] == CATALOGUE
    rules = map(entries, (folder / "compounds.txt").read_text("utf-8").splitlines())
    splits = {word: terms.split() for (word,), (terms,) in rules}
    assert splits["ledercouch"] == ["ledercouch", "leder", "couch"]
    assert "zimmer" in splits["wohnzimmer"]  # from the table
    assert "couch" not in splits


def test_a_split_into_an_unrelated_part_is_left_out(composed):
    model = composed.model
    assert len(composed.split("Wohnzimmer")) == 2
    assert "wohnzimmer" in expand_compounds(model, ["Wohnzimmer"])
    vectors, rows = model.table.take(slice(None)).copy(), model.table.rows
    vectors[rows[model.vocabulary.find_keys(["wohnzimmer"])]] *= -1
    changed = replace(model, table=replace(model.table, vectors=vectors))
    assert expand_compounds(changed, ["Wohnzimmer"]) == {}


def test_vectors_are_an_option(shop, folder, tmp_path):
    with_vectors = shop.export("opensearch", tmp_path / "knn", vectors=True)
    rows = documents(with_vectors)
    expected = shop.embed_texts([row["text"] for row in rows])
    np.testing.assert_allclose([row.get("vector", [0] * 300) for row in rows], expected, atol=1e-6)
    assert "vector" not in rows[-1]
    assert (
        json.loads((with_vectors / "index.json").read_text())["mappings"]["properties"]["vector"]["dimension"]
        == 300
    )
    assert "knn" not in (folder / "index.json").read_text()


def test_a_model_without_a_catalogue_has_no_bulk_file(command, complete_folder, tmp_path):
    assert command("export", complete_folder, "--to", "opensearch", "-o", tmp_path / "out").status == 0
    assert [file.name for file in sorted(tmp_path.glob("out/[a-z]*"))] == [
        "compounds.txt",
        "index.json",
        "synonyms.txt",
    ]
    assert "Sofa, Couch" in (tmp_path / "out/synonyms.txt").read_text("utf-8")


def test_refusals_name_the_cause_and_leave_nothing(composed, tmp_path):
    table = kerascomp.load("sample:de", limit=100)
    long = kerascomp.build_index(table, ["und " * 9000], learn=False)
    for embedder, to, vectors, cause in [
        (table, "opensearch", False, "run compose or index"),
        (composed, "opensearch", True, "needs a catalogue"),
        (table, "word2vec", True, "--vectors is for opensearch"),
        (long, "opensearch", False, "column `id`"),
    ]:
        with pytest.raises(KerascompError, match=cause):
            embedder.export(to, tmp_path / "out", vectors=vectors)
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def server(need):
    prefix = os.environ.get("KERASCOMP_OPENSEARCH")
    need(prefix and Path(prefix).is_dir(), "KERASCOMP_OPENSEARCH, a conda environment with OpenSearch")
    with running(Path(prefix)) as server:
        yield server


def run_example(*arguments):
    command = [sys.executable, "-I", "-S", "-X", "utf8", client.__file__, *arguments]  # no packages
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)


@pytest.fixture(scope="module")
def index(server, folder):
    server.install(folder)
    result = run_example(f"{server.url}/shop", "--load", folder)
    assert result.returncode == 0, result.stderr
    return client.Index(f"{server.url}/shop")


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("Schere", ["shears"]),
        ("AKKU Heckenscheren", ["shears"]),
        ("Sofa", ["couch"]),
        ("Ku\u0308hl\xadschrank", ["fridge"]),
        ("Frigo", ["fridge"]),
        ("Tafel", ["table"]),
        ("TV", ["tv"]),
        ("cpp", ["cpp"]),
        ("C", ["c"]),
        ("Bester Hit", ["first"]),
        ("anderthalb", ["pipe"]),
        ("Pfeil", ["arrow"]),
        ("harter Rock", ["slash"]),
        ("Band", ["slash"]),
        ("Tablette", ["c"]),
        ("Rohr", ["pipe"]),
        ("rtx3080", ['"}\\ü']),
        ("Arten", []),  # its letters are in Gartentisch
    ],
)
def test_the_server_finds_parts_and_synonyms(index, query, ids):
    assert [id_ for id_, _, _ in index.search(query, fields=["text"], operator="and")] == ids


def test_the_example_searches_and_never_fills_another_index(server, index, folder):
    hits = [json.loads(line) for line in run_example(index.url, "Akkuhekenschere").stdout.splitlines()]
    assert hits[0]["id"] == "shears"  # by its letters
    other = client.Index(f"{server.url}/other")
    other.send("PUT", "")
    again = run_example(other.url, "--load", folder)
    assert again.returncode == 1 and "already exists" in again.stderr and "Traceback" not in again.stderr


def test_loading_again_refills_the_index_in_whole_documents(index, folder, monkeypatch):
    monkeypatch.setattr(client, "_BULK_BYTES", 1)
    index.send("DELETE", "/_doc/3?refresh")
    index.load(folder)
    assert index.send("GET", "/_count")["count"] == len(CATALOGUE)


def test_a_long_query_passes_the_limit_of_clauses_only_with_its_letters(index):
    query = "Gartentisch " + " ".join(f"modell{number}" for number in range(300))
    with pytest.raises(client.Refusal, match="(?i)clause"):
        index.search(query)
    assert index.search(query, fields=["text"])[0][0] == "table"


def test_the_settings_of_every_language_make_an_index(server):
    (server.config / "empty").mkdir()
    for name in ("compounds.txt", "synonyms.txt"):
        (server.config / "empty" / name).touch()
    same = {"english": "houses house", "french": "l'hôtel hotels", "turkish": "IŞIK ışık", None: "Café cafe"}
    index = client.Index(f"{server.url}/language")
    for language in (None, *Stemmer.algorithms()):
        index.send("PUT", "", index_definition("empty", language))
        body = {"field": "text", "text": same.get(language, "word")}
        assert len({token["token"] for token in index.send("POST", "/_analyze", body)["tokens"]}) == 1
        index.send("DELETE", "")


def test_the_recipe_scores_each_system(server, composed, tmp_path):
    (tmp_path / "catalogue.tsv").write_text("id\ttext\n1\tLedercouch\n2\tGartentisch\n", "utf-8")
    (tmp_path / "queries.tsv").write_text("query\tid\nfor choosing\t1\nCouch\t1\nGartentisch\t2\n", "utf-8")
    ranks = compare(server, composed, tmp_path)
    assert np.concatenate(ranks["`german`"]).tolist() == [np.inf, 1]
    assert np.concatenate(ranks["exported, `text` alone"]).tolist() == [1, 1]
