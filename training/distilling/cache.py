"""A teacher that encodes each text only once, however many models and runs ask for it."""

import sqlite3
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from kerascomp.learning.distill.teacher import load_transformer


class CachedTeacher:
    """A sentence transformer whose vectors are kept in an SQLite file, each with the time that it took.

    Attributes:
        seconds: The CPU time that the texts asked for so far took when they were first encoded.
        spent: The CPU time spent in `encode` now.
    """

    def __init__(self, name: str, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.name, self.seconds, self.spent = name, 0.0, 0.0
        self._store = sqlite3.connect(folder / f"{Path(name).name}.sqlite", timeout=600)
        self._store.execute("CREATE TABLE IF NOT EXISTS vectors (text PRIMARY KEY, vector, seconds)")

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        start = time.process_time()
        query = "SELECT vector, seconds FROM vectors WHERE text = ?"
        found = {text: self._store.execute(query, [text]).fetchone() for text in texts}
        if new := [text for text, row in found.items() if row is None]:
            found |= self._encode_new(new)
        self.seconds += sum(seconds for _, seconds in found.values())
        vectors = np.array([np.frombuffer(found[text][0], np.float32) for text in texts])
        self.spent += time.process_time() - start
        return vectors

    @cached_property
    def _transformer(self) -> Callable[[list[str]], np.ndarray]:
        return load_transformer(self.name)

    def _encode_new(self, texts: list[str]) -> dict[str, tuple[bytes, float]]:
        encode, start = self._transformer, time.process_time()
        vectors = np.asarray(encode(texts), np.float32)
        each = (time.process_time() - start) / len(texts)
        rows = {text: (vector.tobytes(), each) for text, vector in zip(texts, vectors, strict=True)}
        with self._store:
            self._store.executemany(
                "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)",
                [(text, *row) for text, row in rows.items()],
            )
        return rows
