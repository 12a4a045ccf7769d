"""Lexicons and benchmark files as rows of words, which may be ragged and often have no header.

Their readers tell columns by content. Tables of texts, whose columns go by name, are read by `rows`.
"""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import filterfalse, islice
from pathlib import Path
from typing import NamedTuple

from kerascomp.errors import KerascompError, log
from kerascomp.io.delimited import HEADING_ROWS, plain_name
from kerascomp.io.delimited import is_number as is_number
from kerascomp.io.lines import clean_entry, read_lines

_SEPARATORS = "\t;,"
_DECORATION = re.compile(r'\s*(#(#.*| .*)?|```.*|"?sep=.*|[-*=_]{3}[-*=_\s;,]*|[\s;,"]*)')
# Quoted cells and decimal commas.
_NOT_SEPARATING = re.compile(r'(?<![^\s;,])"(?![\t;,])(?:[^"]|"")*+"|(?<=\d),(?=\d)')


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
    start = 0
    while start < len(lines):
        cells, line_count = _read_row(sheet, lines, start)
        if any(sheet.separator in line for line in lines[start + 1 : start + line_count]):
            log.warning(
                f"{path}, line {start + 1}: a quote opens a cell that runs up to line {start + line_count},"
                " and whose lines look like rows"
            )
        cells = list(map(clean_entry, cells))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            sheet.rows.append(Row(start + 1, cells))
        start += line_count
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
    first = islice(filterfalse(_DECORATION.fullmatch, lines), 2000)
    bare = _NOT_SEPARATING.sub("x", "\n".join(map(str.strip, first))).split("\n")
    counts = {separator: sum(separator in line for line in bare) for separator in _SEPARATORS}
    # Cells hold commas more often than tabs, so the rarer mark wins unless it is far behind.
    best = next(separator for separator, count in counts.items() if 2 * count >= max(counts.values()))
    spaced = sum(" " in line and not set(line) & set(_SEPARATORS) for line in bare)
    return best if counts[best] and 2 * counts[best] >= spaced else " "


def _read_row(sheet: Sheet, lines: list[str], start: int) -> tuple[list[str], int]:
    """Return the cells of the row that starts at this index, and the number of lines that it takes."""
    line, separator = lines[start], sheet.separator
    if _DECORATION.fullmatch(line):
        return [], 1
    cells = line.split() if separator == " " else line.split(separator)
    if '"' not in line or (line.count('"') == 1 and f'"{separator}' in line):  # an inch sign opens no cell
        return cells, 1
    for is_padded in (False, True):  # `csv` allows no space after a closing quote
        rest = (f"{lines[index]}\n" for index in range(start, len(lines)))
        if separator == " ":
            rest = (" ".join(text.split()) + "\n" for text in rest)
        elif is_padded:
            rest = (re.sub(f'" +(?={separator}|$)', '"', text) for text in rest)
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            return next(reader), reader.line_num
    if line.count('"') % 2 and any(re.match(r'\s*"\s*\w', cell) for cell in cells):
        raise sheet.error(Row(start + 1, cells), "a quoted cell does not end")
    return cells, 1  # quotes that frame no cell belong to the text, as in `"Best of" Queen`
