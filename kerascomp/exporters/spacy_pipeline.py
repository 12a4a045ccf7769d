"""A spaCy pipeline with a tokeniser and the vectors, and no trained components.

A tagger or parser works only with the vectors that it was trained on, so none is carried over.
"""

import re
from pathlib import Path

import numpy as np

from kerascomp.errors import KerascompError, log
from kerascomp.exporters.tables import compare_tables
from kerascomp.vectors.table import Table

try:
    import spacy
    from spacy.vectors import Vectors
except ImportError:
    raise KerascompError("exporting to spaCy needs it: pip install spacy") from None

# The language in names such as de_core_news_lg, hf:spacy/de_core_news_lg, cc.de.300.vec and sample:de.
_LANGUAGE = re.compile(r"(?:^|/)([a-z]{2})_(?:core|dep|ent|vectors)_|^(?:sample:|cc\.|wiki\.)([a-z]{2})\b")


def write_pipeline(table: Table, origin: str, path: Path) -> None:
    nlp = _blank_pipeline(origin)
    strings = nlp.vocab.strings
    nlp.meta["name"] = "kerascomp"
    nlp.vocab.vectors = Vectors(strings=strings, data=table.vectors, name=f"{nlp.lang}_kerascomp.vectors")
    for word, row in zip(table.words, table.rows.tolist(), strict=True):
        nlp.vocab.vectors.add(strings.add(word), row=row)
    nlp.to_disk(path)
    log.info(f"The pipeline has spaCy's tokeniser for the language {nlp.lang!r}, and no trained components.")

    vocab = spacy.load(path).vocab
    rows = vocab.vectors.key2row
    words = [vocab.strings[key] for key in rows]
    compare_tables(Table(words, np.asarray(vocab.vectors.data), np.array(list(rows.values()))), table)


def _blank_pipeline(origin: str) -> spacy.Language:
    """For the language that the source's name gives, or else spaCy's multilingual one."""
    match = _LANGUAGE.search(origin)
    try:
        return spacy.blank((match[1] or match[2]) if match else "xx")
    except ImportError:  # an unknown language, or one whose tokeniser is not installed
        return spacy.blank("xx")
