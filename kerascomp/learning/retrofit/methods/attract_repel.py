"""Attract-Repel (Mrkšić et al. 2017), and LEAR (Vulić and Mrkšić 2018), which adds a hierarchy to it."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.directions import unit
from kerascomp.layers.optimizers import SparseAdagrad
from kerascomp.layers.retrofit.triplets import cosine, whole_batch
from kerascomp.learning.fitting import seeded
from kerascomp.learning.retrofit.graph import PairWeights
from kerascomp.learning.retrofit.methods.offsets import Offsets
from kerascomp.learning.retrofit.methods.replicas import WholeBatchModel
from kerascomp.learning.retrofit.sampling import draw_pairs
from kerascomp.learning.retrofit.settings import AttractRepel
from kerascomp.learning.retrofit.task import Fit, Task, train_on

REPEL, ATTRACT, ENTAIL = range(3)
FEWEST_BATCHES = 10  # of each kind in an epoch, so that a small lexicon is learned too


class AttractRepelLoss(keras.losses.Loss):
    """For pairs [n, 2, d], with their kinds as targets. It is summed over the batch, as in the paper.

    A synonym pair must beat each member's closest other word in the batch by a margin, and an antonym pair
    must fall below each member's farthest. Every other pair takes a random word of the batch instead.
    A (hyponym, hypernym) pair counts as synonyms and adds (|x| − |y|) / (|x| + |y|).
    """

    def __init__(self, attract_margin: float, repel_margin: float) -> None:
        super().__init__(reduction="sum")
        self.attract_margin, self.repel_margin = attract_margin, repel_margin

    def call(self, targets: Any, pairs: Any) -> Any:
        kinds, places = targets[:, 0], tf.cast(targets[:, 1], tf.int32)  # a pair's place in its batch
        signs = tf.where(kinds == REPEL, -1.0, 1.0)[:, None]
        words = unit(pairs)
        others = whole_batch(words)
        scores = signs[..., None, None] * tf.einsum("aid,bjd->aibj", words, others)
        count = tf.shape(others)[0]
        own = tf.one_hot(places, count)[:, None, :, None]
        hardest = tf.reduce_max(scores - 4 * own, axis=[2, 3])
        drawn = signs * cosine(words, tf.gather(others, (places + 1) % count))
        rivals = tf.where(places[:, None] % 2 == 0, hardest, drawn)
        margins = tf.where(signs > 0, self.attract_margin, self.repel_margin)
        hinges = tf.nn.relu(margins + rivals - signs * cosine(words[:, :1], words[:, 1:]))
        narrow, broad = tf.unstack(tf.norm(pairs, axis=2), 2, axis=1)
        return tf.reduce_sum(hinges, axis=1) + tf.where(
            kinds == ENTAIL, (narrow - broad) / (narrow + broad), 0
        )


def train(task: Task, settings: AttractRepel) -> Fit:
    """Move the lexicon's words by Attract-Repel."""
    vectors, history = _train(task, settings, {})
    return Fit(targets=unit(vectors).numpy(), history=history)


def lear(task: Task, settings: AttractRepel) -> Fit:
    """Move the lexicon's words by LEAR, which makes a broader word's vector longer."""
    vectors, history = _train(task, settings, {ENTAIL: task.graph.pairs["hierarchy"]})
    return Fit(targets=vectors, history=history, encodes_length=True)


def _train(task: Task, settings: AttractRepel, further: dict[int, PairWeights]) -> tuple[np.ndarray, dict]:
    size = settings.batch
    kinds = {REPEL: task.graph.opposites, ATTRACT: task.graph.synonyms} | further
    batches, labels = [], []
    for kind, pairs in kinds.items():  # a batch holds pairs of one kind
        count = settings.epochs * max(int(pairs.sum()) // size, FEWEST_BATCHES) if pairs.nnz else 0
        if count:
            batches.append(
                np.column_stack(draw_pairs(pairs, count * size, task.random)).reshape(count, size, 2)
            )
            labels += [kind] * count
    if not labels:
        return task.vectors, {}
    order = task.random.permutation(len(labels))
    targets = np.column_stack([np.array(labels)[order].repeat(size), np.tile(np.arange(size), len(order))])
    examples = np.concatenate(batches)[order].reshape(-1, 2), targets.astype(np.float32)
    with seeded(task.seed, task.strategy):
        offsets = Offsets(task.vectors, pull=1e-9 * 4 * size)  # 1e-9 · Σ |x − x⁰|² over the batch
        model = WholeBatchModel(offsets)
        loss = AttractRepelLoss(settings.attract_margin, settings.repel_margin)
        model.compile(SparseAdagrad(settings.learning_rate), loss)
        history = train_on(task, model, examples, settings, "Attract-Repel")
    return offsets.result(), history
