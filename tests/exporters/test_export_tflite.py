import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.schema_py_generated import Model

import kerascomp
from kerascomp.exporters import tflite_caller
from kerascomp.exporters.tflite import CompiledCaller
from kerascomp.exporters.tflite_caller import Caller
from kerascomp.graphs.signatures import round_to_int8
from kerascomp.layers import WordVectors
from kerascomp.model.schema import SOURCES
from kerascomp.vectors.hashing import MAX_WORD_LENGTH, code_points
from tests.export_cases import (
    EXAMPLES,
    TEXTS,
    WORDS,
    assert_close,
    assert_close_in_int8,
    indexed,
    printed_vectors,
    run_without_tensorflow,
)


@pytest.fixture(scope="module")
def model(complete):
    return indexed(complete)


@pytest.fixture(scope="module")
def exported(model, tmp_path_factory):
    return model.export("tflite", tmp_path_factory.mktemp("device"))


@pytest.mark.parametrize("interface", [Caller, CompiledCaller])
def test_texts_get_pythons_vectors_together_and_alone(model, exported, interface):
    caller, expected = interface(exported / "model.tflite"), model.embed_texts(TEXTS)
    assert_close(caller.embed_texts(TEXTS), expected)
    assert_close([caller.embed_texts([text])[0] for text in TEXTS], expected)
    assert caller.embed_texts([]).shape == (0, 300)
    assert_close(caller.embed_texts("Sofa aus"), model.embed_texts("Sofa aus"))


def test_more_unknown_words_than_one_block_holds(model, exported):
    nouns = [word for word in model.words[:3000] if word.istitle()][:300]
    texts = [f"{noun}sofa mit {noun}" for noun in nouns]
    assert_close(Caller(exported / "model.tflite").embed_texts(texts), model.embed_texts(texts))


def test_a_plain_invoke_looks_words_up(complete, exported):
    interpreter, codes = Interpreter(str(exported / "model.tflite")), code_points(["Sofa", "Gartensofa"])
    (given,) = interpreter.get_input_details()
    interpreter.resize_tensor_input(given["index"], codes.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(given["index"], codes)
    interpreter.invoke()
    outputs = [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]
    sources, vectors = sorted(outputs, key=np.ndim)
    assert [SOURCES[source] for source in sources] == ["known", "composed"]
    assert_close(vectors, complete.embed(["Sofa", "Gartensofa"]))


def test_the_file_declares_the_first_runtime_that_reads_it(exported):
    file = Model.GetRootAs((exported / "model.tflite").read_bytes())
    entries = {file.Metadata(i).Name(): file.Metadata(i).Buffer() for i in range(file.MetadataLength())}
    assert bytes(file.Buffers(entries[b"min_runtime_version"]).DataAsNumpy()).rstrip(b"\0") == b"2.14.0"


@pytest.mark.parametrize("interface", [Caller, CompiledCaller])
def test_words_get_pythons_answers_together_and_alone(complete, exported, interface):
    caller, expected = interface(exported / "model.tflite"), complete.lookup(WORDS)
    assert_close([caller.embed([word])[0][0] for word in WORDS], expected.vectors)
    vectors, sources = caller.embed(WORDS)
    assert sources == expected.sources
    assert_close(vectors, expected.vectors)
    assert caller.embed([])[0].shape == (0, 300)


def test_the_graph_itself_answers_a_long_word_as_missing(exported):
    found = Caller(exported / "model.tflite").runners["serving_default"](
        words=code_points(["Haus" * 2500, "Haus"])
    )
    assert [SOURCES[source] for source in found["source"]] == ["missing", "known"]


def test_the_caller_stands_alone(complete, exported):
    assert sorted(file.name for file in exported.glob("[!.]*")) == ["caller.py", "model.tflite"]
    assert (tflite_caller.SOURCES, tflite_caller.MAX_WORD_LENGTH) == (SOURCES, MAX_WORD_LENGTH)
    words = ["Größe", "Gartensofa", "RTX3080"]
    sources, vectors = printed_vectors(run_without_tensorflow(exported / "caller.py", *words).splitlines())
    assert sources == ["known", "composed", "missing"]
    assert_close(vectors, complete.embed(words))


def test_the_caller_and_the_example_search_a_catalogue(model, exported, tmp_path):
    titles = ["Regen im Herbst", "Couch, grau (2,5 m)", "Tisch für den Garten"]
    (tmp_path / "catalogue.txt").write_text("\r\n".join([*titles, ""]), "utf-8-sig")
    cosines = model.embed_texts(titles) @ model.embed_texts("graues Ledersofa")
    hits = [f"  {cosines[index]:.3f}  {titles[index]}" for index in np.argsort(-cosines)]
    arguments = ["--among", tmp_path / "catalogue.txt", "graues Ledersofa", "?"]
    printed = run_without_tensorflow(exported / "caller.py", *arguments)
    assert printed.splitlines() == ["graues Ledersofa", *hits, "?"]
    printed = run_without_tensorflow(EXAMPLES / "tflite_search.py", exported, "graues Ledersofa", *titles)
    assert [line.rsplit(" ", 1)[0] for line in printed.splitlines()] == [
        hit.split(None, 1)[1] for hit in hits
    ]


def test_int8_applies_to_a_narrow_table():
    layer = WordVectors.from_model(kerascomp.load((["sofa"], np.array([[127, 50.4]]))).model)
    round_to_int8(layer)
    assert layer(code_points(["sofa"]))["vectors"].numpy().tolist() == [[127, 50]]


def test_int8_keeps_rows_of_any_length_in_under_a_third_of_the_room(tmp_path):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(15_000, 300)) * np.geomspace(1e-3, 1e3, 15_000)[:, None]
    vectors[1] = 0
    table = kerascomp.load(([*(f"w{index}" for index in range(14_999)), ""], vectors))
    small = table.export("tflite", tmp_path, int8=True) / "model.tflite"
    found, sources = Caller(small).embed(table.words)
    assert_close_in_int8(found[:-1], vectors[:-1])
    assert (sources[-1], found[-1].any()) == ("missing", False)  # the empty word is padding
    assert small.stat().st_size <= vectors.astype(np.float32).nbytes / 3
