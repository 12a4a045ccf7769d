import hashlib
import os
import pickle
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import spacy
from spacy.vectors import Vectors

import kerascomp
from kerascomp.errors import KerascompError
from kerascomp.vectors import samples
from kerascomp.vectors.neighbours import nearest
from kerascomp.vectors.sources import read_source, read_table

VECTORS = np.arange(8, dtype=np.float32).reshape(4, 2)
# `root` is one of spaCy's symbols, whose key is not its hash. Row 1 has no word.
ROWS = {"the": 2, "root": 0, "The": 2, "\n": 3, "x" * 7964: 0}


@pytest.fixture
def pipeline(tmp_path):
    nlp = spacy.blank("xx")
    nlp.vocab.vectors = Vectors(data=VECTORS.copy(), strings=nlp.vocab.strings)
    for word, row in ROWS.items():
        nlp.vocab.vectors.add(nlp.vocab.strings.add(word), row=row)
    (tmp_path / "xx_tiny").mkdir()
    nlp.to_disk(tmp_path / "xx_tiny" / "xx_tiny-1.0")
    return tmp_path / "xx_tiny" / "xx_tiny-1.0"


def test_a_pipeline_keeps_its_key_order_and_shared_rows(pipeline):
    table = read_table(pipeline)
    assert table.words == list(ROWS)
    assert table.rows.tolist() == [0, 1, 0, 2, 1]
    np.testing.assert_array_equal(table.vectors, VECTORS[[2, 0, 3]])
    head = read_table(pipeline, limit=3)
    assert head.words == ["the", "root", "The"]
    np.testing.assert_array_equal(head.vectors, VECTORS[[2, 0]])


def test_a_pipeline_has_its_own_language_unless_another_is_named(pipeline):
    assert read_source(pipeline)[1] == ()
    (pipeline / "meta.json").write_text('{"lang": "nl"}')
    assert read_source(pipeline)[1] == ("nl",)
    assert read_source(pipeline, language="af-ZA")[1] == ("af",)


def test_floret_vectors_are_those_of_spacy_for_the_frequent_words_of_the_language(tmp_path):
    nlp = spacy.blank("is")
    data = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
    nlp.vocab.vectors = Vectors(data=data, mode="floret", minn=3, maxn=4, hash_count=2, hash_seed=7)
    nlp.to_disk(tmp_path)
    table = read_table(tmp_path, limit=100)
    assert len(table.words) == 100 and {"að", "og"} < set(table.words[:5])
    np.testing.assert_allclose(table.vectors, [nlp.vocab[word].vector for word in table.words], atol=1e-6)
    assert {"að", "của"} < set(read_table(tmp_path, limit=30, language=["is", "vi"]).words)
    with pytest.raises(KerascompError, match="wordfreq has none for tlh"):
        read_table(tmp_path, language="tlh")


def test_an_installed_pipeline_is_read_without_running_it(pipeline, tmp_path, monkeypatch):
    (pipeline.parent / "__init__.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    assert read_table("xx_tiny").words == list(ROWS)


@pytest.mark.parametrize(
    "file, content, cause",
    [
        ("vectors", pickle.dumps(VECTORS), "damaged"),
        ("strings.json", b'["the"', "damaged"),
        ("key2row", b"\x85", "damaged"),
        ("key2row", b"\x80", "no word vectors"),
        ("vectors.cfg", b'{"mode": "floret"}', "floret.*--language"),
    ],
)
def test_a_pipeline_that_cannot_be_used_is_refused(pipeline, file, content, cause):
    (pipeline / "vocab" / file).write_bytes(content)
    with pytest.raises(KerascompError, match=cause):
        read_table(pipeline)


def test_a_missing_extra_names_the_install_command(pipeline, monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy.strings", None)
    with pytest.raises(KerascompError, match="pip install spacy"):
        read_table(pipeline)


@pytest.fixture
def hub(pipeline):
    """A stand-in for the Hugging Face hub on the loopback interface, with a pipeline and a model."""
    fetched = []
    (pipeline / "vocab" / "vectors.cfg").unlink()
    folders = {"tiny": {"main": pipeline}, "model": {}}
    for revision, value in (("main", 1), ("v1", 2)):
        folders["model"][revision] = pipeline.parent / revision
        kerascomp.load((["sofa"], [[value, 0]])).save(pipeline.parent / revision)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            _, _, name, _, revision, file = [*self.path.split("/", 5), *[""] * 5][:6]
            commits = {hashlib.sha1(tag.encode()).hexdigest(): tag for tag in ("main", "v1")}
            revision = commits.get(revision, revision)
            folder = folders.get(name, {}).get(revision)
            found = folder and (folder / file).is_file()
            content = (folder / file).read_bytes() if found else b""
            self.send_response(200 if found else 404)
            self.send_header("X-Repo-Commit", hashlib.sha1(revision.encode()).hexdigest())
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            if not found:
                self.send_header("X-Error-Code", "EntryNotFound" if folder else "RepoNotFound")
            self.end_headers()
            return content

        def do_GET(self):
            if content := self.do_HEAD():
                fetched.append(self.path.split("/", 5)[5])
                self.wfile.write(content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", fetched
        server.shutdown()


def run_with_hub(address, tmp_path, script, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "cache"), "no_proxy": "*"}
    environment |= {"HF_HUB_DISABLE_TELEMETRY": "1", **variables}
    return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)


def test_a_model_folder_opens_from_the_hub_and_then_offline(hub, tmp_path):
    script = (
        "import kerascomp\n"
        "for name in ('hf:owner/model', 'hf:owner/model@v1'): print(kerascomp.load(name).embed('sofa')[0])\n"
    )
    copy = f"kerascomp.load(name).save({str(tmp_path / 'copy')!r})"
    assert run_with_hub(hub[0], tmp_path, script + copy).stdout == "1.0\n2.0\n"
    assert kerascomp.load(tmp_path / "copy").embed("sofa")[0] == 2
    shutil.rmtree(
        tmp_path / "cache/hub/models--owner--model/.no_exist"
    )  # `hf download` notes no absent files
    assert run_with_hub(hub[0], tmp_path, script, HF_HUB_OFFLINE="1").stdout == "1.0\n2.0\n"


def test_the_hub_is_asked_for_the_vectors_alone_and_once(hub, tmp_path):
    address, fetched = hub
    script = (
        "import kerascomp\n"
        "for _ in range(2): print(kerascomp.load('hf:owner/tiny').embed(['The']).tolist())\n"
        "kerascomp.load('hf:owner/absent')"
    )
    result = run_with_hub(address, tmp_path, script)
    assert result.stdout == "[[4.0, 5.0]]\n" * 2
    assert "KerascompError: hf:owner/absent: cannot fetch" in result.stderr.splitlines()[-1]
    assert [file for file in sorted(fetched) if file != "meta.json"] == [
        "vocab/key2row",
        "vocab/strings.json",
        "vocab/vectors",
    ]


def test_keyed_vectors_and_pairs_are_copied(gensim):
    keyed = gensim.KeyedVectors(2)
    keyed.add_vectors(list("abcd"), VECTORS)
    for source in (keyed, (list("abcd"), VECTORS), (np.array(list("abcd")), VECTORS.tolist())):
        table = read_table(source, limit=3)
        assert table.words == ["a", "b", "c"] and type(table.words[0]) is str
        assert table.vectors.dtype == np.float32 and table.vectors.tolist() == VECTORS[:3].tolist()
        assert not np.shares_memory(table.vectors, VECTORS)


@pytest.mark.parametrize(
    "source, cause",
    [
        ((["a"], VECTORS), r"numbers in 1 rows, not float32 \(4, 2\)"),
        ((VECTORS, list("abcd")), "sequence of strings"),
        ((["a", "b"], [[1], [1, 2]]), "differ in length"),
        ((["a", "b"], [[1], [np.nan]]), "row 2: a value is nan"),
        (7, "cannot read vectors from"),
        ("sample:fr", "no such sample"),
        ("absent.vec", "no such file"),
        ("json", "no such file, folder or installed spaCy pipeline$"),
        ("zz_core_news_lg", "`python -m spacy download zz_core_news_lg`"),
        (os.path.dirname(__file__), "neither a model nor a spaCy pipeline"),
    ],
)
def test_what_is_no_source_is_refused(source, cause):
    with pytest.raises(KerascompError, match=cause):
        read_table(source)


@pytest.mark.parametrize("language, word, neighbour", [("de", "Sofa", "Couch"), ("en", "sofa", "couch")])
def test_the_samples_are_small_and_real(language, word, neighbour):
    assert (samples.FOLDER / f"{language}.npz").stat().st_size <= 5_000_000
    table = read_table(f"sample:{language}")
    assert table.dimension == 300 and len(set(table.words)) == len(table.words) > 15_000
    indices, _ = nearest(table.vectors, table.vectors[[table.words.index(word)]], 2)
    assert table.words[indices[0, 1]] == neighbour


def test_zero_vectors_stay_zero_and_spoil_no_training():
    sample = read_table("sample:de")
    vectors = sample.vectors.copy()
    vectors[::7] = 0
    embedder = kerascomp.train_composer((sample.words, vectors), method="wmask", epochs=1)
    composer = embedder.model.composer
    assert not embedder.embed(sample.words[::7]).any()
    assert vectors[composer.arrays["trained"]].any(axis=1).all()
    assert np.isfinite(composer.record["history"]["loss"]).all()
    assert np.isfinite(embedder.embed([word + "schrank" for word in sample.words[:2000]])).all()
