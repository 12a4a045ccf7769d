"""(word, relation, word) triples, as knowledge graphs are exported."""

import re
from functools import partial
from urllib.parse import unquote

from kerascomp.io.sheets import Sheet, is_number
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.lexicon.readers.groups import HEADER_ADVICE, may_be_header, unescaped
from kerascomp.lexicon.relations import Relations

_HEADER = (
    "head|subject|source|start|from|(word|wort|term|entity|node)(1|a)?",
    "relation(type|ship)?|rel|predicate|property|type|beziehung",
    "tail|object|target|end|to|related(word)?|(word|wort|term|entity|node)(2|b)",
)
_ORDERS = {1: [0, 1, 2], 2: [0, 2, 1], 0: [1, 0, 2]}  # by the relation's column
_IDENTIFIER = re.compile(r"[a-z]{2,}([A-Z][a-z]+)+|[a-z]*(_[a-z]+)+|<.*>")  # partOf, part_of, or an address


def take_triple_header(sheet: Sheet) -> list[int] | None:
    """Find a header such as `head, relation, tail`, and return those three columns."""
    return sheet.take_header(*_HEADER, allowed=partial(may_be_header, sheet))


def find_triples(sheet: Sheet, relations: Relations) -> list[int] | None:
    """Return the columns of word, relation and word, or None if the rows are groups of words.

    Rows are triples if one column names relations throughout. If it may or may not, the file is refused.
    """
    rows = {tuple(row.cells) for row in sheet.rows if len(row.cells) > 1}
    wide = [cells for cells in rows if len(cells) > 2]
    broken = [cells for cells in rows if len(cells) == 2 and any(map(relations.is_technical, cells))]
    if len(broken) > max(len(rows) / 2, 1):
        raise sheet.error(sheet.rows[0], "the rows name a relation but only one word; a triple has two")
    is_doubtful = False
    for column in _ORDERS if 2 * len(wide) > len(rows) else ():
        names = [cells[column] for cells in wide]
        known = [name for name in names if relations.kind(name)]
        technical = list(filter(relations.is_technical, known))
        repeats = 3 * len(set(names)) <= 2 * len(names) and not any(map(is_number, names))
        if (
            any(map(relations.is_given, known))
            or len(known) == len(rows) > 1
            or 2 * len(technical) > len(rows)
            or (len(technical) > 1 and repeats)
        ):
            return _ORDERS[column]
        # Sets of synonyms differ in size, and rarely repeat a word or hold a relation's name.
        if sum(len(cells) == len(wide[0]) for cells in wide) >= 0.8 * len(rows) and not sheet.header:
            is_doubtful |= column > 0 and 3 * len(known) > len(rows)
            # A single row may hold such a name by chance: `equivalent, synonym, substitute`.
            is_doubtful |= (10 if len(technical) > 1 else 3) * len(technical) >= len(rows)
            is_doubtful |= column > 0 and (repeats or all(map(_IDENTIFIER.fullmatch, names)))
    if is_doubtful:
        raise sheet.error(
            sheet.rows[0],
            f"the rows could be synonyms or triples; {HEADER_ADVICE}; for triples, add the header:"
            " head, relation, tail (and --relation NAME=ROLE for relations of your own)",
        )
    return None


def add_triples(lexicon: Lexicon, sheet: Sheet, columns: list[int], relations: Relations) -> None:
    """Add each row's link. `columns` are those of the word, the relation and the other word."""
    sheet.skip_headings(lambda row: len(row.cells) > 2)
    for row in sheet.rows:
        first, name, second = (local_name(unescaped(cell)) for cell in sheet.cells(row, columns))
        extra = [cell for cell in row.cells[3:] if cell != "." and not is_number(cell)]
        if extra and not sheet.header:
            raise sheet.error(row, "more than a word, a relation and a word; separate the three with tabs")
        relations.add(lexicon, first, name, second)


def local_name(cell: str) -> str:
    """Return the last part of an address in angle brackets, without DBpedia's `_(planet)`."""
    address = re.fullmatch(r"<\w+:(?:.*[/#])?([^/#]+)/?>", cell)
    return re.sub(r"_\(.*\)$", "", unquote(address[1]) if address else cell)
