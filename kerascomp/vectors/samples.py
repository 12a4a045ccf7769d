"""The embedded samples: real vectors, stored as int8 with a scale for each row."""

from pathlib import Path

import numpy as np

from kerascomp.errors import KerascompError
from kerascomp.vectors.quantised import to_int8
from kerascomp.vectors.table import Table

FOLDER = Path(__file__).parent / "data"
LANGUAGES = ("de", "en")


def read_sample(language: str) -> Table:
    """Return the table that `sample:de` or `sample:en` names."""
    if language not in LANGUAGES:
        raise KerascompError(f"sample:{language}: no such sample; there are sample:de and sample:en")
    with np.load(FOLDER / f"{language}.npz") as arrays:
        words = arrays["words"].tobytes().decode().split("\n")
        return Table.of(words, arrays["steps"] * arrays["scales"])


def write_sample(table: Table, path: Path) -> None:
    """Store a table in the samples' format."""
    codes, scales = to_int8(table.take(table.rows))
    np.savez_compressed(
        path,
        words=np.frombuffer("\n".join(table.words).encode(), np.uint8),
        steps=codes,
        scales=scales,
    )
