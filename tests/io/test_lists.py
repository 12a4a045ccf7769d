"""Word lists, compound lists and benchmark files, as people and spreadsheets save them."""

import csv
import gzip
import io
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerascomp.errors import KerascompError
from kerascomp.evaluation.benchmark_files import read_entailment, read_similarity
from kerascomp.io.lines import read_lines, read_words
from kerascomp.io.sheets import read_sheet
from kerascomp.lexicon.readers.compound_list import Compound, read_compounds
from kerascomp.lexicon.readers.lexicon_file import read_apart, read_lexicon
from kerascomp.search.pairs import read_pairs

COMPOUNDS = [("Apfelbaum", "Apfel", "Baum"), ("Bücherregal", "Buch", "Regal"), ("Ölpreis", "Öl", "Preis")]


def read_retrieval(path):
    return read_pairs(path).rows


def links(path):
    lexicon = read_lexicon(path)
    return [(*lexicon.nodes[first], kind, *lexicon.nodes[second]) for first, kind, second in lexicon.links]


# A reader, the header of its file, and the rows that it must give back.
LISTS = {
    "compounds": (read_compounds, ("compound", "modifier", "head"), COMPOUNDS),
    "similarity": (
        read_similarity,
        ("Word 1", "Word 2", "Score"),
        [("Öl", "nan", 9.5), ("a", "null", 0.25), ("c", "d", 3)],
    ),
    "entailment": (
        read_entailment,
        ("word1", "word2", "label"),
        [("Löwe", "Tier", True), ("no", "car", False), ("a", "b", True)],
    ),
    "retrieval": (
        read_retrieval,
        ("query", "item"),
        [("sofa", "Couch"), ("öl", "Motoröl"), ("akku", "Batterie")],
    ),
    "triples": (
        links,
        ("head", "relation", "tail"),
        [("heiß", "repel", "kalt"), ("a", "attract", "b"), ("a", "hierarchy", "c")],
    ),
}

VARIANTS = {
    "clean": lambda text, _: text,
    "crlf": lambda text, _: text.replace("\n", "\r\n"),
    "cr": lambda text, _: text.replace("\n", "\r"),
    "bom": lambda text, _: "\ufeff" + text,
    "empty rows": lambda text, mark: text.replace("\n", f"\n\n{mark}{mark}\n"),
    "title": lambda text, mark: f"Export{mark}{mark}\n\n{text}",
    "comment": lambda text, _: f"# made in March, by us\n{text}",
    "sep line": lambda text, mark: f"sep={mark}\n{text}",
    "padding": lambda text, mark: text.replace(mark, f" {mark} "),
    "empty columns": lambda text, mark: "".join(f"{mark}{line}{mark}\n" for line in text.splitlines()),
    "combining marks": lambda text, _: text.replace("Ö", "O\u0308"),
    "decimal commas": lambda text, mark: text if mark == "," else text.replace(".", ","),
}


def as_text(rows, separator="\t", quoting=csv.QUOTE_MINIMAL):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(rows)
    return stream.getvalue()


@pytest.fixture
def file(tmp_path):
    def write(content, name="list.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("kind", LISTS)
def test_variants_give_the_clean_result(file, kind, variant):
    read, header, rows = LISTS[kind]
    for separator in "\t,; ":
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
            for table in (rows, [header, *rows], [row[::-1] for row in (header, *rows)]):
                text = VARIANTS[variant](as_text(table, separator, quoting), separator)
                assert read(file(text)) == rows, text


@given(
    rows=st.lists(
        st.lists(st.text('aÖ ,;"').map(lambda text: " ".join(f"a{text}z".split())), min_size=2, max_size=4),
        min_size=1,
    ),
    separator=st.sampled_from("\t,;"),
)
def test_quoted_cells_come_back_as_written(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "quoted.csv"
    path.write_text(as_text(rows, separator, csv.QUOTE_ALL), "utf-8")
    assert [row.cells for row in read_sheet(path).rows] == rows


def test_a_stray_quote_swallows_no_rows_in_silence(file, caplog):
    read_sheet(file('sofa,couch,"seen\nin March"\nrug,carpet\n'))
    assert not caplog.text
    read_lexicon(file('inch, in, "\nsofa, couch\n27 inch, 27"\nrug, carpet\n'))
    assert "line 1: a quote opens a cell that runs up to line 3" in caplog.text


@pytest.mark.parametrize("read", [read_words, read_apart, *(read for read, *_ in LISTS.values())])
@given(
    text=st.lists(st.sampled_from([*'ab1 \t\n,;"#(|', "ab", "=>", "head", "word1", "synonym", "True"])).map(
        "".join
    )
)
def test_any_text_is_read_or_refused_but_never_crashes(tmp_path_factory, read, text):
    path = tmp_path_factory.getbasetemp() / "anything.txt"
    path.write_text(text)
    try:
        assert read(path) is not None
    except KerascompError as error:
        assert str(path) in str(error) and "\n" not in str(error)


@pytest.mark.parametrize("encoding, line", [("cp1252", 2), ("utf-16", 1)])
def test_another_encoding_needs_the_option(file, encoding, line):
    path = file(as_text(COMPOUNDS).encode(encoding))
    with pytest.raises(KerascompError, match=f"line {line}: .*--encoding"):
        read_compounds(path)
    assert read_compounds(path, encoding) == COMPOUNDS
    with pytest.raises(KerascompError, match="no such text encoding"):
        read_compounds(path, "klingon")


def test_lines_keep_blanks_and_unicode_separators(file):
    assert read_lines(file(gzip.compress("a\u2028b\r\n\n c\x85".encode()))) == ["a\u2028b", "", " c\x85"]


@pytest.mark.parametrize(
    "text, name",
    [
        ("\ufeffnull\r\n\r\n New York \r#\r\nnull", "words.txt"),
        ('null;;\n"New York";;\n;;\n#;;\nnull;;\n', "words.txt"),
        ("# Words to leave out\nnull\nNew York\n#\nnull\n", "words.txt"),
        ("Export\n\nWord\nnull\nNew York\n#\nnull\n", "words.csv"),
    ],
)
def test_word_lists(file, text, name):
    assert read_words(file(text, name)) == ["null", "New York", "#", "null"]


@pytest.mark.parametrize("text", ["word\nsofa\ncouch\n", "Our words\n\nsofa\ncouch\n"])
def test_what_may_be_a_heading_is_kept_and_pointed_out(file, caplog, text):
    assert len(read_words(file(text))) == 3
    assert "line 1" in caplog.text and "heading" in caplog.text


def test_words_come_from_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("Öl\nSofa, grau\n".encode())))
    assert read_words("-") == ["Öl", "Sofa, grau"]


def test_compounds_may_come_last_under_an_unknown_header(file, caplog):
    rows = [("Teil A", "Teil B", "Ganzes"), *((modifier, head, word) for word, modifier, head in COMPOUNDS)]
    assert read_compounds(file(as_text(rows))) == COMPOUNDS
    assert "line 1: skipped" in caplog.text


def test_the_order_is_told_despite_umlauts_and_inflections(file):
    rows = [("Ärztehaus", "Arzt", "Haus"), ("Haustüren", "Haus", "Tür")]
    assert read_compounds(file(as_text(rows))) == rows


def test_germanets_layout(file, caplog):
    text = (
        "Compounds, version 19\ncompound\tmodifier1(|modifier2)\thead\n" + "*" * 40 + "\n"
        "Wanderweg\twandern|Wanderung\tWeg\nRote-Kreuz-Schwester\tRotes Kreuz\tSchwester\nHimbeere\t\tBeere\n"
    )
    assert read_compounds(file(text)) == [
        Compound("Wanderweg", "wandern", "Weg"),
        Compound("Rote-Kreuz-Schwester", "Rotes Kreuz", "Schwester"),
    ]
    assert "left out 1 of 3" in caplog.text


REFUSED = [
    (read_compounds, "rot grün blau\neins zwei drei\n", "line 1: cannot tell the columns' order"),
    (read_compounds, as_text([*COMPOUNDS, ("Haus", "Tür", "Haustür")]), "line 4: .* another order"),
    (read_compounds, "Apfelbaum\nÖlpreis\n", "not a compound with two parts"),
    (read_compounds, "compound,modifier,head\n", "line 1: a header with no rows"),
    (read_similarity, "a,b,9,5\nc,d,3\ne,f,1,5\n", "line 1: cannot tell which cell is the score"),
    (read_similarity, "word1,word2,score\na,b,3\nc,d,9,5\n", "line 3: more cells than the header"),
    (read_similarity, "a\tb\tn/a\nc\td\t3\ne\tf\t4\n", "line 1: the score 'n/a' is not a number"),
    (read_similarity, "a;b;1\nc;d;3\nTotal;;4\n", "line 3: column 2 is empty"),
    (read_similarity, "a b 1\nc d 3\nNew York city 4\n", "line 3: cannot tell which cell"),
    (read_similarity, 'a,b,1\n"c\nd,e,3\n', "line 2: a quoted cell does not end"),
    (read_entailment, "a,b,True\nc,d,False\ne,f,maybe\n", "line 3: the label 'maybe'"),
    (read_retrieval, "sofa,Couch\nöl,Motoröl, 5 l\n", "line 2: more cells"),
    (read_words, "sofa\t12\ncouch\t3\n", "line 1: several columns"),
    (read_words, "sofa,12\ncouch,3\n", "line 1: several columns"),
    (read_words, "\n", "no words"),
    (read_words, "x" * 4_000_001, "line 1: longer than the limit"),
    (read_similarity, b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as CSV"),
]


@pytest.mark.parametrize("read, content, cause", REFUSED, ids=[cause for *_, cause in REFUSED])
def test_what_is_ambiguous_or_broken_is_refused(file, read, content, cause):
    with pytest.raises(KerascompError, match=f"list.txt.*{cause}"):
        read(file(content))


def test_the_command_line_reads_a_spreadsheets_file_and_refuses_a_broken_one(file, command):
    rows = [("word1", "word2", "score"), ("sofa", "couch", 9.5), ("dog", "cat", 5.5), ("dog", "tax", 0.5)]
    clean = command("evaluate", "sample:en", "--similarity", file(as_text(rows)), "--json")
    saved = "\ufeff" + as_text(rows, ";", csv.QUOTE_ALL).replace(".", ",").replace("\n", "\r;;\r")
    assert clean.status == 0
    assert command("evaluate", "sample:en", "--similarity", file(saved), "--json").out == clean.out
    broken = command("evaluate", "sample:en", "--similarity", file("a,b,9,5\n"))
    assert broken.status != 0 and "list.txt, line 1" in broken.err


@pytest.mark.parametrize(
    "read, name, count, first",
    [
        (read_similarity, "similarity/SimLex-999.txt", 999, ("old", "new", 1.58)),
        (read_similarity, "similarity/SimVerb-3500.txt", 3500, ("take", "remove", 6.81)),
        (read_similarity, "similarity/simlex-german.txt", 999, ("alt", "neu", 0.076923077)),
        (read_similarity, "similarity/men.csv", 3000, ("sun", "sunlight", 50)),
        (read_similarity, "entailment/hyperlex-all.txt", 2616, ("conflict", "disagreement", 5.2)),
        (read_entailment, "entailment/hyperlex-all.txt", 2616, ("conflict", "disagreement", False)),
        (read_entailment, "entailment/wbless.tsv", 1668, ("frigate", "craft", True)),
        (read_entailment, "entailment/baroni2012/data_lex_val.tsv", 87, ("mosque", "castle", False)),
        (read_compounds, "compounds/wikidata-de.tsv", 5902, ("-artig", "Art", "ig")),
        (read_compounds, "compounds/sigmorphon-en.tsv", 4040, ("coin-op", "coin", "op")),
        (read_words, "compounds/sigmorphon-en-roots.txt", 17427, "incult"),
    ],
)
def test_public_files_are_read_as_they_are(data, read, name, count, first):
    rows = read(data / name)
    assert (len(rows), rows[0]) == (count, first)


def test_a_word_that_could_be_a_header_costs_no_words_above_it(tmp_path):
    (tmp_path / "words.csv").write_text("sofa\ntisch\ntitel\nstuhl\n")
    assert read_words(tmp_path / "words.csv") == ["sofa", "tisch", "titel", "stuhl"]
