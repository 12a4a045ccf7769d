"""The `index` command."""

from typing import Any

import click

import kerascomp
from kerascomp.cli import options
from kerascomp.errors import log
from kerascomp.io.outputs import check_output


@click.command()
@click.argument("source")
@click.argument("catalogue", type=options.FILE)
@options.model_output
@click.option("--id", metavar="COLUMN", help="The column of ids.")
@click.option(
    "--text", multiple=True, metavar="COLUMN", help="A column to search; the first is shown. May be repeated."
)
@click.option(
    "--names",
    multiple=True,
    metavar="COLUMN",
    help="Further names, one a line or separated by |. May be repeated.",
)
@click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="COLUMN",
    help="A column to store, for filters. May be repeated.",
)
@click.option(
    "--pairs", type=options.FILE, help="Queries with their right items: clicks, or corrected matches."
)
@click.option("--pairs-query", metavar="COLUMN", help="The pairs' column of queries.")
@click.option("--pairs-id", metavar="COLUMN", help="The pairs' column of ids or texts.")
@click.option(
    "--no-learning", is_flag=True, help="Do not train on shared ids and pairs; needs no TensorFlow."
)
@options.reading
@options.seed
@options.overwrite
def index(
    source: str,
    catalogue: str,
    output: str,
    pairs: str | None,
    no_learning: bool,
    overwrite: bool,
    **given: Any,
) -> None:
    """Prepare a catalogue for search.

    CATALOGUE has one text a line, or is a table in CSV, TSV, JSON or JSON Lines. Rows that share an id are
    names of one item, and the text vectors learn from them.
    """
    if not pairs and (given["pairs_query"] or given["pairs_id"]):
        raise click.UsageError("--pairs-query and --pairs-id need --pairs")
    check_output(output, overwrite=overwrite, inputs=[source, catalogue, pairs])
    embedder = kerascomp.build_index(source, catalogue, pairs, learn=not no_learning, **given)
    embedder.save(output, overwrite=overwrite)
    assert embedder.model.index
    data = embedder.model.index.record["data"]
    log.info(f"Wrote {output}, with {data['rows']:,} texts under {data['ids']:,} ids")
