"""Answers words: known ones from the table, and the others through the model's graphs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kerascomp.errors import KerascompError
from kerascomp.model.constants import MAX_PARTS
from kerascomp.model.retrofitter_step import RetrofitterStep
from kerascomp.model.schema import COMPOSED, KNOWN, MISSING, SPELLED, Model
from kerascomp.model.step_graph import FOR_THE_CALLER
from kerascomp.runtime.batches import Places, in_batches
from kerascomp.runtime.cache import RowCache
from kerascomp.runtime.engines import Engine
from kerascomp.vectors.hashing import hash_codes, is_readable

CACHED_WORDS = 2**18  # a large catalogue's unknown words; at 300 dimensions they take up to 350 MB
_BATCH_LETTERS = 4096  # LiteRT takes 10 to 20 kB for each letter of a batch
_SHRUNK_CACHED_WORDS, _SHRUNK_BATCH_LETTERS = 2**15, 1024  # a shrunk model is for where memory is scarce
_BATCH_VECTORS = 512
_YES, _NO = np.array(True), np.array(False)


class WordAnswers(NamedTuple):
    """Words' vectors and where they came from, in the order asked."""

    vectors: np.ndarray  # float32 [words, dimension], with zeros for a missing word
    sources: np.ndarray  # int32 [words]: indices into `SOURCES`
    parts: np.ndarray  # int32 [words, MAX_PARTS]: indices of the table's words, padded with -1

    @property
    def corrected(self) -> np.ndarray:
        """bool [words]: which were taken for typos. A word that is spelled from its letters has no parts."""
        return (self.sources == SPELLED) & (self.parts[:, 0] >= 0)


class Inference:
    """Runs a model on words. Threads may share it, and a forked process may go on using it.

    The model's graphs are opened when a word first needs them.

    Example:
        >>> import kerascomp
        >>> Inference(kerascomp.load("sample:de").model).look_up(["Haus", "RTX3080"]).sources.tolist()
        [1, 0]
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._composer = model.composer and Engine(model, model.composer)
        self._retrofitters = [Engine(model, step) for step in model.retrofitters]
        self._limit = np.array(model.ranked_count, np.int32)
        self._batch_letters = _SHRUNK_BATCH_LETTERS if model.shrinking else _BATCH_LETTERS
        self._cached = RowCache(_SHRUNK_CACHED_WORDS if model.shrinking else CACHED_WORDS, self._answer)

    def look_up(self, words: Sequence[str], *, remember: bool = True) -> WordAnswers:
        """Answer known and unknown words alike. A known word's only part is the form that matched.

        A caller with a cache of its own may say not to `remember` the unknown ones.
        """
        table, (found, keys) = self.model.final_table, self.model.vocabulary.find_or_fold(words)
        vectors, sources = table.take(table.rows[found]), np.full(len(words), KNOWN, np.int32)
        parts = np.full((len(words), MAX_PARTS), -1, np.int32)
        parts[:, 0] = found
        (places,) = (found < 0).nonzero()
        if places.size and self._composer:
            answer = self._cached if remember else self._answer
            readable = _readable([words[place] for place in places.tolist()], keys)
            vectors[places], sources[places], parts[places] = answer(readable)
        elif places.size:
            vectors[places], sources[places] = 0, MISSING
        return WordAnswers(vectors, sources, parts)

    def unknown(self, words: Sequence[str]) -> WordAnswers:
        """Answer words as if the table lacked them. The model must have a composer."""
        return self._answer(self._keys(words))

    def _answer(self, folded: Sequence[str]) -> WordAnswers:
        answers = WordAnswers(
            np.empty((len(folded), self.model.table.dimension), np.float32),
            np.empty(len(folded), np.int32),
            np.empty((len(folded), MAX_PARTS), np.int32),
        )

        def fill(places: Places, keys: np.ndarray) -> None:
            reading = self._run("read", keys=keys, limit=self._limit, spell=_YES)
            vectors, hashes = self._assemble(reading), hash_codes(reading["keys"])
            for retrofitter in self._retrofitters:
                vectors = retrofitter.run("move", vectors=vectors, hashes=hashes)["vectors"]
            if (typos := reading["meant"] >= 0).any():
                vectors[typos] = self.model.final_table.take(reading["meant"][typos])
            answers.vectors[places] = vectors
            answers.sources[places], answers.parts[places] = reading["source"], reading["parts"]

        in_batches(fill, folded, self._batch_letters)
        return answers

    def split(self, words: Sequence[str]) -> np.ndarray:
        """Return each word's parts, as in `WordAnswers`, even if the table has the word."""
        parts = np.empty((len(words), MAX_PARTS), np.int32)

        def fill(places: Places, keys: np.ndarray) -> None:
            reading = self._run("read", keys=keys, limit=self._limit, spell=_NO)
            parts[places] = np.where(reading["source"][:, None] == COMPOSED, reading["parts"], -1)

        in_batches(fill, self._keys(words), self._batch_letters)
        return parts

    def compose(self, modifier_rows: np.ndarray, head_rows: np.ndarray, words: Sequence[str]) -> np.ndarray:
        """Return the vectors, in the table's original space, of compounds whose parts are given as rows."""
        modifiers, heads = np.asarray(modifier_rows, np.int32), np.asarray(head_rows, np.int32)
        vectors = np.empty((len(words), self.model.table.dimension), np.float32)

        def fill(places: Places, keys: np.ndarray) -> None:
            reading = self._run("given", modifier_rows=modifiers[places], head_rows=heads[places], keys=keys)
            vectors[places] = self._assemble(reading)

        in_batches(fill, self._keys(words), self._batch_letters)
        return vectors

    def transform(self, vectors: np.ndarray) -> np.ndarray:
        """Apply the retrofitters' learned maps to vectors [n, dimension] of the original space."""
        maps = [engine for engine in self._retrofitters if RetrofitterStep(engine.step).has_map]
        if not maps:
            raise KerascompError("this model's retrofitting moved single words and learned no map")
        vectors = np.array(vectors, np.float32, order="C")
        for start in range(0, len(vectors), _BATCH_VECTORS):
            batch = vectors[start : start + _BATCH_VECTORS]
            for engine in maps:
                batch[:] = engine.run("transform", vectors=batch)["vectors"]
        return vectors

    def _keys(self, words: Sequence[str]) -> list[str]:
        """Fold words for the composer."""
        if not self._composer:
            raise KerascompError("these vectors have no splitter; train one with compose")
        return _readable(words, list(map(self.model.vocabulary.fold, words)))

    def _run(self, signature: str, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        assert self._composer
        return self._composer.run(signature, **inputs)

    def _assemble(self, reading: dict[str, np.ndarray]) -> np.ndarray:
        """Feed the composer the table rows that a reading names."""
        used = reading["rows"] >= 0
        slots = used.cumsum(dtype=np.int32).reshape(used.shape) * used
        table = self.model.table.take(np.concatenate(([0], reading["rows"][used])))
        table[0] = 0
        inputs = {name: values for name, values in reading.items() if name not in FOR_THE_CALLER}
        return self._run("assemble", table=table, slots=slots, **inputs)["vectors"]


def _readable(words: Sequence[str], keys: list[str]) -> list[str]:
    """Return the words' keys, with an empty one for each word that a graph does not read."""
    if is_readable("".join(words)):
        return keys
    return [key if is_readable(word) else "" for word, key in zip(words, keys, strict=True)]
