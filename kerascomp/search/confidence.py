"""The probability that a hit is right: a logistic regression on how the first hit stands out."""

import math
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from kerascomp.errors import KerascompError
from kerascomp.search.reading import Query
from kerascomp.search.terms import searched_text

RIVALS = 20  # how many of the first hits the features are computed from
CORRECTED = 0.99  # the confidence in the item that the user's pairs name most often
_TEMPERATURE = 0.13  # a rival this far behind a one-word query's first hit counts 1/e
_LEAST_RIVALRY = 0.003  # so that a lead counts only up to a point
_DECAY = 10  # of a later hit's log-probability, for each unit of score behind the first hit
_PULL = 2.0  # the L2 penalty that keeps fitted weights near the default: about what ten queries weigh
_COMPARED = 200  # characters of a query and of a name
_NUMBER = re.compile(r"\d+")


class Signs(NamedTuple):
    """The regression's features for a query's first hit, or else their weights. Rivals are the later hits."""

    bias: float
    lead: float  # −log of how near the rivals' scores are; a rival counts less the more it is like the first
    dominance: float  # the largest cosine of the query with one of its own words
    spelling: float  # how much of the shorter of query and name the other one has
    spelling_gap: float  # how much more the name is spelled like the query than the second hit's is
    unexplained: float  # the largest weighted distance of a query word from the item's nearest word
    numbers_differ: float  # whether query and name each have a number that the other lacks


# Printed by `python -m training.search.confidence`, which fits them on every third query of four sets.
DEFAULT = Signs(
    bias=0.027,
    lead=0.684,
    dominance=-2.075,
    spelling=0.72,
    spelling_gap=1.19,
    unexplained=-0.586,
    numbers_differ=-1.477,
)


@dataclass(frozen=True, eq=False)
class ItemWords:
    """The vectors of each item's words, which show whether a query asks for something that it lacks.

    Attributes:
        codes: int8 [words, dimension], in the space of text vectors.
        scales: What gives each row of `codes` the length 1.
        words: Each item's distinct words in a row.
        starts: Where each item's words start, and the last one's end.
    """

    codes: np.ndarray
    scales: np.ndarray
    words: np.ndarray
    starts: np.ndarray

    def nearest(self, item: int, directions: np.ndarray) -> list[float]:
        """Return for each of some unit vectors its cosine with the item's nearest word, or 0."""
        words = self.words[self.starts[item] : self.starts[item + 1]]
        cosines = directions @ self.codes.take(words, 0).astype(np.float32).T * self.scales[words]
        return cosines.max(1, initial=0).tolist()


def signs(
    query: Query, names: Sequence[str], scores: list[float], likeness: list[float], nearest: list[float]
) -> Signs:
    """Gather the signs for a query's first hit. The lists are too short for NumPy to pay.

    Args:
        query: What was asked.
        names: Those of the first hit and of any second one.
        scores: Of up to `RIVALS` hits, best first.
        likeness: The cosines of the first item with each of them.
        nearest: What `ItemWords.nearest` gives for the first item and the query's words.
    """
    sharpness = max(len(query.words), 1) ** 0.25 / _TEMPERATURE  # chance matters less in a longer query
    first = max(scores[0], 0)
    unmatched = math.exp(-first * sharpness)  # a short list is filled with rivals that match nothing
    rivalry = _LEAST_RIVALRY + (RIVALS - len(scores)) * unmatched
    for score, cosine in zip(scores[1:], likeness[1:], strict=True):
        nearness = math.exp((score - first) * sharpness) if score > 0 else unmatched
        rivalry += nearness * (1 - cosine) if cosine > 0 else nearness
    text = query.searched[:_COMPARED]
    name, other = (searched_text(each[:_COMPARED]) for each in [*names, ""][:2])
    asked = set(_NUMBER.findall(text))
    offered = set(_NUMBER.findall(name)) if asked else asked
    distances = [weight * (1 - cosine) for weight, cosine in zip(query.weights, nearest, strict=True)]
    return Signs(
        bias=1,
        lead=-math.log(rivalry),
        dominance=max((query.directions @ query.vector).tolist(), default=0),
        spelling=fuzz.token_set_ratio(text, name) / 100,
        spelling_gap=(fuzz.ratio(text, name) - fuzz.ratio(text, other)) / 100,
        unexplained=max(distances, default=0) / (max(query.weights, default=0) or 1),
        numbers_differ=bool(asked - offered and offered - asked),
    )


def confidences(weights: Sequence[float], first: Signs, scores: np.ndarray, k: int) -> list[float]:
    """Return the confidence of a query's first k hits, given the signs of the first and all scores."""
    listed = scores[: max(k, RIVALS)].tolist()
    logit = sum(map(operator.mul, weights, first, strict=False))
    # Hits that tie for the first place, such as two products of one title, cannot all be the one.
    best = min((1 + math.tanh(logit / 2)) / 2, 1 / listed[:RIVALS].count(listed[0]))
    rival = min(best, 1 - best)  # a later hit is seldom right unless the first is wrong
    later = [round(rival * math.exp(_DECAY * (score - listed[0])), 4) for score in listed[1:k]]
    return [round(best, 4), *later]


def probabilities(weights: Sequence[float], many: np.ndarray) -> np.ndarray:
    """Return the regression's answer for the signs [queries, signs] of several first hits."""
    return _sigmoid(many @ np.array(weights))


def fit(
    many: np.ndarray, right: np.ndarray, counts: np.ndarray, start: Sequence[float], pull: float = _PULL
) -> list[float]:
    """Return the weights that best tell right first hits from wrong ones, without straying far from `start`.

    Args:
        many: Their signs [queries, signs].
        right: bool [queries].
        counts: How much each query counts.
        start: The weights to keep near to. The bias is free.
        pull: The penalty on the squared distance from them.
    """
    from scipy.optimize import minimize

    penalty = np.append(pull / 100, np.full(len(start) - 1, pull))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, moved = many @ weights, weights - start
        value = counts @ (np.logaddexp(0, logits) - right * logits) + penalty @ moved**2 / 2
        return value, (counts * (_sigmoid(logits) - right)) @ many + penalty * moved

    return minimize(loss, np.array(start, float), jac=True, method="L-BFGS-B").x.round(3).tolist()


def check_threshold(value: float) -> None:
    """Refuse a `min_confidence` that is no probability."""
    if not (isinstance(value, int | float | Real) and 0 <= float(value) <= 1):
        raise KerascompError(f"min_confidence must be a number from 0 to 1, not {value!r:.60}")


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))  # which cannot overflow
