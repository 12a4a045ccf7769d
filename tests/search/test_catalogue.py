"""Catalogues and pairs, as shops, spreadsheets and programs export them."""

import csv
import json
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerascomp import KerascompError
from kerascomp.io.delimited import as_inert
from kerascomp.io.rows import MAX_TEXT_LENGTH, iterate_texts
from kerascomp.search import catalogue as module
from kerascomp.search.catalogue import Catalogue, read_catalogue
from kerascomp.search.items import Items
from kerascomp.search.pairs import read_pairs

SHOP = Catalogue(["17", "18", "17"], ["Couch, grau", 'Monitor 27"', "Sofa"])
RECORDS = [{"SKU": int(id_), "Title": text} for id_, text in zip(SHOP.ids, SHOP.texts, strict=True)]
COLUMNS = {name: [record[name] for record in RECORDS] for name in RECORDS[0]}


@pytest.fixture
def file(tmp_path):
    def write(text, name="file.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        'id\ttext\n17\tCouch, grau\n18\tMonitor 27"\n17\tSofa\n',
        '\ufeffText;Preis;ID\r\nCouch, grau;1,5;17\r\n;;\r\n"Monitor 27""";;18\r\nSofa;3;17\r\n',
        'Sortiment, März\n\nid,name,text\n17,"a\nb","Couch, grau"\n18,b,"Monitor 27"""\n17,c,Sofa',
        'Sortiment;\n;\nProdukt-ID;Name\n17;Couch, grau\n# neu\n18;Monitor 27"\nProdukt-ID;Name\n17;Sofa\n',
        '| sku | title |\n|---|---|\n| 17 | Couch, grau |\n| 18 | Monitor 27" |\n| 17 | Sofa |\n',
        'id, text\n17, "Couch, grau"\n18, Monitor 27"\n19,\n17, Sofa,\n',
        json.dumps(RECORDS),
        json.dumps({"count": 3, "products": RECORDS}, indent=1),
        json.dumps(COLUMNS),
        "\n".join(map(json.dumps, RECORDS)),
    ],
)
def test_files_as_people_save_them(file, text):
    assert read_catalogue(file(text)) == SHOP


def test_catalogues_in_memory():
    pandas = pytest.importorskip("pandas")
    gappy = pandas.DataFrame([*RECORDS, {"SKU": None, "Title": None}])  # its ids become floats
    for source in (RECORDS, iter(RECORDS), COLUMNS, gappy, zip(*COLUMNS.values(), strict=True)):
        assert read_catalogue(source) == SHOP
    assert read_catalogue(["a", " "]).texts == ["a"]
    assert read_catalogue({"a": ["x", "y"], "b": "z"}) == Catalogue(["a", "a", "b"], ["x", "y", "z"])


@pytest.mark.parametrize(
    "first",
    ["Text Marker, gelb", "Poster, Text, schwarz", "ID Karte", "[Neu] Couch", '"Best of" Queen', "#1"],
)
def test_without_a_header_each_line_is_its_own_id(file, first):
    texts = [first, "Sofa; rot", "Name", "Kabel 1,5 m"]
    assert read_catalogue(file("\n".join(texts))) == Catalogue(texts, texts)


def test_no_row_or_word_is_lost(file):
    assert read_catalogue(file("text\nCouch, grau\n# 2 pencil\n")).texts == ["Couch, grau", "# 2 pencil"]
    assert read_catalogue(file('text,id\n# 2 pencil,1\n"Best of" Queen,2\n')).texts == [
        "# 2 pencil",
        '"Best of" Queen',
    ]


def test_a_spreadsheets_empty_columns_are_no_part_of_a_list(file):
    assert read_catalogue(file('Tisch,,\n"Couch, grau",,\n,,\n')).texts == ["Tisch", "Couch, grau"]


def test_a_cell_that_looks_like_rows_is_read_from_a_file_that_quotes(file, caplog):
    path = file('id,text\n1,"Couch, grau"\n2,"Kabel\nLänge 1,5 m"\n')
    assert read_catalogue(path).texts == ["Couch, grau", "Kabel\nLänge 1,5 m"]
    assert "line 3: a quote opens a cell that runs up to line 4" in caplog.text


def test_columns_by_name_and_what_is_said_about_them(file, caplog):
    path = file('uri,Label,alt,sku,size,price\nu1,baker,"cook|chef\nboss",K-1,S,3\nu1,,,,M,3\nu2,,,,L,4\n')
    with caplog.at_level(logging.INFO, "kerascomp"):
        read = read_catalogue(path, id="URI", text=["label", "sku"], names="alt", fields="size")
    assert (read.ids, read.texts, read.details) == (["u1"] * 4, ["baker", "cook", "chef", "boss"], {0: "K-1"})
    assert read.fields["size"][:2] == [("u1", "S"), ("u1", "M")]
    assert "id: uri; text: Label, sku; names: alt; fields: size; not used: price" in caplog.text
    assert "First row: 'baker'" in caplog.text and "2 rows without a text (lines 4, 5)" in caplog.text


def test_a_title_is_searched_with_its_text(file):
    path = file('{"_id": "d1", "text": "Baked from flour.", "title": "Bread"}')
    assert read_catalogue(path) == Catalogue(["d1"], ["Bread"], {0: "Baked from flour."})
    assert list(iterate_texts(path)) == ["Bread Baked from flour."]
    assert list(iterate_texts(file("Couch, grau\n\nSofa\n"))) == ["Couch, grau", "Sofa"]


REFUSED = [
    (read_catalogue, "id\ttext\n1\tSofa\n\tCouch\n", "line 3: the id is empty"),
    (read_catalogue, "id,text\n1,Sofa\nNULL,Couch\n", "line 3: the id 'NULL' is a placeholder"),
    (read_catalogue, "id;text\n4,00638E+12;Sofa\n", "line 2: .* rounded number"),
    (read_catalogue, "id,text\n1,Sofa\n2,Couch, grau\n", "line 3: more cells"),
    (read_catalogue, "id,text,price\n1,Couch, grau,\n", "line 2: more cells"),
    (read_catalogue, 'id,text\n1,"Sofa\n2,Couch\n', "line 2: a quoted cell"),
    (read_catalogue, 'id\ttext\n1\t"Best of\n2\tCouch\n3\tMonitor 24"\n', "line 2: .* up to line 4"),
    (read_catalogue, "Item,Description\n1,Couch\n", "--text; its columns are 'Item', 'Description'"),
    (read_catalogue, "nr,art,titelzeile\nA,text,Couch\nB,bild,Sofa\n", "its columns are 'nr'"),
    (read_catalogue, "id,name,title\n1,Acme,Couch\n", "whether 'name' or 'title'"),
    (read_catalogue, "question,answer,name\nHow?,So.,Help\n", "whether 'question' or 'name'"),
    (read_catalogue, "sku,product_id,name\n1,2,Couch\n", "holds the id; name it with --id"),
    (read_catalogue, "Nr;Name\n1;Couch\n2;Couch\n", "name their ids with --id"),
    (read_catalogue, "1\tSofa\n2\tCouch\n", "its columns are '1', 'Sofa'"),
    (read_catalogue, "id\ttext\n", "no rows"),
    (read_catalogue, '<?xml version="1.0"?>\n<rss/>', "is XML"),
    (read_catalogue, '{"text": "a"}\n{"text": \n', "line 2: not JSON"),
    (read_pairs, "query\tclicks\nsofa\t1\n", "holds the item"),
    (read_pairs, "id,query,product_id\n1,sofa,2\n", "whether 'id' or 'product_id'.*--pairs-id"),
    (read_pairs, "id,query,title\n1,sofa,Couch\n", "whether 'id' or 'title'"),
    (read_pairs, "query,id,label\nsofa,1,wrong\n", "line 2: cannot tell whether 'wrong' under 'label'"),
    (read_pairs, 'query\tid\n"sofa\t1\nrug\t2\nlaptop 15"\t3\n', "line 2: .* up to line 4"),
    (read_pairs, "match_query,match_id\nsofa,1\nrug,3\nsofa,2\n", "line 4: a second hit"),
]


@pytest.mark.parametrize(("read", "text", "message"), REFUSED, ids=[message for *_, message in REFUSED])
def test_what_has_several_readings_or_none_is_refused(file, read, text, message):
    with pytest.raises(KerascompError, match=message):
        read(file(text))


@pytest.mark.parametrize(
    "rows", [["a", None], ["a", ("b", "c", "d")], ["a", (None, "b")], [{"text": 1}, "b"]]
)
def test_a_malformed_row_in_memory_is_refused(rows):
    with pytest.raises(KerascompError, match="row 2"):
        read_catalogue(rows)


def test_limits(file, monkeypatch):
    assert len(read_catalogue(file(f'id,text\n1,"{"a" * MAX_TEXT_LENGTH}"')).texts[0]) == MAX_TEXT_LENGTH
    assert len(read_catalogue(file(json.dumps([{"text": "a" * 900_000}] * 5))).texts) == 5
    with pytest.raises(KerascompError, match="line 3: the text has 1,000,001 characters"):
        read_catalogue(file("a\n\n" + "a" * (MAX_TEXT_LENGTH + 1)))
    monkeypatch.setattr(module, "MAX_ROWS", 2)
    with pytest.raises(KerascompError, match="2 rows at most"):
        read_catalogue(["a", "b", "c"])


def test_pairs_name_items_by_id_or_text_and_unknown_ones_are_counted(file, caplog):
    path = file("item;query\n18;tv\nCouch,  grau;sofa\n99;sofa\n;rug\n17;\n18;tv\n")
    pairs = read_pairs(path)
    assert SHOP.expected(pairs) == ({"tv": {"18": 2}, "sofa": {"17": 1}}, 1)
    assert "1 of 4 pairs" in caplog.text and "left out 2 rows" in caplog.text
    assert read_pairs(path, unanswered=True).unanswered == ["rug"] and "left out 1 row " in caplog.text
    with pytest.raises(KerascompError, match="none of the pairs' items"):
        SHOP.expected(read_pairs([("tv", "99")]))


def test_a_row_that_was_not_clicked_is_no_pair(file):
    log = file("id,query,product_id,clicks\n1,sofa,17,3\n2,sofa,18,0\n")
    assert SHOP.expected(read_pairs(log, id="product_id"))[0] == {"sofa": {"17": 3}}


@pytest.mark.parametrize("count", ["1200", "1,200", "1.200", "1\u202f200", "1200.0"])
def test_clicks_may_have_a_thousands_separator(file, count):
    assert read_pairs(file(f"query;id;clicks\nsofa;17;{count}\ntv;18;yes\n")).clicks == [1200, 1]


@pytest.mark.parametrize("header", ["query,id,title", "query,sku,product"])
def test_an_items_id_is_taken_before_its_title(file, header):
    assert read_pairs(file(f"{header}\nsofa,17,Couch\n")).rows == [("sofa", "17")]


CELLS = st.from_regex(r'[aÖ1猫=@][aÖ1猫,;"=]{0,5}( [a,;"]{1,3}|\na)?', fullmatch=True)


@given(rows=st.lists(st.tuples(CELLS, CELLS), min_size=1), separator=st.sampled_from("\t;,|"))
def test_what_a_spreadsheet_writes_is_read_and_stored(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "catalogue.csv"
    rows = [(id_.replace("\n", ""), text) for id_, text in rows]
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows(
            map(as_inert, row) for row in [("id", "text"), *rows]
        )
    read = read_catalogue(path)
    assert list(zip(read.ids, read.texts, strict=True)) == rows
    stored = Items.stored(Items.of(read).arrays()).catalogue()
    assert sorted(zip(stored.ids, stored.texts, strict=True)) == sorted(set(rows))


@given(st.lists(st.sampled_from([*'ab1 \t\n,;|"#[]{}:', "id", "text", "query"])).map("".join))
def test_any_file_is_read_or_refused_in_one_line(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "anything.txt"
    path.write_text(text)
    try:
        assert all(read_catalogue(path).texts)
    except KerascompError as error:
        assert str(path) in str(error) and "\n" not in str(error)
