"""Puts a table that is plainly not in order of frequency into an estimate of that order.

Text weights, the lookup rule, mining, retrofitting and `--limit` all take a word's index for its rank.
The estimate comes from wordfreq's lists (Speer 2022), and for words that those lack, from their shape.
"""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise, repeat
from statistics import fmean, median

import numpy as np

from kerascomp.errors import log
from kerascomp.vectors.frequencies import listed_counts, listed_languages, word_frequencies
from kerascomp.vectors.table import Table, unit

PROBE = 2000  # the first words, which show whether the rest needs a look

_FEWEST = 200  # a smaller table shows too little, and is probably made by hand
_FEWEST_UNSORTED = 1000  # in a smaller corpus, even the commonest words may occur only once
_SAMPLE = 20_000
_COMMONEST = 50
_SIGN_FREQUENCY = 5.0  # for punctuation and small numbers, which the lists lack
_VARIANT_PENALTY = 2.0  # in powers of ten: `The` is about a hundredth as frequent as `the`


def in_rank_order(table: Table, name: str, languages: tuple[str, ...] = ()) -> Table:
    """Return the table itself, or if it is plainly not in order of frequency, a sorted copy.

    Args:
        table: A table in the order of its source.
        name: The source's name, for the note that says what was done.
        languages: Whose word lists rank the words. Without any, the language is guessed from the words.

    Returns:
        A table whose `order`, if it was sorted, holds each word's position in the source.
    """
    if not is_unordered(table.words):
        return table
    languages = listed_languages(languages) if languages else _guessed_languages(_sample(table.words))
    basis = f"wordfreq's list for {' and '.join(map(repr, languages))}" if languages else "the words' shapes"
    log.info(f"{name}: its words are not in order of frequency, so their ranks are estimated from {basis}")
    numbered = replace(table, order=np.arange(len(table.words), dtype=np.int32))
    return numbered.select(_estimated_order(table, languages))


def is_unordered(words: list[str]) -> bool:
    """Whether a table's words are plainly not in order of frequency."""
    top = 0.1 if len(words) > 10_000 else 0.3  # the commonest words fill more of a small table
    return starts_unordered(words[:PROBE]) and _is_unordered(_sample(words), top)


def starts_unordered(first: list[str]) -> bool:
    """Whether a table's first `PROBE` words leave doubt, so that all of its words must be seen."""
    return _may_be_unordered(tuple(first)) and _is_unordered(tuple(first), 0.1)


def _may_be_unordered(words: tuple[str, ...]) -> bool:
    """Clear ordinary tables and generated ones at once, without loading any list."""
    if len(words) < _FEWEST or len({re.sub(r"\d", "", word) for word in words}) < 5:  # w0, w1, w2, ...
        return False
    if _is_alphabetical(words):
        return True
    letters = Counter(filter(str.isalpha, "".join(words).lower())).values() or [1]
    is_random = max(letters) < 1.5 * median(letters)
    starts_short = fmean(map(len, words[:100])) < 0.7 * fmean(map(len, words[len(words) // 2 :]))
    return not (is_random or (starts_short and not _is_sorted([len(word) for word in words])))


def _is_unordered(words: tuple[str, ...], top: float) -> bool:
    """Whether the words are sorted by letters or length, or most of the commonest miss the `top` share."""
    if _is_alphabetical(words):
        return True
    if len(words) < _FEWEST_UNSORTED or not (languages := _guessed_languages(words)):
        return False
    keys = list(dict.fromkeys(map(str.casefold, words)))
    commonest = np.argsort(-_log_frequencies(keys, languages), kind="stable")[:_COMMONEST]
    return bool(np.median(commonest) > top * len(keys)) or _is_sorted([len(word) for word in words])


def _is_alphabetical(words: tuple[str, ...]) -> bool:
    """By code point, without case, or by letters and digits alone, as `sort` has it in most locales."""
    lower = [word.lower() for word in words]
    return any(map(_is_sorted, (list(words), lower, [re.sub(r"\W", "", word) for word in lower])))


def _is_sorted(values: list) -> bool:
    """Whether nearly all steps go one way. Long runs are not enough: some tables sort ties in frequency."""
    steps = [
        first < second for first, second in pairwise(values[:: len(values) // 100 or 1]) if first != second
    ]
    return bool(steps) and not 0.1 < fmean(steps) < 0.9


def _sample(words: list[str]) -> tuple[str, ...]:
    return tuple(words[:: len(words) // _SAMPLE + 1])


def _guessed_languages(words: tuple[str, ...]) -> tuple[str, ...]:
    """Return the one language whose list has the most of these words, or none if that may be chance."""
    found = listed_counts(frozenset(word.casefold() for word in words if len(word) > 3 or not word.isascii()))
    best = max(found, key=found.__getitem__)
    return (best,) if found[best] >= max(_COMMONEST, len(words) / 40) else ()


def _log_frequencies(words: list[str], languages: tuple[str, ...]) -> np.ndarray:
    """Return log10 of each word's uses in a billion words, whatever its case, or 0 if it is not listed."""
    listed = word_frequencies(languages)
    return np.fromiter(map(listed.get, map(str.casefold, words), repeat(0)), float, len(words))


def _estimated_order(table: Table, languages: tuple[str, ...]) -> np.ndarray:
    """Return the words' indices from the most frequent to the rarest."""
    words, keys = table.words, dict[str, int]()
    groups = np.array([keys.setdefault(word.lower(), len(keys)) for word in words])
    variants = np.bincount(groups)[groups]
    frequencies = _log_frequencies(words, languages)

    by_use = np.lexsort((-_usualness(table, variants == 1, frequencies > 0), groups))
    place = np.empty(len(words), int)  # among the word's case variants, from 0 for the usual one
    place[by_use] = np.arange(len(words)) - np.searchsorted(groups[by_use], groups[by_use])

    # Of the unlisted words, the frequent ones are short, made of letters, and occur in several cases.
    lengths, is_plain = np.array([len(word) for word in words]), np.array([word.isalpha() for word in words])
    shape = np.minimum(variants, 3) / 3 + is_plain / 2 - np.log1p(lengths) - 1
    is_sign = [len(word) < 3 and word.isascii() and (len(word) == 1 or word.isdigit()) for word in words]
    shape[is_sign] = _SIGN_FREQUENCY
    scores = np.where(frequencies > 0, frequencies, shape) - _VARIANT_PENALTY * np.sqrt(place)
    return np.argsort(-scores, kind="stable")


def _usualness(table: Table, is_alone: np.ndarray, is_listed: np.ndarray) -> np.ndarray:
    """Score each word as the usual one of its case variants: `der` above `Der`, but `Sofa` above `sofa`.

    A word that the table has in one case only is in its usual case. Ridge regression learns what such
    words' vectors look like, and lower case wins where that is close.
    """
    capitals = [0 if word == word.lower() else 1 if word == word.capitalize() else 2 for word in table.words]
    examples = np.flatnonzero(is_listed if is_listed.any() else ~is_listed)
    examples = np.random.default_rng(0).permutation(examples)[: 2 * _SAMPLE]
    vectors = unit(table.take(table.rows[examples]))
    vectors -= vectors.mean(axis=0)
    weights = np.linalg.solve(vectors.T @ vectors + np.eye(table.dimension), vectors.T @ is_alone[examples])
    scores = np.concatenate([unit(block) @ weights.astype(np.float32) for _, block in table.blocks(4096)])
    return scores[table.rows] - 0.1 * np.array(capitals)
