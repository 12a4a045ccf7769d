"""The `evaluate` command."""

from collections.abc import Iterator
from typing import Any

import click

import kerascomp
from kerascomp.cli import options
from kerascomp.cli.printing import columns, write_json, write_lines
from kerascomp.errors import log
from kerascomp.evaluation.results import Result, score_rows
from kerascomp.io.outputs import check_output, replacing


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "--similarity", multiple=True, type=options.FILE, help="Word pairs with ratings. May be repeated."
)
@click.option(
    "--entailment",
    multiple=True,
    type=click.Path(exists=True),
    help="Word pairs with true or false, or a folder of train and test files. May be repeated.",
)
@click.option("--compounds", type=options.FILE, help="Compounds and their two parts.")
@click.option(
    "--retrieval", type=options.FILE, help="Queries, each with an id or a text that it should find, or none."
)
@click.option(
    "--among",
    type=options.FILE,
    help="The whole catalogue, for --retrieval.  [default: the index, or the expected texts]",
)
@options.as_json
@click.option("-o", "--report", metavar="FILE", help="Also write the results, with plots, as one HTML file.")
@options.reading
@options.seed
@options.overwrite
def evaluate(
    sources: tuple[str, ...],
    among: str | None,
    as_json: bool,
    report: str | None,
    overwrite: bool,
    **given: Any,
) -> None:
    """Score one or more sources side by side."""
    files = [
        *given["similarity"],
        *given["entailment"],
        *filter(None, [given["compounds"], given["retrieval"]]),
    ]
    if not files:
        raise click.UsageError("give at least one of --similarity, --entailment, --compounds and --retrieval")
    if among and not given["retrieval"]:
        raise click.UsageError("--among needs --retrieval")
    if report:
        check_output(report, overwrite=overwrite, inputs=[*sources, *files, among])
    results = kerascomp.evaluate({source: source for source in sources}, among=among, **given)
    if as_json:
        write_json(entry for result in results for entry in _result_objects(result))
    else:
        write_lines(line for result in results for line in _result_lines(result))
    if report:
        from kerascomp.evaluation.report import evaluation_report

        with replacing(report, overwrite=overwrite) as temporary:
            temporary.write_text(evaluation_report(results), "utf-8", errors="replace")
        log.info("Wrote %s", report)


def _result_objects(result: Result) -> Iterator[dict[str, Any]]:
    heading = {"task": result.task, "data": result.data}
    yield from (heading | {"source": source, **scores} for source, scores in result.scores.items())
    yield from (heading | test for test in result.tests)


def _result_lines(result: Result) -> Iterator[str]:
    yield f"{result.task}: {result.data}"
    yield from columns(score_rows(result.scores))
    yield from (f"  {line}" for line in result.test_lines())
