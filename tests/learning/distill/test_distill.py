import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kerascomp
from kerascomp import KerascompError
from kerascomp.learning.distill import job, space, texts, word_lists
from kerascomp.learning.distill.teacher import PROBES, Teacher
from kerascomp.vectors.table import unit
from tests.distilling import LetterTeacher, tiny_distilled

BRANDS = ["Zorblax", "Quixel", "Mumpitzo", "XR200"]
THINGS = ["Tisch", "Schrank", "Fenster", "Garten", "Auto", "Buch", "Bett", "Telefon", "Wasser", "Spiel"]
TITLES = [f"{brand} {thing} für {other}" for brand in BRANDS for thing in THINGS for other in THINGS[:5]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("distilled") / "model"
    tiny_distilled().save(path)
    return path


@pytest.fixture(scope="module")
def german(folder):
    return kerascomp.load(folder)


@pytest.fixture
def named_teacher(monkeypatch):
    """Lets any name stand for the stand-in teacher, as the command needs."""
    monkeypatch.setattr(
        "kerascomp.learning.distill.teacher.load_transformer", lambda _: LetterTeacher().encode
    )


def table_from(teacher, languages=("de",), own=()):
    """A model without a composer, which takes a moment."""
    return kerascomp.Embedder(job.distill_table(Teacher(teacher), languages, 1000, list(own), 0))


def likeness(embedder, sentences):
    """How well the cosines between sentences follow the teacher's."""
    ours, theirs = embedder.embed_texts(sentences), unit(LetterTeacher().encode(sentences))
    pairs = np.triu_indices(len(sentences), 1)
    return np.corrcoef((ours @ ours.T)[pairs], (theirs @ theirs.T)[pairs])[0, 1]


def length(embedder, word):
    return np.linalg.norm(embedder.embed(word))


def test_text_vectors_follow_the_teacher(german):
    sentences = list(map(" ".join, np.random.default_rng(1).choice(german.words[:2000], (60, 5))))
    assert likeness(german, sentences) > 0.85
    scores = german.model.distillation.record["scores"][texts.MADE_UP]
    assert scores["held out"] == 400
    assert 1 - scores["agreement after"] < 0.7 * (1 - scores["agreement before"])


def test_a_rows_length_follows_the_weight_that_the_teacher_gives_its_word(german):
    assert length(german, "vielleicht") < length(german, "natürlich") / 2
    summed = unit(german.embed(["vielleicht", "regierung", "haus"]).sum(axis=0))
    assert german.embed_texts("Vielleicht Regierung, Haus") == pytest.approx(summed, abs=1e-5)


def test_compounds_and_typos_get_vectors_of_a_sound_length(german):
    found = german.lookup(["Wasserschule", "Regierng"])
    assert found.parts == [["wasser", "schule"], ["regierung"]]
    assert 0.5 < length(german, "Wasserschule") / length(german, "wirtschaft") < 2


@pytest.mark.parametrize(
    "later_job",
    [
        lambda model: kerascomp.build_index(model, TITLES[:20], learn=False),
        lambda model: kerascomp.train_retrofitter(model, lexicons=[["vielleicht", "eventuell"]]),
        lambda model: kerascomp.shrink(model, "2MB"),
    ],
    ids=["index", "retrofit", "shrink"],
)
def test_later_jobs_keep_the_weights_and_end_adapting(german, later_job):
    changed = later_job(german)
    assert changed.embed_texts("vielleicht Regierung") @ changed.embed_texts("Regierung") > 0.95
    assert changed.embed_texts("natürlich Regierung") @ changed.embed_texts("Regierung") < 0.9
    with pytest.raises(KerascompError, match="adapt the model that distill wrote, and then run retrofit"):
        kerascomp.distill(LetterTeacher(), texts=TITLES, start=changed)


def test_adapting_encodes_only_the_new_texts_and_words(german):
    teacher = LetterTeacher()
    shop = kerascomp.distill(teacher, texts=iter(TITLES * 2), start=german)
    new = shop.words[len(german.words) :]
    assert {brand.lower() for brand in BRANDS} <= set(new)
    assert sorted(teacher.asked) == sorted([*PROBES, *TITLES, *new])
    assert shop.model.composer is german.model.composer
    assert likeness(shop, TITLES[::3]) > max(0.9, likeness(german, TITLES[::3]))
    assert np.array_equal(shop.embed(["regierung", "Regierng"]), german.embed(["regierung", "Regierng"]))
    again = kerascomp.distill(teacher, "de", ["Plonkerix Tisch"], shop)
    assert again.words == [*shop.words, "plonkerix"]


@pytest.mark.parametrize("odd", ["das Haus", "?!", "x" * 10_000], ids=["known", "signs", "long"])
def test_adapting_to_a_text_without_new_words_keeps_every_row_finite(german, odd):
    adapted = kerascomp.distill(LetterTeacher(), texts=[odd], start=german)
    assert adapted.words == german.words and np.isfinite(adapted.embed(adapted.words)).all()


def test_the_command_adapts_to_lines_and_columns_and_stores_only_words(
    folder, command, named_teacher, tmp_path
):
    lines, sheet, output = tmp_path / "lines.txt", tmp_path / "sheet.csv", tmp_path / "shop"
    lines.write_text("\n".join([*TITLES, "zuzu mimi lala kiki"]), "utf-8")
    sheet.write_text('id,text,cost\n1,"Grüner Plonkerix, groß",secretprice\n', "utf-8")
    result = command("distill", "teacher", "--from", folder, "--texts", lines, "--texts", sheet, "-o", output)
    assert result.status == 0, result.err
    assert "agreement before" in result.out and "agreement before" in (output / "report.html").read_text(
        "utf-8"
    )
    words = kerascomp.load(output).words
    assert "plonkerix" in words and "secretprice" not in words
    rare = [word for word in words if word in ("zuzu", "mimi", "lala", "kiki")]
    assert rare == ["kiki", "lala", "mimi", "zuzu"]
    stored = b"".join(file.read_bytes().lower() for file in output.rglob("*") if file.is_file())
    assert b"zuzu mimi" not in stored and b"zorblax tisch" not in stored and b"lines.txt" not in stored


def test_a_new_table_has_the_words_of_the_users_texts():
    shop = table_from(LetterTeacher(), own=texts.own_passages(TITLES, 0))
    assert shop.lookup(BRANDS).sources == ["known"] * len(BRANDS)
    assert shop.model.distillation.record["scores"][texts.OWN]["agreement after"] > 0.95


def test_one_table_serves_two_languages_and_english_learns_from_wordnet(monkeypatch):
    glosses = [f"a house with {count} rooms" for count in range(30)]
    monkeypatch.setattr("kerascomp.lexicon.readers.wordnet.read_glosses", lambda: glosses)
    teacher = LetterTeacher()
    both = table_from(teacher, ("de", "en"))
    assert both.model.languages == ("de", "en") and both.words.count("die") == 1
    assert both.most_similar(["Wasser", "Haus"], 1, among=["water", "house", "war"])[0][0][0] == "water"
    assert set(glosses) <= set(teacher.asked)


def test_a_wide_teacher_is_reduced_and_a_seed_repeats_a_run(monkeypatch):
    monkeypatch.setattr(space, "MAX_DIMENSION", 16)
    first, second = table_from(LetterTeacher()), table_from(LetterTeacher())
    assert first.dimension == 16 and first.fingerprint == second.fingerprint
    assert kerascomp.distill(LetterTeacher(), texts=TITLES, start=first).embed("Zorblax").any()


def test_a_language_without_compounds_keeps_its_table(monkeypatch, caplog):
    def refuse(*arguments, **settings):
        raise KerascompError("found no compounds")

    monkeypatch.setattr("kerascomp.jobs.distill.train_composer", refuse)
    assert kerascomp.distill(LetterTeacher(), "vi", limit=1000).embed("không").any()
    assert "without a composer" in caplog.text


def test_a_teacher_that_heeds_case_sees_both_forms():
    cased = SimpleNamespace(
        encode=lambda some: [[1, sum(map(str.isupper, text)), len(text)] for text in some]
    )
    assert Teacher(cased).encode_words(["haus", "42"]) == pytest.approx(
        unit(np.float32([[1, 1, 9], [1, 0, 2]]))
    )


def test_word_lists_are_found_by_any_code_and_spell_greek_rightly():
    assert word_lists.frequent_words("hr", 20) == word_lists.frequent_words("sh", 20)
    assert {"της", "στην"} <= word_lists.frequent_words("el", 30).keys()


@given(st.text("ab \n", min_size=1, max_size=8), st.integers(1, 700))
def test_passages_are_short_and_lose_no_word(piece, repeats):
    text = f"{piece} " * repeats
    passages = list(texts.passages_of(text))
    assert " ".join(passages).split() == text.split()
    assert all(0 < len(passage.split()) <= texts.PASSAGE_WORDS for passage in passages)


def test_too_many_texts_are_sampled_whatever_their_order(monkeypatch, caplog):
    monkeypatch.setattr(texts, "MAX_PASSAGES", 30)
    sample = texts.own_passages(iter(TITLES), 0)
    assert len(set(sample)) == 30 and sample == texts.own_passages(reversed(TITLES), 0)
    assert "a sample" in caplog.text


def answering(answer):
    return SimpleNamespace(encode=answer)


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        (42, "an object with encode"),
        (answering(lambda some: np.full((len(some), 4), np.nan)), "returned NaN or infinity for 'hand'"),
        (answering(lambda some: [[1, np.nan if "Quixel" in text else len(text)] for text in some]), "Quixel"),
        (answering(lambda some: np.ones(4)), r"the shape \(4,\)"),
        (answering(lambda some: np.ones((len(some), len(some)))), "always of the same size"),
        (answering(lambda some: some), "did not return an array of numbers"),
        (answering(lambda some: np.ones((len(some), 4))), "every text the same vector"),
    ],
)
def test_a_faulty_teacher_is_refused(teacher, cause):
    with pytest.raises(KerascompError, match=cause):
        kerascomp.distill(teacher, "de", TITLES, limit=1000)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "name the language"),
        ({"languages": "xx"}, "no word list for the language 'xx'; choose from ar, "),
        ({"languages": ["en", "zh-CN"]}, "Chinese is written without spaces"),
        ({"languages": "th"}, "Thai is written without spaces"),
        ({"languages": "de", "limit": 10}, "at least 1,000"),
        ({"languages": "de", "texts": [__file__]}, "pass a pathlib.Path"),
        ({"texts": TITLES, "start": "sample:de"}, "only a distilled model"),
    ],
)
def test_bad_arguments_are_refused_before_the_teacher_works(arguments, cause):
    teacher = LetterTeacher()
    with pytest.raises(KerascompError, match=cause):
        kerascomp.distill(teacher, **arguments)
    assert not teacher.asked


@pytest.mark.parametrize(
    ("teacher", "arguments", "cause"),
    [
        (LetterTeacher(seed=1), {"texts": TITLES}, "use the same teacher"),
        (LetterTeacher(dimension=32), {"texts": TITLES}, "use the same teacher"),
        (LetterTeacher(), {}, "needs texts"),
        (LetterTeacher(), {"texts": TITLES, "languages": "sv"}, r"keeps its languages \(de\)"),
    ],
)
def test_adapting_refuses_what_does_not_fit_the_model(german, teacher, arguments, cause):
    with pytest.raises(KerascompError, match=cause):
        kerascomp.distill(teacher, start=german, **arguments)


def test_a_missing_extra_and_an_empty_file_get_one_line(command, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    (empty := tmp_path / "empty.txt").write_text("\n")
    for more, cause in [([], "pip install '.[teacher]'"), (["--texts", empty], "empty.txt: ")]:
        result = command("distill", "some/teacher", "--language", "de", *more, "-o", tmp_path / "model")
        assert result.status == 1 and cause in result.err and result.err.count("\n") == 1
    assert not (tmp_path / "model").exists()
