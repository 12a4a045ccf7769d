"""Lists with one group of words a line: synonym sets, neighbour lists and pairs."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from kerascomp.errors import log
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.lexicon.relations import Relations
from kerascomp.lists import HEADING_ROWS, has_title, note_possible_title
from kerascomp.sheets import Row, Sheet, is_number, plain_name, split_lines

ARROW = "=>"

_NOTE = re.compile(r"[ _]?\((?:[^()]|\([^()]*\))*\)")  # OpenThesaurus: Bambi (Verniedlichung; Filmfigur)
_ESCAPED_COMMA = "\ue000"  # stands in for Solr's `\,` while a line is split
_WORD_COLUMN = re.compile(r"((head|key)?words?|wort|terms?|begriff|lemma|hyponym)(\d*|a|b)")
_FILE_NAMES = {"antonym": "antonym|opposite|gegenteil", "hypernym": "hypernym", "synonym": "synonym"}


def split_groups(path: str | Path, lines: Iterable[str]) -> Sheet:
    """Rows without comments and bracketed notes. Solr's arrow becomes a cell of its own."""
    bare = [
        "" if line.lstrip(' "').startswith("#") else _NOTE.sub("", line).replace("\\,", _ESCAPED_COMMA)
        for line in lines
    ]
    solr = any(ARROW in line for line in bare)
    sheet = split_lines(path, (line.replace(ARROW, f",{ARROW},") for line in bare), "," if solr else None)
    sheet.rows = [
        Row(line, [cell.replace(_ESCAPED_COMMA, ",") for cell in cells]) for line, cells in sheet.rows
    ]
    return sheet


def take_group_header(sheet: Sheet, relations: Relations) -> dict[int, str]:
    """Find a header such as `word, synonyms, antonyms`. Return each column's relation, "" for plain words."""
    for index, row in enumerate(sheet.rows[:HEADING_ROWS]):
        names = {}
        for column, cell in enumerate(row.cells):
            if _WORD_COLUMN.fullmatch(plain_name(cell)):
                names[column] = ""
            elif relations.kind(name := cell.rstrip("0123456789 _")):
                names[column] = name
        # `word, term` could be a set of synonyms, so only a relation or a number makes it a header.
        marked = any(names.values()) or any(re.search(r"(\d|[ _][aAbB])$", row.cells[i]) for i in names)
        if len(names) > 1 and marked and (len(names) == len(row.cells) or "" in names.values()):
            sheet.start_below(index)
            return names
    return {}


def add_groups(lexicon: Lexicon, sheet: Sheet, names: dict[int, str], relations: Relations) -> None:
    """Words on a line are synonyms, unless a header or the file's name gives another relation."""
    if unnamed := _unnamed_columns(sheet, names):
        log.warning(f"{sheet.path}: left out columns that name no relation: {', '.join(unnamed.values())}")
    if any(name and relations.kind(name) != "attract" for name in names.values()):
        _add_columns(lexicon, sheet, names, relations)
        return
    relation = "synonym" if any(names.values()) else _relation_of_file(sheet, relations)
    kind = relations.kind(relation)
    for words in groups(sheet, names):
        if ARROW in words:
            at = words.index(ARROW)
            pairs = product(words[:at], words[at + 1 :])
        elif sheet.separator == " " or kind not in ("attract", "repel"):
            pairs = product(words[:1], words[1:])  # Faruqui's neighbours need not be each other's
        else:
            (lexicon.add_synonyms if kind == "attract" else lexicon.add_apart)(words)
            continue
        for first, second in pairs:
            relations.add(lexicon, first, relation, second)


def groups(sheet: Sheet, names: dict[int, str]) -> Iterator[list[str]]:
    """The words of each row that has at least two. `names` is what `take_group_header` found."""
    _check_shape(sheet, names)
    unnamed = _unnamed_columns(sheet, names)
    prefix = _language_prefix(sheet)
    single = []
    for row in sheet.rows:
        cells = [cell for i, cell in enumerate(row.cells) if cell and i not in unnamed]
        if sheet.header:  # a column of synonyms often lists several in one cell
            cells = [word for cell in cells for word in re.split(r"[,;] ", cell)]
        if len(cells) == 1 and re.search(r"[,;]", cells[0]):  # a line typed with another separator
            cells = re.split(r"\s*[,;]\s*", cells[0])
        if ARROW in cells and (cells.count(ARROW) > 1 or ARROW in (cells[0], cells[-1])):
            raise sheet.error(row, f"{ARROW} must stand once, with words on both sides")
        # OpenThesaurus writes word beginnings as `Neben...`.
        words = [cell.removeprefix(prefix) for cell in cells if cell and "..." not in cell]
        if len(words) > 1:
            yield words
        elif len(cells) < 2:
            single.append(row.line)
    if single:
        log.warning(
            f"{sheet.path}, line {single[0]}: left out a line with one entry ({len(single):,} in all)"
        )


def _unnamed_columns(sheet: Sheet, names: dict[int, str]) -> dict[int, str]:
    return {i: cell for i, cell in enumerate(sheet.header.cells if sheet.header else ()) if i not in names}


def _add_columns(lexicon: Lexicon, sheet: Sheet, names: dict[int, str], relations: Relations) -> None:
    """Relate the row's word to the words in each column, as the column's name says."""
    head = min(names, key=lambda column: (bool(names[column]), column))
    for row in sheet.rows:
        (word,) = sheet.cells(row, [head])
        for column, name in names.items():
            for other in re.split(r"\s*[,;]\s*", row.cell(column)):
                if other and name and column != head:
                    relations.add(lexicon, word, name, other)


def _relation_of_file(sheet: Sheet, relations: Relations) -> str:
    name = Path(sheet.path).name
    for given in (name, name.split(".")[0]):
        if relations.is_given(given):
            return given
    found = [relation for relation, pattern in _FILE_NAMES.items() if re.search(pattern, name, re.I)]
    if len(found) > 1:
        raise sheet.error(sheet.rows[0], f"cannot tell the relation; give --relation {name}=ROLE")
    if found != ["synonym"]:
        reason = ", as the file's name says" if found else "; opposites belong in --apart"
        log.info(f"{sheet.path}: read as {found[0] if found else 'synonym'}s{reason}")
    return found[0] if found else "synonym"


def _check_shape(sheet: Sheet, names: dict[int, str]) -> None:
    first = sheet.rows[0]
    if not any(names.values()) and any(column > 1 for column in sheet.columns_of(is_number)):
        raise sheet.error(first, "a column of numbers, where a lexicon has only words")
    if not names and has_title([row.line for row in sheet.rows]) and len(first.cells) > 1:
        note_possible_title(sheet.path, first.line, " ".join(first.cells))


def _language_prefix(sheet: Sheet) -> str:
    """Attract-Repel's lists write every word as `en_word`."""
    prefix = sheet.rows[0].cells[0][:3]
    shared = all(cell.startswith(prefix) for row in sheet.rows for cell in row.cells)
    return prefix if shared and re.fullmatch("[a-z]{2}_", prefix) else ""
