"""A catalogue's rows, from a file or from memory."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kerascomp.errors import KerascompError, log
from kerascomp.io.delimited import Row
from kerascomp.io.lines import COMMENT_STARTS, clean_entry
from kerascomp.io.rows import (
    ID_NAMES,
    TEXT_NAMES,
    Columns,
    Rows,
    cell_text,
    column_names,
    joined_text,
    read_rows,
)
from kerascomp.search.pairs import Expected, Pairs

MAX_ROWS = 10_000_000

# What databases and spreadsheets write for a missing id, and for a long number whose digits they have lost.
_NO_ID = re.compile(r"(?i:null|#?n/a|undefined)|None|NaN|nan|\\N|#NV|-|#[A-Z]+[!?]|\d([.,]\d+)?[Ee]\+\d+")


@dataclass(frozen=True)
class Catalogue:
    """The rows to search, in the order given. Rows that share an id are names of one item.

    Attributes:
        ids: Each row's id.
        texts: Each row's name.
        details: By row number, further text that is searched with the name and not shown.
        fields: For each stored column, its distinct pairs of an id and a value.
    """

    ids: list[str]
    texts: list[str]
    details: dict[int, str] = field(default_factory=dict)
    fields: dict[str, list[tuple[str, str]]] = field(default_factory=dict)

    def expected(self, pairs: Pairs) -> tuple[Expected, int]:
        """Return the ids that each query should find, and the number of pairs whose item is unknown.

        An item is looked up as an id, or else as a text.
        """
        ids = set(self.ids)
        owners = {clean_entry(item): list[str]() for _, item in pairs.rows if item not in ids}
        for id_, text in zip(self.ids, self.texts, strict=True) if owners else ():
            owners.get(clean_entry(text), []).append(id_)
        expected: Expected = {}
        unknown = []
        for (query, item), clicks in zip(pairs.rows, pairs.clicks, strict=True):
            if found := [item] if item in ids else owners[clean_entry(item)]:
                expected.setdefault(query, Counter()).update(dict.fromkeys(found, clicks))
            else:
                unknown.append(item)
        if unknown and not expected:
            raise KerascompError(f"the catalogue has none of the pairs' items, such as {unknown[0]!r:.60}")
        if unknown:
            counts = f"{len(unknown):,} of {len(pairs.rows):,} pairs"
            log.warning(f"{counts} have an item that is not in the catalogue, such as {unknown[0]!r:.60}")
        return expected, len(unknown)


class _Layout(NamedTuple):
    """The positions of a catalogue's columns."""

    id: int | None
    texts: list[int]
    names: list[int]
    fields: list[int]


def read_catalogue(
    source: Any,
    encoding: str = "utf-8",
    *,
    id: str | None = None,
    text: Columns = None,
    names: Columns = None,
    fields: Columns = None,
) -> Catalogue:
    """Read a catalogue, and log the columns that were taken, a first row and the rows that were left out.

    Args:
        source: Whatever `read_rows` takes. Without a header, a row is a text, or an id and a text.
        id: The column of ids. Without ids, a text is its own id.
        text: The columns that are searched together. The first is the item's name.
        names: Columns of further names, one a line or separated by `|`.
        fields: Columns to store.

    Example:
        >>> shop = read_catalogue([{"sku": 17, "title": "Couch", "also": "Sofa|Settee"}], names="also")
        >>> shop.ids, shop.texts
        (['17', '17', '17'], ['Couch', 'Sofa', 'Settee'])
    """
    if isinstance(source, Catalogue):
        return source
    named = [name for given in (id, text, names, fields) for name in column_names(given)]
    rows = read_rows(source, [*named, *ID_NAMES, *TEXT_NAMES], encoding, description="the catalogue")
    layout = _Layout(
        None if id is None else rows.column(id),
        rows.text_columns(text),
        *([rows.column(name) for name in column_names(given)] for given in (names, fields)),
    )
    if id is None and (ids := rows.find(["id"]) or rows.find(ID_NAMES)):
        layout = layout._replace(id=rows.only(ids, "the id", "name it with --id"))
    if not rows.header:
        return _gather(rows, _with_ids(rows), _Layout(0, [1], [], []))
    return _gather(rows, iter(rows) if layout.id is not None else _distinct(rows, layout, text), layout)


def _gather(rows: Rows, body: Iterator[Row], layout: _Layout) -> Catalogue:
    ids, texts, details, empty = list[str](), list[str](), dict[int, str](), list[int]()
    fields = {rows.columns[column]: dict[tuple[str, str], None]() for column in layout.fields}
    for row in body:
        searched = [text for column in layout.texts if (text := cell_text(row.cells[column]))]
        rows.checked(row, " ".join(searched))
        names = searched[:1]
        for column in layout.names:
            others = rows.checked(row, cell_text(row.cells[column]))
            names += filter(None, map(str.strip, re.split(r"[\n|]", others)))
        id_ = "".join(names[:1]) if layout.id is None else cell_text(row.cells[layout.id])
        for column in layout.fields:  # a variant's row has its own size, though often no title
            value = row.cells[column]
            for each in value if isinstance(value, list | tuple) else [value]:
                fields[rows.columns[column]][id_, cell_text(each)] = None
        if not names:
            empty.append(row.number)
            continue
        if not id_:
            raise rows.error(row, "the id is empty")
        if id_ != names[0] and _NO_ID.fullmatch(id_):
            cause = "is a placeholder or a rounded number, which would merge items"
            raise rows.error(
                row, f"the id {id_!r} {cause}; export the ids as text, or choose others with --id"
            )
        if len(searched) > 1:
            details[len(texts)] = " ".join(searched[1:])
        ids += [id_] * len(names)
        texts += names
        if len(ids) > MAX_ROWS:
            raise rows.error(row, f"a catalogue may have {MAX_ROWS:,} rows at most")
    if not ids:
        raise KerascompError(f"{rows.name} has no rows with a text")
    if rows.header:
        log.info(f"{rows.name}: {_described(rows.columns, layout)}")
    log.info(f"First row: {texts[0]!r:.80}" + f", with the id {ids[0]!r:.80}" * (ids[0] != texts[0]))
    if len(rows.columns) > 1:  # a single column's are blank lines
        rows.note_left_out(empty, "without a text")
    return Catalogue(ids, texts, details, {column: list(values) for column, values in fields.items()})


def _with_ids(rows: Rows) -> Iterator[Row]:
    """Yield rows that have no header as an id and a text."""
    comments = []
    for row in rows:
        if len(row.cells) > 2 or not row.cells or not isinstance(row.cells[-1], str):
            raise rows.error(row, f"expected a text, or an id and a text, not {row.cells!r:.60}")
        if rows.unit == "line" and row.cells[0].lstrip().startswith(COMMENT_STARTS):
            comments.append(row.number)
        elif len(row.cells) == 2 and not row.cells[1].strip():
            raise rows.error(row, "the text is empty")
        else:
            yield Row(row.number, [row.cells[0], row.cells[-1]])
    rows.note_left_out(comments, "as comments, which a header `text` above the list would prevent")


def _distinct(rows: Rows, layout: _Layout, named: Columns) -> Iterator[Row]:
    """Yield rows without ids, and watch for different ones that would merge since their text is equal."""
    seen: dict[str, int] = {}
    merged = 0
    for row in rows:
        text, whole = joined_text(row, layout.texts[:1]), hash(joined_text(row, range(len(row.cells))))
        if text and seen.setdefault(text, whole) != whole:
            if not named:
                raise rows.refusal(f"different rows have the text {text!r:.60}; name their ids with --id")
            merged += 1
        yield row
    if merged:
        log.warning(f"{rows.name}: {merged:,} rows join an earlier one of their text; --id keeps them apart")


def _described(columns: list[str], layout: _Layout) -> str:
    roles = {"id": [] if layout.id is None else [layout.id], "text": layout.texts}
    roles |= {"names": layout.names, "fields": layout.fields}
    roles["not used"] = [
        place for place, name in enumerate(columns) if name and not any(place in v for v in roles.values())
    ]
    return "; ".join(
        f"{role}: {', '.join(columns[place][:40] for place in places[:12])}{', ...' * (len(places) > 12)}"
        for role, places in roles.items()
        if places
    )
