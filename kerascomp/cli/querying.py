"""What the commands that ask a model about words share."""

import os

import click

from kerascomp.embedder import Embedder
from kerascomp.errors import log
from kerascomp.io.lines import read_verbatim, read_words
from kerascomp.io.rows import ID_NAMES, TEXT_NAMES, joined_text, read_rows
from kerascomp.vectors.formats.foreign import marked_words


def read_queries(
    typed: tuple[str, ...], file: str | None, encoding: str, *, verbatim: bool = False
) -> list[str]:
    """Return the typed words, then the file's. `verbatim` gives one for each line that is not blank."""
    if not typed and not file:
        raise click.UsageError("give at least one WORD, or --words FILE")
    for word in typed:
        if word.encode(errors="replace").decode() != word:
            raise click.UsageError(
                f"{os.fsencode(word)!r} is not UTF-8; put it in a file for --words and --encoding"
            )
    read = read_verbatim if verbatim else read_words
    return [*typed, *(read(file, encoding) if file else ())]


def read_texts(file: str, encoding: str) -> tuple[list[str], list[str]]:
    """Return a file's lines, blank ones too, or its column `text`, and any column `id`."""
    rows = read_rows(file, ID_NAMES + TEXT_NAMES, encoding)
    if rows.header and len(rows.columns) == 1 and rows.header.number:  # a lone `Title` is a line like any
        return [""] * (rows.header.number - 1) + rows.columns + [row.cells[0] for row in rows], []
    columns = rows.text_columns(None, remedy="call it `text`")
    ids, table = (rows.find(["id"]) or rows.find(ID_NAMES))[:1], list(rows)
    return [joined_text(row, columns) for row in table], [joined_text(row, ids) for row in table if ids]


def suggest_compose(embedder: Embedder) -> None:
    """Say what would help with missing words."""
    if marked_words(embedder.model.table.words):
        log.info("Plain words are missing because the table's words carry a prefix or tag")
    elif not embedder.model.composer:
        log.info("These vectors have no composer; `kerascomp compose` trains one for missing words")
