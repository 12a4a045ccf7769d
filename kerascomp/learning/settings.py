"""Turning `--set NAME=VALUE` and keyword arguments into a method's settings."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import click

from kerascomp.errors import KerascompError


def choose[T](methods: Mapping[str, T], name: str) -> T:
    """Return a method's entry in a table of methods, or refuse a name that the table lacks."""
    if name not in methods:
        raise KerascompError(f"unknown method {name!r}; choose from {', '.join(methods)}")
    return methods[name]


def override(defaults: Any, changes: Mapping[str, Any]) -> Any:
    """Return a copy of a settings dataclass with some fields changed. Values may be given as text."""
    types = {field.name: field.type for field in dataclasses.fields(defaults)}
    values = {}
    for given, value in changes.items():
        name = given.replace("-", "_")
        if name not in types:
            raise KerascompError(f"unknown setting {given!r}; this method has: {', '.join(types) or 'none'}")
        try:
            values[name] = click.types.convert_type(types[name]).convert(str(value), None, None)
        except click.BadParameter as error:
            raise KerascompError(f"setting {given}: {error.message}") from None
        if not isinstance(values[name], str) and not 0 <= values[name] < math.inf:
            raise KerascompError(f"setting {given} must be a number of 0 or more, not {value}")
    return dataclasses.replace(defaults, **values)


def require(settings: Any, *, positive: str = "", fractions: str = "") -> None:
    """Refuse settings that are out of range. Call it in a settings class's `__post_init__`.

    Args:
        positive: The names of fields that must be above 0, separated by spaces.
        fractions: The names of fields that must be below 1.
    """
    for name in positive.split():
        if getattr(settings, name) <= 0:
            raise KerascompError(f"setting {name} must be above 0, not {getattr(settings, name)}")
    for name in fractions.split():
        if getattr(settings, name) >= 1:
            raise KerascompError(f"setting {name} must be below 1, not {getattr(settings, name)}")
