"""The probability that a hit is right: a logistic regression on how the first hit stands out."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from kerascomp.errors import KerascompError

RIVALS = 20  # the first hits, which the signs are taken from
CORRECTED = 0.99  # the confidence in the item that the user's pairs name most often
_TEMPERATURE = 0.13  # a rival this far behind a one-word query's first hit counts 1/e
_LEAST_RIVALRY = 0.003  # so that a lead counts only up to a point
_DECAY = 10  # of the log-odds, for each unit of score behind the first hit
_PULL = 2.0  # of the default weights on those fitted to pairs: about what ten queries weigh
_COMPARED = 200  # characters of a query and of a name
_NUMBER = re.compile(r"\d+")


class Signs(NamedTuple):
    """What speaks for and against a query's first hit, or else the weights of these signs."""

    bias: float
    lead: float  # −log of how near the rivals' scores are, where a rival counts as far as it means otherwise
    gap: float  # the root of the distance to the second score
    length: float  # the log of the query's number of words
    dominance: float  # the largest cosine of the query with one of its own words
    spelling: float  # how much of the shorter of query and name the other one has
    spelling_gap: float  # how much more the name is spelled like the query than the second hit's is
    unexplained: float  # the largest weighted distance of a query word from the item's nearest word
    unexplained_gap: float  # the same, less that of the second hit
    numbers_differ: float  # whether query and name each have a number that the other lacks


# Printed by `python -m training.search.confidence`, which fits them on every third query of four sets.
DEFAULT = Signs(
    bias=-0.333,
    lead=0.606,
    gap=0.717,
    length=0.002,
    dominance=-2.067,
    spelling=0.87,
    spelling_gap=1.143,
    unexplained=-0.446,
    unexplained_gap=-0.429,
    numbers_differ=-1.428,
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

    def unexplained(self, item: int, directions: np.ndarray, weights: np.ndarray) -> float:
        """Return the largest weight · (1 − cosine with the item's nearest word) among some unit vectors."""
        words = self.words[self.starts[item] : self.starts[item + 1]]
        cosines = self.codes.take(words, 0).astype(np.float32) @ directions.T * self.scales[words, None]
        return float((weights * (1 - cosines.max(0, initial=0))).max(initial=0))


def signs(
    query: str,
    names: Sequence[str],
    scores: np.ndarray,
    likeness: np.ndarray,
    unexplained: Sequence[float],
    word_count: int,
    dominance: float,
) -> Signs:
    """Gather the signs for a query's first hit.

    Args:
        query: As it is searched.
        names: Those of the first hit and of any second one, likewise.
        scores: Of up to `RIVALS` hits, best first.
        likeness: The cosines of the first item with the later ones.
        unexplained: `ItemWords.unexplained` of the first hit and of any second one.
        word_count: Of the query.
        dominance: See `Signs`.
    """
    # Chance matters less in a longer query. A short list is filled with rivals that match nothing.
    count, first = max(word_count, 1), float(scores[0])
    sharpness = count**0.25 / _TEMPERATURE
    rivalry = float(np.exp((scores[1:].clip(0) - max(first, 0)) * sharpness) @ (1 - likeness.clip(0, 1)))
    rivalry += (RIVALS - len(scores)) * math.exp(-max(first, 0) * sharpness)
    query, name, other = query[:_COMPARED], names[0][:_COMPARED], "".join(names[1:])[:_COMPARED]
    asked, offered = set(_NUMBER.findall(query)), set(_NUMBER.findall(name))
    return Signs(
        bias=1,
        lead=-math.log(rivalry + _LEAST_RIVALRY),
        gap=math.sqrt(min(max(first - float(scores[1:].max(initial=0)), 0), 1)),
        length=math.log(count),
        dominance=dominance,
        spelling=fuzz.token_set_ratio(query, name) / 100,
        spelling_gap=(fuzz.ratio(query, name) - fuzz.ratio(query, other)) / 100,
        unexplained=unexplained[0],
        unexplained_gap=unexplained[0] - (unexplained[1] if len(unexplained) > 1 else unexplained[0]),
        numbers_differ=bool(asked - offered and offered - asked),
    )


def confidences(weights: Sequence[float], first: Signs, scores: np.ndarray) -> np.ndarray:
    """Return the confidence of each of a query's hits, given the signs of the first and all scores."""
    logit = sum(weight * sign for weight, sign in zip(weights, first, strict=True))
    # Hits that tie for the first place, such as two products of one title, cannot all be the one.
    most = 1 / np.count_nonzero(scores[:RIVALS] == scores[0])
    return np.minimum(_sigmoid(logit - _DECAY * (scores[0] - scores)), most)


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
    return (1 + np.tanh(logits / 2)) / 2  # which cannot overflow
