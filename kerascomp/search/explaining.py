"""Says how a query was read, and why each hit was found."""

from collections.abc import Iterator, Sequence
from typing import Any

from kerascomp.search.building import Blend
from kerascomp.search.fields import Where
from kerascomp.search.reading import QueryWord
from kerascomp.search.searcher import Searcher
from kerascomp.search.terms import searched_text

_ROUNDING = 1e-5
_SHARED_LETTERS = 0.4  # of a query word's n-grams, by weight, from which a word is shown as its match


def explain(
    searcher: Searcher, queries: Sequence[str], k: int, where: Where | None = None, min_confidence: float = 0
) -> Iterator[dict[str, Any]]:
    """Yield for each query its `query`, `words` and `hits`, as plain JSON values.

    A word has its `source`, its `parts`, the words that are `also` searched for it, and its `weight`: its
    share of the query's keywords. A hit also has the `evidence` that adds up to its score, with what
    `lifted` an exact name or a correction to the top, and `matched`: for each query word the text's words
    that share a stem, a part or many letters.
    """
    conditions = searcher.items.fields.conditions(where)
    for query in searcher.read(queries):
        ranking, distinct = searcher.rank(query, k, conditions), list(dict.fromkeys(query.words))
        total = sum(reading.words.total for reading in distinct) or 1
        words = [
            {"word": each.word, "source": each.source, "parts": each.parts, "also": each.also}
            | {"weight": round(each.words.total / total, 3)}
            for each in distinct
        ]
        hits = []
        for hit, shares in zip(
            searcher.hits(ranking, k, min_confidence),
            ranking.evidence.parts[:, ranking.places].T * searcher.blend,
            strict=False,
        ):
            evidence = Blend(*shares.round(6).tolist())._asdict()
            if (lift := round(hit.score - float(shares.sum()), 6)) > _ROUNDING:
                evidence["lifted"] = lift
            hits.append(
                hit.as_dict() | {"evidence": evidence, "matched": _matched(searcher, distinct, hit.text)}
            )
        yield {"query": query.typed, "words": words, "hits": hits}


def _matched(searcher: Searcher, query: list[QueryWord], text: str) -> dict[str, list[str]]:
    found = searcher.reader.literal(list(dict.fromkeys(searcher.reader.cut(searched_text(text)))))
    matched = {asked.word: [each.word for each in found if _matches(asked, each)] for asked in query}
    return {word: matches for word, matches in matched.items() if matches}


def _matches(asked: QueryWord, found: QueryWord) -> bool:
    shared = sum(weight for term, weight in asked.letters.weights.items() if term in found.letters.weights)
    shares_term = not asked.words.weights.keys().isdisjoint(found.words.weights)
    return shares_term or shared > _SHARED_LETTERS * asked.letters.total
