"""Results as lines of text or JSON. They are UTF-8 whatever the locale, so that any word can be piped."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

import orjson

# What a terminal would act on: control characters, and the marks that reorder or break a line.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def as_text(line: str) -> str:
    r"""Write out control characters, so that a user's text cannot steer the terminal.

    Example:
        >>> print(as_text("\x1b[2Jsofa"))
        \x1b[2Jsofa
    """
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], line)


def write_lines(lines: Iterable[str]) -> None:
    """Write lines for people to read, each through `as_text`. Tabs stay, for columns."""
    _write("\t".join(map(as_text, line.split("\t"))) for line in lines)


def write_json(objects: Iterable[dict[str, Any]], stream: BinaryIO | None = None) -> None:
    """Write one object a line. A float32 gets the fewest digits that give it back exactly."""
    _write(map(_json, objects), stream)


def columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Lay out a table with its first column to the left and the others to the right."""
    rows = [[as_text(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=True)]
        yield "  " + "  ".join(cells).rstrip()


def _json(entry: dict[str, Any]) -> str:
    line = orjson.dumps(entry, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    if line.isascii() and "\x7f" not in line:  # JSON itself escapes the other controls of ASCII
        return line
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", line)


def _write(lines: Iterable[str], stream: BinaryIO | None = None) -> None:
    stream = stream or sys.stdout.buffer
    stream.writelines(f"{line}\n".encode(errors="backslashreplace") for line in lines)
    stream.flush()
