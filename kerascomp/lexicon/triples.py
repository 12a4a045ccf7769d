"""(word, relation, word) triples, as knowledge graphs are exported."""

import re
from urllib.parse import unquote

from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.lexicon.relations import Relations
from kerascomp.sheets import Sheet, is_number

_HEADER = (
    "head|subject|source|start|from|(word|wort|term|entity|node)(1|a)?",
    "relation(type|ship)?|rel|predicate|property|type|beziehung",
    "tail|object|target|end|to|related(word)?|(word|wort|term|entity|node)(2|b)",
)
_IDENTIFIER = re.compile(r"[a-z]+([A-Z][a-z]+)+|[a-z]*(_[a-z]+)+|<.*>")  # partOf, part_of, or an address


def find_triples(sheet: Sheet, relations: Relations) -> list[int] | None:
    """The columns of word, relation and word, or None if the rows are not triples."""
    if columns := sheet.take_header(*_HEADER):
        return columns
    rows = [row.cells for row in sheet.rows if len(row.cells) > 1]
    wide = [cells for cells in rows if len(cells) > 2]
    if 2 * len(wide) <= len(rows):
        return None
    orders = {1: [0, 1, 2], 2: [0, 2, 1], 0: [1, 0, 2]}
    for column, order in orders.items():
        names = [cells[column] for cells in wide]
        if any(map(relations.is_given, names)) or 2 * sum(bool(relations.kind(n)) for n in names) >= len(
            rows
        ):
            return order
    # Relations that we do not know must not pass for the second and third of three synonyms.
    if sum(len(cells) != len(wide[-1]) for cells in rows) <= len(rows) // 5:
        for column in (1, 2):
            names = [cells[column] for cells in wide]
            repeated = 3 * len(set(names)) <= 2 * len(names) and not any(map(is_number, names))
            if repeated or all(map(_IDENTIFIER.fullmatch, names)):
                return orders[column]
    return None


def add_triples(lexicon: Lexicon, sheet: Sheet, columns: list[int], relations: Relations) -> None:
    sheet.skip_headings(lambda row: len(row.cells) > 2)
    for row in sheet.rows:
        first, name, second = map(_local_name, sheet.cells(row, columns))
        extra = [cell for cell in row.cells[3:] if cell != "." and not is_number(cell)]
        if extra and not sheet.header:
            raise sheet.error(row, "more than a word, a relation and a word; separate the three with tabs")
        relations.add(lexicon, first, name, second)


def _local_name(cell: str) -> str:
    """The last part of an address in N-Triples' angle brackets."""
    address = re.fullmatch(r"<\w+:.*[/#]([^/#]+)>", cell)
    return unquote(address[1]) if address else cell
