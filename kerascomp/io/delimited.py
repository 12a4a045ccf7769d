"""CSV and its kin through the standard library: where the header is, the rows below it, and safe cells."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import dropwhile, islice
from typing import Any, NamedTuple

from kerascomp.errors import KerascompError, log
from kerascomp.io.opening import MAX_LINE_LENGTH

HEADING_ROWS = 12  # how far down a header may stand, not counting blank lines

Lines = Iterable[tuple[int, str]]  # each with its number

_SEPARATORS = "\t;|,"  # cells hold the later ones more often, so those are tried last
_NO_ROW = re.compile(r'# |"?sep=|```')  # comments, Excel's hint, and Markdown's fences
_RULE = re.compile(r"```|[|: ]*[-=*_]{3}[-=*_|:+ \t]*")
_FORMULA = re.compile(r"\s*[-=+@]")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?")


class Row(NamedTuple):
    """A row's cells, and the number of the line on which it starts, or its own number."""

    number: int
    cells: list[Any]


class Header(NamedTuple):
    """The row that names a file's columns, and what it shows of the file's layout."""

    row: Row
    separator: str
    padded: bool  # whether a space follows each separator


def plain_name(text: str) -> str:
    """Return a column's or relation's name without case, spaces and punctuation: `Word 1` is `word1`."""
    return re.sub(r"[\W_]", "", text).lower()


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with a decimal point or comma."""
    return _NUMBER.fullmatch(cell) is not None


def unquoted(cell: str) -> str:
    """Remove the quotes that frame a whole cell. Any others belong to its text."""
    framed = re.fullmatch(r'\s*"((?:[^"]|"")*+)"\s*', cell) if '"' in cell else None
    return framed[1].replace('""', '"') if framed else cell


def has_bare_separator(line: str, separators: str = ";,") -> bool:
    """Whether one of these marks separates cells. In a title it has a space after it, or digits around."""
    return line == unquoted(line) and re.search(rf"[{separators}](?<!\d,(?=\d))\S", line) is not None


def empty_columns(lines: Collection[str]) -> str:
    """Return the characters that a spreadsheet has left at the end of every line of a list, if any.

    Example:
        >>> empty_columns(["Sofa;;", "Tisch;;"]), empty_columns(["Sofa;", "Tisch"])
        ('; ', '')
    """
    ends = {line.rstrip()[-1:] for line in lines} - {""}
    return f"{ends.pop()} " if len(lines) > 1 and ends in ({";"}, {","}) else ""


def as_inert(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula. `rows_below` removes it.

    Example:
        >>> as_inert("=1+1"), as_inert("-2,5")
        ("'=1+1", '-2,5')
    """
    return f"'{cell}" if _FORMULA.match(cell) and not is_number(cell) else cell


def find_header(head: list[tuple[int, str]], names: Collection[str], has_columns: bool) -> Header | None:
    """Return the header among a file's first lines, or None if they are plain texts.

    It is the row that has the most of `names`, or else the first that has as many cells as most below it.
    """
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_LENGTH))
    head = [(number, line) for number, line in head if line.strip(_SEPARATORS + ' "')]
    separators, plain_names = _SEPARATORS + " " * has_columns, set(map(plain_name, names))
    best, most, widest = None, 0.0, dict.fromkeys(separators, 0)
    first = next((number for number, line in head if not _NO_ROW.match(line)), 0)
    for place, (number, line) in enumerate(head[:HEADING_ROWS]):
        for separator in separators:
            header = _as_header(number, line, separator)
            cells = [cell for cell in header.row.cells if cell]
            known = [cell for cell in cells if plain_name(cell) in plain_names]
            if len(cells) == 1:  # a list may have the entry `Name`, but hardly at its top
                at_top = number == first or (place and head[place - 1][0] < number - 1 and line in names)
                count = len(known) / 2 if at_top and not has_columns else 0
                count += count / 2 * (separator in line)  # `text;;` has empty columns
            else:  # `Poster, Text, schwarz` is a title
                is_cut = _is_cut(line, separator) or any(cell in names for cell in known)
                count = len(known) if len(known) > 1 or (is_cut and separator != " ") else 0
                # Below a row that is as wide, a single known name is rather a value.
                count *= len(known) > 1 or len(cells) > widest[separator]
                widest[separator] = max(widest[separator], len(cells) * (number >= first))
            # A later row must be wider too, or it is data under the header that was found.
            if count > most and (not best or len(cells) > len(best.row.cells) or number == best.row.number):
                best, most = header, count
    return best or _unknown_header([line for line in head if line[0] >= first], separators, has_columns)


def rows_below(header: Header, lines: Lines, name: str) -> Iterator[Row]:
    """Yield the rows below a header, each with a cell for every column. `name` is the file's."""
    columns, separator = header.row.cells, header.separator
    width = len(columns)
    has_quoted = False  # a program that has put one cell in quotes where it must leaves no stray ones

    def is_above(numbered: tuple[int, str]) -> bool:
        number, line = numbered
        if number < header.row.number and plain_name(line) and not _NO_ROW.match(line):
            log.info(f"{name}, line {number}: skipped {line!r:.60} as a heading")
        return number <= header.row.number

    for number, cells, source in _records(dropwhile(is_above, lines), separator, header.padded, name):
        where = f"{name}, line {number}"
        if width > 1:
            filled = [cell.strip() for cell in cells if cell.strip()]
            if not filled or filled == [*filter(None, columns)] or _RULE.fullmatch(source[0]):
                continue  # joined files repeat their header
            if len(cells) == 1 and source[0].startswith("# "):
                log.warning(f"{where}: skipped {source[0]!r:.60} as a comment")
                continue
            if len(source) > 1 and _look_like_rows(source, separator, width):
                doubt = f"{where}: a quote opens a cell that runs up to line {number + len(source) - 1}"
                if not has_quoted:
                    raise KerascompError(f"{doubt}, and swallows rows; close or remove it")
                log.warning(f"{doubt}, and whose lines look like rows")
            if not has_quoted and '"' in source[0]:
                has_quoted = len(source) > 1 or any(separator in cell for cell in cells)
        # An unquoted `Couch, grey` shows by its space, even if it pushes only an empty cell out.
        if len(cells) > width and (any(map(str.strip, cells[width:])) or _is_shifted(cells)):
            raise KerascompError(
                f"{where}: more cells than the header; put a text that holds {separator!r} in quotes"
            )
        yield Row(number, [*map(_restored, cells[:width])] + [""] * (width - len(cells)))


def _records(
    lines: Lines, separator: str, padded: bool, name: str
) -> Iterator[tuple[int, list[str], list[str]]]:
    """Yield each record's first line number, its cells, and the lines that it was read from."""
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        for numbered in lines:
            taken.append(numbered)
            yield numbered[1] + "\n"

    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=padded, strict=True)
    while True:
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            number, line = taken[0]
            if len(taken) > 1 or line.count('"') % 2:
                raise KerascompError(f"{name}, line {number}: a quoted cell does not end") from None
            cells = list(map(unquoted, line.split(separator)))  # such as `"Best of" Queen`
        yield taken[0][0], cells, [line for _, line in taken]


def _as_header(number: int, line: str, separator: str) -> Header:
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    while cells and not cells[-1]:
        cells.pop()
    return Header(
        Row(number, list(map(_restored, cells))), separator, separator == " " or f"{separator} " in line
    )


def _unknown_header(head: list[tuple[int, str]], separators: str, has_columns: bool) -> Header | None:
    for separator in separators:
        for place, (number, line) in enumerate(head[:HEADING_ROWS]):
            header = _as_header(number, line, separator)
            if sum(map(bool, header.row.cells)) < 2 or not (has_columns or _is_cut(line, separator)):
                continue
            widths: list[int] = []
            with suppress(KerascompError):  # the head may end within a cell
                records = _records(head[place:], separator, header.padded, "")
                widths.extend(len(cells) for _, cells, _ in islice(records, 100))
            alike = sum(width > 1 if has_columns else width == widths[0] for width in widths)
            is_lone_title = len(head) == 1 and not has_columns and separator != "\t"
            if 2 * alike > len(widths) + place and not is_lone_title:
                return header
    return None


def _restored(cell: str) -> str:
    """Undo `as_inert`."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def _is_cut(line: str, separator: str) -> bool:
    return "\t" in line.strip() if separator == "\t" else has_bare_separator(line, separator)


def _is_shifted(cells: list[str]) -> bool:
    return any(cell.startswith(" ") and cell.strip() for cell in cells[1:])


def _look_like_rows(source: list[str], separator: str, width: int) -> bool:
    """Whether the lines of one record would each be a whole row, but for a stray quote."""
    bare = re.compile(f"[{separator}](?! )")
    whole = [len(bare.findall(line)) >= width - 1 for line in source if line.strip()]
    return whole[0] and 2 * sum(whole[1:]) > len(whole[1:])
