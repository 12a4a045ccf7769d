"""Reads a query: corrects or completes its words, adds synonyms, and finds their terms and vectors."""

import math
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kerascomp.model import pooling
from kerascomp.model.lists import UserLists
from kerascomp.model.schema import COMPOSED, KNOWN, SOURCES, SPELLED, Model
from kerascomp.model.text_rules import UNSPACED, kinds_of
from kerascomp.runtime.inference import Inference
from kerascomp.runtime.numbering import Numbering
from kerascomp.runtime.texts import TextEncoder
from kerascomp.search.compounds import KnownSplits, look_up_with_parts
from kerascomp.search.postings import Postings
from kerascomp.search.spelling import CatalogueSpeller
from kerascomp.search.terms import (
    PART_WEIGHT,
    WordTerms,
    bare_spelling,
    codes_in,
    letter_grams,
    pair_factors,
    searched_text,
)
from kerascomp.vectors.hashing import hash_words
from kerascomp.vectors.table import unit

SYNONYM_WEIGHT = 0.9  # of a listed synonym, beside 1 for the word itself
GUESS_WEIGHT = 0.7  # of what was typed, beside the word that it is taken for
COMMON_WORDS = 50_000  # the table's first words are taken as finished, unless the word before says otherwise
_SHORT = 3  # letters, up to which even a word of the catalogue may be the start of another
_COMPLETIONS = 8  # of an unfinished word
PAIR_WEIGHT = 0.3  # of two neighbouring words that stand together in a text too
UNSPACED_PAIR_WEIGHT = 3  # of two such characters of Chinese, which alone say as little as letters do
MIN_WEIGHT = 0.3  # as a keyword, even a single letter tells `size S` from `size M`
_MAX_SYNONYMS = 50  # of one word
_CACHED_WORDS, _LONGEST_KEPT = 20_000, 1000  # bound the memory for recent words, in words and characters


class Terms(NamedTuple):
    """A word's terms in one index, with their weights by term number, and the `total` of a full match."""

    weights: dict[int, float]
    total: float

    def joined(self, other: Terms, share: float) -> Terms:
        """Add a synonym's terms, scaled so that matching it scores `share` times as much as the word."""
        scale = share * min(self.total / (other.total or 1), 1)
        added = {
            term: max(scale * weight, self.weights.get(term, 0)) for term, weight in other.weights.items()
        }
        return Terms(self.weights | added, self.total)


@dataclass(frozen=True, eq=False)
class QueryWord:
    """How search reads one word of a query.

    Attributes:
        word: The word, in lower case.
        source: Where its vector comes from, as in `Embedder.lookup`, or `corrected` or `completed`.
        parts: Its compound parts, or the word that it was corrected or completed to.
        also: Other words that are searched for it: synonyms, and further completions.
        weight: Its weight among the query's keywords, before the catalogue's statistics.
        direction: Its vector in the space of text vectors, of length 1 or 0.
        vector_weight: What that counts in the query's vector.
        words: Its stems, in the index of words.
        letters: Its n-grams, in the index of letters.
        hashes: Its stem's hash, and the hash and shift that pair it with the next word.
        is_lacking: Whether no text of the catalogue has its stem.
    """

    word: str
    source: str
    parts: list[str]
    weight: float
    direction: np.ndarray
    vector_weight: float
    words: Terms
    letters: Terms
    hashes: tuple[int, int, int]
    is_lacking: bool
    also: list[str] = field(default_factory=list)


class Query(NamedTuple):
    """A query as it was typed and as it is searched, its words in order, and the terms that they make up."""

    typed: str
    searched: str
    words: list[QueryWord]
    phrases: Terms  # its codes, and the neighbouring words that the catalogue has side by side or as one
    directions: np.ndarray  # float32 [distinct words, dimension]
    weights: list[float]  # what each counts in the query's vector
    vector: np.ndarray  # of length 1 or 0


@dataclass(eq=False)
class Reader:
    """Reads queries for one index, and remembers recent words. Several threads may use it at once."""

    inference: Inference
    encoder: TextEncoder
    stemmer: str | None
    words: Postings
    letters: Postings
    speller: CatalogueSpeller
    splits: KnownSplits

    def __post_init__(self) -> None:
        self._plain = TextEncoder(self.inference, pooling.plain(self.encoder.pooling))
        self._thread = threading.local()
        self._readings: dict[str, QueryWord] = {}

    def cut(self, text: str) -> list[str]:
        """Return the words of a `searched_text`."""
        numbering = getattr(self._thread, "numbering", None)
        if numbering is None or len(numbering.words) > _CACHED_WORDS:
            numbering = self._thread.numbering = Numbering(self.encoder.cutter)
        if len(text) > _LONGEST_KEPT:
            numbering = Numbering(self.encoder.cutter)
        numbers = memoryview(numbering.number(text)).cast("i")
        return [numbering.words[number][:_LONGEST_KEPT] for number in numbers]

    def read(self, queries: Sequence[str]) -> list[Query]:
        """Read queries. Their new words are looked up together."""
        texts = list(map(searched_text, queries))
        read = []
        for typed, text, words in zip(queries, texts, self._cached(list(map(self.cut, texts))), strict=True):
            if words and text.endswith(words[-1].word):  # a full stop shows that the word is finished
                words[-1] = self._completed(words)
            read.append(Query(typed, text, words, self._phrases(words, codes_in(text)), *self._pooled(words)))
        return read

    def literal(self, words: Sequence[str]) -> list[QueryWord]:
        """Read words just as they are spelled."""
        if not words:
            return []
        # The model's far larger cache would grow with every row of a file that has an order number.
        found = look_up_with_parts(words, self._plain, self.inference, self.splits, remember=False)
        terms = WordTerms.of(words, found, self.inference.model, self.stemmer)
        weights = np.maximum(found.weights, MIN_WEIGHT).tolist()
        learned_map = self.encoder.pooling.arrays.get("map")
        mapped = found.vectors if learned_map is None else found.vectors @ learned_map
        lengths = np.linalg.norm(mapped, axis=1)
        vectors = zip(unit(mapped), (self.encoder.weights(words) * lengths).tolist(), strict=True)
        stems = _rate(self.words, terms.stems)
        part_stems = iter(_rate(self.words, terms.part_stems))
        gram_hashes, gram_counts = letter_grams(terms.keys)
        grams = iter(_rate(self.letters, gram_hashes))
        hashes = zip(terms.stems.tolist(), *(each.tolist() for each in pair_factors(terms.keys)), strict=True)
        readings = []
        for place, (word, weight, count) in enumerate(zip(words, weights, gram_counts.tolist(), strict=True)):
            parts, source = terms.parts[place], found.sources[place]
            own = [(*stems[place], weight), *((*next(part_stems), weight * PART_WEIGHT) for _ in parts)]
            # A long word has more n-grams than a short one, but should not count that much more.
            share = weight / max(count, 4) ** 0.5
            if source == SPELLED and found.parts[place, 0] >= 0:
                parts = [self.inference.model.table.words[found.parts[place, 0]]]
            letters = _terms((*next(grams), share) for _ in range(count))
            readings.append(
                QueryWord(
                    word,
                    SOURCES[source],
                    parts,
                    weight,
                    *next(vectors),
                    _terms(own),
                    letters,
                    next(hashes),
                    stems[place][0] < 0,
                )
            )
        return readings

    def _cached(self, lists: list[list[str]]) -> list[list[QueryWord]]:
        """Return `_read_words` for each list, and read only the words that were not seen lately."""
        if len(self._readings) > _CACHED_WORDS:
            self._readings = {}  # not cleared, since another thread may be reading it
        readings = self._readings
        if new := list(dict.fromkeys(word for words in lists for word in words if word not in readings)):
            readings.update(zip(new, self._read_words(new), strict=True))
        return [[readings[word] for word in words] for words in lists]

    def _read_words(self, words: list[str]) -> list[QueryWord]:
        """Read words with their typos corrected and their synonyms added."""
        readings = self.literal(words)
        corrections = list(map(self._correction, readings))
        synonyms = [self._synonyms_of(meant or word) for meant, word in zip(corrections, words, strict=True)]
        wanted = list({*filter(None, corrections), *(word for group in synonyms for word in group or ())})
        others = dict(zip(wanted, self.literal(wanted), strict=True))
        for place, (meant, group) in enumerate(zip(corrections, synonyms, strict=True)):
            if meant:
                readings[place] = _corrected(readings[place], others[meant])
            for synonym in group or ():
                readings[place] = _widened(readings[place], others[synonym], SYNONYM_WEIGHT)
        return readings

    def _correction(self, typed: QueryWord) -> str | None:
        """Return what was meant by a word that the catalogue, the table and the user's lists all lack."""
        if not typed.is_lacking or _is_real(typed) or self._synonyms_of(typed.word) is not None:
            return None
        candidates = self.speller.nearest(typed.word)
        by_table = typed.parts[0].lower() if typed.source == SOURCES[SPELLED] and typed.parts else None
        if by_table in candidates:
            return by_table
        # People seldom mistype a word's first letter, and leave letters out more often than they add some.
        return max(candidates, key=lambda word: (word[0] == typed.word[0], len(word)), default=by_table)

    def _completed(self, words: list[QueryWord]) -> QueryWord:
        """Return a query's last word, completed to the catalogue's words that start with it.

        Those that follow the word before it in some text are preferred, and only those replace a common word.
        """
        typed = words[-1]
        if not (typed.is_lacking or len(typed.word) <= _SHORT) or self._synonyms_of(typed.word) is not None:
            return typed
        places = self.speller.starting_with(typed.word)
        if places.size and len(words) > 1:
            _, hash_, shift = words[-2].hashes
            stems = np.append(self.speller.stems[places], typed.hashes[0])
            follows = self.words.find(hash_ + shift * stems) >= 0
            if follows[-1]:
                return typed
            if follows.any():
                return self._as_prefix_of(typed, places[follows[:-1]])
        if not places.size or not typed.is_lacking:
            return typed
        is_common = 0 <= self.inference.model.vocabulary.find([typed.word])[0] < COMMON_WORDS
        return typed if is_common else self._as_prefix_of(typed, places)

    def _as_prefix_of(self, typed: QueryWord, places: np.ndarray) -> QueryWord:
        """Read a word as the commonest of the speller's words at these places."""
        (meant,) = self._cached([self.speller.commonest(places, _COMPLETIONS)])
        reading = replace(meant[0], word=typed.word, source="completed", parts=[meant[0].word])
        for other in meant[1:]:
            reading = _widened(reading, other, 1)
        vector = np.mean([each.direction * each.vector_weight for each in meant], axis=0)
        if _is_real(typed):
            vector = (vector + typed.direction * typed.vector_weight) / 2
        words = reading.words.joined(typed.words, 1)
        return replace(
            reading, words=words, direction=unit(vector), vector_weight=float(np.linalg.norm(vector))
        )

    def _pooled(self, words: list[QueryWord]) -> tuple[np.ndarray, list[float], np.ndarray]:
        """Return a query's `directions`, `weights` and `vector`."""
        counts = dict.fromkeys(words, 0)
        for word in words:
            counts[word] += 1
        directions = np.array([word.direction for word in counts], np.float32)
        directions = directions.reshape(-1, self.inference.model.table.dimension)
        weights = [(1 + math.log(count)) * word.vector_weight for word, count in counts.items()]
        vector = np.array(weights, np.float32) @ directions
        return directions, weights, vector / (math.sqrt(vector @ vector) or 1)

    def _phrases(self, words: list[QueryWord], codes: list[str]) -> Terms:
        """Return the terms of codes and of neighbouring words. Only the codes belong to a full match."""
        weights, total = (
            _terms((*rated, 1) for rated in _rate(self.words, hash_words(codes))) if codes else ({}, 0.0)
        )
        if len(words) > 1:
            stems, hashes, shifts = np.array([word.hashes for word in words], np.int64).T
            numbers = self.words.find(hashes[:-1] + shifts[:-1] * stems[1:]).tolist()
            for number, (left, right) in zip(numbers, pairwise(words), strict=True):
                if number >= 0 and number not in weights:
                    is_word = len(left.word) == 1 and kinds_of(left.word + right.word) == 2 * UNSPACED
                    weight = UNSPACED_PAIR_WEIGHT if is_word else PAIR_WEIGHT * min(left.weight, right.weight)
                    weights[number] = weight * float(self.words.idf[number])
        return Terms(weights, total)

    def _synonyms_of(self, word: str) -> list[str] | None:
        """Return the words to search for as well, or None if the user's lists do not have this one."""
        return self._synonyms.get(bare_spelling(self.inference.model.vocabulary.fold(word)))

    @cached_property
    def _synonyms(self) -> dict[str, list[str]]:
        return _listed_synonyms(self.inference.model)


def _listed_synonyms(model: Model) -> dict[str, list[str]]:
    """Return for each word in the user's lists, by its bare spelling, the words to search for as well."""
    lists = UserLists.of(model)

    def key(word: str) -> str:
        return bare_spelling(model.vocabulary.fold(word))

    others: dict[str, list[str]] = {key(word): [] for word in lists.words}
    for group in lists.synonyms:
        for word in group:
            others[key(word)] += [other.lower() for other in group[:_MAX_SYNONYMS] if other != word]
    for typed, meant in lists.mappings:
        others[key(typed)].append(meant.lower())
    others = {word: list(dict.fromkeys(found))[:_MAX_SYNONYMS] for word, found in others.items()}
    return {key(form): [word.lower(), *others[key(word)]] for form, word in lists.variants.items()} | others


def _is_real(word: QueryWord) -> bool:
    return word.source in (SOURCES[KNOWN], SOURCES[COMPOSED])


def _corrected(typed: QueryWord, meant: QueryWord) -> QueryWord:
    letters = meant.letters.joined(typed.letters, GUESS_WEIGHT)  # in case the correction is wrong
    return replace(
        meant, word=typed.word, source="corrected", parts=[meant.word], letters=letters, is_lacking=True
    )


def _widened(reading: QueryWord, other: QueryWord, share: float) -> QueryWord:
    words, letters = reading.words.joined(other.words, share), reading.letters.joined(other.letters, share)
    return replace(reading, words=words, letters=letters, also=[*reading.also, other.word])


def _rate(postings: Postings, hashes: np.ndarray) -> list[tuple[int, float]]:
    """Return each term's number, or -1, and its rarity."""
    numbers = postings.find(hashes)
    return list(zip(numbers.tolist(), postings.rarity(numbers).tolist(), strict=True))


def _terms(rated: Iterable[tuple[int, float, float]]) -> Terms:
    """Gather (number, rarity, weight). A term that the catalogue lacks counts towards the total alone."""
    weights, total = {}, 0.0
    for number, rarity, weight in rated:
        if number not in weights:
            total += rarity * weight
            if number >= 0:
                weights[number] = rarity * weight
    return Terms(weights, total)
