"""What a retrofitter did, for the log and the report."""

from dataclasses import replace
from typing import Any

import numpy as np

from kerascomp.errors import log
from kerascomp.evaluation.displacement import common_words, displaced_share
from kerascomp.layers.retrofit.retrofitter import Retrofitter
from kerascomp.learning.exclusion import Excluded
from kerascomp.learning.retrofit.entries import Entries
from kerascomp.learning.retrofit.graph import listed
from kerascomp.learning.retrofit.methods.sweeps import cosines
from kerascomp.learning.retrofit.spaces import retrofit_vectors
from kerascomp.learning.retrofit.task import Task
from kerascomp.model.schema import Model
from kerascomp.vectors.neighbours import table_neighbours
from kerascomp.vectors.table import Table, unit
from kerascomp.vectors.vocabulary import Vocabulary

DISPLACED = "frequent words, share displaced"
_MOST_PAIRS, _EXAMPLES, _EXAMPLES_AMONG = 2000, 10, 5000


def count_data(
    names: str, task: Task, entries: Entries, excluded: Excluded, doubts: np.ndarray | None = None
) -> dict[str, Any]:
    """Log and return what the lexicons with these names give to train on, less any zero counts."""
    counts = {
        "known words": len(entries.rows),
        "composed words": len(entries.composed),
        "synonym pairs": len(listed(task.graph.pairs["attract"])),
        "antonym pairs": len(listed(task.graph.pairs["repel"])),
        "hierarchy pairs": task.graph.pairs["hierarchy"].nnz,
        "excluded rows": excluded.rows.sum(),
        "words whose usual sense is lacking": 0 if doubts is None else np.sum(doubts == 1),
    }
    counts = {name: int(count) for name, count in counts.items() if count}
    log.info("Retrofitting to %s: %s", names, ", ".join(f"{n:,} {name}" for name, n in counts.items()))
    return {"lexicons": names} | counts


def summarise(
    model: Model, task: Task, entries: Entries, layer: Retrofitter, vectors: np.ndarray
) -> dict[str, Any]:
    """Log and return a step's `scores`, `histograms` and `examples`.

    `model` is the one before the step, and `vectors` are its table's rows after the step's `layer`.
    """
    before, vocabulary = model.final_table, model.vocabulary
    after, keys = replace(before, vectors=vectors), [vocabulary.fold(word) for word in entries.composed]
    composed = retrofit_vectors([layer], entries.vectors[len(entries.rows) :], entries.rows[:0], keys)
    moved = unit(np.concatenate([vectors[entries.rows], composed]))
    scores: dict[str, dict[str, float]] = {"before": {}, "after": {}}
    histograms: dict[str, dict[str, list[float]]] = {}
    for name, kind in ("synonyms", "attract"), ("antonyms", "repel"):
        is_held_out = task.held_out[kind].nnz > 0
        pairs = task.random.permutation(
            listed(task.held_out[kind] if is_held_out else task.graph.pairs[kind])
        )
        if len(pairs):
            label = f"held-out {name}" if is_held_out else f"listed {name} (not held out)"
            histograms[name] = {}
            for moment, units in ("before", entries.vectors), ("after", moved):
                values = cosines(units, pairs[:_MOST_PAIRS])
                histograms[name][moment] = values.astype(float).round(3).tolist()
                scores[moment][f"{label}, mean cosine"] = float(values.mean())
    if len(histograms) == 2:
        for moment, row in scores.items():
            synonyms, antonyms = histograms["synonyms"][moment], histograms["antonyms"][moment]
            row["synonyms above antonyms (AUC)"] = (
                float(np.sign(np.subtract.outer(synonyms, antonyms)).mean() + 1) / 2
            )
    common = common_words(before)
    words, rows = [before.words[index] for index in common], before.rows[common]
    if (share := displaced_share(words, before.take(rows), after.take(rows))) is not None:
        scores["before"][DISPLACED], scores["after"][DISPLACED] = 0.0, share
    for name in scores["after"]:
        log.info("  %-46s %6.3f -> %6.3f", name, scores["before"][name], scores["after"][name])

    examples = _moved_most(entries, moved, before, after, vocabulary)
    log.info("Moved most, with their nearest words before and after:")
    for example in examples:
        log.info("  %s: %s -> %s", example["word"], *(", ".join(example[m][:3]) for m in ("before", "after")))
    return {"scores": scores, "histograms": histograms, "examples": examples}


def _moved_most(
    entries: Entries, moved: np.ndarray, before: Table, after: Table, vocabulary: Vocabulary
) -> list[dict[str, Any]]:
    """Return the frequent entries that moved most, with their nearest words before and after."""
    kept = np.einsum("ij,ij->i", entries.vectors, moved)[:_EXAMPLES_AMONG]
    chosen = np.argsort(kept)[:_EXAMPLES]
    words = [entries.names[entry] for entry in chosen]

    def neighbours(table: Table, vectors: np.ndarray) -> list[list[str]]:
        nearby = table_neighbours(table, vocabulary, words, vectors[chosen], 5)
        return [[word for word, _ in found] for found in nearby]

    found = zip(words, neighbours(before, entries.vectors), neighbours(after, moved), strict=True)
    return [{"word": word, "before": was, "after": now} for word, was, now in found]
