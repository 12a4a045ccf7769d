"""How the parts of an index are stored: as named arrays that open without being read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any

import numpy as np

Arrays = Mapping[str, np.ndarray]


def to_arrays(name: str, part: Any) -> dict[str, np.ndarray]:
    """Return the arrays in a dataclass, and in those that it holds, each under its path of attributes.

    Example:
        >>> list(to_arrays("ids", Strings.of(["17"])))
        ['ids.utf8', 'ids.offsets']
    """
    if isinstance(part, np.ndarray):
        return {name: part}
    arrays: dict[str, np.ndarray] = {}
    for field in fields(part):
        arrays |= to_arrays(f"{name}.{field.name}", getattr(part, field.name))
    return arrays


def from_arrays(kind: Any, name: str, arrays: Arrays) -> Any:
    """Undo `to_arrays` for a dataclass of this kind."""
    if kind is np.ndarray:
        return arrays[name]
    return kind(*(from_arrays(field.type, f"{name}.{field.name}", arrays) for field in fields(kind)))


@dataclass(frozen=True, eq=False)
class Strings:
    """A list of strings as UTF-8 bytes, with the offset at which each starts and the last one ends."""

    utf8: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[str]) -> Strings:
        """Pack strings. Invalid characters become question marks."""
        encoded = [string.encode(errors="replace") for string in strings]
        offsets = np.cumsum([0, *map(len, encoded)])
        return cls(
            np.frombuffer(b"".join(encoded), np.uint8), offsets.astype(np.min_scalar_type(offsets[-1]))
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        return str(self.utf8[self.offsets[index] : self.offsets[index + 1]].data, "utf-8")

    def take(self, indices: np.ndarray) -> list[str]:
        """Return several strings at once, which is faster than one by one."""
        data = self.utf8.data
        starts, ends = self.offsets[indices].tolist(), self.offsets[1:][indices].tolist()
        return [str(data[start:end], "utf-8") for start, end in zip(starts, ends, strict=True)]

    def __iter__(self) -> Iterator[str]:
        data = self.utf8.tobytes()
        return (data[start:end].decode() for start, end in pairwise(self.offsets.tolist()))
