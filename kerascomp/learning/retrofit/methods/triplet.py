"""TripletNet (Shah et al. 2020): one tower, trained on the inequalities of two rules.

With d = 1 − cosine, the tower T minimises this for an anchor a, a positive p and a negative n:

    [margin + d(Ta, Tp) − d(Ta, Tn)]₊  +  l2 · Σ W²  +  vsr · (d(a, Ta) + d(p, Tp) + d(n, Tn))

Triplets are drawn afresh, and frequent words more often.
"""

import keras
import numpy as np

from kerascomp.layers.retrofit.tower import Tower
from kerascomp.layers.retrofit.triplets import TripletLoss, TripletNetwork
from kerascomp.learning.fitting import seeded
from kerascomp.learning.retrofit.graph import PairWeights
from kerascomp.learning.retrofit.sampling import (
    draw_pairs,
    draw_partners,
    draw_unrelated,
    favour_frequent,
    with_self_pairs,
)
from kerascomp.learning.retrofit.settings import Triplet
from kerascomp.learning.retrofit.task import Fit, LabelledEntries, Task, require_pairs, train_map

TYPE_SHARE = 0.19  # of the paper's constraints: 100,100 of 525,832


def train(task: Task, settings: Triplet) -> Fit:
    """Learn a map from triplets of the paper's two rules."""
    examples = constraints(task, task.example_count(settings), settings)
    validation = None
    if task.held_out["attract"].nnz and settings.rules != "type":
        validation = _rule_1(task, task.held_out["attract"], 8 * settings.batch, settings)
    with seeded(task.seed, task.strategy):
        size = task.vectors.shape[1], settings.hidden, settings.depth
        tower = Tower(*size, residual=settings.residual, l2=settings.l2)
        model = keras.Sequential([TripletNetwork(tower, settings.vsr)])
        history = train_map(task, model, TripletLoss(), examples, settings, validation=validation)
    return Fit(tower, history=history)


def constraints(task: Task, count: int, settings: Triplet) -> LabelledEntries:
    """Draw triplets (anchor, positive, negative) of both rules, in random order, and their margins."""
    graph, random = task.graph, task.random
    synonyms = graph.synonyms
    if settings.rules == "type":
        require_pairs(graph.chains, "a hierarchy of three levels for rules=type")
        return _rule_2(task, count, settings)
    if not synonyms.nnz:  # rule 1 holds for any relation
        synonyms = graph.attracting
    synonyms = with_self_pairs(synonyms, graph.pairs["repel"])
    typed = int(count * TYPE_SHARE) if settings.rules == "both" and len(graph.chains) else 0
    parts = [_rule_1(task, synonyms, count - typed, settings)]
    parts += [_rule_2(task, typed, settings)] if typed else []
    order = random.permutation(count)
    triplets, margins = (np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True))
    return triplets, margins


def _rule_1(task: Task, synonyms: PairWeights, count: int, settings: Triplet) -> LabelledEntries:
    """A synonym is closer than an antonym or, in the rule's general form, than any unrelated word."""
    random = task.random
    synonyms = favour_frequent(synonyms, task.ranks)
    antonyms = favour_frequent(task.graph.opposites, task.ranks)
    anchors, positives = draw_pairs(synonyms, count, random)
    negatives = draw_unrelated(task.near, task.graph.attracting, anchors, random)
    with_antonyms = (synonyms * (antonyms.sum(axis=1) > 0)[:, None]).tocsr()
    if with_antonyms.sum():
        chosen = (random.random(count) >= settings.general) | (negatives < 0)
        anchors[chosen], positives[chosen] = draw_pairs(with_antonyms, int(chosen.sum()), random)
        negatives[chosen] = draw_partners(antonyms, anchors[chosen], random)
    triplets = np.column_stack([anchors, positives, np.where(negatives >= 0, negatives, positives)])
    return triplets, np.full(count, settings.similarity_margin, np.float32)


def _rule_2(task: Task, count: int, settings: Triplet) -> LabelledEntries:
    """A direct hypernym is closer than that hypernym's own."""
    chains = task.graph.chains
    weights = (1 + task.ranks[chains] / 3000).prod(axis=1) ** -0.5
    triplets = task.random.choice(chains, count, p=weights / weights.sum())
    return triplets, np.full(count, settings.type_margin, np.float32)
