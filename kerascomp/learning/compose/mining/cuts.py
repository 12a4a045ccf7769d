"""Every way to cut a table's words in two, and which cuts the vectors bear out."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from kerascomp.learning.compose.mining.edits import (
    CLEAR_FIT,
    CLEAR_PART,
    COMMON_EDIT,
    Edit,
    learn_edits,
    shares_letters,
)
from kerascomp.learning.compose.mining.forms import PartForms
from kerascomp.model.constants import ENDING_CONTEXT, FREQUENT, SEPARATORS
from kerascomp.model.table_words import TableWords, best_of_each, has_digit

STEM_DEPTH = 3  # stems have stems too

# The evidence for a cut is the sum of its parts' cosines with the whole, less these costs.
_RARITY_COST = 0.04  # for each unit of the parts' `TableWords.rarities`
_LONG_PART, _SHORT_COST = 5, 0.05  # for each letter that a part has fewer: short ones are there by chance
# Each letter of the shorter part beyond the first few lowers the agreement that is needed, by this share of
# the chance agreement, for as many letters again.
_FEW_LETTERS, _SLACK = 3, 0.3
# In fastText's tables shared letters alone make words agree, but its compounds agree far better. So a cut
# needs half the evidence of the weakest obvious compounds, where the table has enough of those.
_WEAKEST, _MIN_OBVIOUS = 0.05, 100
_UNREAL_WEIGHT = 0.01  # a cut that is not real says little of the word behind a form

# A form is an ending if it follows many stems and leaves their meaning alone, but is seldom a word itself.
_MIN_STEMS, _STEMS_PER_WORD = 8, 1 / 10_000
_LEADING_WEIGHT = 0.3  # what it counts to stand at the front of a compound
# The most uses as a word, for each stem, of an ending and of a form that is both ending and head.
_ENDING_USES, _MIXED_USES = 0.015, 0.15
_FAR_TOO_RARE = 8  # a mixed form is an ending if its stems times its rank exceed the table this many times

_USUAL_EDIT = 0.12  # an edit is given to a word if this share of modifiers that end alike have it
_IN_USE = 100_000  # the rank up to which words get such edits


class Cuts:
    """Every cut of every word into a modifier and a head. Arrays [2, cuts] hold the modifier's row first.

    Args:
        stems: For each word, the word that it adds an ending to, or -1.
        listed: Triples of (compound, modifier, head) whose cuts are known.

    Attributes:
        forms: The modifiers' forms and the heads'.
        shared_letters: Whether two parts may share the letter where they meet.
        whole: [cuts]: the word that is cut.
        used: [2, cuts]: the parts' numbers in `forms`.
        positions: [cuts]: where in the word the head starts.
        separated: [cuts]: whether the cut is at a hyphen or a space.
        fits: [2, cuts]: the parts' cosines to the whole.
        rarity: [cuts]: the log of how many times rarer the whole is than its rarer part.
        margin: [cuts]: how far the evidence exceeds what a compound needs.
        has_clear_parts: [cuts]: whether both parts are long, and agree well with the whole's own vector.
        real: [cuts]: whether the vectors bear the cut out, as they do at most one of a word's.
        within_stem: [cuts]: whether the cut lies within the stem of a word that has an ending.
        possible: [cuts]: false for such a cut where the stem itself is not cut.
        is_ending: [head forms]: whether a form is only ever an ending, though the table has such a word.
    """

    def __init__(self, source: TableWords, stems: np.ndarray, listed: np.ndarray) -> None:
        self.source, self.stems = source, stems
        self.shared_letters = shares_letters(source)
        modifiers, heads = PartForms(source, learn_edits(source)), PartForms(source, {Edit(): 1.0})
        self.forms = modifiers, heads
        given = list(self._listed_cuts(listed))
        settled = {cut[0] for cut in given}
        found = [
            (word, modifier, heads.number(key[cut:]), separated)
            for word, cut in source.head_cuts
            for key in [source.keys[word]]
            for separated in [key[cut - 1] in SEPARATORS]
            if word not in settled
            for form in self._fronts(key, cut - separated)
            if (modifier := modifiers.number(form)) >= 0
        ]
        columns = np.array(given + found, np.int64).reshape(-1, 4).T
        self.whole, self.used, self.separated = columns[0], columns[1:3], columns[3].astype(bool)
        self._given = len(given)

        self._resolve(np.ones(len(self.whole)))
        self._judge()
        self._add_unseen_forms()
        self._resolve(self.real + _UNREAL_WEIGHT)
        self._judge()

    def _fronts(self, key: str, end: int) -> tuple[str, ...]:
        """Return the spellings that a modifier which ends at this position may have."""
        if self.shared_letters and key[end - 1] == key[end] and key[: end + 1] in self.source.variants:
            return key[:end], key[: end + 1]
        return (key[:end],)

    def _listed_cuts(self, listed: np.ndarray) -> Iterator[tuple[int, int, int, bool]]:
        for word, modifier, head in listed.tolist():
            key, ending = self.source.keys[word], self.source.keys[head]
            front = key.removesuffix(ending)
            if front != key and (form := front.rstrip(SEPARATORS)):
                separated = form != front
                yield word, self.forms[0].teach(form, modifier), self.forms[1].teach(ending, head), separated

    def _resolve(self, weights: np.ndarray) -> None:
        for forms, used in zip(self.forms, self.used, strict=True):
            forms.resolve(used, self.whole, weights)

    def _judge(self) -> None:
        """Mark as real each word's best cut, if both parts agree with the word better than by chance."""
        source = self.source
        parts = np.stack([forms.words[used] for forms, used in zip(self.forms, self.used, strict=True)])
        sizes = np.stack([forms.lengths()[used] for forms, used in zip(self.forms, self.used, strict=True)])
        self.fits = np.stack([source.agreement(self.whole, words) for words in parts])
        self.rarity = source.rarities[self.whole] - source.rarities[parts.max(axis=0)]
        self.margin = self._weigh(parts, sizes)
        self.has_clear_parts = (sizes.min(axis=0) >= CLEAR_PART) & ~source.borrowed[self.whole]
        self.has_clear_parts &= self.fits.min(axis=0) > CLEAR_FIT * source.chance
        slack = _SLACK * source.chance * np.clip(sizes.min(axis=0) - _FEW_LETTERS, 0, _FEW_LETTERS)
        both_agree = self.fits.min(axis=0) > source.chance / 2 - slack
        # A borrowed row is that of one neighbour, and so agrees with one part only.
        both_agree |= source.borrowed[self.whole] & (sizes.min(axis=0) >= _FEW_LETTERS)

        # A word is cut where its stem is, or `Tischlerin` would be Tisch + lerin.
        self.positions, stems = source.sizes[self.whole] - sizes[1], self.stems[self.whole]
        free = (stems < 0) | (np.maximum(self.positions, sizes[0]) >= source.sizes[stems]) | self.separated
        free[: self._given] = True
        self.within_stem = ~free

        self.possible = free
        for _ in range(STEM_DEPTH):
            margin = np.where(self.possible, self.margin, -np.inf)
            self.real = np.zeros(len(margin), bool)
            self.real[best_of_each(self.whole, margin)] = True
            self.real &= self.separated | (both_agree & (margin > -2 * slack))
            self.real[: self._given] = True
            cut_at = np.bincount(self.whole[self.real], self.positions[self.real], len(source.keys))
            self.possible = free | (cut_at[stems] == self.positions)

    def _weigh(self, parts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Return how far the evidence for each cut exceeds what a compound needs, as a cosine."""
        source = self.source
        evidence = self.fits.sum(axis=0) - _RARITY_COST * source.rarities[parts].sum(axis=0)
        evidence -= _SHORT_COST * np.maximum(_LONG_PART - sizes, 0).sum(axis=0) * ~self.separated
        is_obvious = (sizes.min(axis=0) > _LONG_PART) & (source.ranks[parts].max(axis=0) < FREQUENT)
        obvious = evidence[is_obvious & ~self.separated]
        weakest = np.quantile(obvious, _WEAKEST) if len(obvious) > _MIN_OBVIOUS else 0
        evidence -= max(source.related, weakest / 2)
        evidence[self._find_endings(parts[0], sizes[1])] = -np.inf
        evidence[: self._given] = np.inf
        return evidence

    def _find_endings(self, modifier_words: np.ndarray, head_sizes: np.ndarray) -> np.ndarray:
        """Set `is_ending`, and return for each cut whether it only takes off an ending.

        A head and an ending both follow many words and leave their meaning alone. But only a head is a word
        of its own: it also stands after hyphens and linking letters, and at the front of compounds.
        """
        source, (modifiers, heads), words = self.source, self.forms, len(self.source.keys)

        def per_head(values: np.ndarray) -> np.ndarray:
            return np.bincount(self.used[1], values, len(heads.texts))

        kept_meaning = (self.fits[0] > source.related) & ~self.separated
        common_links = np.array(
            [bool(edit.link) and share > COMMON_EDIT for edit, share in modifiers.edits.items()]
        )
        linked = kept_meaning & common_links[modifiers.edit_of[self.used[0]]]
        leading = kept_meaning & (self.fits[1] > source.chance) & (head_sizes >= CLEAR_PART)
        as_modifier = np.bincount(modifier_words, leading, words)[heads.words]
        as_word = per_head(self.separated | linked) + _LEADING_WEIGHT * as_modifier
        stems = per_head(kept_meaning)
        # fastText gives even `keit` a fitting vector, but it is far too rare a word to head so many.
        modifier_fit, head_fit = (per_head(fits * kept_meaning) for fits in self.fits)
        suspect = (head_fit < modifier_fit / 2) | (stems * heads.words > words)
        suspect[self.used[1, : self._given]] = False
        enough = _STEMS_PER_WORD * words / source.languages
        self.is_ending = suspect & (stems >= max(_MIN_STEMS, enough)) & (as_word < 1 + _ENDING_USES * stems)
        # A mixed form is both (`battle-ship`, `friend-ship`), and must show in each word that it is the head.
        mixed = suspect & (stems >= max(_MIN_STEMS, enough / 2)) & (as_word < _MIXED_USES * stems)
        self.is_ending |= mixed & (stems * heads.words > _FAR_TOO_RARE * words)
        unproven = mixed[self.used[1]] & (self.fits[1] < source.related) & ~linked
        return (self.is_ending[self.used[1]] | unproven) & ~self.separated

    def _add_unseen_forms(self) -> None:
        """Let any word be a part, also with the edit that words of its ending take (`-ung` → `-ungs`)."""
        modifiers, heads = self.forms
        edits, keys = list(modifiers.edits), self.source.keys
        habits: dict[str, Counter[Edit]] = defaultdict(Counter)
        for form in np.unique(self.used[0, self.real & ~self.separated]).tolist():
            habits[keys[modifiers.words[form]][-ENDING_CONTEXT:]][edits[modifiers.edit_of[form]]] += 1
        usual = {
            ending: [
                edit for edit, count in counts.items() if any(edit) and count > _USUAL_EDIT * counts.total()
            ]
            for ending, counts in habits.items()
        }
        for key, (word, *_) in self.source.variants.items():
            modifiers.number(key)
            if not has_digit(key):
                heads.number(key)
                if self.source.ranks[word] < _IN_USE and len(key) > _FEW_LETTERS:
                    for edit in usual.get(key[-ENDING_CONTEXT:], []):
                        modifiers.number(edit.apply(key))
