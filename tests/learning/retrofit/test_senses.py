import numpy as np
import pytest

import kerascomp
from kerascomp.evaluation.displacement import common_words, displaced_share
from kerascomp.learning.retrofit import placing
from kerascomp.learning.retrofit.neighbourhoods import Neighbourhoods
from kerascomp.learning.retrofit.summary import DISPLACED
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.model.schema import Model
from kerascomp.vectors.neighbours import nearest
from kerascomp.vectors.table import Table, unit
from tests.learning.retrofit.test_retrofit import QUICK, cosine, retrofit, toy

TOPICS, SIZE = 80, 20


def name(topic, number):
    """A word whose first four letters are its own."""
    return "".join(chr(ord("a") + digit) for digit in (*divmod(topic, 26), number)) + "x"


def topics(extra=None):
    """Twenty words around each of 80 topics, and a general lexicon that joins them in fours."""
    random = np.random.default_rng(0)
    vectors = random.normal(size=(TOPICS, 200)).repeat(SIZE, axis=0)
    vectors += 0.7 * random.normal(size=vectors.shape)
    words = [name(topic, number) for topic in range(TOPICS) for number in range(SIZE)]
    lexicon = Lexicon("general")
    for start in range(SIZE, len(words), 4):  # it lacks the first topic
        lexicon.add_synonyms(words[start : start + 4])
    for word, like in (extra or {}).items():
        vectors = np.vstack([vectors, vectors[words.index(like)] + 0.3 * random.normal(size=200)])
        words.append(word)
    return Model(Table.of(words, vectors.astype(np.float32))), lexicon


def topics_around(model, word):
    vectors = model.final_table.vectors
    found = nearest(vectors[: TOPICS * SIZE], vectors[model.vocabulary.find([word])], 8)[0]
    return set((found[0] // SIZE).tolist())


def test_only_the_senses_that_a_vector_holds_are_followed():
    model, lexicon = topics()
    lacking, ambiguous = name(0, 0), name(1, 0)
    for number in range(0, SIZE, 2):
        lexicon.add_synonyms([lacking, name(5, number), name(5, number + 1)])
        lexicon.add_synonyms([ambiguous, name(6, number), name(6, number + 1)])
    careful, rival = (
        retrofit(model, lexicons=lexicon, method=method, settings=settings)
        for method, settings in (("contrastive", QUICK), ("faruqui", {}))
    )
    assert (topics_around(careful, lacking), topics_around(careful, ambiguous)) == ({0}, {1})
    for word, alien in (lacking, name(5, 0)), (ambiguous, name(6, 0)):
        assert (
            cosine(kerascomp.Embedder(careful), word, alien)
            < 0.3
            < cosine(kerascomp.Embedder(rival), word, alien)
        )
    assert cosine(kerascomp.Embedder(careful), ambiguous, name(1, 1)) > 0.1 + cosine(
        kerascomp.Embedder(model), ambiguous, name(1, 1)
    )


@pytest.mark.parametrize("method", ["contrastive", "faruqui"])
def test_a_kept_word_holds_its_place(method):
    model, lexicon = topics()
    word, partner = name(1, 0), name(1, 1)
    settings = QUICK if method == "contrastive" else {}
    free, kept = (
        kerascomp.Embedder(retrofit(model, lexicons=lexicon, method=method, keep=keep, settings=settings))
        for keep in ([], [word.upper()])
    )
    assert cosine(kept, word, partner) < cosine(free, word, partner) - 0.1
    assert topics_around(kept.model, word) == {1}


def test_a_capitalised_form_with_its_own_meaning_does_not_follow():
    word = name(1, 0)
    model, _ = topics({word.upper(): word, word.title(): name(9, 0)})
    result = kerascomp.Embedder(retrofit(model, lexicons=[[word, name(2, 0)]]))
    assert cosine(result, word.upper(), name(2, 0)) > 0.9
    assert np.array_equal(result.embed(word.title()), model.table.vectors[-1])


def test_the_default_displaces_few_words_and_says_how_many(retrofitted):
    assert 0 <= retrofitted.model.retrofitters[0].record["scores"]["after"][DISPLACED] < 0.02


def test_the_displaced_share_counts_the_words_that_changed_topic():
    model, _ = topics()
    before = unit(model.table.vectors)
    after = before.copy()
    after[200:900:5] = -before[200:900:5]  # half of the probes, each to the far side
    after[200:900:5] += np.random.default_rng(1).normal(size=(140, 200))
    assert 0.35 < displaced_share(model.table.words, before, after) <= 0.5


def test_the_displaced_share_takes_each_word_in_its_most_frequent_case():
    table = Table.of(["und", "Haus", "Und", "haus", "42", "Tür"], np.eye(6))
    assert common_words(table).tolist() == [0, 1, 5]


def neighbourhoods_of(model):
    return Neighbourhoods.of(model, np.zeros(model.table.row_count, bool), np.zeros(0, int))


def test_a_word_among_strangers_steps_away_from_them_and_the_others_stay():
    neighbourhoods = neighbourhoods_of(topics()[0])
    old = neighbourhoods.vectors
    stranger = (old.reshape(TOPICS, SIZE, -1).mean(axis=1) @ old[0]).argmin() * SIZE
    targets = old.copy()
    targets[0] = unit(old[0] + 1.3 * old[stranger])
    settled = placing.settle(neighbourhoods, targets, 1)
    before, after = (nearest(old[1:], each[:1], 10)[0][0] + 1 for each in (targets, settled))
    assert (before >= SIZE).sum() > 5 > (after >= SIZE).sum()
    np.testing.assert_allclose(settled[1:], old[1:], atol=1e-5)


def test_rounding_errors_stay_small_when_words_are_placed():
    def placed(noise):
        model, _ = toy()
        random = np.random.default_rng(1)
        targets = unit(random.normal(size=(1200, 16)).astype(np.float32))
        for vectors in model.table.vectors, targets:
            vectors += noise * random.normal(size=vectors.shape)
        neighbourhoods = neighbourhoods_of(model)
        targets[600:] = placing.follow(
            neighbourhoods.vectors[600:], neighbourhoods.vectors[:600], targets[:600]
        )
        targets = placing.draw_back(neighbourhoods, targets, random.random(1200, np.float32) ** 4)
        return placing.settle(neighbourhoods, targets, 0.74)

    assert np.abs(placed(0) - placed(1e-6)).max() < 0.02


def test_an_inflection_outside_the_lexicon_moves_with_its_word(retrofitted):
    def gap(embedder):
        return cosine(embedder, "increases", "gain") - cosine(embedder, "increases", "decrease")

    assert gap(kerascomp.load("sample:en")) < 0 < gap(retrofitted)
