"""The data of the distilling benchmark, and the scores on it."""

import csv
import re
from pathlib import Path

import numpy as np

import kerascomp
from kerascomp.evaluation import retrieval
from kerascomp.evaluation.bm25 import bm25_scores
from kerascomp.evaluation.similarity import Embed, spearman
from kerascomp.search.catalogue import read_catalogue
from kerascomp.search.items import Items
from kerascomp.search.pairs import read_pairs
from kerascomp.vectors.table import unit
from training.search.systems import letter_grams

_NOTES = re.compile(r"\s*(\{.*?\}|\[.*?\]|\(.*?\)|<.*?>)")  # on grammar and usage, in the dictionary


def sts_score(embed: Embed, file: Path) -> float:
    """Return Spearman's ρ between the cosines of STS-B's sentence pairs and their ratings."""
    with file.open(encoding="utf-8", newline="") as lines:
        first, second, ratings = map(list, zip(*csv.reader(lines), strict=True))
    return float(spearman(np.vecdot(unit(embed(first)), unit(embed(second))), np.array(ratings, float)))


def dictionary_sentences(file: Path) -> list[str]:
    """Return the German example sentences of the Ding dictionary, which Debian has as trans-de-en."""
    lines = (line for line in file.read_text("utf-8").splitlines() if not line.startswith("#"))
    entries = (
        entry.strip() for line in lines for entry in re.split("[|;]", _NOTES.sub("", line.split("::")[0]))
    )
    return [e for e in entries if e[:1].isupper() and e.endswith((".", "?", "!")) and e.count(" ") >= 3]


class SearchSet:
    """A folder with catalogue.tsv and queries.tsv. Each method returns every query's reciprocal rank."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / "catalogue.tsv"
        self.catalogue = read_catalogue(self.file)
        self.items = Items.of(self.catalogue)
        self.expected = self.catalogue.expected(read_pairs(folder / "queries.tsv"))[0]

    def by_vectors(self, embed: Embed) -> list[float]:
        """Rank by text vectors alone, with an id as the mean of its names."""
        starts = self.items.starts
        means = unit(np.add.reduceat(unit(embed(list(self.items.texts))), starts[:-1]))
        cosines = unit(embed(list(self.expected))) @ means.T
        scores = (row.repeat(np.diff(starts)) for row in cosines)
        return _reciprocals(retrieval.ranks_by_score(scores, self.items, self.expected, tie_seed=0))

    def by_search(self, embedder: kerascomp.Embedder) -> list[float]:
        indexed = kerascomp.build_index(embedder, self.catalogue, learn=False)
        return _reciprocals(retrieval.ranks_by_search(indexed.searcher, self.expected))

    def by_letters(self) -> list[float]:
        scores = bm25_scores(letter_grams, list(self.items.texts), list(self.expected))
        return _reciprocals(retrieval.ranks_by_score(scores, self.items, self.expected, tie_seed=0))


def _reciprocals(ranks: retrieval.Ranks) -> list[float]:
    return [float(1 / found[0]) for found in ranks]
