"""Collects rows into a table, with the checks that every source of vectors gets."""

import sys
from collections.abc import Callable
from itertools import islice

import numpy as np

from kerascomp.errors import KerascompError, log
from kerascomp.io.memory import check_memory
from kerascomp.vectors.ranks import PROBE, is_unordered, starts_unordered
from kerascomp.vectors.table import Table

MAX_DIMENSION = 65_536
MAX_WORD_CHARACTERS = 100_000

LIMIT_ADVICE = "--limit keeps only the first words of a table that is in order of frequency"

Locator = Callable[[int], str]  # from a row of a batch to where it stands, such as "line 7"


class TableBuilder:
    """Fills one array in place, so that reading needs little more memory than the table.

    With a limit, it still wants the first `PROBE` words, to see whether they are in order of frequency,
    and if they are not, all words. `sources.read_source` then ranks them and applies the limit.
    """

    def __init__(self, name: str, dimension: int, *, count: int | None = None, limit: int | None = None):
        if not 0 < dimension <= MAX_DIMENSION:
            raise KerascompError(f"{name}: {dimension:,} dimensions; the limits are 1 and {MAX_DIMENSION:,}")
        self.name = name
        self.dimension = dimension
        self.rows_seen = 0
        self._limit = limit or sys.maxsize
        self._goal = self._limit
        self._probed = False
        self.words: dict[str, None] = {}
        self._repeat = ""
        self._vectors = np.empty((0, dimension), np.float32)
        self._reserve(min(count or 0, self._limit))

    @property
    def wanted(self) -> int:
        """How many more words to read before asking again. 0 means that there are enough."""
        if len(self.words) == self._goal and not self._probed:
            self._probed = self._goal >= PROBE
            if not self._probed:
                self._goal = PROBE
            elif starts_unordered(list(islice(self.words, PROBE))):
                self._goal = sys.maxsize
        return self._goal - len(self.words)

    def has_enough(self) -> bool:
        """Whether a fault in the rest of the source does not matter, since it lies beyond the limit."""
        return self._goal > self._limit and not is_unordered(list(self.words))

    def add(self, words: list[str], vectors: np.ndarray, place: Locator) -> None:
        """Append a batch of at most `wanted` rows. A repeated word keeps its first vector."""
        self.rows_seen += len(words)
        if max(map(len, words)) > MAX_WORD_CHARACTERS:
            where = place(int(np.argmax([len(word) for word in words])))
            raise KerascompError(f"{self.name}, {where}: a word of over {MAX_WORD_CHARACTERS:,} characters")
        start = len(self.words)
        self.words.update(dict.fromkeys(words))
        end = len(self.words)
        kept = range(len(words)) if end - start == len(words) else self._first_uses(words, end - start)
        if end > len(self._vectors):
            self._reserve(min(end + end // 8, self._goal))
        with np.errstate(over="ignore"):
            self._vectors[start:end] = vectors if len(kept) == len(words) else vectors[kept]
        check_finite(self._vectors[start:end], lambda row: f"{self.name}, {place(kept[row])}")

    def finish(self) -> Table:
        """Return the rows as a table, in the source's order, without those that were only a probe."""
        if not self.words:
            raise KerascompError(f"{self.name}: holds no vectors")
        if self._repeat:
            repeats = self.rows_seen - len(self.words)
            log.warning(
                f"{self.name}: left out {repeats:,} repeated words, such as {self._repeat!r}; the first wins"
            )
        words = list(self.words)
        if len(words) > self._limit and not is_unordered(words):
            del words[self._limit :]
        self._vectors.resize((len(words), self.dimension), refcheck=False)
        return Table.of(words, self._vectors)

    def _first_uses(self, words: list[str], new: int) -> list[int]:
        """Return which rows of the batch brought the `new` latest words."""
        first = {word: row for row, word in reversed(list(enumerate(words)))}
        kept = sorted(first[word] for word in islice(reversed(self.words), new))
        self._repeat = self._repeat or words[min(set(range(len(words))) - set(kept))]
        return kept

    def _reserve(self, rows: int) -> None:
        what = f"{self.name}: {rows:,} rows of {self.dimension:,} values"
        check_memory((rows - len(self._vectors)) * self.dimension * 4, what, LIMIT_ADVICE)
        try:
            if len(self._vectors):
                self._vectors.resize((rows, self.dimension), refcheck=False)  # remaps pages, with no copy
            else:
                self._vectors = np.empty((rows, self.dimension), np.float32)
        except MemoryError:
            raise KerascompError(f"{what} do not fit into memory; {LIMIT_ADVICE}") from None


def rows_from(start: int) -> Locator:
    """Name places in a source without lines, for a batch that follows `start` rows."""
    return lambda row: f"row {start + row + 1}"


def check_finite(vectors: np.ndarray, place: Locator) -> None:
    """Refuse nan and inf, and name the first row that has one."""
    if not np.isfinite([vectors.min(initial=0), vectors.max(initial=0)]).all():  # needs no second array
        row = int(np.isfinite(vectors).all(axis=1).argmin())
        raise KerascompError(f"{place(row)}: a value is nan, inf or too large for float32")
