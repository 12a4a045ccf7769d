"""The retrieval part of `evaluate`: chooses each source's catalogue, and scores its ways to search it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from kerascomp.embedder import Embedder
from kerascomp.errors import KerascompError, log
from kerascomp.evaluation import retrieval
from kerascomp.evaluation.acceptance import FirstHits
from kerascomp.evaluation.results import Result
from kerascomp.search.building import with_catalogue
from kerascomp.search.catalogue import Catalogue
from kerascomp.search.items import Items
from kerascomp.search.pairs import Pairs
from kerascomp.search.searcher import Searcher


def evaluate_retrieval(
    embedders: Mapping[str, Embedder], pairs: Pairs, among: Catalogue | None, data: str, seed: int
) -> Result:
    """Score all sources on one catalogue: `among`, or the first index, or else the expected texts.

    An indexed source gets three rows, for plain BM25, its text vectors and its search.
    """
    indexes = [embedder.model.index for embedder in embedders.values() if embedder.model.index]
    if indexes and not among:
        items = Items.stored(indexes[0].arrays)
        catalogue = Catalogue(items.ids.take(items.owners), list(items.texts))
    else:
        catalogue = _given_catalogue(pairs, among, data)
        items = Items.of(catalogue)
    expected, unknown = catalogue.expected(pairs)
    queries, tie_seed = list(expected), seed if indexes or catalogue.ids != catalogue.texts else None
    counts = {"queries": len(queries), "items": len(items)} | ({"unknown items": unknown} if unknown else {})
    scores: dict[str, dict[str, Any]] = {}
    tests, curves = [], {}
    # A query has no answer if its item is left empty, or is not in the catalogue.
    every_query = [*pairs.unanswered, *(query for query, _ in pairs.rows)]
    asked = {query: Counter[str]() for query in every_query} | expected
    counts |= {"queries without an answer": len(asked) - len(expected)} if len(asked) > len(expected) else {}

    def add(name: str, ranks: retrieval.Ranks, coverage: float | None = None) -> None:
        scores[name] = retrieval.summarise(ranks) | {"coverage": coverage} | counts

    for name, embedder in embedders.items():
        cosines = retrieval.cosine_scores(embedder.embed_texts, items, queries)
        by_vectors = retrieval.ranks_by_score(cosines, items, expected, tie_seed)
        coverage = float(np.mean(embedder.embed_texts(queries).any(1)))
        if not embedder.model.index:
            add(name, by_vectors, coverage)
            continue
        from kerascomp.evaluation.bm25 import bm25_scores, stem_tokenizer

        searcher = Searcher.of(with_catalogue(embedder.model, items), embedder.inference)
        if taught := sum(query in searcher.corrections for query in queries):
            log.warning(f"{name} was given {taught:,} of the {len(queries):,} queries as pairs")
        plain = bm25_scores(stem_tokenizer(searcher.stemmer), list(items.whole_texts()), queries)
        rivals = {"BM25": retrieval.ranks_by_score(plain, items, expected, seed), "vectors": by_vectors}
        by_search = retrieval.ranks_by_search(searcher, expected)
        add(f"{name}: BM25", rivals["BM25"])
        add(f"{name}: vectors", by_vectors, coverage)
        add(f"{name}: search", by_search)
        first_hits = FirstHits.of(searcher, asked)
        scores[f"{name}: search"] |= first_hits.scores()
        _, shares, precisions = first_hits.curve()
        curves[name] = shares.tolist(), precisions.tolist()
        for rival, ranks in rivals.items():
            heading = {"test": "bootstrap", "systems": f"{name}: search − {rival}"}
            tests.append(heading | retrieval.mrr_difference(by_search, ranks, seed))
    return Result("retrieval", data, scores, tests=tests, acceptance=curves)


def _given_catalogue(pairs: Pairs, among: Catalogue | None, data: str) -> Catalogue:
    """Return `among` if it has ids, and otherwise its texts together with those that the pairs expect."""
    if among and among.ids != among.texts:
        return among
    if pairs.by_id and not among:
        raise KerascompError(f"{data} has ids, so it needs an indexed model, or the catalogue as --among")
    texts = [*(among.texts if among else ()), *(item for _, item in pairs.rows if not pairs.by_id)]
    return Catalogue(texts, texts)
