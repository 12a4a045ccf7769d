"""Where the frequent words go after training, so that unseen words gain and no word loses its meaning.

The functions work on targets: float32 [words of the neighbourhoods, dimension], of length 1. Each
is continuous in them, so a rounding error cannot send a word elsewhere.
"""

import numpy as np

from kerascomp.learning.retrofit.entries import Entries
from kerascomp.learning.retrofit.neighbourhoods import Neighbourhoods, ramp, sparse_rows
from kerascomp.learning.retrofit.task import Fit, Task, apply_map
from kerascomp.vectors.neighbours import nearest
from kerascomp.vectors.table import paired_dots, unit

# The weights were chosen on the dev pairs of SimVerb and MEN, the displaced share and some ambiguous words.
GUIDES_AMONG = 30_000  # the most frequent entries, which other words can follow
GUIDES, LEAST_COSINE, TEMPERATURE = 8, 0.3, 0.1  # a softmax over a word's nearest words in the lexicon
EXTRAPOLATION = 2  # a mean of many moves is shorter than each of them
# A doubted word's new target mixes its trained one, its neighbours' and its old vector.
DOUBTED_TARGET, DOUBTED_NEIGHBOURS, DOUBTED_VECTOR = 0.55, 1.4, 0.4
SETTLED = 20_000  # the most frequent words, which `settle` keeps among familiar ones
TOP, FAMILIAR, TOLERATED = 10, 500, 3  # of a word's ten nearest, three may come from beyond its old 500
CANDIDATES, ROUNDS, STEP = 36, 5, 0.035  # the nearest words that it looks at, and its steps
_EDGE = -0.03, 0.01  # around the cosine that ends a list of neighbours, a word fades into it
_SAMPLED = 10  # the cosine of the 500th neighbour is estimated from every tenth word


def place_followers(
    neighbourhoods: Neighbourhoods, targets: np.ndarray, words: Entries, task: Task, fit: Fit
) -> np.ndarray:
    """Change the targets of the words outside the lexicons in place, and return a mask of those words.

    Each follows its nearest entries, and is then averaged with its stem and its inflections.
    """
    count, pool, stems = len(targets), neighbourhoods.pool, neighbourhoods.stems
    linked = np.flatnonzero((task.graph.partners + task.graph.opposites).sum(axis=1))
    followers = ~np.isin(neighbourhoods.rows, words.rows[linked[linked < len(words.rows)]])
    if fit.targets is not None:
        guides = linked[:GUIDES_AMONG]
        before = apply_map(fit.tower, words.vectors[guides])
        targets[followers] = follow(targets[followers], before, fit.targets[guides])
        links = sparse_rows(stems[:, None], (stems != np.arange(count))[:, None], count)
        forms = unit(targets + (links + links.T)[:, pool] @ targets[pool])
        targets[followers] = unit(targets + forms)[followers]
    return followers


def follow(mapped: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Move words outside the lexicon to where their nearest words in it went.

    Staying put is one more choice, so a name or a number that resembles no such word keeps its place.

    Args:
        mapped: The map's results for the words outside the lexicon.
        before: Its results for the lexicon's words.
        after: Those words' own targets.
    """
    guides, cosines = nearest(before, mapped, GUIDES + 1)
    weights = np.exp((cosines - LEAST_COSINE) / TEMPERATURE) * ramp(cosines - cosines[:, -1:], 0, 0.01)
    choice = sparse_rows(guides, weights / (weights.sum(axis=1, keepdims=True) + 1), len(before))
    return unit(mapped + choice @ (after + EXTRAPOLATION * (after - before)))


def draw_back(neighbourhoods: Neighbourhoods, targets: np.ndarray, doubts: np.ndarray) -> np.ndarray:
    """Lead each word back to its old vector and its old neighbours, as far as its target is in doubt.

    Those neighbours may be in doubt too (`java` beside `python`), so a second round goes by their new places.
    """
    own = DOUBTED_VECTOR * neighbourhoods.vectors - (1 - DOUBTED_TARGET) * targets
    placed = targets
    for _ in range(2):
        placed = unit(
            targets + doubts[:, None] * (own + DOUBTED_NEIGHBOURS * (neighbourhoods.means @ placed))
        )
    return placed


def carry(neighbourhoods: Neighbourhoods, targets: np.ndarray) -> np.ndarray:
    """Return the targets with which each word would move just as its old neighbours do."""
    return unit(neighbourhoods.vectors + neighbourhoods.means @ (targets - neighbourhoods.vectors))


def settle(neighbourhoods: Neighbourhoods, targets: np.ndarray, strength: float) -> np.ndarray:
    """Step away from those of a word's nearest words that were far from it before, and towards the others.

    The steps are small: they change the order of its nearest words, and hardly its cosine to any other.
    The nearest words are those at `strength`, the share of the way to their targets that words go.
    """
    old, pool, targets = neighbourhoods.vectors, neighbourhoods.pool, targets.copy()
    new, words = unit((1 - strength) * old + strength * targets), slice(SETTLED)
    others = pool[nearest(new[pool], new[words], CANDIDATES)[0]]
    counts = neighbourhoods.is_other_family(others)
    is_stranger = ramp(_least_familiar(old[words], old[pool])[:, None] - _cosines(old, others), *_EDGE)
    for _ in range(ROUNDS):
        cosines = np.where(counts, _cosines(new, others), -1)
        is_top = ramp(cosines - np.sort(cosines)[:, -TOP:][:, :1], *_EDGE)
        intruders = counts * is_stranger * is_top
        familiar = counts * (1 - is_stranger) * (1 - 0.7 * is_top)  # those that are not yet near count most
        excess = (intruders.sum(axis=1, keepdims=True) - TOLERATED).clip(0)
        steps = sparse_rows(others, STEP * excess * (_shares(familiar) - _shares(intruders)), len(new)) @ new
        targets[words] = unit(targets[words] + steps)
        new[words] = unit((1 - strength) * old[words] + strength * targets[words])
    return targets


def _least_familiar(vectors: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """Return each vector's cosine to its `FAMILIAR`th nearest in the pool."""
    return nearest(pool[::_SAMPLED], vectors, FAMILIAR // _SAMPLED)[1][:, -1]


def _cosines(vectors: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the cosine of each of the first words to its `others` [words, n]."""
    words = np.arange(len(others)).repeat(others.shape[1])
    return paired_dots(vectors, words, vectors, others.ravel()).reshape(others.shape)


def _shares(weights: np.ndarray) -> np.ndarray:
    """Scale each row to a sum of nearly 1, or of less where its weights are small."""
    return weights / (weights.sum(axis=1, keepdims=True) + 0.5)
