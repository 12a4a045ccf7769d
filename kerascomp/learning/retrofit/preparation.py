"""From lexicons to a task: checking that they fit the table, and matching their words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import tensorflow as tf

from kerascomp.errors import KerascompError, log
from kerascomp.learning.exclusion import Excluded
from kerascomp.learning.retrofit import placing
from kerascomp.learning.retrofit.assembly import Targets
from kerascomp.learning.retrofit.coverage import Coverage
from kerascomp.learning.retrofit.entries import Entries, find_entries
from kerascomp.learning.retrofit.graph import build_graph, overruled
from kerascomp.learning.retrofit.neighbourhoods import Neighbourhoods
from kerascomp.learning.retrofit.phrases import is_phrase, phrase_vectors
from kerascomp.learning.retrofit.senses import Senses
from kerascomp.learning.retrofit.spaces import OriginalSpace
from kerascomp.learning.retrofit.task import Fit, Task, apply_map, held_out_pairs
from kerascomp.learning.retrofit.variants import case_variants
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.model.lists import UserLists
from kerascomp.model.schema import Model
from kerascomp.vectors.table import unit


def check_coverage(lexicon: Lexicon, original: OriginalSpace, least: float) -> Coverage:
    """Log a lexicon's coverage, and refuse one that does not fit the table.

    The share `least` of its words must have a vector, unless it has many of the frequent words.
    """
    model = original.model
    coverage = Coverage.of(lexicon.words, model)
    unknown = [] if coverage.is_broad else coverage.unknown
    phrases, words = [text for text in unknown if is_phrase(text)], [w for w in unknown if not is_phrase(w)]
    composable = (
        phrase_vectors(original, phrases)[1].sum() + original.compose(words).vectors.any(axis=1).sum()
    )
    facts = f"{lexicon.name}: {coverage.known:,} of its {coverage.words:,} words are in the table"
    facts += f" and {composable:,} more can be composed" if composable else ""
    facts += f"; it has {coverage.frequent:.0%} of the table's most frequent words"
    if not coverage.is_broad and coverage.known + composable < max(least * coverage.words, 1):
        advice = "" if model.composer else "run `compose` first, "
        raise KerascompError(
            f"{facts}. This coverage is too low: is it in another language? Give another --lexicon, "
            f"{advice}or accept it with --set coverage=0"
        )
    log.info("%s", facts)
    return coverage


def kept_rows(model: Model) -> np.ndarray:
    """Return the table rows of the words that hold their place, in every case, in rising order."""
    keep, vocabulary = UserLists.of(model).keep, model.vocabulary
    keys, found = {vocabulary.fold(word) for word in keep}, vocabulary.find(keep)
    cased = [index for index, key in enumerate(vocabulary.keys if keep else ()) if key in keys]
    return np.unique(model.table.rows[np.array([*found[found >= 0], *cased], int)])


def warn_of_unused(model: Model, listed: Sequence[str], words: Entries) -> None:
    """Name the listed words that training cannot move."""
    if left_out := [word for word in listed if word not in words.ids]:
        log.warning(
            "Left out %d listed word(s) with an excluded vector or none%s: %s",
            len(left_out),
            "" if model.composer else " (`compose` gives vectors to unknown words)",
            ", ".join(left_out[:8] + ["..."] * (len(left_out) > 8)),
        )


@dataclass(frozen=True, eq=False)
class Prepared:
    """A task, and what it takes to turn its result into a retrofitter.

    Attributes:
        model: The model before retrofitting.
        words: The lexicons' entries.
        task: What the method trains on.
        excluded: What stays out of training.
        kept: The table rows that hold their place.
        neighbourhoods: The frequent words' nearest words, if senses were weighed or words are kept.
        doubts: As in `Senses`, if senses were weighed.
    """

    model: Model
    words: Entries
    task: Task
    excluded: Excluded
    kept: np.ndarray
    neighbourhoods: Neighbourhoods | None
    doubts: np.ndarray | None

    def targets(self, fit: Fit, strength: float) -> Targets:
        """Return where every word goes. `strength` is the method's default, which `settle` works at."""
        model, words, neighbourhoods = self.model, self.words, self.neighbourhoods
        variants = case_variants(model, words, self.excluded.with_rows(self.kept).rows)
        if neighbourhoods is None:
            return Targets.of(model, words, fit, variants)
        placed = apply_map(fit.tower, neighbourhoods.vectors)
        positions = neighbourhoods.positions(words.rows)
        entries, positions = np.flatnonzero(positions >= 0), positions[positions >= 0]
        if fit.targets is not None:
            placed[positions] = unit(fit.targets[entries])
        if self.doubts is not None:
            followers = placing.place_followers(neighbourhoods, placed, words, self.task, fit)
            doubts = np.maximum(self.doubts, followers * self.doubts[neighbourhoods.stems])
            placed = placing.draw_back(neighbourhoods, placed, doubts)
        kept = neighbourhoods.positions(self.kept)
        placed[kept] = placing.carry(neighbourhoods, placed)[kept]
        if self.doubts is None:  # a published method stays as it is for all other words
            return Targets.of(model, words, fit, variants).with_rows(self.kept, placed[kept])

        placed = placing.settle(neighbourhoods, placed, strength)
        if fit.targets is not None:  # so that variants follow an entry to its final place
            targets = fit.targets.copy()
            targets[entries] = placed[positions]
            fit = replace(fit, targets=targets)
        return Targets.of(model, words, fit, variants).with_rows(neighbourhoods.rows, placed)


def prepare(
    model: Model,
    general: Sequence[Lexicon],
    lists: Sequence[Lexicon],
    excluded: Excluded,
    *,
    original: OriginalSpace | None = None,
    overruling: Sequence[Lexicon] = (),
    weigh_senses: bool = False,
    seed: int = 0,
    strategy: tf.distribute.Strategy | None = None,
) -> Prepared:
    """Match lexicons to a model, and hold some of their pairs out.

    Args:
        model: The model to retrofit. Its kept words stay out of the lexicons.
        general: Lexicons that cover the language, in rising order of authority.
        lists: The user's lists, which outrank those.
        overruling: Lexicons that are not trained on, but nothing that contradicts them is either.
        weigh_senses: Whether to follow the lexicons only in the senses that the vectors hold.
    """
    lexicons, kept, fold = [*general, *lists], kept_rows(model), model.vocabulary.fold
    own = list(dict.fromkeys(word for lexicon in lists for word in lexicon.words))
    listed = dict.fromkeys(word for lexicon in lexicons for word in lexicon.words)
    kept_keys = set(map(fold, UserLists.of(model).keep))
    wanted = [word for word in listed if not (kept_keys and fold(word) in kept_keys)]
    words = find_entries(model, wanted, excluded.with_rows(kept), original or OriginalSpace(model), own)
    warn_of_unused(model, [word for word in own if fold(word) not in kept_keys], words)

    names = ", ".join(lexicon.name for lexicon in lexicons)
    graph = build_graph(lexicons, words)
    graph.require_any(names)
    neighbourhoods = Neighbourhoods.of(model, excluded.rows, kept) if weigh_senses or len(kept) else None
    senses = Senses(words, neighbourhoods, graph) if neighbourhoods and weigh_senses else None
    if senses:
        graph = build_graph(lexicons, words, senses.weigh)
    held_out = held_out_pairs(graph, seed, enabled=not lists)  # a user expects every line of a list to count
    graph = graph.without(held_out["attract"] + held_out["repel"])
    if overruling:
        graph = overruled(graph, build_graph(overruling, words))
    graph.require_any(names)
    task = Task(words.vectors, words.ranks, graph, held_out, seed, strategy)
    return Prepared(model, words, task, excluded, kept, neighbourhoods, senses.doubts if senses else None)
