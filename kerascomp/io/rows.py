"""Tables of rows, such as catalogues and query logs, from files and from memory, with columns by name."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from kerascomp.errors import KerascompError, log
from kerascomp.io.delimited import Row, empty_columns, find_header, plain_name, rows_below, unquoted
from kerascomp.io.lines import JSON_START, iterate_lines

# The plain names of the columns that are taken where the user names none.
ID_NAMES: tuple[str, ...] = ("id", "sku", "handle", "artikelnummer", "artikelnr")
ID_NAMES += tuple(f"{thing}id" for thing in ("item", "product", "doc", "document", "produkt", "artikel"))
TITLE_NAMES = ("title", "titel", "producttitle")
TEXT_NAMES = ("text", *TITLE_NAMES, "name", "productname", "bezeichnung", "question", "frage")
QUERY_NAMES: tuple[str, ...] = ("query", "queries", "search", "searchterm", "searchquery")
QUERY_NAMES += ("suche", "anfrage", "suchanfrage", "suchbegriff", "suchwort")

Columns = str | Iterable[str] | None  # as users name no column, one or several

MAX_TEXT_LENGTH = 1_000_000  # characters

_HEAD = 1000  # lines or records, from which a table's layout is told
_NO_DATA = re.compile(r"\s*($|//|# |```)")  # blank lines and comments, which must not hide JSON or XML
_XML_START = re.compile(r"\s*(<\?xml|<!DOCTYPE|<[\w:]+( [^>]*)?>\s*$)")


@dataclass
class Rows:
    """A table that is read as it is iterated, once.

    Attributes:
        name: The file's name or a description, for messages.
        unit: What a row's number counts: lines or rows.
        header: The columns' names. Plain lines, strings and tuples have none.
        body: The rows below it. Under a header, each has a cell for every column.
    """

    name: str
    unit: str
    header: Row | None
    body: Iterator[Row]

    def __iter__(self) -> Iterator[Row]:
        return self.body

    @property
    def columns(self) -> list[str]:
        """The columns' names as they are written."""
        return self.header.cells if self.header else []

    def error(self, row: Row, cause: str) -> KerascompError:
        """Return the error that refuses this row."""
        return KerascompError(f"{self.name}, {self.unit} {row.number}: {cause}")

    def refusal(self, cause: str) -> KerascompError:
        """Return the error that refuses a choice of columns, and lists those that there are."""
        listed = ", ".join(f"{column!r:.40}" for column in self.columns[:60])
        found = f"its columns are {listed}" if self.header else "it has no header"
        return KerascompError(f"{self.name}: {cause}; {found}")

    def checked(self, row: Row, text: str) -> str:
        """Return a row's text, unless it is too long."""
        if len(text) > MAX_TEXT_LENGTH:
            raise self.error(row, f"the text has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}")
        return text

    def note_left_out(self, numbers: list[int], reason: str) -> None:
        """Say which rows were not used, if any."""
        if numbers:
            plural = "s" * (len(numbers) > 1)
            shown = f"{self.unit}{plural} {', '.join(map(str, numbers[:5]))}{', ...' * (len(numbers) > 5)}"
            log.warning(f"{self.name}: left out {len(numbers):,} row{plural} {reason} ({shown})")

    def find(self, plain_names: Collection[str]) -> list[int]:
        """Return the positions of the columns that have one of these plain names."""
        return [place for place, column in enumerate(self.columns) if plain_name(column) in plain_names]

    def column(self, name: str) -> int:
        """Return the position of a column that the user has named, in any letter case."""
        exact = [place for place, column in enumerate(self.columns) if column == name]
        places = exact or self.find([plain_name(name)])
        if len(places) != 1:
            raise self.refusal(f"has {'several columns' if places else 'no column'} {name!r}")
        return places[0]

    def only(self, places: Sequence[int], what: str, remedy: str) -> int:
        """Return the one column that can hold `what`, or refuse and tell the user the `remedy`."""
        if len(places) != 1:
            rivals = " or ".join(repr(self.columns[place]) for place in places) or "which column"
            raise self.refusal(f"cannot tell {'whether ' * bool(places)}{rivals} holds {what}; {remedy}")
        return places[0]

    def text_columns(
        self, named: Columns, plain_names: Collection[str] = TEXT_NAMES, remedy: str = "name it with --text"
    ) -> list[int]:
        """Return the columns `named`, or else `text` after any `title`, or the only one of `plain_names`."""
        if names := column_names(named):
            return list(map(self.column, names))
        if not self.header:
            return [0]
        if len(texts := self.find(["text"])) == 1:
            return self.find(TITLE_NAMES)[:1] + texts
        return [self.only(self.find(plain_names), "the text", remedy)]


def read_rows(
    source: Any,
    names: Iterable[str],
    encoding: str = "utf-8",
    *,
    description: str = "the rows",
    has_columns: bool = False,
) -> Rows:
    """Open a table. Only a JSON array is read into memory as a whole.

    Args:
        source: A file of CSV, TSV, JSON, JSON Lines or plain lines, or `-`. In memory: a data frame, a dict
            of columns, dicts, tuples, strings, or a mapping, which gives rows of a key and each value.
        names: Names of columns, by which a header is told from a title above it and from a plain line.
        description: What messages call a source in memory.
        has_columns: Whether a file cannot be plain lines, so that even spaces may separate its cells.

    Example:
        >>> rows = read_rows({"SKU": [17], "Title": ["Couch"]}, TEXT_NAMES)
        >>> rows.text_columns(None), [row.cells for row in rows]
        ([1], [[17, 'Couch']])
    """
    names = set(names)
    if not isinstance(source, str | os.PathLike):
        return _in_memory(source, description, names)
    path = Path(source)
    lines: Iterator[tuple[int, str]] = enumerate(iterate_lines(path, encoding), 1)
    head = list(islice(lines, _HEAD))
    lines, first = chain(head, lines), next((line for _, line in head if not _NO_DATA.match(line)), "")
    if JSON_START.match(first):
        return _json(str(path), lines, first, names)
    if _XML_START.match(first) or ".xml" in path.suffixes:
        raise KerascompError(f"{path}: is XML; save it as CSV, JSON or JSON Lines")
    if found := find_header(head, names, has_columns):
        return Rows(str(path), "line", found.row, rows_below(found, lines, str(path)))
    padding = empty_columns([line for _, line in head if not _NO_DATA.match(line)])
    plain = (Row(number, [unquoted(line.rstrip(padding))]) for number, line in lines)
    return Rows(str(path), "line", None, plain)


def iterate_texts(source: Any, encoding: str = "utf-8") -> Iterator[str]:
    """Yield the texts that are not empty: one a line, or in the column `text`, after any `title`.

    `source` is whatever `read_rows` takes.

    Example:
        >>> list(iterate_texts([{"id": 1, "text": "Couch"}, {"id": 2, "text": None}]))
        ['Couch']
    """
    rows = read_rows(source, TEXT_NAMES + QUERY_NAMES, encoding, description="the texts")
    columns = rows.text_columns(None, TEXT_NAMES + QUERY_NAMES, "call it `text`")
    for row in rows:
        if not rows.header and len(row.cells) != 1:
            raise rows.error(row, f"expected a text, not {row.cells!r:.60}")
        if text := joined_text(row, columns):
            yield text


def column_names(named: Columns) -> list[str]:
    """Return no, one or several names of columns as a list."""
    return [named] if isinstance(named, str) else [str(name) for name in named or ()]


def cell_text(value: Any) -> str:
    """Return a cell as a CSV file would have it, without spaces around it. A list gives a line for each.

    Example:
        >>> [cell_text(value) for value in (17.0, float("nan"), None, True, ["a", "b"])]
        ['17', '', '', 'true', 'a\\nb']
    """
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, Mapping):
        return json.dumps(value, ensure_ascii=False, default=str)
    if _is_list(value):
        return "\n".join(filter(None, map(cell_text, value)))
    text = str(value)
    if text in ("None", "nan", "<NA>", "NaT"):  # what Python, NumPy and pandas call a missing value
        return ""
    # A frame turns whole numbers into floats as soon as one is missing.
    return text.lower() if text in ("True", "False") else text.removesuffix(".0")


def joined_text(row: Row, columns: Iterable[int]) -> str:
    """Return a row's cells in these columns as one text."""
    return " ".join(filter(None, [cell_text(row.cells[column]) for column in columns]))


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _in_memory(source: Any, name: str, names: set[str]) -> Rows:
    if hasattr(source, "columns"):  # pandas and polars alike give a column for its name
        columns = [str(column) for column in source.columns]
        if len(set(columns)) < len(columns):
            raise KerascompError(f"{name}: several columns have the same name")
        return _of_columns(name, columns, [source[column].to_list() for column in source.columns])
    if isinstance(source, Mapping):
        values = [list(value) if _is_list(value) else [value] for value in source.values()]
        known = {plain_name(str(key)) for key in source} & set(map(plain_name, names))
        is_even = len(set(map(len, values))) == 1
        if known and all(map(_is_list, source.values())) and (is_even or len(known) == len(source)):
            if not is_even:
                raise KerascompError(f"{name}: the columns differ in length")
            return _of_columns(name, list(map(str, source)), values)
        source = ((key, value) for key, several in zip(source, values, strict=True) for value in several)
    if not _is_list(source):
        raise KerascompError(f"{name}: expected a path or rows, not {source!r:.60}")
    return _of_records(name, "row", enumerate(source, 1), len(source) if isinstance(source, list) else _HEAD)


def _of_columns(name: str, columns: list[str], values: list[list[Any]]) -> Rows:
    rows = enumerate(zip(*values, strict=True), 1)
    return Rows(name, "row", Row(0, columns), (Row(number, list(cells)) for number, cells in rows))


def _of_records(name: str, unit: str, records: Iterator[tuple[int, Any]], ahead: int) -> Rows:
    """Read numbered dicts, whose keys in the first `ahead` are the columns, or else tuples and strings."""
    head = list(islice(records, ahead))
    records = chain(head, records)
    if not head or not isinstance(head[0][1], Mapping):
        unnamed = (Row(number, list(cells) if _is_list(cells) else [cells]) for number, cells in records)
        return Rows(name, unit, None, unnamed)
    keys = list(dict.fromkeys(key for _, record in head if isinstance(record, Mapping) for key in record))

    def body() -> Iterator[Row]:
        seen = set(keys)
        for number, record in records:
            if not isinstance(record, Mapping):
                raise KerascompError(f"{name}, {unit} {number}: expected named cells, not {record!r:.60}")
            for key in record.keys() - seen:
                log.warning(f"{name}, {unit} {number}: left out {key!r:.40}, which the first rows lack")
                seen.add(key)
            yield Row(number, [record.get(key) for key in keys])

    return Rows(name, unit, Row(0, list(map(str, keys))), body())


def _json(name: str, lines: Iterator[tuple[int, str]], first: str, names: set[str]) -> Rows:
    """Read JSON Lines, an array, an object that wraps one array of objects, or an object of columns."""

    def parse(number: int, text: str) -> Any:
        try:
            return json.loads(text, parse_float=str)  # a price of 1.50 stays as it is written
        except json.JSONDecodeError as error:
            raise KerascompError(f"{name}, line {number + error.lineno - 1}: not JSON: {error.msg}") from None
        except (RecursionError, ValueError) as error:
            raise KerascompError(f"{name}, line {number}: not JSON: {error}") from None

    if first.rstrip().endswith("}") and first.lstrip().startswith("{"):
        records = ((number, parse(number, line)) for number, line in lines if line.strip())
        head = list(islice(records, 2))
        if len(head) > 1:
            return _of_records(name, "line", chain(head, records), _HEAD)
        document = head[0][1]
    else:
        document = parse(1, "\n".join(line for _, line in lines))
    if isinstance(document, dict):
        arrays = [value for value in document.values() if isinstance(value, list)]
        tables = [array for array in arrays if array and isinstance(array[0], dict)]
        if len(tables) == 1:
            document = tables[0]
        elif len(arrays) < len(document):  # JSON Lines of a single row
            document = [document]
    return _in_memory(document, name, names)
