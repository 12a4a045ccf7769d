"""The pooling step, which says how a text's word vectors become one.

    text = unit(Σ (1 + log count) · factor · word · map)

Its method says what `word` is:

- `whitened`, the default: weight · unit((unit(vector) − mean) · whitening), where rare words weigh most.
- `distilled`: the vector as it is, since the length of a distilled row is its learned weight.

Its arrays are a whitened step's `mean` and `whitening`, which come from the table, and those that an index
may add: `hashes` with their `factors`, and `map`. Its config has `endings`, and `other_factor` for all other
words.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kerascomp.model.schema import Model, Step, once_per_model
from kerascomp.model.stems import common_endings
from kerascomp.model.text_rules import MAX_ENDING, MIN_ENDING
from kerascomp.vectors.hashing import hash_words, is_readable
from kerascomp.vectors.table import Table, unit
from kerascomp.vectors.whitening import whitening

WHITENED, DISTILLED = "whitened", "distilled"  # the methods

TEXT_RULES = 3  # part of the fingerprint: raise it whenever the same model gives other text vectors

HALF_WEIGHT_RANK = 300  # the word in row r weighs r / (r + 300): Arora et al. (2017), with Zipf's law
LETTER_WEIGHT = 0.03  # multiplies the weight of a single letter, also before a slash as in m/w/d
ALPHABETS = range(ord("A"), 0x590)  # Latin to Armenian; elsewhere one character can be a whole word

_FITTED_WORDS = 50_000
_TRUSTED_WORDS = 1000  # whitening is half applied for a table of this size, and hardly at all below it
_RIDGE = 0.02  # of the mean variance
_ENDINGS = 64  # at most
_FUNCTION_WORDS = 1000  # none of these is an ending, unless it is as short as `in`
_BLOCK = 4096


def pooling_of(model: Model) -> Step:
    """Return the model's pooling step, or the default one if it has none."""
    return model.pooling or fit_pooling(model)


@once_per_model
def fit_pooling(model: Model) -> Step:
    """Make the default pooling step from a model's 50,000 most frequent words."""
    mean, matrix = _fit_whitening(model.final_table)
    config = {"endings": _common_endings(model), "other_factor": 1.0}
    return Step(WHITENED, config, {"mean": mean, "whitening": matrix}, {})


def distilled_pooling(model: Model) -> Step:
    """Make the pooling step of a model whose vectors were learned to be summed as they are."""
    return Step(DISTILLED, {"endings": _common_endings(model), "other_factor": 1.0}, {}, {})


def pooling_after_change(model: Model) -> Step | None:
    """Return the pooling step that a model has once its vectors have changed, without factors or a map.

    A distilled step is kept. A whitened one gives way to `None`, and so is fitted again when it is needed.
    """
    return plain(model.pooling) if model.pooling and model.pooling.method == DISTILLED else None


def as_pooled(step: Step, vectors: np.ndarray) -> np.ndarray:
    """Return word vectors [n, d] in the space where a step sums them. Zeros stay zeros."""
    if step.method == DISTILLED:
        return vectors
    centred = (unit(vectors) - step.arrays["mean"]) * vectors.any(axis=1, keepdims=True)
    return unit(centred @ step.arrays["whitening"])


def with_map(step: Step, matrix: np.ndarray) -> Step:
    """Return the step with a matrix [d, d] that pooled vectors are multiplied by, from the right."""
    return replace(step, arrays=step.arrays | {"map": np.asarray(matrix, np.float32)})


def plain(step: Step) -> Step:
    """Return the step without its factors and map."""
    arrays = {name: array for name, array in step.arrays.items() if name in ("mean", "whitening")}
    return replace(step, config=step.config | {"other_factor": 1.0}, arrays=arrays)


def key_hashes(keys: Sequence[str]) -> np.ndarray:
    """Return the hashes under which a step holds its factors."""
    return hash_words([key if is_readable(key) else "" for key in keys])


def _fit_whitening(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the inverse square root of the covariance, both shrunk towards no change."""
    dimension, rows = table.dimension, min(table.row_count, _FITTED_WORDS)
    count, total, products = 0, np.zeros(dimension), np.zeros((dimension, dimension))
    for start in range(0, rows, _BLOCK):
        vectors = unit(table.take(slice(start, min(start + _BLOCK, rows))))
        count += int(vectors.any(axis=1).sum())
        total += vectors.sum(axis=0)
        products += vectors.T @ vectors
    trust = count**2 / (count**2 + _TRUSTED_WORDS**2)
    mean = total / max(count, 1)
    covariance = products / max(count, 1) - np.outer(mean, mean)
    variance = max(covariance.diagonal().mean(), 1e-6)
    covariance = trust * covariance / variance + (1 - trust) * np.eye(dimension)
    half = whitening(covariance, _RIDGE, power=0.25)  # times its transpose, it whitens without rotating
    return (trust * mean).astype(np.float32), half @ half.T


def _common_endings(model: Model) -> list[str]:
    """Find the endings that most often turn one word into another, such as `in`, `innen` and `es`."""
    table = model.table.head(_FITTED_WORDS)
    words, keys = table.words, list(map(model.vocabulary.fold, table.words))
    first_forms = dict(zip(reversed(keys), reversed(words), strict=True))
    frequent = set(words[:_FUNCTION_WORDS])

    def is_word(ending: str) -> bool:
        """Whether this is rather a compound's last part: a noun with a capital, or a frequent word."""
        form = first_forms.get(ending, "")
        return len(ending) > MIN_ENDING and (form.istitle() or form in frequent)

    added = [letters for dropped, letters in common_endings(table, keys, _ENDINGS) if not dropped]
    return sorted(e for e in added if MIN_ENDING <= len(e) <= MAX_ENDING and e.isalpha() and not is_word(e))
