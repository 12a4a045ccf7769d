"""Vectors for unknown German compounds, against CharSplit and the mean of its two parts."""

from collections.abc import Callable
from functools import partial

import numpy as np
from compound_split.char_split import split_compound

from kerascomp.lexicon.readers.compound_list import read_compounds
from kerascomp.vectors.table import Table
from training.measuring import typical_cost
from training.speed.bench import Bench, Lines, Size, require, versus
from training.speed.serving import open_savedmodel
from training.withholding import well_formed

_WORDS = 4096
_BATCHES = {"small": 64, "large": 1024}


def measure(bench: Bench, size: Size) -> Lines:
    words, batch = real_compounds(bench, _WORDS), _BATCHES[size]
    table = bench.table("large")
    peer = partial(_split_and_average, table, dict(zip(table.words, table.rows.tolist(), strict=True)))
    theirs = typical_cost(partial(_in_batches, peer, words, batch))
    for name, make_embed in (
        ("Python", bench.cold_embed),
        ("SavedModel", lambda: open_savedmodel(bench.exported("large", "savedmodel"))),
    ):
        # This also brings the mapped weights into memory, where CharSplit's are.
        require(make_embed()(words).any(axis=1).mean() > 0.8, "whether the compounds have vectors")
        ours = typical_cost(partial(_in_batches, words=words, batch=batch), make_embed)
        work = f"{len(words):,} unknown compounds, {batch:,} at a time, {name}"
        yield versus(work, "CharSplit and averaging", ours, theirs, 2)


def real_compounds(bench: Bench, count: int) -> list[str]:
    """Words that the table lacks, each with one listed compound's modifier as written and another's head."""
    listed = well_formed(read_compounds(bench.data_file("compounds", "wikidata-de.tsv"), "utf-8"), "de")
    pairs = np.random.default_rng(0).integers(len(listed), size=(2 * count, 2))
    words = [listed[a].word[: -len(listed[a].head)] + listed[b].head.lower() for a, b in pairs]
    return bench.embedder.model.vocabulary.lacking(list(dict.fromkeys(words)))[:count]


def _in_batches(embed: Callable[[list[str]], np.ndarray], words: list[str], batch: int) -> None:
    for start in range(0, len(words), batch):
        embed(words[start : start + batch])


def _split_and_average(table: Table, rows: dict[str, int], words: list[str]) -> np.ndarray:
    splits = (split_compound(word)[0][1:] for word in words)
    parts = np.array([[rows.get(part, -1) for part in split] for split in splits])
    weights = (parts >= 0) / np.maximum((parts >= 0).sum(axis=1, keepdims=True), 1)
    return np.einsum("np,npd->nd", weights.astype(np.float32), table.take(parts))
