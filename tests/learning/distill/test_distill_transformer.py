"""With a real sentence transformer, which needs the extra `teacher` and the Hugging Face hub."""

import json
from importlib.util import find_spec

import numpy as np
import pytest

import kerascomp
from kerascomp.learning.distill import job
from kerascomp.learning.distill.teacher import Teacher

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def transformer(need):
    need(find_spec("sentence_transformers"), "the extra `teacher`")
    from sentence_transformers import SentenceTransformer

    try:
        return SentenceTransformer(MINILM, device="cpu")
    except OSError:
        need(False, f"{MINILM} from the hub")


def test_a_table_from_minilm_finds_paraphrases(transformer, monkeypatch):
    monkeypatch.setattr("kerascomp.learning.distill.texts._GLOSSES_PER_WORD", 0.3)
    model = job.distill_table(Teacher(f"hf:{MINILM}"), ["en"], 1000, [], 0)
    for scores in model.distillation.record["scores"].values():
        assert scores["agreement after"] > scores["agreement before"]
    titles = ["A physician is examining the infant", "Cheap sofas", "An automobile on the highway"]
    # The same teacher is recognised as an object, and in float32.
    shop = kerascomp.distill(transformer, texts=titles, start=kerascomp.Embedder(model))
    found = shop.most_similar(["the doctor and a baby", "a car on the road"], 1, among=titles)
    assert [best[0][0] for best in found] == [titles[0], titles[2]]


def test_batching_by_tokens_keeps_each_texts_vector(transformer):
    texts = [f"{'qzx ' * (place % 7)}{'international ' * (place % 3)}{place}" for place in range(70)]
    assert np.vecdot(Teacher(MINILM).encode(texts, ""), transformer.encode(texts)).min() > 0.999


def test_a_folder_is_run_with_its_prompt_and_never_with_its_code(transformer, tmp_path):
    transformer.save(str(tmp_path), create_model_card=False)
    file = tmp_path / "config_sentence_transformers.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"prompts": {"document": "about music: "}}))
    teacher = Teacher(tmp_path)
    assert teacher.name == tmp_path.name
    assert np.vdot(teacher.encode(["keys"], ""), transformer.encode("about music: keys")) > 0.999

    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Pooling: pass\n")
    modules = json.loads((tmp_path / "modules.json").read_text())
    modules[1]["type"] = "custom.Pooling"
    (tmp_path / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(kerascomp.KerascompError, match="never runs"):
        Teacher(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_an_unknown_teacher_gets_one_line(transformer, command, tmp_path):
    result = command("distill", tmp_path / "absent", "--language", "de", "-o", tmp_path / "model")
    assert result.status == 1 and result.err.count("\n") == 1
    assert "cannot load it as a sentence transformer" in result.err
