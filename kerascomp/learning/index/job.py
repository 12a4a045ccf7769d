"""The steps of `index`: learn from shared ids, then from pairs, keep what helps, and build the index."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kerascomp.errors import log, needs
from kerascomp.io.greetings import without_greetings
from kerascomp.learning.index.lessons import Lessons
from kerascomp.learning.index.trial import Trial, calibration, chosen_blend, gain, try_queries
from kerascomp.model.schema import Model
from kerascomp.search.building import Blend, Builder, Learned
from kerascomp.search.corrections import Corrections
from kerascomp.search.pairs import Expected
from kerascomp.search.searcher import Searcher

AFTER_LEARNING = Blend(0.25, 0.25, 0.5)
# The standard errors that a gain must exceed. A click log is noisier than a catalogue's own names.
_ERRORS_FOR_NAMES, _ERRORS_FOR_QUERIES = 1, 2
_LUCK = 0.1  # the MRR that queries chosen for a wrong answer gain from any change: regression to the mean


def index(model: Model, lessons: Lessons, data: dict[str, Any], *, learn: bool, seed: int) -> Model:
    """Return the model with an index of the lessons' items, in place of any earlier index.

    What an earlier index has learned is kept, and pairs add to it. They are stored as corrections even
    without `learn`. `data` has facts about the catalogue and the pairs, for the record.
    """
    learned, builder = Learned.of(model), Builder.of(model, lessons.items)
    _note_kept(learned)
    job = _Job(builder, seed, np.random.default_rng(seed))
    job.record |= {"seed": seed, "data": data | {"stemmer": builder.stemmer}}
    sample = lessons.sample(job.rng)
    if learn and learned.map is None:
        learned = job.from_names(Lessons(sample.items, {}), learned)
    if lessons.expected:
        learned = job.from_pairs(sample, learned, learn)
        learned = replace(learned, corrections=learned.corrections.updated(lessons.expected))
        log.info(f"Queries that get their items from the pairs first: {learned.corrections.count:,}")
    return builder.indexed(model, learned, job.record | {"settings": learned.blend._asdict()})


@dataclass
class _Job:
    """Tries each kind of learning on held-out queries, and notes the outcome in `record`."""

    builder: Builder
    seed: int
    rng: np.random.Generator
    record: dict[str, Any] = field(default_factory=dict)

    def from_names(self, lessons: Lessons, start: Learned) -> Learned:
        """Learn that the names of an item mean the same, if that helps to find it by a held-out name."""
        if not (folds := lessons.name_folds(self.rng)):
            if len(lessons.items) < len(lessons.items.texts):
                log.info("Nothing was learned from shared ids: there are too few names to hold some out")
            return start
        befores, afters, taught = [], [], _for_learning(start)
        for rest, held_out in folds:
            builder = self.builder.for_items(rest.items)
            befores.append(_try(builder, start, held_out))
            afters.append(_try(builder, self._train(builder, rest, taught), held_out))
        if not self._helped("names", Trial.joined(befores), Trial.joined(afters), _ERRORS_FOR_NAMES):
            return start
        return self._train(self.builder, lessons, taught, final=True)

    def from_pairs(self, lessons: Lessons, start: Learned, learn: bool) -> Learned:
        """Learn from the pairs if that helps held-out ones, and fit the blend and the confidence to them."""
        if not (folds := lessons.query_folds(self.rng)):
            return start
        queries = {query: ids for _, held_out in folds for query, ids in held_out.items()}
        builder = self.builder.for_items(lessons.items)
        learned, trial = start, _try(builder, start, queries)
        is_typical = trial.is_typical()
        if learn:
            taught = _for_learning(start) if is_typical else start
            after = Trial.joined(
                [_try(builder, self._train(builder, rest, taught), held) for rest, held in folds]
            )
            if self._helped("queries", trial, after, _ERRORS_FOR_QUERIES, 0 if is_typical else _LUCK):
                learned, trial = self._train(self.builder, lessons, taught, final=True), after
        if not is_typical:
            log.info("The pairs are mostly queries that went wrong, so the confidence is not fitted to them")
            return learned
        blend = chosen_blend(trial, _ERRORS_FOR_QUERIES)
        if fitted := calibration(trial, blend, lessons.unanswered_share):
            log.info(f"The confidence is fitted to {len(queries):,} held-out queries")
        return replace(learned, blend=blend, calibration=fitted or learned.calibration)

    def _train(self, builder: Builder, lessons: Lessons, start: Learned, final: bool = False) -> Learned:
        with needs("learning from shared ids or pairs, which --no-learning skips,"), without_greetings():
            from kerascomp.learning.index.training import train
        learned, history = train(lessons, builder, start, self.seed)
        if final:
            self.record["history"] = history
        return learned

    def _helped(self, kind: str, before: Trial, after: Trial, errors: float, luck: float = 0) -> bool:
        scores = {"before learning": before.mrr(), "after learning": after.mrr()}
        mean, error = gain(before, after.reciprocal_ranks() - before.reciprocal_ranks())
        noise = errors * error + luck
        log.info(f"Mean reciprocal rank of {len(before.cases):,} held-out {kind}:")
        log.info(" " * 17 + "".join(f"{name:>10}" for name in scores["before learning"]))
        for moment, row in scores.items():
            log.info(f"  {moment:15}" + "".join(f"{value:10.3f}" for value in row.values()))
        verdict = "Learning helped, and is kept" if mean > noise else "Learning did not help, and is dropped"
        log.info(f"{verdict}: an item gains {mean:+.3f} on average, and chance gives up to {noise:.3f}")
        self.record.setdefault("scores", {}).update(
            {f"{kind} {moment}": row for moment, row in scores.items()}
        )
        self.record["data"] |= {f"held-out {kind}": len(before.cases), f"learned from {kind}": mean > noise}
        return mean > noise


def _for_learning(start: Learned) -> Learned:
    """Let learned vectors count more, unless the blend was chosen on pairs."""
    return replace(start, blend=AFTER_LEARNING) if start.blend == Blend() else start


def _try(builder: Builder, learned: Learned, queries: Expected) -> Trial:
    """Search without corrections, which would give the answers away."""
    pooling = builder.pooling(learned)
    index = builder.index(pooling, replace(learned, corrections=Corrections.of({})))
    return try_queries(Searcher(builder.inference, pooling, index), queries)


def _note_kept(learned: Learned) -> None:
    count = learned.corrections.count
    kept = {
        "the learned word weights and map": learned.map is not None,
        "the fitted confidence": learned.calibration,
        f"the corrections of {count:,} {'query' if count == 1 else 'queries'}": count,
    }
    if names := [name for name, is_kept in kept.items() if is_kept]:
        log.info(
            f"Kept from the earlier index: {', '.join(names)}. To start afresh, index the model from before"
        )
