import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import kerascomp
from kerascomp import KerascompError
from kerascomp.exporters.tflite_caller import Caller
from kerascomp.jobs.shrink import folder_size
from kerascomp.learning.shrink.job import shrink
from kerascomp.learning.shrink.pruning import LOWEST_LIMIT, Pruner
from kerascomp.learning.shrink.quantiser import Quantiser
from kerascomp.model.pooling import distilled_pooling
from kerascomp.vectors.quantised import Quantised
from kerascomp.vectors.table import unit
from tests.export_cases import WORDS, assert_close

SIZE = 7_000_000
UNKNOWN = ["Gartensofa", "Ledersofa", "Küchenregalbrett"]


def cosines(first, second, words):
    return np.sum(unit(first.embed(words)) * unit(second.embed(words)), axis=1)


def random_table(count, dimension=24):
    vectors = np.random.default_rng(0).standard_normal((count, dimension), np.float32)
    return [f"w{index}" for index in range(count)], vectors


@pytest.fixture(scope="module")
def needed(complete):
    return [word for word in complete.words[-400:] if word.isalpha()][:20]


@pytest.fixture(scope="module")
def folder(complete, needed, tmp_path_factory):
    path = tmp_path_factory.mktemp("shrunk") / "model"
    kerascomp.shrink(complete, SIZE, words=needed).save(path)
    return path


@pytest.fixture(scope="module")
def small(folder):
    return kerascomp.load(folder)


def test_the_folder_fits_and_uses_most_of_the_budget(folder, small, complete):
    assert 0.85 * SIZE < folder_size(folder) <= SIZE
    assert isinstance(small.model.table.vectors, Quantised)
    assert 1000 < len(small.words) < len(complete.words)


def test_kept_dropped_and_unknown_words_stay_close(small, complete):
    dropped = sorted(set(complete.words) - set(small.words))
    assert cosines(small, complete, small.words).mean() > 0.96
    assert cosines(small, complete, UNKNOWN).mean() > 0.85
    assert cosines(small, complete, dropped).mean() > 0.6
    assert small.split("Gartensofa") == complete.split("Gartensofa") == ["Garten", "Sofa"]


def test_a_good_composer_gets_more_n_grams_and_lets_long_words_go_first(composed):
    def cut(distance):
        step = replace(composed.model.composer, record={"scores": {"hybrid": {"distance": distance}}})
        pruner = Pruner(replace(composed.model, composer=step), np.empty(0, int))
        small = pruner.cut(Quantiser(limit=2000, piece=5, dry=True))
        return small.composer.config["grams"], [len(word) for word in small.table.words[1000:]]

    (many, short), (few, usual) = cut(0.05), cut(0.6)
    assert many > 3 * few and np.mean(short) < np.mean(usual) - 1


def test_needed_and_listed_words_stay(small, complete, needed):
    listed = ["Sofa", "Couch", "Auto", "Personenauto"]
    assert set(needed) <= set(small.words)
    assert cosines(small, complete, needed).min() > 0.95
    assert cosines(small, complete, listed).min() > 0.995


def test_the_record_and_the_report_say_what_it_cost(folder, small, complete):
    record = small.model.shrinking.record
    assert record["data"]["words"].startswith(f"{len(small.words):,} of ")
    assert list(record["scores"]) == ["kept words", "dropped words", "unknown words"]
    kept = record["scores"]["kept words"]
    assert kept["cosine"] == pytest.approx(cosines(small, complete, small.words).mean(), abs=0.005)
    assert record["scores"]["dropped words"]["neighbours kept"] < kept["neighbours kept"] < 1
    assert "Cosine to the full model" in (folder / "report.html").read_text()


def test_the_tflite_export_stays_small_and_agrees_with_python(small, tmp_path):
    file = small.export("tflite", tmp_path / "device") / "model.tflite"
    words = [*WORDS, "Couch", "Personenauto"]
    assert file.stat().st_size < 1.3 * SIZE
    assert_close(Caller(file).embed(words)[0], small.embed(words))


def test_the_result_can_be_retrofitted_indexed_and_shrunk_again(small, tmp_path):
    (tmp_path / "synonyms.txt").write_text("Tisch, Himmel\n")
    rare = [word for word in small.words[-300:] if word.isalpha()][::20]
    changed = kerascomp.train_retrofitter(small, lexicons=tmp_path / "synonyms.txt")
    indexed = kerascomp.build_index(changed, ["Couch, grau", "Fahrrad", *rare])
    kerascomp.shrink(indexed, "6MB").save(tmp_path / "again")
    again = kerascomp.load(tmp_path / "again")
    assert folder_size(tmp_path / "again") <= 6_000_000
    assert again.lookup(rare).sources == ["known"] * len(rare)
    assert again.search("sofa", k=1)[0].text == "Couch, grau"
    for pair in (["Tisch", "Himmel"], ["Sofa", "Couch"]):
        assert np.dot(*unit(again.embed(pair))) > 0.85


def test_a_mapped_model_keeps_both_spaces_and_its_layers_agree_with_python(composed, tmp_path):
    from kerascomp.layers import WordEmbedding

    nouns = [word for word in composed.words[1000:] if word.istitle() and word.isalpha()][:3000]
    pairs = [*zip(nouns[::2], nouns[1::2], strict=True), ("Auto", "Personenauto")]
    (tmp_path / "lexicon.tsv").write_text("".join(f"{a}\tsynonym\t{b}\n" for a, b in pairs), "utf-8")
    briefly = {"epochs": 1, "offset_epochs": 1, "hidden": 16}
    full = kerascomp.train_retrofitter(composed, lexicons=tmp_path / "lexicon.tsv", **briefly)
    small = kerascomp.Embedder(
        shrink(full.model, 10**7, [], folder_size=lambda model: 0)
    )  # spares a conversion
    words = [*WORDS, *nouns[:20], *UNKNOWN, "Personenauto"]
    assert cosines(small, full, nouns[:200]).mean() > 0.97 > cosines(composed, full, nouns[:200]).mean()
    assert cosines(small, full, UNKNOWN).mean() > 0.85
    assert_close(WordEmbedding.from_model(small.model)(np.array(words, object)), small.embed(words))


def test_the_commonest_parts_keep_their_own_matrices():
    sample = kerascomp.load("sample:de")
    narrow = sample.words, sample.embed(sample.words)[:, :12]
    full = kerascomp.train_composer(narrow, method="fulllex", epochs=1)
    small = Pruner(full.model, np.empty(0, int)).cut(Quantiser(limit=len(full.words), piece=2))
    counts = [model.composer.config["composer"]["modifiers"] for model in (small, full.model)]
    assert 0 < counts[0] < counts[1]
    assert cosines(kerascomp.Embedder(small), full, UNKNOWN[:2]).min() > 0.9


def test_a_folder_of_the_first_format_is_cut_like_any_other():
    full = kerascomp.load(Path(__file__).parents[2] / "format_1/model")
    small = kerascomp.Embedder(Pruner(full.model, np.empty(0, int)).cut(Quantiser(LOWEST_LIMIT, piece=2)))
    assert len(small.words) < len(full.words)
    assert cosines(small, full, small.words).mean() > 0.95
    assert cosines(small, full, ["Wasserhaus", "Geschichtte"]).min() > 0.8


def test_without_a_composer_only_the_retrofitted_table_is_stored(retrofitted):
    small = kerascomp.shrink(retrofitted, "4MB")
    assert not small.model.retrofitters
    assert cosines(small, retrofitted, small.words).mean() > 0.96


def test_a_size_that_is_too_small_is_refused_with_one_that_works(tmp_path):
    table = random_table(20_000)
    with pytest.raises(KerascompError, match="too small") as refusal:
        kerascomp.shrink(table, 1000, words=["w19999"])
    (smallest,) = re.findall(r"the smallest is (\S+)MB", str(refusal.value))
    small = kerascomp.shrink(table, f"{smallest}MB", words=["w19999"])
    small.save(tmp_path / "small")
    assert folder_size(tmp_path / "small") <= float(smallest) * 1e6
    assert small.words[-1] == "w19999"
    with pytest.raises(KerascompError, match="too small"):
        kerascomp.shrink(table, f"{float(smallest) - 0.1:.1f}MB", words=["w19999"])


def test_a_distilled_model_keeps_its_lengths_and_its_pooling():
    words, vectors = random_table(20_000)
    model = kerascomp.load((words, vectors * np.geomspace(0.1, 3, 20_000)[:, None])).model
    full = kerascomp.Embedder(replace(model, pooling=distilled_pooling(model)))
    small, texts = kerascomp.shrink(full, "1MB"), ["w1 w19000", "w5000 w10 w12000"]
    lengths = [np.linalg.norm(each.embed(small.words), axis=1) for each in (small, full)]
    assert lengths[0] == pytest.approx(lengths[1], rel=1e-4)
    assert np.sum(small.embed_texts(texts) * full.embed_texts(texts), axis=1).min() > 0.95


def test_a_model_that_fits_is_not_changed():
    words, vectors = random_table(50)
    assert np.array_equal(kerascomp.shrink((words, vectors), "1MB").embed(words), vectors)


@pytest.mark.parametrize("case", ["exact", "frequent"])
def test_no_rare_spelling_takes_over_from_a_dropped_word(case):
    words, vectors = random_table(20_000)
    words[-1] = words[-2].upper()
    full = kerascomp.load((words, vectors), case=case)
    small = kerascomp.shrink(full, "0.4MB", words=[words[-1]])
    assert words[-3] not in small.words
    assert cosines(small, full, words[-2:]).min() > 0.8


def test_the_command_prints_what_was_kept(command, tmp_path):
    (tmp_path / "words.txt").write_text("rotes Sofa\n")
    arguments = ["shrink", "sample:de", "--words", tmp_path / "words.txt", "-o", tmp_path / "small", "--size"]
    refused = command(*arguments, "40")
    assert refused.status and "the smallest is" in refused.err and not (tmp_path / "small").exists()
    done = command(*arguments, "1.5MB")
    assert done.status == 0 and re.search(r"kept words +0\.9\d+ ", done.out)
    assert "Sofa" in kerascomp.load(tmp_path / "small").words
