"""Everything around a composer that is counted, and not trained: its indexes, scaling and lengths."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from kerascomp.io.memory import check_memory
from kerascomp.layers.unknown.featuriser import SPELLED_ROW, Featuriser
from kerascomp.layers.unknown.grams import gram_hashes
from kerascomp.layers.unknown.scaling import Scaling, length_features
from kerascomp.learning.compose.examples import TrainingWords
from kerascomp.learning.compose.settings import METHODS, Method
from kerascomp.model.constants import MAX_LENGTH
from kerascomp.vectors.hashing import code_points
from kerascomp.vectors.table import Table, unit

_COPIES = 4  # of the weights: themselves, the saved ones, and those that training or solving works on


@dataclass(frozen=True, eq=False)
class Task:
    """What a composer is fitted to."""

    method: str
    table: Table
    keys: list[str]  # the table's folded words
    features: Featuriser
    examples: TrainingWords
    held_out: np.ndarray  # bool [examples]
    seed: int

    def vectors_of(self, rows: tf.Tensor) -> tf.Tensor:
        """Return the table's rows, and zeros for -1. A memory-mapped table is not copied into TensorFlow."""
        vectors = tf.numpy_function(partial(_rows_or_zeros, self.table), [rows], tf.float32, stateful=False)
        return tf.ensure_shape(vectors, [None, self.table.dimension])

    def part_inputs(self, examples: TrainingWords) -> dict[str, np.ndarray]:
        """Return those of a composer's inputs that are one number for each example."""
        features = self.features
        whole, modifier, head = map(features.to_rows, (examples.whole, examples.modifier, examples.head))
        ids = features.part_ids(modifier, head, examples.is_simple)
        capital = features.capitals.numpy()[whole].astype(np.float32)
        return {name: values.numpy() for name, values in ids.items()} | {"capital": capital}


def build_featuriser(
    name: str, settings: Any, table: Table, keys: list[str], examples: TrainingWords
) -> Featuriser:
    """Choose the parts and n-grams that get weights, and fit the scaling, for the method `name`."""
    method = METHODS[name]
    capitals = np.array([table.words[word][:1].isupper() for word in table.first_words()])
    modifiers, heads = _parts_with_weights(method, settings, table, examples)
    config: dict[str, Any] = {"dimension": table.dimension, "words": len(keys), "rows": table.row_count}
    config |= {"modifiers": len(modifiers), "heads": len(heads)}
    if method.spells:
        sizes, own = settings.gram_sizes(len(examples)), capitals[table.rows[examples.whole]]
        grams = _common_grams([keys[word] for word in examples.whole], own, sizes, settings.grams)
        config |= {"gram_sizes": sizes, "capitalised": bool(own.mean() > 0.5), "grams": len(grams)}

    rows = config["modifiers"] + config["heads"] + config.get("grams", 0)
    row_size = 4 * table.dimension ** (1 + method.word_matrices)
    check_memory(_COPIES * row_size * rows, f"the weights of {name}", _advice(settings))
    features = Featuriser(config)
    features.modifier_ids.fill(modifiers)
    features.head_ids.fill(heads)
    if method.spells:
        features.gram_ids.fill(grams)
    features.rows_of.assign(table.rows)
    features.capitals.assign(capitals.astype(np.int8))
    _fit_scaling(features.scaling, table, settings.paper, method.centred)
    _fit_lengths(features, table, keys, examples)
    return features


def word_codes(keys: list[str]) -> np.ndarray:
    """Return folded words as the padded code points that layers take."""
    return code_points([key[:MAX_LENGTH] for key in keys])


def map_batches(function: Callable[..., Any], keys: list[str], *others: np.ndarray) -> Iterator[Any]:
    """Yield `function(code points, *others)` for folded words, a batch at a time."""
    for start in range(0, len(keys), 8192):
        batch = slice(start, start + 8192)
        yield function(word_codes(keys[batch]), *(array[batch] for array in others))


def _rows_or_zeros(table: Table, rows: np.ndarray) -> np.ndarray:
    vectors = table.take(rows)
    vectors[rows < 0] = 0
    return vectors


def _advice(settings: Any) -> str:
    names = [name for name in ("max_words", "grams") if hasattr(settings, name)]
    return "lower " + " or ".join(f"--set {name}=N" for name in names)


def _parts_with_weights(
    method: Method, settings: Any, table: Table, examples: TrainingWords
) -> list[np.ndarray]:
    """Return the rows that get weights of their own, as modifiers and as heads."""
    if method.roles == "none":
        return [np.empty(0, np.int64)] * 2
    compounds = examples[~examples.is_simple]
    modifiers, heads = table.rows[compounds.modifier], table.rows[compounds.head]
    heads = np.r_[heads, np.full(examples.is_simple.sum(), SPELLED_ROW)]
    both = np.r_[modifiers, heads]
    roles = {"each": (modifiers, heads), "modifier": (modifiers, heads[:0]), "shared": (both, both)}
    return [_commonest(used, settings.min_uses, settings.max_words) for used in roles[method.roles]]


def _commonest(items: np.ndarray, min_count: int, most: int) -> np.ndarray:
    distinct, counts = np.unique(items, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:most]
    return distinct[order[counts[order] >= min_count]]


def _common_grams(keys: list[str], capitals: np.ndarray, sizes: list[int], most: int) -> np.ndarray:
    batches = map_batches(lambda codes, capital: gram_hashes(codes, sizes, capital).numpy(), keys, capitals)
    return _commonest(np.concatenate([hashes[hashes != 0] for hashes in batches]), 1, most)


def _fit_scaling(scaling: Scaling, table: Table, paper: bool, centred: bool) -> None:
    if paper:  # to the L2 norm, first across features and then across samples
        vectors = table.take(slice(None))
        columns = np.sqrt(np.einsum("ij,ij->j", vectors, vectors, dtype=np.float64))
        scaling.features.assign(np.where(columns > 0, columns, 1))
    elif centred:
        sample = unit(table.take(slice(0, None, table.row_count // 20_000 + 1)))
        scaling.mean.assign(sample.mean(axis=0))
        # Values of about ±1/2 leave tanh room to reach its targets.
        scaling.spread.assign(2 * (sample - sample.mean(axis=0)).std() or 1)


def _fit_lengths(features: Featuriser, table: Table, keys: list[str], examples: TrainingWords) -> None:
    """Regress the logarithm of a word's length on its parts', so that composed vectors blend in."""
    sample = examples[:: len(examples) // 20_000 + 1]
    whole, modifier, head = (
        tf.constant(_rows_or_zeros(table, features.to_rows(words).numpy()))
        for words in (sample.whole, sample.modifier, sample.head)
    )
    inputs = length_features(modifier, head, tf.constant([len(keys[word]) for word in sample.whole])).numpy()
    targets = np.log(np.linalg.norm(whole, axis=1, keepdims=True))
    # A slight pull towards "always the mean length" keeps a handful of examples from extrapolating.
    pull = np.diag([1e-6] + [1.0] * (inputs.shape[1] - 1))
    inputs = inputs.astype(np.float64)
    features.scaling.length.assign(np.linalg.solve(inputs.T @ inputs + pull, inputs.T @ targets))
