"""A catalogue as an index stores it, grouped by id."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kerascomp.search.arrays import Arrays, Strings, from_arrays, to_arrays
from kerascomp.search.catalogue import Catalogue
from kerascomp.search.fields import Field, Fields


@dataclass(frozen=True, eq=False)
class Items:
    """Distinct ids in the catalogue's order. Item i's names are `texts[starts[i]:starts[i + 1]]`.

    Where several columns are searched, `details` has for each name the text that goes with it.
    """

    ids: Strings
    texts: Strings
    starts: np.ndarray
    details: Strings | None = None
    fields: Fields = field(default_factory=Fields)

    @classmethod
    def of(cls, catalogue: Catalogue) -> Items:
        """Group a catalogue's rows by id, without repeats."""
        details = (catalogue.details.get(row, "") for row in range(len(catalogue.ids)))
        rows = list(dict.fromkeys(zip(catalogue.ids, catalogue.texts, details, strict=True)))
        numbers: dict[str, int] = {}
        owners = np.array([numbers.setdefault(id_, len(numbers)) for id_, _, _ in rows])
        rows = [rows[row] for row in np.argsort(owners, kind="stable").tolist()]
        return cls(
            Strings.of(list(numbers)),
            Strings.of([text for _, text, _ in rows]),
            np.append(0, np.bincount(owners).cumsum()).astype(np.int32),
            Strings.of([detail for _, _, detail in rows]) if catalogue.details else None,
            Fields({name: Field.of(entries, numbers) for name, entries in catalogue.fields.items()}),
        )

    @classmethod
    def stored(cls, arrays: Arrays) -> Items:
        """Open the items among an index's arrays."""
        ids, texts = from_arrays(Strings, "ids", arrays), from_arrays(Strings, "texts", arrays)
        details = from_arrays(Strings, "details", arrays) if "details.utf8" in arrays else None
        return cls(ids, texts, arrays["starts"], details, Fields.stored(arrays))

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the items as an index's arrays: the reverse of `stored`."""
        arrays = to_arrays("ids", self.ids) | to_arrays("texts", self.texts)
        arrays |= to_arrays("details", self.details) if self.details else {}
        return arrays | {"starts": self.starts} | self.fields.arrays()

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """For each id, the number of its item."""
        return {id_: number for number, id_ in enumerate(self.ids)}

    @property
    def owners(self) -> np.ndarray:
        """For each text, the number of its item."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    def whole_texts(self) -> Iterator[str]:
        """Yield each name together with its details."""
        if not self.details:
            return iter(self.texts)
        return (f"{text} {detail}".rstrip() for text, detail in zip(self.texts, self.details, strict=True))

    def catalogue(self) -> Catalogue:
        """Return every row's id and whole text."""
        ids = list(self.ids)
        return Catalogue([ids[owner] for owner in self.owners.tolist()], list(self.whole_texts()))
