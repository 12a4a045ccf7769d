"""Feeds corrections and poor click logs to an index, and prints what they do to it as a Markdown table.

The arguments are those of `python -m training.search`. Every second query supplies the pairs, and the MRR
is that of the others. The first column says how many names, searched as they stand, find their item first.
"""

from pathlib import Path
from typing import Any

import click
import numpy as np

import kerascomp
from kerascomp.evaluation.retrieval import ranks_by_search, summarise
from training.recipes import print_table
from training.search.systems import PARTS, SETS, SearchSet

NAMES = ("jobs-de", "jobs-en", "amazon-google", "banking")
BESTSELLER_SHARE = 0.9


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("german")
@click.argument("english")
@click.option("--part", type=click.Choice(list(PARTS)), default="test", show_default=True)
@click.option("--only", "names", type=click.Choice(NAMES), multiple=True, default=NAMES, help="A set.")
@click.option("--logs", is_flag=True, help="Also try random clicks, and clicks that go mostly to one item.")
def main(data: Path, part: str, names: tuple[str, ...], logs: bool, **models: str) -> None:
    rows = {
        name: measure(SearchSet(data / name, kerascomp.load(models[SETS[name]])), part, logs)
        for name in names
    }
    print_table(rows)


def measure(searched: SearchSet, part: str, logs: bool) -> dict[str, Any]:
    indexed, catalogue, expected = searched.indexed, searched.catalogue, searched.expected
    names = list(dict.fromkeys(catalogue.texts))
    rows = set(zip(catalogue.ids, catalogue.texts, strict=True))
    found = sum((id_, name) in rows for id_, name in zip(_first_ids(indexed, names), names, strict=True))
    queries = [query for place, query in enumerate(expected) if PARTS[part](place)]
    given, others = queries[::2], {query: expected[query] for query in queries[1::2]}

    def mrr(embedder: kerascomp.Embedder) -> float:
        return summarise(ranks_by_search(embedder.searcher, others))["mrr"]

    wrong = [
        query
        for query, id_ in zip(given, _first_ids(indexed, given), strict=True)
        if id_ not in expected[query]
    ]
    corrected = kerascomp.build_index(
        indexed, catalogue, [(query, id_) for query in wrong for id_ in expected[query]]
    )
    right = sum(
        id_ in expected[query] for query, id_ in zip(wrong, _first_ids(corrected, wrong), strict=True)
    )
    scores = {"names": f"{found:,} of {len(names):,}", "corrections right": f"{right} of {len(wrong)}"}
    mrrs = {"no pairs": mrr(indexed), "corrections": mrr(corrected)}
    if logs:
        rng, true = np.random.default_rng(0), [next(iter(expected[query])) for query in given]
        clicks = {
            "random clicks": rng.choice(catalogue.ids, len(given)),
            "one bestseller": np.where(rng.random(len(given)) < BESTSELLER_SHARE, true[0], true),
        }
        for name, ids in clicks.items():
            mrrs[name] = mrr(kerascomp.build_index(indexed, catalogue, zip(given, ids.tolist(), strict=True)))
    return scores | mrrs


def _first_ids(embedder: kerascomp.Embedder, queries: list[str]) -> list[str]:
    return [hits[0].id if hits else "" for hits in embedder.search(queries, 1)]


if __name__ == "__main__":
    main()
