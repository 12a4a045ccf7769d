"""Results as lines of text or JSON. They are UTF-8 whatever the locale, so that any word can be piped."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

import orjson


def write_lines(lines: Iterable[str], stream: BinaryIO | None = None) -> None:
    stream = stream or sys.stdout.buffer
    stream.writelines(f"{line}\n".encode(errors="backslashreplace") for line in lines)
    stream.flush()


def write_json(objects: Iterable[dict[str, Any]], stream: BinaryIO | None = None) -> None:
    """One object a line. A float32 is written with the fewest digits that give it back exactly."""
    write_lines(
        (orjson.dumps(entry, option=orjson.OPT_SERIALIZE_NUMPY).decode() for entry in objects), stream
    )


def columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """A table with its first column to the left and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        yield "  " + "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
