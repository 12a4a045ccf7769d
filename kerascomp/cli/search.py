"""The `search` command."""

from collections.abc import Iterator
from typing import Any

import click

import kerascomp
from kerascomp.cli import options
from kerascomp.cli.printing import write_json, write_lines
from kerascomp.cli.querying import read_queries

_LONGEST = 200  # characters of a text that are shown

min_confidence_option = click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="P",
    help="Accept only hits that are right with at least this probability.  [default: 0]",
)


def _filter(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for given in values:
        column, sign, value = given.partition("=")
        if not (column and sign):
            raise click.BadParameter(f"expected {option.metavar}, not {given!r}")
        where.setdefault(column, []).append(value)
    return where


@click.command()
@click.argument("model")
@click.argument("typed", nargs=-1, metavar="[QUERY]...")
@click.option("--queries", "file", type=options.FILE, help="One query a line; - is standard input.")
@click.option(
    "-k", type=click.IntRange(1, 10**7), default=10, metavar="N", help="Hits a query.  [default: 10]"
)
@click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    callback=_filter,
    help="Search only items with this value in a stored field. Several for one column are alternatives.",
)
@min_confidence_option
@click.option("--explain", is_flag=True, help="Show how each word was read, its weight, and what it matched.")
@options.as_json
@options.reading
def search(
    model: str,
    typed: tuple[str, ...],
    file: str | None,
    k: int,
    where: dict[str, list[str]],
    min_confidence: float,
    explain: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Search an indexed model's catalogue, by keywords and by meaning."""
    if not typed and not file:
        raise click.UsageError("give at least one QUERY, or --queries FILE")
    queries = read_queries(typed, file, reading["encoding"], verbatim=True)
    searcher = kerascomp.load(model, **reading).searcher
    if explain:
        from kerascomp.search import explaining

        answers = explaining.explain(searcher, queries, k, where, min_confidence)
    else:
        found = zip(queries, searcher.search(queries, k, where, min_confidence), strict=True)
        answers = ({"query": query, "hits": [hit.as_dict() for hit in hits]} for query, hits in found)
    if as_json:
        write_json(answers)
    else:
        write_lines(line for answer in answers for line in _lines(answer))


def _lines(answer: dict[str, Any]) -> Iterator[str]:
    yield answer["query"] + ("" if answer["hits"] else " (no hits)")
    for word in answer.get("words", ()):
        source = f"{word['source']}: {' + '.join(word['parts'])}" if word["parts"] else word["source"]
        also = f"; also {', '.join(word['also'])}" if word["also"] else ""
        yield f"  {word['word']} ({source}{also}), weight {word['weight']:.2f}"
    for hit in answer["hits"]:
        text = _shortened(hit["text"]) + f" → {_shortened(hit['name'])}" * (hit["name"] != hit["text"])
        notes = [f"[{hit['id']}]"] * (hit["id"] != hit["name"])
        notes += [f"{column}={_shortened(value)}" for column, value in hit["fields"].items()]
        yield "  ".join([f"  {hit['score']:.3f}", text, *notes, f"(confidence {hit['confidence']:.2f})"])
        if "evidence" in hit:
            evidence = " + ".join(f"{name} {share:.3f}" for name, share in hit["evidence"].items())
            matches = [f"{word} → {', '.join(found)}" for word, found in hit["matched"].items()]
            yield f"         {'; '.join([evidence, *matches])}"


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST else f"{line[: _LONGEST - 1]}…"
