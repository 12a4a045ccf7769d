import bz2
import gzip
import io
import json
import lzma
import pickle
import re
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import kerascomp
from kerascomp.errors import KerascompError
from kerascomp.vectors.formats import detection as files
from kerascomp.vectors.formats.writers import write_binary, write_text
from kerascomp.vectors.sources import read_table
from kerascomp.vectors.table import Table, check_scale

WORDS = ["Essen", "essen", "Öl"]
VECTORS = np.array([[0.5, -1.25], [3, 1e-5], [0, 0]], np.float32)
BODY = "Essen 0.5 -1.25\nessen 3 1e-05\nÖl 0 0\n".encode()
CLEAN = b"3 2\n" + BODY


def binary(words=WORDS, vectors=VECTORS, end=b"\n"):
    rows = (word.encode() + b" " + row.tobytes() + end for word, row in zip(words, vectors, strict=True))
    return b"%d %d\n" % vectors.shape + b"".join(rows)


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def written(write, table):
    stream = io.BytesIO()
    write(table, stream)
    return stream.getvalue()


def random_table(count, dimension):
    vectors = np.random.default_rng(0).normal(size=(count, dimension)).astype(np.float32)
    return Table.of([f"wört{i}" for i in range(count)], vectors)


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        (tmp_path / "vectors").write_bytes(content)
        return read_table(tmp_path / "vectors", **options)

    return run


SAME = {
    "header": CLEAN,
    "no header": BODY,
    "gzip": gzip.compress(CLEAN),
    "bzip2": bz2.compress(BODY),
    "xz": lzma.compress(CLEAN),
    "zip": zipped({"folder/": "", "folder/v.vec": CLEAN, "__MACOSX/._v.vec": "x"}),
    "xz in two streams": lzma.compress(CLEAN[:9]) + b"\0" * 4 + lzma.compress(CLEAN[9:]),
    "bzip2 in two streams": bz2.compress(CLEAN[:9]) + bz2.compress(CLEAN[9:]),
    "zip with a licence": zipped({"README": "x", "model.txt": CLEAN, "LICENSE.txt": "x"}),
    "pandas' header": b"word\t0\t1\n" + BODY.replace(b" ", b"\t"),
    "pandas' header over an unnamed index": b"\t0\t1\n" + BODY.replace(b" ", b"\t"),
    "named columns": b"token dim_1 dim_2\n" + BODY,
    "R's header": b"V1 V2\n" + BODY,
    "bom": b"\xef\xbb\xbf" + CLEAN,
    "bom, no header": b"\xef\xbb\xbf" + BODY,
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "trailing spaces": CLEAN.replace(b"\n", b" \n"),
    "tabs": CLEAN.replace(b" ", b"\t"),
    "tabs, no header": BODY.replace(b" ", b"\t"),
    "aligned": CLEAN.replace(b" ", b"   "),
    "indented": b" " + BODY.replace(b"\n", b"\n "),
    "blank lines": b"\n" + CLEAN.replace(b"\n", b"\n \n\n"),
    "no final newline": CLEAN.rstrip(),
    "binary": binary(),
    "binary without newlines": binary(end=b""),
    "binary gzip": gzip.compress(binary()),
}


@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_same_table(read, tmp_path, command, name):
    table = read(SAME[name])
    assert table.words == WORDS
    np.testing.assert_array_equal(table.vectors, VECTORS)
    out = command("embed", tmp_path / "vectors", *WORDS, "--json").out
    printed = [json.loads(line)["vector"] for line in out.splitlines()]
    np.testing.assert_array_equal(np.array(printed, np.float32), VECTORS)


ODD_WORDS = [
    "\xa0",
    "a\xa0b",
    "\x85",
    "a\u2028b",
    "\x0c",
    "null",
    "nan",
    "None",
    '"',
    "#",
    "42",
    "[UNK]",
    "<html>",
]


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize("word", [*ODD_WORDS, ". . .", "New York", "Apollo 11", " "])
def test_odd_words_are_kept_whole_also_on_the_first_line(read, word, header):
    table = read(f"{header}{word} 0.5 -1.25\nb 3 1e-05\nc 0 0\n".encode())
    assert table.words == [word, "b", "c"]
    np.testing.assert_array_equal(table.vectors, VECTORS)


def test_a_tab_ends_a_word_that_ends_in_a_decimal(read):
    assert read(b"2 2\nWeb 2.0\t0.5 1\nb\t1 2\n").words == ["Web 2.0", "b"]


@pytest.mark.parametrize(
    "content",
    [
        b"a 1 2\nb 3 4\na 5 6\nb 7 8\nc 9 9\n",
        binary(list("ababc"), np.array([[1, 2], [3, 4], [5, 6], [7, 8], [9, 9]], "f4")),
    ],
)
def test_the_first_of_a_repeated_word_wins(read, caplog, content):
    table = read(content)
    assert table.words == ["a", "b", "c"]
    assert table.vectors.tolist() == [[1, 2], [3, 4], [9, 9]]
    assert "2 repeated words, such as 'a'" in caplog.text
    assert read(content, limit=3).words == ["a", "b", "c"]


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_binary_values_may_hold_separators(read, end):
    vectors = np.frombuffer(
        b"\n \n?" + b"   >" + b"\n\n\n\n" + b"1 2\n" + b" \n\n " + b"abc\n", "<f4"
    ).reshape(3, 2)
    table = read(binary(vectors=vectors, end=end))
    assert table.words == WORDS
    assert table.vectors.tobytes() == vectors.tobytes()


@pytest.mark.parametrize("content", [CLEAN, binary()])
def test_a_word_cut_inside_a_character_is_counted(read, caplog, content):
    assert read(content.replace(b"essen", b"ess\xe2\x82")).words == ["Essen", "ess", "Öl"]
    assert "(1 cut in all)" in caplog.text


@pytest.mark.parametrize("encoding, line", [("cp1252", 4), ("utf-16", 1), ("utf-16-le", 1)])
def test_another_encoding_needs_the_option(read, encoding, line):
    content = CLEAN.decode().encode(encoding)
    with pytest.raises(KerascompError, match=f"line {line}: .*--encoding"):
        read(content)
    assert read(content, encoding=encoding).words == WORDS


REFUSED = {
    "line 1: the header promises 4 rows, but there are 3": b"4 2\n" + BODY,
    "line 4: more rows than the 2": b"2 2\n" + BODY,
    "row 3: more rows than the 2": b"2" + binary()[1:],
    "row 3: the file is cut off": binary()[:-3],
    "line 3: 1 values after the word, where 2 belong": CLEAN.replace(b" 1e-05", b""),
    "line 1: 1 values after the word": BODY.replace(b" -1.25", b""),
    "line 3: 3 values after the word": CLEAN.replace(b"essen", b"essen 0.7"),
    "line 2: 2 values after the word, where 1 belong": b"3 1\n" + BODY,
    "line 3: a value is nan": CLEAN.replace(b"1e-05", b"nan"),
    "line 2: a value is nan, inf": BODY.replace(b"1e-05", b"-inf"),
    "line 2: a value is nan, inf or too large": BODY.replace(b"1e-05", b"1e50"),
    "row 2: a value is nan": binary(vectors=np.array([[1, 2], [np.nan, 1], [1, 1]], "f4")),
    "line 2: '0,5' is not a number": CLEAN.replace(b".", b","),
    "line 2: 'abcd' is not a number": b"1 2\na 0.1 abcd\n",
    "line 2: not utf-8": b"a 1 2\ncaf\xe9 3 4\n",
    "line 1: lines end in CR": CLEAN.replace(b"\n", b"\r"),
    "rows have numbers but no words": b"0.11\t-0.52\t0.33\n0\t-0.48\t0.31\n",
    "several columns stand before the values": b"\tword\t0\t1\t2\n0\tsofa\t0.1\t0.2\t0.5\n",
    "but a floret table": b"2 2 4 5 2 2166136261 < >\n0 0.1 0.2\n1 0.2 0.1\n",
    "but a safetensors file": b'\x40\0\0\0\0\0\0\0{"embeddings": {}}',
    "but JSON": b'{"sofa": [0.1, 0.2]}',
    "SQLite database": b"SQLite format 3\0\x10\0",
    "damaged (Input format": lzma.compress(BODY) + b"?" + lzma.compress(b"x 1 2\n")[1:],
    "damaged (Corrupt": lzma.compress(BODY) + lzma.compress(b"x 1 2\n").replace(b"x 1", b"x 7"),
    "damaged (Invalid": bz2.compress(BODY) + bz2.compress(b"x 1 2\n").replace(b"1AY", b"1AX"),
    "line 1: not a vector file": b"sofa,couch\nhandy,telefon\n",
    "the file is empty": b"",
    "holds no vectors": b"0 300\n",
    "0 dimensions": b"3 0\n",
    "70,000 dimensions": b"1 70000\n",
    "line 1: a word of over 100,000": b"x" * 100_001 + b" 1 2\n",
    "cut off or damaged": gzip.compress(CLEAN)[:-12],
    "compressed file is cut off": zipped({"v": CLEAN})[:-30],
    "holds 2 files": zipped({"a": CLEAN, "b": CLEAN}),
    "HTML": b"\n<!DOCTYPE html>\n<html><body>404</body></html>",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 12\n",
    "pickle": pickle.dumps({"a": [1.0, 2.0]}),
    "GB are free": b"1000000000000 300\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_in_one_line(read, tmp_path, command, cause):
    with pytest.raises(KerascompError, match=f"vectors.*{re.escape(cause)}"):
        read(REFUSED[cause])
    result = command("embed", tmp_path / "vectors", "a", "-o", tmp_path / "out")
    assert result.status != 0
    assert cause in result.err and len(result.err.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["vectors"]


@pytest.mark.parametrize(
    "start, cause",
    [
        (b"", "line 1: longer than the limit"),
        (CLEAN, "line 5: longer than the limit"),
        (binary(), "row 4: no word ends"),
        (b"1000000000000 300\n", "--limit"),
        (b"1000000 300\n", "--limit"),
    ],
)
def test_huge_input_is_refused_within_a_cap_on_memory_and_time(tmp_path, start, cause):
    path = tmp_path / "huge.gz"
    path.write_bytes(gzip.compress(start) + gzip.compress(b"x" * 1_000_000) * 1000)
    script = (
        "import resource, sys, psutil; from kerascomp.vectors.sources import read_table\n"
        "resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + 10**8] * 2)\n"
        "resource.setrlimit(resource.RLIMIT_CPU, [10, 10])\n"
        "read_table(sys.argv[1])"
    )
    error = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True).stderr
    assert "KerascompError" in error and cause in error.splitlines()[-1]


@pytest.mark.parametrize("write", [write_text, write_binary])
def test_a_limit_reads_no_further_than_it_needs(read, write):
    table = random_table(3000, 50)
    content = written(write, table)
    spoiled = content.replace("wört10 ".encode(), b"\xff\xff nan\n")
    for broken in (spoiled, gzip.compress(content)[:20_000], b"9" * 9 + content):
        head = read(broken, limit=10)
        assert head.words == table.words[:10]
        np.testing.assert_array_equal(head.vectors, table.vectors[:10])


@pytest.mark.parametrize("write", [write_text, write_binary])
@pytest.mark.parametrize("chunk", [7, 1000])
def test_rows_may_span_chunks(read, monkeypatch, write, chunk):
    monkeypatch.setattr(files, "_CHUNK", chunk)
    table = random_table(200, 9)
    again = read(written(write, table))
    assert again.words == table.words
    np.testing.assert_array_equal(again.vectors, table.vectors)


def test_a_fault_far_into_a_file_has_its_line_number(read):
    lines = written(write_text, random_table(3000, 50)).split(b"\n")[1:]
    lines[2500] += b" 1.5"
    with pytest.raises(KerascompError, match="line 2502: 51 values"):
        read(b"\n" + b"\n".join(lines))


@pytest.mark.parametrize("write", [write_text, write_binary])
@given(
    data=st.data(), words=st.lists(st.text(st.characters(codec="utf-8"), max_size=4), min_size=1, unique=True)
)
def test_writing_then_reading_gives_every_float_back(tmp_path_factory, write, data, words):
    floats = st.floats(width=32, allow_nan=False, allow_infinity=False) | st.just(
        float(np.float32(7.0385307e-26))
    )
    vectors = data.draw(arrays(np.float32, (len(words), data.draw(st.integers(1, 5))), elements=floats))
    path = tmp_path_factory.getbasetemp() / "round-trip"
    path.write_bytes(written(write, Table.of(words, vectors)))
    table = read_table(path)
    assert table.vectors.tobytes() == vectors.tobytes()
    for word, again in zip(words, table.words, strict=True):
        assert word == again or not word or set(word) & set(" \t\r\n")


@pytest.mark.parametrize("write", [write_text, write_binary])
def test_gensim_reads_what_we_write_with_spaces_and_shared_rows(tmp_path, write, gensim):
    table = Table(["New York", "New_York", "a\nb", "NYC"], VECTORS, np.array([0, 1, 2, 0]))
    (tmp_path / "out").write_bytes(written(write, table))
    loaded = gensim.KeyedVectors.load_word2vec_format(tmp_path / "out", binary=write is write_binary)
    assert loaded.index_to_key == ["New_York#2", "New_York", "a_b", "NYC"]
    np.testing.assert_array_equal(loaded.vectors, VECTORS[[0, 1, 2, 0]])


@given(
    data=st.data(), content=st.sampled_from([CLEAN, BODY, binary(), SAME["gzip"], SAME["xz"], SAME["zip"]])
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, data, content):
    at = data.draw(st.integers(0, len(content)))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(
        content[:at] + data.draw(st.binary(max_size=3)) + content[at + data.draw(st.integers(0, 3)) :]
    )
    try:
        assert np.isfinite(read_table(path).vectors).all()
    except KerascompError as error:
        assert str(path) in str(error) and "\n" not in str(error)


@pytest.mark.parametrize("shortest, longest", [(3, 6), (1, 2), (3, 0)])
def test_fasttext_models_give_their_word_vectors(tmp_path, read, shortest, longest, gensim):
    words = ["Größe", "a", "日本語", "🙂x", *(f"w{i}" for i in range(5000))]
    model = gensim.FastText(vector_size=4, min_count=1, min_n=shortest, max_n=longest, bucket=9000)
    model.build_vocab([words])
    gensim.fasttext.save_facebook_model(model, str(tmp_path / "model.bin"))
    expected = gensim.fasttext.load_facebook_vectors(tmp_path / "model.bin")
    content = (tmp_path / "model.bin").read_bytes()
    for limit in (None, 3):
        table = read(gzip.compress(content, 1), limit=limit)
        assert table.words == expected.index_to_key[:limit]
        np.testing.assert_allclose(table.vectors, expected.vectors[:limit], atol=1e-6)
    with pytest.raises(KerascompError, match="cut off"):
        read(content[:100_000])
    with pytest.raises(KerascompError, match="quantised"):
        read(content[:84] + struct.pack("<q", 0) + content[92:])


def test_gensims_test_files_load_as_in_gensim(data, gensim):
    paths = sorted((data / "vector-files").iterdir())
    assert len(paths) >= 12
    for path in paths:
        encoding = "cp852" if path.name.startswith("pang_lee") else "utf-8"
        if path.name in ("crime-and-punishment.bin", "lee_fasttext_new.bin"):
            expected, tolerance = gensim.fasttext.load_facebook_vectors(path), 1e-6
        else:
            options = {
                "binary": path.suffix == ".bin",
                "no_header": "glove" in path.name,
                "encoding": encoding,
            }
            expected, tolerance = (
                gensim.KeyedVectors.load_word2vec_format(path, unicode_errors="ignore", **options),
                0,
            )
        table = kerascomp.load(path, encoding=encoding).model.table
        assert table.words == expected.index_to_key
        np.testing.assert_allclose(table.vectors, expected.vectors, rtol=0, atol=tolerance)


def test_numbers_may_be_words_and_a_first_row_may_count(read):
    assert read(b"17 0.5 1\n4 1 0.5\n").words == ["17", "4"]
    assert read(b"sofa 0 1 2\ncouch 0.5 1 2\n").words == ["sofa", "couch"]


def test_an_invalid_byte_in_a_fasttext_word_is_counted(tmp_path, command, gensim):
    model = gensim.FastText(vector_size=4, min_count=1, bucket=50)
    model.build_vocab([["sofa", "couch", "baXd"]])
    path = tmp_path / "model.bin"
    gensim.fasttext.save_facebook_model(model, str(path))
    path.write_bytes(path.read_bytes().replace(b"baXd", b"ba\xedd"))
    expected, embedder = gensim.fasttext.load_facebook_vectors(path), kerascomp.load(path)
    assert embedder.words == expected.index_to_key
    np.testing.assert_allclose(embedder.embed(embedder.words), expected.vectors, atol=1e-6)
    notes = command("info", path).err
    assert "(1 in all)" in notes and "n-grams are not kept; `kerascomp compose`" in notes


def test_an_invalid_byte_among_sound_words_is_counted(read, caplog):
    assert read(CLEAN.replace(b"essen", b"es\xffsen")).words == ["Essen", "es\\xffsen", "Öl"]
    assert "line 3" in caplog.text and "(1 in all)" in caplog.text


@pytest.mark.parametrize("form", ["/c/en/{}", "{}_NOUN", "{}|NOUN", "en_{}", "{}-n", "{}.n.01", '"{}"'])
def test_a_prefix_or_tag_on_every_word_is_named(tmp_path, command, form):
    (tmp_path / "table").write_text(f"{form.format('sofa')} 1 0\n{form.format('couch')} 1 1\n")
    notes = command("similar", tmp_path / "table", "sofa").err
    assert "prefix or tag" in notes and form.format("sofa") in notes and "compose" not in notes


def test_a_model2vec_folder_is_named(tmp_path, command):
    (tmp_path / "config.json").write_text('{"model_type": "model2vec"}')
    (tmp_path / "model.safetensors").touch()
    assert "model2vec or transformer model; kerascomp reads word2vec" in command("info", tmp_path).err


@pytest.mark.parametrize("scale", [1e20, 1e-25, 1e37])
def test_a_tables_scale_does_not_change_its_neighbours(scale):
    table = random_table(50, 8)
    plain, scaled = (kerascomp.load((table.words, table.vectors * factor)) for factor in (1, scale))
    for among in (None, table.words[:20]):
        expected, found = (embedder.most_similar("wört3", among=among) for embedder in (plain, scaled))
        assert found == [(word, pytest.approx(cosine, abs=1e-4)) for word, cosine in expected]
    check_scale(plain.model.table)
    with pytest.raises(KerascompError, match="scale them"):
        check_scale(scaled.model.table)
