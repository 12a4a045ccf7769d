"""A retrofitter's step, read and changed without the names of its arrays."""

from dataclasses import dataclass, replace

import numpy as np

from kerascomp.model.hash_table import HashTable
from kerascomp.model.schema import STORED, Step
from kerascomp.vectors.quantised import Matrix, matrix_arrays, stored_matrix


@dataclass(frozen=True, eq=False)
class RetrofitterStep:
    """A view of a step that `layers.Retrofitter` is built from.

    It holds target vectors for some words, each in a numbered *slot*. A table's word finds its slot by its
    row, and any other word by the hash of its key.
    """

    step: Step

    @property
    def has_map(self) -> bool:
        """Whether it has learned a map, which moves the words that have no slot."""
        return bool(self.step.config["tower"])

    @property
    def by_hash(self) -> tuple[np.ndarray, np.ndarray]:
        """The hashes that have a slot, and those slots."""
        return HashTable.stored(self.step.arrays, "by_hash").entries()

    @property
    def targets(self) -> Matrix:
        """The target vector in each slot."""
        return stored_matrix(self.step.arrays, "singles")

    def with_targets(self, targets: Matrix) -> Step:
        """Return the step with other slots, which no word has yet."""
        arrays = {name: array for name, array in self.step.arrays.items() if not name.startswith("singles.")}
        config, none = self.step.config | {"count": len(targets)}, np.empty(0, np.int64)
        step = replace(self.step, config=config, arrays=arrays | matrix_arrays(targets, "singles"))
        return RetrofitterStep(RetrofitterStep(step).with_row_slots(none)).with_hash_slots(none, none)

    def row_slots(self, row_count: int) -> np.ndarray:
        """Return int32 [row_count]: the slot of each of the table's rows, or -1."""
        rows, slots = HashTable.stored(self.step.arrays, "by_row").entries()
        found = np.full(row_count, -1, np.int32)
        found[rows[rows < row_count]] = slots[rows < row_count]  # old folders keep rows that a limit has cut
        return found

    def moved_rows(self, row_count: int) -> np.ndarray:
        """Return the table's rows that have a slot, in rising order."""
        return np.flatnonzero(self.row_slots(row_count) >= 0)

    def hash_slots(self, hashes: np.ndarray) -> np.ndarray:
        """Return the slot of each hash, or -1."""
        slot_of = dict(zip(*(values.tolist() for values in self.by_hash), strict=True))
        return np.array([slot_of.get(value, -1) for value in hashes.tolist()], np.int32)

    def with_row_slots(self, slots: np.ndarray) -> Step:
        """Return the step in which the table's rows have these slots, as `row_slots` gives them."""
        rows = np.flatnonzero(slots >= 0)
        return self._with_index("by_row", rows, slots[rows])

    def with_hash_slots(self, hashes: np.ndarray, slots: np.ndarray) -> Step:
        """Return the step in which these hashes, and no others, have these slots."""
        return self._with_index("by_hash", hashes, slots)

    def _with_index(self, name: str, keys: np.ndarray, slots: np.ndarray) -> Step:
        arrays = self.step.arrays | HashTable.build(keys, slots).arrays(name)
        return replace(self.step, config=self.step.config | {name: len(keys)}, arrays=arrays)


def stored_step(vectors: Matrix, rows: np.ndarray) -> Step:
    """Return the step that gives these rows of the table these vectors as they stand."""
    config = {"dimension": vectors.shape[1], "strength": 1.0, "tower": None, "length": 0.0, "replaces": True}
    step = RetrofitterStep(Step(STORED, config, {}, {})).with_targets(vectors)
    return RetrofitterStep(step)._with_index("by_row", rows, np.arange(len(rows)))
