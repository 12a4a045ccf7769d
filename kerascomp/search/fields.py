"""The stored columns of a catalogue, which come back with each hit and serve the filters."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kerascomp.errors import KerascompError
from kerascomp.io.delimited import plain_name
from kerascomp.io.lines import clean_entry
from kerascomp.io.rows import cell_text
from kerascomp.search.arrays import Arrays, Strings, from_arrays, to_arrays

Where = Mapping[str, Any]  # for each column, a value or several
Conditions = tuple[tuple[str, tuple[str, ...]], ...]  # the same with stored names and `_key`s, hashable


@dataclass(frozen=True, eq=False)
class Field:
    """One column. Item i has the values numbered `codes[starts[i]:starts[i + 1]]`: one, or one a variant."""

    values: Strings
    codes: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, entries: Iterable[tuple[str, str]], numbers: Mapping[str, int]) -> Field:
        """Store pairs of an id and a value, given the items' numbers. An item without any has ''."""
        filled = [(numbers[id_], value) for id_, value in entries if value and id_ in numbers]
        lacking = set(range(len(numbers))).difference(item for item, _ in filled)
        ordered = sorted(filled + [(item, "") for item in lacking], key=lambda entry: entry[0])
        values: dict[str, int] = {}
        codes = np.array([values.setdefault(value, len(values)) for _, value in ordered], np.int32)
        starts = np.append(0, np.bincount([item for item, _ in ordered]).cumsum()).astype(np.int32)
        return cls(Strings.of(list(values)), codes, starts)

    def take(self, items: np.ndarray) -> list[str]:
        """Return the items' values. Several of one item are joined by `|`."""
        if len(self.codes) < len(self.starts):
            return self.values.take(self.codes[items])
        return [
            "|".join(self.values.take(self.codes[slice(*self.starts[i : i + 2])])) for i in items.tolist()
        ]

    def holders(self, keys: Iterable[str]) -> np.ndarray:
        """Return the items, ascending, that have any of these values."""
        numbers, items, starts = self._by_value
        found = [numbers[key] for key in keys if key in numbers]
        return np.unique(np.concatenate([items[:0], *(items[starts[n] : starts[n + 1]] for n in found)]))

    @cached_property
    def _by_value(self) -> tuple[dict[str, int], np.ndarray, np.ndarray]:
        """Each key's number, all items in the order of their keys, and where each key's items start."""
        numbers: dict[str, int] = {}
        keys = np.array([numbers.setdefault(_key(value), len(numbers)) for value in self.values])[self.codes]
        owners = np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))
        return numbers, owners[np.argsort(keys, kind="stable")], np.append(0, np.bincount(keys).cumsum())


class Fields(dict[str, Field]):
    """Every stored column, by its name."""

    @classmethod
    def stored(cls, arrays: Arrays) -> Fields:
        """Open the fields among an index's arrays."""
        names = from_arrays(Strings, "field_names", arrays) if "field_names.utf8" in arrays else ()
        return cls({name: from_arrays(Field, f"field_{number}", arrays) for number, name in enumerate(names)})

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the fields as an index's arrays: the reverse of `stored`."""
        arrays = to_arrays("field_names", Strings.of(list(self))) if self else {}
        for number, field in enumerate(self.values()):
            arrays |= to_arrays(f"field_{number}", field)
        return arrays

    def take(self, items: np.ndarray) -> list[dict[str, str]]:
        """Return each item's fields."""
        taken: list[dict[str, str]] = [{} for _ in range(len(items))]
        for name, field in self.items():
            for own, value in zip(taken, field.take(items), strict=True):
                own[name] = value
        return taken

    def name(self, column: str) -> str:
        """Return the stored name of a column that the user has named, in any letter case."""
        if column in self:
            return column
        for name in self:
            if plain_name(name) == plain_name(str(column)):
                return name
        stored = f"it has {', '.join(map(repr, self))}" if self else "it has none"
        raise KerascompError(f"the index has no field {column!r}; {stored}; store it with `index --field`")

    def conditions(self, where: Where | None) -> Conditions:
        """Check a filter. Several values of one column are alternatives."""
        if not isinstance(where, Mapping | None):
            raise KerascompError(f"where must map columns to values, not {where!r:.60}")
        wanted: dict[str, list[str]] = {}
        for column, value in (where or {}).items():
            values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
            wanted.setdefault(self.name(column), []).extend(_key(cell_text(each)) for each in values)
        return tuple((name, tuple(keys)) for name, keys in wanted.items())

    def passing(self, conditions: Sequence[tuple[str, Sequence[str]]]) -> np.ndarray:
        """Return the items, ascending, that meet every one of some conditions."""
        items, *others = (self[name].holders(keys) for name, keys in conditions)
        for other in others:
            items = np.intersect1d(items, other, assume_unique=True)
        return items


def _key(value: str) -> str:
    """Return what values are compared by: two shops seldom agree on the case of a brand."""
    return clean_entry(value).casefold()
