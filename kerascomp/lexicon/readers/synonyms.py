"""A list's groups as relations: synonym sets, Solr's mappings, neighbour lists and pairs."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from kerascomp.errors import log
from kerascomp.io.sheets import Sheet, plain_name
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.lexicon.readers.groups import ARROW, HEADER_ADVICE, groups, listed_words, unescaped
from kerascomp.lexicon.relations import Relations

_FILE_NAMES = {"antonym": "antonym|opposite|gegenteil", "hypernym": "hypernym", "synonym": "synonym"}


def add_groups(lexicon: Lexicon, sheet: Sheet, names: dict[int, str], relations: Relations) -> None:
    """Add each line's words as synonyms, unless a header or the file's name gives another relation."""
    if sheet.header and (unnamed := [cell for i, cell in enumerate(sheet.header.cells) if i not in names]):
        if not any(names.values()) and "label" in map(plain_name, unnamed):  # may say which pairs are false
            raise sheet.error(sheet.header, f"cannot tell what the labels mean; {HEADER_ADVICE}")
        log.warning(f"{sheet.path}: left out columns that name no relation: {', '.join(unnamed)}")
    if any(name and relations.kind(name) != "attract" for name in names.values()):
        _add_columns(lexicon, sheet, names, relations)
        return
    relation = "synonym" if any(names.values()) else _relation_of_file(sheet, relations)
    kind = relations.kind(relation)
    for cells in groups(sheet, names):
        words = [unescaped(cell) for cell in cells]
        if ARROW in cells:
            at = cells.index(ARROW)
            pairs: Iterable[tuple[str, str]] = _mappings(words[:at], words[at + 1 :])
        elif sheet.separator == " " or kind not in ("attract", "repel"):
            pairs = product(words[:1], words[1:])  # Faruqui's neighbours need not be each other's
        else:
            (lexicon.add_synonyms if kind == "attract" else lexicon.add_apart)(words)
            continue
        for first, second in pairs:
            if ARROW in cells and kind == "attract":
                lexicon.add_mapping(first, second)
            else:
                relations.add(lexicon, first, relation, second)


def _mappings(left: list[str], right: list[str]) -> Iterator[tuple[str, str]]:
    """Pair the sides of `=>`. In `sofa => sofa couch`, the right side is a list of words, not a phrase."""
    for typed, meant in product(left, right):
        before, *after = re.split(rf"(?<!\S){re.escape(typed)}(?!\S)", meant, flags=re.IGNORECASE)
        others = " ".join([before, *after]).split()
        yield from product([typed], [typed, *others] if after and others else [meant])


def _add_columns(lexicon: Lexicon, sheet: Sheet, names: dict[int, str], relations: Relations) -> None:
    """Relate the row's word to the words in each column, as the column's name says."""
    head = min(names, key=lambda column: (bool(names[column]), column))
    for row in sheet.rows:
        (word,) = sheet.cells(row, [head])
        for column, name in names.items():
            for other in listed_words(row.cell(column)):
                if other and name and column != head:
                    relations.add(lexicon, unescaped(word), name, unescaped(other))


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
