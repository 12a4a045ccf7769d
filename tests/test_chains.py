"""Jobs combine in any order. `KERASCOMP_CHAINS=300 pytest tests/test_chains.py` draws more chains."""

import os
import random
import re
from functools import cache, lru_cache

import numpy as np
import pytest

import kerascomp
from kerascomp import KerascompError
from kerascomp.exporters.tflite_caller import Caller
from kerascomp.vectors.table import Table, unit
from tests.distilling import tiny_distilled

SYNONYMS = [["Haus", "Wasserhaus", "neues Heim"], ["Musik", "Schule"]]
APART = [["Mann", "Frau"], ["Wasser", "Feuer"]]
CATALOGUE = {"1": "Haus am Wasser", "2": "Musikschule", "3": "Kinder und Eltern", "4": "Karte RTX3080"}
WORDS = ["Haus", "haus", "Heim", "neues Heim", "Wasserhaus", "kinderstadt", "Geschcihte", "Frau", "RTX3080"]
TEXTS = ["Wasserhaus, Kinder", "ein neues Heim", "Musik für die Schule", "Geschcihte der Stadt", "RTX3080"]


@cache
def table(kind):
    """The first words of the German sample in few dimensions. In a pruned table, they share rows."""
    if kind == "distilled":
        return tiny_distilled()
    sample = kerascomp.load("sample:de", limit=3000).model.table
    vectors = sample.vectors @ np.linalg.svd(sample.vectors, full_matrices=False)[2][:64].T
    if kind == "plain":
        return kerascomp.load((sample.words, vectors))
    rows = np.r_[np.arange(2000), (unit(vectors[2000:]) @ unit(vectors[:2000]).T).argmax(axis=1)]
    return kerascomp.load(Table(sample.words, vectors[:2000], rows.astype(np.int32)))


def retrofit_broadly(model, folder):
    words = model.words[100:1500]
    pairs = [list(pair) for pair in zip(words[::2], words[1::2], strict=False)]
    return kerascomp.train_retrofitter(model, lexicons=pairs, epochs=1, offset_epochs=1, hidden=8)


def shrink(model, folder):
    with pytest.raises(KerascompError, match="smallest") as refusal:
        kerascomp.shrink(model, 1000)
    return kerascomp.shrink(model, 1.05e6 * float(re.search(r"smallest is ([\d.]+)", str(refusal.value))[1]))


def reopen(model, folder):
    model.save(folder)
    return kerascomp.load(folder)


JOBS = {
    "compose": lambda model, _: kerascomp.train_composer(model, epochs=1, hidden=8, grams=2000),
    "retrofit": retrofit_broadly,
    "synonyms": lambda model, _: kerascomp.train_retrofitter(model, lexicons=SYNONYMS),
    "apart": lambda model, _: kerascomp.train_retrofitter(model, apart=APART),
    "index": lambda model, _: kerascomp.build_index(model, CATALOGUE),
    "shrink": shrink,
    "limit": lambda model, _: kerascomp.load(model, limit=len(model.words) * 9 // 10),
    "reopen": reopen,
}


def from_savedmodel(path):
    from tests.serving_loader import Servable

    call = Servable(path)
    return call("serving_default", words=WORDS)["vectors"], call("texts", texts=TEXTS)["vectors"]


def from_tflite(path):
    caller = Caller(path / "model.tflite")
    return caller.embed(WORDS)[0], caller.embed_texts(TEXTS)


def from_keras(path):
    import keras
    import tensorflow as tf

    return keras.saving.load_model(path)(tf.constant(WORDS)).numpy(), None


def from_spacy(path):
    import spacy

    return np.array([spacy.load(path).vocab[word].vector for word in WORDS]), None


EXPORTS = {
    "savedmodel": from_savedmodel,
    "tflite": from_tflite,
    "keras": from_keras,
    "spacy-composing": from_spacy,
}


def drawn_chain(seed):
    """A table, two to five jobs, and the export to check."""
    draw = random.Random(seed)
    jobs = draw.choices(list(JOBS), k=draw.randint(2, 5))
    (target,) = draw.choices(list(EXPORTS), [1, 1, 4, 4])  # converting a graph takes several times as long
    return " ".join([draw.choice(["plain", "pruned", "distilled"]), *jobs, target])


CHAINS = [
    "plain compose synonyms index limit tflite",
    "distilled index apart reopen shrink savedmodel",
    "pruned synonyms index retrofit apart keras",
    *map(drawn_chain, range(int(os.environ.get("KERASCOMP_CHAINS", 2)))),
]


@pytest.fixture(scope="module")
def run_jobs(tmp_path_factory):
    """Returns the model after a chain. Chains that start alike share that work."""

    @lru_cache(64)
    def run(start, *jobs):
        if not jobs:
            return table(start)
        return JOBS[jobs[-1]](run(start, *jobs[:-1]), tmp_path_factory.mktemp("chain"))

    return run


def assert_same_vectors(actual, expected):
    errors = np.linalg.norm(actual - expected, axis=1)
    assert (errors <= 1e-4 * np.linalg.norm(expected, axis=1)).all(), errors


def assert_same_hits(model, other):
    for hits, expected in zip(model.search(TEXTS), other.search(TEXTS), strict=True):
        scores = {hit.id: hit.score for hit in hits}
        assert scores == pytest.approx({hit.id: hit.score for hit in expected}, abs=0.01)


def cosines(model, groups):
    """Those of each group's first word with the others that have a vector."""
    vectors = [unit(model.embed(group)) for group in groups]
    return [float(each[0] @ other) for each in vectors for other in each[1:] if other.any()]


@pytest.mark.parametrize("chain", sorted(set(CHAINS)))
def test_any_chain_of_jobs_gives_a_sound_model(chain, run_jobs, tmp_path):
    start, *jobs, target = chain.split()
    model = run_jobs(start, *jobs)
    found, text_vectors, fingerprint = model.lookup(WORDS), model.embed_texts(TEXTS), model.fingerprint
    saved = reopen(model, tmp_path / "model")

    assert saved.fingerprint == fingerprint == model.fingerprint
    assert (saved.lookup(WORDS).sources, saved.lookup(WORDS).parts) == (found.sources, found.parts)
    assert_same_vectors(saved.embed(WORDS), found.vectors)
    assert_same_vectors(saved.embed_texts(TEXTS), text_vectors)
    if "index" in jobs:
        assert_same_hits(saved, model)
        assert_same_hits(saved, kerascomp.build_index(saved, CATALOGUE))
    if start == "distilled":
        assert saved.model.pooling.method == table(start).model.pooling.method
    if "synonyms" in jobs:
        assert min(cosines(saved, SYNONYMS)) > 0.9
    if "apart" in jobs:
        assert max(cosines(saved, APART)) < 0.2

    words, texts = EXPORTS[target](saved.export(target, tmp_path / f"export.{target}"))
    assert_same_vectors(words, found.vectors)
    if texts is not None:
        assert_same_vectors(texts, text_vectors)
    table_file = kerascomp.load(saved.export("word2vec-binary", tmp_path / "vectors.bin"))
    assert_same_vectors(table_file.embed(saved.words[:50]), saved.embed(saved.words[:50]))
