import logging
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import kerascomp
from kerascomp.errors import KerascompError
from kerascomp.learning.exclusion import Excluded
from kerascomp.learning.retrofit.entries import find_entries
from kerascomp.learning.retrofit.methods.offsets import Offsets
from kerascomp.learning.retrofit.preparation import prepare
from kerascomp.learning.retrofit.settings import METHODS
from kerascomp.learning.retrofit.spaces import OriginalSpace
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.lexicon.readers.wordnet_sample import wordnet_for
from kerascomp.model.lists import UserLists
from kerascomp.model.schema import Model
from kerascomp.vectors.neighbours import nearest
from kerascomp.vectors.table import Table, unit

QUICK = {"epochs": 1, "offset_epochs": 1, "hidden": 16}


def retrofit(model, settings=(), **options):
    return kerascomp.train_retrofitter(kerascomp.Embedder(model), **options, **dict(settings)).model


def cosine(embedder, first, second):
    return float(np.prod(unit(embedder.embed([first, second])), axis=0).sum())


def synonyms(*sets):
    lexicon = Lexicon("list")
    for words in sets:
        lexicon.add_synonyms(words.split())
    return lexicon


def apart(*groups):
    lexicon = Lexicon("apart")
    for words in groups:
        lexicon.add_apart(words.split())
    return lexicon


def toy(extra=()):
    """1,200 words with 16 dimensions, and a general lexicon: sets of three, with antonyms between them."""
    words = [f"w{number}" for number in range(1200)] + list(extra)
    vectors = np.random.default_rng(0).normal(0.8, 1, (len(words), 16)).astype(np.float32)
    lexicon = synonyms(*(" ".join(words[start : start + 3]) for start in range(0, 1140, 3)))
    for start in range(0, 1140, 6):
        lexicon.add_pair(words[start], "repel", words[start + 3])
    return Model(Table.of(words, vectors)), lexicon


def test_the_default_tells_synonyms_from_antonyms_and_moves_every_word(retrofitted):
    original = kerascomp.load("sample:en")
    assert cosine(original, "cheap", "expensive") > 0.55
    assert cosine(retrofitted, "cheap", "expensive") < cosine(retrofitted, "cheap", "inexpensive") - 0.3
    before, after = original.model.table.vectors, retrofitted.model.retrofitted
    assert (unit(before) * unit(after)).sum(axis=1).max() < 0.999
    np.testing.assert_allclose(np.linalg.norm(after, axis=1), np.linalg.norm(before, axis=1), rtol=1e-5)
    scores = retrofitted.model.retrofitters[0].record["scores"]
    assert (
        scores["after"]["held-out antonyms, mean cosine"]
        < scores["before"]["held-out antonyms, mean cosine"] - 0.2
    )


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_a_small_lexicon_and_keeps_a_zero_vector(method):
    model, _ = toy()
    model.table.vectors[2] = 0
    lexicon = synonyms(*(f"w{n} w{n + 1} w2" for n in range(10, 50, 2)))
    for n in range(10, 50, 4):
        lexicon.add_pair(f"w{n}", "repel", f"w{n + 2}")
    small = (
        {"hidden": 32, "learning_rate": 0.01, "epochs": 2}
        if hasattr(METHODS[method].settings, "hidden")
        else {}
    )
    before = kerascomp.Embedder(model)
    after = kerascomp.Embedder(retrofit(model, lexicons=[lexicon], method=method, settings=small))

    def gain(step, gap):
        pairs = [(f"w{n}", f"w{n + gap}") for n in range(10, 50, step)]
        return np.mean([cosine(after, *pair) - cosine(before, *pair) for pair in pairs])

    assert gain(2, 1) > 0.1
    assert method == "faruqui" or gain(4, 2) < -0.05  # Faruqui's method knows no antonyms
    assert np.isfinite(after.model.retrofitted).all() and not after.model.retrofitted[2].any()


def test_a_fifty_line_list_moves_its_words_and_leaves_the_rest_alone():
    original = kerascomp.load("sample:en")
    words = original.model.table.words
    lines = [node for node in wordnet_for(original.model.table.words).nodes if len(node) == 3][::30][:50]
    assert len(lines) == 50
    result = kerascomp.train_retrofitter(original, lexicons=synonyms(*map(" ".join, lines)))
    assert min(cosine(result, *pair) for line in lines for pair in combinations(line, 2)) > 0.85
    keys = {word.lower() for line in lines for word in line}
    others = np.array(
        [word.lower() not in keys and word not in UserLists.of(result.model).variants for word in words]
    )
    before, after = original.model.table.vectors, result.model.retrofitted
    assert np.array_equal(before[others], after[others])
    was, now = (nearest(vectors, vectors[others][::30], 11)[0][:, 1:] for vectors in (before, after))
    assert (was[:, :, None] == now[:, None]).any(axis=2).mean() > 0.9


def test_twenty_antonym_pairs_are_all_trained_on():
    model, _ = toy()
    model.table.vectors[1:40:2] = model.table.vectors[0:40:2] + 0.1 * model.table.vectors[1:40:2]
    pairs = [(f"w{n}", f"w{n + 1}") for n in range(0, 40, 2)]
    result = kerascomp.Embedder(retrofit(model, lexicons=[apart(*map(" ".join, pairs))]))
    assert max(cosine(result, *pair) for pair in pairs) < 0.11


def test_a_list_obeys_rule_2():
    model, _ = toy()
    model.table.vectors[2] = model.table.vectors[0] + 0.1
    lexicon = Lexicon("tree")
    lexicon.add_pair("w0", "hierarchy", "w1")
    lexicon.add_pair("w1", "hierarchy", "w2")
    result = kerascomp.Embedder(retrofit(model, lexicons=[lexicon]))
    assert cosine(result, "w0", "w1") > max(cosine(result, "w0", "w2") + 0.09, 0.69)


def test_the_users_files_outrank_a_general_lexicon_in_the_same_run():
    model, general = toy()
    # The general lexicon has w0, w1, w2 as synonyms, and w6 against w9.
    result = retrofit(model, lexicons=[synonyms("w6 w9"), general], apart=apart("w0 w1"), settings=QUICK)
    embedder = kerascomp.Embedder(result)
    assert [step.record["data"]["lexicons"] for step in result.retrofitters] == ["list", "list, apart"]
    assert cosine(embedder, "w6", "w9") > 0.94
    assert cosine(embedder, "w0", "w1") < 0.11


def test_after_apart_each_word_is_nearer_to_its_synonyms_even_composed_ones(composed, caplog):
    assert composed.lookup(["Sommerrad", "Winterrad"]).sources == ["composed"] * 2
    lexicon = synonyms("Sommerreifen Sommerrad Reifen", "Winterreifen Winterrad Reifen xq9zzk")
    with caplog.at_level(logging.INFO, "kerascomp"):
        result = kerascomp.train_retrofitter(
            composed, lexicons=lexicon, apart=apart("Sommerreifen Winterreifen")
        )
    confused = cosine(result, "Sommerreifen", "Winterreifen")
    assert confused < 0.35
    assert cosine(result, "Sommerreifen", "sommerrad") > 0.85 < cosine(result, "Winterreifen", "Winterrad")
    assert cosine(result, "Sommerreifen", "Reifen") > confused + 0.3
    assert "vector or none: xq9zzk" in caplog.text and "Moved most" in caplog.text
    assert np.array_equal(result.embed(["Kirschbaumholz"]), composed.embed(["Kirschbaumholz"]))


def test_case_variants_are_carried_along():
    model, _ = toy(["W0"])
    model.table.vectors[-1] = model.table.vectors[0] + 0.3 * model.table.vectors[-1]
    result = kerascomp.Embedder(retrofit(model, lexicons=[synonyms("w0 w1")]))
    assert cosine(kerascomp.Embedder(model), "W0", "w1") < 0.6 and cosine(result, "W0", "w1") > 0.85


def test_an_excluded_words_vector_reaches_no_constraint_and_no_negative():
    """If it did, under any spelling or through a shared row, changing it would change other words."""
    spellings = ["Größe", "größe", "GROESSE", "Gro\u0308ße", "Umfang"]
    model, lexicon = toy(spellings)
    words, rows = [*model.table.words, "GRÖSSE"], np.append(model.table.rows, 1204).astype(np.int32)
    for number, word in enumerate([*spellings, "grösse"]):
        lexicon.add_synonyms([word, f"w{number}"])
        lexicon.add_pair(word, "repel", f"w{number + 10}")
        lexicon.add_pair(f"w{number + 20}", "hierarchy", word)
        lexicon.definitions[number] = [word]
    vectors = model.table.vectors
    models = [
        Model(Table(words, each, rows)) for each in (vectors, np.r_[vectors[:1200], vectors[:5] + 0.01])
    ]

    def task(model, exclude):
        """All that any method is given."""
        made = prepare(model, [lexicon], [], Excluded.of(model, exclude)).task
        return [made.vectors, made.graph.chains, *(pairs.toarray() for pairs in made.graph.pairs.values())]

    for exclude in ["groesse"], []:  # the second shows that the check can fail
        assert all(map(np.array_equal, *(task(each, exclude) for each in models), strict=False)) == bool(
            exclude
        )
    results = [retrofit(each, lexicons=[lexicon], exclude=["groesse"], settings=QUICK) for each in models]
    assert np.array_equal(*(each.retrofitted[:1200] for each in results))


def test_an_unknown_word_is_left_out_if_its_vector_might_come_from_an_excluded_one(composed):
    """A compound is made of its parts, and a typo borrows the vector of the word spelled most like it."""
    model, words = composed.model, ["Sommerrad", "Winterrad", "Waschmaschiene"]
    for exclude, expected in ([], words), (["sommer"], ["Winterrad"]):
        entries = find_entries(model, words, Excluded.of(model, exclude), OriginalSpace(model), own=words)
        assert entries.composed == expected


def test_an_excluded_word_is_taken_out_of_a_list():
    result = retrofit(toy()[0], lexicons=[synonyms("w0 w1 w2")], exclude=["W2"])
    assert UserLists.of(result).synonyms == [["w0", "w1"]]


def test_words_that_can_be_composed_count_as_covered(composed):
    lexicon = synonyms("Gartensofa Gartencouch Balkonsofa")
    assert cosine(kerascomp.train_retrofitter(composed, lexicons=lexicon), "Gartensofa", "Balkonsofa") > 0.94
    with pytest.raises(KerascompError, match="0 of its 3 words.*run `compose` first"):
        kerascomp.train_retrofitter("sample:de", lexicons=lexicon)


def test_strength_runs_from_unchanged_to_full():
    model, _ = toy()
    results = [retrofit(model, lexicons=[synonyms("w0 w1")], strength=s) for s in (0, 0.5, 1)]
    assert np.array_equal(results[0].retrofitted, model.table.vectors)
    none, half, full = (cosine(kerascomp.Embedder(result), "w0", "w1") for result in results)
    assert none + 0.1 < half < full - 0.1
    with pytest.raises(KerascompError, match="strength must be between 0 and 1"):
        retrofit(model, lexicons=[synonyms("w0 w1")], strength=float("nan"))


def test_low_coverage_is_refused_unless_accepted():
    model, _ = toy()
    lexicon = synonyms("w0 w1", "eins zwei drei vier")
    with pytest.raises(KerascompError, match="list: 2 of its 6 words are in the table.*--set coverage=0"):
        retrofit(model, lexicons=[lexicon])
    assert retrofit(model, lexicons=[lexicon], settings={"coverage": 0}).retrofitters


def test_openthesaurus_is_a_general_lexicon_for_german_and_refused_for_english(need):
    file = Path("/usr/share/openthesaurus-de/openthesaurus.txt")
    need(file.exists(), "Debian's openthesaurus-de-text")
    result = kerascomp.train_retrofitter("sample:de", lexicons=file, limit=3000, **QUICK)
    scores = result.model.retrofitters[0].record["scores"]
    assert (
        result.model.retrofitters[0].config["tower"] and "held-out synonyms, mean cosine" in scores["after"]
    )
    with pytest.raises(KerascompError, match="another language"):
        kerascomp.train_retrofitter("sample:en", lexicons=file)


def test_a_free_vector_that_no_loss_moves_has_no_gradient_for_adagrad_to_scale_up():
    offsets = Offsets(unit(toy()[0].table.vectors), pull=1)
    with tf.GradientTape() as tape:
        offsets(np.arange(1200))
        pull = sum(offsets.losses)
    assert not tape.gradient(pull, offsets.trainable_weights)[0].values.numpy().any()


def test_two_logical_devices_match_one():
    # Devices must be split before TensorFlow starts, so this file runs in a process of its own.
    result = subprocess.run([sys.executable, __file__], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-2000:]


def compare_devices():
    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    mirrored = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    model, lexicon = toy()
    for method, settings in (
        ("contrastive", QUICK),
        ("triplet", {"epochs": 1, "hidden": 16}),
        ("lear", {"epochs": 1}),
    ):
        one, two = (
            retrofit(
                model, lexicons=[lexicon], method=method, strategy=strategy, settings=settings
            ).retrofitted
            for strategy in (None, mirrored)
        )
        assert np.abs(one - model.table.vectors).max() > 0.1
        # Rounding can put an example on the other side of a hinge, which moves a few words by one step.
        assert np.quantile(np.abs(two - one).max(axis=1), 0.9) < 1e-3, method
        assert np.abs(two - one).max() < 0.2, method


if __name__ == "__main__":
    compare_devices()
