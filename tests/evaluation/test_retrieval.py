import json
from math import log2

import numpy as np
import pytest

import kerascomp
from kerascomp import KerascompError
from kerascomp.evaluation.retrieval import mrr_difference

VECTORS = dict(east=[1, 0], near=[9, 1], half=[1, 1], twin=[2, 2], north=[0, 1], west=[-1, 0])
PLANE = kerascomp.load((list(VECTORS), np.array(list(VECTORS.values()))))


def scores(pairs, among=None):
    (result,) = kerascomp.evaluate({"plane": PLANE}, retrieval=pairs, among=among)
    return result.scores["plane"]


def test_scores_worked_out_on_paper():
    # east finds near first; north finds west third, behind half and near; the other two find nothing.
    pairs = [("east", "near"), ("north", "west"), ("unknown", "near"), ("west", "absent")]
    assert scores(pairs, ["half"]) == pytest.approx(
        {"recall@1": 1 / 4, "recall@5": 2 / 4, "recall@10": 2 / 4, "mrr": (1 + 1 / 3) / 4}
        | {"hit@1": 1 / 4, "hit@5": 2 / 4, "hit@10": 2 / 4, "ndcg@10": (1 + 1 / 2) / 4}
        | {"coverage": 3 / 4, "queries": 4, "items": 4}
    )


def test_a_hit_needs_one_item_and_recall_all():
    found = scores([("east", "near"), ("east", "west")], ["half"])
    assert (found["hit@1"], found["recall@1"]) == (1, 1 / 2)
    assert found["ndcg@10"] == pytest.approx((1 + 1 / 2) / (1 + 1 / log2(3)))


def test_a_tie_is_lost_except_to_another_expected_item():
    assert scores([("north", "half")], ["twin"])["mrr"] == 1 / 2
    both = scores([("north", "half"), ("north", "twin"), ("north", "twin")], ["west"])
    assert (both["mrr"], both["recall@1"], both["recall@5"], both["queries"]) == (1, 1 / 2, 1, 1)


def test_an_id_ranks_once_by_its_best_name_and_unknown_ids_are_counted():
    found = scores(
        [("east", "b"), ("east", "gone")], {"a": ["near", "east"], "b": ["west", "half"], "c": "north"}
    )
    assert (found["mrr"], found["items"], found["unknown items"]) == (1 / 2, 3, 1)


@pytest.mark.parametrize("space", ["  ", "\xa0"])
def test_odd_spaces_in_a_title_change_nothing(tmp_path, space):
    (tmp_path / "pairs.tsv").write_text(f"query\titem\neast\teast{space}near\n", "utf-8")
    found = scores(tmp_path / "pairs.tsv", [f"east{space}near", "west"])
    assert (found["recall@1"], found["items"]) == (1, 2)


def test_among_may_be_a_path(tmp_path):
    (tmp_path / "titles.txt").write_text("near\nhalf\n")
    found = scores([("east", "north")], str(tmp_path / "titles.txt"))
    assert (found["mrr"], found["items"]) == (1 / 3, 3)


def test_ids_without_a_catalogue_are_refused(tmp_path):
    (tmp_path / "pairs.tsv").write_text("query\tid\neast\t17\n")
    with pytest.raises(KerascompError, match="needs an indexed model"):
        scores(tmp_path / "pairs.tsv")


def test_the_interval_has_the_width_that_theory_gives():
    ours, theirs = [np.array([1.0]), np.array([np.inf])] * 200, [np.array([np.inf])] * 400
    found = mrr_difference(ours, theirs)
    assert found["difference"] == 0.5
    assert found["interval"] == pytest.approx([0.5 - 0.049, 0.5 + 0.049], abs=0.01)


def test_an_indexed_model_stands_beside_bm25_and_its_own_vectors(command, tmp_path):
    catalogue = {"1": "Couch", "2": "Grafikkarte RTX3080", "3": "Grafikkarte RTX3090", "4": "Fahrrad"}
    kerascomp.build_index("sample:de", catalogue).save(tmp_path / "shop")
    (tmp_path / "pairs.tsv").write_text("query\tid\nsofa\t1\nrtx3090\t3\n")
    arguments = ["evaluate", tmp_path / "shop", "--retrieval", tmp_path / "pairs.tsv"]
    bm25, vectors, search, *tests = map(json.loads, command(*arguments, "--json").out.splitlines())
    assert [row["source"].split(": ")[-1] for row in (bm25, vectors, search)] == ["BM25", "vectors", "search"]
    assert [row["mrr"] for row in (bm25, vectors, search)] == [0.5, 0.5, 1]
    assert [(test["difference"], test["interval"]) for test in tests] == [(0.5, [0, 1])] * 2
    assert "search − BM25: mrr +0.500, 95% interval 0.000 to 1.000" in command(*arguments).out


def test_an_indexed_model_searches_among_if_that_is_given():
    shop = kerascomp.build_index("sample:de", ["Fahrrad", "Tisch"])
    (result,) = kerascomp.evaluate(
        {"shop": shop}, retrieval=[("sofa", "Couch")], among=["Couch", "Auto", "Hund"]
    )
    assert (result.scores["shop: search"]["mrr"], result.scores["shop: search"]["items"]) == (1, 3)


def test_queries_without_an_answer_count_against_what_can_be_accepted(command, tmp_path):
    kerascomp.build_index("sample:de", ["Haus", "Auto", "Hund"], limit=3000).save(tmp_path / "shop")
    (tmp_path / "pairs.csv").write_text("query,id\nHaus,Haus\nHund,Hund\nMontag,\nPartei,gone\n")
    arguments = ["evaluate", tmp_path / "shop", "--retrieval", tmp_path / "pairs.csv", "--json"]
    search = json.loads(command(*arguments, "-o", tmp_path / "report.html").out.splitlines()[2])
    assert (search["mrr"], search["queries without an answer"], search["auc"]) == (1, 2, 1)
    assert search["accepted@90%"] == search["accepted@95%"] == 0.5 < search["threshold@95%"]
    assert "Precision of the first hits" in (tmp_path / "report.html").read_text("utf-8")
