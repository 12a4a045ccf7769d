"""The vectors of a spaCy pipeline, read from its files, so that none of its code runs."""

import json
from itertools import islice
from pathlib import Path

import numpy as np

from kerascomp.errors import KerascompError
from kerascomp.vectors.table import Table


def read_pipeline(vocab: Path, limit: int | None) -> Table:
    import srsly
    from spacy.strings import get_string_id

    strings = json.loads((vocab / "strings.json").read_bytes())
    names = dict(zip(map(get_string_id, strings), strings, strict=True))
    entries = dict(islice(srsly.read_msgpack(vocab / "key2row").items(), limit))
    from spacy.symbols import IDS

    names |= {v: k for k, v in IDS.items()}
    table = Table(
        [names[key] for key in entries],
        np.load(vocab / "vectors", mmap_mode="r"),
        np.array(list(entries.values())),
    )
    return table.select(np.arange(len(entries)))
