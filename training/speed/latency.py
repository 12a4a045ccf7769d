"""The time for one word, and the peak memory of a process that serves words."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import kerascomp
from training.measuring import in_new_process, peak_memory
from training.speed.bench import Bench, Lines, Size
from training.speed.serving import open_savedmodel

_CALLS = 1000


def measure(bench: Bench, size: Size) -> Lines:
    folder, words = bench.folder(size), bench.table(size).words
    queries = {"known": words[:: len(words) // _CALLS][:_CALLS], "unknown": bench.unknown_compounds(_CALLS)}
    for name, opener, path in (
        ("Python", _open_python, folder),
        ("SavedModel", open_savedmodel, bench.exported(size, "savedmodel")),
        ("TFLite", _open_tflite, bench.exported(size, "tflite")),
    ):
        for kind, (median, slow, peak) in in_new_process(_latencies, opener, path, queries).items():
            work = f"one {kind} word, {len(words):,} in the table, {name}"
            times = f"median {median:7.3f} ms   99th percentile {slow:7.3f} ms"
            yield f"{work:<60} {times}   peak {peak / 1e6:,.0f} MB"


def _latencies(opener: Callable, path: Path, queries: dict[str, list[str]]) -> dict[str, tuple[float, ...]]:
    embed, results = opener(path), {}
    for kind, words in queries.items():
        embed(words[:1])  # loads and traces what this kind of word needs
        milliseconds = []
        for word in words:
            start = time.perf_counter()
            embed([word])
            milliseconds.append(1000 * (time.perf_counter() - start))
        results[kind] = (*np.percentile(milliseconds, [50, 99]), peak_memory())
    return results


def _open_python(folder: Path) -> Callable:
    return kerascomp.load(folder).embed


def _open_tflite(folder: Path) -> Callable:
    from kerascomp.exporters.tflite_caller import Caller

    return Caller(folder / "model.tflite").embed
