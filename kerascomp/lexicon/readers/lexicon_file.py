"""The user's own lexicons. The format is told from the content."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

from kerascomp.errors import KerascompError, log
from kerascomp.io.lines import iterate_lines
from kerascomp.io.sheets import Sheet
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.lexicon.readers import conceptnet, ntriples
from kerascomp.lexicon.readers.groups import ARROW, groups, split_groups, take_group_header, unescaped
from kerascomp.lexicon.readers.lmf import read_lmf
from kerascomp.lexicon.readers.synonyms import add_groups
from kerascomp.lexicon.readers.triples import add_triples, find_triples, take_triple_header
from kerascomp.lexicon.relations import Relations
from kerascomp.vectors.vocabulary import Vocabulary


def read_lexicon(
    path: str | Path,
    *,
    encoding: str = "utf-8",
    relations: Mapping[str, str] | None = None,
    vocabulary: Vocabulary | None = None,
) -> Lexicon:
    """Read triples, synonym sets, neighbour lists, pairs, ConceptNet assertions or a WN-LMF wordnet.

    Args:
        path: The file, or `-` for standard input.
        relations: Roles for relations by name, such as `{"partOf": "hierarchy"}`.
        vocabulary: Of a file with several languages, only the one with the most words in this is kept,
            since English `gift` must not move German `Gift`.
    """
    roles = Relations(relations or {})
    first, lines = _first_entry(iterate_lines(path, encoding))
    if first.startswith(conceptnet.SIGNATURE):
        lexicon = _one_language(path, conceptnet.read_conceptnet(path, lines, roles), vocabulary)
    elif first.startswith(("<?xml", "<!DOCTYPE", "<LexicalResource")):
        lexicon = _one_language(path, read_lmf(path, lines, roles), vocabulary)
    elif ntriples.SIGNATURE.match(first):
        lexicon = ntriples.read_ntriples(path, lines, roles)
    elif re.match(r'[{\[]+\s*("|$)|s\(1|@prefix|PREFIX ', first):
        raise KerascompError(
            f"{path}: JSON, Prolog and Turtle are not read; write one group or triple a line"
        )
    else:
        lexicon = _read_rows(split_groups(path, lines), roles)
    roles.report(path, lexicon)
    return lexicon


def read_apart(path: str | Path, *, encoding: str = "utf-8") -> Lexicon:
    """Read one group a line, of words that must not be confused. The arguments are as in `read_lexicon`."""
    lexicon = Lexicon(Path(path).name)
    sheet = split_groups(path, iterate_lines(path, encoding))
    for row in sheet.rows:
        if ARROW in row.cells:
            raise sheet.error(row, f"{ARROW} marks synonyms, which belong in --lexicon")
    for words in groups(sheet, take_group_header(sheet, Relations({}))):
        lexicon.add_apart([unescaped(word) for word in words])
    if not lexicon.links:
        raise KerascompError(f"{path}: no line has two words to keep apart")
    return lexicon


def _first_entry(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Return the first line that is neither blank nor a comment, and all of the lines."""
    seen = []
    for line in lines:
        seen.append(line)
        if line.strip() and not line.startswith("#"):
            return line.strip(), chain(seen, lines)
    return "", iter(seen)


def _read_rows(sheet: Sheet, roles: Relations) -> Lexicon:
    lexicon = Lexicon(Path(sheet.path).name)
    has_arrows = any(ARROW in row.cells for row in sheet.rows)  # only Solr's files have them
    columns = None if has_arrows else take_triple_header(sheet)
    names = {} if columns or has_arrows else take_group_header(sheet, roles)
    if not (columns or has_arrows or any(names.values())):
        columns = find_triples(sheet, roles)
    if columns:
        add_triples(lexicon, sheet, columns, roles)
    else:
        add_groups(lexicon, sheet, names, roles)
    return lexicon


def _one_language(path: str | Path, lexicons: dict[str, Lexicon], vocabulary: Vocabulary | None) -> Lexicon:
    def known(language: str) -> int:
        words = lexicons[language].words
        return int((vocabulary.find(words) >= 0).sum()) if vocabulary else len(words)

    if len(lexicons) < 2:
        return next(iter(lexicons.values()), Lexicon(Path(path).name))
    language = max(lexicons, key=known)
    log.info(f"{path}: of its {len(lexicons)} languages, using {language!r}")
    return lexicons[language]
