"""The commands that measure and describe: evaluate and info."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

import kerascomp
from kerascomp.cli import options
from kerascomp.cli.printing import columns, write_json, write_lines
from kerascomp.errors import KerascompError, log
from kerascomp.evaluation.results import Result, cell, score_rows
from kerascomp.lists import read_words
from kerascomp.outputs import check_output, replacing

_MISSES = 20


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
@click.option("--retrieval", type=options.FILE, help="Queries, each with an item that it should find.")
@click.option(
    "--among", type=options.FILE, help="The whole catalogue, for --retrieval.  [default: the expected items]"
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
        check_output(report, overwrite=overwrite, inputs=[*sources, *files, *filter(None, [among])])
    catalogue = read_words(among, given["encoding"]) if among else ()
    results = kerascomp.evaluate({source: source for source in sources}, among=catalogue, **given)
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


@click.command()
@click.argument("source")
@click.option(
    "--words", type=options.FILE, help="A query log, to see how much of it has vectors; - is standard input."
)
@options.as_json
@options.reading
def info(source: str, words: str | None, as_json: bool, **reading: Any) -> None:
    """Show a source's size, fingerprint, methods and scores."""
    from kerascomp.folder import describe

    queries = read_words(words, reading["encoding"]) if words else []
    if words and not queries:
        raise KerascompError(f"{words}: holds no words")
    embedder = kerascomp.load(source, **reading)
    facts = describe(embedder.model)
    if queries:
        counts = embedder.coverage(queries)
        facts |= {"coverage": _shares(counts), "misses": dict(counts["missing"].most_common(_MISSES))}
    if as_json:
        write_json([facts])
    else:
        write_lines(_info_lines(**facts))


def _shares(counts: dict[str, Counter[str]]) -> dict[str, dict[str, float]]:
    total = sum(words.total() for words in counts.values()) or 1
    return {
        source: {"share": words.total() / total, "count": words.total(), "distinct": len(words)}
        for source, words in counts.items()
    }


def _info_lines(
    composer: dict[str, Any] | None,
    retrofitters: list[dict[str, Any]],
    coverage: dict[str, Any] | None = None,
    misses: dict[str, int] | None = None,
    **facts: Any,
) -> Iterator[str]:
    yield from (f"{name:<13}{cell(value)}" for name, value in facts.items())
    for role, steps in (("composer", [composer] if composer else []), ("retrofitter", retrofitters)):
        if not steps:
            yield f"{role:<13}none"
        for step in steps:
            yield f"{role:<13}{step['method']}"
            yield from (f"  {name}: {cell(value)}" for name, value in step.get("data", {}).items())
            if step.get("scores"):
                yield from columns(score_rows(step["scores"]))
    if coverage:
        yield "coverage"
        yield from columns(score_rows(coverage))
    if misses:
        yield "most frequent misses"
        yield from columns([[word, cell(count)] for word, count in misses.items()])
