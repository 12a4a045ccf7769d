"""The `similar` command."""

from collections.abc import Iterator
from typing import Any

import click

from kerascomp.cli import options
from kerascomp.cli.printing import write_json, write_lines
from kerascomp.cli.querying import read_queries, suggest_compose
from kerascomp.embedder import Embedder, load
from kerascomp.errors import KerascompError
from kerascomp.io.lines import read_words
from kerascomp.vectors.neighbours import Neighbours, catalogue_neighbours, query_batches

Answer = tuple[str, str, list[str], Neighbours]  # a query, its source, its parts and its neighbours


@click.command()
@click.argument("source")
@options.queries
@click.option(
    "--among",
    type=options.FILE,
    help="Compare text vectors with this list, one word or title a line. Queries may be whole texts.",
)
@click.option(
    "-k",
    type=click.IntRange(1, 1_000_000_000),
    default=10,
    metavar="N",
    help="Neighbours for each word.  [default: 10]",
)
@options.as_json
@options.reading
def similar(
    source: str,
    typed: tuple[str, ...],
    words: str | None,
    among: str | None,
    k: int,
    as_json: bool,
    **reading: Any,
) -> None:
    """Show each word's parts and nearest neighbours."""
    if words == among == "-":
        raise click.UsageError("only one of --words and --among can be standard input")
    queries = read_queries(typed, words, reading["encoding"], verbatim=as_json)
    catalogue = read_words(among, reading["encoding"]) if among else None
    if catalogue == []:
        raise KerascompError(f"{among}: the catalogue is empty")
    embedder = load(source, **reading)
    is_any_missing = False
    for word, origin, parts, near in (
        _among(embedder, queries, catalogue, k) if catalogue else _in_table(embedder, queries, k)
    ):
        is_any_missing |= origin == "missing"
        if as_json:
            listed = [{"word": neighbour, "cosine": round(cosine, 6)} for neighbour, cosine in near]
            write_json([{"word": word, "source": origin, "parts": parts, "neighbours": listed}])
        else:
            write_lines(_neighbour_lines(word, origin, parts, near))
    if is_any_missing:
        suggest_compose(embedder)


def _in_table(embedder: Embedder, queries: list[str], k: int) -> Iterator[Answer]:
    for batch in query_batches(len(queries), min(k, embedder.model.table.row_count)):
        words = queries[batch]
        found = embedder.lookup(words)
        yield from zip(words, found.sources, found.parts, embedder.most_similar(words, k), strict=True)


def _among(embedder: Embedder, queries: list[str], catalogue: list[str], k: int) -> Iterator[Answer]:
    """Answer by text vectors. Only a query that is read as that very word has a word's source."""
    items, fold = list(dict.fromkeys(catalogue)), embedder.model.vocabulary.fold
    vectors, found = embedder.embed_texts(queries), embedder.lookup(queries)
    neighbours = catalogue_neighbours(items, embedder.embed_texts(items), vectors, k)
    for query, vector, origin, parts, near in zip(
        queries, vectors, found.sources, found.parts, neighbours, strict=True
    ):
        if not vector.any():
            origin, parts = "missing", []
        elif origin == "missing" or list(map(fold, embedder.text_encoder.cut(query))) != [fold(query)]:
            origin, parts = "text", []
        yield query, origin, parts, near


def _neighbour_lines(word: str, source: str, parts: list[str], neighbours: Neighbours) -> Iterator[str]:
    yield f"{word} ({source}: {' + '.join(parts)})" if parts not in ([], [word]) else f"{word} ({source})"
    yield from (f"  {cosine:.3f}  {neighbour}" for neighbour, cosine in neighbours)
