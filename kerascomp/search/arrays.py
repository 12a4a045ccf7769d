"""How the parts of an index are stored: as named arrays that open without being read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

Arrays = Mapping[str, np.ndarray]


def prefixed(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    """Name a component's arrays for a step that holds several components."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    """Undo `prefixed`."""
    return {name.partition(".")[2]: array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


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
        data, starts, ends = (
            self.utf8.data,
            self.offsets[indices].tolist(),
            self.offsets[1:][indices].tolist(),
        )
        return [str(data[start:end], "utf-8") for start, end in zip(starts, ends, strict=True)]

    def __iter__(self) -> Iterator[str]:
        data = self.utf8.tobytes()
        return (data[start:end].decode() for start, end in pairwise(self.offsets.tolist()))
