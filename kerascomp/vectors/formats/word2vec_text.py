"""Rows of a text file of vectors: a word, then numbers. Only ASCII space, tab and line feed separate."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile

import numpy as np

from kerascomp.errors import KerascompError, log
from kerascomp.io.opening import MAX_LINE_LENGTH, line_too_long

Line = tuple[int, bytes]  # with its number

_BLANKS = re.compile(rb"[ \t]+")
_WORD_AND_VALUES = re.compile(rb"([^ \t]++)[ \t]++(.+)", re.DOTALL)
_VALUE = re.compile(rb"[-+]?((\d++\.?\d*+|\.\d++)(e[-+]?\d++)?|nan|inf|infinity)", re.IGNORECASE)
_WORD_COLUMN = re.compile(
    rb'"?(words?|wort|tokens?|terms?|keys?|index|vocab|label|name|Unnamed: 0|0)?"?', re.I
)
_PRINTED_NUMBER = re.compile(rb"[ \t]([-+.,\deE]++|[-+]?(?i:nan|inf))\s*+\Z| -?\d\.\d+ ")


def looks_like_text(start: bytes) -> bool:
    """Whether most of the first lines end in printed numbers, which raw floats next to never do."""
    lines = [line[-64:] for line in _first_lines(start)]
    return 2 * sum(_PRINTED_NUMBER.search(line) is not None for line in lines) >= len(lines)


def count_values(start: bytes) -> int:
    """Count the numbers that most of the first lines end in. A line's first field is its word, even `42`."""
    fields = (_BLANKS.split(line.strip(b" \t\r"))[:0:-1] for line in _first_lines(start))
    counts = Counter(len(list(takewhile(_VALUE.fullmatch, values))) for values in fields)
    return max(counts, key=lambda count: (count > 0, counts[count]), default=0)


def without_column_names(name: str, start: bytes) -> bytes:
    """Drop a first line that names the columns, as pandas and R write it: `word 0 1 2`, or `V1 V2 V3`."""
    line, _, rest = start.lstrip(b"\r\n").partition(b"\n")
    if not (dimension := count_values(rest)):
        return start
    cells = line.rstrip().split(b"\t") if b"\t" in line else line.split()
    label, names = b"".join(cells[:-dimension]), cells[-dimension:]
    if names in ([b"%d" % (first + i) for i in range(dimension)] for first in (0, 1)):
        # In a narrow table, 0 1 2 may be a vector, so it takes two more signs.
        has_decimals = _first_lines(rest)[0].count(b".") >= dimension
        signs = [bool(_WORD_COLUMN.fullmatch(label)), dimension > 2 and names[0] == b"0", has_decimals]
        is_header = dimension > 7 or sum(signs) > 1
    else:
        is_header = len(names) == dimension > 1 and not any(re.match(rb"[-+.]?\d", cell) for cell in names)
    if not is_header or b"nan" in names:
        return start
    if len(cells) > dimension + 1:
        raise KerascompError(
            f"{name}, line 1: several columns stand before the values; keep only the words' (index=False)"
        )
    log.info(f"{name}, line 1: skipped the columns' names")
    return rest


def are_values(words: Collection[str]) -> bool:
    """Whether what stood in the words' place is a column of values. Whole numbers may be ids."""
    return all(_VALUE.fullmatch(word.encode()) for word in words) and any(
        re.search("[-.]", word) for word in words
    )


def split_lines(name: str, chunks: Iterable[bytes], number: int) -> Iterator[list[Line]]:
    """Yield the lines that are not blank, a chunk at a time, counting from `number`."""
    rest = b""
    for chunk in chunks:
        lines = chunk.split(b"\n")
        lines[0] = rest + lines[0]
        if len(lines[0]) > MAX_LINE_LENGTH:
            raise line_too_long(name, number)
        rest = lines.pop()
        yield _numbered(lines, number)
        number += len(lines)
    yield _numbered([rest], number)


def parse_lines(name: str, lines: list[Line], dimension: int) -> tuple[list[bytes], np.ndarray]:
    """Return the words and their vectors. Only a batch with a phrase or a fault goes line by line."""
    matches = [match for _, line in lines if (match := _WORD_AND_VALUES.match(line))]
    if len(matches) == len(lines):
        with suppress(ValueError):
            vectors = np.loadtxt(
                [m[2] for m in matches], np.float32, comments=None, ndmin=2, encoding="ascii"
            )
            if vectors.shape == (len(lines), dimension):
                return [match[1] for match in matches], vectors
    words, rows = zip(
        *(_parse(f"{name}, line {number}", line, dimension) for number, line in lines), strict=True
    )
    return list(words), np.array(rows)


def _parse(where: str, line: bytes, dimension: int) -> tuple[bytes, list[float]]:
    word, tab, rest = line.partition(b"\t")
    values = _BLANKS.split(rest.lstrip())
    if not (tab and word and len(values) == dimension):
        fields = _BLANKS.split(line)
        word, values = b" ".join(fields[:-dimension]).lstrip(b" ") or b" ", fields[-dimension:]
        # A number at the end of a phrase may belong to it (`Apollo 11`), but not one that looks like a value.
        surplus = len(fields) > dimension + 1 + (not fields[0]) and _VALUE.fullmatch(fields[-dimension - 1])
        phrase = surplus and surplus[0].isalnum() and not all(map(bytes.isdigit, values))
        if len(fields) <= dimension or (surplus and not phrase):
            raise KerascompError(
                f"{where}: {len(fields) - 1:,} values after the word, where {dimension:,} belong"
            )
    try:
        return word, list(map(float, values))
    except ValueError:
        value = next(value for value in values if not _VALUE.fullmatch(value))
        raise KerascompError(f"{where}: {value[:40].decode(errors='replace')!r} is not a number") from None


def _numbered(lines: list[bytes], first: int) -> list[Line]:
    return [(number, text) for number, line in enumerate(lines, first) if (text := line.rstrip())]


def _first_lines(start: bytes) -> list[bytes]:
    return [match[0].rstrip() for match in islice(re.finditer(rb"\S[^\n]*", start), 20)]
