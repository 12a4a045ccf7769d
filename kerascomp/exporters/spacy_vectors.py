"""A model as the vectors of a spaCy vocabulary. spaCy finds `create_vectors` through an entry point."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import spacy
import srsly
from spacy.attrs import ORTH
from spacy.strings import StringStore
from spacy.tokens import Doc
from spacy.vectors import BaseVectors, Vectors
from spacy.vocab import Vocab

from kerascomp.errors import KerascompError
from kerascomp.model.folder import load_model, save_model
from kerascomp.model.identity import fingerprint
from kerascomp.model.schema import MISSING, Model
from kerascomp.runtime.inference import Inference
from kerascomp.vectors.table import Table

REGISTERED_NAME = "kerascomp.Vectors.v1"
BATCHER = "kerascomp_batches"
_FOLDER = "kerascomp"  # the model folder, within the pipeline's `vocab`
_CACHED_WORDS = 100_000


@spacy.registry.vectors(REGISTERED_NAME)
def create_vectors() -> Callable[[Vocab], ComposingVectors]:
    """Return what `[nlp.vectors]` in a pipeline's config asks for: a maker of vectors, yet to be loaded."""
    return lambda vocab: ComposingVectors(vocab.strings)


def plain_vectors(table: Table, strings: StringStore, name: str | None = None) -> Vectors:
    """Return a table as spaCy's own kind of vectors, and add its words to `strings`."""
    vectors = Vectors(strings=strings, data=table.take(slice(None)), name=name)
    for word, row in zip(table.source_words(), table.rows[table.source_indices()].tolist(), strict=True):
        vectors.add(strings.add(word), row=row)
    return vectors


class ComposingVectors(BaseVectors):
    """Answers spaCy's tokens as `Embedder.embed` answers words. A key is a word or spaCy's hash of it.

    Args:
        strings: The vocabulary's strings, which turn a hash back into its word.
        model: The model. Without one, no word has a vector until `from_disk` or `from_bytes`.
        name: The name in the pipeline's metadata.

    Example:
        >>> import kerascomp
        >>> nlp = spacy.blank("de")
        >>> nlp.vocab.vectors = ComposingVectors(nlp.vocab.strings, kerascomp.load("sample:de").model)
        >>> [token.has_vector for token in nlp("SOFA RTX3080")]
        [True, False]
    """

    attr, mode = ORTH, "composing"
    key2row: dict[int, int] = {}  # spaCy asks it for each lexeme's rank, and a composed word has no row
    _cache: dict[int | str, np.ndarray | None]

    def __init__(self, strings: StringStore, model: Model | None = None, name: str | None = None) -> None:
        self._stores, self.name = [strings], name
        self._use(model or Model(Table.of([], np.zeros((0, 0), np.float32))))

    @property
    def strings(self) -> StringStore:
        return self._stores[0]

    @strings.setter
    def strings(self, strings: StringStore) -> None:
        # An unpickled vocabulary sets a store here that it then discards, so earlier stores stay in use.
        if not any(strings is store for store in self._stores):
            self._stores.append(strings)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the model's files, so that the copy needs neither this folder nor TensorFlow."""
        return _unpickle, (self._stores, self.name, self.to_bytes())

    def __eq__(self, other: object) -> bool:
        """spaCy asks this before it takes a trained component from another pipeline."""
        if not isinstance(other, ComposingVectors) or self.shape != other.shape:
            return False
        return not self.n_keys or fingerprint(self.model) == fingerprint(other.model)

    def __contains__(self, key: int | str) -> bool:
        return self._vector(key) is not None

    def __getitem__(self, key: int | str) -> np.ndarray:
        if (vector := self._vector(key)) is None:
            raise KeyError(key)
        return vector.copy()

    def get_batch(self, keys: Iterable[int | str]) -> np.ndarray:
        """Return float32 [keys, dimension], with zeros for a missing word. Trained components call this."""
        keys = keys.tolist() if hasattr(keys, "tolist") else keys
        return self._inference.look_up(list(map(self._word, keys))).vectors

    def remember(self, keys: Iterable[int | str]) -> dict[int | str, np.ndarray | None]:
        """Look up together the words that are not in the cache, and return the cache."""
        if len(cache := self._cache) >= _CACHED_WORDS:
            cache = self._cache = {}
        words = {key: word for key in keys if key not in cache and (word := self._word(key))}
        if words and self.n_keys:
            vectors, sources, _ = self._inference.look_up(list(words.values()))
            for key, vector, source in zip(words, vectors, sources.tolist(), strict=True):
                cache[key] = None if source == MISSING else vector
        return cache

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[int]:
        return iter(self.keys())

    def keys(self) -> Iterable[int]:
        """Return the hashes of the table's words."""
        return self._table.keys()

    def most_similar(self, queries: np.ndarray, **options: Any) -> tuple[np.ndarray, ...]:
        """Return the table's nearest words as (keys, rows, scores), as spaCy's own vectors do."""
        return self._table.most_similar(queries, **options)

    def add(self, key: int | str, *, vector: np.ndarray | None = None) -> int:
        raise KerascompError("a composing pipeline's vectors cannot be changed; export with --to spacy")

    @property
    def is_full(self) -> bool:
        return False  # or else spaCy would try to resize them before `add`

    @cached_property
    def data(self) -> np.ndarray:
        """The table's rows."""
        return self.model.final_table.take(slice(None))

    def to_disk(self, path: str | Path, **options: Any) -> None:
        save_model(self.model, Path(path) / _FOLDER, overwrite=True)

    def from_disk(self, path: str | Path, **options: Any) -> Self:
        self._use(load_model(Path(path) / _FOLDER))
        return self

    def to_bytes(self, **options: Any) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.to_disk(folder)
            files = sorted(file for file in Path(folder).rglob("*") if file.is_file())
            return srsly.msgpack_dumps({f.relative_to(folder).as_posix(): f.read_bytes() for f in files})

    def from_bytes(self, data: bytes, **options: Any) -> Self:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # open files outlive it
            for name, content in srsly.msgpack_loads(data).items():
                file = Path(folder, name).resolve()
                if not file.is_relative_to(Path(folder).resolve()):
                    raise KerascompError(f"not a pipeline's vectors: {name!r} lies outside their folder")
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
            return self.from_disk(folder)

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    @property
    def size(self) -> int:
        return self._shape[0] * self._shape[1]

    @property
    def vectors_length(self) -> int:
        return self._shape[1]

    def _use(self, model: Model) -> None:
        self.model, self._inference = model, Inference(model)
        self._shape, self.n_keys = (model.table.row_count, model.table.dimension), len(model.table.words)
        self._cache = {}
        for word in model.table.words:  # as in spaCy's own pipelines, so that every key has its word for good
            self.strings.add(word, allow_transient=False)  # type: ignore[call-arg]
        for stale in ("data", "_table"):
            self.__dict__.pop(stale, None)

    @cached_property
    def _table(self) -> Vectors:
        return plain_vectors(self.model.final_table, self.strings)

    def _vector(self, key: int | str) -> np.ndarray | None:
        """Look a word up once: spaCy asks for it twice for every token."""
        try:
            return self._cache[key]
        except KeyError:
            return self.remember([key]).get(key)

    def _word(self, key: int | str) -> str:
        if isinstance(key, str):
            return key
        for store in self._stores:
            if key in store:  # type: ignore[operator]
                return store[key]
        return ""


@spacy.Language.factory(BATCHER)
class Batcher:
    """A component that looks up the words of many texts at once, which is faster. It changes no result."""

    def __init__(self, nlp: spacy.Language, name: str) -> None:
        self.vocab = nlp.vocab

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in spacy.util.minibatch(docs, batch_size):
            if isinstance(self.vocab.vectors, ComposingVectors):
                self.vocab.vectors.remember({token.orth for doc in batch for token in doc})
            yield from batch


def _unpickle(stores: list[StringStore], name: str | None, data: bytes) -> ComposingVectors:
    vectors = ComposingVectors(stores[0], name=name)
    vectors._stores = stores
    return vectors.from_bytes(data)
