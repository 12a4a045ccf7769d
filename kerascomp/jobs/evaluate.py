"""Scores several sources on the same benchmark files."""

from collections.abc import Mapping, Sequence, Sized
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kerascomp.embedder import Embedder, load
from kerascomp.evaluation.benchmark_files import read_similarity
from kerascomp.evaluation.compounds import evaluate_compounds
from kerascomp.evaluation.results import Result
from kerascomp.evaluation.similarity import score_similarity
from kerascomp.jobs.retrieval import evaluate_retrieval
from kerascomp.lexicon.readers.compound_list import read_compounds
from kerascomp.search.catalogue import read_catalogue
from kerascomp.search.pairs import read_pairs
from kerascomp.vectors.languages import Language
from kerascomp.vectors.vocabulary import Case

if TYPE_CHECKING:
    from kerascomp.evaluation.entailment import LabelledPairs


def evaluate(
    sources: Mapping[str, Any],
    *,
    similarity: Sequence[str | Path] = (),
    entailment: Sequence[str | Path] = (),
    compounds: str | Path | None = None,
    retrieval: Any = None,
    among: Any = None,
    seed: int = 0,
    limit: int | None = None,
    encoding: str = "utf-8",
    case: Case | None = None,
    language: Language = None,
) -> list[Result]:
    """Score several sources side by side, and return one result for each file or each split of it.

    Args:
        sources: Names, each with what `load` takes.
        similarity: Files of word pairs with ratings.
        entailment: Files of word pairs with true or false, or folders of train and test files.
        compounds: A file of compounds and their two parts.
        retrieval: Queries with the items that they should find, as `build_index` takes its pairs.
        among: The catalogue for `retrieval`, as `build_index` takes it. The default is an indexed source's
            own, or else the expected texts.
        seed: For random splits, ties and intervals.
        limit: As in `load`.
        encoding: Of the files that are read.
        case: As in `load`.
        language: As in `load`.

    Example:
        >>> (result,) = evaluate({"sample": "sample:de"}, retrieval=[("Sofa", "Couch")], among=["Fahrrad"])
        >>> result.scores["sample"]["mrr"]
        1.0
    """
    # The small files come first, so that a fault in one shows before any table is read.
    rated = {str(path): read_similarity(path, encoding) for path in similarity}
    splits = {name: split for path in entailment for name, split in _splits(path, encoding, seed).items()}
    listed = read_compounds(compounds, encoding) if compounds else []
    searches = read_pairs(() if retrieval is None else retrieval, encoding, unanswered=True)
    has_catalogue = among is not None and not (isinstance(among, Sized) and len(among) == 0)
    catalogue = read_catalogue(among, encoding) if has_catalogue else None
    loaded = {
        name: load(source, limit=limit, encoding=encoding, case=case, language=language)
        for name, source in sources.items()
    }

    results = [
        Result(
            "similarity", data, {name: score_similarity(e.embed, pairs, seed) for name, e in loaded.items()}
        )
        for data, pairs in rated.items()
    ]
    results += [
        Result("entailment", data, {name: _entailment(e, *split) for name, e in loaded.items()})
        for data, split in splits.items()
    ]
    if compounds:
        systems = {name: embedder.inference for name, embedder in loaded.items()}
        results.append(evaluate_compounds(systems, listed, str(compounds)))
    if searches.rows:
        data = str(retrieval) if isinstance(retrieval, str | Path) else "pairs in memory"
        results.append(evaluate_retrieval(loaded, searches, catalogue, data, seed))
    return results


def _splits(path: str | Path, encoding: str, seed: int) -> dict[str, tuple[LabelledPairs, LabelledPairs]]:
    from kerascomp.evaluation.entailment import read_splits  # only entailment needs scikit-learn

    return {f"{path} ({name})": split for name, split in read_splits(path, encoding, seed).items()}


def _entailment(embedder: Embedder, train: LabelledPairs, test: LabelledPairs) -> dict[str, float | None]:
    """LEAR puts the hierarchy into the vectors' lengths, which only its own metric reads."""
    from kerascomp.evaluation.entailment import score_entailment
    from kerascomp.evaluation.lear import score_lear_m

    scores = score_entailment(embedder.embed, train, test)
    if scores["accuracy"] is not None and any(step.method == "lear" for step in embedder.model.retrofitters):
        scores |= {
            f"lear-m {name}": value for name, value in score_lear_m(embedder.embed, train, test).items()
        }
    return scores
