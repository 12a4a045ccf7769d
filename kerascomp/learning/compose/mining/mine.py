"""Mining a table: its compounds, and the forms and scores that split words which it lacks."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import compress, islice

import numpy as np

from kerascomp.learning.compose.mining.cuts import STEM_DEPTH, Cuts
from kerascomp.learning.compose.mining.edits import COMMON_EDIT
from kerascomp.learning.compose.mining.form_scores import NO_HEAD, score_forms
from kerascomp.learning.compose.slips import Slip, find_slips, learn_costs
from kerascomp.model.constants import ENDING_CONTEXT, FREQUENT, SHORTEST_STEM, SPLIT_THRESHOLD
from kerascomp.model.stems import Ending, Stems
from kerascomp.model.table_words import TableWords, best_of_each, has_digit
from kerascomp.vectors.folding import spellings
from kerascomp.vectors.table import Table

# Scores are log odds. The numbers were chosen on every third word of the benchmarks' lists.
_REAL_BONUS = 2.0  # for the cut that a known word's vector bears out, against the word's other cuts
# The more of a table's words are compounds, the likelier it is that any other word is one.
_PRIOR_SLOPE, _NEUTRAL_SHARE = 1.55, 0.34
_PENALTY = 1.0  # what a part loses for being a name, for a rare edit, and for having only two letters
_FUNCTION_WORDS = 200  # so frequent a word that is in one compound at most (`our`) loses twice as much
_RESPELLED_COST = 1.0  # a form typed without its umlauts must score so much more than a word spelled so
_TYPO_COST, _TYPO_SCORE = 6.0, -3.0  # what a form loses for being a typo, but not below this score
_TYPO_USES = 20  # its word is part of this many times more compounds, as `Zahlung` is not beside `Zählung`
_LIKELY_HEAD, _ENDING_COST = -1.5, 0.2  # the score that a head needs to be given endings, and what it loses
# In a distilled table a part loses this, times the letters that it lacks and the log of how much rarer it is.
_PIECE_COST, _PIECE_LETTERS, _MAX_LACKING, _PIECE_RANK = 0.5, 5, 2, 3000

# A known word is a compound if its support exceeds this: see `_verdicts`.
_SUPPORT, _PRIOR_WEIGHT = 0.8, 2.5
_RARITY_RANGE, _MARGIN_WEIGHT, _MAX_MARGIN = (-3.0, 1.5), 2.0, 0.5
_BORROWED_BONUS = 1.0  # a shared row cannot refute a cut
_NEARLY = 0.3  # a word that misses the threshold by less may pass it with an ending, so it needs a verdict

# An ending is usual if this share of like stems have it. A table below that size has fewer forms of a stem,
# by this power of its size.
_USUAL_ENDING, _ALL_FORMS, _FORMS_GROWTH = 0.1, 200_000, 0.6
_NOUN_HEAD = 0.85  # a head makes nouns if this share of its compounds are capitalised
_SHOWN_ENDINGS = 15

ScoredForms = dict[str, tuple[int, float]]  # a form's word and score, in one role


@dataclass(frozen=True, eq=False)
class Mined:
    """What mining found. Words are indices into the table."""

    triples: np.ndarray  # [compounds, 3]: whole, modifier, head
    confirmed: np.ndarray  # for each triple: its vectors agree, and not only its spelling
    simple: np.ndarray  # the other words that are worth learning from
    misspelled: np.ndarray  # rare entries that a composed vector should outrank: see `Vocabulary`
    edits: list[str]  # for people: "+s" is a linking letter, "-en" a clipped ending
    endings: dict[Ending, float]  # see `Stems.shares`
    slip_costs: np.ndarray  # see `learn_costs`
    forms: list[str]
    form_words: np.ndarray  # [forms, 2]: the word behind each as a modifier and as a head, or -1
    form_scores: np.ndarray  # [forms, 2]
    form_verdicts: np.ndarray  # int8 [forms]: see `Splitter`
    shared_letters: bool  # see `Splitter`

    @property
    def common_endings(self) -> list[str]:
        """For people: the endings that the most kinds of stem take."""
        totals: Counter[str] = Counter(ending.letters for ending in self.endings if not ending.dropped)
        return [f"-{letters}" for letters, _ in totals.most_common(_SHOWN_ENDINGS)]


def mine(table: Table, keys: list[str], listed: np.ndarray | None = None, languages: int = 1) -> Mined:
    """Find a table's compounds, linking letters and endings, and score the forms of its words.

    Args:
        keys: The words' folded forms.
        listed: int [n, 3]: triples of (compound, modifier, head) whose splits are known.
        languages: How many languages the table interleaves.
    """
    source = TableWords(table, keys, languages)
    inflections = Stems(source)
    cuts = Cuts(source, inflections.stems, np.empty((0, 3), np.int64) if listed is None else listed)
    scores, odds = score_forms(cuts)
    modifiers, heads = cuts.forms

    # Words that only the splitter takes for compounds count too: the composer will be asked for their like.
    best = best_of_each(cuts.whole, odds + _REAL_BONUS * cuts.real)
    is_compound = np.isin(cuts.whole, cuts.whole[cuts.real]) | (odds > SPLIT_THRESHOLD)
    chosen = best[(is_compound & cuts.possible)[best]]
    whole, (modifier, head) = cuts.whole[chosen], cuts.used[:, chosen]
    triples = np.stack([whole, modifiers.words[modifier], heads.words[head]], axis=1)
    sure = (scores[0][modifier] + scores[1][head] > 0) & (heads.capitals[head] > _NOUN_HEAD)

    prior = _PRIOR_SLOPE * (cuts.real.sum() / max(len(source.wholes), 1) - _NEUTRAL_SHARE)
    entries = [
        _scored_forms(cuts, role, scores[role] + role * prior - _penalties(cuts, role)) for role in range(2)
    ]
    slips = list(find_slips(list(source.variants)))
    _inflect_heads(entries[1], cuts, inflections.shares)
    _penalise_typos(entries, slips, cuts)
    _add_bare_stems(entries[1], source, inflections.shares)
    forms, form_words, form_scores = _merge_roles(entries)
    verdicts = _verdicts(cuts, best, odds, prior, entries)
    for slip in slips:
        verdicts[slip.typed] = min(verdicts.get(slip.typed, 0), 0)
    own = ~source.borrowed[whole]
    return Mined(
        triples[own],
        cuts.real[chosen][own],
        np.setdiff1d(_plainly_spelled(source), whole),
        _misspelled(source, triples, sure),
        [f"+{edit.link}" if edit.link else f"-{edit.ending}" for edit in modifiers.edits if any(edit)],
        inflections.shares,
        learn_costs(slips, list(source.variants)),
        forms,
        form_words,
        form_scores,
        np.array([verdicts.get(form, 0) for form in forms], np.int8),
        cuts.shared_letters,
    )


def without_pieces(mined: Mined, keys: list[str], languages: int) -> Mined:
    """Lower the scores of short, rare parts in a distilled table, such as `lfs` in `ourselfs`.

    A teacher cuts words into pieces, so its vectors make any such piece seem to be a part.
    """
    lacking = np.clip(_PIECE_LETTERS - np.array([len(key) for key in keys]), 0, _MAX_LACKING)
    rarities = np.log(np.maximum(np.arange(len(keys)) / languages / _PIECE_RANK, 1))
    costs = (_PIECE_COST * lacking * rarities).astype(np.float32)
    return replace(mined, form_scores=mined.form_scores - costs[mined.form_words])


def _plainly_spelled(source: TableWords) -> np.ndarray:
    """Return the words in lower or title case, which are the two cases that n-grams tell apart."""
    words, keys = source.table.words, source.keys
    return np.array(
        [
            word
            for word in np.intersect1d(source.table.first_words(), np.flatnonzero(source.usable)).tolist()
            if keys[word] in source.variants and not has_digit(keys[word])
            if words[word].istitle() or words[word] == words[word].lower()
        ],
        np.int64,
    )


def _misspelled(source: TableWords, triples: np.ndarray, sure: np.ndarray) -> np.ndarray:
    """Return the rare compound nouns in lower or upper case, if such nouns are mostly capitalised."""
    capitalised = source.capitalised[triples]
    nouns = sure & capitalised[:, 1:].all(axis=1) & (source.ranks[triples[:, 0]] > FREQUENT)
    mostly = 2 * capitalised[:, 0].sum() > len(triples)
    keys = {source.keys[word] for word in triples[nouns & mostly, 0].tolist()}
    pairs = enumerate(zip(source.table.words, source.keys, strict=True))
    found = [index for index, (word, key) in pairs if key in keys and (word.islower() or word.isupper())]
    return np.array(found, np.int32)


def _verdicts(
    cuts: Cuts, best: np.ndarray, odds: np.ndarray, prior: float, entries: list[ScoredForms]
) -> dict[str, int]:
    """Return where the known words that the table shows to be compounds are cut, and -1 for look-alikes."""
    # The clearer the spelling, the less the vectors need to agree, as they do not for an idiom. And a
    # compound is seldom more frequent than its parts.
    support = odds + _PRIOR_WEIGHT * prior + np.clip(cuts.rarity, *_RARITY_RANGE)
    support += _MARGIN_WEIGHT * np.clip(cuts.margin, -_MAX_MARGIN, _MAX_MARGIN)
    support += _BORROWED_BONUS * cuts.source.borrowed[cuts.whole]
    # A head that is mostly an ending has poor odds, which clear vectors overrule: `Wochen-ende`.
    is_evident = cuts.real & (cuts.margin > _MAX_MARGIN) & (cuts.rarity > 0) & cuts.has_clear_parts
    words, keys = cuts.whole[best], cuts.source.keys
    is_compound = np.zeros(len(keys), bool)
    is_compound[words] = ((support > _SUPPORT) | is_evident | np.isposinf(cuts.margin) | cuts.separated)[best]
    inflected = words[cuts.within_stem[best]]
    for _ in range(STEM_DEPTH):
        is_compound[inflected] = is_compound[cuts.stems[inflected]]
    # A stem that is a compound keeps a word from being refuted, though the table may lack its longer head.
    doubted = ~is_compound & ~((cuts.stems >= 0) & is_compound[cuts.stems])
    refuted = {
        keys[word]: -1 for word in cuts.source.wholes if doubted[word] and _splits(keys[word], *entries)
    }
    confirmed = zip(words.tolist(), cuts.positions[best].tolist(), strict=True)
    return refuted | {keys[word]: cut for word, cut in confirmed if is_compound[word]}


def _splits(key: str, modifiers: ScoredForms, heads: ScoredForms) -> bool:
    """Whether the splitter would cut this word in two, or nearly so."""
    return any(
        modifier[1] + heads[key[cut:]][1] > SPLIT_THRESHOLD - _NEARLY
        for cut in range(2, len(key) - 1)
        if key[cut:] in heads and (modifier := modifiers.get(key[:cut]))
    )


def _penalise_typos(entries: list[ScoredForms], slips: list[Slip], cuts: Cuts) -> None:
    """Keep the table's own typos (`Maschiene`) from making a clear compound, which nothing would correct."""
    uses = Counter(
        forms.texts[form]
        for forms, used in zip(cuts.forms, cuts.used, strict=True)
        for form in used[cuts.real].tolist()
    )
    for typed in {slip.typed for slip in slips if _TYPO_USES * uses[slip.typed] <= uses[slip.meant]}:
        for role in entries:
            if typed in role:
                word, score = role[typed]
                role[typed] = word, min(score, max(score - _TYPO_COST, _TYPO_SCORE))


def _penalties(cuts: Cuts, role: int) -> np.ndarray:
    """Return what one role's forms lose in a word that the table lacks.

    The vectors bear out many a cut that people would not make, as in a name of two names.
    """
    forms, capitalised = cuts.forms[role], cuts.source.capitalised
    is_name = capitalised[forms.words] & (2 * capitalised[cuts.whole[cuts.real]].sum() < cuts.real.sum())
    is_unusual = np.array([any(edit) and share < COMMON_EDIT for edit, share in forms.edits.items()])
    uses = np.bincount(cuts.used[role, cuts.real & ~cuts.separated], minlength=len(forms.texts))
    is_function_word = (cuts.source.ranks[forms.words] < _FUNCTION_WORDS) & (uses <= 1)
    return _PENALTY * (2.0 * is_function_word + is_name + is_unusual[forms.edit_of] + (forms.lengths() <= 2))


def _scored_forms(cuts: Cuts, role: int, scores: np.ndarray) -> ScoredForms:
    """Return one role's forms. Those in use may also be typed without umlauts: `groessen-tabelle`."""
    forms = cuts.forms[role]
    entries = dict(zip(forms.texts, zip(forms.words.tolist(), scores.tolist(), strict=True), strict=True))
    for form in np.unique(cuts.used[role, cuts.real]).tolist():
        entry = entries[forms.texts[form]]
        for text in spellings(forms.texts[form]):
            if entry[1] > entries.setdefault(text, entry)[1] + _RESPELLED_COST:
                entries[text] = entry
    return entries


def _inflect_heads(heads: ScoredForms, cuts: Cuts, shares: dict[Ending, float]) -> None:
    """Let a head keep its score under its usual endings, so that `Geigenbauerin` is cut like `Geigenbauer`.

    Where the table lacks the longer word, the form stands for the head itself.
    """
    usual, capitalised = defaultdict(list), cuts.source.capitalised.tolist()
    for ending, share in shares.items():
        if share > _usual_share(cuts.source) and not ending.dropped:
            usual[ending[:2]].append(ending.letters)
    endings = set(compress(cuts.forms[1].texts, cuts.is_ending))
    used = {cuts.forms[1].texts[form] for form in np.unique(cuts.used[1, cuts.real]).tolist()}
    for text, (word, score) in list(heads.items()):
        if score > _LIKELY_HEAD and len(text) >= SHORTEST_STEM:
            for letters in usual[capitalised[word], text[-ENDING_CONTEXT:]]:
                longer, own_score = heads.get(text + letters, (word, -np.inf))
                # One more letter on any word at all would mostly make false cuts. So would an ending that
                # a short word happens to begin, unlike `tische`, which is also the plural of a head.
                is_ending = text + letters in endings
                safe = text in used and text[SHORTEST_STEM:] if is_ending else text in used or letters[1:]
                if safe and (longer >= word or is_ending):
                    heads[text + letters] = longer, max(own_score, score - _ENDING_COST)


def _add_bare_stems(heads: ScoredForms, source: TableWords, shares: dict[Ending, float]) -> None:
    """Let a word be found without a last letter that its endings replace: `citi-es` has the stem `city`."""
    kinds = {
        ending[:3] for ending, share in shares.items() if ending.dropped and share > _usual_share(source)
    }
    for key, (word, *_) in islice(source.variants.items(), FREQUENT * source.languages):
        bare = key[:-1]
        kind = source.capitalised[word], bare[-ENDING_CONTEXT:], key[-1]
        if len(bare) >= SHORTEST_STEM and kind in kinds:
            heads.setdefault(bare, (word, NO_HEAD))


def _usual_share(source: TableWords) -> float:
    """Return the share of like stems that must have an ending, for every such stem to be given it."""
    return _USUAL_ENDING * min(source.ranks[-1] / _ALL_FORMS, 1) ** _FORMS_GROWTH


def _merge_roles(entries: list[ScoredForms]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return one list of forms, with their words and scores [forms, 2] in both roles."""
    forms = list(entries[0] | entries[1])
    columns = np.stack([np.array([role.get(form, (-1, 0)) for form in forms]) for role in entries], axis=1)
    columns = columns.reshape(-1, 2, 2)
    return forms, columns[..., 0].astype(np.int32), columns[..., 1].astype(np.float32)
