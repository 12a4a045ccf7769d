"""The composing pipeline. The plain one is among the tables."""

import pickle
import shutil
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import spacy
from spacy.strings import get_string_id
from spacy.training import Example

import kerascomp
from kerascomp.errors import KerascompError
from kerascomp.model.pooling import distilled_pooling

WORDS = ["Couch", "SOFA", "Gartensofa", "Kiefernholzschrank", "RTX3080"]
TEXT = " ".join(WORDS)


@pytest.fixture(scope="module")
def folder(complete_folder, tmp_path_factory):
    """A pipeline whose source is gone, and which has been moved since it was written."""
    base = tmp_path_factory.mktemp("spacy")
    source = shutil.copytree(complete_folder, base / "source")
    written = kerascomp.load(source).export("spacy-composing", base / "written")
    shutil.rmtree(source)
    return written.rename(base / "pipeline")


def assert_answers(doc, embedder):
    expected = embedder.embed([token.text for token in doc])
    assert expected[:-1].any(axis=1).all()
    np.testing.assert_allclose([token.vector for token in doc], expected, atol=1e-4)


def test_unknown_tokens_get_the_models_vectors(folder, complete):
    nlp = spacy.load(folder)
    doc = nlp(TEXT)
    assert_answers(doc, complete)
    assert [token.is_oov for token in doc] == [False] * 4 + [True]
    np.testing.assert_allclose(doc[1:4].vector, complete.embed(WORDS[1:4]).mean(0), atol=1e-4)
    assert nlp("Gartensofa").similarity(nlp("Sofa")) > nlp("Gartensofa").similarity(nlp("Regierung"))
    doc[0].vector[:] = 0
    assert doc[0].vector.any()
    with pytest.raises(KerascompError, match="cannot be changed"):
        nlp.vocab.set_vector("Sofa", np.ones(300, np.float32))


def test_the_nearest_words_are_found_in_and_after_a_memory_zone(folder):
    nlp = spacy.load(folder)
    assert get_string_id("Regierung") in nlp.vocab.vectors
    for zone in (nlp.memory_zone(), nullcontext()):
        with zone:
            (keys,), _, _ = nlp.vocab.vectors.most_similar(nlp("Regierung")[0].vector[None], n=2)
        assert [nlp.vocab.strings[key] for key in keys][0] == "Regierung"


@pytest.mark.filterwarnings("error:.*W113")
def test_a_component_is_sourced_with_a_warning_only_from_other_vectors(tmp_path):
    same, again, other = (
        spacy.load(kerascomp.load((["a", "b"], np.eye(2) + shift)).export("spacy-composing", tmp_path / name))
        for name, shift in (("same", 0), ("again", 0), ("other", 1))
    )
    same.add_pipe("sentencizer")
    again.add_pipe("sentencizer", source=same)
    with pytest.warns(UserWarning, match="W113"):
        other.add_pipe("sentencizer", source=same)


def test_a_distilled_model_keeps_its_pooling_and_language(tmp_path):
    model = kerascomp.load((["a", "b"], [[3, 0], [0, 4]]), language="nl").model
    distilled = kerascomp.Embedder(replace(model, pooling=distilled_pooling(model)))
    nlp = spacy.load(distilled.export("spacy-composing", tmp_path / "pipeline"))
    assert nlp.lang == "nl"
    assert kerascomp.Embedder(nlp.vocab.vectors.model).embed_texts("a b") == pytest.approx([0.6, 0.8])


@pytest.mark.parametrize(("case", "row"), [("exact", 1), ("frequent", 0)])
def test_the_case_rule_holds(tmp_path, case, row):
    embedder = kerascomp.load((["essen", "Essen"], np.eye(2)), case=case)
    nlp = spacy.load(embedder.export("spacy-composing", tmp_path / "pipeline"))
    assert [token.vector.argmax() for token in nlp("Essen ESSEN")] == [row, 0]


def test_it_survives_every_way_to_store_it(folder, complete, tmp_path):
    nlp = spacy.load(folder)
    nlp.to_disk(tmp_path / "saved")
    saved = spacy.load(tmp_path / "saved")
    saved.to_disk(tmp_path / "saved")
    pickled = pickle.dumps(spacy.load(tmp_path / "saved"))
    shutil.rmtree(tmp_path / "saved")
    from_bytes = type(nlp).from_config(nlp.config).from_bytes(nlp.to_bytes())
    for copy in (saved, pickle.loads(pickled), pickle.loads(pickle.dumps(pickle.loads(pickled))), from_bytes):
        assert_answers(copy(TEXT), complete)
    # `spacy train` compares these bytes, before it trusts a sourced component.
    assert saved.vocab.vectors.to_bytes() == nlp.vocab.vectors.to_bytes()


def test_a_component_trains_on_composed_vectors(folder):
    nlp = spacy.load(folder)
    embed = {"@architectures": "spacy.MultiHashEmbed.v2", "width": 32, "attrs": ["SHAPE"], "rows": [10]}
    encode = {"@architectures": "spacy.MaxoutWindowEncoder.v2", "width": 32, "depth": 1}
    layers = {"embed": embed | {"include_static_vectors": True}}
    layers["encode"] = encode | {"window_size": 1, "maxout_pieces": 2}
    tok2vec = {"@architectures": "spacy.Tok2Vec.v2", **layers}
    nlp.add_pipe("tagger", config={"model": {"@architectures": "spacy.Tagger.v2", "tok2vec": tok2vec}})
    tags = {"Gartensofa": "furniture", "Himbeersahnekuchen": "food"}  # of one shape: only vectors differ
    examples = [Example.from_dict(nlp.make_doc(word), {"tags": [tag]}) for word, tag in tags.items()]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(10):
        nlp.update(examples, sgd=optimizer)
    assert {word: nlp(word)[0].tag_ for word in tags} == tags


_WORKERS = """
import sys, numpy, spacy

@spacy.Language.component("note")
def note(doc):
    doc.user_data["vectors"] = numpy.array([token.vector for token in doc])
    return doc

if __name__ == "__main__":
    nlp = spacy.load(sys.argv[1])
    assert nlp("Küchensofa")[0].has_vector
    nlp.add_pipe("note")
    docs = list(nlp.pipe([sys.argv[2]] * 4, n_process=2, batch_size=1))
    assert not {"tensorflow", "keras"} & set(sys.modules)
    vectors = [[doc.user_data["vectors"], [token.vector for token in doc]] for doc in docs]
    numpy.save(sys.argv[3], vectors)
"""


def test_spacy_alone_finds_it_and_runs_it_in_several_processes(folder, complete, tmp_path):
    (script := tmp_path / "workers.py").write_text(_WORKERS, "utf-8")  # each worker imports it anew
    subprocess.run([sys.executable, script, folder, TEXT, tmp_path / "out"], check=True, timeout=300)
    expected = np.broadcast_to(complete.embed(WORDS), (4, 2, len(WORDS), 300))
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1e-4)
