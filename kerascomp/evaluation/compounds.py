"""Scoring composers and splitters on a list of compounds."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from kerascomp.errors import log
from kerascomp.evaluation.ranks import cosine_distances, quartiles, rank_observations, rank_predictions
from kerascomp.evaluation.results import Result
from kerascomp.evaluation.significance import rank_tests
from kerascomp.lexicon.readers.compound_list import Compound
from kerascomp.model.composer_step import ComposerStep
from kerascomp.model.schema import Model
from kerascomp.runtime.inference import Inference
from kerascomp.vectors.table import Table, unit
from kerascomp.vectors.vocabulary import Vocabulary

DICTIONARY = 100_000  # the most frequent rows, among which a prediction is ranked


def evaluate_compounds(systems: Mapping[str, Inference], compounds: Sequence[Compound], name: str) -> Result:
    """Score each system on the same compounds: those that all tables have and that none trained on.

    A model without a composer is scored as the mean of the parts. `name` is the list's, for the result.
    """
    compounds = list({compound.word: compound for compound in reversed(compounds)}.values())[::-1]
    # The table's own entry is the observed vector, even where a composed one would outrank it.
    models = {system: Model(i.model.table, characters=i.model.characters) for system, i in systems.items()}
    triples = {system: find_triples(compounds, m.table, m.vocabulary) for system, m in models.items()}
    covered = {system: (found >= 0).all(axis=1) for system, found in triples.items()}
    trained = {system: _trained_on(systems[system].model, found[:, 0]) for system, found in triples.items()}
    unseen = ~np.any(list(trained.values()), axis=0)
    scored = unseen & np.all(list(covered.values()), axis=0)
    if (~unseen).sum() > scored.sum():
        log.info("Most of these compounds were trained on. To score them, train with --exclude.")

    scores, ranks = {}, {}
    for system, inference in systems.items():
        model = inference.model
        row: dict[str, Any] = {"coverage": float(covered[system].mean())}
        row |= {"trained on": int(trained[system].sum()), "scored": int(scored.sum())}
        if scored.any():
            take, (whole, modifier, head) = model.table.take, model.table.rows[triples[system][scored]].T
            words = [compounds[index].word for index in np.flatnonzero(scored)]
            mean = (take(modifier) + take(head)) / 2
            predicted = inference.compose(modifier, head, words) if model.composer else mean
            measures, ranks[system] = score_vectors(
                predicted, take(whole), unit(take(slice(DICTIONARY))), whole
            )
            row |= measures
        if model.composer and unseen.any():
            listed = [compounds[index] for index in np.flatnonzero(unseen)]
            parts = model.table.words_at(inference.split([compound.word for compound in listed]))
            row |= score_splits(parts, listed, model.vocabulary.fold)
        scores[system] = row
    return Result(
        "compounds", name, scores, {key: value.tolist() for key, value in ranks.items()}, rank_tests(ranks)
    )


def find_triples(compounds: Sequence[Compound], table: Table, vocabulary: Vocabulary) -> np.ndarray:
    """Return the indices [compounds, 3] of each compound and its parts; -1 for a word without a vector."""
    found = vocabulary.find([word for compound in compounds for word in compound])
    found[~table.take(table.rows[found]).any(axis=1)] = -1
    return found.reshape(-1, 3)


def _trained_on(model: Model, words: np.ndarray) -> np.ndarray:
    """Whether the composer learned from these words, in any case or through a shared row."""
    if not model.composer:
        return np.zeros(len(words), bool)
    rows, keys, trained = model.table.rows, model.vocabulary.keys, ComposerStep(model.composer).trained
    trained = trained[trained < len(keys)]
    trained_keys = {keys[word] for word in trained.tolist()}
    return (words >= 0) & (
        np.isin(rows[words], rows[trained]) | [keys[word] in trained_keys for word in words]
    )


def score_vectors(
    predicted: np.ndarray, observed: np.ndarray, dictionary: np.ndarray, own: np.ndarray
) -> tuple[dict[str, Any], np.ndarray]:
    """Return the scores, and each word's rank as in Dima (2015). `rank_predictions` has the arguments."""
    ranks = rank_predictions(predicted, observed, dictionary, own)
    later = rank_observations(predicted, observed, dictionary, own)
    scores = {
        "distance": float(cosine_distances(predicted, observed).mean()),
        "squared error": float(np.square(np.nan_to_num(predicted) - observed).mean()),
        "first": float((later == 1).mean()),
        "rank quartiles 2015": quartiles(ranks),
        "rank quartiles 2019": quartiles(later),
        "dictionary": len(dictionary),
    }
    return scores, ranks


def score_splits(
    found: Sequence[Sequence[str]], compounds: Sequence[Compound], fold: Callable[[str], str]
) -> dict[str, float]:
    """Return the shares of right heads and of wholly right splits, in any case. Declining is wrong."""
    pairs = [
        (list(map(fold, parts)), [fold(compound.modifier), fold(compound.head)])
        for parts, compound in zip(found, compounds, strict=True)
    ]
    return {
        "head right": float(np.mean([parts[-1:] == gold[-1:] for parts, gold in pairs])),
        "both right": float(np.mean([parts == gold for parts, gold in pairs])),
    }
