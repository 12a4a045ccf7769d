"""Times `match` against `search`, and a query against an earlier release, and prints Markdown tables.

DATA and ENGLISH are as in `python -m training.search`. All times are CPU time, and nothing is learned.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import batched, cycle, islice
from pathlib import Path
from typing import Any

import click
import numpy as np

import kerascomp
from kerascomp.search.catalogue import read_catalogue
from kerascomp.search.items import Items
from training.recipes import print_table
from training.search.systems import SearchSet
from training.speed.search import write_titles

NAMES = ("amazon-google", "jobs-en")
TITLES = 30_000  # generated, since the sets have too few items to be searched through clusters
SHELVES = 10  # the filter keeps one item in so many
QUERIES, TURN = 300, 10  # in all, and before the other version's turn
REPEATS = 5  # of the queries, once their words are in the caches

# Runs under either version, and times each line's queries, one a call. A filter gets caches of its own.
_WORKER = """
import json, sys, time, kerascomp
rows, options = json.loads(input())
model = kerascomp.build_index(sys.argv[1], rows, learn=False, **options).model
embedders = [kerascomp.Embedder(model) for _ in range(2)]
for embedder in embedders:
    embedder.search("Gartenkühlschrankdeckel qwertzuiop")
for line in sys.stdin:
    queries, options = json.loads(line)
    start = time.process_time()
    for query in queries:
        embedders[bool(options)].search(query, **options)
    print(1000 * (time.process_time() - start) / len(queries), flush=True)
"""


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("english")
@click.option("--rows", default=100_000, show_default=True, help="Of the file to match; 0 skips that.")
@click.option(
    "--release",
    nargs=2,
    type=click.Path(exists=True, resolve_path=True),
    metavar="CHECKOUT MODEL",
    help="The release's code, and an English model that it has made. Both versions search with that.",
)
def main(data: Path, english: str, rows: int, release: tuple[str, str] | None) -> None:
    embedder = kerascomp.load(english)
    sets = {name: SearchSet(data / name, embedder) for name in NAMES}
    with tempfile.TemporaryDirectory() as scratch:
        if release:
            table: dict[str, dict[str, float]] = {}
            for name, searched in sets.items():
                table |= _queries(name, searched.items, list(searched.expected), *release)
            titles = Path(scratch, "titles.tsv")
            queries = write_titles(titles, kerascomp.load(release[1]).words, TITLES)
            table |= _queries(f"{TITLES:,} titles", Items.of(read_catalogue(titles)), queries, *release)
            print_table(table)
        if rows:
            print_table({f"{rows:,} rows": _files(sets[NAMES[0]], rows, Path(scratch))})


def _queries(name: str, items: Items, queries: list[str], checkout: str, model: str) -> dict[str, Any]:
    """The two versions take turns, so that a busy machine slows both alike."""
    turns = list(batched(queries[:QUERIES], TURN, strict=False))
    rows = [
        {"id": items.ids[owner], "text": text, "shelf": owner % SHELVES}
        for owner, text in zip(items.owners.tolist(), items.texts, strict=True)
    ]
    with (
        _worker(checkout, model, [rows, {}]) as theirs,
        _worker(Path(kerascomp.__file__).parents[1], model, [rows, {"fields": "shelf"}]) as ours,
    ):
        times = [
            (theirs([turn, {}]), ours([turn, {}]), ours([turn, {"where": {"shelf": 0}}]))
            for turn in turns * (1 + REPEATS)
        ]
    table = {}
    for caches, part in {
        "empty caches": times[: len(turns)],
        "words seen before": times[len(turns) :],
    }.items():
        old, new, filtered = np.mean(part, axis=0).tolist()
        columns = {"release, ms": old, "now, ms": new, "ratio": new / old, "with a filter": filtered / old}
        table[f"{name}, {caches}"] = columns
    return table


@contextmanager
def _worker(checkout: str | Path, model: str, task: Any) -> Iterator[Callable[[Any], float]]:
    command, pipe = [sys.executable, "-P", "-c", _WORKER, model], subprocess.PIPE
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, text=True) as process:

        def milliseconds(turn: Any) -> float:
            assert process.stdout
            print(json.dumps(turn), file=process.stdin, flush=True)
            return float(process.stdout.readline())

        print(json.dumps(task), file=process.stdin, flush=True)
        yield milliseconds


def _files(searched: SearchSet, rows: int, folder: Path) -> dict[str, float]:
    """The set's queries are repeated until they fill the rows, each time with a new order number."""
    model = folder / "model"
    texts = [f"A{row} {query}" for row, query in enumerate(islice(cycle(searched.expected), rows))]
    kerascomp.build_index(searched.embedder, searched.catalogue, learn=False).save(model)
    (folder / "texts.txt").write_text("\n".join(texts), "utf-8")

    def match(count: int) -> tuple[float, float]:
        with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([("number", "text"), *enumerate(texts[:count])])
        return _cost("match", model, folder / "rows.csv", "-o", folder / f"{count}.csv")

    (_, less), (matching, memory) = match(rows // 4), match(rows)
    searching, _ = _cost("search", model, "--queries", folder / "texts.txt", "-k", "1")
    times = {"search, s": searching, "match, s": matching, "ratio": matching / searching}
    return times | {"peak, MB": memory, "with a quarter of the rows": less}


def _cost(*arguments: str | Path) -> tuple[float, float]:
    """Return a command's CPU seconds, and its peak memory in MB as Linux counts it."""
    script = "import sys, time; from kerascomp import cli; from training.measuring import peak_memory; "
    script += "assert not cli.run(sys.argv[1:]); print(time.process_time(), peak_memory() / 1e6)"
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, check=True)
    seconds, megabytes = map(float, done.stdout.splitlines()[-1].split())
    return seconds, megabytes


if __name__ == "__main__":
    main()
