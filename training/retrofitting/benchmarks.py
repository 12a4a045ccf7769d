"""The benchmark sets, split into what may be used to choose settings and what may not."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kerascomp.evaluation.benchmark_files import read_similarity
from kerascomp.evaluation.entailment import LabelledPairs, read_splits, score_entailment
from kerascomp.evaluation.similarity import Embed, embed_pairs, spearman
from kerascomp.vectors.table import unit

ENTAILMENT = {
    "Baroni": "baroni2012",
    "WBLESS": "wbless.tsv",
    "Kotlerman": "kotlerman2010",
    "Turney": "turney2014",
}


@dataclass(frozen=True)
class Benchmarks:
    similarity: dict[str, list[tuple[str, str, float]]]
    entailment: dict[
        str, tuple[LabelledPairs, LabelledPairs]
    ]  # "Baroni rnd" and so on, to training and test pairs

    @classmethod
    def read(cls, data: Path) -> Benchmarks:
        simlex, verbs, dev, test, men = (
            read_similarity(data / "similarity" / name)
            for name in (
                "SimLex-999.txt",
                "SimVerb-3500.txt",
                "SimVerb-500-dev.txt",
                "SimVerb-3000-test.txt",
                "men.csv",
            )
        )
        in_simlex = {frozenset(pair[:2]) for pair in simlex}
        similarity = {
            "SimLex": simlex,
            "SimVerb": test,
            "SimVerb-3500": verbs,
            "MEN": [pair for row, pair in enumerate(men) if row % 3],
            "dev SimVerb": [pair for pair in dev if frozenset(pair[:2]) not in in_simlex],
            "dev MEN": men[::3],
        }
        entailment = {
            f"{name} {split}": pairs
            for name, file in ENTAILMENT.items()
            for split, pairs in read_splits(data / "entailment" / file).items()
        }
        return cls(similarity, entailment)

    @property
    def similarity_words(self) -> list[str]:
        return _words(*self.similarity.values())

    @property
    def entailment_words(self) -> list[str]:
        return _words(*(part for split in self.entailment.values() for part in split))

    def excluded(self, setting: str) -> list[str]:
        """Return the words that a setting keeps out of training. Baroni and WBLESS draw on WordNet."""
        from_wordnet = [
            test for name, (_, test) in self.entailment.items() if name.startswith(("Baroni", "WBLESS"))
        ]
        return {
            "overlap": [],
            "disjoint": _words(self.similarity["SimLex"], self.similarity["SimVerb-3500"]),
            "unseen": _words(*from_wordnet),
        }[setting]

    def score_similarity(self, embed: Embed) -> dict[str, float]:
        scores = {}
        for name, pairs in self.similarity.items():
            first, second, ratings = embed_pairs(embed, pairs)
            scores[name] = float(spearman((unit(first) * unit(second)).sum(axis=1), ratings))
            scores[f"{name} coverage"] = len(ratings) / len(pairs)
        return scores

    def score_entailment(self, embed: Embed) -> dict[str, dict]:
        return {name: score_entailment(embed, *split) for name, split in self.entailment.items()}


def _words(*sets: Sequence[tuple]) -> list[str]:
    return sorted({word for pairs in sets for pair in pairs for word in pair[:2]})


def lookup(words: Sequence[str], vectors: np.ndarray) -> Embed:
    """Return a function that gives these words their vectors."""
    rows = {word: row for row, word in enumerate(words)}
    return lambda asked: vectors[[rows[word] for word in asked]]
