import csv
from pathlib import Path

import pytest

import kerascomp

ITEMS = [
    {"sku": "001", "title": "Haus am Wasser", "also": "Villa|Ferienhaus", "Stadt": "Berlin"},
    {"sku": "002", "title": "Haus am Wasser", "also": "", "Stadt": "Köln"},
    {"sku": "003", "title": "=Auto", "also": "Wagen", "Stadt": "Köln"},
]
ROWS = 'nr;Wunsch;stadt;notiz\n1;Wagen;Köln;"=1+1"\n'
ROWS += '2;haus am wasser;KÖLN;-2,5\n3;;Köln;"a\nb"\n4;Montag;Berlin; x\n'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("match") / "shop"
    kerascomp.build_index("sample:de", ITEMS, names="also", fields="stadt", limit=5000).save(path)
    return path


@pytest.fixture
def match(folder, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text(ROWS, "utf-8")
    return lambda *options, file="rows.csv": command("match", folder, file, "-o", "out.csv", *options)


def written():
    with open("out.csv", encoding="utf-8", newline="") as stream:
        return list(csv.reader(stream))


def test_rows_keep_their_columns_and_order_and_stay_text(match):
    result = match("--text", "wunsch", "--same", "Stadt", "--min-confidence", "0.5")
    header, *rows = written()
    assert header == [
        "nr",
        "Wunsch",
        "stadt",
        "notiz",
        "match_query",
        "match_id",
        "match_name",
        "match_confidence",
    ]
    assert [row[:-1] for row in rows] == [
        ["1", "Wagen", "Köln", "'=1+1", "Wagen", "003", "'=Auto"],
        ["2", "haus am wasser", "KÖLN", "-2,5", "haus am wasser", "002", "Haus am Wasser"],
        ["3", "", "Köln", "a\nb", "", "", ""],
        ["4", "Montag", "Berlin", " x", "Montag", "", ""],
    ]
    assert [float(row[-1]) > 0.5 for row in rows] == [True, True, False, False]
    assert result.err.split()[-5:] == ["not", "matched", "2", "rows", "50%"]


def test_a_corrected_output_serves_as_pairs_and_can_be_matched_again(match, folder):
    match("--text", "wunsch", "--same", "stadt", "--min-confidence", "0.5")
    Path("fixed.csv").write_text(
        Path("out.csv").read_text("utf-8").replace("Montag,,", "Montag,003,"), "utf-8"
    )
    taught = kerascomp.build_index(folder, ITEMS, "fixed.csv", names="also")
    again = taught.match("fixed.csv")
    assert [row["match_id"] for row in again] == ["003", "002", "", "003"]
    assert list(again[0]) == written()[0] and again[0]["notiz"] == "=1+1"


def test_an_evaluation_says_which_of_its_queries_were_pairs(folder, caplog):
    taught = kerascomp.build_index(folder, ITEMS, [("Montag", "003")])
    kerascomp.evaluate({"taught": taught}, retrieval=[("montag", "003"), ("Wasser", "001")])
    assert "taught was given 1 of the 2 queries as pairs" in caplog.text


def test_several_hits_a_row_are_no_pairs_yet(match, folder):
    match("--text", "wunsch", "-k", "2")
    assert [row[0] for row in written()[1:]] == ["1", "1", "2", "2", "3", "4", "4"]
    with pytest.raises(kerascomp.KerascompError, match="line 3: a second hit"):
        kerascomp.build_index(folder, ITEMS, "out.csv")


def test_a_failure_names_its_cause_and_leaves_no_file(match):
    assert "--text; its columns are 'nr', 'Wunsch'" in match().err
    assert "no field 'notiz'" in match("--text", "wunsch", "--same", "notiz").err
    Path("rows.csv").write_text("id,text\n" + "1,Haus\n" * 300 + "2,Haus, alt\n")
    assert "line 302: more cells" in match().err
    assert [path.name for path in Path().iterdir()] == ["rows.csv"]


def test_rows_in_memory_come_back_with_their_values(folder):
    shop = kerascomp.load(folder)
    (row,) = shop.match({"n": [7], "a": ["Villa"], "b": [None]}, text=["a", "b"])
    hit = shop.search("Villa")[0]
    added = {"match_query": "Villa", "match_id": "001", "match_name": "Haus am Wasser"}
    assert row == {"n": 7, "a": "Villa", "b": None} | added | {"match_confidence": hit.confidence}
    assert [row["match_id"] for row in shop.match(["Wagen", ""])] == ["003", ""]
    assert (hit.text, hit.fields) == ("Villa", {"Stadt": "Berlin"})


def test_search_filters_on_the_command_line(folder, command):
    out = command("search", folder, "villa", "--where", "stadt=Berlin", "--where", "stadt=Bonn").out
    assert "Villa → Haus am Wasser  [001]  Stadt=Berlin" in out and "002" not in out
