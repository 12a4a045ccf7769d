"""The withheld-words benchmark: vectors for compounds that have been taken out of the table.

python -m training.withheld de VECTORS wikidata-de.tsv -o RESULTS
python -m training.withheld en VECTORS sigmorphon-en.tsv --roots sigmorphon-en-roots.txt -o RESULTS
"""

import logging
import pickle
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import click
import numpy as np

from kerascomp import Embedder
from kerascomp.evaluation.compounds import DICTIONARY, score_splits, score_vectors
from kerascomp.evaluation.ranks import cosine_distances
from kerascomp.io.lines import read_words
from kerascomp.learning.compose.job import compose
from kerascomp.learning.compose.mining.mine import Mined, mine
from kerascomp.learning.compose.settings import METHODS
from kerascomp.lexicon.readers.compound_list import Compound, read_compounds
from kerascomp.model.schema import COMPOSED, MISSING, Model
from kerascomp.runtime.inference import Inference
from kerascomp.vectors.sources import read_table
from kerascomp.vectors.table import Table, unit
from training.misspelling import noise
from training.recipes import cached, print_table, resume
from training.withholding import covered, well_formed, withhold


def score_method(model: Model, test: list[Compound], observed: np.ndarray) -> dict[str, Any]:
    inference, table = Inference(model), model.table
    predicted, sources, parts = inference.unknown([compound.word for compound in test])
    # A baseline gets the gold parts where it would answer "missing", and not a zero.
    declined = np.flatnonzero(sources == MISSING)
    if model.composer and model.composer.method != "hybrid":
        words, *gold = ([test[index][column] for index in declined] for column in range(3))
        modifiers, heads = (table.rows[model.vocabulary.find(column)] for column in gold)
        predicted[declined] = inference.compose(modifiers, heads, words)

    dictionary = unit(table.take(slice(DICTIONARY)))
    scores = score_vectors(predicted, observed, dictionary, np.full(len(test), -1))[0]
    lengths = [np.median(np.linalg.norm(vectors, axis=1)) for vectors in (predicted, observed)]
    parts[sources != COMPOSED] = -1
    found = [[table.words[word] for word in row if word >= 0] for row in parts]
    scores |= {"distance": f"{scores['distance']:.4f}", "length": float(lengths[0] / lengths[1])}
    scores |= score_splits(found, test, model.vocabulary.fold) | {"split": float((parts[:, 0] >= 0).mean())}
    # Every third compound serves to choose the default method's settings.
    rest = [index for index in range(len(test)) if index % 3]
    unseen = score_splits([found[i] for i in rest], [test[i] for i in rest], model.vocabulary.fold)
    scores["head right, not chosen on"] = unseen["head right"]
    scores["distance, not chosen on"] = f"{cosine_distances(predicted[rest], observed[rest]).mean():.4f}"
    return scores | {"noise missing": float((inference.unknown(noise())[1] == MISSING).mean())}


def score_roots(table: Table, roots: Sequence[str]) -> dict[str, Any]:
    """Score the default method on simple words. As compounds' parts, they are withheld on their own."""
    # Withholding all that begins like a short root would leave little of the table.
    known = sorted({root for root in roots if len(root) > 3} & set(table.words))
    observed = unit(table.take(table.rows[Model(table).vocabulary.find(known)]))
    model = compose(Model(withhold(table, known)))
    assert model.composer
    config = {name: value for name, value in model.composer.config.items() if name != "corrector"}
    plain = replace(model, composer=replace(model.composer, config=config))
    answers, uncorrected = (Inference(each).unknown(known) for each in (model, plain))
    scores = {
        "split": answers.sources == COMPOSED,
        "corrected": answers.corrected,
        "cosine": (unit(answers.vectors) * observed).sum(axis=1),
        "cosine without the corrector": (unit(uncorrected.vectors) * observed).sum(axis=1),
    }
    rest = np.arange(len(known)) % 3 > 0  # every third word serves to choose settings
    return {"simple words": int(rest.sum())} | {name: float(x[rest].mean()) for name, x in scores.items()}


@click.command(help=__doc__)
@click.argument("language", type=click.Choice(["de", "en"]))
@click.argument("vectors")
@click.argument("compounds")
@click.option("--roots", help="Simple words, one a line.")
@click.option("--method", "methods", multiple=True, type=click.Choice(list(METHODS)), help="Default: all.")
@click.option("-o", "output", type=Path, required=True, help="A folder for results; a rerun resumes from it.")
@click.option("--keep", is_flag=True, help="Also save each model that is trained there.")
def main(
    language: str,
    vectors: str,
    compounds: str,
    roots: str | None,
    methods: tuple[str, ...],
    output: Path,
    keep: bool,
) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    resume(output, language, vectors, compounds)
    full = read_table(vectors)
    test = covered(well_formed(read_compounds(compounds, "utf-8"), language), full)
    observed = full.take(full.rows[Model(full).vocabulary.find([compound.word for compound in test])])
    if roots:
        print_table(
            {"roots": cached(output / "roots.json", partial(score_roots, full, read_words(roots, "utf-8")))}
        )
    model = Model(withhold(full, [c.word for c in test], keep={part for c in test for part in c[1:]}))
    print(f"{len(test):,} compounds; {len(full.words) - len(model.table.words):,} words withheld.\n")
    del full

    @cache
    def mined() -> Mined:
        """All methods learn from the same examples, also after a restart."""
        if not (file := output / "mined.pickle").exists():
            file.write_bytes(pickle.dumps(mine(model.table, model.vocabulary.keys)))
        return pickle.loads(file.read_bytes())

    def run(method: str) -> dict[str, Any]:
        trained = compose(model, method=method, mined=mined())
        if keep:
            Embedder(trained).save(output / method, overwrite=True)
        return score_method(trained, test, observed)

    print_table(
        {method: cached(output / f"{method}.json", partial(run, method)) for method in methods or METHODS}
    )


if __name__ == "__main__":
    main()
