"""The vectors of a spaCy pipeline, read from its files, so that none of its code runs."""

import importlib.util
import json
import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from kerascomp.errors import KerascompError, log, needs
from kerascomp.io.inputs import record_inputs
from kerascomp.io.memory import check_memory
from kerascomp.vectors.formats.builder import LIMIT_ADVICE, check_finite
from kerascomp.vectors.frequencies import listed_languages, word_frequencies
from kerascomp.vectors.ranks import is_unordered
from kerascomp.vectors.table import Table

_BLOCK = 16_384
_FLORET_BLOCK = 32  # words at a time, whose n-grams' rows stay in the processor's cache
_LANGUAGE = re.compile(r"(?!xx|mul)[a-z]{2,3}")  # spaCy has those two for "several languages"
_PIPELINE_NAME = re.compile(r"[a-z]{2,3}_core_(news|web)_(md|lg)")  # spaCy's own pipelines that have vectors


def find_vocab(folder: Path) -> Path | None:
    """Return the `vocab` folder of a pipeline, or of the package that holds it."""
    candidates = (folder, folder / "vocab", *sorted(folder.glob("*/vocab")))
    return next((vocab for vocab in candidates if (vocab / "key2row").is_file()), None)


def find_installed(name: str) -> Path | None:
    """Return the `vocab` folder of an installed pipeline. The package is found, not imported."""
    spec = importlib.util.find_spec(name) if name.isidentifier() and name != "__main__" else None
    return find_vocab(Path(spec.origin).parent) if spec and spec.origin else None


def download_advice(name: str) -> str:
    """Return the end of a message that says how to install the pipeline, if this is the name of one."""
    return f"; install it with `python -m spacy download {name}`" if _PIPELINE_NAME.fullmatch(name) else ""


def read_pipeline(
    name: str, vocab: Path, limit: int | None, languages: tuple[str, ...]
) -> tuple[Table, tuple[str, ...]]:
    """Read the first `limit` words in the order of spaCy's keys, or all if that is not by frequency.

    Returns:
        The table, and `languages` or else the pipeline's own.
    """
    record_inputs(vocab.parent if vocab.name == "vocab" else vocab)
    try:
        languages = languages or _own_languages(vocab)
        config = _optional_json(vocab / "vectors.cfg")
        if config.get("mode") == "floret":
            return _read_floret(name, vocab, config, limit, languages), languages
        words, rows = _read_keys(name, vocab, limit)
        if not words:
            raise KerascompError(
                f"{name}: the pipeline has no word vectors; take one that ends in _md or _lg"
            )
        # A table of row numbers does the renumbering, before any vector is read.
        numbers = Table(words, np.arange(len(_mapped(vocab))), rows).select(np.arange(len(words)))
        return Table(words, _read_rows(name, vocab, numbers.take(slice(None))), numbers.rows), languages
    except KerascompError:
        raise
    except (OSError, EOFError, ValueError, IndexError, TypeError, AttributeError) as error:
        raise KerascompError(f"{name}: the pipeline's vocab folder is damaged: {error}") from error


def _own_languages(vocab: Path) -> tuple[str, ...]:
    language = _optional_json(vocab.parent / "meta.json").get("lang", "") if vocab.name == "vocab" else ""
    return (language,) if _LANGUAGE.fullmatch(language) else ()


def _optional_json(file: Path) -> dict[str, Any]:
    return json.loads(file.read_bytes()) if file.exists() else {}


def _read_floret(
    name: str, vocab: Path, config: dict[str, Any], limit: int | None, languages: tuple[str, ...]
) -> Table:
    """Give floret's vectors to the language's frequent words, since floret stores hashed n-grams alone."""
    with needs(f"{name}: reading a spaCy pipeline", "pip install spacy"):
        from spacy.vectors import Vectors

    if not (words := list(islice(word_frequencies(listed_languages(languages)), limit))):
        cause = f"wordfreq has none for {', '.join(languages)}" if languages else "--language chooses one"
        raise KerascompError(f"{name}: its floret vectors come without a list of words, and {cause}")
    floret = Vectors(data=np.asarray(_mapped(vocab), np.float32), **config)
    vectors = _empty_rows(name, vocab, len(words))
    for start in range(0, len(words), _FLORET_BLOCK):
        vectors[start : start + _FLORET_BLOCK] = floret.get_batch(words[start : start + _FLORET_BLOCK])
    check_finite(vectors, lambda _: name)
    log.info(f"{name}: floret vectors have no words of their own, so {len(words):,} were taken from wordfreq")
    return Table.of(words, vectors)


def _read_keys(name: str, vocab: Path, limit: int | None) -> tuple[list[str], np.ndarray]:
    with needs(f"{name}: reading a spaCy pipeline", "pip install spacy"):
        import srsly
        from spacy.strings import get_string_id
        from spacy.symbols import IDS

    rows = srsly.read_msgpack(vocab / "key2row")
    strings = [*IDS, *json.loads((vocab / "strings.json").read_bytes())]
    words = dict(zip(map(get_string_id, strings), strings, strict=True))
    keys = list(filter(words.__contains__, rows))
    if len(keys) < len(rows):
        log.warning(f"{name}: left out {len(rows) - len(keys):,} keys that have no word")
    found = [words[key] for key in keys]
    count = limit if limit and not is_unordered(found) else None
    return found[:count], np.array([rows[key] for key in keys[:count]], np.int64)


def _read_rows(name: str, vocab: Path, rows: np.ndarray) -> np.ndarray:
    """Copy rows a block at a time, so that the file never stays in memory beside the table."""
    vectors = _empty_rows(name, vocab, len(rows))
    for block in np.split(np.argsort(rows), range(_BLOCK, len(rows), _BLOCK)):
        vectors[block] = values = _mapped(vocab)[rows[block]]
        check_finite(values, lambda _: name)
    return vectors


def _empty_rows(name: str, vocab: Path, count: int) -> np.ndarray:
    _, dimension = _mapped(vocab).shape
    check_memory(count * dimension * 4, f"{name}: {count:,} rows", LIMIT_ADVICE)
    return np.empty((count, dimension), np.float32)


def _mapped(vocab: Path) -> np.ndarray:
    return np.lib.format.open_memmap(vocab / "vectors", mode="r")
