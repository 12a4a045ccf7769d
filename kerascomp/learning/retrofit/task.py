"""What every method is given, what it hands back, and the training that the networks share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy import sparse

from kerascomp.errors import KerascompError
from kerascomp.layers.optimizers import SparseAdam
from kerascomp.layers.retrofit.tower import Tower
from kerascomp.learning.fitting import History, fit, one_cycle
from kerascomp.learning.retrofit.graph import Graph, PairWeights, listed
from kerascomp.learning.retrofit.sampling import near_neighbours
from kerascomp.learning.retrofit.settings import InBatches
from kerascomp.vectors.table import unit

# Entries [examples, words in each], and a target for each example.
LabelledEntries = tuple[np.ndarray, np.ndarray]
# Turns a batch of entries and a random generator into a model's input.
Inputs = Callable[[np.ndarray, np.random.Generator], np.ndarray]

_HELD_OUT_SHARE, _HELD_OUT_FEWEST, _HELD_OUT_MOST = 0.01, 40, 1000
_HELD_OUT_FROM = 800  # pairs; a smaller lexicon needs them all
_FEWEST_STEPS = 20  # an epoch, so that a small lexicon is learned too


@dataclass(frozen=True, eq=False)
class Task:
    """What a method trains on.

    Attributes:
        vectors: float32 [entries, dimension], of length 1.
        ranks: Each entry's place by frequency.
        graph: The pairs to train on.
        held_out: The synonyms ("attract") and antonyms ("repel") that were kept from it, if any.
        seed: For every random choice.
        strategy: The devices to train on.
    """

    vectors: np.ndarray
    ranks: np.ndarray
    graph: Graph
    held_out: dict[str, PairWeights]
    seed: int
    strategy: tf.distribute.Strategy | None

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @cached_property
    def near(self) -> PairWeights:
        return near_neighbours(self.vectors)

    def example_count(self, settings: InBatches) -> int:
        """Return how many examples to draw: about one for each entry and epoch, in whole batches."""
        return max(len(self.vectors) // settings.batch, _FEWEST_STEPS) * settings.batch * settings.epochs


@dataclass(frozen=True, eq=False)
class Fit:
    """What a method learned: a map, a target for each entry, or both.

    Attributes:
        tower: The map, for any vector.
        targets: float32 [entries, dimension]: where each entry goes.
        history: The values of each training curve.
        encodes_length: Whether the lengths of `targets` mean something.
    """

    tower: Tower | None = None
    targets: np.ndarray | None = None
    history: History = field(default_factory=dict)
    encodes_length: bool = False


def held_out_pairs(graph: Graph, seed: int, enabled: bool) -> dict[str, PairWeights]:
    """Choose a few of a graph's synonyms and antonyms to score a method on, or none unless `enabled`."""
    random, held_out = np.random.default_rng(seed), {}
    for kind in ("attract", "repel"):
        pairs = listed(graph.pairs[kind])
        count = int(np.clip(len(pairs) * _HELD_OUT_SHARE, _HELD_OUT_FEWEST, _HELD_OUT_MOST))
        count *= enabled and len(pairs) >= _HELD_OUT_FROM
        chosen = sparse.csr_array(
            (np.ones(count), random.permutation(pairs)[:count].T), graph.pairs[kind].shape
        )
        held_out[kind] = chosen + chosen.T
    return held_out


def require_pairs(pairs: PairWeights | np.ndarray, what: str) -> None:
    """Refuse a lexicon that has none of the pairs, called `what`, that a method needs."""
    if not pairs.size:
        raise KerascompError(f"this method needs {what}, and the lexicon has none among the table's words")


def apply_map(tower: Tower | None, vectors: np.ndarray) -> np.ndarray:
    """Return the map's results with length 1, in bounded memory. Without a map, vectors are only scaled."""
    blocks = np.array_split(vectors, len(vectors) // 4096 + 1)
    return np.concatenate([unit(tower(block).numpy() if tower and len(block) else block) for block in blocks])


def train_map(
    task: Task,
    model: keras.Model,
    loss: Any,
    examples: LabelledEntries,
    settings: InBatches,
    inputs: Inputs | None = None,
    validation: LabelledEntries | None = None,
) -> History:
    """Compile a model that holds a map, and `train_on` it. By default its inputs are the entries' vectors."""
    model.compile(SparseAdam(one_cycle(settings.learning_rate, len(examples[0]) // settings.batch)), loss)
    inputs = inputs or (lambda ids, _: task.vectors[ids])
    return train_on(task, model, examples, settings, "Learning the map", inputs, validation)


def train_on(
    task: Task,
    model: keras.Model,
    examples: LabelledEntries,
    settings: InBatches,
    title: str,
    inputs: Inputs = lambda ids, _: ids,
    validation: LabelledEntries | None = None,
) -> History:
    """Fit a compiled model to the examples of all epochs, in the order given, and return its curves.

    Epochs only cut the examples into parts, for the curves and for early stopping on `validation`.
    """
    batch, epochs = settings.batch, settings.epochs

    def batches(examples: LabelledEntries) -> tf.data.Dataset:
        ids, targets = examples
        first = inputs(ids[:batch], np.random.default_rng(0))

        def generate() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            random = np.random.default_rng(task.seed)  # so that validation sees the same noise each time
            for start in range(0, len(ids) - len(first) + 1, batch):
                yield inputs(ids[start : start + batch], random), targets[start : start + batch]

        signature = tuple(map(tf.TensorSpec.from_tensor, map(tf.constant, (first, targets[:batch]))))
        data = tf.data.Dataset.from_generator(generate, output_signature=signature)
        return data.apply(tf.data.experimental.assert_cardinality(len(ids) // len(first)))

    steps = len(examples[0]) // (batch * epochs)
    checks = batches(validation) if validation else None
    return fit(
        model, batches(examples), steps=steps, epochs=epochs, title=title, validation=checks, patience=3
    )
