"""Scores the confidence on four sets that each lack a quarter of their ids, and prints Markdown tables.

The arguments are those of `python -m training.search`. Each set is scored with weights that were fitted on
the dev queries of the other three. The weights fitted on all four are `kerascomp.search.confidence.DEFAULT`.
Nothing is learned from shared ids.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

import kerascomp
from kerascomp.evaluation.acceptance import FirstHits
from kerascomp.search import confidence
from kerascomp.search.catalogue import Catalogue
from training.recipes import cached, print_table, resume
from training.search.systems import PARTS, SETS, SearchSet

NAMES = ("jobs-de", "jobs-en", "amazon-google", "banking")
QUARTERS = 4  # each is removed in turn, which leaves less to chance than one draw
PAIRS = 300
SURE = 0.9
LATER = 4  # hits after the first, that are scored too


class Answer(NamedTuple):
    """A query's place in its set, and what its hits' confidence is worked out from."""

    place: int
    signs: Any
    scores: list[float]
    right: list[bool]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("german")
@click.argument("english")
@click.argument("results", type=click.Path(file_okay=False, path_type=Path))
@click.option("--part", type=click.Choice(list(PARTS)), default="test", show_default=True)
@click.option("--pairs", is_flag=True, help=f"Also give each index {PAIRS} of its queries as pairs.")
def main(data: Path, results: Path, part: str, pairs: bool, **models: str) -> None:
    embedders = {kind: kerascomp.load(model) for kind, model in models.items()}
    answers, with_pairs = {}, {}
    for name in NAMES:
        searched = SearchSet(data / name, embedders[SETS[name]])
        resume(results / name, searched.embedder.fingerprint)
        found = cached(results / name / "answers.json", partial(_answers, searched))
        answers[name] = [Answer(*each) for each in found]
        if pairs:
            with_pairs[name] = cached(results / name / "with pairs.json", partial(_with_pairs, searched))
    by_score, first, later = {}, {}, {}
    for name in NAMES:
        weights = _fit([answers[other] for other in NAMES if other != name])
        asked = [answer for answer in answers[name] if PARTS[part](answer.place)]
        first[name], later[name] = (
            _scores(_hits(asked, weights, *span)) for span in ((0, 1), (1, 1 + LATER))
        )
        plain = _scores(_joined([(max([*each.scores, 0]), any(each.right[:1])) for each in asked]))
        by_score[name] = {key: plain[key] for key in ("auc", "accepted@90%")}
    tables = {"The score": by_score, "The confidence": first, f"The next {LATER} hits": later}
    for title, rows in (tables | ({f"With {PAIRS} pairs": with_pairs} if pairs else {})).items():
        print(f"{title}:\n")
        print_table(
            rows | {"mean": {key: np.mean([row[key] for row in rows.values()]) for key in rows[name]}}
        )
    print(confidence.Signs(*_fit(list(answers.values()))))


def _reduced(catalogue: Catalogue) -> Iterator[Catalogue]:
    ids = list(dict.fromkeys(catalogue.ids))
    quarters = dict(zip(ids, np.random.default_rng(0).permutation(len(ids)) % QUARTERS, strict=True))
    for quarter in range(QUARTERS):
        rows = [row for row, id_ in enumerate(catalogue.ids) if quarters[id_] != quarter]
        yield Catalogue([catalogue.ids[row] for row in rows], [catalogue.texts[row] for row in rows])


def _answers(searched: SearchSet) -> list[Answer]:
    answers = []
    for catalogue in _reduced(searched.catalogue):
        searcher = kerascomp.build_index(searched.embedder, catalogue, learn=False).searcher
        for place, query in enumerate(searcher.read(list(searched.expected))):
            ranking = searcher.rank(query, 1)
            right = [id_ in searched.expected[query.typed] for id_ in searcher.items.ids.take(ranking.items)]
            answers.append(Answer(place, right and searcher.signs(ranking), ranking.scores.tolist(), right))
    return answers


def _fit(sets: list[list[Answer]]) -> list[float]:
    """Fit the weights on the dev queries. Each set counts as a thousand of them."""
    sets = [[answer for answer in each if answer.right and PARTS["dev"](answer.place)] for each in sets]
    signs = np.array([answer.signs for each in sets for answer in each])
    right = np.array([answer.right[0] for each in sets for answer in each])
    counts = np.concatenate([np.full(len(each), 1000 / len(each)) for each in sets])
    return confidence.fit(signs, right, counts, [0.0] * signs.shape[1], pull=0.5)


def _hits(answers: list[Answer], weights: Sequence[float], start: int, stop: int) -> FirstHits:
    """Return the hits from `start` to `stop`. A query without any counts as wrong, at a confidence of 0."""
    hits = []
    for _, signs, scores, right in answers:
        sure = confidence.confidences(weights, signs, np.array(scores), stop) if right else [0.0]
        hits += list(zip(sure, right or [False], strict=False))[start:]
    return _joined(hits)


def _with_pairs(searched: SearchSet) -> dict[str, float]:
    """Index each reduced catalogue with other queries as its pairs, and score the rest."""
    hits, expected, listed = list[tuple[float, bool]](), searched.expected, list(searched.expected)
    for seed, catalogue in enumerate(_reduced(searched.catalogue)):
        queries = [listed[place] for place in np.random.default_rng(seed).permutation(len(listed))]
        given = [(query, id_) for query in queries[:PAIRS] for id_ in expected[query]]
        searcher = kerascomp.build_index(searched.embedder, catalogue, given, learn=False).searcher
        hits += zip(
            *FirstHits.of(searcher, {query: expected[query] for query in queries[PAIRS:]}), strict=True
        )
    return _scores(_joined(hits))


def _joined(hits: list[tuple[float, bool]]) -> FirstHits:
    return FirstHits(*map(np.array, zip(*hits, strict=True)))


def _scores(hits: FirstHits) -> dict[str, float]:
    scores, sure = hits.scores(), hits.confidences >= SURE
    return {key: scores[key] for key in ("auc", "calibration error", "accepted@90%")} | {
        f"reach {SURE}": float(sure.mean()),
        "right there": float(hits.right[sure].sum() / max(sure.sum(), 1)),
    }


if __name__ == "__main__":
    main()
