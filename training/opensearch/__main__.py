"""Searches jobs-de and xquad-de in a real OpenSearch, under the exported settings and under its own.

MODEL is a model folder with a composer for German. Every third distinct query served to choose settings,
and the others are scored.
"""

import json
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import click
import numpy as np

import kerascomp
from export.opensearch import Index, search_request
from kerascomp.evaluation.retrieval import DEPTH, Ranks, mrr_difference, ranks_by_score, summarise
from kerascomp.search.catalogue import read_catalogue
from kerascomp.search.items import Items
from kerascomp.search.pairs import read_pairs
from training.opensearch import systems
from training.opensearch.server import Server, running
from training.recipes import print_markdown

SETS = ("jobs-de", "xquad-de")
BASELINE = "`german`"
_DICTIONARY_WORDS, _SHORTEST_PART = 100_000, 4  # the decompounder's best on the queries for choosing
_BATCH = 100
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def compare(server: Server, embedder: kerascomp.Embedder, folder: Path) -> dict[str, Ranks]:
    """Return each system's ranks on the set in `folder`. All search the same documents."""
    catalogue = read_catalogue(folder / "catalogue.tsv")
    queries, _ = catalogue.expected(read_pairs(folder / "queries.tsv"))
    expected = {query: ids for place, (query, ids) in enumerate(queries.items()) if place % 3}
    items, index, ranks = Items.of(catalogue), Index(f"{server.url}/benchmark"), {}
    with tempfile.TemporaryDirectory() as scratch:
        indexed = kerascomp.build_index(embedder, catalogue, learn=False)
        export = indexed.export("opensearch", Path(scratch, "benchmark"))
        dictionary = systems.frequent_words(embedder.model.table, _DICTIONARY_WORDS)
        (export / "dictionary.txt").write_text("\n".join(dictionary), "utf-8")
        server.install(export)
        ours = json.loads((export / "index.json").read_text())
        decompounder = systems.decompounder(ours, "benchmark/dictionary.txt", _SHORTEST_PART)
        for definition, words_alone, with_letters in (
            (systems.german(ours), BASELINE, "`german`, with letters"),
            (decompounder, "dictionary decompounder", "dictionary decompounder, with letters"),
            (ours, "exported, `text` alone", "exported"),
        ):
            index.send("PUT", "", definition)
            index.fill(export / "bulk.ndjson")
            for name, options in ((words_alone, {"fields": ["text"]}), (with_letters, {})):
                scores = _scores(index, items, list(expected), options)
                ranks[name] = ranks_by_score(scores, items, expected, tie_seed=0)
            index.send("DELETE", "")
    return ranks


def _scores(index: Index, items: Items, queries: list[str], options: dict[str, Any]) -> Iterator[np.ndarray]:
    """Yield every text's score for each query. An id's first text has the id's, and all else is not found."""
    firsts, remaining = dict(zip(items.ids, items.starts.tolist(), strict=False)), iter(queries)
    without_texts = {"_source": False, "stored_fields": "_none_"}
    while batch := list(islice(remaining, _BATCH)):
        requests = [search_request(query, DEPTH, **options) | without_texts for query in batch]
        body = "".join(f"{{}}\n{json.dumps(request)}\n" for request in requests).encode()
        for answer in index.send("POST", "/_msearch?max_concurrent_searches=1", body)["responses"]:
            scores = np.full(len(items.texts), -np.inf)
            for hit in answer["hits"]["hits"]:
                scores[firsts[hit["fields"]["id"][0]]] = hit["_score"]
            yield scores


def _cells(ranks: Ranks, baseline: Ranks) -> list[str]:
    mrr = f"{summarise(ranks)['mrr']:.3f}"
    if ranks is baseline:
        return [mrr, ""]
    gain = mrr_difference(ranks, baseline)
    return [mrr, "{:+.3f} ({:+.3f} to {:+.3f})".format(gain["difference"], *gain["interval"])]


@click.command(help=__doc__)
@click.argument("model", type=_FOLDER)
@click.option("--data", type=_FOLDER, envvar="KERASCOMP_DATA", required=True, help="The benchmark files.")
@click.option(
    "--opensearch", type=_FOLDER, envvar="KERASCOMP_OPENSEARCH", required=True, help="Its conda environment."
)
def main(model: Path, data: Path, opensearch: Path) -> None:
    embedder = kerascomp.load(model)
    with running(opensearch) as server:
        results = [compare(server, embedder, data / "search" / name) for name in SETS]
    header = ["", *(cell for name in SETS for cell in (name, "gain (95% interval)"))]
    rows = [
        [system, *(cell for ranks in results for cell in _cells(ranks[system], ranks[BASELINE]))]
        for system in results[0]
    ]
    print_markdown([header, *rows])


if __name__ == "__main__":
    main()
