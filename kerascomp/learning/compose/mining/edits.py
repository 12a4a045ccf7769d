"""How a word changes at the front of a compound (Arbeit → Arbeits-, Buch → Bücher-), learned from a table."""

import re
from collections import Counter, defaultdict
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from kerascomp.model.constants import FREQUENT, SEPARATORS
from kerascomp.model.table_words import TableWords

_LAST_ACCENT = re.compile("[\u0300-\u036f](?=[^\u0300-\u036f]*$)")
_MAX_EDITS, _MIN_VOTES, _MIN_SHARE = 16, 2, 1 / 400
COMMON_EDIT = 0.05  # the share of modifiers from which an edit is a habit of the language
_LONGEST_LINK, _LONGEST_CLIPPED, _SHORTEST_BASE = 3, 2, 3  # letters
CLEAR_PART = 4  # letters, from which a part is seldom there by chance
CLEAR_FIT = 1.5  # times the chance agreement: a part that fits its word so well is no accident

# What speaks for the word behind a form is added to its cosine with the compounds that the form begins.
_RARITY_COST = 0.03  # for each unit of `TableWords.rarities`
_RARER_CASE_COST = 0.06  # the same, against the key's first word: `tisch` beside `Tisch` is often a slip
_CLIPPED_COST = 0.06  # for each letter that the form lacks
# `Kinder` fits `Kinderbett` better than `Kind` does, yet `Kind` is the word. So a base gets this bonus if its
# cosine with the form is at least that, as that of `Bau` with `Bauer` is not.
_BASE_BONUS, _BASE_FIT = 0.35, 0.45
# A form's base may be this many times rarer than it, but a clipped form must be rarer than its word
# by as much, and end several times fewer words.
_RARER, _FEWER_ENDS = 2, 5
_SHARED_LETTER_ODDS = 10  # how many times as often parts must share a letter as it is written three times


class Edit(NamedTuple):
    """From a modifier as it is written, its form, to its word: cut a `link`, or add an `ending`."""

    link: str = ""
    ending: str = ""

    def apply(self, key: str) -> str:
        """Return the word as it is written at the front of a compound."""
        return key.removesuffix(self.ending) + self.link

    def options(self, form: str, source: TableWords) -> list[tuple[int, float]]:
        """Return the words that a form may stand for, each with a bonus on the scale of a cosine."""
        link, ending = self
        if not form.endswith(link) or ((link or ending) and len(form) - len(link) < _SHORTEST_BASE):
            return []
        key = form.removesuffix(link) + ending
        words = source.variants.get(key)
        found = self._weigh(words, form, source) if words else []
        # A link may have brought an accent with it: `Büch-er` → `Buch`.
        if link and not key.isascii() and (plain := _LAST_ACCENT.sub("", key)) != key:
            found += self._weigh(source.variants.get(plain, []), form, source)
        return found

    def _weigh(self, words: list[int], form: str, source: TableWords) -> list[tuple[int, float]]:
        found, rarity = [], source.rarities.item
        for word in words:
            bonus = -_RARITY_COST * rarity(word) - _RARER_CASE_COST * (rarity(word) - rarity(words[0]))
            bonus -= _CLIPPED_COST * len(self.ending)
            if not any(self) or form not in source.variants:
                found.append((word, bonus))
            elif self._is_base(word, form, source):
                closeness = (source.direction(source.variants[form]) @ source.direction(word)).max()
                found.append((word, bonus + _BASE_BONUS * (closeness > _BASE_FIT)))
        return found

    def _is_base(self, word: int, form: str, source: TableWords) -> bool:
        """Whether a form that is a word itself may still be a form of `word`."""
        rank = source.variants[form][0]
        if self.link:
            return source.rarities[word] <= source.rarities[rank] + np.log(_RARER)
        # A clipped stem (`Schul`, not `Kartoffel`) is rare by itself, and hardly ever ends a word.
        return rank >= _RARER * word and _FEWER_ENDS * source.ends[form] <= source.ends[source.keys[word]]


def learn_edits(source: TableWords) -> dict[Edit, float]:
    """Return the common edits and their shares, the empty edit first.

    Each form that stands before several clear heads casts one vote, for the edit that leads to the
    word which best fits those compounds.
    """
    frequent = dict(islice(source.variants.items(), FREQUENT * source.languages))
    endings = defaultdict(list)
    for key in frequent:
        for size in range(1, _LONGEST_CLIPPED + 1):
            endings[key[:-size]].append(Edit(ending=key[-size:]))

    votes: Counter[Edit] = Counter()
    for form, wholes in _prolific_forms(source, frequent).items():
        centre = source.direction(wholes).mean(axis=0)
        edits = [Edit(link=form[len(form) - size :]) for size in range(_LONGEST_LINK + 1)] + endings[form]
        fit, edit = max(
            (
                (centre @ source.direction(word) + bonus, edit)
                for edit in edits
                for word, bonus in edit.options(form, source)
            ),
            default=(-1, Edit()),
        )
        if fit > source.related:
            votes[edit] += 1
    total = votes.total()
    common = {
        edit: count / total
        for edit, count in votes.most_common(_MAX_EDITS)
        if count >= max(_MIN_VOTES, _MIN_SHARE * total)
    }
    return {Edit(): 1.0} | common


def shares_letters(source: TableWords) -> bool:
    """Whether compounds avoid a tripled letter, like Swedish `nattåg` and unlike German `Schifffahrt`."""
    found = []
    for word, cut in source.head_cuts:
        key = source.keys[word]
        if key[cut - 1] == key[cut] and cut > 2 and len(key) - cut >= CLEAR_PART:
            is_shared = key[cut - 2] != key[cut]
            if modifier := source.variants.get(key[: cut + is_shared]):
                found.append((word, modifier[0], source.variants[key[cut:]][0], is_shared))
    words, modifiers, heads, shared = np.array(found, np.int64).reshape(-1, 4).T
    clear = np.minimum(source.agreement(words, modifiers), source.agreement(words, heads)) > source.related
    clear &= np.maximum(modifiers, heads) < np.minimum(words, FREQUENT * source.languages)
    tripled, doubled = np.bincount(shared[clear], minlength=2)
    return bool(doubled > _SHARED_LETTER_ODDS * (tripled + 1))


def _prolific_forms(source: TableWords, heads: dict[str, list[int]]) -> dict[str, list[int]]:
    """Return the forms that stand before several clear heads, each with the compounds that it begins."""
    cuts = [
        (word, head[0], key[:cut], key[cut])
        for word, cut in source.head_cuts
        for key in [source.keys[word]]
        if CLEAR_PART <= cut <= len(key) - CLEAR_PART and key[cut - 1] not in SEPARATORS
        if (head := heads.get(key[cut:]))
    ]
    pairs = np.array([cut[:2] for cut in cuts], np.int64).reshape(-1, 2)
    clear = list(compress(cuts, source.agreement(*pairs.T) > CLEAR_FIT * source.chance))
    wholes, initials = defaultdict(list), defaultdict(set)
    # Only a word's longest head counts, or `zurückge-stellt` would make `ge` a link.
    for word, _, form, initial in {cut[0]: cut for cut in reversed(clear)}.values():
        wholes[form].append(word)
        initials[form].add(initial)
    return {form: words for form, words in wholes.items() if len(initials[form]) > 1}
