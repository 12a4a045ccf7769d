"""Scores search on public sets, beside BM25, and prints Markdown tables.

DATA has a folder for each set, with catalogue.tsv (id, text) and queries.tsv (query, id). GERMAN and ENGLISH
are models from `kerascomp compose --case frequent`. Results are kept in RESULTS, so a run can be resumed.
The mean is that of the six sets for these two models.
"""

from functools import partial
from pathlib import Path

import click
import numpy as np

import kerascomp
from kerascomp.evaluation.retrieval import Ranks, mrr_difference, summarise
from training.recipes import cached, print_table, resume
from training.search.systems import BASELINES, OURS, PARTS, PEERS, SETS, SUFFIXED, SearchSet, System


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("german")
@click.argument("english")
@click.argument("results", type=click.Path(file_okay=False, path_type=Path))
@click.option("--part", type=click.Choice(list(PARTS)), default="test", show_default=True)
@click.option("--only", "names", type=click.Choice(list(SETS)), multiple=True, help="A set.")
@click.option("--swedish", metavar="MODEL", help="Adds jobs-sv.")
@click.option("--bilingual", metavar="MODEL", help="Adds jobs-de-en: German queries for English names.")
@click.option("--peers", is_flag=True, help="Needs: pip install '.[teacher]' model2vec skeletoken")
def main(
    data: Path, results: Path, part: str, names: tuple[str, ...], peers: bool, **models: str | None
) -> None:
    embedders = {kind: kerascomp.load(model) for kind, model in models.items() if model}
    systems = BASELINES | (PEERS if peers else {}) | OURS
    ranks: dict[str, dict[str, Ranks]] = {}
    for name in names or [name for name, kind in SETS.items() if kind in embedders]:
        if SETS[name] not in embedders:
            raise click.UsageError(f"{name} needs --{SETS[name]} MODEL")
        searched, ranks[name] = SearchSet(data / name, embedders[SETS[name]]), {}
        resume(results / name, searched.embedder.fingerprint)
        for system, rank in (systems | (SUFFIXED if name == "jobs-de" else {})).items():
            found = cached(results / name / f"{system}.json", partial(_as_lists, rank, searched))
            ranks[name][system] = [np.array(each) for place, each in enumerate(found) if PARTS[part](place)]
    _print_mrr(ranks, list(systems))
    if "jobs-de" in ranks:
        scores = {system: summarise(found) for system, found in ranks["jobs-de"].items()}
        print_table(
            {system: {"jobs-de hit@1": row["hit@1"], "mrr": row["mrr"]} for system, row in scores.items()}
        )


def _as_lists(system: System, searched: SearchSet) -> list[list[float]]:
    return [found.tolist() for found in system(searched)]


def _print_mrr(ranks: dict[str, dict[str, Ranks]], systems: list[str]) -> None:
    rows = {system: {name: summarise(ranks[name][system])["mrr"] for name in ranks} for system in systems}
    better = {name: max(BASELINES, key=lambda system: rows[system][name]) for name in ranks}
    margins = {name: mrr_difference(ranks[name]["search"], ranks[name][better[name]]) for name in ranks}
    rows["search − the better BM25"] = {name: margin["difference"] for name, margin in margins.items()}
    six = [name for name in ranks if SETS[name] in ("german", "english")] or list(ranks)
    print_table(
        {system: row | {"mean": float(np.mean([row[name] for name in six]))} for system, row in rows.items()}
        | {"its 95% interval": {name: margin["interval"] for name, margin in margins.items()}}
        | {"queries": {name: len(ranks[name]["search"]) for name in ranks}}
    )


if __name__ == "__main__":
    main()
