"""Distils tables from two teachers, scores them beside the teachers and model2vec, and prints Markdown.

DATA has sentences/stsb-*.csv, similarity/SimLex-999.txt, compounds/, typos/ and search/, as the manual
describes them. GERMAN and ENGLISH are models from `kerascomp compose --case frequent`. Models and scores are
kept in RESULTS, so a run can be resumed. It needs: pip install '.[teacher]' model2vec skeletoken
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import click
import numpy as np

import kerascomp
from kerascomp.evaluation.benchmark_files import read_similarity
from kerascomp.evaluation.similarity import Embed, score_similarity
from training.distilling.models import MINILM, MULTILINGUAL, Models
from training.distilling.sets import SearchSet, dictionary_sentences, sts_score
from training.distilling.words import word_scores
from training.recipes import cached, print_table
from training.search.systems import PARTS

ENGLISH_SETS = ("banking", "amazon-google", "jobs-en", "cranfield")

Row = dict[str, float]


class Bench:
    """Scores systems, and keeps each score in a file. A system is only made if a score is missing."""

    def __init__(self, data: Path, results: Path, vectors: Path, part: str) -> None:
        self.data, self.results, self.part = data, results, part
        self.models = Models(results / "models", vectors)
        self.search_set = cache(lambda name: SearchSet(data / "search" / name))

    def score(self, system: str, task: str, compute: Callable[[], Any]) -> Any:
        return cached(self.results / task / f"{system}.json", compute)

    def sts(self, system: str, language: str, make: Callable[[], Embed]) -> Row:
        file = self.data / "sentences" / f"stsb-{language}-{'dev' if self.part == 'dev' else 'test'}.csv"
        return {"STS-B": self.score(system, file.stem, lambda: sts_score(make(), file))}

    def mrr(self, system: str, sets: Sequence[str], rank: Callable[[SearchSet], list[float]]) -> Row:
        row = {}
        for name in sets:
            found = self.score(system, name, lambda name=name: rank(self.search_set(name)))  # type: ignore[misc]
            row[name] = float(np.mean([each for place, each in enumerate(found) if PARTS[self.part](place)]))
        return row | ({"mean MRR": float(np.mean(list(row.values())))} if len(row) > 1 else {})

    def english(self) -> kerascomp.Embedder:
        return self.models.distilled("en", MINILM, languages="en")

    def multilingual(self, *languages: str) -> kerascomp.Embedder:
        return self.models.distilled("-".join(languages), MULTILINGUAL, languages=languages)

    def adapted(self, start: kerascomp.Embedder, teacher: str, data: SearchSet) -> kerascomp.Embedder:
        """Adapt to a catalogue's texts. Its queries are never seen."""
        name = f"{'-'.join(start.model.languages)} to {data.file.parent.name}"
        return self.models.distilled(name, teacher, start=start, texts=data.file)

    def english_rows(self, systems: Mapping[str, Callable[[], Embed]]) -> dict[str, Row]:
        return {
            system: self.sts(system, "en", make) | self.mrr(system, ENGLISH_SETS, partial(_by_vectors, make))
            for system, make in systems.items()
        }


def english_vectors(bench: Bench, english: str) -> None:
    def by_adapted(data: SearchSet) -> list[float]:
        return data.by_vectors(bench.adapted(bench.english(), MINILM, data).embed_texts)

    rows = bench.english_rows(
        {
            "the teacher": lambda: bench.models.teacher(MINILM).encode,
            "model2vec": bench.models.model2vec,
            "english": lambda: kerascomp.load(english).embed_texts,
            "distilled": lambda: bench.english().embed_texts,
        }
    )
    rows["adapted"] = bench.mrr("adapted", ENGLISH_SETS, by_adapted)
    best = rows["the teacher"]["mean MRR"]
    print_table({system: row | {"of the teacher's": row["mean MRR"] / best} for system, row in rows.items()})


def english_search(bench: Bench, english: str) -> None:
    systems: dict[str, Callable[[SearchSet], list[float]]] = {
        "search, english": lambda data: data.by_search(kerascomp.load(english)),
        "search, distilled": lambda data: data.by_search(bench.english()),
        "search, adapted": lambda data: data.by_search(bench.adapted(bench.english(), MINILM, data)),
    }
    print_table({system: bench.mrr(system, ENGLISH_SETS, rank) for system, rank in systems.items()})


def later_jobs(bench: Bench) -> None:
    derived = bench.models.derived
    makers = {
        "distilled": bench.english,
        "shrunk to 20 MB": lambda: derived("shrunk", lambda: kerascomp.shrink(bench.english(), "20MB")),
        "retrofitted": lambda: derived("retrofitted", lambda: kerascomp.train_retrofitter(bench.english())),
    }
    simlex = read_similarity(bench.data / "similarity" / "SimLex-999.txt")

    def row(system: str, make: Callable[[], kerascomp.Embedder]) -> Row:
        words = bench.score(system, "simlex", lambda: score_similarity(make().embed, simlex)["spearman"])
        return bench.english_rows({system: lambda: make().embed_texts})[system] | {"SimLex": words}

    print_table({system: row(system, make) for system, make in makers.items()})


def german_sentences(bench: Bench, german: str, dictionary: Path) -> None:
    def with_sentences() -> Embed:
        texts = dictionary_sentences(dictionary)
        return bench.models.distilled(
            "de with sentences", MULTILINGUAL, languages="de", texts=texts
        ).embed_texts

    systems = {
        "the teacher": lambda: bench.models.teacher(MULTILINGUAL).encode,
        "german": lambda: kerascomp.load(german).embed_texts,
        "distilled": lambda: bench.multilingual("de").embed_texts,
        "distilled with sentences": with_sentences,
    }
    print_table({system: bench.sts(system, "de", make) for system, make in systems.items()})


def job_titles(bench: Bench, german: str, name: str) -> None:
    start = partial(bench.multilingual, *name.split("-")[1:])
    systems: dict[str, Callable[[SearchSet], list[float]]] = {
        "BM25, letters": SearchSet.by_letters,
        "the teacher": lambda data: data.by_vectors(bench.models.teacher(MULTILINGUAL).encode),
        "distilled": lambda data: data.by_vectors(start().embed_texts),
        "search, distilled": lambda data: data.by_search(start()),
        "search, adapted": lambda data: data.by_search(bench.adapted(start(), MULTILINGUAL, data)),
    }
    if name == "jobs-de":
        systems["search, german"] = lambda data: data.by_search(kerascomp.load(german))
    print_table({system: bench.mrr(system, [name], rank) for system, rank in systems.items()})


def two_languages(bench: Bench) -> None:
    for language, alone in {"de": bench.multilingual("de"), "en": bench.english()}.items():
        models = {language: alone, "de and en": bench.multilingual("de", "en")}
        print_table(word_scores(models, language, bench.data))


def _by_vectors(make: Callable[[], Embed], data: SearchSet) -> list[float]:
    return data.by_vectors(make())


TABLES = ("english", "search", "later-jobs", "german", "jobs-de", "jobs-sv", "jobs-de-en", "words")
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("german")
@click.argument("english")
@click.argument("results", type=FOLDER)
@click.option("--part", type=click.Choice(list(PARTS)), default="all", show_default=True)
@click.option("--only", type=click.Choice(TABLES), multiple=True, default=TABLES, help="A table.")
@click.option("--vectors", type=FOLDER, help="Keeps the teachers' vectors.  [default: RESULTS]")
@click.option("--dictionary", type=Path, default="/usr/share/trans/de-en", show_default=True)
def main(
    data: Path,
    german: str,
    english: str,
    results: Path,
    part: str,
    only: tuple[str, ...],
    vectors: Path | None,
    dictionary: Path,
) -> None:
    bench = Bench(data, results, vectors or results, part)
    tables = {
        "english": partial(english_vectors, bench, english),
        "search": partial(english_search, bench, english),
        "later-jobs": partial(later_jobs, bench),
        "german": partial(german_sentences, bench, german, dictionary),
        "words": partial(two_languages, bench),
    }
    for name in only:
        tables.get(name, partial(job_titles, bench, german, name))()
    print_table(bench.models.costs())


if __name__ == "__main__":
    main()
