"""Turns whatever the user names as a source into a table."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from kerascomp.errors import KerascompError, log
from kerascomp.io import hub
from kerascomp.vectors.formats import spacy_pipeline as pipelines
from kerascomp.vectors.formats.builder import TableBuilder, rows_from
from kerascomp.vectors.formats.detection import read_file
from kerascomp.vectors.formats.foreign import WHAT_IS_READ, foreign_folder, marked_words
from kerascomp.vectors.languages import Language, language_codes
from kerascomp.vectors.ranks import in_rank_order
from kerascomp.vectors.samples import read_sample
from kerascomp.vectors.table import Table

_BLOCK = 4096


def read_table(
    source: Any, *, limit: int | None = None, encoding: str = "utf-8", language: Language = None
) -> Table:
    """Return the table alone of `read_source`.

    Example:
        >>> read_table((["the", "sofa"], [[1, 0], [0, 1]]), limit=1).words
        ['the']
    """
    return read_source(source, limit=limit, encoding=encoding, language=language)[0]


def read_source(
    source: Any, *, limit: int | None = None, encoding: str = "utf-8", language: Language = None
) -> tuple[Table, tuple[str, ...]]:
    """Read a source's words and vectors, most frequent first.

    Args:
        source: A vector file, a spaCy pipeline (a folder or an installed name), `hf:OWNER/NAME`,
            `sample:de`, `sample:en`, gensim's `KeyedVectors`, or a pair of words and an array.
        limit: How many of the most frequent words to keep.
        encoding: Of a file's words.
        language: Chooses the word list for floret vectors, and for a table that is not in order of frequency.

    Returns:
        The table and its languages: those named, or else a spaCy pipeline's own, or else none.
    """
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the vectors"
    languages = language_codes(language)
    if isinstance(source, Table):
        table = source
    elif name.startswith("sample:"):
        table = read_sample(name.removeprefix("sample:"))
    else:
        if not isinstance(source, str | os.PathLike):
            table = _read_object(source, limit)
        elif vocab := _find_pipeline(name):
            table, languages = pipelines.read_pipeline(name, vocab, limit, languages)
        else:
            table = read_file(name, limit, encoding)
        table = in_rank_order(table, name, languages)
        if cause := marked_words(table.words):
            log.warning(f"{name}: {cause}")
    return table.head(limit) if limit and limit < len(table.words) else table, languages


def _find_pipeline(name: str) -> Path | None:
    """Return the `vocab` folder of the spaCy pipeline with this name, or None if it names a file."""
    if name.startswith(hub.PREFIX):
        return hub.download_pipeline(name)
    if os.path.isdir(name):
        if vocab := pipelines.find_vocab(Path(name)):
            return vocab
        if foreign_folder(Path(name)):
            raise KerascompError(
                f"{name}: not a table of word vectors, but a model2vec or transformer model; {WHAT_IS_READ}"
            )
        raise KerascompError(f"{name}: the folder is neither a model nor a spaCy pipeline with vectors")
    if os.path.exists(name) or name == "-":
        return None
    if vocab := pipelines.find_installed(name):
        return vocab
    raise KerascompError(
        f"{name}: no such file, folder or installed spaCy pipeline{pipelines.download_advice(name)}"
    )


def _read_object(source: Any, limit: int | None) -> Table:
    if hasattr(source, "index_to_key"):
        return _read_array("the KeyedVectors", map(str, source.index_to_key), source.vectors, limit)
    if isinstance(source, tuple | list) and len(source) == 2 and isinstance(source[0], Iterable):
        return _read_array("the array", source[0], source[1], limit)
    raise KerascompError(
        f"cannot read vectors from a {type(source).__name__}; pass a path, KeyedVectors or (words, array)"
    )


def _read_array(name: str, given: Iterable[str], array: Any, limit: int | None) -> Table:
    """Copy the vectors, so that later changes to the caller's array do not reach the table."""
    words = list(given)
    if isinstance(given, str | set) or not all(isinstance(word, str) for word in words):
        raise KerascompError(f"{name}: its words must be a sequence of strings")
    try:
        vectors = np.asarray(array)
    except ValueError:
        raise KerascompError(f"{name}: its rows differ in length") from None
    if vectors.ndim != 2 or len(vectors) != len(words) or vectors.dtype.kind not in "fiu":
        raise KerascompError(
            f"{name}: expected numbers in {len(words):,} rows, not {vectors.dtype} {vectors.shape}"
        )
    builder = TableBuilder(name, vectors.shape[1], count=len(words), limit=limit)
    while builder.wanted and (start := builder.rows_seen) < len(words):
        batch = slice(start, start + min(_BLOCK, builder.wanted))
        builder.add(list(map(str, words[batch])), vectors[batch], rows_from(start))
    return builder.finish()
