"""Checks of what Python callers pass, so that a wrong type gets one clear line."""

from collections.abc import Iterable
from numbers import Integral

from kerascomp.errors import KerascompError


def as_strings(values: str | Iterable[str]) -> list[str]:
    """Return one string or many as a list."""
    strings = (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]
    )
    for kind in set(map(type, strings)):
        if not issubclass(kind, str):
            value = next(value for value in strings if type(value) is kind)
            raise KerascompError(f"words and texts must be strings, not {kind.__name__}: {value!r:.60}")
    return strings


def as_count(value: int, name: str) -> int:
    """Return a whole number of at least 1. `name` is that of the argument."""
    if type(value) is not int and not isinstance(value, Integral):
        raise KerascompError(f"{name} must be a whole number, not {type(value).__name__}: {value!r:.60}")
    if value < 1:
        raise KerascompError(f"{name} must be at least 1, not {value}")
    return int(value)
