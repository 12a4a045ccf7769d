"""Ranks an indexed catalogue's items by words, letters and text vectors."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from kerascomp.arguments import as_count
from kerascomp.errors import KerascompError
from kerascomp.io.rows import MAX_TEXT_LENGTH
from kerascomp.model.schema import Model
from kerascomp.runtime.inference import Inference
from kerascomp.runtime.texts import TextEncoder
from kerascomp.search import confidence
from kerascomp.search.arrays import section
from kerascomp.search.building import Blend, searchable
from kerascomp.search.clusters import Clusters
from kerascomp.search.compounds import KnownSplits
from kerascomp.search.corpus import caseless
from kerascomp.search.corrections import Corrections, TextIndex, text_hash
from kerascomp.search.fields import Conditions, Where
from kerascomp.search.items import Items
from kerascomp.search.postings import Postings
from kerascomp.search.reading import Query, Reader, Terms
from kerascomp.search.spelling import CatalogueSpeller
from kerascomp.search.terms import searched_text

BATCH = 256  # queries whose new words are looked up together
_CANDIDATES = 300  # the best items by keywords, whose vectors are compared too
_MARGIN = 0.001  # by which an item that must come first is lifted over the next, to show in three digits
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


class Evidence(NamedTuple):
    """A query's candidates, and their scores by words, letters and vectors."""

    items: np.ndarray  # their numbers, ascending
    parts: np.ndarray  # float32 [3, candidates], in the order of `Blend`
    by_text: np.ndarray  # every text's score by words
    named: dict[int, int]  # the candidates that have the query as a name, each with that name's number
    clicks: dict[int, int]  # the candidates that the user's pairs name for the query

    def among(self, kept: np.ndarray) -> "Evidence":
        """Return the evidence for the candidates that a mask keeps, without corrections."""
        items = self.items[kept]
        named = {item: text for item, text in self.named.items() if item in items}
        return Evidence(items, self.parts[:, kept], self.by_text, named, {})


class Ranking(NamedTuple):
    """A query's best candidates, best first."""

    query: Query
    evidence: Evidence
    items: np.ndarray
    parts: np.ndarray
    scores: np.ndarray


class Searcher:
    """Answers queries from a model's index. Several threads may use it at once.

    Args:
        model: An indexed model. If its index is stale, that is built again in memory.
        inference: The model's word lookup, to share its cache.
    """

    def __init__(self, model: Model, inference: Inference | None = None) -> None:
        if not model.index:
            raise KerascompError("this model has no catalogue to search; add one with `kerascomp index`")
        inference, model = caseless(model, inference), searchable(model)
        assert model.index
        config, arrays = model.index.config, model.index.arrays
        self.blend, self.stemmer = Blend(**config["blend"]), config["stemmer"]
        self.calibration = config["calibration"] or confidence.DEFAULT
        self.items, self._corrections = Items.stored(arrays), Corrections.stored(arrays)
        self.encoder = TextEncoder(inference, model.pooling)
        self._words, self._letters = (Postings(**section(name, arrays)) for name in ("words", "letters"))
        self._clusters, self._names = (
            Clusters(**section("vectors", arrays)),
            TextIndex(**section("names", arrays)),
        )
        speller, splits = (
            CatalogueSpeller.stored(section("spelling", arrays)),
            KnownSplits(**section("splits", arrays)),
        )
        self._item_words = confidence.ItemWords(**section("item_words", arrays))
        self.reader = Reader(
            inference, self.encoder, self.stemmer, self._words, self._letters, speller, splits
        )
        clusters, fields = self._clusters, self.items.fields
        self._within = lru_cache(_CACHED_FILTERS)(lambda wanted: clusters.within(fields.passing(wanted)))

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
        return self.ranking(query, self.evidence(query, k, conditions), k, self.blend)

    def evidence(self, query: Query, k: int, conditions: Conditions = ()) -> Evidence:
        """Score the items that are best by keywords or near by vector; where they are few, all of them."""
        distinct, size = dict.fromkeys(query.words), len(self.items)
        terms = _merged([*(word.words for word in distinct), query.phrases])
        by_text = self._words.scores(terms, len(self.items.texts))
        words = by_text if len(by_text) == size else np.maximum.reduceat(by_text, self.items.starts[:-1])
        letters = self._letters.scores(_merged(word.letters for word in distinct), size)
        vector, clusters = query.vector, self._within(conditions) if conditions else self._clusters
        named, clicks = self._pinned(query, clusters.members if conditions else None)
        if clusters.is_exact or k > _CANDIDATES * 4:
            items = clusters.members if clusters.is_exact else np.sort(clusters.members)
        else:
            allowed = clusters.members if conditions else slice(None)
            best = _best((words + letters)[allowed], max(k, _CANDIDATES))
            found = [clusters.members[best] if conditions else best, np.array([*named, *clicks], int)]
            items = np.sort(np.concatenate([*found, clusters.near(vector)] if vector.any() else found))
            items = items[np.diff(items, prepend=-1) > 0]  # several times as fast as np.unique
        parts = np.array([words.take(items), letters.take(items), clusters.similarities(vector, items)])
        return Evidence(items, parts, by_text, named, clicks)

    def ranking(self, query: Query, evidence: Evidence, k: int, blend: Blend) -> Ranking:
        """Order the candidates: corrections by their clicks, exact names, the rest. Ties keep their order."""
        scores, count = np.array(blend, np.float32) @ evidence.parts, max(k, confidence.RIVALS)
        if evidence.named or evidence.clicks:
            self._lift(query, evidence, scores)
        floor = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
        places = np.flatnonzero((scores >= floor) & (scores != 0) if floor <= 0 else scores >= floor)
        places = places[np.argsort(-scores[places], kind="stable")[:count]]
        return Ranking(query, evidence, evidence.items[places], evidence.parts[:, places], scores[places])

    def hits(self, ranking: Ranking, k: int, min_confidence: float = 0) -> list[Hit]:
        """Return the first k of a ranking, as far as they are confident enough."""
        if not len(ranking.items):
            return []
        items, scores = ranking.items[:k], ranking.scores[:k].astype(float)
        numbers = self._best_names(ranking.evidence, items)
        texts = self.items.texts.take(numbers)
        names = texts if numbers is items else self.items.texts.take(self.items.starts[items])
        if clicks := ranking.evidence.clicks:
            shares = np.array([clicks.get(item, 0) for item in items.tolist()]) / max(clicks.values())
            sure = confidence.CORRECTED * shares
        else:
            sure = confidence.confidences(
                self.calibration, self.signs(ranking, texts), ranking.scores.astype(float)
            )[:k]
        hits = list(map(Hit, self.items.ids.take(items), texts, scores.round(6).tolist()))
        for hit, probability, name, fields in zip(
            hits, sure.round(4).tolist(), names, self.items.fields.take(items), strict=True
        ):
            hit.confidence, hit.name, hit.fields = probability, name, fields
        return [hit for hit in hits if hit.confidence >= min_confidence] if min_confidence else hits

    def signs(self, ranking: Ranking, names: Sequence[str] = ()) -> confidence.Signs:
        """Return what the confidence in a ranking's first hit rests on. `names` are the hits', if known."""
        query, items = ranking.query, ranking.items[: confidence.RIVALS]
        if len(names) < len(items[:2]):
            names = self.items.texts.take(self._best_names(ranking.evidence, items[:2]))
        weights = query.weights / query.weights.max(initial=1e-6)
        return confidence.signs(
            query.searched,
            [searched_text(name) for name in names[:2]],
            ranking.scores[: confidence.RIVALS],
            self._clusters.likeness(items),
            [self._item_words.unexplained(item, query.directions, weights) for item in items[:2].tolist()],
            len(query.words),
            float((query.directions @ query.vector).max(initial=0)),
        )

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each id's item."""
        return {id_: number for number, id_ in enumerate(self.items.ids)}

    def _pinned(self, query: Query, allowed: np.ndarray | None) -> tuple[dict[int, int], dict[int, int]]:
        """Return the `named` and `clicks` of a query's evidence."""
        key, named, clicks = text_hash(query.searched), dict[int, int](), dict[int, int]()
        if query.searched and (texts := self._names.find(key)):
            for item, text in zip(
                (self.items.starts.searchsorted(texts, "right") - 1).tolist(), texts, strict=True
            ):
                if item not in named or self.items.texts[text] == query.typed.strip():
                    named[item] = text
        for place in self._corrections.queries.find(key) if len(self._corrections.clicks) else ():
            if (item := self.numbers.get(self._corrections.ids[place], -1)) >= 0:
                clicks[item] = int(self._corrections.clicks[place])
        if allowed is not None and (named or clicks):
            passing = set(np.intersect1d([*named, *clicks], allowed).tolist())
            named, clicks = (
                {item: each[item] for item in each if item in passing} for each in (named, clicks)
            )
        return named, clicks

    def _lift(self, query: Query, evidence: Evidence, scores: np.ndarray) -> None:
        """Raise, in place, the scores of the items that must come first, each group just over the next."""
        groups: dict[tuple[int, int], list[int]] = {}
        for item in evidence.named | evidence.clicks:
            # Of `US` and `us`, the one that is spelled as typed comes first.
            exactness = item in evidence.named and 1 + (
                self.items.texts[evidence.named[item]] == query.typed.strip()
            )
            groups.setdefault((evidence.clicks.get(item, 0), exactness), []).append(item)
        ascending = [evidence.items.searchsorted(groups[key]) for key in sorted(groups)]
        own = [scores[places] for places in ascending]
        scores[np.concatenate(ascending)] = 0
        for places, values in zip(ascending, own, strict=True):
            scores[places] = values + max(scores.max() + _MARGIN - values.min(), 0)

    def _best_names(self, evidence: Evidence, items: np.ndarray) -> np.ndarray:
        """Return the number of each item's name that matches best."""
        if len(self.items.texts) == len(self.items):
            return items
        starts, named, by_text = self.items.starts, evidence.named, evidence.by_text
        spans = zip(items.tolist(), starts[items].tolist(), starts[items + 1].tolist(), strict=True)
        return np.array(
            [
                named[item] if item in named else start + by_text[start:end].argmax()
                for item, start, end in spans
            ]
        )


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
