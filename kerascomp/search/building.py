"""Builds a model's index step, and builds it again when the model's vectors have changed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import Stemmer

from kerascomp.errors import log
from kerascomp.model import pooling as poolings
from kerascomp.model.identity import fingerprint
from kerascomp.model.schema import Model, Step
from kerascomp.runtime.inference import Inference
from kerascomp.runtime.texts import TextEncoder, TextWords
from kerascomp.search.clusters import Clusters
from kerascomp.search.compounds import KnownSplits, look_up_many
from kerascomp.search.corpus import Corpus, caseless, grouping
from kerascomp.search.items import Items, prefixed
from kerascomp.search.keywords import letter_postings, word_postings
from kerascomp.search.postings import idf
from kerascomp.search.spelling import CatalogueSpeller
from kerascomp.search.stemming import choose_stemmer
from kerascomp.search.terms import WordTerms
from kerascomp.vectors.quantised import to_int8

_RULES = 3  # raise it whenever the same model and catalogue give another index
_BLOCK = 16_384  # texts that are embedded at a time


class Blend(NamedTuple):
    """How much each kind of evidence counts in a hit's score."""

    words: float = 0.3
    letters: float = 0.3
    vectors: float = 0.4


@dataclass(frozen=True, eq=False)
class Builder:
    """Indexes one catalogue for one model, under any pooling step. What they share is computed once.

    Attributes:
        inference: Answers words whatever their case; see `caseless`.
        plain: The model's pooling step, without factors or a map.
        items: The catalogue.
        stemmer: The name of a Snowball stemmer, or None.
    """

    inference: Inference
    plain: Step
    items: Items
    stemmer: str | None

    @classmethod
    def of(cls, model: Model, items: Items) -> "Builder":
        """Start on a catalogue, without what an earlier index fitted or learned."""
        return cls(
            caseless(model), poolings.plain(poolings.pooling_of(model)), items, choose_stemmer(model.table)
        )

    @cached_property
    def encoder(self) -> TextEncoder:
        return TextEncoder(self.inference, self.plain)

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.of(self.encoder, self.items.texts)

    @cached_property
    def _looked_up(self) -> tuple[TextWords, np.ndarray]:
        return look_up_many(self.corpus.words, self.encoder, self.inference)

    @cached_property
    def holders(self) -> np.ndarray:
        """For each of the corpus's words, the number of items that have it."""
        return self.corpus.item_counts(self.items.starts)

    def fitted_pooling(self, learned: Mapping[str, float] | None = None) -> Step:
        """Weigh each word by the root of its inverse document frequency; 1 is a word that no item has.

        Args:
            learned: Further factors, by folded word.
        """
        present, fold = self._looked_up[1], self.inference.model.vocabulary.fold
        rarity = np.sqrt(idf(self.holders[present], len(self.items)) / idf(np.zeros(1), len(self.items)))
        factors = dict(
            zip((fold(self.corpus.words[i]) for i in present.tolist()), rarity.tolist(), strict=True)
        )
        factors |= {key: factors.get(key, 1) * factor for key, factor in (learned or {}).items()}
        return poolings.with_factors(self.plain, list(factors), np.array(list(factors.values())))

    def indexed(self, model: Model, pooling: Step, blend: Blend, record: dict[str, Any]) -> Model:
        """Return `model` with this pooling step and the catalogue's index for it."""
        model = replace(model, pooling=pooling)
        arrays = self._keywords | prefixed("vectors", vars(Clusters.build(self._codes(pooling))))
        config: dict[str, Any] = {
            "blend": blend._asdict(),
            "stemmer": self.stemmer,
            "built_for": _built_for(model),
        }
        config["learned"] = "map" in pooling.arrays
        return replace(
            model, index=Step("keywords and vectors", config, self.items.arrays() | arrays, record)
        )

    @cached_property
    def _keywords(self) -> dict[str, np.ndarray]:
        found = self._looked_up[0]
        terms = WordTerms.of(self.corpus.words, found, self.inference.model, self.stemmer)
        return (
            prefixed("words", vars(word_postings(self.corpus, terms, self.items.starts)))
            | prefixed("letters", vars(letter_postings(self.corpus, terms, self.items.starts)))
            | prefixed("splits", vars(KnownSplits.of(self.corpus.words, found)))
            | prefixed("spelling", vars(CatalogueSpeller.build(self.corpus.words, self.holders).words))
        )

    def _codes(self, pooling: Step) -> np.ndarray:
        """Return each item's quantised vector: the mean direction of its names' text vectors."""
        encoder, starts = TextEncoder(self.inference, pooling), self.items.starts
        found, present = self._looked_up
        weights = encoder.weights([self.corpus.words[word] for word in present.tolist()])
        counts = self.corpus.counts[:, present]
        codes = np.empty((len(self.items), found.vectors.shape[1]), np.int8)
        edges = np.unique([*starts.searchsorted(np.arange(0, starts[-1], _BLOCK)), len(self.items)])
        for first, stop in pairwise(edges.tolist()):
            names = encoder.pool(counts[starts[first] : starts[stop]], found.vectors, weights)
            codes[first:stop] = to_int8(grouping(starts[first : stop + 1]) @ names)[0]
        return codes


def refresh_index(model: Model) -> Model:
    """Return the model with an index that fits its present vectors. Every job ends with it.

    A model without an index, or with one that still fits, comes back as it is. Otherwise its stored
    catalogue is embedded again, without TensorFlow. A compact index stays compact.
    """
    if not model.index or model.index.config["built_for"] == _built_for(model):
        return model
    return compact_index(_rebuild(model)) if is_compact(model.index) else _rebuild(model)


def searchable(model: Model) -> Model:
    """Return an indexed model with all that search needs, built in memory where it is stale or left out."""
    assert model.index
    if not is_compact(model.index) and model.index.config["built_for"] == _built_for(model):
        return model
    log.info("Building the index of %s texts for this model", f"{model.index.arrays['starts'][-1]:,}")
    return _rebuild(model)


def compact_index(model: Model) -> Model:
    """Keep only the catalogue's ids and texts in a model's index. Search builds the rest at first use."""
    if not model.index:
        return model
    return replace(model, index=replace(model.index, arrays=Items.stored(model.index.arrays).arrays()))


def with_catalogue(model: Model, items: Items) -> Model:
    """Return an indexed model that searches these items, with its own word weights, map and blend."""
    assert model.index
    same = all(np.array_equal(array, model.index.arrays[name]) for name, array in items.arrays().items())
    return model if same else _rebuild(replace(model, index=replace(model.index, arrays=items.arrays())))


def is_compact(index: Step) -> bool:
    """Whether an index holds only its catalogue, as `compact_index` leaves it."""
    return "vectors.codes" not in index.arrays


def _rebuild(model: Model) -> Model:
    assert model.index
    config, record = model.index.config, model.index.record
    builder = Builder.of(model, Items.stored(model.index.arrays))
    pooling = (
        model.pooling if model.pooling and "factors" in model.pooling.arrays else builder.fitted_pooling()
    )
    blend = Blend(**config["blend"])
    if config["learned"] and "map" not in pooling.arrays:
        log.warning(
            "What `index` had learned does not fit the new vectors; run `index` again to learn it anew"
        )
        blend, record = Blend(), {"data": {"rows": len(builder.items.texts), "ids": len(builder.items)}}
    return builder.indexed(model, pooling, blend, record)


def _built_for(model: Model) -> list[Any]:
    """Return what an index depends on besides its catalogue. Stems differ between PyStemmer's versions."""
    return [fingerprint(model), *model.languages, _RULES, Stemmer.version()]
