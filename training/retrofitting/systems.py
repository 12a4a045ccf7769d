"""Training one system and scoring it at every strength."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from kerascomp.evaluation.displacement import common_words, displaced_share
from kerascomp.evaluation.lear import score_lear_m
from kerascomp.evaluation.similarity import Embed
from kerascomp.layers.retrofit.retrofitter import Retrofitter
from kerascomp.learning.retrofit.job import train
from kerascomp.learning.retrofit.preparation import Prepared
from kerascomp.learning.retrofit.settings import Method, configure
from kerascomp.learning.retrofit.spaces import retrofit_vectors
from kerascomp.model.schema import Model
from training.retrofitting.benchmarks import Benchmarks, lookup

STRENGTHS = [step / 10 for step in range(11)]
# A system's name, with its method and the settings that differ from the defaults.
SYSTEMS: dict[str, tuple[str, dict[str, Any]]] = {
    "contrastive": ("contrastive", {}),
    "triplet": ("triplet", {}),
    "triplet-sim": ("triplet", {"rules": "similarity"}),
    "triplet-type": ("triplet", {"rules": "type"}),
    **{
        name: (name, {})
        for name in ("faruqui", "counterfit", "attract-repel", "lear", "explretrofit", "auxgan")
    },
}


def method_of(name: str) -> Method:
    """Return a system's method with its settings."""
    return configure(*SYSTEMS[name])


def run_system(name: str, prepared: Prepared, benchmarks: Benchmarks, curve: bool) -> dict[str, Any]:
    """Train a system and score it. Only the words that scoring needs go through the trained layer.

    Args:
        name: One of `SYSTEMS`.
        prepared: Its task.
        benchmarks: The sets to score on.
        curve: Whether to score similarity at every tenth of strength, and not only at the default.
    """
    method, model, start = method_of(name), prepared.model, time.process_time()
    # A fresh task has fresh random numbers, so a result does not depend on what ran before it.
    targets = prepared.targets(train(method, replace(prepared.task)), method.strength)
    result: dict[str, Any] = {"strength": method.strength, "cpu_seconds": round(time.process_time() - start)}
    common = [model.table.words[index] for index in common_words(model.table)]

    def embedding(layer: Retrofitter, words: list[str], map_alone: bool = False) -> Embed:
        vectors, rows = _original(model, words)
        moved = layer.transform(vectors).numpy() if map_alone else retrofit_vectors([layer], vectors, rows)
        return lookup(words, moved)

    def similarity(layer: Retrofitter, map_alone: bool = False) -> dict[str, Any]:
        scores = benchmarks.score_similarity(embedding(layer, benchmarks.similarity_words, map_alone))
        if layer.strength != method.strength:
            return scores
        after = embedding(layer, common, map_alone)(common)
        return scores | {"displaced": displaced_share(common, _original(model, common)[0], after)}

    result["similarity"] = {}
    for strength in sorted({*STRENGTHS, method.strength} if curve else {method.strength}):
        layer = targets.layer(strength)
        result["similarity"][str(strength)] = similarity(layer)
        if strength != method.strength:
            continue
        embed = embedding(layer, benchmarks.entailment_words)
        result["entailment"] = benchmarks.score_entailment(embed)
        if name == "lear":
            result["lear-m"] = {
                key: score_lear_m(embed, *split) for key, split in benchmarks.entailment.items()
            }
        if name == "contrastive":
            result["map"] = similarity(layer, map_alone=True)
    return result


def run_untouched(model: Model, benchmarks: Benchmarks) -> dict[str, Any]:
    words = benchmarks.similarity_words + benchmarks.entailment_words
    embed = lookup(words, _original(model, words)[0])
    similarity = {"0.0": benchmarks.score_similarity(embed) | {"displaced": 0.0}}
    return {"strength": 0.0, "similarity": similarity, "entailment": benchmarks.score_entailment(embed)}


def _original(model: Model, words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the words' vectors, with zeros for those that the table lacks, and their rows."""
    indices = model.vocabulary.find(words)
    rows = model.table.rows[indices]
    return model.final_table.take(rows) * (indices >= 0)[:, None], rows
