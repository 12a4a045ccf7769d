"""Shrinks MODEL to several sizes, and scores each beside the plain table cut to the same size.

A German model is scored on the search sets jobs-de and xquad-de, and with --english a model is scored on
SimLex and MEN. DATA is the folder of benchmark files. RESULTS gets the models, the scores and a plot.
"""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure

import kerascomp
from kerascomp.evaluation.retrieval import cosine_scores, ranks_by_score, summarise
from kerascomp.evaluation.similarity import spearman
from kerascomp.jobs.shrink import folder_size
from kerascomp.model.schema import Model
from kerascomp.search.catalogue import read_catalogue
from kerascomp.search.items import Items
from kerascomp.search.pairs import read_pairs
from kerascomp.vectors.table import unit
from training.measuring import in_new_process, peak_memory
from training.recipes import cached, print_table, resume
from training.retrofitting.benchmarks import Benchmarks

SIZES = (10, 20, 40, 100, 300)
_SETS = ("jobs-de", "xquad-de")
Scores = dict[str, float]


@click.command(help=__doc__)
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("results", type=click.Path(file_okay=False, path_type=Path))
@click.option("--size", "sizes", type=int, multiple=True, default=SIZES, metavar="MB")
@click.option("--english", is_flag=True, help="Score word similarity in place of search.")
def main(model: Path, data: Path, results: Path, sizes: tuple[int, ...], english: bool) -> None:
    full = kerascomp.load(model)
    resume(results, full.fingerprint, english)
    score: Callable[[kerascomp.Embedder], Scores] = partial(_similarity if english else _search, data, full)

    def shrunk(size: int) -> Scores:
        folder = results / f"{size}MB"
        cost = in_new_process(_shrink, model, size, folder)
        return {"MB": folder_size(folder) / 1e6} | score(kerascomp.load(folder)) | cost

    rows = {
        "full model": cached(results / "full.json", lambda: {"MB": folder_size(model) / 1e6} | score(full))
    }
    for size in sizes:
        rows[f"shrunk to {size} MB"] = cached(results / f"shrunk-{size}.json", partial(shrunk, size))
        cut = cut_table(full.model, size * 10**6)
        rows[f"table cut to {size} MB"] = {"MB": size} | cached(
            results / f"cut-{size}.json", partial(score, cut)
        )
    print_table(rows)
    _plot(rows, "SimLex" if english else "mean MRR", results / "sizes.svg")


def cut_table(model: Model, size: int) -> kerascomp.Embedder:
    """Return as many of the most frequent words as fit, if nothing but they and their vectors is counted.

    It pools texts with the full model's whitening, which is better than what so few words would give.
    """
    table = model.final_table
    rows = np.maximum.accumulate(table.rows) + 1
    sizes = np.cumsum([len(json.dumps(word)) for word in table.words]) + 4 * table.dimension * rows.astype(
        int
    )
    plain = replace(model, composer=None, retrofitters=(), retrofitted=None, lists=None, index=None)
    return kerascomp.Embedder(replace(plain, table=table.head(int(np.searchsorted(sizes, size)))))


def _shrink(model: Path, size: int, folder: Path) -> Scores:
    kerascomp.shrink(model, f"{size}MB").save(folder, overwrite=True)
    return {"CPU s": round(time.process_time()), "peak MB": peak_memory() // 10**6}


def _search(data: Path, full: kerascomp.Embedder, embedder: kerascomp.Embedder) -> Scores:
    """Every third query served to choose settings, and is left out."""
    scores, words = {}, set()
    for name in _SETS:
        catalogue = read_catalogue(data / "search" / name / "catalogue.tsv")
        pairs = catalogue.expected(read_pairs(data / "search" / name / "queries.tsv"))[0]
        expected = {query: ids for number, (query, ids) in enumerate(pairs.items()) if number % 3}
        items = Items.of(catalogue)
        cosines = cosine_scores(embedder.embed_texts, items, list(expected))
        scores[name] = summarise(ranks_by_score(cosines, items, expected, tie_seed=0))["mrr"]
        words.update(full.text_encoder.count([*catalogue.texts, *expected])[0])
    before, after = (unit(side.embed(sorted(words))) for side in (full, embedder))
    cosine = float(np.sum(before * after, axis=1)[before.any(axis=1)].mean())
    mean = float(np.mean(list(scores.values())))
    return {"words": len(embedder.words), **scores, "mean MRR": mean, "words' cosine": cosine}


def _similarity(data: Path, full: kerascomp.Embedder, embedder: kerascomp.Embedder) -> Scores:
    """All are scored on the pairs that the full model covers. A pair with a lost word has cosine 0."""
    scores: Scores = {"words": len(embedder.words)}
    for name in ("SimLex", "MEN"):
        first, second, ratings = zip(*Benchmarks.read(data).similarity[name], strict=True)
        covered = full.embed(first).any(axis=1) & full.embed(second).any(axis=1)
        cosines = np.sum(unit(embedder.embed(first)) * unit(embedder.embed(second)), axis=1)
        scores[name] = float(spearman(cosines[covered], np.array(ratings)[covered]))
    return scores


def _plot(rows: dict[str, Scores], measure: str, path: Path) -> None:
    axes = Figure((6, 3.4), layout="constrained").subplots()
    for start, label in (("shrunk", "shrink"), ("table", "most frequent words")):
        points = [(row["MB"], row[measure]) for name, row in rows.items() if name.startswith(start)]
        axes.plot(*zip(*points, strict=True), marker="o", label=label)
    full = rows["full model"]
    axes.axhline(full[measure], color="grey", linestyle=":", label=f"full model, {full['MB']:,.0f} MB")
    axes.set(xscale="log", xlabel="size in MB", ylabel=measure)
    axes.set_xticks(SIZES, map(str, SIZES))
    axes.legend(frameon=False)
    axes.figure.savefig(path, metadata={"Date": None})  # type: ignore[union-attr]


if __name__ == "__main__":
    main()
