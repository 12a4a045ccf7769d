"""Lists of compounds with their two parts, in whichever order the columns come."""

import unicodedata
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from kerascomp.errors import log
from kerascomp.io.sheets import Row, Sheet, is_number, read_sheet

_HEADER = (
    "compounds?|words?|kompositum|komposita|wort",
    r"modifiers?(1.*)?|mod|modifikator.*|bestimmungswort|erstglied",
    "heads?|kopf|grundwort|zweitglied",
)
_ADVICE = "a header can name the columns compound, modifier and head"


class Compound(NamedTuple):
    """A word and its two parts, such as Bücherregal, Buch and Regal."""

    word: str
    modifier: str
    head: str


def read_compounds(path: str | Path, encoding: str = "utf-8") -> list[Compound]:
    """Read the rows that have exactly two parts. Of a part's alternatives (`Wand|wandern`) the first counts.

    The path `-` is standard input.
    """
    sheet = read_sheet(path, encoding)
    if columns := sheet.take_header(*_HEADER):
        complete = [row for row in sheet.rows if all(row.cell(column) for column in columns)]
        compounds = [_compound(*sheet.cells(row, columns)) for row in complete]
    else:
        compounds = _without_header(sheet)
    if 2 * len(compounds) < len(sheet.rows):
        raise sheet.error(sheet.rows[0], f"most rows are not a compound with two parts; {_ADVICE}")
    if skipped := len(sheet.rows) - len(compounds):
        log.warning(f"{path}: left out {skipped:,} of {len(sheet.rows):,} rows that do not have two parts")
    return compounds


def _without_header(sheet: Sheet) -> list[Compound]:
    numeric = sheet.columns_of(is_number)  # counts, row numbers and SIGMORPHON's classes
    sheet.rows = [Row(row.line, _words(row, numeric)) for row in sheet.rows]
    sheet.skip_headings(lambda row: any(_resembles(*cells) for cells in permutations(row.cells[:5], 2)))
    rows = [row for row in sheet.rows if len(row.cells) == 3 and all(row.cells)]
    if not rows:
        return []
    fitting = {
        order: [row for row in rows if _fits(_compound(*sheet.cells(row, order)))]
        for order in permutations(range(3))
    }
    best, second, *_ = sorted(fitting, key=lambda order: -len(fitting[order]))
    if 2 * len(fitting[best]) < len(rows) or len(fitting[best]) == len(fitting[second]):
        raise sheet.error(rows[0], f"cannot tell the columns' order; {_ADVICE}")
    if strays := [row for order in fitting if order[0] != best[0] for row in fitting[order]]:
        raise sheet.error(min(strays), "the columns are in another order than in most rows")
    return [_compound(*sheet.cells(row, best)) for row in rows]


def _words(row: Row, numeric: list[int]) -> list[str]:
    """Return a row's words. SIGMORPHON joins the parts in one cell."""
    return [word for i, cell in enumerate(row.cells) if i not in numeric for word in cell.split(" @@")]


def _compound(word: str, modifier: str, head: str) -> Compound:
    return Compound(word, *(part.split("|")[0].strip() or part for part in (modifier, head)))


def _fits(compound: Compound) -> bool:
    """Whether the word holds its head and starts like its modifier, whose stem may change (Buch, Bücher)."""
    word, modifier, head = (unicodedata.normalize("NFD", text.casefold()) for text in compound)
    return len(word) > max(len(modifier), len(head)) and head in word[1:] and word[0] == modifier[0]


def _resembles(word: str, part: str) -> bool:
    return len(word) > len(part) > 1 and part.casefold() in word.casefold()
