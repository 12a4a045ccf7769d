"""What the groups share: the inputs, each made once, and the form of a result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import click
import numpy as np

import kerascomp
from kerascomp.vectors.formats.writers import write_binary
from kerascomp.vectors.table import Table
from training.measuring import Cost, in_new_process

Size = Literal["small", "large"]
Lines = Iterator[str]

SMALL_TABLE = 10_000


@dataclass
class Bench:
    model: Path
    scratch: Path
    whole: bool = False
    data: Path | None = None  # the folder of public benchmark files
    sets: tuple[str, ...] = ()  # the search sets whose texts are timed
    exports: Path | None = None  # where exports are kept, if not in `scratch`

    def data_file(self, *names: str) -> Path:
        if self.data is None:
            raise click.UsageError("this group needs --data, the folder of public benchmark files")
        return self.data.joinpath(*names)

    @cached_property
    def embedder(self) -> kerascomp.Embedder:
        return kerascomp.load(self.model)

    def cold_embed(self) -> Callable[[list[str]], np.ndarray]:
        """The model's `embed`, with its graphs open but hardly any word in its cache."""
        embedder = kerascomp.Embedder(self.embedder.model)
        embedder.embed([self._spare_compound])
        return embedder.embed

    @cached_property
    def _spare_compound(self) -> str:
        return "Garten" + self.unknown_compounds(1)[0].lower()

    def folder(self, size: Size) -> Path:
        """The model, or a folder with its first words alone."""
        path = self.model if size == "large" else self.scratch / "small"
        if not path.exists():
            kerascomp.load(self.model, limit=SMALL_TABLE).save(path)
        return path

    def table(self, size: Size) -> Table:
        return self.embedder.model.final_table.head(
            SMALL_TABLE if size == "small" else len(self.embedder.words)
        )

    def peer_share(self, size: Size) -> int:
        """gensim takes a line or a query at a time, and minutes for them all. So it does one in this many."""
        return 1 if self.whole or size == "small" else 10

    def binary_file(self, size: Size) -> Path:
        path = self.scratch / f"{size}.bin"
        if not path.exists():
            with path.open("wb") as stream:
                write_binary(self.table(size), stream)
        return path

    def exported(self, size: Size, to: str) -> Path:
        path = (self.exports or self.scratch) / f"{size}-{to}"
        if not path.exists():
            in_new_process(_export, self.folder(size), to, path)
        return path / "1" if to == "savedmodel" else path

    def unknown_compounds(self, count: int) -> list[str]:
        """Distinct words that the table lacks."""
        joined = list(joined_nouns(self.embedder.words, 2 * count))
        found = self.embedder.model.vocabulary.find(joined)
        return [word for word, index in zip(joined, found, strict=True) if index < 0][:count]


def _export(model: Path, to: str, path: Path) -> None:
    kerascomp.load(model).export(to, path)


def joined_nouns(words: list[str], count: int) -> dict[str, tuple[int, int]]:
    """Up to `count` made-up German compounds of frequent nouns, with the indices of their parts."""
    lower = set(words[:SMALL_TABLE])
    nouns = [
        index
        for index, word in enumerate(words[:SMALL_TABLE])
        if word.istitle() and word.isalpha() and 3 < len(word) < 11 and word.lower() not in lower
    ]
    pairs = np.random.default_rng(0).choice(len(nouns) ** 2, count, replace=False)
    parts = zip(*np.take(nouns, np.divmod(pairs, len(nouns))).tolist(), strict=True)
    return {words[modifier] + words[head].lower(): (modifier, head) for modifier, head in parts}


def versus(work: str, peer: str, ours: Cost, theirs: Cost, target: float | None) -> str:
    """Compare CPU times, which other work on the machine hardly changes, and add the ratio by the clock."""
    ratio = theirs.cpu_seconds / ours.cpu_seconds
    times = [f"{1000 * cost.cpu_seconds:10.3f} ms" for cost in (ours, theirs)]
    verdict = f"{'meets' if ratio >= target else 'MISSES'} {target}×" if target else ""
    return (
        f"{work:<60} {times[0]}   {peer:<24} {times[1]} {ratio:8.3f}×"
        f"  (clock {theirs.seconds / ours.seconds:7.3f}×)  {verdict}"
    )


def scaled(cost: Cost, share: int) -> Cost:
    return cost._replace(seconds=cost.seconds * share, cpu_seconds=cost.cpu_seconds * share)


def gensim_name(share: int) -> str:
    return "gensim" if share == 1 else f"gensim, {share} × 1/{share} of it"


def require(agree: object, what: str) -> None:
    """A ratio means nothing unless both sides did the same work."""
    if not agree:
        raise RuntimeError(f"kerascomp and its peer disagree on {what}")
