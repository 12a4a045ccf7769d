"""Reading the lexicons that a caller names, from files or from memory."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeGuard

from kerascomp.errors import KerascompError
from kerascomp.io.lines import clean_entry
from kerascomp.learning.retrofit.coverage import require_english
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.lexicon.readers.lexicon_file import read_apart, read_lexicon
from kerascomp.lexicon.readers.wordnet_sample import wordnet_for
from kerascomp.lexicon.relations import Relations
from kerascomp.model.schema import Model

WORDNET = "wordnet"
IN_MEMORY = "lists in memory"


def read_lexicons(
    model: Model, given: Any, relations: Mapping[str, str] | None, encoding: str, check_language: bool = True
) -> list[Lexicon]:
    """Read lexicons, and return them in rising order of authority. WordNet has the least.

    Args:
        given: "wordnet", a file, a `Lexicon`, groups of synonyms, triples, a dict from a word to its
            synonyms, or a list of these.
        relations: The role of each of a knowledge graph's relations.
        check_language: Whether to refuse WordNet at once for a table in another language.
    """
    sources = [given] if _is_source(given) or isinstance(given, Mapping) else _items(given)
    lexicons, groups, wants_wordnet = [], [], False
    for source in sources:
        if isinstance(source, Lexicon):
            lexicons.append(source)
        elif isinstance(source, str) and source == WORDNET:
            wants_wordnet = True
        elif _is_source(source):
            path, vocabulary = os.fspath(source), model.vocabulary
            lexicons.append(read_lexicon(path, encoding=encoding, relations=relations, vocabulary=vocabulary))
        else:
            groups += _groups(source)
    if groups:
        lexicons.append(_from_groups(groups, Relations(relations or {})))
    if not wants_wordnet:
        return lexicons
    if check_language:
        require_english(model)
    return [replace(wordnet_for(model.table.words[: model.ranked_count]), is_general=True), *lexicons]


def read_groups_apart(given: Any, encoding: str) -> Lexicon:
    """Read words that must not be confused: a file, a `Lexicon`, groups of words or one group."""
    if isinstance(given, Lexicon):
        return given
    if _is_source(given):
        return read_apart(os.fspath(given), encoding=encoding)
    lexicon = Lexicon("words apart")
    for group in _groups(given):
        lexicon.add_apart(group)
    return lexicon


def _is_source(value: Any) -> TypeGuard[Any]:
    return isinstance(value, str | os.PathLike | Lexicon)


def _items(value: Any) -> list[Any]:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise KerascompError(
            f"a list in memory holds groups of words, such as [['sofa', 'couch']], not {value!r:.60}"
        )
    return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)


def _groups(value: Any) -> list[list[str]]:
    """Return one group of words, several, or a dict from a word to others, as a list of groups."""
    if isinstance(value, Mapping):
        value = [
            [word, *([others] if isinstance(others, str) else _items(others))]
            for word, others in value.items()
        ]
    items = _items(value)
    groups = [items] if items and isinstance(items[0], str) else [_items(item) for item in items]
    for word in (word for group in groups for word in group if not isinstance(word, str)):
        raise KerascompError(f"listed words must be strings, not {type(word).__name__}: {word!r:.60}")
    return [[clean_entry(word) for word in group if word.strip()] for group in groups]


def _from_groups(groups: list[list[str]], relations: Relations) -> Lexicon:
    lexicon = Lexicon(IN_MEMORY)
    are_triples = all(len(group) == 3 and relations.kind(group[1]) for group in groups)
    for group in groups:
        if are_triples:
            relations.add(lexicon, *group)
        else:
            lexicon.add_synonyms(group)
    return lexicon
