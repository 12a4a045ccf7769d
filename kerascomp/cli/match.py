"""The `match` command."""

import csv
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import kerascomp
from kerascomp.cli import options
from kerascomp.cli.search import min_confidence_option
from kerascomp.errors import log
from kerascomp.io.delimited import as_inert
from kerascomp.io.outputs import check_output, replacing
from kerascomp.io.rows import cell_text

if TYPE_CHECKING:
    from kerascomp.search.matching import Matching


@click.command()
@click.argument("model")
@click.argument("file", type=options.FILE)
@click.option("-o", "--output", required=True, metavar="FILE.csv", help="The table to write.")
@click.option("--text", multiple=True, metavar="COLUMN", help="A column to search for. May be repeated.")
@click.option(
    "--same",
    multiple=True,
    metavar="COLUMN",
    help="A column in which row and item must agree. May be repeated.",
)
@min_confidence_option
@click.option("-k", type=click.IntRange(1, 10**7), default=1, metavar="N", help="Hits a row.  [default: 1]")
@options.reading
@options.overwrite
def match(
    model: str,
    file: str,
    output: str,
    text: tuple[str, ...],
    same: tuple[str, ...],
    min_confidence: float,
    k: int,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Link each row of a table to an item of an indexed model's catalogue.

    The output has FILE's rows and columns, and match_query, match_id, match_name and match_confidence.
    Once corrected, it serves as `index --pairs`.
    """
    from tqdm import tqdm

    from kerascomp.search.matching import Matching

    check_output(output, overwrite=overwrite, inputs=[model, file])
    matching = Matching.open(file, reading["encoding"], text, same)
    searcher = kerascomp.load(model, **reading).searcher
    with (
        replacing(output, overwrite=overwrite) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace", newline="") as stream,
    ):
        writer = csv.writer(stream, delimiter="\t" if output.lower().endswith(".tsv") else ",")
        writer.writerow(map(as_inert, matching.columns))
        for cells in tqdm(matching.run(searcher, k, min_confidence), "match", unit=" rows", disable=None):
            writer.writerow([as_inert(cell if isinstance(cell, str) else cell_text(cell)) for cell in cells])
    searched = ", ".join(matching.rows.columns[place] for place in matching.texts)
    log.info("\n".join([f"Wrote {output}, matched by {searched}", *_summary(matching)]))


def _summary(matching: Matching) -> Iterator[str]:
    total, upper = sum(matching.matched.values()) + matching.unmatched, 1.0
    counts = {}
    for level, count in matching.matched.items():
        counts[f"confidence {level:.1f} to {upper:.1f}"], upper = count, level
    for name, count in (counts | {"not matched": matching.unmatched}).items():
        yield f"  {name:21}{count:>11,} rows{count / max(total, 1):6.0%}"
