"""The systems of the search benchmark. Each turns a set into ranks for all of its queries."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import kerascomp
from kerascomp.evaluation import retrieval
from kerascomp.evaluation.bm25 import Tokenize, bm25_scores, stem_tokenizer
from kerascomp.evaluation.similarity import Embed
from kerascomp.search.catalogue import read_catalogue
from kerascomp.search.items import Items
from kerascomp.search.pairs import read_pairs

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SUFFIX = " (m/w/d)"  # which German job advertisements carry

# Each set, with the kind of model that searches it.
SETS = {"jobs-de": "german", "xquad-de": "german"}
SETS |= dict.fromkeys(("jobs-en", "amazon-google", "banking", "cranfield"), "english")
SETS |= {"jobs-sv": "swedish", "jobs-de-en": "bilingual"}
# Whether a query belongs to a part, by its place among the distinct queries. Settings are chosen on dev.
PARTS = {"test": lambda place: place % 3 > 0, "dev": lambda place: place % 3 == 0, "all": lambda place: True}


@dataclass
class SearchSet:
    """A folder with catalogue.tsv and queries.tsv, and the model for its language."""

    folder: Path
    embedder: kerascomp.Embedder

    def __post_init__(self) -> None:
        self.catalogue = read_catalogue(self.folder / "catalogue.tsv")
        self.items = Items.of(self.catalogue)
        self.expected = self.catalogue.expected(read_pairs(self.folder / "queries.tsv"))[0]

    @property
    def language(self) -> str:
        """The catalogue's, as Snowball names it."""
        return SETS[self.folder.name].replace("bilingual", "english")

    @cached_property
    def indexed(self) -> kerascomp.Embedder:
        return kerascomp.build_index(self.embedder, self.catalogue)

    def by_bm25(self, tokenize: Tokenize) -> retrieval.Ranks:
        scores = bm25_scores(tokenize, list(self.items.texts), list(self.expected))
        return retrieval.ranks_by_score(scores, self.items, self.expected, tie_seed=0)

    def by_vectors(self, embed: Embed, suffix: str = "") -> retrieval.Ranks:
        scores = retrieval.cosine_scores(embed, self.items, [query + suffix for query in self.expected])
        return retrieval.ranks_by_score(scores, self.items, self.expected, tie_seed=0)

    def by_search(self, indexed: kerascomp.Embedder, suffix: str = "") -> retrieval.Ranks:
        expected = {query + suffix: ids for query, ids in self.expected.items()}
        return retrieval.ranks_by_search(indexed.searcher, expected)


def letter_grams(texts: Sequence[str]) -> list[list[str]]:
    """Return the 3- and 4-grams of each `<word>`."""
    marked = ([f"<{word}>" for word in re.findall(r"\w+", text.lower())] for text in texts)
    return [[w[i : i + n] for w in words for n in (3, 4) for i in range(len(w) - n + 1)] for words in marked]


@cache
def _minilm() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MINILM, device="cpu")


@cache
def _distilled() -> Any:
    from model2vec.distill import distill

    return distill(MINILM, device="cpu")


System = Callable[[SearchSet], retrieval.Ranks]

BASELINES: dict[str, System] = {
    "BM25, stems": lambda data: data.by_bm25(stem_tokenizer(data.language)),
    "BM25, letters": lambda data: data.by_bm25(letter_grams),
}
PEERS: dict[str, System] = {
    "all-MiniLM-L6-v2": lambda data: data.by_vectors(_minilm().encode),
    "model2vec from it": lambda data: data.by_vectors(_distilled().encode),
}
OURS: dict[str, System] = {
    "embed_texts, no index": lambda data: data.by_vectors(data.embedder.embed_texts),
    "search, no learning": lambda data: data.by_search(
        kerascomp.build_index(data.embedder, data.catalogue, learn=False)
    ),
    "search": lambda data: data.by_search(data.indexed),
}
SUFFIXED: dict[str, System] = {
    "embed_texts, no index, with suffix": lambda data: data.by_vectors(data.embedder.embed_texts, SUFFIX),
    "search, with suffix": lambda data: data.by_search(data.indexed, SUFFIX),
}
