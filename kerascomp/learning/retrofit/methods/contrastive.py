"""The default method: a map for every word, then offsets for the lexicon's words.

1. The map is TripletNet's tower, on noisy inputs. The positive is a synonym, hypernym, defining word or
   derived word. Anchor and positive must pick each other out of the batch, by a softmax over their cosines.
   Some negatives are antonyms, whose cosine is pushed to 0. The others are unrelated near neighbours, which
   the positive must beat by a margin.
2. Each of the lexicon's words gets a free vector, which starts at the map's result and has the same loss.
3. One sweep moves each word towards the mean of its partners, and away from that of its opposites.

`placing.py` then carries these moves over to the frequent words outside the lexicon.
"""

import keras
import numpy as np
from scipy import sparse

from kerascomp.layers.optimizers import SparseAdam
from kerascomp.layers.retrofit.tower import Tower
from kerascomp.layers.retrofit.triplets import ContrastiveLoss, TripletNetwork
from kerascomp.learning.fitting import History, one_cycle, seeded
from kerascomp.learning.retrofit.graph import ATTRACTION, PairWeights
from kerascomp.learning.retrofit.methods.offsets import Offsets
from kerascomp.learning.retrofit.methods.replicas import WholeBatchModel
from kerascomp.learning.retrofit.sampling import (
    draw_pairs,
    draw_partners,
    draw_unrelated,
    favour_frequent,
    with_self_pairs,
)
from kerascomp.learning.retrofit.settings import Contrastive, InBatches
from kerascomp.learning.retrofit.task import Fit, LabelledEntries, Task, apply_map, train_map, train_on
from kerascomp.vectors.table import unit

OFFSET_BATCH, OFFSET_STEP, OFFSET_PULL = 512, 0.35, 0.6
OFFSET_ANTONYMS = 0.6  # times the map's share; more costs relatedness, and the sweep parts opposites too
SMOOTH_TOWARDS, SMOOTH_AWAY = 0.7, 0.35


def train(task: Task, settings: Contrastive) -> Fit:
    """Learn the map, and then an offset for each entry."""
    tower, history = _train_map(task, settings)
    if not settings.offset_epochs:
        return Fit(tower, history=history)
    targets, curves = _train_offsets(task, settings, apply_map(tower, task.vectors))
    history |= {"offset_loss": curves["loss"]}
    return Fit(tower, _smooth(task, targets), history)


def _training_triplets(task: Task, settings: InBatches, share: float) -> LabelledEntries:
    positives = with_self_pairs(task.graph.partners, task.graph.opposites)
    return _triplets(task, positives, task.graph.opposites, task.example_count(settings), share)


def _triplets(
    task: Task, positives: PairWeights, antonyms: PairWeights, count: int, share: float
) -> LabelledEntries:
    """Draw triplets. The negative is an antonym (target 1) in `share` of them, or else unrelated (0)."""
    random, positives = task.random, favour_frequent(positives, task.ranks)
    anchors, partners = draw_pairs(positives, count, random)
    negatives = draw_unrelated(task.near, task.graph.attracting, anchors, random)
    negatives = np.where(negatives >= 0, negatives, partners)  # which makes the hinge a constant
    is_antonym = random.random(count) < (share if antonyms.nnz else 0)
    if is_antonym.any():
        words, opposites = draw_pairs(favour_frequent(antonyms, task.ranks), int(is_antonym.sum()), random)
        found = draw_partners(positives, words, random)
        anchors[is_antonym], negatives[is_antonym] = words, opposites
        partners[is_antonym] = np.where(found >= 0, found, words)
    return np.column_stack([anchors, partners, negatives]), is_antonym.astype(np.float32)


def _train_map(task: Task, settings: Contrastive) -> tuple[Tower, History]:
    dimension = task.vectors.shape[1]
    centre = task.vectors[:15_000].mean(axis=0)  # of the frequent entries
    spread = np.sqrt((1 - centre @ centre) / dimension)
    # Drawing fresh noise for each batch would take a tenth of the time.
    noise = task.random.standard_normal((20_000, dimension), np.float32) * np.float32(settings.noise * spread)
    synonyms, antonyms, validation = task.held_out["attract"], task.held_out["repel"], None
    if synonyms.nnz:
        validation = _triplets(task, synonyms, antonyms, 4 * settings.batch, settings.antonyms)
    examples = _training_triplets(task, settings, settings.antonyms)

    def noisy(ids: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return task.vectors[ids] + noise[random.integers(len(noise), size=ids.shape)]

    with seeded(task.seed, task.strategy):
        tower = Tower(dimension, settings.hidden, settings.depth)
        tower.centre.assign(centre)
        model = keras.Sequential([TripletNetwork(tower)])
        loss = ContrastiveLoss(settings.temperature)
        history = train_map(task, model, loss, examples, settings, noisy, validation)
    return tower, history


def _train_offsets(task: Task, settings: Contrastive, mapped: np.ndarray) -> tuple[np.ndarray, dict]:
    """Train with the same triplets and loss on free vectors that start at the map's results."""
    schedule = InBatches(epochs=settings.offset_epochs, batch=OFFSET_BATCH)
    examples = _training_triplets(task, schedule, OFFSET_ANTONYMS * settings.antonyms)
    with seeded(task.seed, task.strategy):
        offsets = Offsets(mapped, OFFSET_PULL)
        model = WholeBatchModel(TripletNetwork(offsets))
        rate = one_cycle(OFFSET_STEP / mapped.shape[1] ** 0.5, len(examples[0]) // OFFSET_BATCH)
        model.compile(SparseAdam(rate), ContrastiveLoss(settings.temperature))
        history = train_on(task, model, examples, schedule, "Learning offsets")
    return unit(offsets.result()), history


def _smooth(task: Task, targets: np.ndarray) -> np.ndarray:
    """Step towards each word's partners and away from its opposites, for the pairs seldom drawn."""

    def means(pairs: PairWeights) -> np.ndarray:
        pairs = pairs @ sparse.diags_array((1 + task.ranks / 10_000) ** -0.25)
        return (sparse.diags_array(1 / (pairs.sum(axis=1) + 0.3)) @ pairs).astype(np.float32) @ targets

    partners = task.graph.mix(**ATTRACTION | {"defines": 0.1})
    opposites = task.graph.mix(repel=1, opposed=0.3)
    return unit(targets + SMOOTH_TOWARDS * means(partners) - SMOOTH_AWAY * means(opposites))
