"""The object that users hold, and `load`, which opens one."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, get_args, overload

import numpy as np

from kerascomp.arguments import as_count, as_strings
from kerascomp.errors import KerascompError, needs
from kerascomp.io.inputs import record_inputs, remembering_inputs
from kerascomp.io.outputs import check_output
from kerascomp.model.folder import find_model_folder, load_model, save_model
from kerascomp.model.identity import describe, fingerprint
from kerascomp.model.resizing import limit_words
from kerascomp.model.schema import COMPOSED, KNOWN, MISSING, SOURCES, SPELLED, Model
from kerascomp.runtime.engines import convert_model
from kerascomp.runtime.forks import no_fork
from kerascomp.runtime.inference import Inference
from kerascomp.vectors.folding import characters_for
from kerascomp.vectors.languages import Language, language_codes
from kerascomp.vectors.neighbours import Neighbours, catalogue_neighbours, table_neighbours
from kerascomp.vectors.vocabulary import Case

if TYPE_CHECKING:
    from kerascomp.io.rows import Columns
    from kerascomp.runtime.texts import TextEncoder
    from kerascomp.search.fields import Where
    from kerascomp.search.searcher import Hit, Searcher

BATCH = 8192  # words at a time, where not all of their vectors are needed at once


@dataclass(frozen=True, eq=False)
class Lookup:
    """Words' vectors and where they came from, in the order asked."""

    vectors: np.ndarray  # float32 [words, dimension], zeros for a missing word
    sources: list[str]  # known, composed, spelled or missing
    parts: list[list[str]]  # a known word's matching form, a compound's parts, or the word that a typo meant


class Embedder:
    """Turns words and texts into vectors. `load` and the jobs make one.

    It never changes. Threads may share it, and a forked process may go on using it. Methods that take a
    list of strings also take one string, and then return one result.

    Attributes:
        model: The table and the trained steps, as plain data.
        inference: Runs the model's layers on words.
        inputs: The files and folders that it was made from, which `save` and `export` never replace.

    Example:
        >>> load("sample:de").embed(["Sofa", "Tisch"]).shape
        (2, 300)
    """

    def __init__(self, model: Model) -> None:
        self.model, self.inference = model, Inference(model)
        self.inputs: frozenset[Path] = frozenset()
        self._folder: tuple[Path, int | None] | None = None  # where it was opened, and with which limit

    def __repr__(self) -> str:
        steps = [step.method for step in (self.model.composer, *self.model.retrofitters) if step]
        size = f"{len(self.model.table.words):,} words × {self.dimension}"
        return f"<Embedder: {', '.join([size, *steps])}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a folder's embedder as a reference, so that worker processes share its files."""
        if self._folder:
            return _reopen, (*self._folder, self.model.case, self.model.languages, self.fingerprint)
        return Embedder, (replace(self.model),), {"inputs": self.inputs}  # the copy has no cached lookups

    @property
    def words(self) -> list[str]:
        """The table's words in their source's order, which is most frequent first in most. Read-only."""
        with no_fork:
            return self._words

    @cached_property
    def _words(self) -> list[str]:
        return _ReadOnlyList(self.model.table.source_words())

    @property
    def dimension(self) -> int:
        """The number of values in a vector."""
        return self.model.table.dimension

    @property
    def fingerprint(self) -> str:
        """Changes whenever the vectors do. Store it with an index, to notice when that is stale."""
        with no_fork:
            return fingerprint(self.model)

    @cached_property
    def text_encoder(self) -> TextEncoder:
        """Cuts texts into words and pools their vectors."""
        from kerascomp.runtime.texts import TextEncoder  # SciPy would slow a process that asks for one word

        return TextEncoder(self.inference)

    @cached_property
    def searcher(self) -> Searcher:
        """Ranks the catalogue of an indexed model."""
        from kerascomp.search.searcher import Searcher

        return Searcher.of(self.model, self.inference)

    def embed(self, words: str | Iterable[str]) -> np.ndarray:
        """Return the words' vectors, float32 [words, dimension], with zeros for a missing word."""
        listed = as_strings(words)
        with no_fork:
            vectors = self.inference.look_up(listed).vectors
        return vectors[0] if isinstance(words, str) else vectors

    def lookup(self, words: str | Iterable[str]) -> Lookup:
        """Return what `embed` does, with each vector's source and parts.

        Example:
            >>> found = load("sample:de").lookup(["SOFA", "RTX3080"])
            >>> found.sources, found.parts
            (['known', 'missing'], [['Sofa'], []])
        """
        listed = as_strings(words)
        with no_fork:
            vectors, sources, parts = self.inference.look_up(listed)
        return Lookup(vectors, [SOURCES[code] for code in sources.tolist()], self.model.table.words_at(parts))

    def embed_texts(self, texts: str | Iterable[str]) -> np.ndarray:
        """Return a vector of length 1 for each text, or zeros if none of its words has a vector."""
        listed = as_strings(texts)
        with no_fork:
            vectors = self.text_encoder.embed(listed)
        return vectors[0] if isinstance(texts, str) else vectors

    @overload
    def search(  # type: ignore[overload-overlap]
        self, queries: str, k: int = 10, *, where: Where | None = None, min_confidence: float = 0
    ) -> list[Hit]: ...
    @overload
    def search(
        self, queries: Iterable[str], k: int = 10, *, where: Where | None = None, min_confidence: float = 0
    ) -> list[list[Hit]]: ...
    def search(
        self, queries: str | Iterable[str], k: int = 10, *, where: Any = None, min_confidence: float = 0
    ) -> Any:
        """Return each query's k best items in the catalogue that `build_index` added, best first.

        A hit is a named tuple of `id`, `text` and `score`, which also has the attributes `confidence`, `name`
        and `fields`. A query without words has no hits.

        Args:
            queries: One text or several.
            k: The most hits that each gets.
            where: Stored fields, each with the value that an item must have, or a list of alternatives.
            min_confidence: Leaves out the hits that are less likely than this to be right.
        """
        listed = as_strings(queries)
        with no_fork:
            results = list(self.searcher.search(listed, k, where, min_confidence))
        return results[0] if isinstance(queries, str) else results

    def match(
        self,
        rows: Any,
        text: Columns = None,
        *,
        same: Columns = None,
        min_confidence: float = 0,
        k: int = 1,
        encoding: str = "utf-8",
    ) -> list[dict[str, Any]]:
        """Return a table's rows with `match_query`, `match_id`, `match_name` and `match_confidence`.

        Args:
            rows: A file, a data frame, dicts, a dict of columns, or texts.
            text: The column to search for, or several.
            same: Columns in which a row must agree with the item's stored field.
            min_confidence: Below this, a row's id and name are empty.
            k: A row comes once for each of so many hits.
            encoding: That of a file.
        """
        from kerascomp.search.matching import Matching

        matching = Matching.open(rows, encoding, text, same)
        columns = matching.columns
        with no_fork:
            return [
                dict(zip(columns, row, strict=True)) for row in matching.run(self.searcher, k, min_confidence)
            ]

    @overload
    def split(self, words: str) -> list[str]: ...  # type: ignore[overload-overlap]
    @overload
    def split(self, words: Iterable[str]) -> list[list[str]]: ...
    def split(self, words: str | Iterable[str]) -> Any:
        """Return each compound's parts, even if the table has the word. Any other word has none."""
        listed = as_strings(words)
        with no_fork:
            parts = self.model.table.words_at(self.inference.split(listed))
        return parts[0] if isinstance(words, str) else parts

    @overload
    def most_similar(  # type: ignore[overload-overlap]
        self, words: str, k: int = 10, *, among: Iterable[str] | None = None
    ) -> Neighbours: ...
    @overload
    def most_similar(
        self, words: Iterable[str], k: int = 10, *, among: Iterable[str] | None = None
    ) -> list[Neighbours]: ...
    def most_similar(self, words: str | Iterable[str], k: int = 10, *, among: Any = None) -> Any:
        """Return each word's nearest neighbours as (word, cosine), best first. A missing word has none.

        Args:
            words: The queries.
            k: How many neighbours each gets.
            among: Words or titles to compare with by their text vectors. By default the neighbours are the
                table's words, one for each row, without the query's own row and its case variants.
        """
        queries, k, model = as_strings(words), as_count(k, "k"), self.model
        items = None if among is None else list(dict.fromkeys(as_strings(among)))
        with no_fork:
            if items is None:
                results = table_neighbours(
                    model.final_table, model.vocabulary, queries, self.embed(queries), k
                )
            else:
                vectors = self.embed_texts(items)
                results = list(catalogue_neighbours(items, vectors, self.embed_texts(queries), k))
        return results[0] if isinstance(words, str) else results

    def coverage(self, queries: Iterable[str]) -> dict[str, Counter[str]]:
        """Count a query log's words by their source. A query that the table lacks counts as its words."""
        lines, words = as_strings(queries), Counter[str]()
        with no_fork:
            for line, index in zip(lines, self.model.vocabulary.find(lines).tolist(), strict=True):
                words.update([line] if index >= 0 else self.text_encoder.cut(line))
        counts = {SOURCES[source]: Counter[str]() for source in (KNOWN, COMPOSED, SPELLED, MISSING)}
        distinct = list(words)
        for start in range(0, len(distinct), BATCH):
            batch = distinct[start : start + BATCH]
            for word, source in zip(batch, self.lookup(batch).sources, strict=True):
                counts[source][word] = words[word]
        return counts

    def transform(self, vectors: np.ndarray) -> np.ndarray:
        """Apply the retrofitters' learned map to vectors [..., dimension] of the original space."""
        vectors = np.asarray(vectors, np.float32)
        if not self.model.retrofitters:
            raise KerascompError("these vectors have no learned map; train one with retrofit")
        if vectors.shape[-1:] != (self.dimension,):
            raise KerascompError(f"vectors must have the shape [n, {self.dimension}], not {vectors.shape}")
        with no_fork:
            return self.inference.transform(vectors.reshape(-1, self.dimension)).reshape(vectors.shape)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write a model folder with its report.html, whole or not at all.

        Args:
            path: The folder.
            overwrite: Whether to replace a folder that kerascomp wrote. One of `inputs` is never replaced.
        """
        from kerascomp.evaluation.report import model_report
        from kerascomp.search.building import storable

        check_output(path, overwrite=overwrite, inputs=self.inputs)
        with no_fork:
            convert_model(self.model)
            model = storable(self.model)
            report = model_report(model, describe(model), self._examples())
        save_model(model, path, overwrite=overwrite, report=report)

    def export(
        self,
        to: str,
        path: str | Path,
        *,
        int8: bool = False,
        add: Iterable[str] = (),
        vectors: bool = False,
        overwrite: bool = False,
    ) -> Path:
        """Write the model for another system, check the result against this embedder, and return its path.

        Args:
            to: The format, as on the command line.
            path: The file or folder. A SavedModel goes into the next numbered folder within it.
            int8: Whether a SavedModel or TFLite file stores its tables in 8 bits.
            add: Words to compose and append to a format that holds only a table.
            vectors: Whether OpenSearch's bulk file holds text vectors, for a k-NN field.
            overwrite: Whether to replace what is there. One of `inputs` is never replaced.
        """
        from kerascomp.exporters import export

        if to != "savedmodel":
            check_output(path, overwrite=overwrite, inputs=self.inputs)
        with needs(f"exporting to {to}"):
            return export(
                self.model,
                self.lookup,
                to,
                path,
                int8=int8,
                add=as_strings(add),
                vectors=vectors,
                overwrite=overwrite,
            )

    def _examples(self) -> list[dict[str, Any]]:
        """Return the composer's example words for the report, composed as if the table lacked them."""
        words = self.model.composer.record.get("examples") if self.model.composer else None
        if not words:
            return []
        vectors = self.inference.unknown(words).vectors
        near = table_neighbours(self.model.final_table, self.model.vocabulary, words, vectors, 5)
        return [
            {"word": word, "parts": parts, "neighbours": [neighbour for neighbour, _ in neighbours]}
            for word, parts, neighbours in zip(words, self.split(words), near, strict=True)
        ]


@remembering_inputs
@no_fork
def load(
    source: Any,
    *,
    limit: int | None = None,
    encoding: str = "utf-8",
    case: Case | None = None,
    language: Language = None,
) -> Embedder:
    """Open vectors or a model.

    Args:
        source: A model folder, a vector file, a spaCy pipeline, `hf:OWNER/NAME`, `sample:de`, `sample:en`,
            gensim's `KeyedVectors`, a pair (words, array) or an `Embedder`.
        limit: Keep only so many of the most frequent words.
        encoding: That of a text file.
        case: "exact" tries a word as typed first, and "frequent" always takes its most frequent form. It
            replaces what a model folder has stored.
        language: The code of the table's language, such as "nl", or a list of them. It chooses the stemmer
            and the list of frequent words, which are otherwise inferred.

    Example:
        >>> load("sample:de", limit=1000)
        <Embedder: 1,000 words × 300>
    """
    if case not in (None, *get_args(Case)):
        raise KerascompError(f"case must be exact or frequent, not {case!r}")
    limit = None if limit is None else as_count(limit, "limit")
    languages = language_codes(language)
    if folder := find_model_folder(source):
        model = load_model(folder)
    elif isinstance(source, Embedder):
        record_inputs(*source.inputs)
        model = source.model
    else:
        from kerascomp.vectors.sources import read_source

        table, languages = read_source(source, limit=limit, encoding=encoding, language=languages)
        model = Model(table, _origin(source), characters=characters_for(table.words))
    if case not in (None, model.case):
        model = replace(model, case=case)
    if languages not in ((), model.languages):
        model = replace(model, languages=languages)
    if limit is not None and (limited := limit_words(model, limit)) is not model:
        model = limited
        if model.index:
            from kerascomp.search.building import refresh_index

            model = refresh_index(model)
    if isinstance(source, Embedder) and model is source.model:
        return source
    embedder = Embedder(model)
    embedder._folder = (folder.absolute(), limit) if folder else None
    return embedder


def _reopen(folder: Path, limit: int | None, case: Case, languages: Language, expected: str) -> Embedder:
    embedder = load(folder, limit=limit, case=case, language=languages)
    if embedder.fingerprint != expected:
        raise KerascompError(f"{folder}: holds another model than when this embedder was pickled")
    return embedder


def _origin(source: Any) -> str:
    """Return a source's name without its folders, since a model is often passed on to others."""
    if not isinstance(source, str | os.PathLike):
        return "vectors in memory"
    return Path(source).absolute().name if os.path.exists(source) else os.fspath(source)


class _ReadOnlyList(list[str]):
    """Compares, slices and adds as a list does, which a tuple would not. Its copies are ordinary lists."""

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError("an embedder's words cannot be changed; copy them with list(...)")

    append = clear = extend = insert = pop = remove = reverse = sort = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)
