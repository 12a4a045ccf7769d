"""Splits and typos, to show what a table loses by holding two languages."""

from collections.abc import Mapping
from pathlib import Path

from kerascomp import Embedder
from kerascomp.evaluation.compounds import score_splits
from kerascomp.lexicon.readers.compound_list import read_compounds
from training import typos
from training.splits import reported
from training.withholding import well_formed

_COMPOUNDS = {"de": "wikidata-de.tsv", "en": "sigmorphon-en.tsv"}
_TYPOS = {"de": "german-natural.txt", "en": "toefl-spell.tsv"}


def word_scores(models: Mapping[str, Embedder], language: str, data: Path) -> dict[str, dict[str, float]]:
    """Score the models on the compounds whose parts they all have, and on the typos that they all lack."""

    def knowing(word: str) -> int:
        return sum(embedder.model.vocabulary.find([word])[0] >= 0 for embedder in models.values())

    listed = well_formed(read_compounds(data / "compounds" / _COMPOUNDS[language], "utf-8"), language)
    compounds = reported([c for c in listed if knowing(c.modifier) == knowing(c.head) == len(models)])
    slips = reported(typos.read_typos(str(data / "typos" / _TYPOS[language])))
    slips = [(typed, meant) for typed, meant in slips if not knowing(typed) and knowing(meant) == len(models)]

    def row(embedder: Embedder) -> dict[str, float]:
        found = embedder.split([compound.word for compound in compounds])
        corrected = typos.score(embedder, typos.ours(embedder), slips)
        return {
            "compounds": len(compounds),
            "head right": score_splits(found, compounds, embedder.model.vocabulary.fold)["head right"],
            "typos": len(slips),
            "cosine": corrected["cosine"],
            "right word": corrected["right word"],
        }

    return {name: row(embedder) for name, embedder in models.items()}
