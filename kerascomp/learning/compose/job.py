"""The `compose` job: mine, prepare, train, and score on held-out compounds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import tensorflow as tf

from kerascomp.errors import KerascompError, log
from kerascomp.layers.composers import Composer
from kerascomp.layers.core.weights import get_arrays
from kerascomp.layers.unknown.featuriser import Featuriser
from kerascomp.layers.unknown.speller import Speller
from kerascomp.layers.unknown.splitter import Splitter
from kerascomp.learning.compose.corrector import protect, with_corrector
from kerascomp.learning.compose.examples import TrainingWords, listed_triples
from kerascomp.learning.compose.mining.mine import Mined, mine, without_pieces
from kerascomp.learning.compose.preparation import Task, build_featuriser
from kerascomp.learning.compose.settings import METHODS, SpellingSettings, settings_for
from kerascomp.learning.compose.spelling import build_speller, nearest_spellings
from kerascomp.learning.compose.training import fit_composer
from kerascomp.learning.compose.validation import validate
from kerascomp.learning.exclusion import Excluded
from kerascomp.learning.fitting import seeded
from kerascomp.learning.retrofit.list_step import reapply_lists
from kerascomp.lexicon.readers.compound_list import Compound
from kerascomp.model.lists import UserLists
from kerascomp.model.retrofitter_step import RetrofitterStep
from kerascomp.model.schema import Model, Step


def compose(
    model: Model,
    *,
    compounds: Sequence[Compound] | None = None,
    method: str = "hybrid",
    exclude: Sequence[str] = (),
    seed: int = 0,
    strategy: tf.distribute.Strategy | None = None,
    settings: Mapping[str, Any] | None = None,
    mined: Mined | None = None,
) -> Model:
    """Return the model with a new splitter and composer. Other arguments are those of `train_composer`.

    Args:
        model: Its table is learned from, in the original space.
        compounds: The compounds to train on. The default is those mined from the table.
        mined: What `mine` gave for this table, so that several methods can share it.
    """
    chosen, spells = settings_for(method, settings or {}), METHODS[method].spells
    table = model.table.decoded()
    vocabulary = replace(model, composer=None).vocabulary
    keys = vocabulary.keys
    excluded = Excluded.of(model, exclude).rows[table.rows]
    listed = None if compounds is None else listed_triples(compounds, table, vocabulary)
    if mined is None:
        log.info(f"Mining the compounds among {len(keys):,} words.")
        taught = None if listed is None else listed[~excluded[listed].any(axis=1)]
        mined = mine(table, keys, taught, len(model.languages))
    if model.distillation:
        mined = without_pieces(mined, keys, len(model.languages))

    triples = mined.triples if listed is None else listed
    others = np.setdiff1d(np.r_[mined.simple, mined.triples[:, 0]], triples[:, 0])
    others = others[~excluded[others] & spells]
    examples = TrainingWords.of(triples[~excluded[triples].any(axis=1)], others)
    if examples.is_simple.all():
        raise KerascompError(
            "found no compounds to learn from in this table; list some with --compounds FILE"
        )
    held_out = examples.held_out(keys, chosen.validation, chosen.max_validation, seed)
    log.info(f"Training on {(~examples.is_simple & ~held_out).sum():,} compounds.")

    with seeded(seed, strategy):
        splitter = Splitter(len(mined.forms), verdicts=True, shared_letters=mined.shared_letters)
        splitter.fill(mined.forms, mined.form_words, mined.form_scores, mined.form_verdicts)
        speller = build_speller(keys, mined.endings) if spells else None
        if speller is not None:
            heads = nearest_spellings(speller, splitter, keys, others)
            examples.head[examples.is_simple] = np.where(excluded[heads], -1, heads)
        features = build_featuriser(method, chosen, table, keys, examples[~held_out])
        task = Task(method, table, keys, features, examples, held_out, seed)
        composer, chosen, history = fit_composer(task, chosen)

    record = {
        "settings": asdict(chosen),
        "seed": seed,
        "data": {
            "compounds": "mined" if listed is None else "listed",
            "trained on": int((~held_out).sum()),
            "held out": int(held_out.sum()),
            "linking letters and clipped endings": " ".join(mined.edits),
            "commonest endings": " ".join(mined.common_endings),
        },
        "history": history,
    } | validate(task, composer)
    config, arrays = _stored(method, features, splitter, speller, composer)
    arrays |= {"misspelled": _unmoved(model, mined.misspelled), "trained": examples.whole[~held_out]}
    step = Step(method, config, arrays, record)
    if isinstance(chosen, SpellingSettings) and chosen.typo_words:
        step = with_corrector(step, keys, mined.slip_costs, chosen.typo_words)
    lists = UserLists.of(model)
    return reapply_lists(protect(replace(model, composer=step), [*lists.words, *lists.variants]))


def _stored(
    method: str, features: Featuriser, splitter: Splitter, speller: Speller | None, composer: Composer
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the config and the weights of the `UnknownWords` layer that is made of these."""
    config = {"method": method, **features.settings, "limit": features.settings["words"]}
    config |= splitter.arguments | {"composer": composer.get_arguments()}
    config |= speller.sizes if speller is not None else {}
    arrays = get_arrays(features)
    for name, layer in {"splitter": splitter, "speller": speller, "composer": composer}.items():
        if layer is not None:
            arrays |= {f"{name}.{weight}": array for weight, array in get_arrays(layer).items()}
    return json.loads(json.dumps(config)), arrays  # plain data, without Keras' tracking wrappers


def _unmoved(model: Model, words: np.ndarray) -> np.ndarray:
    """Return the words that no retrofitter has a row for. Composing another would undo its lexicon."""
    for step in model.retrofitters:
        moved = RetrofitterStep(step).moved_rows(model.table.row_count)
        words = words[~np.isin(model.table.rows[words], moved)]
    return words
