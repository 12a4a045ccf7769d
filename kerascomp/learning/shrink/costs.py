"""Measures what shrinking has cost, by comparing the small model's answers with the full one's."""

from typing import Any

import numpy as np

from kerascomp.model.schema import Model
from kerascomp.runtime.inference import Inference
from kerascomp.vectors.neighbours import nearest
from kerascomp.vectors.table import unit

_SAMPLE, _QUERIES, _AMONG, _NEIGHBOURS = 2000, 300, 20_000, 10


def compare(full: Model, small: Model, kept: np.ndarray) -> dict[str, Any]:
    """Return the part of a record that says what was kept and what that cost.

    `kept` holds the indices of the full model's words that stayed.

    Returns:
        `scores` for kept, dropped and unknown words: the mean cosine between the two models' vectors, the
        share of words that still have one, and the share of their ten nearest neighbours that stayed.
        `cosines` has each group's percentiles, and `data` counts what was kept.
    """
    before, after = Inference(full), Inference(small)
    among = [small.table.words[word] for word in small.table.first_words()[:_AMONG]]
    spaces = [inference.look_up(among).vectors for inference in (before, after)]
    groups = {
        "kept words": _sample(full, kept),
        "dropped words": _sample(full, np.delete(np.arange(len(full.table.words)), kept)),
        "unknown words": _made_up_compounds(full),
    }
    scores, percentiles = {}, {}
    for name, words in groups.items():
        old, new = before.look_up(words).vectors, after.look_up(words).vectors
        old, new = old[old.any(axis=1)], new[old.any(axis=1)]
        if len(old):
            cosines = np.sum(unit(old) * unit(new), axis=1)
            percentiles[name] = np.percentile(cosines, np.arange(101)).round(3).tolist()
            scores[name] = {
                "cosine": float(cosines.mean()),
                "have a vector": float(new.any(axis=1).mean()),
                "neighbours kept": _neighbours_kept(spaces, old, new),
            }
    data = {"words": f"{len(kept):,} of {len(full.table.words):,}"}
    if full.composer and small.composer and "grams" in full.composer.config:
        data["n-grams"] = f"{small.composer.config['grams']:,} of {full.composer.config['grams']:,}"
    return {"data": data, "scores": scores, "cosines": percentiles}


def _sample(model: Model, indices: np.ndarray) -> list[str]:
    """Return some of the words at these indices, evenly over their ranks."""
    return [model.table.words[index] for index in indices[:: len(indices) // _SAMPLE + 1]]


def _made_up_compounds(model: Model) -> list[str]:
    """Return pairs of frequent words, written as one word that the table lacks."""
    parts = [word for word in model.table.words[:_AMONG] if len(word) > 3 and word.isalpha()]
    if not model.composer or not parts:
        return []
    pairs = np.random.default_rng(0).integers(len(parts), size=(_SAMPLE, 2))
    words = [parts[modifier] + parts[head].lower() for modifier, head in pairs.tolist()]
    return model.vocabulary.lacking(words)


def _neighbours_kept(spaces: list[np.ndarray], old: np.ndarray, new: np.ndarray) -> float:
    """Compare neighbours among the same frequent words. A word without a vector has lost them all."""
    old, new = (vectors[:: len(vectors) // _QUERIES + 1] for vectors in (old, new))
    (before, cosines), (after, _) = (
        nearest(s, v, _NEIGHBOURS + 1) for s, v in zip(spaces, (old, new), strict=True)
    )
    itself = cosines[:, :1] > 1 - 1e-5
    before = np.where(itself, before[:, 1:], before[:, :-1])
    after[~itself[:, 0], -1] = -1
    stayed = (before[:, :, None] == after[:, None, :]).any(axis=2) & new.any(axis=1, keepdims=True)
    return float(stayed.mean()) if stayed.size else 1.0
