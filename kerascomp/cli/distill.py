"""The `distill` command."""

import os
import sys
from pathlib import Path
from typing import Any

import click

import kerascomp
from kerascomp.cli import options
from kerascomp.cli.printing import columns, write_lines
from kerascomp.errors import log
from kerascomp.io.outputs import check_output


@click.command()
@click.argument("teacher")
@click.option(
    "--language", "languages", multiple=True, metavar="CODE", help="A language, such as en; once for each."
)
@click.option(
    "--texts",
    type=options.FILE,
    multiple=True,
    help="Texts like those you will embed, one a line or in the column text; may be repeated.",
)
@click.option("--from", "start", metavar="MODEL", help="A model from this teacher, to adapt to the texts.")
@options.model_output
@click.option(
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help="The frequent words of each language.  [default: 80,000, or 50,000 for each of several]",
)
@options.encoding
@options.seed
@options.overwrite
def distill(teacher: str, texts: tuple[str, ...], output: str, overwrite: bool, **given: Any) -> None:
    """Make a model that imitates a sentence transformer.

    TEACHER is a sentence-transformers folder or hub name, such as sentence-transformers/all-MiniLM-L6-v2.
    """
    from kerascomp.evaluation.results import score_rows

    if not sys.stderr.isatty():  # as with our own bars, which a log file does not want
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    check_output(output, overwrite=overwrite, inputs=[teacher, given["start"], *texts])
    embedder = kerascomp.distill(teacher, texts=list(map(Path, texts)), **given)
    embedder.save(output, overwrite=overwrite)
    assert embedder.model.distillation
    if scores := embedder.model.distillation.record["scores"]:
        write_lines(["Mean cosine to the teacher", *columns(score_rows(scores))])
    else:
        log.info(
            "There are too few texts to hold any out, so the agreement with the teacher is not measured."
        )
    log.info(f"Wrote {output}, with {len(embedder.model.table.words):,} words; its report.html shows more")
