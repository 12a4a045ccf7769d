"""The typo benchmark: how close a typo's vector is to that of the word that was meant.

python -m training.typos ENGLISH_MODEL --list toefl-spell.tsv
python -m training.typos GERMAN_MODEL [--list german-natural.txt] [--by-frequency]

Without a list, the typos are generated from the table's own words. Every third one serves to choose settings,
SymSpell's too, and the scores are those of the others.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

import click
import numpy as np
from symspellpy import SymSpell, Verbosity

import kerascomp
from kerascomp import Embedder
from kerascomp.io.lines import read_lines
from kerascomp.learning.compose.corrector import spelled_words
from kerascomp.vectors.table import unit
from training.misspelling import misspell, noise
from training.recipes import print_table

Typos = Sequence[tuple[str, str]]  # what was typed, and what was meant
Answers = Callable[[list[str]], tuple[np.ndarray, list[str]]]  # vectors, and the words taken to be meant

_DICTIONARIES = (20_000, 50_000, 100_000)


def generated(embedder: Embedder, by_frequency: bool = False, count: int = 4000) -> Typos:
    """Misspell plain words of five letters or more from among the table's first 100,000."""
    words = [word for word in embedder.words[:100_000] if word.isalpha() and len(word) >= 5]
    random, zipf = np.random.default_rng(1), 1 / (np.arange(len(words)) + 100)
    drawn = (
        random.choice(len(words), count, p=zipf / zipf.sum())
        if by_frequency
        else random.integers(len(words), size=count)
    )
    meant = [words[index] for index in drawn]
    return list(zip(misspell(meant), meant, strict=True))


def read_typos(path: str) -> Typos:
    """Read a table of what was typed and what was meant, or lines of a word and its misspellings."""
    header, *rows = lines = [
        line.split("\t" if "\t" in line else " ") for line in read_lines(path, "utf-8") if line
    ]
    if header == ["typed", "meant"]:
        return [(typed, meant) for typed, meant in rows]
    return [(typed, meant) for meant, *typos in lines for typed in typos if typed]


def ours(embedder: Embedder) -> Answers:
    def answer(words: list[str]) -> tuple[np.ndarray, list[str]]:
        found = embedder.lookup(words)
        return found.vectors, [parts[0] if len(parts) == 1 else "" for parts in found.parts]

    return answer


def symspell(embedder: Embedder, size: int) -> Answers:
    """SymSpell over the table's first plain words, with frequencies from their ranks by Zipf's law."""
    speller, table = SymSpell(max_dictionary_edit_distance=2), embedder.model.table
    for word in list(spelled_words(embedder.model.vocabulary.keys).values())[:size]:
        speller.create_dictionary_entry(table.words[word].lower(), 10**12 // (word + 1))

    def answer(words: list[str]) -> tuple[np.ndarray, list[str]]:
        found = [speller.lookup(word.lower(), Verbosity.TOP) for word in words]
        meant = [suggestions[0].term if suggestions else "" for suggestions in found]
        return embedder.embed(meant), meant

    return answer


def score(embedder: Embedder, answer: Answers, typos: Typos) -> dict[str, Any]:
    """A typo that gets no vector has a cosine of 0."""
    typed, meant = map(list, zip(*typos, strict=True))
    start = time.process_time()
    vectors, found = answer(typed)
    seconds, fold = time.process_time() - start, embedder.model.vocabulary.fold
    return {
        "cosine": float((unit(vectors) * unit(embedder.embed(meant))).sum(axis=1).mean()),
        "right word": float(np.mean([fold(a) == fold(b) for a, b in zip(found, meant, strict=True)])),
        "noise missing": float((~answer(noise())[0].any(axis=1)).mean()),
        "µs a typo": round(1e6 * seconds / len(typos)),
    }


@click.command(help=__doc__)
@click.argument("model")
@click.option("--list", "listed", help="Real typos, in the form of either of the lists above.")
@click.option("--by-frequency", is_flag=True, help="Misspell words as often as they are used, not all alike.")
def main(model: str, listed: str | None, by_frequency: bool) -> None:
    embedder = kerascomp.load(model)
    rows = read_typos(listed) if listed else generated(embedder, by_frequency)
    vocabulary = embedder.model.vocabulary
    typed, meant = (vocabulary.find([row[column] for row in rows]) for column in range(2))
    typos = [(row[0], row[1]) for row, usable in zip(rows, (typed < 0) & (meant >= 0), strict=True) if usable]
    choosing, test = typos[::3], [typo for index, typo in enumerate(typos) if index % 3]
    print(f"{len(test):,} {'real' if listed else 'generated'} typos.\n")

    peers = {size: symspell(embedder, size) for size in _DICTIONARIES}
    size = max(peers, key=lambda size: score(embedder, peers[size], choosing)["cosine"])
    embedder.lookup([typo for typo, _ in choosing])  # opens the graph
    systems = {"kerascomp": ours(embedder), f"SymSpell, {size:,} words": peers[size]}
    print_table({name: score(embedder, answer, test) for name, answer in systems.items()})


if __name__ == "__main__":
    main()
