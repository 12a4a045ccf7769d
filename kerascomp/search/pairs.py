"""Pairs of a query and the item that it should find: a click log, a test set, or corrected matches."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from kerascomp.errors import KerascompError, log
from kerascomp.io.delimited import Row, is_number
from kerascomp.io.lines import clean_entry
from kerascomp.io.rows import ID_NAMES, QUERY_NAMES, Rows, cell_text, column_names, read_rows

MATCH_COLUMNS = ("match_query", "match_id", "match_name", "match_confidence")  # what `match` adds to a row

Expected = dict[str, Counter[str]]  # for each query, the ids that it should find, with their clicks

_ITEM_NAMES: tuple[str, ...] = ("item", "items", "expected", "expecteditem", "relevantitem", "product")
_ITEM_NAMES += ("title", "result", "document", "produkt", "artikel", "titel", "treffer")
_CLICK_NAMES = ("clicks", "click", "clicked", "klicks", "count", "relevant", "relevance", "label")
_YES = ("true", "yes", "y", "x", "relevant", "exact", "wahr", "ja")
_NO = ("", "false", "no", "n", "irrelevant", "falsch", "nein")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,'\s]\d{3})+")


@dataclass(frozen=True)
class Pairs:
    """Queries, each with an item that it should find.

    Attributes:
        rows: A query, and an id or a text.
        clicks: How often each row was clicked.
        unanswered: The queries whose item was left empty.
        by_id: Whether the header says that the items are ids.
    """

    rows: list[tuple[str, str]] = field(default_factory=list)
    clicks: list[int] = field(default_factory=list)
    unanswered: list[str] = field(default_factory=list)
    by_id: bool = False


def read_pairs(
    source: Any,
    encoding: str = "utf-8",
    *,
    query: str | None = None,
    id: str | None = None,
    unanswered: bool = False,
) -> Pairs:
    """Read queries, each with an item that it should find. An item is an id or a whole text.

    A column such as `clicks` or `clicked` says how often, and its rows with 0 are left out.

    Args:
        source: Whatever `read_rows` takes. Without a header, a row is a query and its item.
        query: The column of queries.
        id: The column of items.
        unanswered: Whether a query whose item is empty is kept, as one that has no answer.
    """
    names = [*column_names(query), *column_names(id), *MATCH_COLUMNS, *QUERY_NAMES, *ID_NAMES, *_ITEM_NAMES]
    rows = read_rows(source, [*names, "text"], encoding, description="the pairs", has_columns=True)
    filled = [place for place, column in enumerate(rows.columns) if column]
    is_named = query or id or rows.find([*QUERY_NAMES, *ID_NAMES, "matchid"])
    if rows.header and rows.header.number and len(filled) == 2 and not is_named:  # the first row is a pair
        body = (Row(row.number, [row.cells[place] for place in filled]) for row in chain([rows.header], rows))
        rows = Rows(rows.name, rows.unit, None, body)
    asking, answering, counting = _columns(rows, query, id) if rows.header or query or id else (0, 1, None)
    is_matched = rows.find(["matchid"]) == [answering]
    pairs = Pairs(by_id=bool(id) or is_matched or answering in rows.find(ID_NAMES))
    empty, unclicked, hits = list[int](), list[int](), dict[tuple[str, ...], str]()
    added = rows.find(["matchid", "matchname", "matchconfidence"])
    for row in rows:
        if not rows.header and len(row.cells) != 2:
            raise rows.error(row, f"expected a query and its item, not {row.cells!r:.60}")
        text, item = (rows.checked(row, cell_text(row.cells[each])) for each in (asking, answering))
        clicks = 1 if counting is None else _clicks(rows, row, counting)
        if unanswered and text and not item:
            pairs.unanswered.append(clean_entry(text))
        elif not (text and item):
            empty.append(row.number)
        elif clicks:
            pairs.rows.append((clean_entry(text), item))
            pairs.clicks.append(clicks)
        else:
            unclicked.append(row.number)
        if is_matched and item:
            given = tuple(cell_text(cell) for place, cell in enumerate(row.cells) if place not in added)
            if hits.setdefault(given, item) != item:
                raise rows.error(row, f"a second hit for {text!r:.60}; keep only the right one of each row")
    if rows.header:
        taken = {"query": asking, "item": answering, "clicks": counting}
        named = [f"{role}: {rows.columns[place]}" for role, place in taken.items() if place is not None]
        log.info(f"{rows.name}: {'; '.join(named)}")
    rows.note_left_out(empty, "without a query or an item")
    rows.note_left_out(unclicked, f"whose {rows.columns[counting or 0]!r} says no" if unclicked else "")
    if rows.unit == "line" and not pairs.rows:
        raise KerascompError(f"{rows.name} has no rows with a query and an item")
    return pairs


def _columns(rows: Rows, query: str | None, id_: str | None) -> tuple[int, int, int | None]:
    """Return the positions of the queries, of the items, and of any counts of clicks."""
    queries = [rows.column(query)] if query else rows.find(["matchquery"]) or rows.find(QUERY_NAMES)
    asking = rows.only(queries, "the query", "call it `query`, or name it with --pairs-query")
    # An id is surer than a title beside it, except that an `id` before the query may only number the rows.
    plain_ids = rows.find(["id"])
    ids = [] if plain_ids and plain_ids[0] < asking else rows.find(ID_NAMES)
    items = rows.find(["matchid"]) or ids or rows.find(ID_NAMES + _ITEM_NAMES) or rows.find(["text"])
    items = [rows.column(id_)] if id_ else [place for place in items if place != asking]
    answering = rows.only(items, "the item", "keep one `id` or `item`, or name it with --pairs-id")
    counts = [] if rows.find(["matchid"]) else rows.find(_CLICK_NAMES)  # `match` copies unrelated columns
    counting = next((place for place in counts if place not in (asking, answering)), None)
    return asking, answering, counting


def _clicks(rows: Rows, row: Row, column: int) -> int:
    cell = cell_text(row.cells[column])
    if cell.lower() in _YES + _NO:
        return int(cell.lower() in _YES)
    if _THOUSANDS.fullmatch(cell):
        cell = re.sub(r"\D", "", cell)
    if not is_number(cell):
        doubt = f"cannot tell whether {cell!r:.40} under {rows.columns[column]!r} is a click"
        raise rows.error(row, f"{doubt}; write a number, yes or no, or rename the column")
    count = float(cell.replace(",", "."))
    return max(round(min(count, 2**31)), 1) if count > 0 else 0
