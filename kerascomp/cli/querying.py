"""The commands that ask a model about words: embed and similar."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, BinaryIO

import click
import numpy as np

from kerascomp.cli import options
from kerascomp.cli.printing import write_json, write_lines
from kerascomp.embedder import BATCH, Embedder, load
from kerascomp.errors import KerascompError, log
from kerascomp.lists import read_lines, read_words
from kerascomp.outputs import check_output, replacing


@click.command()
@click.argument("source")
@options.queries
@click.option("--texts", type=options.FILE, help="One query or title a line, for one vector each.")
@options.as_json
@click.option("-o", "--output", metavar="FILE", help="Write to this file instead of standard output.")
@options.reading
@options.overwrite
def embed(
    source: str,
    typed: tuple[str, ...],
    words: str | None,
    texts: str | None,
    as_json: bool,
    output: str | None,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Print vectors for words or texts.

    The output is word2vec text, which leaves out repeats and missing words. --json answers for every
    word in order, with its source (known, composed, spelled or missing) and its parts.
    """
    if texts and (typed or words):
        raise click.UsageError("--texts cannot be combined with words")
    if output in ("-", "/dev/stdout"):
        output = None
    if output:
        check_output(output, overwrite=overwrite, inputs=[source, *filter(None, [words, texts])])
    asked = read_lines(texts, reading["encoding"]) if texts else _queries(typed, words, reading["encoding"])
    embedder = load(source, **reading)
    with ExitStack() as stack:
        stream: BinaryIO = sys.stdout.buffer
        if output:
            stream = stack.enter_context(
                stack.enter_context(replacing(output, overwrite=overwrite)).open("wb")
            )
        if as_json:
            write_json(_text_objects(embedder, asked) if texts else _word_objects(embedder, asked), stream)
        else:
            _write_word2vec(embedder, list(dict.fromkeys(asked)), bool(texts), stream)


def _word_objects(embedder: Embedder, words: list[str]) -> Iterator[dict[str, Any]]:
    for start in range(0, len(words), BATCH):
        batch = words[start : start + BATCH]
        found = embedder.lookup(batch)
        for word, source, parts, vector in zip(batch, found.sources, found.parts, found.vectors, strict=True):
            values = None if source == "missing" else vector
            yield {"word": word, "source": source, "parts": parts, "vector": values}


def _text_objects(embedder: Embedder, texts: list[str]) -> Iterator[dict[str, Any]]:
    for start in range(0, len(texts), BATCH):
        batch = texts[start : start + BATCH]
        for text, vector in zip(batch, embedder.embed_texts(batch), strict=True):
            yield {"text": text, "vector": vector if vector.any() else None}


def _write_word2vec(embedder: Embedder, asked: list[str], are_texts: bool, stream: BinaryIO) -> None:
    from kerascomp.vectors.table import Table
    from kerascomp.vectors.writers import write_text

    vectors = embedder.embed_texts(asked) if are_texts else embedder.embed(asked)
    present = np.asarray(vectors.any(1))
    if not are_texts:
        present |= embedder.model.vocabulary.find(asked) >= 0  # a table's zero vector is not a missing one
    table = Table.of(asked, vectors)
    if not present.all():
        missing = [asked[index] for index in (~present).nonzero()[0]]
        shown = ", ".join(f"{word!r:.40}" for word in missing[:5]) + ", ..." * (len(missing) > 5)
        log.warning("Left out %d of %d, which have no vector: %s", len(missing), len(asked), shown)
        _suggest_compose(embedder)
        table = table.select(present.nonzero()[0])
    write_text(table, stream)


@click.command()
@click.argument("source")
@options.queries
@click.option(
    "--among",
    type=options.FILE,
    help="Search this catalogue, one word or title a line. Queries may then be whole texts.",
)
@click.option(
    "-k", type=click.IntRange(1), default=10, metavar="N", help="Neighbours for each word.  [default: 10]"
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
    queries = _queries(typed, words, reading["encoding"])
    catalogue = read_words(among, reading["encoding"]) if among else None
    if catalogue == []:
        raise KerascompError(f"{among}: the catalogue is empty")
    embedder = load(source, **reading)
    found, neighbours = embedder.lookup(queries), embedder.most_similar(queries, k, among=catalogue)
    results: list[dict[str, Any]] = []
    for word, origin, parts, near in zip(queries, found.sources, found.parts, neighbours, strict=True):
        if among and (origin == "missing" or len(word.split()) > 1):
            origin, parts = "text" if near else "missing", []
        listed = [{"word": neighbour, "cosine": round(cosine, 6)} for neighbour, cosine in near]
        results.append({"word": word, "source": origin, "parts": parts, "neighbours": listed})
    if as_json:
        write_json(results)
    else:
        write_lines(line for result in results for line in _neighbour_lines(**result))
    if any(result["source"] == "missing" for result in results):
        _suggest_compose(embedder)


def _neighbour_lines(
    word: str, source: str, parts: list[str], neighbours: list[dict[str, Any]]
) -> Iterator[str]:
    yield f"{word} ({source}: {' + '.join(parts)})" if parts not in ([], [word]) else f"{word} ({source})"
    yield from (f"  {neighbour['cosine']:.3f}  {neighbour['word']}" for neighbour in neighbours)


def _queries(typed: tuple[str, ...], file: str | None, encoding: str) -> list[str]:
    if not typed and not file:
        raise click.UsageError("give at least one WORD, or --words FILE")
    for word in typed:
        if word.encode(errors="replace").decode() != word:
            raise click.UsageError(
                f"{os.fsencode(word)!r} is not UTF-8; put it in a file for --words and --encoding"
            )
    return [*typed, *(read_words(file, encoding) if file else ())]


def _suggest_compose(embedder: Embedder) -> None:
    if not embedder.model.composer:
        log.info("These vectors have no composer; `kerascomp compose` trains one for missing words")
