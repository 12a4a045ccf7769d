"""The n-grams' vectors, by ridge regression.

fastText makes a word the mean of its n-grams, so finding those is a sparse linear problem. Conjugate
gradients solve it closer than gradient descent does, and sooner.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import psutil
from scipy import sparse
from tqdm.auto import tqdm

from kerascomp.evaluation.ranks import cosine_distances
from kerascomp.layers.composers.spelling import bag_ids, pool_size
from kerascomp.learning.compose.preparation import Task, map_batches
from kerascomp.learning.ridge import Ridge, scale_rows

_PENALTIES = (5.0, 1.5, 15.0, 50.0)  # the first is for a list that is too short to hold words out
_COLUMNS = 20  # dimensions solved at a time, and in the trial that chooses the penalty
_TRIAL_STEPS, _STEPS = 12, 20
_THREADS = min(psutil.cpu_count() or 1, 4)  # each needs several copies of its columns


class LetterFit:
    """Fits n-gram vectors to a task's words.

    A trial on a few dimensions chooses the penalty and the words' weights, and `solve` then does all of them.
    `distance` is the trial's mean on held-out words, between centred vectors, or 1 if there are none.
    """

    def __init__(self, task: Task) -> None:
        table, examples, held_out, scaling = task.table, task.examples, task.held_out, task.features.scaling
        self.vectors, self.rows = table.take(slice(None)), table.rows[examples.whole]
        sample = self.vectors[self.rows[:: len(self.rows) // 20_000 + 1]] / scaling.features.numpy()
        # `Scaling` with one length for all words, since the sums hold only for their true lengths.
        spread, length = scaling.spread.numpy(), np.linalg.norm(sample, axis=1).mean()
        self.gain = 1 / (scaling.features.numpy() * length * spread)
        self.origin = scaling.origin.numpy()

        sums, sizes = _sums(task)
        self.size = sizes.mean()  # so that a penalty means the same for any sizes of n-gram
        self.means = scale_rows(sums, self.size / sizes)
        self.weights = np.sqrt(sizes / self.size) * ~held_out
        compounds = held_out & ~examples.is_simple
        self._run_trial(compounds if compounds.any() else held_out, held_out)

    def _run_trial(self, scored: np.ndarray, held_out: np.ndarray) -> None:
        mixing = np.random.default_rng(0).standard_normal((len(self.gain), _COLUMNS), np.float32)
        targets = (self.vectors @ (mixing * self.gain[:, None]))[self.rows] - self.origin @ mixing
        ridge = Ridge(self.means, self.weights)
        with ThreadPoolExecutor(_THREADS) as pool:
            solve = partial(ridge.solve, targets, steps=_TRIAL_STEPS)
            fits = list(pool.map(lambda p: self.means @ solve(p), _PENALTIES[: None if scored.any() else 1]))
        distances = [cosine_distances(fit[scored], targets[scored]).mean() for fit in fits if scored.any()]
        best = int(np.argmin(distances or [1]))
        self.penalty, self.distance = _PENALTIES[best], float(min(distances, default=1))
        # A word whose spelling says little (a name, an idiom) should not spoil its n-grams for the others.
        errors = np.square(fits[best] - targets).sum(axis=1) * self.weights**2
        self.weights /= np.sqrt(0.4 + 0.6 * errors / (np.median(errors[~held_out]) or 1))

    def solve(self) -> np.ndarray:
        """Return the rows of the composer's bag."""
        ridge, dimension = Ridge(self.means, self.weights), len(self.gain)
        result = np.empty((self.means.shape[1], dimension), np.float32)

        def fill(start: int) -> None:
            block = slice(start, start + _COLUMNS)
            targets = self.vectors[self.rows, block] * self.gain[block] - self.origin[block]
            result[:, block] = ridge.solve(targets, self.penalty, _STEPS) * self.size

        starts = range(0, dimension, _COLUMNS)
        pool = ThreadPoolExecutor(_THREADS)
        try:
            list(tqdm(pool.map(fill, starts), "letters", len(starts), unit="block", disable=None))
        finally:
            pool.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the other blocks
        return result


def _sums(task: Task) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the sparse word-by-n-gram counts, and each word's denominator for averaging."""
    counts = [task.features.settings[name] for name in ("grams", "modifiers", "heads")]
    parts = task.part_inputs(task.examples)

    def block(codes: np.ndarray, chosen: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        some = {name: values[chosen] for name, values in parts.items()}
        some["grams"] = task.features.grams(codes, some["capital"] > 0)
        ids = bag_ids(some, *counts).numpy()
        used, starts = ids[ids >= 0], np.r_[0, np.cumsum((ids >= 0).sum(axis=1))].astype(np.int32)
        matrix = sparse.csr_array(
            (np.ones(len(used), np.float32), used, starts), (len(ids), sum(counts) or 1)
        )
        return matrix, pool_size(some["grams"]).numpy()[:, 0]

    words = [task.keys[word] for word in task.examples.whole]
    matrices, sizes = zip(*map_batches(block, words, np.arange(len(words))), strict=True)
    return sparse.vstack(matrices, "csr"), np.concatenate(sizes)
