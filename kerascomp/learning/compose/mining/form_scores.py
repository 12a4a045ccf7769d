"""Scores for forms, so that a word can be split without its vector.

A cut's log odds against "no split" are its modifier's score plus its head's. Each score is a quadratic
function of what the table shows of that form, fitted to predict which cuts were real.
"""

import numpy as np
from scipy.optimize import minimize

from kerascomp.learning.compose.mining.cuts import Cuts
from kerascomp.model.constants import SEPARATOR_BONUS

NO_HEAD = -20.0  # the score as a head of a form that is none, such as an ending
_SAMPLE, _STEPS = 150_000, 150  # the cuts that the regression sees, and its most iterations
_MAX_ODDS = 30  # keeps their exponentials finite


def score_forms(cuts: Cuts) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the modifiers' and heads' scores, and each cut's log odds as if the table lacked its word."""
    facts = [_facts(cuts, role) for role in range(2)]
    ending = cuts.is_ending[cuts.used[1]]
    sample = (cuts.whole % (len(cuts.whole) // _SAMPLE + 1) == 0) & ~ending
    sample &= ~np.isin(cuts.whole, cuts.whole[cuts.separated])
    upper = np.triu_indices(facts[0][0].shape[1])
    features = np.hstack(
        [of_cuts[sample][:, upper[0]] * of_cuts[sample][:, upper[1]] for _, of_cuts in facts]
    )
    weights = _fit(features, cuts.real[sample], np.unique(cuts.whole[sample], return_inverse=True)[1])

    scores, odds = [], SEPARATOR_BONUS * cuts.separated
    for (of_forms, of_cuts), half in zip(facts, np.split(weights, 2), strict=True):
        quadratic = np.zeros((of_forms.shape[1],) * 2, np.float32)
        quadratic[upper] = half
        scores.append((of_forms @ quadratic * of_forms).sum(axis=1))
        odds = odds + (of_cuts @ quadratic * of_cuts).sum(axis=1)
    # A typical modifier scores 0, so that a third or fourth part neither helps nor harms by itself.
    typical = np.median(scores[0][cuts.used[0, cuts.real]]) if cuts.real.any() else 0
    head_scores = np.where(cuts.is_ending, NO_HEAD, scores[1] + typical)
    return [scores[0] - typical, head_scores], odds + NO_HEAD * ending


def _facts(cuts: Cuts, role: int) -> tuple[np.ndarray, np.ndarray]:
    """Return features for each form, and for each cut's form with that cut left out.

    The numbers here only smooth counts and scale each feature to about ±1, so that one penalty suits all.
    """
    source, forms, used, fits = cuts.source, cuts.forms[role], cuts.used[role], cuts.fits[role]
    compound_fit = np.zeros(len(source.keys))
    compound_fit[cuts.whole[cuts.real]] = cuts.fits[:, cuts.real].min(axis=0)
    fixed = [
        np.ones(len(forms.texts)),
        8 / np.maximum(forms.lengths(), 2) - 1,
        np.log(list(forms.edits.values()))[forms.edit_of] / 3,
        source.rarities[forms.words] / 2.5,
        source.capitalised[forms.words],
        compound_fit[forms.words] * 2,
        # A name takes hardly any endings.
        np.log1p(np.bincount(cuts.stems[cuts.stems >= 0], minlength=len(source.keys)))[forms.words] / 2,
    ]
    own = np.stack([cuts.real, cuts.real & ~cuts.separated, np.ones(len(used)), fits])
    totals = np.stack([np.bincount(used, values, len(forms.texts)) for values in own])

    def counted(wins: np.ndarray, joined: np.ndarray, uses: np.ndarray, fit: np.ndarray) -> list[np.ndarray]:
        mean_fit = (fit + 2 * fits.sum() / max(len(fits), 1)) / (uses + 2)
        return [np.log1p(wins) / 2, np.log1p(joined) / 2, np.log((wins + 0.5) / (uses + 1)) / 2, mean_fit * 4]

    of_forms = fixed + counted(*totals)
    of_cuts = [fact[used] for fact in fixed] + counted(*(totals[:, used] - own))
    return np.stack(of_forms, axis=1, dtype=np.float32), np.stack(of_cuts, axis=1, dtype=np.float32)


def _fit(features: np.ndarray, real: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Fit a softmax regression over each word's cuts and the choice of none, with an L2 penalty."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = np.clip(features @ weights.astype(np.float32), -_MAX_ODDS, _MAX_ODDS).astype(np.float64)
        totals = 1 + np.bincount(words, np.exp(scores))
        errors = (np.exp(scores) / totals[words] - real).astype(np.float32)
        return np.log(totals).sum() - scores[real].sum() + weights @ weights, errors @ features + 2 * weights

    return minimize(
        loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}
    ).x
