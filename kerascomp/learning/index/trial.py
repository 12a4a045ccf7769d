"""Scores an index on held-out queries, and fits its blend and its confidence to them."""

from typing import NamedTuple

import numpy as np

from kerascomp.evaluation.retrieval import DEPTH
from kerascomp.search import confidence
from kerascomp.search.building import Blend
from kerascomp.search.pairs import Expected
from kerascomp.search.ranking import Evidence, Ranking
from kerascomp.search.searcher import Searcher

MIN_TO_CALIBRATE = 50
UNANSWERED = 0.25  # the least share of queries that the confidence expects to have no item
_BLENDS = [
    Blend(round((1 - vectors) * (1 - share), 3), round((1 - vectors) * share, 3), vectors)
    for vectors in (0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8)
    for share in (0.25, 0.5, 0.75)  # of the letters, in the rest
]


class Case(NamedTuple):
    """A held-out query, and the candidates that some blend may rank first."""

    searcher: Searcher
    evidence: Evidence
    right: np.ndarray  # bool [candidates]
    item: str  # the id that it asks for most

    def ranking(self, blend: Blend, hidden: bool = False) -> Ranking:
        """Rank the candidates. With `hidden`, do so as if the catalogue lacked the right items."""
        evidence = self.evidence.among(~self.right) if hidden else self.evidence
        return evidence.ranked(blend, DEPTH)

    def is_right(self, ranking: Ranking) -> np.ndarray:
        return self.right[self.evidence.items.searchsorted(ranking.items)]


class Trial(NamedTuple):
    """Held-out queries, as one index or several with the same blend have answered them."""

    cases: list[Case]
    blend: Blend

    @classmethod
    def joined(cls, trials: list[Trial]) -> Trial:
        return cls([case for trial in trials for case in trial.cases], trials[0].blend)

    def reciprocal_ranks(self, blend: Blend | None = None) -> np.ndarray:
        """Return 1 / the rank of each query's first right item, or 0."""
        found = (case.is_right(case.ranking(blend or self.blend)) for case in self.cases)
        return np.array([1 / (1 + right.argmax()) if right.any() else 0 for right in found])

    def mrr(self) -> dict[str, float]:
        """Return the mean reciprocal rank by keywords, by vectors and by both."""
        blends = {"keywords": self.blend._replace(vectors=0), "vectors": Blend(0, 0, 1), "both": self.blend}
        return {name: float(self.reciprocal_ranks(blend).mean()) for name, blend in blends.items()}

    def first_hits(self, blend: Blend, hidden: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return the confidence's signs [queries with a hit, signs], and whether each first hit is right."""
        rankings = [
            (case, ranking) for case in self.cases if len((ranking := case.ranking(blend, hidden)).items)
        ]
        signs = np.array([case.searcher.signs(ranking) for case, ranking in rankings])
        right = np.array([case.is_right(ranking)[0] for case, ranking in rankings], bool)
        return signs.reshape(-1, len(confidence.DEFAULT)), right

    def is_typical(self) -> bool:
        """Whether first hits are right at least half as often as the default confidence expects.

        Otherwise the queries are no fair sample, but were collected because search got them wrong.
        """
        signs, right = self.first_hits(self.blend)
        return bool(right.sum() >= confidence.probabilities(confidence.DEFAULT, signs).sum() / 2)


def try_queries(searcher: Searcher, expected: Expected) -> Trial:
    """Search for held-out queries."""
    cases = []
    for query, ids in zip(searcher.read(list(expected)), expected.values(), strict=True):
        evidence = searcher.evidence(query, DEPTH)
        floors = -np.sort(-evidence.parts)[:, :DEPTH][:, -1:]
        pinned = np.isin(evidence.items, list(evidence.pins))
        evidence = evidence.among((evidence.parts >= floors).any(0) & evidence.parts.any(0) | pinned)
        right = np.isin(evidence.items, [searcher.items.numbers[id_] for id_ in ids])
        cases.append(Case(searcher, evidence, right, ids.most_common(1)[0][0]))
    return Trial(cases, searcher.blend)


def gain(trial: Trial, changes: np.ndarray) -> tuple[float, float]:
    """Return the mean of a change for each of a trial's queries, and its standard error.

    Each item counts once, since pulling all queries towards a bestseller would pass for a gain.
    """
    items = np.unique([case.item for case in trial.cases], return_inverse=True)[1]
    by_item = np.bincount(items, changes) / np.bincount(items)
    return float(by_item.mean()), float(by_item.std(ddof=1) / len(by_item) ** 0.5 if len(by_item) > 1 else 1)


def chosen_blend(trial: Trial, errors: float) -> Blend:
    """Return the blend that beats the trial's own by more than so many standard errors, if there is one."""
    own, margins = trial.reciprocal_ranks(), {trial.blend: 0.0}
    for blend in _BLENDS:
        mean, error = gain(trial, trial.reciprocal_ranks(blend) - own)
        margins.setdefault(blend, mean - errors * error)
    return max(margins, key=margins.__getitem__)


def calibration(trial: Trial, blend: Blend, unanswered_share: float) -> list[float] | None:
    """Return the weights of the confidence for such queries, or None if they are too few.

    A log holds mostly the queries that had an answer. So each also counts once with its items hidden,
    weighted as the share of queries without an answer.
    """
    if len(trial.cases) < MIN_TO_CALIBRATE:
        return None
    share = max(unanswered_share, UNANSWERED)
    (signs, right), (other_signs, wrong) = trial.first_hits(blend), trial.first_hits(blend, hidden=True)
    weights = np.repeat([1 - share, share], [len(right), len(wrong)])
    return confidence.fit(
        np.vstack([signs, other_signs]), np.append(right, wrong), weights, confidence.DEFAULT
    )
