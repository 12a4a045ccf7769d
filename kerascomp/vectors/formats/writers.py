"""Writes word2vec's text and binary formats, so that every float32 comes back exactly."""

import re
from collections.abc import Iterator
from itertools import chain, count
from typing import BinaryIO

import numpy as np
import orjson

from kerascomp.errors import log
from kerascomp.vectors.table import Table

_VALUES_PER_BLOCK = 1 << 16
_SEPARATORS = re.compile("[ \t\r\n]|\\A\\Z")
# Readers parse by way of float64 and so round twice, which turns this value's shortest form into the next.
_ROUNDS_TWICE = np.float32(7.0385307e-26)


def write_text(table: Table, stream: BinaryIO) -> None:
    """Write a header and a line for each word, in the order of the table's source."""
    for words, vectors in _blocks(table, stream):
        # orjson prints each value's shortest exact form, many times faster than Python does.
        values = orjson.dumps(vectors, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].replace(b",", b" ")
        if (np.abs(vectors) == _ROUNDS_TWICE).any():
            values = values.replace(b"7.038531e-26", b"7.0385307e-26")
        stream.write(b"".join(map(b"%b %b\n".__mod__, zip(words, values.split(b"] ["), strict=True))))


def write_binary(table: Table, stream: BinaryIO) -> None:
    """Write a header and a record for each word, in the order of the table's source."""
    for words, vectors in _blocks(table, stream):
        rows = map(np.ndarray.tobytes, vectors.astype("<f4", copy=False))
        stream.write(b"".join(map(b"%b %b\n".__mod__, zip(words, rows, strict=True))))


def _blocks(table: Table, stream: BinaryIO) -> Iterator[tuple[list[bytes], np.ndarray]]:
    """Write the header, then yield the rows to write."""
    words, rows = writable_words(table.source_words()), table.rows[table.source_indices()]
    stream.write(b"%d %d\n" % (len(words), table.dimension))
    size = max(_VALUES_PER_BLOCK // table.dimension, 1)
    for start in range(0, len(words), size):
        encoded = [word.encode(errors="backslashreplace") for word in words[start : start + size]]
        yield encoded, np.ascontiguousarray(table.take(rows[start : start + size]), np.float32)


def writable_words(words: list[str]) -> list[str]:
    """Rename words with white space, which neither format holds. Lookup treats `New_York` as `New York`.

    Where that name is taken, it gets a number (`New_York#2`), so that no word is lost.
    """
    spaced = dict.fromkeys(filter(_SEPARATORS.search, words))
    if not spaced:
        return words
    taken, renamed = set(words), {}
    for word in spaced:
        base = _SEPARATORS.sub("_", word)
        names = chain([base], (f"{base}#{number}" for number in count(2)))
        renamed[word] = next(name for name in names if name not in taken)
        taken.add(renamed[word])
    example = next(iter(renamed))
    log.warning(f"wrote white space as _ in {len(renamed):,} words, such as {renamed[example][:60]!r}")
    return [renamed.get(word, word) for word in words]
