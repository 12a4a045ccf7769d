"""Adds to each row of a table the catalogue's item that its text names."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from kerascomp.arguments import as_count
from kerascomp.io.delimited import Row, plain_name
from kerascomp.io.rows import QUERY_NAMES, TEXT_NAMES, Columns, Rows, column_names, joined_text, read_rows
from kerascomp.search.confidence import check_threshold
from kerascomp.search.pairs import MATCH_COLUMNS
from kerascomp.search.searcher import BATCH, Hit, Searcher

LEVELS = (0.9, 0.7, 0.5, 0.0)  # of confidence, by which matched rows are counted

_NAMES = ("matchquery", *TEXT_NAMES, *QUERY_NAMES)


@dataclass
class Matching:
    """A table that is matched as it is iterated, a batch at a time. `open` makes one.

    Attributes:
        rows: The table.
        texts: The positions of the columns that are searched for.
        same: Those of the columns that must agree with the item's field, by their names.
        matched: How many rows so far have reached each of `LEVELS` and no higher one.
        unmatched: How many have no hit that is confident enough.
    """

    rows: Rows
    texts: list[int]
    same: dict[str, int]
    matched: dict[float, int] = field(default_factory=lambda: dict.fromkeys(LEVELS, 0))
    unmatched: int = 0

    @classmethod
    def open(cls, source: Any, encoding: str, text: Columns, same: Columns) -> Matching:
        """Open whatever `read_rows` takes, and find its columns. Plain lines get the column `text`."""
        rows = read_rows(source, [*column_names(text), *column_names(same), *_NAMES], encoding)
        if not rows.header and not text:
            rows = Rows(rows.name, rows.unit, Row(0, ["text"]), _single_texts(rows))
        # An earlier output is matched by the text that it was matched by.
        texts = (not text and rows.find(["matchquery"])) or rows.text_columns(text, _NAMES)
        return cls(rows, texts, {name: rows.column(name) for name in column_names(same)})

    @property
    def columns(self) -> list[str]:
        """The table's own columns, and those of `MATCH_COLUMNS` that it lacks."""
        own = set(map(plain_name, self.rows.columns))
        return [*self.rows.columns, *(name for name in MATCH_COLUMNS if plain_name(name) not in own)]

    def run(self, searcher: Searcher, k: int, min_confidence: float) -> Iterator[list[Any]]:
        """Yield each row's cells under `columns`, once for each hit, or once with empty ones."""
        k, fields, columns = as_count(k, "k"), searcher.items.fields, list(map(plain_name, self.columns))
        check_threshold(min_confidence)
        same = {fields.name(name): place for name, place in self.same.items()}
        places = [columns.index(plain_name(name)) for name in MATCH_COLUMNS]
        filled = (
            row for row in self.rows if len(row.cells) > 1 or self.rows.unit != "line" or row.cells[0].strip()
        )
        while batch := list(islice(filled, BATCH)):
            texts = [self.rows.checked(row, joined_text(row, self.texts)) for row in batch]
            for row, query in zip(batch, searcher.read(texts), strict=True):
                where = {name: row.cells[place] for name, place in same.items()}
                hits = searcher.hits(searcher.rank(query, k, fields.conditions(where) if same else ()), k)
                for added in self._added(hits, min_confidence):
                    cells = row.cells + [""] * (len(columns) - len(row.cells))
                    for place, value in zip(places, (query.typed, *added), strict=True):
                        cells[place] = value
                    yield cells

    def _added(self, hits: list[Hit], min_confidence: float) -> list[tuple[str, str, float]]:
        """Count a row, and return the id, name and confidence for each of its copies."""
        best = hits[0].confidence if hits else 0.0
        if not hits or best < min_confidence:
            self.unmatched += 1
            return [("", "", best)]
        self.matched[next(level for level in LEVELS if best >= level)] += 1
        return [(hit.id, hit.name, hit.confidence) for hit in hits if hit.confidence >= min_confidence]


def _single_texts(rows: Rows) -> Iterator[Row]:
    for row in rows:
        if len(row.cells) != 1:
            raise rows.error(row, f"expected a text or named cells, not {row.cells!r:.60}")
        yield row
