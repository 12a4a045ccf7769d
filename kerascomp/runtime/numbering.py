"""Turns texts into numbered words, cutting each distinct stretch between spaces only once."""

from array import array
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from kerascomp.runtime.chunks import ChunkTable
from kerascomp.runtime.cutting import Cutter

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LINK = array("i", [-1]).tobytes()  # stands for a chunk after which a phrase may go on
_MAX_CHUNKS, _MAX_CHUNK_LENGTH = 200_000, 200  # of what is remembered
_BATCH_TEXTS, _BATCH_CHARACTERS = 2048, 200_000


class Numbering(dict[str, bytes]):
    """Numbers words as they appear. It is not thread-safe.

    As a dictionary it maps a chunk of text to its words' numbers, packed as int32, so that a text of
    familiar chunks costs one `split` and one `join`.

    Attributes:
        words: The words so far, by their numbers.
    """

    def __init__(self, cutter: Cutter) -> None:
        self.words: list[str] = []
        self._cutter = cutter
        self._numbers: dict[str, int] = {}
        self._table = ChunkTable()

    def __missing__(self, chunk: str) -> bytes:
        linked = " " not in chunk and self._cutter.opens_phrase(chunk)
        packed = _LINK if linked else self._pack(chunk)
        if len(self) >= _MAX_CHUNKS:
            self.clear()
        if len(chunk) <= _MAX_CHUNK_LENGTH:
            self[chunk] = packed
        return packed

    def number(self, text: str) -> bytes:
        """Return the numbers of a text's words, in order, packed as int32."""
        packed = b"".join(map(self.__getitem__, text.split()))
        return self._number_linked(text) if _LINK in packed else packed

    def count(self, texts: Sequence[str]) -> csr_array:
        """Return how often each text in one of the `batches` has each word: float32 [texts, words so far]."""
        from scipy.sparse import csr_array

        numbers, owners = self._number_batch(texts)
        # Sorting brings a text's repeats together. It is fastest on one array of narrow integers.
        bits = len(self.words).bit_length()
        kind: Any = np.int32 if len(texts) << bits < 2**31 else np.int64
        pairs = np.sort(owners.astype(kind, copy=False) << bits | numbers)
        firsts = np.flatnonzero(np.diff(pairs, prepend=kind(-1), append=kind(-2)) != 0)
        pairs = pairs.take(firsts[:-1])
        starts = pairs.searchsorted(np.arange(len(texts) + 1, dtype=kind) << bits).astype(kind)
        entries = np.diff(firsts).astype(np.float32), pairs & (2**bits - 1), starts
        return csr_array(entries, (len(texts), len(self.words)))

    def _number_batch(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the numbers of all the texts' words, and the text that each is in."""
        if len(self._table) > _MAX_CHUNKS:
            self._table = ChunkTable()
        numbers, sizes = self._table.look_up(texts, self._pack_new)
        owners = np.arange(len(texts), dtype=np.int32).repeat(sizes)
        linked = np.unique(owners[numbers < 0])
        if not linked.size:
            return numbers, owners
        packed = [self._number_linked(texts[place]) for place in linked.tolist()]
        kept = ~np.isin(owners, linked, kind="table")
        more = linked.repeat([len(each) // numbers.itemsize for each in packed])
        return np.r_[numbers[kept], np.frombuffer(b"".join(packed), np.int32)], np.r_[owners[kept], more]

    def _pack_new(self, stretches: list[str]) -> list[bytes]:
        return [b"".join(map(self.__getitem__, stretch.split())) for stretch in stretches]

    def _number_linked(self, text: str) -> bytes:
        """Cut the chunks that a phrase may span together."""
        packed, group = [], list[str]()
        for chunk in text.split():
            alone = self[chunk]
            if alone != _LINK and not group:
                packed.append(alone)
                continue
            group.append(chunk)
            if alone and alone != _LINK:  # a chunk without words may be invisible, and then ends no phrase
                packed.append(self[" ".join(group)])
                group = []
        if group:
            packed.append(self[" ".join(group) + " "])  # with a space, even a single chunk is cut
        return b"".join(packed)

    def _pack(self, text: str) -> bytes:
        numbers = array("i")
        for word in self._cutter.cut(text):
            numbers.append(self._numbers.setdefault(word, len(self.words)))
            if numbers[-1] == len(self.words):
                self.words.append(word)
        return numbers.tobytes()


def batches(texts: Sequence[str]) -> Iterator[slice]:
    """Yield runs of texts that are short enough together to bound the words in memory."""
    ends, start = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts))), 0
    while start < len(texts):
        fitting = int(np.searchsorted(ends, ends[start] + _BATCH_CHARACTERS, side="right"))
        stop = min(fitting, start + _BATCH_TEXTS)
        yield slice(start, stop)
        start = stop
