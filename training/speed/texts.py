"""Vectors for a search set's real queries and titles, through each interface.

TFLite is compared with a transformer, the SavedModel with stock Keras, and Python with model2vec.
"""

import csv
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

import kerascomp
from kerascomp.exporters.tflite_caller import Caller
from training.measuring import Cost, typical_cost
from training.speed import peers
from training.speed.bench import Bench, Lines, Size, require, versus
from training.speed.peers import Embed
from training.speed.serving import open_savedmodel

_QUERIES = 300  # of each kind, at most
_CALL, _CALLS = 256, 3  # titles in a call, and such calls
_TURNS = 20  # the two sides take turns, so that a change in the machine's load reaches both
_PEER_COMMAND = """
import sys, numpy, model2vec
texts = open(sys.argv[2], encoding="utf-8").read().splitlines()
numpy.save(sys.argv[3], model2vec.StaticModel.from_pretrained(sys.argv[1]).encode(texts))
"""


def measure(bench: Bench, size: Size) -> Lines:
    if size == "small":
        return  # a real set has one size
    embedder, stock = bench.embedder, bench.scratch / "stock"
    peers.write_stock_keras(embedder.words, embedder.dimension, stock)
    tflite = Caller(bench.exported(size, "tflite") / "model.tflite").embed_texts
    savedmodel = open_savedmodel(bench.exported(size, "savedmodel"), "texts")
    exports = [
        ("TFLite", tflite, "MiniLM in int8", peers.minilm(), (10, 3, 40)),
        ("SavedModel", savedmodel, "stock Keras", open_savedmodel(stock, "texts"), (0.5, 0.2, 0.25)),
    ]
    for name in bench.sets:
        titles = read_column(bench.data_file("search", name, "catalogue.tsv"), "text")
        queries = dict.fromkeys(read_column(bench.data_file("search", name, "queries.tsv"), "query"))
        known, others = split_by_coverage(embedder, list(queries))
        yield f"{name}: {len(known) / len(queries):.0%} of {len(queries):,} queries have only known words"
        starts = np.linspace(0, max(len(titles) - _CALL, 0), _CALLS, dtype=int)
        works = {
            "a query of known words": [[query] for query in _spread(known)],
            "another query": [[query] for query in _spread(others)],
            f"{_CALL} titles": [titles[start : start + _CALL] for start in starts],
        }
        sample = titles[:_CALL]
        for interface, ours, peer, theirs, targets in exports:
            require(np.allclose(ours(sample), embedder.embed_texts(sample), atol=1e-3), "an export's vectors")
            for (work, calls), target in zip(works.items(), targets, strict=True):
                for call in calls:  # exports remember nothing, but their mapped rows must be in memory
                    ours(call)
                yield versus(f"{name}, {work}, {interface}", peer, *median_costs(calls, ours, theirs), target)
        yield from _python(bench, name, titles, works["a query of known words"] + works["another query"])


def _python(bench: Bench, name: str, titles: list[str], queries: list[list[str]]) -> Lines:
    embedder = bench.embedder
    peer = peers.model2vec(embedder.dimension, english=not name.endswith("-de"))
    require(peer.encode(titles).shape == embedder.embed_texts(titles).shape, "the shape of the result")
    again, theirs = median_costs([titles] * _TURNS, embedder.embed_texts, peer.encode)
    work = f"{name}, {len(titles):,} titles"
    ours = typical_cost(lambda opened: opened.embed_texts(titles), partial(kerascomp.load, bench.model))
    yield versus(f"{work}, first pass after load", "model2vec", ours, theirs, 0.2)
    yield versus(f"{work}, words seen before", "model2vec", again, theirs, 1.2)
    embedder.embed_texts([query for (query,) in queries])
    costs = median_costs(queries, embedder.embed_texts, peer.encode)
    yield versus(f"{name}, a query of words seen before, Python", "model2vec", *costs, None)

    file, result, folder = (bench.scratch / each for each in ("titles.txt", "titles.npy", "model2vec"))
    file.write_text("\n".join(" ".join(title.split()) for title in titles), "utf-8")
    peer.save_pretrained(folder)
    commands: list[list] = [
        ["-m", "kerascomp", "embed", bench.model, "--texts", file, "-o", result, "--overwrite"],
        ["-c", _PEER_COMMAND, folder, file, result.with_stem("theirs")],
    ]
    run = partial(subprocess.run, check=True, capture_output=True)
    ours, theirs = (typical_cost(partial(run, [sys.executable, *command])) for command in commands)
    yield versus(f"{work}, a whole process", "model2vec", ours, theirs, None)


def read_column(path: Path, column: str) -> list[str]:
    with path.open(encoding="utf-8", newline="") as file:
        return [row[column] for row in csv.DictReader(file, delimiter="\t")]


def split_by_coverage(embedder: kerascomp.Embedder, queries: list[str]) -> tuple[list[str], list[str]]:
    """Return the queries all of whose words the table has, and the others."""
    lacking = {
        query: embedder.model.vocabulary.lacking(embedder.text_encoder.cut(query)) for query in queries
    }
    return [query for query in queries if not lacking[query]], [query for query in queries if lacking[query]]


def median_costs(calls: Sequence[list[str]], ours: Embed, theirs: Embed) -> tuple[Cost, Cost]:
    """Return each side's median time for one of these calls, each of which it answers once."""
    times: dict[Embed, list[tuple[float, float]]] = {ours: [], theirs: []}
    for turn in range(min(_TURNS, len(calls))):
        for embed, taken in times.items():
            embed(calls[turn - 1][:1])  # the other side has emptied the processor's caches
            for call in calls[turn::_TURNS]:
                start, cpu = time.perf_counter(), time.process_time()
                embed(call)
                taken.append((time.perf_counter() - start, time.process_time() - cpu))
    medians = [np.median(taken, axis=0) for taken in times.values()]
    first, second = (Cost(seconds, cpu_seconds, peak=0) for seconds, cpu_seconds in medians)
    return first, second


def _spread(queries: list[str]) -> list[str]:
    return queries[:: len(queries) // _QUERIES + 1]
