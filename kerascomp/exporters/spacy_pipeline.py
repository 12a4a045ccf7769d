"""spaCy pipelines with a tokeniser and the vectors, and no trained components.

A tagger or parser works only with the vectors that it was trained on, so none is carried over.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from kerascomp.errors import log, needs
from kerascomp.exporters.checks import Reference, compare, trial_words
from kerascomp.exporters.tables import compare_tables
from kerascomp.model.pooling import pooling_after_change
from kerascomp.model.schema import Model
from kerascomp.runtime.engines import convert_model
from kerascomp.vectors.table import Table

with needs("exporting to spaCy", "pip install spacy"):
    import spacy

    from kerascomp.exporters.spacy_vectors import BATCHER, REGISTERED_NAME, ComposingVectors, plain_vectors

# The language in names such as de_core_news_lg, hf:spacy/de_core_news_lg, cc.de.300.vec and sample:de.
_LANGUAGE = re.compile(r"(?:^|/)([a-z]{2})_(?:core|dep|ent|vectors)_|^(?:sample:|cc\.|wiki\.)([a-z]{2})\b")


def write_pipeline(model: Model, table: Table, path: Path) -> None:
    """Write a pipeline for the model's language that holds a table and needs only spaCy, and check it."""
    nlp = _blank_pipeline(model)
    nlp.vocab.vectors = plain_vectors(table, nlp.vocab.strings, f"{nlp.lang}_kerascomp.vectors")
    vocab = _write_and_load(nlp, path).vocab
    rows = vocab.vectors.key2row
    words = [vocab.strings[key] for key in rows]
    compare_tables(Table(words, np.asarray(vocab.vectors.data), np.array(list(rows.values()))), table)


def write_composing_pipeline(model: Model, reference: Reference, path: Path) -> None:
    """Write a pipeline that holds a model and answers every token through it, and check it.

    The model's catalogue, and what the pooling learned from it, are left out.
    """
    convert_model(model)
    nlp = _blank_pipeline(model)
    nlp.config["nlp"]["vectors"] = {"@vectors": REGISTERED_NAME}
    nlp.add_pipe(BATCHER)
    for_words = replace(model, index=None, pooling=pooling_after_change(model))
    nlp.vocab.vectors = ComposingVectors(nlp.vocab.strings, for_words, f"{nlp.lang}_kerascomp.vectors")
    vocab, words = _write_and_load(nlp, path).vocab, trial_words(model.table)
    compare({"spaCy": (np.array([vocab[word].vector for word in words]), reference(words).vectors)})


def _write_and_load(nlp: spacy.Language, path: Path) -> spacy.Language:
    nlp.meta["name"] = "kerascomp"
    nlp.to_disk(path)
    log.info(f"The pipeline has spaCy's tokeniser for the language {nlp.lang!r}, and no trained components.")
    return spacy.load(path)


def _blank_pipeline(model: Model) -> spacy.Language:
    """Make a pipeline for the one language that is known or in the source's name, or else for several."""
    languages = model.languages
    if not languages and (match := _LANGUAGE.search(model.origin)):
        languages = (match[1] or match[2],)
    try:
        return spacy.blank(languages[0] if len(languages) == 1 else "xx")
    except ImportError:  # an unknown language, or one whose tokeniser is not installed
        return spacy.blank("xx")
