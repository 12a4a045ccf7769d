"""How a word changes at the front of a compound (Arbeit → Arbeits-, Buch → Bücher-), learned from a table."""

import re
from collections import Counter, defaultdict
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from kerascomp.model.constants import SEPARATORS
from kerascomp.model.table_words import TableWords

_LAST_ACCENT = re.compile("[\u0300-\u036f](?=[^\u0300-\u036f]*$)")
_FREQUENT_WORDS = 30_000
_MAX_EDITS = 16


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
        if not form.endswith(link) or ((link or ending) and len(form) - len(link) < 3):
            return []
        key = form.removesuffix(link) + ending
        words = source.variants.get(key)
        found = self._weigh(words, form, source) if words else []
        # A link may have brought an accent with it: `Büch-er` → `Buch`.
        if link and not key.isascii() and (plain := _LAST_ACCENT.sub("", key)) != key:
            found += self._weigh(source.variants.get(plain, []), form, source)
        return found

    def _weigh(self, words: list[int], form: str, source: TableWords) -> list[tuple[int, float]]:
        found, frequency = [], source.frequency_bonus.item
        for word in words:
            # A rarer case (`tisch` beside `Tisch`) is often a slip, so its rarity counts more.
            bonus = 4.5 * frequency(word) - 3 * frequency(words[0]) - 0.06 * len(self.ending)
            if not any(self) or form not in source.variants:
                found.append((word, bonus))
            elif self._is_base(word, form, source):
                # `Kinder` fits `Kinderbett` better than `Kind` does, yet `Kind` is the word. So the base
                # wins if the two are close in meaning, as `Bauer` and `Bau` are not.
                closeness = (source.direction(source.variants[form]) @ source.direction(word)).max()
                found.append((word, bonus + 0.35 * (closeness > 0.45)))
        return found

    def _is_base(self, word: int, form: str, source: TableWords) -> bool:
        """Whether a form that is a word itself may still be a form of `word`."""
        rank = source.variants[form][0]
        if self.link:
            return word <= 2 * rank + 1000
        # A clipped stem (`Schul`, not `Kartoffel`) is rare by itself, and hardly ever ends a word.
        return rank >= 2 * word and 5 * source.ends[form] <= source.ends[source.keys[word]]


def learn_edits(source: TableWords) -> dict[Edit, float]:
    """Return the common edits and their shares, the empty edit first.

    Each form that stands before several clear heads casts one vote, for the edit that leads to the
    word which best fits those compounds.
    """
    frequent = dict(islice(source.variants.items(), _FREQUENT_WORDS))
    endings = defaultdict(list)
    for key in frequent:
        for size in (1, 2):
            endings[key[:-size]].append(Edit(ending=key[-size:]))

    votes: Counter[Edit] = Counter()
    for form, wholes in _prolific_forms(source, frequent).items():
        centre = source.direction(wholes).mean(axis=0)
        edits = [Edit(link=form[len(form) - size :]) for size in range(4)] + endings[form]
        fit, edit = max(
            (
                (centre @ source.direction(word) + bonus, edit)
                for edit in edits
                for word, bonus in edit.options(form, source)
            ),
            default=(-1, Edit()),
        )
        if fit > 2 * source.chance:
            votes[edit] += 1
    total = votes.total()
    common = {
        edit: count / total for edit, count in votes.most_common(_MAX_EDITS) if count >= max(2, total / 400)
    }
    return {Edit(): 1.0} | common


def _prolific_forms(source: TableWords, heads: dict[str, list[int]]) -> dict[str, list[int]]:
    """Return the forms that stand before several clear heads, each with the compounds that it begins."""
    cuts = [
        (word, head[0], key[:cut], key[cut])
        for word, cut in source.head_cuts
        for key in [source.keys[word]]
        if 4 <= cut <= len(key) - 4 and (head := heads.get(key[cut:])) and key[cut - 1] not in SEPARATORS
    ]
    pairs = np.array([cut[:2] for cut in cuts], np.int64).reshape(-1, 2)
    clear = list(compress(cuts, source.agreement(*pairs.T) > 1.5 * source.chance))
    wholes, initials = defaultdict(list), defaultdict(set)
    # Only a word's longest head counts, or `zurückge-stellt` would make `ge` a link.
    for word, _, form, initial in {cut[0]: cut for cut in reversed(clear)}.values():
        wholes[form].append(word)
        initials[form].add(initial)
    enough = 3 if len(clear) > 20_000 else 2
    return {form: words for form, words in wholes.items() if len(initials[form]) >= enough}
