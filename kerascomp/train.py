"""The two training jobs, from any source to a new embedder."""

import gc
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from kerascomp.compounds.lists import Compound, read_compounds
from kerascomp.embedder import Embedder, load
from kerascomp.learning import compose_methods, retrofit_methods
from kerascomp.learning.settings import choose, override
from kerascomp.lexicon.relations import Relations
from kerascomp.lists import read_words
from kerascomp.vectors.vocabulary import Case

File = str | Path


def train_composer(
    source: Any,
    *,
    compounds: File | Iterable[tuple[str, str, str]] | None = None,
    method: str = "hybrid",
    exclude: File | Iterable[str] = (),
    seed: int = 0,
    strategy: Any = None,
    limit: int | None = None,
    encoding: str = "utf-8",
    case: Case | None = None,
    **settings: Any,
) -> Embedder:
    """An embedder that also has vectors for words that `source` lacks.

    It learns from `compounds`, a file or (compound, modifier, head) triples, or else from compounds
    mined from the table. `exclude`, a file or a list of words, stays out of training. `strategy` is a
    `tf.distribute` strategy. `source`, `limit`, `encoding` and `case` are as in `load`. Further keywords
    change the method's settings.
    """
    override(choose(compose_methods.METHODS, method).settings, settings)  # a typo should cost no waiting
    if isinstance(compounds, File):
        compounds = read_compounds(compounds, encoding)
    excluded = _words(exclude, encoding)
    listed = None if compounds is None else [Compound(*triple) for triple in compounds]
    model = load(source, limit=limit, encoding=encoding, case=case).model

    from kerascomp.learning.compose import compose

    model = compose(
        model,
        compounds=listed,
        method=method,
        exclude=excluded,
        seed=seed,
        strategy=strategy,
        settings=settings,
    )
    gc.collect()  # the trained layers refer to each other, and hold a second copy of every weight
    return Embedder(model)


def train_retrofitter(
    source: Any,
    *,
    lexicons: Any = "wordnet",
    apart: Any = None,
    relations: Mapping[str, str] | None = None,
    method: str = "contrastive",
    exclude: File | Iterable[str] = (),
    strength: float | None = None,
    seed: int = 0,
    strategy: Any = None,
    limit: int | None = None,
    encoding: str = "utf-8",
    case: Case | None = None,
    **settings: Any,
) -> Embedder:
    """An embedder whose vectors follow `lexicons`: "wordnet", a file, a `Lexicon`, or a list of these.

    `apart` is a file of words that must not be confused, and `relations` gives roles to a knowledge
    graph's relations. `strength` runs from 0 (unchanged) to 1. The other arguments are as in
    `train_composer`.
    """
    override(choose(retrofit_methods.METHODS, method).settings, settings)
    Relations(relations or {})  # refuses an unknown role
    excluded = _words(exclude, encoding)
    model = load(source, limit=limit, encoding=encoding, case=case).model

    from kerascomp.learning.retrofit import retrofit

    return Embedder(
        retrofit(
            model,
            lexicons=lexicons if isinstance(lexicons, list | tuple) else [lexicons],
            apart=apart,
            relations=relations,
            method=method,
            exclude=excluded,
            strength=strength,
            encoding=encoding,
            seed=seed,
            strategy=strategy,
            settings=settings,
        )
    )


def _words(words: File | Iterable[str], encoding: str) -> list[str]:
    return read_words(words, encoding) if isinstance(words, File) else list(words)
