"""Splits on a model's whole table, known words included.

python -m training.splits heads MODEL de|en|da|sv COMPOUNDS
python -m training.splits simple MODEL sigmorphon-en-roots.txt
python -m training.splits feminine GERMAN_MODEL catalogue.tsv queries.tsv

Every third word serves to choose settings, and the scores are those of the others.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

import kerascomp
from kerascomp.evaluation.compounds import score_splits
from kerascomp.io.lines import read_words
from kerascomp.lexicon.readers.compound_list import Compound, read_compounds
from kerascomp.model.schema import Model
from training.recipes import print_table
from training.withholding import covered, well_formed

# These lists give suffixes as second parts, though they make derivations and not compounds.
_SUFFIXES = {
    "da": "abel agtig ation bar dom else ere eri ering hed inde ing ion isere isk isme ist lig ning sel sen "
    "skab som tion",
    "sv": "abel aktig ande are ation bar dom else ende era eri ering het ing inna ion isera isk ism ist itet "
    "lig ning sam sel ska skap tion",
}


def reported[T](items: Sequence[T]) -> list[T]:
    """Return the items that are scored. Every third one serves to choose settings instead."""
    return [item for index, item in enumerate(items) if index % 3]


def frequent_parts(model: Model, word: str) -> list[str]:
    """The baseline: always cut in two, into the table's most frequent words of three letters or more."""
    cuts = [[word[:at], word[at:]] for at in range(3, len(word) - 2)]
    ranks = model.vocabulary.find([part for cut in cuts for part in cut]).reshape(-1, 2)
    costs = np.where(ranks.min(axis=1) >= 0, np.log(ranks + 2).sum(axis=1), np.inf)
    return cuts[costs.argmin()] if np.isfinite(costs).any() else []


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("model")
@click.argument("language", type=click.Choice(["de", "en", "da", "sv"]))
@click.argument("compounds")
def heads(model: str, language: str, compounds: str) -> None:
    """How often the head is right. Declining is wrong."""
    embedder, listed = kerascomp.load(model), read_compounds(compounds, "utf-8")
    if language in _SUFFIXES:
        known = set(embedder.words)
        usable = [c for c in listed if all(p.isalpha() and len(p) >= 3 and p in known for p in c[1:])]
        rows = reported([c for c in usable if c.word.endswith(c.head)])
        lists = {
            "all rows": rows,
            "without derivations": [c for c in rows if c.head not in _SUFFIXES[language].split()],
        }
    else:
        lists = {"compounds": reported(covered(well_formed(listed, language), embedder.model.table))}

    def score(rows: list[Compound], found: list[list[str]]) -> dict[str, float]:
        declined = float(np.mean([not parts for parts in found]))
        return {
            "words": len(rows),
            **score_splits(found, rows, embedder.model.vocabulary.fold),
            "declined": declined,
        }

    results = {}
    for name, rows in lists.items():
        results[name] = score(rows, embedder.split([c.word for c in rows]))
        results[f"{name}, most frequent parts"] = score(
            rows, [frequent_parts(embedder.model, c.word) for c in rows]
        )
    print_table(results)


@main.command()
@click.argument("model")
@click.argument("words")
def simple(model: str, words: str) -> None:
    """How many of a list's simple words are split, of those with four letters or more that the table has."""
    embedder = kerascomp.load(model)
    known = reported(
        sorted({word for word in read_words(words, "utf-8") if len(word) > 3} & set(embedder.words))
    )
    split = float(np.mean([bool(parts) for parts in embedder.split(known)]))
    print_table({"simple words": {"words": len(known), "split": split}})


@main.command()
@click.argument("model")
@click.argument("texts", nargs=-1, type=Path)
def feminine(model: str, texts: tuple[Path, ...]) -> None:
    """Whether the German words in -erin of some texts are cut as their forms in -er are."""
    embedder = kerascomp.load(model)
    words = reported(
        sorted({word for path in texts for word in re.findall(r"\w+erin\b", path.read_text("utf-8"))})
    )
    pairs = list(zip(embedder.split(words), embedder.split([word[:-2] for word in words]), strict=True))
    scores = {
        "words": len(words),
        "ends in Erin": float(np.mean([[part.lower() for part in her[-1:]] == ["erin"] for her, _ in pairs])),
        "cut like -er": float(np.mean([her[:-1] == his[:-1] for her, his in pairs])),
        "split": float(np.mean([bool(her) for her, _ in pairs])),
    }
    print_table({"-erin": scores})


if __name__ == "__main__":
    main()
