import numpy as np
import pytest
from scipy import sparse

from kerascomp.errors import KerascompError
from kerascomp.learning.exclusion import Excluded
from kerascomp.learning.retrofit.methods.sweeps import counterfit, faruqui
from kerascomp.learning.retrofit.methods.triplet import constraints
from kerascomp.learning.retrofit.preparation import prepare
from kerascomp.learning.retrofit.sampling import draw_partners
from kerascomp.learning.retrofit.settings import Counterfit, Sweeps, Triplet
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.model.schema import Model
from kerascomp.vectors.table import Table

WORDS = ["bright", "clever", "stupid", "coach", "railcar", "vehicle", "wagon", "Bright"]


def lexicon(*triples):
    made = Lexicon("test")
    for triple in triples:
        made.add_pair(*triple.split())
    return made


def task_of(*lexicons, vectors=None):
    vectors = np.eye(len(WORDS)) if vectors is None else vectors
    model = Model(Table.of(WORDS[: len(vectors)], np.array(vectors, np.float32)))
    prepared = prepare(model, [], lexicons, Excluded.of(model, []))
    return np.array(WORDS)[prepared.words.rows], prepared.task


def pairs(kind, *lexicons):
    names, task = task_of(*lexicons)
    return {" ".join(sorted(names[[a, b]])) for a, b in zip(*task.graph.pairs[kind].nonzero(), strict=True)}


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("similarity", {("bright clever stupid", 0.6), ("stupid stupid bright", 0.6)}),
        ("type", {("coach railcar vehicle", 0.2)}),
        (
            "both",
            {("bright clever stupid", 0.6), ("stupid stupid bright", 0.6), ("coach railcar vehicle", 0.2)},
        ),
    ],
)
def test_the_two_rules_give_the_papers_examples(rules, expected):
    names, task = task_of(
        lexicon(
            "bright attract clever",
            "bright repel stupid",
            "coach hierarchy railcar",
            "railcar hierarchy vehicle",
        )
    )
    triplets, margins = constraints(task, 200, Triplet(rules=rules, general=0, type_margin=0.2))
    assert {
        (" ".join(names[t]), round(float(m), 1)) for t, m in zip(triplets, margins, strict=True)
    } == expected


def test_rule_1_takes_unrelated_words_where_there_are_no_antonyms():
    names, task = task_of(lexicon("bright attract clever", "coach attract wagon"))
    triplets, _ = constraints(task, 200, Triplet())
    assert {names[n] for a, _, n in triplets if names[a] == "bright"} == {"coach", "wagon"}


def test_rule_2_follows_meanings_and_not_words():
    made = Lexicon("test")
    coach, vehicle = made.add_synonyms(["coach", "wagon"]), made.single("vehicle")
    railcar, other_meaning = made.single("railcar"), made.single("railcar", 1)
    made.link(coach, "hierarchy", railcar)
    made.link(railcar, "hierarchy", vehicle)
    made.link(other_meaning, "hierarchy", made.single("bright"))
    names, task = task_of(made)
    assert names[task.graph.chains].tolist() == [
        ["coach", "railcar", "vehicle"],
        ["wagon", "railcar", "vehicle"],
    ]


def test_a_pair_listed_both_ways_repels_and_a_self_pair_is_dropped():
    made = lexicon(
        "bright attract stupid", "stupid repel bright", "clever attract clever", "coach repel COACH"
    )
    assert (pairs("attract", made), pairs("repel", made)) == (set(), {"bright stupid"})


def test_the_later_lexicon_wins_a_conflict():
    first = lexicon("bright attract clever", "coach repel wagon", "railcar attract vehicle")
    later = lexicon("clever repel bright", "wagon attract coach")
    assert pairs("attract", first, later) == {"coach wagon", "railcar vehicle"}
    assert pairs("repel", first, later) == {"bright clever"}


def test_a_cycle_gives_no_chain_that_returns_to_its_start():
    loop = lexicon("coach hierarchy wagon", "wagon hierarchy coach", "wagon hierarchy wagon")
    ring = lexicon("bright hierarchy clever", "clever hierarchy stupid", "stupid hierarchy bright")
    assert len(task_of(loop)[1].graph.chains) == 0
    assert len(task_of(ring)[1].graph.chains) == 3


def test_a_lexicon_without_a_usable_pair_or_with_a_huge_set_is_refused():
    with pytest.raises(KerascompError, match="no pair is left"):
        task_of(lexicon("bright attract bright", "clever attract unknown"))
    for add in Lexicon("huge").add_synonyms, Lexicon("huge").add_apart:
        with pytest.raises(KerascompError, match="huge: the group that starts with 'w0' has 8,000 words"):
            add([f"w{number}" for number in range(8000)])


def test_partners_are_drawn_by_weight():
    weights = sparse.csr_array([[0, 3.0, 1], [0, 0, 0], [2, 0, 0], [0, 0, 0]])
    drawn = draw_partners(weights, np.tile(np.arange(4), 2000), np.random.default_rng(0)).reshape(-1, 4)
    assert (drawn[:, 1:] == [-1, 0, -1]).all()
    assert np.bincount(drawn[:, 0]) / 2000 == pytest.approx([0, 0.75, 0.25], abs=0.03)


def test_faruqui_reaches_its_fixed_point():
    _, task = task_of(lexicon("bright attract clever"), vectors=np.eye(2))
    # x = (x⁰ + y) / 2 and y = (y⁰ + x) / 2 give x = (2x⁰ + y⁰) / 3.
    np.testing.assert_allclose(
        faruqui(task, Sweeps()).targets, np.array([[2, 1], [1, 2]]) / 5**0.5, atol=1e-3
    )


def test_a_counterfit_step_averages_each_words_active_terms():
    made = lexicon("bright attract clever", "bright repel stupid", "clever repel stupid")
    _, task = task_of(made, vectors=[[1, 0, 0], [0, 1, 0], [0.6, 0, 0.8]])
    # `bright` goes along (0, 1, 0) and against (0, 0, 0.8). `clever` is far enough from `stupid`.
    expected = np.array([[1, 0.05, -0.04], [0.1, 1, 0]])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(counterfit(task, Counterfit(epochs=1)).targets[:2], expected, atol=1e-6)
