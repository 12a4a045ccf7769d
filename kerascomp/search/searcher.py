"""Ranks an indexed catalogue's items by words, letters and text vectors."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from kerascomp.arguments import as_count
from kerascomp.errors import KerascompError
from kerascomp.io.rows import MAX_TEXT_LENGTH
from kerascomp.model.schema import Model, Step
from kerascomp.runtime.inference import Inference
from kerascomp.runtime.texts import TextEncoder
from kerascomp.search import confidence
from kerascomp.search.arrays import from_arrays
from kerascomp.search.building import Blend, searchable
from kerascomp.search.clusters import Clusters
from kerascomp.search.compounds import KnownSplits
from kerascomp.search.corpus import caseless
from kerascomp.search.corrections import Corrections, TextIndex, text_hash
from kerascomp.search.fields import Conditions, Where
from kerascomp.search.items import Items
from kerascomp.search.postings import Postings
from kerascomp.search.ranking import Evidence, Pin, Ranking
from kerascomp.search.reading import Query, Reader, Terms
from kerascomp.search.spelling import CatalogueSpeller

BATCH = 256  # queries whose new words are looked up together
_CANDIDATES = 300  # the best items by keywords, whose vectors are compared too
_CACHED_FILTERS = 32  # each holds up to 5 MB of vectors


class _Triple(NamedTuple):
    id: str
    text: str
    score: float


class Hit(_Triple):
    """An item that a query found. It is the tuple (id, text, score), with further attributes.

    Attributes:
        id: The item's id.
        text: The name of the item that matched best.
        score: Orders one query's hits.
        confidence: The probability that the hit is right.
        name: The item's first name.
        fields: The item's stored columns.
    """

    confidence: float
    name: str
    fields: dict[str, str]

    def as_dict(self) -> dict[str, Any]:
        """Return all attributes, as `search --json` prints them."""
        return self._asdict() | vars(self)


class Searcher:
    """Answers queries from a model's index. Several threads may use it at once.

    Args:
        inference: Answers words whatever their case.
        pooling: The step that the index was built with.
        index: As `Builder.index` returns it.
    """

    def __init__(self, inference: Inference, pooling: Step | None, index: Step) -> None:
        config, arrays = index.config, index.arrays
        self.blend, self.stemmer = Blend(**config["blend"]), config["stemmer"]
        self.calibration = config["calibration"] or confidence.DEFAULT
        self.items, self.corrections = Items.stored(arrays), Corrections.stored(arrays)
        self.encoder = TextEncoder(inference, pooling)
        self._words: Postings = from_arrays(Postings, "words", arrays)
        self._letters: Postings = from_arrays(Postings, "letters", arrays)
        self._clusters: Clusters = from_arrays(Clusters, "vectors", arrays)
        self._names: TextIndex = from_arrays(TextIndex, "names", arrays)
        self._item_words: confidence.ItemWords = from_arrays(confidence.ItemWords, "item_words", arrays)
        self._has_single_names = len(self.items.texts) == len(self.items)
        speller = from_arrays(CatalogueSpeller, "spelling", arrays)
        splits = from_arrays(KnownSplits, "splits", arrays)
        self.reader = Reader(
            inference, self.encoder, self.stemmer, self._words, self._letters, speller, splits
        )
        clusters, fields = self._clusters, self.items.fields
        self._within = lru_cache(_CACHED_FILTERS)(lambda wanted: clusters.within(fields.passing(wanted)))

    @classmethod
    def of(cls, model: Model, inference: Inference) -> Searcher:
        """Open a model's index, or build a stale one again in memory. `inference` shares its cache."""
        ready = searchable(model)
        assert ready.index
        return cls(caseless(model, inference), ready.pooling, ready.index)

    def search(
        self, queries: Sequence[str], k: int, where: Where | None = None, min_confidence: float = 0
    ) -> Iterator[list[Hit]]:
        """Yield each query's k best items, best first, as `Embedder.search` describes."""
        k, conditions = as_count(k, "k"), self.items.fields.conditions(where)
        confidence.check_threshold(min_confidence)
        return (self.hits(self.rank(query, k, conditions), k, min_confidence) for query in self.read(queries))

    def read(self, queries: Sequence[str]) -> Iterator[Query]:
        """Yield each query's words and terms."""
        if (longest := max(map(len, queries), default=0)) > MAX_TEXT_LENGTH:
            raise KerascompError(f"a query has {longest:,} characters; the limit is {MAX_TEXT_LENGTH:,}")
        for start in range(0, len(queries), BATCH):
            yield from self.reader.read(queries[start : start + BATCH])

    def rank(self, query: Query, k: int, conditions: Conditions = ()) -> Ranking:
        """Return at least the k best of the items that meet the conditions, where so many match at all."""
        return self.evidence(query, k, conditions).ranked(self.blend, k)

    def evidence(self, query: Query, k: int, conditions: Conditions = ()) -> Evidence:
        """Score the items that are best by keywords or near by vector; where they are few, all of them."""
        distinct, starts = dict.fromkeys(query.words), self.items.starts
        by_text = self._words.scores(
            *_merged([*(word.words for word in distinct), query.phrases]), starts[-1]
        )
        words = by_text.copy() if self._has_single_names else np.maximum.reduceat(by_text, starts[:-1])
        letters = self._letters.scores(*_merged([word.letters for word in distinct]), len(words))
        clusters = self._within(conditions) if conditions else self._clusters
        items, pins = clusters.members, self._pins(query, by_text)
        if conditions and pins:
            pins = {item: pins[item] for item in np.intersect1d([*pins], items).tolist()}
        if not clusters.is_exact:
            if k <= _CANDIDATES * 4:
                keywords, count = words + letters, max(k, _CANDIDATES)
                best = items[_best(keywords[items], count)] if conditions else _best(keywords, count)
                near = clusters.near(query.vector) if query.vector.any() else items[:0]
                items = np.concatenate([best, near, np.array([*pins], int)])
            items = np.sort(items)  # and then without repeats, several times as fast as np.unique
            items = np.concatenate([items[:1], items[1:][items[1:] != items[:-1]]])
        if len(items) < len(words):
            words, letters = words.take(items), letters.take(items)
        parts = np.array([words, letters, clusters.similarities(query.vector, items)])
        return Evidence(query, items, parts, by_text, pins)

    def hits(self, ranking: Ranking, k: int, min_confidence: float = 0) -> list[Hit]:
        """Return the first k of a ranking, as far as they are confident enough."""
        if not len(ranking.items):
            return []
        items, pins = ranking.items[: max(k, 2)], ranking.evidence.pins
        texts = self._best_names(ranking.evidence, items)
        names = texts if self._has_single_names else self.items.texts.take(self.items.starts[items])
        if most := max(pins.values(), default=Pin()).clicks:
            sure = [
                round(confidence.CORRECTED * pins.get(item, Pin()).clicks / most, 4)
                for item in items.tolist()
            ]
        else:
            sure = confidence.confidences(self.calibration, self.signs(ranking, texts), ranking.scores, k)
        triples = zip(self.items.ids.take(items[:k]), texts, ranking.scores.round(6).tolist(), strict=False)
        hits = []
        for triple, probability, name, fields in zip(
            triples, sure, names, self.items.fields.take(items), strict=False
        ):
            if probability >= min_confidence:
                hits.append(hit := tuple.__new__(Hit, triple))  # twice as fast as Hit(*triple)
                hit.confidence, hit.name, hit.fields = probability, name, fields
        return hits

    def signs(self, ranking: Ranking, names: Sequence[str] = ()) -> confidence.Signs:
        """Return what the confidence in a ranking's first hit rests on. `names` are the hits', if known."""
        query, items = ranking.evidence.query, ranking.items[: confidence.RIVALS]
        return confidence.signs(
            query,
            (names or self._best_names(ranking.evidence, items[:2]))[:2],
            ranking.scores[: confidence.RIVALS].tolist(),
            self._clusters.likeness(items),
            self._item_words.nearest(items[0], query.directions),
        )

    def _pins(self, query: Query, by_text: np.ndarray) -> dict[int, Pin]:
        """Return the items that must come first, and make the query their best name in `by_text`."""
        key, pins = text_hash(query.searched), dict[int, Pin]()
        for text in self._names.find(key) if query.searched else ():
            item = int(self.items.starts.searchsorted(np.int32(text), "right")) - 1
            pin = Pin(exactness=1 + (self.items.texts[text] == query.typed.strip()))
            if pin > pins.get(item, Pin()):
                by_text[self.items.starts[item] : text], by_text[text], pins[item] = 0, np.inf, pin
        for place in self.corrections.queries.find(key) if len(self.corrections.clicks) else ():
            if (item := self.items.numbers.get(self.corrections.ids[place], -1)) >= 0:
                pins[item] = pins.get(item, Pin())._replace(clicks=int(self.corrections.clicks[place]))
        return pins

    def _best_names(self, evidence: Evidence, items: np.ndarray) -> list[str]:
        """Return each item's name that matches best."""
        if self._has_single_names:
            return self.items.texts.take(items)
        spans = zip(self.items.starts[items].tolist(), self.items.starts[1:][items].tolist(), strict=True)
        return self.items.texts.take(
            np.array([start + evidence.by_text[start:end].argmax() for start, end in spans])
        )


def _merged(words: list[Terms]) -> Terms:
    """Join the words' terms, each once, with the total of a full match."""
    merged: dict[int, float] = {}
    total = 0.0
    for weights, own_total in words:
        total += own_total
        if merged.keys().isdisjoint(weights):
            merged |= weights
            continue
        shared = {term: merged[term] for term in weights if term in merged}
        merged |= weights
        for term, earlier in shared.items():
            total -= min(weights[term], earlier, own_total)
            merged[term] = max(weights[term], earlier)
    return Terms(merged, max(total, max(merged.values(), default=0)))


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the `count` highest positive scores, without partitioning all of them."""
    columns = scores[: len(scores) // 16 * 16].reshape(16, -1).max(0)
    floor = np.partition(columns, -count)[-count] if count < len(columns) else 0
    places = np.flatnonzero(scores >= floor if floor > 0 else scores > 0)
    return places[np.argsort(-scores[places], kind="stable")[:count]]
