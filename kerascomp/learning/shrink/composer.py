"""Cuts a composer down to what is frequent. Only this part of `shrink` knows the names of its arrays."""

from dataclasses import replace

import numpy as np

from kerascomp.learning.compose.corrector import TWO_EDITS, WORDS, rebuild
from kerascomp.learning.shrink.quantiser import Quantiser
from kerascomp.model.composer_step import ComposerStep
from kerascomp.model.hash_table import HashTable
from kerascomp.model.schema import Model, Step
from kerascomp.vectors.quantised import Matrix, matrix_arrays, some_rows, stored_matrix

# Their ids go by frequency.
_INDEXES = {"grams": "gram_ids", "modifiers": "modifier_ids", "heads": "head_ids"}
# The held-out distances at which composing is as good as a word's own row, as for fastText's vectors, and at
# which it is a poor stand-in, as for GloVe's. The n-grams kept for each word were chosen on those two kinds.
_GOOD_DISTANCE, _POOR_DISTANCE = 0.08, 0.48
_MOST_NGRAMS, _FEWEST_NGRAMS = 3.0, 0.5
_PARTS = 1 / 30  # for each word: the modifiers, and the heads, that keep weights of their own
_TYPO_TARGETS, _TWO_EDIT_TARGETS = 1 / 4, 1 / 50  # for each word: the words that typos are corrected to
# By the name of a layer of rows: the kinds of id that number its rows, one after the other.
_LAYOUTS = {
    "bag": ("grams", "modifiers", "heads"),
    "modifier_masks": ("modifiers",),
    "head_masks": ("heads",),
    "changes": ("modifiers",),
}
_BESIDE_NGRAMS = 16  # so many times fewer parts keep their weights where n-grams can stand in for them
_STAGES = 2  # a graph decodes every stage for each of a word's many n-grams


def skill(composer: Step | None) -> float:
    """Return how well a composer stands in for dropped words, from 0 to 1, by its score in training."""
    scores = composer.record.get("scores", {}).get(composer.method) if composer else None
    return float(np.interp(scores["distance"], [_GOOD_DISTANCE, _POOR_DISTANCE], [1, 0])) if scores else 0


def small_composer(model: Model, quantiser: Quantiser) -> Step:
    """Return the composer of a model whose words have been cut to the quantiser's limit."""
    assert model.composer
    table, limit = model.table.head(model.ranked_count), quantiser.limit
    step = ComposerStep(model.composer).renumbered(
        table, np.arange(len(table.words)), np.arange(table.row_count)
    )
    step = _with_frequent_rows(_without_unused_forms(step), quantiser)
    targets = min(int(_TYPO_TARGETS * limit), WORDS), min(int(_TWO_EDIT_TARGETS * limit), TWO_EDITS)
    return rebuild(step, model.vocabulary.keys[: len(table.words)], *targets)


def _without_unused_forms(step: Step) -> Step:
    """Drop the splitter's spellings of the words that are gone."""
    used = np.maximum(*step.arrays["splitter.words"].reshape(-1, 2).T) >= 0
    used[0] = True  # a splitter is never empty
    hashes, forms = HashTable.stored(step.arrays, "splitter.index").entries()
    index = HashTable.build(hashes[used[forms]], np.cumsum(used)[forms[used[forms]]] - 1)
    arrays = step.arrays | index.arrays("splitter.index")
    for name in arrays.keys() & {"splitter.words", "splitter.scores", "splitter.verdicts"}:
        arrays[name] = arrays[name].reshape(len(used), -1)[used].ravel()
    return replace(step, config=step.config | {"forms": int(used.sum())}, arrays=arrays)


def _with_frequent_rows(step: Step, quantiser: Quantiser) -> Step:
    """Keep the first n-grams and parts that have weights of their own, and quantise those weights."""
    layers = {name.rpartition(".")[0] for name in step.arrays}
    matrices = {layer: stored_matrix(step.arrays, layer) for layer in layers if _name(layer) in _LAYOUTS}
    arrays = {name: array for name, array in step.arrays.items() if name.rpartition(".")[0] not in matrices}
    config, before, dimension = dict(step.config), step.config["composer"], step.config["dimension"]
    # A part with a matrix of its own takes the room of `dimension` parts with a vector.
    vectors = max((matrix.shape[1] // dimension for matrix in matrices.values()), default=1)
    parts = _PARTS / vectors / (_BESIDE_NGRAMS if "grams" in before else 1)
    grams = _FEWEST_NGRAMS + (_MOST_NGRAMS - _FEWEST_NGRAMS) * skill(step)
    shares, kept = {"grams": grams, "modifiers": parts, "heads": parts}, {}
    for kind in _INDEXES.keys() & before:
        index, kept[kind] = _INDEXES[kind], min(int(shares[kind] * quantiser.limit), before[kind])
        keys, ids = HashTable.stored(arrays, index).entries()
        arrays |= HashTable.build(keys[ids < kept[kind]], ids[ids < kept[kind]]).arrays(index)
        config[kind] = int((ids < kept[kind]).sum())

    def frequent(matrix: Matrix, kinds: tuple[str, ...]) -> Matrix:
        starts = np.cumsum([0, *(before[kind] for kind in kinds)])
        rows = np.concatenate(
            [start + np.arange(kept[kind]) for kind, start in zip(kinds, starts, strict=False)]
        )
        ranks = np.concatenate([np.arange(kept[kind]) / shares[kind] for kind in kinds])
        return quantiser.store(some_rows(matrix, rows), ranks, _STAGES) if vectors == 1 else matrix[rows]

    for layer, matrix in sorted(matrices.items()):
        arrays |= matrix_arrays(frequent(matrix, _LAYOUTS[_name(layer)]), layer)
    return replace(step, config=config | {"composer": before | kept}, arrays=arrays)


def _name(layer: str) -> str:
    return layer.rpartition(".")[2]
