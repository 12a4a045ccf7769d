"""Retrofitting a model to lexicons, step by step."""

import pkgutil
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
import tensorflow as tf

from kerascomp.errors import KerascompError, log
from kerascomp.layers.core.weights import get_arrays
from kerascomp.learning.compose.corrector import protect
from kerascomp.learning.exclusion import Excluded
from kerascomp.learning.retrofit import list_step
from kerascomp.learning.retrofit.merging import as_lexicon, merge, without_words
from kerascomp.learning.retrofit.phrases import with_phrases
from kerascomp.learning.retrofit.preparation import Prepared, check_coverage, prepare
from kerascomp.learning.retrofit.settings import METHODS, Method
from kerascomp.learning.retrofit.spaces import OriginalSpace, retrofit_vectors
from kerascomp.learning.retrofit.summary import count_data, summarise
from kerascomp.learning.retrofit.task import Fit, Task
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.model.lists import UserLists
from kerascomp.model.pooling import pooling_after_change, pooling_of
from kerascomp.model.schema import Model, Step
from kerascomp.vectors.folding import spellings


def retrofit(
    model: Model,
    lexicons: Sequence[Lexicon],
    method: Method,
    *,
    apart: Lexicon | None = None,
    keep: Sequence[str] = (),
    exclude: Sequence[str] = (),
    strength: float | None = None,
    seed: int = 0,
    strategy: tf.distribute.Strategy | None = None,
) -> Model:
    """Return the model with a retrofitter for the general lexicons, and after it one for all of its lists.

    The methods that are there for comparison train one retrofitter on everything that they are given.

    Args:
        lexicons: General lexicons and lists, in rising order of authority.
        apart: Words that must not be confused. It outranks every lexicon.
        keep: Words that hold their place among their old neighbours.
        exclude: Words that stay out of training.
        strength: How far vectors move, from 0 to 1. The default is the method's own, and 1 for lists.
    """
    given = [*lexicons, apart] if apart else lexicons
    model = protect(model, (word for lexicon in given for word in lexicon.words))
    original, general, lists = OriginalSpace(model), list[Lexicon](), list[Lexicon]()
    for lexicon in given:
        is_general = check_coverage(lexicon, original, method.settings.coverage).is_general
        is_general |= lexicon.is_general
        (general if is_general and lexicon is not apart else lists).append(lexicon)
    if not general + lists:
        raise KerascompError("no lexicon was given")

    had_lists = UserLists.of(model).has_relations
    model = list_step.without_list_step(model)
    if lists or keep:
        model = _add_lists(model, lists, keep, exclude, strength)
        model = with_phrases(model, UserLists.of(model).words, original)
        model = list_step.with_listed_rows(model, exclude)
    excluded, stored = Excluded.of(model, exclude), UserLists.of(model)

    trained = (general, []) if method.is_careful else (general, lists)
    if any(trained):
        overruling = [as_lexicon(stored, "lists")] if method.is_careful and stored.has_relations else []
        prepared = prepare(
            model,
            *trained,
            excluded,
            original=original,
            overruling=overruling,
            weigh_senses=method.is_careful,
            seed=seed,
            strategy=strategy,
        )
        names = ", ".join(lexicon.name for each in trained for lexicon in each)
        model = _add_step(prepared, method, names, method.strength if strength is None else strength)
    else:
        _warn_of_settings(method)
    if had_lists or (lists and method.is_careful):
        # Lists move few words, so texts go on being pooled as they were.
        model = list_step.add_list_step(replace(model, pooling=pooling_of(model)), exclude, original)
    return list_step.remember_outside_words(model, original) if model.lists else model


def train(method: Method, task: Task) -> Fit:
    """Import the method's trainer and run it."""
    trainer = pkgutil.resolve_name(f"kerascomp.learning.retrofit.methods.{method.trainer}")
    return trainer(task, method.settings)


def _add_lists(
    model: Model, lists: list[Lexicon], keep: Sequence[str], exclude: Sequence[str], strength: float | None
) -> Model:
    """Merge lists and kept words into those that the model stores."""
    stored, fold = UserLists.of(model), model.vocabulary.fold
    for lexicon in lists:
        stored = merge(stored, lexicon, fold)
    if keys := {spelling for word in exclude for spelling in spellings(fold(word))}:
        stored = without_words(stored, lambda word: not keys.isdisjoint(spellings(fold(word))))
    if unknown := model.vocabulary.lacking(keep):
        log.warning("The table lacks %d word(s) to keep, such as %s", len(unknown), unknown[0])
    stored = replace(stored, keep=list(dict.fromkeys([*stored.keep, *keep])))
    strength = (1.0 if strength is None else strength) if lists else None
    return list_step.store_lists(model, stored, [lexicon.name for lexicon in lists], strength)


def _add_step(prepared: Prepared, method: Method, names: str, strength: float) -> Model:
    """Train a retrofitter, and send the table through it."""
    model, task = prepared.model, prepared.task
    data = count_data(names, task, prepared.words, prepared.excluded, prepared.doubts)
    fit = train(method, task)
    layer = prepared.targets(fit, method.strength).layer(strength)
    vectors = retrofit_vectors([layer], model.final_table.take(slice(None)), np.arange(model.table.row_count))
    settings = {"strength": strength} | asdict(method.settings)
    record = {"settings": settings, "seed": task.seed, "data": data, "history": fit.history}
    record |= summarise(model, task, prepared.words, layer, vectors)
    step = Step(method.name, layer.get_arguments(), get_arrays(layer), record)
    pooling = pooling_after_change(model)
    return replace(model, retrofitters=(*model.retrofitters, step), retrofitted=vectors, pooling=pooling)


def _warn_of_settings(method: Method) -> None:
    defaults = asdict(METHODS[method.name].settings) | {"coverage": method.settings.coverage}
    if unused := [name for name, value in asdict(method.settings).items() if value != defaults[name]]:
        log.warning("Ignored %s: lists need no training, so only a general lexicon has such settings", unused)
