"""How likely each slip is, learned from the misspellings that a table holds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kerascomp.model.constants import ALPHABET, DROPPED, INSERTED, KINDS, NAT, REPLACED, SWAPPED
from kerascomp.vectors.hashing import code_points

_FREQUENT, _RARE = 20_000, 300_000  # how many words may be meant, and how many may be their typos
_SHORTEST = 7  # shorter words are often one edit apart by chance
_RATIO = 8  # how many times further down the table a typo is than its word
_UNIFORM = 0.25  # the share of slips that hit any letter alike, as those of a finger do
_LETTERS, _WORD_LENGTH = 26, 10
_TEMPER = 0.72  # slips are not independent: a word that has one often has more


class Slip(NamedTuple):
    """A rare word one edit away from a frequent one. `letters` are the two that the cost depends on."""

    typed: str
    meant: str
    kind: int
    letters: str


def learn_costs(slips: Sequence[Slip], keys: Sequence[str]) -> np.ndarray:
    """Return −log P(slip) for each kind of edit and pair of letters, as `TypoIndex.costs` holds it.

    Args:
        slips: What `find_slips` found.
        keys: The words that it was given.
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

    # Rates for one slip a letter. A pair that had few chances to go wrong stays near the uniform rate.
    expected = chances * counts.sum() / len(text)
    rates = (counts + 5 * uniform) / (expected + 5)
    costs = -np.log(((1 - _UNIFORM) * rates + _UNIFORM * uniform) / _WORD_LENGTH)
    return np.rint(NAT * _TEMPER * costs).astype(np.int32).ravel()


def find_slips(keys: Sequence[str]) -> Iterator[Slip]:
    """Yield the edits that turn frequent words into far rarer ones, but for those that may be endings.

    Args:
        keys: Distinct folded words, the most frequent first.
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
