"""The spellings and inflections that move with a lexicon's word."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from kerascomp.learning.retrofit.entries import Entries
from kerascomp.model.schema import Model
from kerascomp.model.stems import common_endings
from kerascomp.vectors.folding import spellings
from kerascomp.vectors.table import unit

# The least cosine between centred vectors at which two forms count as one word.
ANY = -np.inf
SAME_MEANING = 0.4  # `Klein` and `Fest` lie below it, `Sofa` and `Billig` above
INFLECTED, BASE_FORM, RARE_FORM = 0.45, 0.7, 0.25  # `glass` must not follow `glasses`
RARE = 100_000  # a later word's vector is too poor to have a meaning of its own
LIST_DISTINCTNESS = 0.3

_COMMON, _ENDINGS = 50_000, 12  # the words that endings are learned from, and how many are used
_SHORTEST = 3  # letters of a stem, or of a part beside a hyphen
_SEPARATORS = re.compile(r"[\s-]+")
_UNSPELLED = str.maketrans("", "", " -\u0308")  # plurals may add an umlaut

# A word's index in the table, the lexicon's word that it may follow, and the cosine that it needs for that.
Candidate = tuple[int, str, float]


@dataclass(frozen=True, eq=False)
class Variants:
    """Words outside the lexicons, and the entries that they follow.

    Attributes:
        rows: The table rows that follow an entry.
        entries: The entry that each follows.
        distinctness: The share of its difference from that entry that such a row keeps.
        spelled: The entry for each folded spelling, with or without hyphens, that the table lacks.
        inflected: The same for inflections.
    """

    rows: np.ndarray
    entries: np.ndarray
    distinctness: float = 1.0
    spelled: dict[str, int] = field(default_factory=dict)
    inflected: dict[str, int] = field(default_factory=dict)


def case_variants(model: Model, words: Entries, fixed: np.ndarray) -> Variants:
    """Return the rows that spell an entry of a general lexicon in another case or without umlauts.

    Args:
        model: The model before retrofitting. A shared row belongs to its most frequent word.
        fixed: bool [rows of the table]: the rows that follow nothing, because they are excluded or kept.
    """
    candidates = _cases(
        model, sorted(words.ids, key=words.ids.__getitem__), model.table.first_words().tolist()
    )
    return Variants(*_following(model, words, [words.vectors], candidates, fixed))


class ListedForms:
    """The cases, hyphenations and inflections of the words in the user's lists.

    Attributes:
        indices: The table's words that are such a form by their spelling. Their vectors decide later.
    """

    def __init__(self, model: Model, listed: Sequence[str]) -> None:
        keys, self._known = model.vocabulary.keys, model.vocabulary.folded
        self._endings = common_endings(model.table.head(_COMMON), keys[:_COMMON], _ENDINGS)
        self._listed = {key: word for word in listed[::-1] for key in spellings(model.vocabulary.fold(word))}
        forms = defaultdict[str, list[tuple[str, float]]](list)
        for key, word in self._listed.items():
            plain = key.translate(_UNSPELLED)
            for form in plain, *self._inflections(plain):
                forms[form].append((word, INFLECTED))
            for form in self._inflections(plain, backwards=True):
                forms[form].append((word, BASE_FORM))
        self._cases = _cases(model, listed, range(len(keys)))
        self._others = [
            (index, word, RARE_FORM if index >= RARE and least == INFLECTED else least)
            for index, key in enumerate(keys)
            for word, least in forms.get(key.translate(_UNSPELLED), ())
            if key not in self._listed
        ]
        self.indices = np.array([index for index, _, _ in self._cases + self._others], int)

    def variants(self, model: Model, words: Entries, targets: np.ndarray, fixed: np.ndarray) -> Variants:
        """Return the forms that move with a listed word, in the table or not.

        Args:
            model: The model before the lists, in which each of `indices` has a row of its own.
            targets: Where the entries go. Another case of a word also follows it if it lies near that place.
            fixed: bool [rows of the table]: the rows that follow nothing, because they are excluded or kept.
        """
        cases = _following(model, words, [words.vectors, targets], self._cases, fixed)
        others = _following(model, words, [words.vectors], self._others, fixed)
        listed = [(key, words.ids[word]) for key, word in self._listed.items() if word in words.ids]
        spelled = {form: entry for key, entry in listed for form in self._hyphenations(key)}
        inflected = {form: entry for key, entry in spelled.items() for form in self._inflections(key)}
        rows, entries = np.concatenate([cases, others], axis=1)
        return Variants(rows, entries, LIST_DISTINCTNESS, self._unknown(spelled), self._unknown(inflected))

    def _unknown(self, forms: dict[str, int]) -> dict[str, int]:
        return {key: entry for key, entry in forms.items() if not (key in self._known or key in self._listed)}

    def _inflections(self, key: str, backwards: bool = False) -> Iterator[str]:
        for ending in self._endings:
            dropped, added = ending[::-1] if backwards else ending
            if key.endswith(dropped) and len(key) - len(dropped) >= (_SHORTEST if backwards else 2):
                yield key.removesuffix(dropped) + added

    def _hyphenations(self, key: str) -> Iterator[str]:
        """Yield the word itself, joined, and with hyphens at its spaces or between two known words."""
        yield from (key, _SEPARATORS.sub("", key), _SEPARATORS.sub("-", key))
        known = {} if _SEPARATORS.search(key) else self._known
        for cut in range(_SHORTEST, len(key) - _SHORTEST + 1):
            if key[cut:] in known and (key[:cut] in known or key[: cut - 1] in known):
                yield f"{key[:cut]}-{key[cut:]}"


def _cases(model: Model, words: Sequence[str], indices: Sequence[int]) -> list[Candidate]:
    """Return those of the table's words that are one of `words` in some case (`CHEAP`, `groesse`).

    A capitalised form may have a meaning of its own (`Excel`), so it must be near the lower-case word.
    """
    vocabulary, table = model.vocabulary, model.table.words
    by_key = {key: word for word in words[::-1] for key in spellings(vocabulary.fold(word))}
    found = [(index, by_key[key]) for index in indices if (key := vocabulary.keys[index]) in by_key]
    ranks = vocabulary.find([word for _, word in found]).tolist()
    return [
        (index, word, SAME_MEANING if may_differ and 0 <= rank < RARE and index < RARE else ANY)
        for (index, word), rank in zip(found, ranks, strict=True)
        for may_differ in [word.islower() and not table[index].islower()]
    ]


def _following(
    model: Model, words: Entries, places: list[np.ndarray], candidates: list[Candidate], fixed: np.ndarray
) -> np.ndarray:
    """Return [2, n]: the candidates' rows that are near one of an entry's places, and that entry."""
    table, common = model.final_table, np.flatnonzero(~fixed[:10_000])
    candidates = [candidate for candidate in candidates if candidate[1] in words.ids]
    rows = table.rows[np.array([index for index, _, _ in candidates], int)]
    entries = np.array([words.ids[word] for _, word, _ in candidates], int)
    centre = unit(table.take(common)).sum(axis=0) / max(len(common), 100)
    own = unit(unit(table.take(rows)) - centre)
    cosines = np.max([np.einsum("ij,ij->i", own, unit(each[entries] - centre)) for each in places], axis=0)
    follows = (cosines >= [least for _, _, least in candidates]) & ~fixed[rows] & ~np.isin(rows, words.rows)
    order = np.flatnonzero(follows)[np.argsort(-cosines[follows], kind="stable")]
    rows, nearest_first = np.unique(rows[order], return_index=True)
    return np.stack([rows, entries[order[nearest_first]]])
