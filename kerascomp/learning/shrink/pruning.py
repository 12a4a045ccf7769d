"""Makes the small model for one limit: which words stay, and how their vectors are stored."""

from dataclasses import replace

import numpy as np

from kerascomp.learning.shrink.composer import skill, small_composer
from kerascomp.learning.shrink.quantiser import Quantiser
from kerascomp.model.resizing import keep_words, listed_indices
from kerascomp.model.retrofitter_step import RetrofitterStep, stored_step
from kerascomp.model.schema import STORED, Model, Step
from kerascomp.vectors.quantised import some_rows

LOWEST_LIMIT = 1000  # these words always stay, and keep the ranks that make them count for little in a text
_SHORT_WORD, _USUAL_WORD = 4, 8  # letters
_OUTSIDE_WORDS = 1 / 8  # for each word: the lexicon's words outside the table that keep their own targets
_FEW_MOVED = 0.03  # of the rows; up to here, a moved row in float32 is cheaper than a second table
_BLOCK = 16_384


class Pruner:
    """Cuts one model to any limit.

    Args:
        asked: The indices of the words that stay whatever the limit, besides listed and appended ones.
    """

    def __init__(self, model: Model, asked: np.ndarray) -> None:
        if not model.composer and model.retrofitters:
            # Nothing works in the original space, so the retrofitted table alone gives every answer.
            model = replace(model, table=model.final_table, retrofitters=(), retrofitted=None)
        if model.distillation:  # its arrays serve only to adapt a model, which must come before shrinking
            model = replace(model, distillation=replace(model.distillation, arrays={}))
        self.model, self.moved = model, _moved_rows(model)
        words, vocabulary, listed = model.table.words, model.vocabulary, listed_indices(model)
        self.needed = np.unique(np.r_[asked, listed, model.ranked_count : len(words)]).astype(np.int64)
        # A word's commonest spelling stays with it, or a rarer one would take over their key.
        commonest = vocabulary.find_keys(vocabulary.fold(words[index]) for index in self.needed)
        self.needed = np.union1d(self.needed, commonest[commonest >= 0])
        self.ranks = np.arange(len(words))
        answering = vocabulary.find(words) == self.ranks  # not `DER` under `case="frequent"`
        self.thresholds = np.where(answering, _thresholds(model), np.inf)
        self.ranks[self.needed] = np.minimum(self.needed, LOWEST_LIMIT)  # as finely as frequent words
        self.ranks[listed] = 0  # every stage, so that the lists hold

    def kept(self, limit: int) -> np.ndarray:
        """Return the indices of the words that stay."""
        return np.union1d(np.flatnonzero(self.thresholds < limit), self.needed)

    def cut(self, quantiser: Quantiser) -> Model:
        """Return the model with the words up to the quantiser's limit, and every large matrix quantised."""
        kept = self.kept(quantiser.limit)
        model = keep_words(self.model, kept)
        ranks = np.full(model.table.row_count, len(self.ranks))
        np.minimum.at(ranks, model.table.rows, self.ranks[kept])
        composer = model.composer and small_composer(model, quantiser)
        moved = np.flatnonzero(self.moved[self.model.table.used_rows(kept)])
        return replace(_with_quantised_tables(model, quantiser, ranks, moved), composer=composer)


def _thresholds(model: Model) -> np.ndarray:
    """Return for each word the limit from which it stays: its rank, but higher if it is easy to compose.

    The longer a word, the more its parts and n-grams say, so a good composer lets it go sooner.
    """
    ranks = np.arange(len(model.table.words))
    lengths = np.fromiter(map(len, model.table.words), int)
    factors = (np.maximum(lengths, _SHORT_WORD) / _USUAL_WORD) ** (2 * skill(model.composer))
    return np.where(ranks < LOWEST_LIMIT, ranks, np.maximum(ranks * factors, LOWEST_LIMIT))


def _with_quantised_tables(model: Model, quantiser: Quantiser, ranks: np.ndarray, moved: np.ndarray) -> Model:
    """Quantise the table before and after retrofitting.

    A graph cannot arrive at quantised retrofitted rows by retrofitting quantised ones. So a last step hands
    out the stored rows of known words, and the earlier ones keep only what unknown words need.
    """
    original, final, count = model.table.vectors, model.final_table.vectors, model.table.row_count
    if not model.retrofitters:
        return replace(model, table=replace(model.table, vectors=quantiser.store(original, ranks)))
    if len(moved) > _FEW_MOVED * count:
        # The original rows only serve as parts, for which one stage is enough.
        original, final = quantiser.store(original, ranks, stages=1), quantiser.store(final, ranks)
        last = stored_step(final, np.arange(count))
    else:
        # The moved rows follow the others in one matrix, whose codes both tables then share.
        both = quantiser.store(np.concatenate([original[:], final[moved]]), np.r_[ranks, ranks[moved]])
        places = np.arange(count)
        places[moved] = count + np.arange(len(moved))
        original, final = some_rows(both, slice(count)), some_rows(both, places)
        last = stored_step(final[moved], moved)
    steps = [_for_unknown_words(step, quantiser) for step in model.retrofitters if step.method != STORED]
    table = replace(model.table, vectors=original)
    return replace(model, table=table, retrofitters=(*steps, last), retrofitted=final)


def _for_unknown_words(step: Step, quantiser: Quantiser) -> Step:
    view = RetrofitterStep(step)
    hashes, slots = view.by_hash
    kept = np.unique(slots)[: int(_OUTSIDE_WORDS * quantiser.limit)]
    targets = quantiser.store(some_rows(view.targets, kept), np.arange(len(kept)) / _OUTSIDE_WORDS)
    stays = np.isin(slots, kept)
    emptied = RetrofitterStep(view.with_targets(targets))
    return emptied.with_hash_slots(hashes[stays], kept.searchsorted(slots[stays]))


def _moved_rows(model: Model) -> np.ndarray:
    """Return bool [rows]: whether retrofitting changed each."""
    moved = np.zeros(model.table.row_count, bool)
    for start, before in model.table.blocks(_BLOCK) if model.retrofitters else ():
        block = slice(start, start + _BLOCK)
        change = np.abs(model.final_table.take(block) - before).max(axis=1)
        moved[block] = change > 1e-4 * np.abs(before).max(axis=1)
    return moved
