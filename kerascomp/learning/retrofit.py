"""Retrofitting a model to lexicons, from their files to the finished table."""

import dataclasses
import os
import pkgutil
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
import tensorflow as tf

from kerascomp.errors import KerascompError, log
from kerascomp.layers.weights import get_arrays
from kerascomp.learning.retrofit_methods import METHODS, SHORT_LIST, Method
from kerascomp.learning.retrofitting.assembly import assemble, retrofit_entries, retrofit_rows
from kerascomp.learning.retrofitting.summary import summarise
from kerascomp.learning.retrofitting.task import Fit, Task, hold_out
from kerascomp.learning.settings import choose, override
from kerascomp.lexicon.coverage import Coverage
from kerascomp.lexicon.entries import Composer, Entries, Excluded, find_entries
from kerascomp.lexicon.files import read_apart, read_lexicon
from kerascomp.lexicon.graph import build_graph, listed, overruled
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.lexicon.sample import wordnet_for
from kerascomp.model import COMPOSED, Model, Step
from kerascomp.vectors.table import Table

Source = str | os.PathLike | Lexicon


def retrofit(
    model: Model,
    *,
    lexicons: Sequence[Source] = ("wordnet",),
    apart: Source | None = None,
    relations: Mapping[str, str] | None = None,
    method: str = "contrastive",
    exclude: Sequence[str] = (),
    strength: float | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    strategy: tf.distribute.Strategy | None = None,
    settings: Mapping[str, Any] = MappingProxyType({}),
) -> Model:
    """The model with one more retrofitter, or two: a general lexicon's, then that of the user's lists."""
    chosen = choose(METHODS, method)
    chosen = dataclasses.replace(chosen, settings=override(chosen.settings, settings))
    if strength is not None and not 0 <= strength <= 1:
        raise KerascompError(f"strength must be between 0 and 1, not {strength}")
    general, lists = _read(model, lexicons, apart, relations, encoding, chosen.settings.coverage)
    run = Run(method, Excluded.of(model, exclude), strength, seed, strategy)
    if method != "contrastive":
        return run.add_step(model, chosen, general, lists)
    if general:
        model = run.add_step(model, chosen, general, [], overruling=lists)
    return run.add_step(model, SHORT_LIST, [], lists) if lists else model


@dataclasses.dataclass(frozen=True)
class Run:
    name: str
    excluded: Excluded
    strength: float | None
    seed: int
    strategy: tf.distribute.Strategy | None

    def prepare(
        self, model: Model, general: list[Lexicon], lists: list[Lexicon], overruling: Sequence[Lexicon] = ()
    ) -> tuple[Entries, Task]:
        """`overruling` lexicons are not trained on, but nothing that contradicts them is either."""
        lexicons = general + lists
        own = {word for lexicon in lists for word in lexicon.words}
        words = list(dict.fromkeys(word for lexicon in lexicons for word in lexicon.words))
        entries = find_entries(model, words, self.excluded, _composer(model, own))
        if left_out := sorted(own - entries.ids.keys()):
            advice = "" if model.composer else "; run `compose` first to give them one"
            log.warning(
                "Left out %d listed word(s) that are excluded or have no vector (%s)%s",
                len(left_out),
                ", ".join(left_out[:8] + ["..."] * (len(left_out) > 8)),
                advice,
            )
        graph, held_out = hold_out(build_graph(lexicons, entries), self.seed, enabled=not lists)
        if overruling:
            graph = overruled(graph, build_graph(overruling, entries))
        if not graph.attracting.nnz + graph.pairs["repel"].nnz:
            names = ", ".join(lexicon.name for lexicon in lexicons)
            raise KerascompError(f"{names}: no pair is left whose two words have different vectors")
        return entries, Task(entries.vectors, entries.ranks, graph, held_out, self.seed, self.strategy)

    def add_step(
        self,
        model: Model,
        method: Method,
        general: list[Lexicon],
        lists: list[Lexicon],
        overruling: Sequence[Lexicon] = (),
    ) -> Model:
        entries, task = self.prepare(model, general, lists, overruling)
        data = {
            "lexicons": ", ".join(lexicon.name for lexicon in general + lists),
            "known words": len(entries.rows),
            "composed words": len(entries.composed),
            "synonym pairs": len(listed(task.graph.pairs["attract"])),
            "antonym pairs": len(listed(task.graph.pairs["repel"])),
            "hierarchy pairs": int(task.graph.pairs["hierarchy"].nnz),
            "excluded rows": int(self.excluded.rows.sum()),
        }
        counts = (f"{count:,} {name}" for name, count in data.items() if count and name != "lexicons")
        log.info("Retrofitting to %s: %s", data["lexicons"], ", ".join(counts))
        fit = train(method, task)
        strength = method.strength if self.strength is None else self.strength
        layer = assemble(model, entries, self.excluded, fit, strength)
        before = model.finished
        after = Table(before.words, retrofit_rows(layer, before.vectors), before.rows)
        record = {
            "settings": {"strength": strength} | dataclasses.asdict(method.settings),
            "seed": self.seed,
            "data": data,
            "history": fit.history,
        } | summarise(task, entries, retrofit_entries(model, layer, entries), before, after)
        step = Step(self.name, layer.get_arguments(), get_arrays(layer), record)
        return dataclasses.replace(model, retrofitters=(*model.retrofitters, step), retrofitted=after.vectors)


def train(method: Method, task: Task) -> Fit:
    return pkgutil.resolve_name(f"kerascomp.learning.retrofitting.{method.trainer}")(task, method.settings)


def _composer(model: Model, own: set[str] = frozenset()) -> Composer | None:  # type: ignore[assignment]
    """The user's `own` words get whatever vector `embed` gives them. Of a general lexicon only compounds
    count: its phrases and rare names would get poor vectors, and there are tens of thousands."""
    if not model.composer:
        return None
    from kerascomp.inference import Inference

    def compose(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        keys = {model.vocabulary.fold(word) for word in own}
        listed = np.array([model.vocabulary.fold(word) in keys for word in words])
        asked = [
            word if is_listed or word.isalpha() else "" for word, is_listed in zip(words, listed, strict=True)
        ]
        vectors, sources, parts = Inference(model).unknown(asked)
        return vectors * (listed | (sources == COMPOSED))[:, None], parts

    return compose


def _read(
    model: Model,
    sources: Sequence[Source],
    apart: Source | None,
    relations: Mapping[str, str] | None,
    encoding: str,
    least: float,
) -> tuple[list[Lexicon], list[Lexicon]]:
    """The general lexicons and the lists, each in rising order of authority. WordNet has the least."""
    files = [
        source
        if isinstance(source, Lexicon)
        else read_lexicon(source, encoding=encoding, relations=relations, vocabulary=model.vocabulary)
        for source in sources
        if source != "wordnet"
    ]
    general, lists = [], []

    def add(lexicon: Lexicon) -> None:
        (general if _check(lexicon, model, least).is_general else lists).append(lexicon)

    if "wordnet" in sources:
        try:
            add(wordnet_for(model))
        except KerascompError as error:
            if files or apart is None:
                raise
            log.info("Using only the words to keep apart. %s", error)  # WordNet was merely the default
    for lexicon in files:
        add(lexicon)
    if apart is not None:
        lists.append(apart if isinstance(apart, Lexicon) else read_apart(apart, encoding=encoding))
        _check(lists[-1], model, least)
    if not general + lists:
        raise KerascompError("no lexicon was given")
    return general, lists


def _check(lexicon: Lexicon, model: Model, least: float) -> Coverage:
    """Log a lexicon's coverage, and refuse one that does not fit the table."""
    coverage = Coverage.of(lexicon, model)
    found = coverage.known
    if not coverage.is_broad and (compose := _composer(model)):
        words = lexicon.words
        unknown = [word for word, index in zip(words, model.vocabulary.find(words), strict=True) if index < 0]
        found += int(compose(unknown)[0].any(axis=1).sum()) if unknown else 0
    facts = (
        f"{lexicon.name}: {coverage.known:,} of its {coverage.words:,} words are in the table"
        + f", and {found - coverage.known:,} more can be composed" * (found > coverage.known)
        + f"; it has {coverage.frequent:.0%} of the table's most frequent words"
    )
    if not coverage.is_broad and found < max(least * coverage.words, 1):
        advice = "" if model.composer else "run `compose` first, "
        raise KerascompError(
            f"{facts}. That is too few: is it in another language? Give another --lexicon, {advice}"
            "or accept it with --set coverage=0"
        )
    log.info("%s", facts)
    return coverage
