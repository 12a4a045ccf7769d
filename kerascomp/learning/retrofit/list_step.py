"""The last retrofitter of a model with lists. It is made anew after every step that changes vectors."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from kerascomp.layers.core.weights import get_arrays
from kerascomp.learning.exclusion import Excluded
from kerascomp.learning.retrofit.assembly import Targets
from kerascomp.learning.retrofit.entries import find_entries
from kerascomp.learning.retrofit.graph import build_graph
from kerascomp.learning.retrofit.merging import as_lexicon
from kerascomp.learning.retrofit.methods import bounds
from kerascomp.learning.retrofit.phrases import is_phrase, with_phrases
from kerascomp.learning.retrofit.preparation import kept_rows, warn_of_unused
from kerascomp.learning.retrofit.spaces import (
    OriginalSpace,
    layers_of,
    retrofit_outside_words,
    retrofit_vectors,
)
from kerascomp.learning.retrofit.summary import count_data, summarise
from kerascomp.learning.retrofit.task import Task, held_out_pairs
from kerascomp.learning.retrofit.variants import ListedForms
from kerascomp.model.lists import UserLists
from kerascomp.model.resizing import with_own_rows
from kerascomp.model.retrofitter_step import RetrofitterStep
from kerascomp.model.schema import Model, Step

METHOD = "lists"
GUESS_MOBILITY = 3.0  # the vector of a phrase or composed word is a guess, so it yields to known words


def store_lists(model: Model, lists: UserLists, names: list[str], strength: float | None = None) -> Model:
    """Return the model with these lists in place of its own. No vector changes.

    Args:
        names: The names of the files that were added to the model's own.
        strength: How far the lists move words. The default is the model's earlier value, or else 1.
    """
    config: dict[str, Any] = {"strength": 1.0, "names": []}
    config |= model.lists.config if model.lists else {}
    config |= asdict(lists) | {"names": list(dict.fromkeys(config["names"] + names)), "outside": []}
    config |= {} if strength is None else {"strength": strength}
    counts = {name: len(config[name]) for name in ("synonyms", "mappings", "apart", "links", "keep")}
    record = {"data": {name: count for name, count in counts.items() if count}}
    return replace(model, lists=Step(METHOD, config, {}, record))


def has_list_step(model: Model) -> bool:
    """Return whether the model's last retrofitter is that of its lists."""
    return bool(model.lists and model.retrofitters and model.retrofitters[-1].method == METHOD)


def without_list_step(model: Model) -> Model:
    """Return the model as it was before its lists moved any word. It still stores them."""
    if not has_list_step(model):
        return model
    earlier = replace(model, retrofitters=model.retrofitters[:-1], retrofitted=None)
    if not earlier.retrofitters:
        return earlier
    rows = RetrofitterStep(model.retrofitters[-1]).moved_rows(model.table.row_count)
    vectors = np.array(model.final_table.take(slice(None)))
    vectors[rows] = retrofit_vectors(layers_of(earlier), model.table.take(rows), rows)
    return replace(earlier, retrofitted=vectors)


def reapply_lists(model: Model) -> Model:
    """Make the lists hold again after a model got a new composer, which gives more listed words a vector."""
    if not model.lists:
        return model
    original = OriginalSpace(model)
    if not has_list_step(model):
        return remember_outside_words(model, original)
    model = with_phrases(without_list_step(model), UserLists.of(model).words, original)
    return remember_outside_words(add_list_step(model, (), original), original)


def with_listed_rows(model: Model, exclude: Sequence[str], forms: ListedForms | None = None) -> Model:
    """Give each listed word, and each of their forms, a row that no other word shares and would move with.

    A word that shares the row of one in `exclude` goes on doing so, and so stays excluded.
    """
    found = model.vocabulary.find(UserLists.of(model).words)
    indices = np.union1d(found[found >= 0], forms.indices if forms else found[:0])
    return with_own_rows(model, indices[~Excluded.of(model, exclude).rows[model.table.rows[indices]]])


def add_list_step(model: Model, exclude: Sequence[str], original: OriginalSpace) -> Model:
    """Add a retrofitter that moves the listed words and their variants, and no other word."""
    assert model.lists
    lists, config = UserLists.of(model), model.lists.config
    lexicon = as_lexicon(lists, ", ".join(config["names"]))
    forms = ListedForms(model, lexicon.words)
    model = with_listed_rows(model, exclude, forms)
    excluded = Excluded.of(model, exclude)
    words = find_entries(model, lexicon.words, excluded, original, lexicon.words)
    warn_of_unused(model, lexicon.words, words)
    graph = build_graph([lexicon], words)
    graph.require_any(lexicon.name)
    task = Task(words.vectors, words.ranks, graph, held_out_pairs(graph, 0, enabled=False), 0, None)
    data = count_data(lexicon.name, task, words, excluded)

    mobility = np.where(words.marked([*filter(is_phrase, lexicon.words), *words.composed]), GUESS_MOBILITY, 1)
    fit = bounds.train(task, mobility * ~words.marked(_kept(model, lexicon.words)))
    assert fit.targets is not None
    variants = forms.variants(model, words, fit.targets, excluded.with_rows(kept_rows(model)).rows)
    targets = Targets.of(model, words, fit, variants)
    layer, vectors = targets.layer(config["strength"]), np.array(model.final_table.take(slice(None)))
    vectors[targets.rows] = retrofit_vectors([layer], vectors[targets.rows], targets.rows)

    settings = {"strength": layer.strength} | bounds.describe()
    record = {"settings": settings, "data": data, "history": fit.history}
    record |= summarise(model, task, words, layer, vectors)
    step = Step(METHOD, layer.get_arguments(), get_arrays(layer), record)
    known = [model.table.words[index] for index in model.table.first_words()[variants.rows]]
    followed = dict(zip(known, variants.entries.tolist(), strict=True)) | variants.spelled
    lists = replace(lists, variants={form: words.names[entry] for form, entry in followed.items()})
    model = replace(model, retrofitters=(*model.retrofitters, step), retrofitted=vectors)
    return store_lists(model, lists, [])


def remember_outside_words(model: Model, original: OriginalSpace) -> Model:
    """Store the vectors of the listed words that the table lacks, since a limit may cut their parts."""
    assert model.lists
    fold, listed = model.vocabulary.fold, UserLists.of(model).words
    unknown = list({fold(word): word for word in model.vocabulary.lacking(listed)}.values())
    outside, vectors, final = retrofit_outside_words(model, unknown, original.look_up(unknown).vectors)
    arrays = {"original": vectors, "finished": final} if outside else {}
    step = replace(model.lists, config=model.lists.config | {"outside": outside}, arrays=arrays)
    return replace(model, lists=step)


def _kept(model: Model, words: list[str]) -> list[str]:
    keys = set(map(model.vocabulary.fold, UserLists.of(model).keep))
    return [word for word in words if model.vocabulary.fold(word) in keys]
