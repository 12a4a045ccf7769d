import re

from click.testing import CliRunner

from training.search import confidence
from training.search.__main__ import main
from training.search.systems import letter_grams


def test_letter_grams():
    assert letter_grams(["Öl, 5"]) == [["<öl", "öl>", "<öl>", "<5>"]]


def test_the_recipe_reports_the_queries_that_settings_were_not_chosen_on(tmp_path):
    folder = tmp_path / "data/jobs-de"
    folder.mkdir(parents=True)
    (folder / "catalogue.tsv").write_text("id\ttext\n1\tArzt\n2\tKoch\n3\tLehrer\n")
    (folder / "queries.tsv").write_text("query\tid\n777\t3\nDoktor\t1\nKoch\t2\n")
    arguments = [str(folder.parent), "sample:de", "sample:en", str(tmp_path / "results"), "--only", "jobs-de"]
    test, dev = (CliRunner().invoke(main, [*arguments, *part]).output for part in ([], ["--part", "dev"]))
    assert "| BM25, stems | 0.500 |" in test and "| search | 1.000 |" in test
    assert re.search(r"\| search − the better BM25 \| 0.500 ", test) and "| search | 0.000 |" in dev


def test_the_confidence_is_fitted_on_dev_queries_alone():
    # The sign speaks for the first hit on dev queries, and against it on twice as many others.
    answers = [
        confidence.Answer(place, [1, place % 2], [0.9], [bool(place % 2) == (place % 3 == 0)])
        for place in range(60)
    ]
    weights = confidence._fit([answers])
    assert weights[1] > 0
    assert confidence._hits(answers[1::3], weights, 0, 1).scores()["auc"] == 0
