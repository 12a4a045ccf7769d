import json
import pickle
import shutil
from contextvars import Context
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import kerascomp
from kerascomp import KerascompError
from kerascomp.model import files, folder, identity
from kerascomp.model.schema import SOURCES, Model, Step
from kerascomp.vectors.table import Table

VECTORS = np.arange(6, dtype=np.float32).reshape(3, 2)
WEIGHTS = {"misspelled": np.zeros(0, np.int32), "a.b/kernel": VECTORS.T, "scale": np.array(2.0)}
MODEL = Model(
    Table(["Öl", "öl", "Preis", "\n"], VECTORS, np.array([0, 1, 0, 2], np.int32)),
    origin="table.vec",
    case="frequent",
    characters={214: "ö"},
    composer=Step("matrix", {"size": 2}, WEIGHTS, {"seed": 1, "history": {"loss": [np.float32(0.5)]}}),
    retrofitters=tuple(Step("faruqui", {"number": i}, {"rows": VECTORS + i}, {}) for i in range(11)),
    retrofitted=-VECTORS,
)
FINITE = {"allow_nan": False, "allow_infinity": False}
FILES = ["words.json", "characters.json", "rows.npy", "vectors.npy", "retrofitted.npy", "composer/scale.npy"]


@pytest.fixture
def saved(tmp_path):
    folder.save_model(MODEL, tmp_path / "model", overwrite=False)
    return tmp_path / "model"


def edit_config(saved, **changes):
    file = saved / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_everything_comes_back(saved):
    model = folder.load_model(saved)
    assert (model.origin, model.case, model.characters) == ("table.vec", "frequent", {214: "ö"})
    assert model.composer.record == {"seed": 1, "history": {"loss": [0.5]}}
    np.testing.assert_equal(model.composer.arrays, WEIGHTS)
    np.testing.assert_equal([s.arrays for s in model.retrofitters], [s.arrays for s in MODEL.retrofitters])
    np.testing.assert_equal(vars(model.final_table), vars(MODEL.final_table))
    assert identity.fingerprint(model) == identity.fingerprint(MODEL)


@given(st.lists(st.text(st.characters()), min_size=1, max_size=5, unique=True), st.data())
def test_any_words_and_values_come_back(tmp_path_factory, words, data):
    table = Table.of(words, data.draw(arrays(np.float32, (len(words), 3), elements=FINITE)))
    path = tmp_path_factory.mktemp("model")
    folder.save_model(Model(table), path, overwrite=False)
    loaded = folder.load_model(path).table
    assert (loaded.words, loaded.vectors.tobytes()) == (words, table.vectors.tobytes())


@pytest.mark.parametrize("name", [*FILES, "config.json"])
def test_a_missing_file_is_named(saved, name):
    (saved / name).unlink()
    with pytest.raises(KerascompError, match=f"incomplete model folder: {name} is missing"):
        kerascomp.load(saved)


@pytest.mark.parametrize("name", FILES)
def test_a_cut_or_changed_file_is_named(saved, name):
    whole = (saved / name).read_bytes()
    (saved / name).write_bytes(whole[:-1])
    with pytest.raises(KerascompError, match=f"damaged model folder: {name} has {len(whole) - 1} bytes"):
        kerascomp.load(saved)
    (saved / name).write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    with pytest.raises(KerascompError, match=f"damaged model folder: {name} does not match"):
        kerascomp.load(saved)


@pytest.mark.parametrize(
    "text, cause",
    [
        (b"", "not valid JSON"),
        (b'{"format": 1, "ori', "not valid JSON"),
        (b"\xff\x00\x80", "not valid JSON"),
        (b'{"format": 1}', "lacks the entry"),
        (b'{"format": "one"}', "wrong type"),
        (b"7", "wrong type"),
        (b'{"model_type": "bert"}', "not a kerascomp model folder"),
        (b'{"format": 4}', "format 4, which is newer.*upgrade"),
    ],
)
def test_a_bad_config_is_refused_with_the_cause(saved, text, cause):
    (saved / "config.json").write_bytes(text)
    with pytest.raises(KerascompError, match=cause):
        kerascomp.load(saved)


def test_notes_may_be_edited_but_not_what_decides_the_vectors(saved):
    edit_config(saved, origin="our own table", owner="search team")
    assert kerascomp.load(saved).model.origin == "our own table"
    edit_config(saved, retrofitters=[])
    with pytest.raises(KerascompError, match="config.json was changed"):
        kerascomp.load(saved)


def test_a_pickle_is_not_run_even_with_right_checksums(saved, tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    (saved / "vectors.npy").write_bytes(pickle.dumps(Marker()))
    config = json.loads((saved / "config.json").read_text())
    with (saved / "vectors.npy").open("rb") as stream:
        config["files"]["vectors.npy"] = files.measure(stream)
    edit_config(saved, files=config["files"], checksum=folder._checksum(config))
    with pytest.raises(KerascompError, match="not a valid model folder"):
        kerascomp.load(saved)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_fault_while_saving_leaves_the_earlier_model(saved, monkeypatch, fault):
    def fail(*arguments, **keywords):
        raise fault

    monkeypatch.setattr(np, "save", fail)
    with pytest.raises((KeyboardInterrupt, KerascompError)):
        folder.save_model(Model(MODEL.table), saved, overwrite=True)
    assert list(saved.parent.iterdir()) == [saved]
    assert kerascomp.load(saved).fingerprint == identity.fingerprint(MODEL)


def test_an_open_model_survives_being_overwritten(saved):
    embedder = kerascomp.load(saved)
    folder.save_model(replace(embedder.model, retrofitted=VECTORS + 1), saved, overwrite=True)
    assert embedder.embed("Preis").tolist() == [0, -1]
    assert kerascomp.load(saved).embed("Preis").tolist() == [1, 2]


def test_a_folder_that_is_replaced_while_it_is_opened_gives_one_model(saved, monkeypatch):
    other = Model(Table.of(["Preis", "Öl"], np.ones((2, 2), np.float32)))
    original, pending = folder._open, [other]

    def overwrite_midway(path, name):
        if name == "rows.npy" and pending:
            Context().run(folder.save_model, pending.pop(), saved, overwrite=True)  # as by another program
        return original(path, name)

    monkeypatch.setattr(folder, "_open", overwrite_midway)
    assert kerascomp.load(saved).fingerprint == identity.fingerprint(other)


def test_each_weight_is_stored_once_and_mapped(complete_folder):
    model = folder.load_model(complete_folder)
    arrays = [*identity.table_arrays(model).values()]
    arrays += [array for step in model.steps.values() for array in step.arrays.values()]
    stored = sum(
        file.stat().st_size for end in ("npy", "tflite") for file in complete_folder.rglob(f"*.{end}")
    )
    assert stored < sum(array.nbytes for array in arrays) + 700_000  # the graphs' own ops
    assert not any(array.flags.writeable for array in arrays if array.nbytes > 100_000)


def test_copying_over_a_derived_model_leaves_its_source_whole(tmp_path):
    kerascomp.load("sample:de", limit=500).save(tmp_path / "german")
    kerascomp.load(tmp_path / "german", case="frequent").save(tmp_path / "shop")
    kerascomp.load("sample:en", limit=500).save(tmp_path / "other")
    shutil.copytree(tmp_path / "other", tmp_path / "shop", dirs_exist_ok=True)
    assert kerascomp.load(tmp_path / "german").words == kerascomp.load("sample:de", limit=500).words


def test_an_open_model_composes_its_first_word_after_being_overwritten(complete, complete_folder, tmp_path):
    embedder = kerascomp.load(shutil.copytree(complete_folder, tmp_path / "model"))
    folder.save_model(MODEL, tmp_path / "model", overwrite=True)
    np.testing.assert_allclose(embedder.embed("Gartensofa"), complete.embed("Gartensofa"), atol=1e-4)
    embedder.save(tmp_path / "again")
    assert kerascomp.load(tmp_path / "again").fingerprint == complete.fingerprint


def test_a_large_table_stores_its_index_of_keys(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_UNSHRUNK_INDEXED_FROM", 3)
    folder.save_model(Model(MODEL.table, case="frequent"), tmp_path / "model", overwrite=False)
    assert kerascomp.load(tmp_path / "model").model.vocabulary.stored
    assert kerascomp.load(tmp_path / "model").lookup(["öl", "PREIS"]).parts == [["Öl"], ["Preis"]]
    assert kerascomp.load(tmp_path / "model", limit=2).lookup(["OEL", "PREIS"]).parts == [["Öl"], []]


def test_the_fingerprint_follows_the_vectors_and_nothing_else(saved, tmp_path):
    changes = [
        {},
        {"case": "exact"},
        {"characters": {}},
        {"composer": None},
        {"composer": replace(MODEL.composer, arrays=WEIGHTS | {"scale": np.array(3.0)})},
        {"composer": replace(MODEL.composer, config={"size": 3})},
        {"retrofitted": VECTORS},
        {"retrofitters": MODEL.retrofitters[::-1]},
        {"table": MODEL.table.head(3)},
        {"table": replace(MODEL.table, words=list("abcd"))},
    ]
    assert len({identity.fingerprint(replace(MODEL, **change)) for change in changes}) == len(changes)
    renamed = replace(MODEL, origin="other", composer=replace(MODEL.composer, record={}))
    moved = kerascomp.load(shutil.move(saved, tmp_path / "elsewhere"))
    assert identity.fingerprint(renamed) == moved.fingerprint == identity.fingerprint(MODEL)


def test_the_fingerprint_ignores_letters_that_a_later_unicode_adds():
    later = replace(MODEL, characters=MODEL.characters | {0x1C89: "\u1c8a"})
    assert identity.fingerprint(later) == identity.fingerprint(MODEL)


def test_a_stored_fingerprint_is_the_one_that_is_computed(complete_folder):
    model = folder.load_model(complete_folder)
    assert identity.fingerprint(model) == identity.fingerprint(replace(model))


def test_a_folder_of_format_1_gives_the_vectors_that_it_always_gave():
    kept = Path(__file__).parents[1] / "format_1"
    expected, embedder = json.loads((kept / "expected.json").read_text()), kerascomp.load(kept / "model")
    found = embedder.lookup(expected["words"])
    assert set(found.sources) == set(SOURCES)
    assert (found.sources, found.parts) == (expected["sources"], expected["parts"])
    assert embedder.fingerprint != expected["fingerprint"]  # since its text vectors are others now
    np.testing.assert_allclose(found.vectors, expected["vectors"], atol=1e-5)
    np.testing.assert_allclose(embedder.transform(found.vectors), expected["transformed"], atol=1e-5)
    assert embedder.embed_texts(expected["texts"]).any(axis=1).tolist() == [True, False]
