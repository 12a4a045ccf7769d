"""Ranks an indexed catalogue's items by words, letters and text vectors."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kerascomp.errors import KerascompError
from kerascomp.io.rows import MAX_TEXT_LENGTH
from kerascomp.model.schema import Model
from kerascomp.runtime.inference import Inference
from kerascomp.runtime.texts import TextEncoder
from kerascomp.search.building import Blend, searchable
from kerascomp.search.clusters import EXACT_ITEMS, Clusters
from kerascomp.search.compounds import KnownSplits
from kerascomp.search.corpus import caseless
from kerascomp.search.items import Items, Strings, section
from kerascomp.search.postings import Postings
from kerascomp.search.reading import QueryWord, Reader, Terms
from kerascomp.search.spelling import CatalogueSpeller

PAIR_WEIGHT = 0.3  # of two neighbouring words that stand together in a text too
_CANDIDATES = 300  # the best items by keywords, whose vectors are compared too
_BATCH = 256  # queries whose new words are looked up together


class Hit(NamedTuple):
    """An item that a query found. `text` is the item's name that matched best."""

    id: str
    text: str
    score: float


class Evidence(NamedTuple):
    """A query's candidates, and their scores by words, letters and vectors."""

    items: np.ndarray  # their numbers, ascending
    parts: np.ndarray  # float32 [3, candidates], in the order of `Blend`
    by_text: np.ndarray  # every text's score by words

    def ranked(self, blend: Sequence[float], k: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the places and scores of the k best candidates. Of equal ones, the first wins."""
        scores = np.array(blend, np.float32) @ self.parts
        floor = np.partition(scores, -k)[-k] if k < len(scores) else -np.inf
        places = np.flatnonzero((scores >= floor) & (scores != 0))
        places = places[np.argsort(-scores[places], kind="stable")[:k]]
        return places, scores[places]


class Searcher:
    """Answers queries from a model's index. Several threads may use it at once.

    Args:
        model: An indexed model. If it has changed since, its catalogue is embedded again in memory.
        inference: The model's word lookup, to share its cache.
    """

    def __init__(self, model: Model, inference: Inference | None = None) -> None:
        if not model.index:
            raise KerascompError("this model has no catalogue to search; add one with `kerascomp index`")
        inference, model = caseless(model, inference), searchable(model)
        assert model.index
        config, arrays = model.index.config, model.index.arrays
        self.blend, self.stemmer = Blend(**config["blend"]), config["stemmer"]
        self.items = Items.stored(arrays)
        self.encoder = TextEncoder(inference, model.pooling)
        self._words, self._letters = (Postings(**section(name, arrays)) for name in ("words", "letters"))
        self._clusters = Clusters(**section("vectors", arrays))
        speller = CatalogueSpeller(Strings(**section("spelling", arrays)))
        splits = KnownSplits(**section("splits", arrays))
        self.reader = Reader(
            inference, self.encoder, self.stemmer, self._words, self._letters, speller, splits
        )

    def search(self, queries: Sequence[str], k: int) -> Iterator[list[Hit]]:
        """Yield each query's k best items, best first. A query without words has none."""
        if k < 1:
            raise KerascompError(f"k must be at least 1, not {k}")
        return (self.hits(self.evidence(readings, k), k) for readings in self.read(queries))

    def read(self, queries: Sequence[str]) -> Iterator[list[QueryWord]]:
        """Yield each query's words."""
        if (longest := max(map(len, queries), default=0)) > MAX_TEXT_LENGTH:
            raise KerascompError(f"a query has {longest:,} characters; the limit is {MAX_TEXT_LENGTH:,}")
        for start in range(0, len(queries), _BATCH):
            yield from self.reader.read(queries[start : start + _BATCH])

    def evidence(self, readings: list[QueryWord], k: int) -> Evidence:
        """Score the items that are best by keywords or near by vector; in a small catalogue, all items."""
        counts, size = Counter(readings), len(self.items)
        by_text = self._words.scores(
            _merged([*(reading.words for reading in counts), Terms(self._pairs(readings), 0)]),
            len(self.items.texts),
        )
        words = by_text if len(by_text) == size else np.maximum.reduceat(by_text, self.items.starts[:-1])
        letters = self._letters.scores(_merged(reading.letters for reading in counts), size)
        vector = self._vector(counts)
        if size <= EXACT_ITEMS or k > _CANDIDATES * 4:
            items = np.arange(size)
        else:
            near = self._clusters.near(vector) if vector.any() else np.zeros(0, int)
            items = np.sort(np.concatenate([_best(words + letters, max(k, _CANDIDATES)), near]))
            items = items[np.diff(items, prepend=-1) > 0]  # several times as fast as np.unique
        return Evidence(
            items, np.array([words[items], letters[items], self._clusters.cosines(vector, items)]), by_text
        )

    def hits(self, evidence: Evidence, k: int) -> list[Hit]:
        """Return the k best candidates."""
        places, scores = evidence.ranked(self.blend, k)
        items = evidence.items[places]
        spans = zip(self.items.starts[items].tolist(), self.items.starts[items + 1].tolist(), strict=True)
        texts = [
            start + int(evidence.by_text[start:end].argmax()) if end > start + 1 else start
            for start, end in spans
        ]
        names = self.items.texts.take(np.array(texts, int))
        return list(map(Hit, self.items.ids.take(items), names, scores.astype(float).round(6).tolist()))

    def _pairs(self, readings: list[QueryWord]) -> dict[int, float]:
        """Return the weights of neighbouring words that the catalogue has side by side or written as one."""
        if len(readings) < 2:
            return {}
        stems, hashes, shifts = np.array([reading.hashes for reading in readings], np.int64).T
        numbers = self._words.find(hashes[:-1] + shifts[:-1] * stems[1:]).tolist()
        return {
            number: PAIR_WEIGHT * min(left.weight, right.weight) * float(self._words.idf[number])
            for number, (left, right) in zip(numbers, pairwise(readings), strict=True)
            if number >= 0
        }

    def _vector(self, counts: Counter[QueryWord]) -> np.ndarray:
        vectors = np.array([reading.vector for reading in counts], np.float32)
        weights = np.array([reading.vector_weight for reading in counts], np.float32)
        shares = (1 + np.log(np.array(list(counts.values()), np.float32))) * weights
        return self.encoder.finish(shares @ vectors.reshape(-1, self._clusters.codes.shape[1]))


def _merged(words: Iterable[Terms]) -> dict[int, float]:
    """Join the words' terms, each once, scaled so that a full match scores about 1."""
    merged: dict[int, float] = {}
    total = 0.0
    for weights, own_total in words:
        total += own_total
        for term, weight in weights.items():
            if term in merged:
                total -= min(weight, merged[term], own_total)
                weight = max(weight, merged[term])
            merged[term] = weight
    total = max(total, max(merged.values(), default=0))
    return {term: weight / total for term, weight in merged.items()}


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the `count` highest positive scores, without partitioning all of them."""
    columns = scores[: len(scores) // 16 * 16].reshape(16, -1).max(0)
    floor = np.partition(columns, -count)[-count] if count < len(columns) else 0
    places = np.flatnonzero(scores >= floor if floor > 0 else scores > 0)
    return places[np.argsort(-scores[places], kind="stable")[:count]]
