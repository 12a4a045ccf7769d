"""Scores the confidence on four sets that each lack a quarter of their ids, and prints Markdown tables.

The arguments are those of `python -m training.search`. Each set is scored with weights that were fitted on
the dev queries of the other three. The weights fitted on all four are `kerascomp.search.confidence.DEFAULT`.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

import kerascomp
from kerascomp.evaluation.acceptance import FirstHits
from kerascomp.search import confidence
from kerascomp.search.catalogue import Catalogue
from kerascomp.search.pairs import Expected
from kerascomp.search.searcher import Searcher
from training.recipes import print_table
from training.search.systems import PARTS, SETS, SearchSet

NAMES = ("jobs-de", "jobs-en", "amazon-google", "banking")
QUARTERS = 4  # each is removed in turn, which leaves less to chance than one draw
PAIRS = 300
SURE = 0.9

Table = dict[str, dict[str, Any]]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("german")
@click.argument("english")
@click.option("--part", type=click.Choice(list(PARTS)), default="test", show_default=True)
@click.option("--learn", is_flag=True, help="Learn from shared ids, which takes minutes.")
@click.option("--pairs", is_flag=True, help=f"Also give each index {PAIRS} of its queries as pairs.")
def main(data: Path, german: str, english: str, part: str, learn: bool, pairs: bool) -> None:
    embedders = {"german": kerascomp.load(german), "english": kerascomp.load(english)}
    indexes: dict[str, list[tuple[Searcher, Expected]]] = {}
    fitted: Table = {}
    for name in NAMES:
        searched = SearchSet(data / name, embedders[SETS[name]])
        indexes[name], with_pairs = [], []
        for seed, catalogue in enumerate(_reduced(searched.catalogue)):
            indexed = kerascomp.build_index(searched.embedder, catalogue, learn=learn)
            indexes[name].append((indexed.searcher, searched.expected))
            if pairs:
                with_pairs.append(_with_pairs(indexed, catalogue, searched.expected, learn, seed))
        if pairs:
            fitted[name] = {key: np.mean([each[key] for each in with_pairs]) for key in with_pairs[0]}
    examples = {name: _examples(indexes[name]) for name in NAMES}
    by_score: Table = {}
    by_confidence: Table = {}
    for name in NAMES:
        weights = _fit([examples[other] for other in NAMES if other != name])
        firsts = []
        for searcher, expected in indexes[name]:
            searcher.calibration, asked = weights, _part(expected, part)
            firsts += [
                (hits[0].score, hits[0].confidence, hits[0].id in ids) if hits else (0, 0, False)
                for hits, ids in zip(searcher.search(list(asked), 1), asked.values(), strict=True)
            ]
        scores, confidences, right = map(np.array, zip(*firsts, strict=True))
        by_confidence[name] = _scores(FirstHits(confidences, right))
        plain = _scores(FirstHits(scores.clip(0), right))
        by_score[name] = {key: plain[key] for key in ("auc", "accepted@90%")}
    for title, rows in {
        "The score": by_score,
        "The confidence": by_confidence,
        f"With {PAIRS} pairs": fitted,
    }.items():
        if rows:
            print(f"{title}:\n")
            print_table(
                rows | {"mean": {key: np.mean([row[key] for row in rows.values()]) for key in rows[NAMES[0]]}}
            )
    print(confidence.Signs(*_fit(list(examples.values()))))


def _reduced(catalogue: Catalogue) -> Iterator[Catalogue]:
    ids = list(dict.fromkeys(catalogue.ids))
    quarters = dict(zip(ids, np.random.default_rng(0).permutation(len(ids)) % QUARTERS, strict=True))
    for quarter in range(QUARTERS):
        rows = [row for row, id_ in enumerate(catalogue.ids) if quarters[id_] != quarter]
        yield Catalogue([catalogue.ids[row] for row in rows], [catalogue.texts[row] for row in rows])


def _part(expected: Expected, part: str) -> Expected:
    return {query: ids for place, (query, ids) in enumerate(expected.items()) if PARTS[part](place)}


def _examples(indexes: list[tuple[Searcher, Expected]]) -> tuple[np.ndarray, np.ndarray]:
    """The signs of the dev queries' first hits, and whether those are right."""
    signs, right = [], []
    for searcher, expected in indexes:
        asked = _part(expected, "dev")
        for query, ids in zip(searcher.read(list(asked)), asked.values(), strict=True):
            if len((ranking := searcher.rank(query, 1)).items):
                signs.append(searcher.signs(ranking))
                right.append(searcher.items.ids[ranking.items[0]] in ids)
    return np.array(signs), np.array(right)


def _fit(sets: list[tuple[np.ndarray, np.ndarray]]) -> list[float]:
    """Each set counts as a thousand queries."""
    signs, right = map(np.concatenate, zip(*sets, strict=True))
    counts = np.concatenate([np.full(len(each), 1000 / len(each)) for _, each in sets])
    return confidence.fit(signs, right, counts, [0.0] * signs.shape[1], pull=0.5)


def _with_pairs(
    indexed: kerascomp.Embedder, catalogue: Catalogue, expected: Expected, learn: bool, seed: int
) -> dict[str, float]:
    """Index again with some queries as pairs, and score all the others."""
    queries = [list(expected)[place] for place in np.random.default_rng(seed).permutation(len(expected))]
    given = [(query, id_) for query in queries[:PAIRS] for id_ in expected[query]]
    searcher = kerascomp.build_index(indexed, catalogue, given, learn=learn).searcher
    return _scores(FirstHits.of(searcher, {query: Counter(expected[query]) for query in queries[PAIRS:]}))


def _scores(first_hits: FirstHits) -> dict[str, float]:
    scores, sure = first_hits.scores(), first_hits.confidences >= SURE
    return {key: scores[key] for key in ("auc", "calibration error", "accepted@90%")} | {
        f"reach {SURE}": float(sure.mean()),
        "right there": float(first_hits.right[sure].sum() / max(sure.sum(), 1)),
    }


if __name__ == "__main__":
    main()
