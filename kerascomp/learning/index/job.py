"""The steps of `index`: try learning on held-out data, and build the index."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from kerascomp.errors import log, needs
from kerascomp.io.greetings import without_greetings
from kerascomp.learning.index.lessons import Lessons
from kerascomp.learning.index.trial import AFTER_LEARNING, FOR_NAMES, FOR_QUERIES, Trial, run_trial
from kerascomp.model.pooling import with_map
from kerascomp.model.schema import Model, Step
from kerascomp.search.building import Blend, Builder
from kerascomp.search.pairs import Expected
from kerascomp.search.searcher import Searcher

if TYPE_CHECKING:
    from kerascomp.learning.index.training import Learned


def index(model: Model, lessons: Lessons, data: dict[str, Any], *, learn: bool, seed: int) -> Model:
    """Return the model with an index of the lessons' items, in place of any earlier index.

    Args:
        model: Any model. What an earlier index fitted or learned is dropped.
        lessons: The catalogue, and the queries from the pairs.
        data: Facts about both, for the record.
        learn: Whether to learn from shared ids and pairs.
        seed: For the held-out split and the training.
    """
    builder, rng = Builder.of(model, lessons.items), np.random.default_rng(seed)
    record: dict[str, Any] = {"seed": seed, "data": data | {"stemmer": builder.stemmer}}
    blend, learned = Blend(), None
    if learn and (lessons.expected or len(lessons.items) < len(lessons.items.texts)):
        sample = lessons.sample(rng)
        rest, held_out = sample.split(rng)
        if held_out:
            rivals = FOR_QUERIES if rest.items is sample.items else FOR_NAMES
            before, after = _compare(replace(builder, items=rest.items), rest, held_out, rivals, seed)
            helped = after.mrr["both"] > before.mrr["both"]
            blend = (after if helped else before).blend
            _log_trials(before, after, len(held_out), helped)
            record["scores"] = {"before learning": before.mrr, "after learning": after.mrr}
            record["data"] |= {"held out": len(held_out), "learning kept": helped}
            learned = _train(builder, sample, seed) if helped else None  # now on the held-out data too
        else:
            log.info("Nothing was learned: there are too few pairs and shared ids to hold some out")
    record |= {"settings": blend._asdict(), "history": learned.history if learned else {}}
    return builder.indexed(model, _pooling(builder, learned), blend, record)


def _compare(
    builder: Builder, lessons: Lessons, held_out: Expected, rivals: list[Blend], seed: int
) -> tuple[Trial, Trial]:
    """Try the held-out queries before and after learning from the rest."""

    def trial(learned: "Learned | None") -> Trial:
        blend = AFTER_LEARNING if learned else Blend()
        model = builder.indexed(builder.inference.model, _pooling(builder, learned), blend, {})
        return run_trial(Searcher(model, builder.inference), held_out, rivals)

    learned = _train(builder, lessons, seed)
    return trial(None), trial(learned)


def _train(builder: Builder, lessons: Lessons, seed: int) -> "Learned":
    with needs("learning from shared ids or pairs, which --no-learning skips,"), without_greetings():
        from kerascomp.learning.index.training import train
    return train(lessons, builder, seed)


def _pooling(builder: Builder, learned: "Learned | None") -> Step:
    if not learned:
        return builder.fitted_pooling()
    return with_map(builder.fitted_pooling(learned.factors), learned.map)


def _log_trials(before: Trial, after: Trial, count: int, helped: bool) -> None:
    log.info(f"Mean reciprocal rank of {count:,} held-out queries:")
    log.info(" " * 17 + "".join(f"{name:>10}" for name in before.mrr))
    for name, trial in (("before", before), ("after", after)):
        log.info(f"  {name + ' learning':15}" + "".join(f"{value:10.3f}" for value in trial.mrr.values()))
    log.info("Learning helped, and is kept" if helped else "Learning did not help, and is dropped")
