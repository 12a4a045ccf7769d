"""ExplRetrofit (Glavaš and Vulić 2018): a network that sets constraints against their words' neighbours."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.retrofit.tower import Tower
from kerascomp.layers.retrofit.triplets import TripletNetwork, cosine
from kerascomp.learning.fitting import seeded
from kerascomp.learning.retrofit.methods.sweeps import cosines
from kerascomp.learning.retrofit.sampling import draw_pairs, draw_unrelated, favour_frequent
from kerascomp.learning.retrofit.settings import ExplRetrofit
from kerascomp.learning.retrofit.task import Fit, Task, require_pairs, train_map

NEIGHBOURS = 4
# An example is two words, then each one's neighbours. Its nine pairs, with the constraint first:
FIRST = [0] + [0] * NEIGHBOURS + [1] * NEIGHBOURS
SECOND = list(range(1, 2 + 2 * NEIGHBOURS))


def contrast_loss(targets: Any, words: Any) -> Any:
    """Σₖ ((eₖ − e₀) − (gₖ − g₀))², with e the nine new distances and g their targets."""
    errors = 1 - cosine(tf.gather(words, FIRST, axis=1), tf.gather(words, SECOND, axis=1)) - targets
    return tf.reduce_sum((errors[:, 1:] - errors[:, :1]) ** 2, axis=1)


def train(task: Task, settings: ExplRetrofit) -> Fit:
    """Learn a map from each synonym or antonym pair and its words' neighbours."""
    synonyms, antonyms = task.graph.synonyms, task.graph.mix(repel=1, opposed=0.2)
    pairs = synonyms + antonyms
    require_pairs(pairs, "synonyms or antonyms")
    pair = draw_pairs(favour_frequent(pairs, task.ranks), task.example_count(settings), task.random)
    owners = np.column_stack(pair).repeat(NEIGHBOURS, axis=1).ravel()
    near = draw_unrelated(task.near, pairs.tocsr(), owners, task.random)
    ids = np.column_stack([*pair, np.where(near >= 0, near, owners).reshape(-1, 2 * NEIGHBOURS)])
    targets = np.column_stack(
        [1 - cosines(task.vectors, ids[:, ends]) for ends in zip(FIRST, SECOND, strict=True)]
    )
    targets[:, 0] = np.where(antonyms[pair] > 0, 2, 0)
    with seeded(task.seed, task.strategy):
        size = task.vectors.shape[1], settings.hidden, settings.depth
        tower = Tower(*size, "tanh", settings.residual, l2=settings.l2)
        model = keras.Sequential([TripletNetwork(tower, settings.vsr)])
        history = train_map(task, model, contrast_loss, (ids, targets), settings)
    return Fit(tower, history=history)
