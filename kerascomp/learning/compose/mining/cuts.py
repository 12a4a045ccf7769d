"""Every way to cut a table's words in two, and which cuts the vectors bear out."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from kerascomp.learning.compose.mining.edits import Edit, learn_edits
from kerascomp.learning.compose.mining.forms import PartForms
from kerascomp.model.constants import SEPARATORS
from kerascomp.model.table_words import TableWords, best_of_each, has_digit

_CLOSE_STEM = 0.9  # a stem says where its word is cut if it fits that word about as well as the modifier


class Cuts:
    """Every cut of every word into a modifier and a head. Arrays [2, cuts] hold the modifier's row first.

    Args:
        source: The table's words.
        stems: For each word, the word that it adds an ending to, or -1.
        listed: Triples of (compound, modifier, head) whose cuts are known.

    Attributes:
        forms: The modifiers' forms and the heads'.
        whole: [cuts]: the word that is cut.
        used: [2, cuts]: the parts' numbers in `forms`.
        separated: [cuts]: whether the cut is at a hyphen or a space.
        fits: [2, cuts]: the parts' cosines to the whole.
        rarity: [cuts]: the log of how many times rarer the whole is than its rarer part.
        margin: [cuts]: how far the evidence exceeds what a compound needs.
        real: [cuts]: whether the vectors bear the cut out, as they do at most one of a word's.
        within_stem: [cuts]: whether the cut lies within the stem of a word that has an ending.
        possible: [cuts]: false for such a cut where the stem itself is not cut.
        is_ending: [head forms]: whether a form is only ever an ending, though the table has such a word.
    """

    def __init__(self, source: TableWords, stems: np.ndarray, listed: np.ndarray) -> None:
        self.source, self.stems = source, stems
        self.stem_fits = source.agreement(np.arange(len(stems)), stems)
        self.forms = modifiers, heads = (
            PartForms(source, learn_edits(source)),
            PartForms(source, {Edit(): 1.0}),
        )
        given = list(self._listed_cuts(listed))
        settled = {cut[0] for cut in given}
        found = [
            (word, modifier, heads.number(key[cut:]), separated)
            for word, cut in source.head_cuts
            for key in [source.keys[word]]
            for separated in [key[cut - 1] in SEPARATORS]
            if word not in settled and (modifier := modifiers.number(key[: cut - separated])) >= 0
        ]
        columns = np.array(given + found, np.int64).reshape(-1, 4).T
        self.whole, self.used, self.separated = columns[0], columns[1:3], columns[3].astype(bool)
        self._given = len(given)

        self._resolve(np.ones(len(self.whole)))
        self._judge()
        self._add_unseen_forms()
        self._resolve(self.real + 0.01)
        self._judge()

    def _listed_cuts(self, listed: np.ndarray) -> Iterator[tuple[int, int, int, bool]]:
        for word, modifier, head in listed.tolist():
            key, ending = self.source.keys[word], self.source.keys[head]
            front = key.removesuffix(ending)
            if front != key and (form := front.rstrip(SEPARATORS)):
                yield (
                    word,
                    self.forms[0].teach(form, modifier),
                    self.forms[1].teach(ending, head),
                    form != front,
                )

    def _resolve(self, weights: np.ndarray) -> None:
        for forms, used in zip(self.forms, self.used, strict=True):
            # Hyphenated words are often titles, whose case says little.
            forms.resolve(used, self.whole, weights * np.where(self.separated, 0.1, 1))

    def _judge(self) -> None:
        """Mark as real each word's best cut, if both parts agree with the word better than by chance."""
        source = self.source
        parts = np.stack([forms.words[used] for forms, used in zip(self.forms, self.used, strict=True)])
        sizes = np.stack([forms.lengths()[used] for forms, used in zip(self.forms, self.used, strict=True)])
        self.fits = np.stack([source.agreement(self.whole, words) for words in parts])
        self.rarity = np.log((self.whole + 1000) / (parts.max(axis=0) + 1000))
        self.margin = self._weigh(parts, sizes)
        # Long forms are seldom there by chance, and need less support.
        slack = 0.3 * source.chance * np.clip(sizes.min(axis=0) - 3, 0, 3)
        both_agree = self.fits.min(axis=0) > source.chance / 2 - slack
        # A borrowed row is that of one neighbour, and so agrees with one part only.
        both_agree |= source.borrowed[self.whole] & (sizes.min(axis=0) >= 3)

        # A word is cut where its stem is, or `Tischlerin` would be Tisch + lerin.
        positions, stems = source.sizes[self.whole] - sizes[1], self.stems[self.whole]
        free = (stems < 0) | (positions >= source.sizes[stems]) | self.separated
        free |= self.stem_fits[self.whole] < _CLOSE_STEM * self.fits[0]
        free[: self._given] = True
        self.within_stem = ~free

        def choose() -> None:
            self.possible = free
            for _ in range(3):  # stems have stems too
                margin = np.where(self.possible, self.margin, -np.inf)
                self.real = np.zeros(len(margin), bool)
                self.real[best_of_each(self.whole, margin)] = True
                self.real &= self.separated | (both_agree & (margin > -2 * slack))
                self.real[: self._given] = True
                cut_at = np.bincount(self.whole[self.real], positions[self.real], len(source.keys))
                self.possible = free | (cut_at[stems] == positions)

        choose()
        # A second look favours forms that were real elsewhere.
        for used in self.used:
            wins, uses = np.bincount(used, self.real)[used] - self.real, np.bincount(used)[used] - 1
            self.margin += 0.02 * np.log((wins + 0.5) / (uses + 1))
        choose()

    def _weigh(self, parts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Return how far the evidence for each cut exceeds what a compound needs, as a cosine."""
        source = self.source
        evidence = self.fits.sum(axis=0) + 2 * source.frequency_bonus[parts].sum(axis=0)
        evidence += 0.05 * np.minimum(self.rarity, 0)
        # Short forms are found inside any word by chance.
        evidence -= 0.05 * np.maximum(5 - sizes, 0).sum(axis=0) * ~self.separated
        # In fastText's tables shared letters alone make words agree, but its compounds agree far better.
        obvious = evidence[(sizes.min(axis=0) >= 6) & (parts.max(axis=0) < 20_000) & ~self.separated]
        evidence -= max(2 * source.chance, np.quantile(obvious, 0.05) / 2 if len(obvious) > 100 else 0)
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

        kept_meaning = (self.fits[0] > 2 * source.chance) & ~self.separated
        common_links = np.array([bool(edit.link) and share > 0.05 for edit, share in modifiers.edits.items()])
        linked = kept_meaning & common_links[modifiers.edit_of[self.used[0]]]
        leading = kept_meaning & (self.fits[1] > source.chance) & (head_sizes >= 4)
        as_modifier = np.bincount(modifier_words, leading, words)[heads.words]
        as_word = per_head(self.separated | linked) + 0.3 * as_modifier
        stems = per_head(kept_meaning)
        # fastText gives even `keit` a fitting vector, but it is far too rare a word to head so many.
        modifier_fit, head_fit = (per_head(fits * kept_meaning) for fits in self.fits)
        suspect = (head_fit < modifier_fit / 2) | (stems * heads.words > words)
        suspect[self.used[1, : self._given]] = False
        self.is_ending = suspect & (stems >= max(8, words / 10_000)) & (as_word < 1 + 0.015 * stems)
        # Some are both (`battle-ship`, `friend-ship`), and must show in each word that they are its head.
        mixed = suspect & (stems >= max(8, words / 20_000)) & (as_word < 0.15 * stems)
        self.is_ending |= mixed & (stems * heads.words > 8 * words)
        unproven = mixed[self.used[1]] & (self.fits[1] < 2 * source.chance) & ~linked
        return (self.is_ending[self.used[1]] | unproven) & ~self.separated

    def _add_unseen_forms(self) -> None:
        """Let any word be a part, also with the edit that words of its ending take (`-ung` → `-ungs`)."""
        modifiers, heads = self.forms
        edits, keys = list(modifiers.edits), self.source.keys
        habits: dict[str, Counter[Edit]] = defaultdict(Counter)
        for form in np.unique(self.used[0, self.real & ~self.separated]).tolist():
            habits[keys[modifiers.words[form]][-2:]][edits[modifiers.edit_of[form]]] += 1
        usual = {
            ending: [edit for edit, count in counts.items() if any(edit) and count > 0.12 * counts.total()]
            for ending, counts in habits.items()
        }
        common = [edit for edit, share in modifiers.edits.items() if any(edit) and share > 0.1]
        for key, (word, *_) in self.source.variants.items():
            modifiers.number(key)
            if not has_digit(key):
                heads.number(key)
                if word < 100_000 and len(key) > 3:
                    for edit in usual.get(key[-2:], []) + (common if word < 30_000 else []):
                        modifiers.number(edit.apply(key))
