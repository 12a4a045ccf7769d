"""Index settings, word lists and a bulk file for OpenSearch. The lists suit Elasticsearch and Solr too."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import orjson

from kerascomp.errors import KerascompError, log
from kerascomp.exporters.opensearch.rules import compound_rules, expand_compounds, synonym_rules
from kerascomp.exporters.opensearch.settings import COMPOUNDS, SYNONYMS, index_definition
from kerascomp.model.lists import UserLists
from kerascomp.model.schema import Model
from kerascomp.runtime.inference import Inference
from kerascomp.runtime.texts import TextEncoder
from kerascomp.search.catalogue import Catalogue
from kerascomp.search.items import Items
from kerascomp.search.stemming import choose_stemmer

FREQUENT_WORDS = 200_000  # of the table, whose splits serve queries and later documents
_MAX_ID_BYTES = 32_766  # Lucene's longest term
_BATCH = 4096


def write_opensearch(model: Model, path: Path, *, vectors: bool = False) -> None:
    """Write index.json, compounds.txt, synonyms.txt and, for an indexed model, bulk.ndjson.

    Args:
        model: A model with a splitter, a catalogue or lists.
        path: The new folder. The settings look for the lists in a folder of its name on the server.
        vectors: Whether each document has its text vector, for a k-NN field.
    """
    if not (model.composer or model.index or model.lists):
        raise KerascompError("these vectors have no splitter and no catalogue; run compose or index first")
    if vectors and not model.index:
        raise KerascompError("--vectors needs a catalogue; add one with `kerascomp index`")
    if not model.composer:
        log.warning("The model has no splitter, so no compound is split; train one with compose.")
    lists = UserLists.of(model)
    catalogue = Items.stored(model.index.arrays).catalogue() if model.index else Catalogue([], [])
    texts = chain(catalogue.texts, lists.words, model.table.words[:FREQUENT_WORDS])
    stemmer = model.index.config["stemmer"] if model.index else choose_stemmer(model.table, model.languages)

    expansions = expand_compounds(model, texts) if model.composer else {}
    path.mkdir()
    for name, rules in (
        (COMPOUNDS, compound_rules(expansions)),
        (SYNONYMS, synonym_rules(lists, expansions)),
    ):
        (path / name).write_bytes("".join(f"{rule}\n" for rule in rules).encode(errors="replace"))
        log.info(f"Rules in {name}: {len(rules):,}.")
    definition = index_definition(path.name, stemmer, model.table.dimension if vectors else None)
    (path / "index.json").write_text(json.dumps(definition, indent=2) + "\n")
    if model.index:
        with (path / "bulk.ndjson").open("wb") as stream:
            stream.writelines(_bulk_lines(catalogue, TextEncoder(Inference(model)) if vectors else None))


def _bulk_lines(catalogue: Catalogue, encoder: TextEncoder | None) -> Iterator[bytes]:
    """Yield an action and a document for each row. Loading them twice adds nothing."""
    for start in range(0, len(catalogue.ids), _BATCH):
        ids, texts = catalogue.ids[start : start + _BATCH], catalogue.texts[start : start + _BATCH]
        vectors = encoder.embed(texts) if encoder else np.empty((len(texts), 0))
        has_vector = np.count_nonzero(vectors, axis=1).tolist()  # a cosine field refuses zeros
        for place, (id_, text) in enumerate(zip(ids, texts, strict=True)):
            if len(id_.encode()) > _MAX_ID_BYTES:
                raise KerascompError(
                    f"OpenSearch takes ids of {_MAX_ID_BYTES:,} bytes at most, and {id_!r:.40} is longer;"
                    " give the catalogue a column `id`"
                )
            document = {"id": id_, "text": text} | ({"vector": vectors[place]} if has_vector[place] else {})
            line = orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)
            yield b'{"index":{"_id":"%d"}}\n%b\n' % (start + place, line)
