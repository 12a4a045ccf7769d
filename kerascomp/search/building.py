"""Builds a model's index step, and builds it again when the model's vectors have changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import Stemmer

from kerascomp.errors import KerascompError, log
from kerascomp.model import pooling as poolings
from kerascomp.model.identity import fingerprint
from kerascomp.model.schema import Model, Step
from kerascomp.runtime.inference import Inference
from kerascomp.runtime.texts import TextEncoder, TextWords
from kerascomp.search.arrays import Arrays, to_arrays
from kerascomp.search.clusters import Clusters
from kerascomp.search.compounds import KnownSplits, look_up_many
from kerascomp.search.confidence import ItemWords
from kerascomp.search.corpus import Corpus, caseless, grouping
from kerascomp.search.corrections import Corrections, TextIndex, text_hash
from kerascomp.search.items import Items
from kerascomp.search.keywords import letter_postings, word_postings
from kerascomp.search.postings import idf
from kerascomp.search.spelling import CatalogueSpeller
from kerascomp.search.stemming import choose_stemmer
from kerascomp.search.terms import WordTerms, searched_text
from kerascomp.vectors.quantised import to_int8

_RULES = 4  # raise it whenever the same model and catalogue give another index
_BLOCK = 16_384  # texts that are embedded at a time
# The mean of many names is further from each of them, so its length grows by this times log(names).
_NAMES_BOOST = 0.12


class Blend(NamedTuple):
    """How much each kind of evidence counts in a hit's score."""

    words: float = 0.3
    letters: float = 0.3
    vectors: float = 0.4


@dataclass(frozen=True, eq=False)
class Learned:
    """All that an index has from shared ids and pairs. It outlasts a new catalogue.

    Attributes:
        factors: For the weights of words, by their `key_hashes`.
        map: float32 [d, d], applied after pooling.
        blend: The weights of the score.
        calibration: The weights of the confidence, where pairs have changed them.
        corrections: The pairs themselves.
    """

    factors: Mapping[int, float] = field(default_factory=dict)
    map: np.ndarray | None = None
    blend: Blend = Blend()  # noqa: RUF009
    calibration: list[float] | None = None
    corrections: Corrections = field(default_factory=lambda: Corrections.of({}))

    @classmethod
    def of(cls, model: Model) -> Learned:
        """Return what a model's index has learned, as far as that fits the model's vectors."""
        if not model.index:
            return cls()
        config, arrays = model.index.config, model.index.arrays
        map_ = model.pooling.arrays.get("map") if model.pooling else None
        corrections = Corrections.stored(arrays)
        if config["learned"] and map_ is None:
            log.warning(
                "What `index` had learned does not fit the new vectors; run `index` again to learn it anew"
            )
            return cls(corrections=corrections)
        factors = _factors_in(arrays, "learned.")
        if model.pooling and map_ is not None and "learned.hashes" not in arrays:
            # Format 2 has them only multiplied by the words' rarities.
            rarities = Builder.of(model, Items.stored(arrays)).rarities
            factors = {
                key: both / rarities.get(key, 1) for key, both in _factors_in(model.pooling.arrays).items()
            }
        return cls(factors, map_, Blend(**config["blend"]), config.get("calibration"), corrections)


@dataclass(frozen=True, eq=False)
class Builder:
    """Indexes one catalogue for one model, under any pooling step. What they share is computed once.

    Attributes:
        inference: Answers words whatever their case; see `caseless`.
        plain: The model's pooling step, without factors or a map.
        items: The catalogue.
        whole: The builder whose catalogue this one has a part of, and whose stemmer it takes.
    """

    inference: Inference
    plain: Step
    items: Items
    whole: Builder | None = None

    @classmethod
    def of(cls, model: Model, items: Items) -> Builder:
        """Start on a catalogue."""
        return cls(caseless(model), poolings.plain(poolings.pooling_of(model)), items)

    def for_items(self, items: Items) -> Builder:
        """Start on a part of the catalogue, with the same stemmer."""
        return self if items is self.items else replace(self, items=items, whole=self)

    @cached_property
    def encoder(self) -> TextEncoder:
        return TextEncoder(self.inference, self.plain)

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.of(self.encoder, self.items.whole_texts())

    @cached_property
    def stemmer(self) -> str | None:
        if self.whole:
            return self.whole.stemmer
        return choose_stemmer(self.inference.model.table, self.inference.model.languages, self.corpus.words)

    @cached_property
    def rarities(self) -> dict[int, float]:
        """The root of each word's inverse document frequency, by its hash; 1 is a word that no item has."""
        present, fold = self._looked_up[1], self.inference.model.vocabulary.fold
        counts = self._document_frequencies[present]
        values = np.sqrt(idf(counts, len(self.items)) / idf(np.zeros(1), len(self.items)))
        hashes = poolings.key_hashes([fold(self.corpus.words[word]) for word in present.tolist()])
        return dict(zip(hashes.tolist(), values.tolist(), strict=True))

    def pooling(self, learned: Learned) -> Step:
        """Return the pooling step that weighs words by their rarity in the catalogue and as was learned."""
        rarities = self.rarities
        factors = rarities | {key: rarities.get(key, 1) * factor for key, factor in learned.factors.items()}
        step = replace(self.plain, arrays=self.plain.arrays | (_as_arrays(factors) if factors else {}))
        return step if learned.map is None else poolings.with_map(step, learned.map)

    def indexed(self, model: Model, learned: Learned, record: dict[str, Any]) -> Model:
        """Return `model` with a pooling step that is fitted to the catalogue, and the index for it."""
        fitted = replace(model, pooling=self.pooling(learned)).with_vocabulary(model.vocabulary)
        return self.for_own_pooling(fitted, learned, record)

    def for_own_pooling(self, model: Model, learned: Learned, record: dict[str, Any]) -> Model:
        """Return `model` with the catalogue's index. Its text vectors stay as they are."""
        index = self.index(poolings.pooling_of(model), learned)
        index = replace(index, config=index.config | {"built_for": _built_for(model)}, record=record)
        return replace(model, index=index).with_vocabulary(model.vocabulary)

    def index(self, pooling: Step, learned: Learned) -> Step:
        """Return the catalogue's index for the text vectors that a pooling step gives."""
        config: dict[str, Any] = {"blend": learned.blend._asdict(), "calibration": learned.calibration}
        config |= {"learned": learned.map is not None, "stemmer": self.stemmer}
        arrays = self.items.arrays() | learned.corrections.arrays() | self._keywords
        arrays |= _as_arrays(learned.factors, "learned.") if learned.map is not None else {}
        lengths = 1 + _NAMES_BOOST * np.log(np.diff(self.items.starts), dtype=np.float32)
        encoder = TextEncoder(self.inference, pooling)
        arrays |= to_arrays("vectors", Clusters.build(self._codes(encoder), lengths))
        arrays |= to_arrays("item_words", self._item_words(encoder))
        return Step("keywords and vectors", config, arrays, {})

    @cached_property
    def _looked_up(self) -> tuple[TextWords, np.ndarray]:
        return look_up_many(self.corpus.words, self.encoder, self.inference)

    @cached_property
    def _document_frequencies(self) -> np.ndarray:
        """For each of the corpus's words, the number of items that have it."""
        by_item = grouping(self.items.starts) @ self.corpus.counts
        return np.bincount(by_item.indices, minlength=len(self.corpus.words))

    @cached_property
    def _keywords(self) -> dict[str, np.ndarray]:
        found, words = self._looked_up[0], self.corpus.words
        terms = WordTerms.of(words, found, self.inference.model, self.stemmer)
        return (
            to_arrays("words", word_postings(self.corpus, terms, self.items.starts))
            | to_arrays("letters", letter_postings(self.corpus, terms, self.items.starts))
            | to_arrays("splits", KnownSplits.of(words, found))
            | to_arrays("spelling", CatalogueSpeller.build(words, self._document_frequencies, terms.stems))
            | to_arrays("names", TextIndex.of(map(text_hash, map(searched_text, self.items.texts))))
        )

    def _item_words(self, encoder: TextEncoder) -> ItemWords:
        found, present = self._looked_up
        codes = np.empty(found.vectors.shape, np.int8)
        for start in range(0, len(codes), _BLOCK):
            codes[start : start + _BLOCK] = to_int8(encoder.finish(found.vectors[start : start + _BLOCK]))[0]
        lengths = np.sqrt(np.einsum("ij,ij->i", codes, codes, dtype=np.float32))
        words = grouping(self.items.starts) @ self.corpus.counts[:, present]
        return ItemWords(codes, 1 / np.maximum(lengths, 1), words.indices, words.indptr)

    def _codes(self, encoder: TextEncoder) -> np.ndarray:
        """Return each item's quantised vector: the mean direction of its names' text vectors."""
        starts, (found, present) = self.items.starts, self._looked_up
        weights = encoder.weights([self.corpus.words[word] for word in present.tolist()])
        counts = self.corpus.counts[:, present]
        codes = np.empty((len(self.items), found.vectors.shape[1]), np.int8)
        edges = np.unique([*starts.searchsorted(np.arange(0, starts[-1], _BLOCK)), len(self.items)])
        for first, stop in pairwise(edges.tolist()):
            names = encoder.pool(counts[starts[first] : starts[stop]], found.vectors, weights)
            codes[first:stop] = to_int8(grouping(starts[first : stop + 1]) @ names)[0]
        return codes


def refresh_index(model: Model) -> Model:
    """Return the model as indexing its catalogue again would, if its vectors have changed. Jobs end with it.

    It needs no TensorFlow, and keeps what was learned. A compact index stays compact.
    """
    return _rebuilt(model, refit=True, compact=_is_compact(model)) if _is_stale(model) else model


def storable(model: Model) -> Model:
    """Return the model with an index of today's rules and stems, and with the same text vectors."""
    return _rebuilt(model, compact=_is_compact(model)) if _is_stale(model) else model


def searchable(model: Model) -> Model:
    """Return an indexed model with all that search needs, built in memory where it is stale or left out."""
    if not model.index:
        raise KerascompError("this model has no catalogue to search; add one with `kerascomp index`")
    if not _is_compact(model) and not _is_stale(model):
        return model
    advice = "" if _is_compact(model) else "; index again, to store it"
    log.info(f"Building the index of {model.index.arrays['starts'][-1]:,} texts for this model{advice}")
    return _rebuilt(model)


def compact_index(model: Model) -> Model:
    """Keep only the catalogue and what was learned in an index. Search builds the rest at first use."""
    if not model.index:
        return model
    derived = ("words.", "letters.", "splits.", "spelling.", "names.", "vectors.", "item_words.")
    arrays = {name: array for name, array in model.index.arrays.items() if not name.startswith(derived)}
    return replace(model, index=replace(model.index, arrays=arrays))


def with_catalogue(model: Model, items: Items) -> Model:
    """Return an indexed model that searches these items, with its own text vectors and all it has learned."""
    assert model.index
    if all(np.array_equal(array, model.index.arrays.get(name, ())) for name, array in items.arrays().items()):
        return model
    return Builder.of(model, items).for_own_pooling(model, Learned.of(model), model.index.record)


def _rebuilt(model: Model, *, refit: bool = False, compact: bool = False) -> Model:
    assert model.index
    builder = Builder.of(model, Items.stored(model.index.arrays))
    learned, record = Learned.of(model), model.index.record
    if model.index.config["learned"] and learned.map is None:
        record = {"data": {"rows": len(builder.items.texts), "ids": len(builder.items)}}
    model = (builder.indexed if refit else builder.for_own_pooling)(model, learned, record)
    return compact_index(model) if compact else model


def _is_compact(model: Model) -> bool:
    return model.index is not None and "vectors.codes" not in model.index.arrays


def _is_stale(model: Model) -> bool:
    return model.index is not None and model.index.config["built_for"] != _built_for(model)


def _built_for(model: Model) -> list[Any]:
    """Return what an index depends on besides its catalogue. Stems differ between PyStemmer's versions."""
    return [fingerprint(model), *model.languages, _RULES, Stemmer.version()]


def _as_arrays(factors: Mapping[int, float], prefix: str = "") -> dict[str, np.ndarray]:
    hashes = sorted(factors)
    return {
        f"{prefix}hashes": np.array(hashes, np.int64),
        f"{prefix}factors": np.array([factors[key] for key in hashes], np.float32),
    }


def _factors_in(arrays: Arrays, prefix: str = "") -> dict[int, float]:
    if f"{prefix}hashes" not in arrays:
        return {}
    return dict(zip(arrays[f"{prefix}hashes"].tolist(), arrays[f"{prefix}factors"].tolist(), strict=True))
