"""How likely each slip is, learned from the misspellings that a table holds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kerascomp.model.constants import ALPHABET, DROPPED, INSERTED, KINDS, NAT, REPLACED, SWAPPED
from kerascomp.vectors.hashing import code_points

ACCENT = re.compile("[\u0300-\u036f]")  # as folding leaves it, after its letter

_FREQUENT, _RARE = 20_000, 300_000  # how many words may be meant, and how many may be their typos
_SHORTEST = 7  # shorter words are often one edit apart by chance
_RATIO = 8  # how many times further down the table a typo is than its word
_UNIFORM = 0.25  # the share of slips that hit any letter alike, as those of a finger do
_LETTERS, _WORD_LENGTH = 26, 10  # of a typical alphabet and word
_PRIOR = 5  # imagined words at the uniform rate, so that a pair with few chances to go wrong stays near it
_TEMPER = 0.72  # slips are not independent: a word that has one often has more


class Slip(NamedTuple):
    """A rare word one edit away from a frequent one. `letters` are the two that the cost depends on."""

    typed: str
    meant: str
    kind: int
    letters: str


def learn_costs(slips: Sequence[Slip], keys: Sequence[str]) -> np.ndarray:
    """Return −log P(slip) for each kind of edit and pair of letters, as `TypoIndex.costs` holds it.

    `slips` are those that `find_slips` found in `keys`.
    """
    counts = np.zeros((KINDS, ALPHABET, ALPHABET))
    for slip in slips:
        counts[slip.kind, ord(slip.letters[0]) % ALPHABET, ord(slip.letters[1]) % ALPHABET] += 1

    text = code_points(["\0".join(["", *_frequent(keys), ""])])[0] % ALPHABET
    pairs = np.bincount(text[:-1] * ALPHABET + text[1:], minlength=ALPHABET**2).reshape(ALPHABET, ALPHABET)
    singles = np.broadcast_to(pairs.sum(axis=0), pairs.shape)
    chances = np.empty(counts.shape)
    chances[[REPLACED, INSERTED, DROPPED, SWAPPED]] = singles, singles.T, pairs, pairs.T
    uniform = np.empty((KINDS, 1, 1))
    uniform[[REPLACED, INSERTED, DROPPED, SWAPPED], 0, 0] = (
        np.array([1 / _LETTERS, 1 / _LETTERS, 1, 1]) / KINDS
    )

    # Rates for one slip a letter.
    expected = chances * counts.sum() / len(text)
    rates = (counts + _PRIOR * uniform) / (expected + _PRIOR)
    costs = -_TEMPER * np.log(((1 - _UNIFORM) * rates + _UNIFORM * uniform) / _WORD_LENGTH)
    for (letter, accent), share in _optional_accents(keys).items():
        cell = [INSERTED, DROPPED], ord(letter) % ALPHABET, ord(accent) % ALPHABET
        costs[cell] = np.minimum(costs[cell], -np.log(share))
    return np.ceil(NAT * costs).astype(np.int32).ravel()


def _optional_accents(keys: Sequence[str]) -> dict[tuple[str, str], float]:
    """Return for accented letters the share of their frequent words that are also there without the accent.

    Where an accent is often left off, as on the Russian `ё`, neither spelling need be the rarer one.
    """
    known, uses, twins = set(keys), Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for key in _frequent(keys):
        for at in (accent.start() for accent in ACCENT.finditer(key)):
            uses[key[at - 1], key[at]] += 1
            twins[key[at - 1], key[at]] += key[:at] + key[at + 1 :] in known
    return {pair: count / (uses[pair] + _PRIOR) for pair, count in twins.items() if count}


def find_slips(keys: Sequence[str]) -> Iterator[Slip]:
    """Yield the edits that turn frequent words into far rarer ones, but for those that may be endings.

    `keys` are distinct folded words, the most frequent first.
    """
    frequent = _frequent(keys)
    shortened: dict[str, dict[int, str]] = {}
    for word in frequent:
        for at in range(len(word) - 2):
            shortened.setdefault(word[:at] + word[at + 1 :], {}).setdefault(at, word)

    def edits(key: str) -> Iterator[tuple[str, int, str]]:
        # Of two equal letters it is the second that counts as extra or missing, as in `edit_costs`.
        for at, word in shortened.get(key, {}).items():
            if word[at] != word[at + 1]:
                yield word, DROPPED, f"\0{word}"[at : at + 2]
        for at in range(len(key) - 2):
            rest = key[:at] + key[at + 1 :]
            if rest in frequent and key[at] != key[at + 1]:
                yield rest, INSERTED, f"\0{key}"[at : at + 2]
            if rest in shortened:
                if word := shortened[rest].get(at, ""):
                    yield word, REPLACED, key[at] + word[at]
                if (word := shortened[rest].get(at + 1, "")) and word[at + 1] == key[at]:
                    yield word, SWAPPED, key[at : at + 2]

    for rank, key in enumerate(keys[:_RARE]):
        if len(key) >= _SHORTEST - 1:
            yield from (Slip(key, *edit) for edit in edits(key) if frequent[edit[0]] < rank // _RATIO)


def _frequent(keys: Sequence[str]) -> dict[str, int]:
    return {key: rank for rank, key in enumerate(keys[:_FREQUENT]) if len(key) >= _SHORTEST}
