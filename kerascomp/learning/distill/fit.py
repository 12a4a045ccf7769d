"""Fits rows so that each text's sum of them points where the teacher's vector of the text does.

    row = weight · unit(direction · map) + offset

The map serves all words, the weight is one number a word, and the offset corrects a word that the texts
use often. The loss is the cosine distance, and each step solves its linear approximation.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from tqdm.auto import tqdm

from kerascomp.learning.ridge import Ridge, scale_rows
from kerascomp.vectors.table import unit, with_lengths

_HALF_WEIGHT_RANK = 200  # by its rank r alone, a word weighs r / (r + 200)
_ROUNDS = 3  # of fitting the map and then the weights
_MAP_TEXTS = 40_000  # more do not change a map
_MAP_PENALTY = 1.0  # pulls the map towards no change, which matters only for few texts
_WEIGHT_PENALTY = 0.1  # pulls a word's log weight towards that of words like it
_DIRECTION_SCALE = 3.0  # puts a direction's small values on a par with the other features of a word
_OFFSET_STEPS, _OFFSET_COLUMNS = 6, 64  # of conjugate gradients, and the dimensions solved at a time


class Examples(NamedTuple):
    """Texts as their words, with the vectors that they should have."""

    counts: sparse.csr_array  # float32 [texts, words]: 1 + log count, as pooling has it
    targets: np.ndarray  # float32 [texts, dimension], of length 1

    def some(self, texts: slice) -> Examples:
        """Return a range of the texts."""
        return Examples(self.counts[texts], self.targets[texts])


def joined(parts: Sequence[Examples]) -> Examples:
    """Return the examples of all parts."""
    counts, targets = zip(*parts, strict=True)
    return Examples(sparse.vstack(counts, "csr"), np.concatenate(targets))


def agreement(rows: np.ndarray, examples: Examples) -> float:
    """Return the mean cosine of the texts' sums to their targets."""
    return float(np.vecdot(unit(examples.counts @ rows), examples.targets).mean())


def rank_weights(ranks: np.ndarray) -> np.ndarray:
    """Return the weights that words start with: the more frequent, the lower (Arora et al. 2017)."""
    return (ranks / (ranks + _HALF_WEIGHT_RANK)).astype(np.float32)


def tempered(rows: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Give each row the geometric mean of its fitted length and the weight of its rank.

    A teacher lets one striking word outweigh a text, but knows from the context when not to. A sum does not,
    so flatter weights tell texts apart better, though they imitate the teacher less closely.
    """
    rows, lengths = with_lengths(rows)
    return rows * np.sqrt(rank_weights(ranks) / lengths)[:, None]


def fit_map_and_weights(
    directions: np.ndarray, ranks: np.ndarray, words: Sequence[str], examples: Examples
) -> tuple[np.ndarray, np.ndarray]:
    """Return the map [dimension, dimension] and each word's weight.

    Args:
        directions: float32 [words, dimension], of length 1.
        ranks: Each word's rank in its language, from 1.
        words: Their spelling helps to predict the weight of one that the texts lack.
    """
    weights = rank_weights(ranks)
    sample = examples.some(slice(0, None, len(examples.targets) // _MAP_TEXTS + 1))
    traits = np.c_[np.log(ranks), weights, np.log([len(w) for w in words]), [w.isdigit() for w in words]]
    features = np.hstack(
        [_DIRECTION_SCALE * directions, traits - traits.mean(axis=0), np.ones((len(words), 1))],
        dtype=np.float32,
    )
    pull = _MAP_PENALTY * np.eye(directions.shape[1], dtype=np.float32)
    for _ in tqdm(range(_ROUNDS), "weights", unit="round", disable=None):
        sums = unit(sample.counts @ (directions * weights[:, None]))
        matrix = np.linalg.solve(sums.T @ sums + pull, sums.T @ sample.targets + pull)
        weights = _better_weights(unit(directions @ matrix), weights, features, examples)
    return matrix, weights


def with_offsets(rows: np.ndarray, examples: Examples, penalty: float) -> np.ndarray:
    """Return the rows with an offset for each word of the texts, found by ridge regression."""
    shares, errors, cosine = _linearised(rows, examples)
    used = np.unique(shares.indices)
    ridge, rows = Ridge(shares[:, used], np.ones(len(errors), np.float32)), rows.copy()
    for start in tqdm(range(0, rows.shape[1], _OFFSET_COLUMNS), "offsets", unit="block", disable=None):
        block = slice(start, start + _OFFSET_COLUMNS)
        rows[used, block] += ridge.solve(errors[:, block] / cosine, penalty, _OFFSET_STEPS)
    return rows


def _better_weights(
    directions: np.ndarray, weights: np.ndarray, features: np.ndarray, examples: Examples
) -> np.ndarray:
    """Take one Newton step in each word's log weight, and shrink it towards a regression on `features`."""
    shares, errors, cosine = _linearised(directions * weights[:, None], examples)
    shares = (shares @ sparse.diags_array(weights)).tocsr()
    slopes = np.vecdot(shares.T @ errors, directions)
    # A text's words are nearly orthogonal, so each weight can step by itself. That of a lone word is moot.
    squares = np.minimum(shares.data**2, 1)
    curvatures = cosine * np.bincount(shares.indices, squares * (1 - squares), len(weights)) + 1e-9
    own = (np.log(weights) + np.clip(slopes / curvatures, -1, 1)).astype(np.float32)
    trust = (curvatures / (curvatures + _WEIGHT_PENALTY)).astype(np.float32)
    trusted = features.T * trust
    usual = features @ np.linalg.solve(trusted @ features + np.eye(len(trusted), dtype="f4"), trusted @ own)
    return np.exp(trust * own + (1 - trust) * usual)


def _linearised(rows: np.ndarray, examples: Examples) -> tuple[sparse.csr_array, np.ndarray, float]:
    """Return the counts over each sum's length, each target's part across its sum, and the mean cosine."""
    sums, lengths = with_lengths(examples.counts @ rows)
    sums /= lengths[:, None]
    cosines = np.vecdot(sums, examples.targets)
    sums *= -cosines[:, None]
    sums += examples.targets
    # Steps are divided by the cosine, so a teacher that is mere noise must not bring it near zero.
    return scale_rows(examples.counts, 1 / lengths), sums, max(float(cosines.mean()), 0.5)
