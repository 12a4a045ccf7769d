"""Lexicons and benchmark files as rows of words, which may be ragged and often have no header.

Their readers tell columns by content. Tables of texts, whose columns go by name, are read by `rows`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from kerascomp.errors import KerascompError, log
from kerascomp.io.delimited import HEADING_ROWS, plain_name
from kerascomp.io.delimited import is_number as is_number
from kerascomp.io.lines import clean_entry, read_lines

_SEPARATORS = "\t;,"
_DECORATION = re.compile(r'\s*(#(#.*| .*)?|```.*|"?sep=.*|[-*=_]{3}[-*=_\s;,]*|[\s;,"]*)')
_NOT_SEPARATING = re.compile(r'"[^"]*"|(?<=\d),(?=\d)')  # quoted text and decimal commas
_QUOTED = r'(?:[^"]++|"")*+'  # what stands between a cell's quotes


class Row(NamedTuple):
    """A row's cells, and the line on which it starts."""

    line: int
    cells: list[str]  # without empty ones at the end

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class Sheet:
    """A file's rows, without blank lines, comments and rules. `take_header` and `skip_headings` drop more."""

    path: str | Path
    rows: list[Row]
    separator: str
    header: Row | None = None

    def error(self, row: Row, cause: str) -> KerascompError:
        """Return the error that refuses this row."""
        return KerascompError(f"{self.path}, line {row.line}: {cause}")

    def take_header(self, *names: str, allowed: Callable[[int], bool] = lambda _: True) -> list[int] | None:
        """Find a row that names every column, and return their positions.

        Each name is a pattern. `allowed` says whether the row with a given index may be a header.
        """
        for index, row in enumerate(self.rows[:HEADING_ROWS]):
            columns = [find_column(row, name) for name in names]
            if -1 not in columns and len(set(columns)) == len(columns) and allowed(index):
                self.start_below(index)
                return columns
        return None

    def start_below(self, index: int) -> None:
        """Make a row the header, and drop it with the titles above it and its repeats in joined files."""
        self.header = header = self.rows[index]
        self._note_skipped(row for row in self.rows[:index] if len(row.cells) > 1)
        self.rows = [row for row in self.rows[index + 1 :] if row.cells != header.cells]
        if not self.rows:
            raise self.error(header, "a header with no rows below it")

    def skip_headings(self, is_data: Callable[[Row], bool]) -> None:
        """Drop the titles and unknown headers above the first row of data, and say so."""
        first = next((i for i, row in enumerate(self.rows[:HEADING_ROWS]) if is_data(row)), 0)
        self._note_skipped(self.rows[:first])
        self.rows = self.rows[first:]

    def _note_skipped(self, rows: Iterable[Row]) -> None:
        for row in rows:
            log.warning(f"{self.path}, line {row.line}: skipped {' '.join(row.cells)[:60]!r} as a heading")

    def columns_of(self, fits: Callable[[str], bool]) -> list[int]:
        """Return the columns in which most rows have a cell that fits."""
        counts: dict[int, int] = {}
        for row in self.rows:
            for column, cell in enumerate(row.cells):
                counts[column] = counts.get(column, 0) + fits(cell)
        return [column for column, count in counts.items() if 2 * count > len(self.rows)]

    def cells(self, row: Row, columns: Sequence[int]) -> list[str]:
        """Return the row's cells in these columns, none of which may be empty."""
        if self.header and self.separator == "," and len(row.cells) > len(self.header.cells):
            raise self.error(row, "more cells than the header; put a cell that holds a comma in quotes")
        for column in columns:
            if not row.cell(column):
                raise self.error(row, f"column {column + 1} is empty")
        return [row.cells[column] for column in columns]


def read_sheet(path: str | Path, encoding: str = "utf-8") -> Sheet:
    """Read a file with columns, as `split_lines` describes."""
    return split_lines(path, read_lines(path, encoding))


def split_lines(path: str | Path, lines: Iterable[str], separator: str | None = None) -> Sheet:
    """Cut lines into cells. A cell in double quotes may hold separators and line breaks.

    Args:
        path: The file's name, for messages.
        lines: All of its lines.
        separator: By default tabs, semicolons or commas, whichever most lines have, or else spaces.

    Example:
        >>> [row.cells for row in split_lines("list.csv", ["# shop", 'sofa;"couch; grey"']).rows]
        [['sofa', 'couch; grey']]
    """
    lines = list(lines)
    sheet = Sheet(path, [], separator or find_separator(lines))
    for number, line in _rows(lines, sheet.separator):
        cells = _split(line, sheet.separator, path, number)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            sheet.rows.append(Row(number, cells))
    if not sheet.rows:
        raise KerascompError(f"{path}: the file has no rows")
    while not any(row.cells[0] for row in sheet.rows):
        sheet.rows = [Row(row.line, row.cells[1:]) for row in sheet.rows]
    return sheet


def find_column(row: Row, name: str) -> int:
    """Return the first cell whose plain name matches the pattern, or -1."""
    return next((i for i, cell in enumerate(row.cells) if re.fullmatch(name, plain_name(cell))), -1)


def find_separator(lines: list[str]) -> str:
    """Return what separates the cells in most of the first lines: a tab, `;`, `,` or a space."""
    bare = [_NOT_SEPARATING.sub("x", line.strip()) for _, line in islice(_rows(lines, _SEPARATORS), 2000)]
    counts = {separator: sum(separator in line for line in bare) for separator in _SEPARATORS}
    # Cells hold commas more often than tabs, so the rarer mark wins unless it is far behind.
    best = next(separator for separator, count in counts.items() if 2 * count >= max(counts.values()))
    spaced = sum(" " in line and not set(line) & set(_SEPARATORS) for line in bare)
    return best if counts[best] and 2 * counts[best] >= spaced else " "


def _rows(lines: list[str], separators: str) -> Iterator[tuple[int, str]]:
    """Yield the rows that are not decoration. A quoted cell that closes on a later line joins those."""
    ends_open = re.compile(
        rf'(?: *+(?:"{_QUOTED}" *?|(?!")[^{separators}]*+)[{separators}])*+ *+"(?![{separators}]){_QUOTED}'
    ).fullmatch
    is_inside, closes = re.compile(_QUOTED).fullmatch, re.compile(rf'{_QUOTED}" *([{separators}]|$)').match
    end = 0
    while (start := end) < len(lines):
        row, end = lines[start], start + 1
        if _DECORATION.fullmatch(row):
            continue
        while '"' in row and ends_open(row):
            last = next((i for i in range(end, len(lines)) if not is_inside(lines[i])), None)
            if last is None or not closes(lines[last]):
                break
            row, end = " ".join([row, *lines[end : last + 1]]), last + 1
        yield start + 1, row


def _split(line: str, separator: str, path: str | Path, number: int) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    cells = line.split(separator)
    if '"' in line:
        pattern = rf' *+(?:"({_QUOTED})" *?|(?!")([^{separator}]*+))(?:{separator}|\Z)'
        if re.fullmatch(f"(?:{pattern})*", line):
            cells = [quoted.replace('""', '"') or plain for quoted, plain in re.findall(pattern, line)]
        elif line.count('"') % 2 and any(re.match(r'\s*"\s*\w', cell) for cell in cells):
            raise KerascompError(f"{path}, line {number}: a quoted cell does not end")
    return [clean_entry(cell) for cell in cells]  # quotes that frame no cell belong to the text
