"""A model's size, and sizes as people write them, in units of 10³, 10⁶ and 10⁹ bytes."""

import re
from math import ceil

from kerascomp.errors import KerascompError
from kerascomp.model.folder import INDEXED_FROM
from kerascomp.model.identity import table_arrays, to_json
from kerascomp.model.schema import Model

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
# Upper bounds for what is no weight: a folder's config and report, each step's graph, and a word's key.
_FOLDER, _COMPOSER, _RETROFITTER, _KEY = 200_000, 500_000, 150_000, 20


def weights_size(model: Model) -> int:
    """Return the bytes of a model's arrays, each counted once however many steps share it."""
    arrays = [*table_arrays(model).values(), *(a for s in model.steps.values() for a in s.arrays.values())]
    return sum({id(array): array.nbytes for array in arrays}.values())


def estimated_size(model: Model) -> int:
    """Return about the bytes of a model's folder, and rather more, without converting or saving it."""
    table = model.table
    texts = [table.words, [(step.config, step.record) for step in model.steps.values()]]
    keys = _KEY * len(table.words) * (len(table.words) >= INDEXED_FROM)
    order = 0 if table.order is None else table.order.nbytes
    graphs = _COMPOSER * bool(model.composer) + _RETROFITTER * len(model.retrofitters)
    return weights_size(model) + len(to_json(texts, separators=(",", ":"))) + keys + order + graphs + _FOLDER


def parse_size(size: int | float | str) -> int:
    """Return a size in bytes. A bare number is bytes.

    >>> parse_size("40MB"), parse_size("1.5 gb"), parse_size(40e6)
    (40000000, 1500000000, 40000000)
    """
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmg]?)b?", str(size).strip().lower())
    if not match:
        raise KerascompError(
            f"size must be a number of bytes, or one with kB, MB or GB as in 40MB, not {size!r}"
        )
    return round(float(match[1]) * _UNITS[match[2]])


def megabytes(size: int) -> str:
    """Return a size as `parse_size` reads it, rounded up.

    >>> megabytes(2_310_000), megabytes(40_000_000)
    ('2.4MB', '40MB')
    """
    return f"{ceil(size / 10**5) / 10:.1f}".removesuffix(".0") + "MB"
