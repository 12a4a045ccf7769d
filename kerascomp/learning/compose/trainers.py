"""How each kind of method is fitted. A method's line in `METHODS` names one of these functions."""

from dataclasses import replace
from typing import Any, NamedTuple

from kerascomp.layers import composers
from kerascomp.learning.compose.ngrams import LetterFit
from kerascomp.learning.compose.preparation import Task
from kerascomp.learning.compose.settings import HybridSettings, Settings, SpellingSettings
from kerascomp.learning.compose.training import fit_gate, train


class Trained(NamedTuple):
    """A fitted composer, the settings that were used for it, and its training curves."""

    composer: composers.Composer
    settings: Settings
    history: dict[str, list[float]]


def train_parts(task: Task, settings: Settings) -> Trained:
    """Fit a composer of two parts by gradient descent."""
    composer = _new_composer(task, settings)
    return Trained(composer, settings, train(task, composer, settings))


def train_spelling(task: Task, settings: SpellingSettings) -> Trained:
    """Fit n-gram vectors by ridge regression."""
    bag = LetterFit(task).solve()
    composer = _new_composer(task, settings)
    composer.bag.fill(bag)
    return Trained(composer, settings, {})


def train_hybrid(task: Task, settings: HybridSettings) -> Trained:
    """Fit the letters, the parts and the gate in turn, or the n-grams would leave the parts nothing."""
    letters, some = LetterFit(task), task.examples.teaches_parts
    settings, bag = settings.sized_for(int(some.sum()), letters.distance), letters.solve()
    hybrid = _new_composer(task, settings)
    hybrid.origin.assign(task.features.scaling.origin)
    hybrid.letters.bag.fill(bag)
    del letters, bag
    history = train(
        replace(task, examples=task.examples[some], held_out=task.held_out[some]), hybrid.network, settings
    )
    fit_gate(task, hybrid)
    return Trained(hybrid, settings, history)


def _new_composer(task: Task, settings: Settings) -> Any:
    kind, sizes = composers.for_method(task.method), task.features.settings
    options = {name: getattr(settings, name) for name in ("paper", *kind.OPTIONS) if hasattr(settings, name)}
    counts = {name: sizes[name] for name in ("modifiers", "heads", "grams") if name in sizes}
    return kind(sizes["dimension"], **options | counts)
