"""What tells models apart: the fingerprint, and the description that `info` and the report show."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import xxhash

from kerascomp.model.lists import UserLists
from kerascomp.model.pooling import TEXT_RULES, pooling_of
from kerascomp.model.schema import SINGLE_STEPS, STORED, Model, Step, once_per_model
from kerascomp.vectors.quantised import Quantised

# The part of a step's record that is short enough to read in the config. The rest has a file of its own.
SUMMARY = ("settings", "seed", "data", "scores")


@once_per_model
def fingerprint(model: Model) -> str:
    """Return sixteen hexadecimal digits that change whenever the model's word or text vectors do.

    It is a model's only identity. The index is no part of it, but stores it, to notice when it is stale.
    """
    pooling = pooling_of(model)
    # Whitening follows from the table, and its last bits differ between machines, so it counts roughly.
    whitening = f"{np.trace(pooling.arrays.get('whitening', [[0]])):.4g}"
    learned = {name: array for name, array in pooling.arrays.items() if name not in ("mean", "whitening")}
    steps = [*filter(None, [model.composer]), *model.retrofitters, replace(pooling, arrays=learned)]
    arrays = list(table_arrays(model).values())
    arrays += [step.arrays[name] for step in steps for name in sorted(step.arrays)]
    rule = [TEXT_RULES, whitening, model.case, model.appended, _foldings_in_use(model)]
    rule.append(asdict(UserLists.of(model)))
    contents = [(a.dtype.str, a.shape, xxhash.xxh3_64_hexdigest(np.ravel(a).data)) for a in arrays]
    return digest([model.table.words, rule, [(step.method, step.config) for step in steps], contents])


def _foldings_in_use(model: Model) -> list[tuple[int, str]]:
    """Return the foldings that lead to letters of the table. The others vary with Python's Unicode tables."""
    letters = set("".join(set("".join(model.table.words))).translate(model.characters))
    return sorted(item for item in model.characters.items() if letters.issuperset(item[1]))


def table_arrays(model: Model) -> dict[str, np.ndarray]:
    """Return the arrays that hold a model's tables, by their files' names without `.npy`."""
    matrices = {"vectors": model.table.vectors}
    if model.retrofitters:
        matrices["retrofitted"] = model.final_table.vectors
    arrays = {"rows": model.table.rows}
    for name, matrix in matrices.items():
        arrays |= matrix.arrays(f"{name}/") if isinstance(matrix, Quantised) else {name: matrix}
    return arrays


def describe(model: Model) -> dict[str, Any]:
    """Return what a model is and how it was made."""

    def step_facts(step: Step) -> dict[str, Any]:
        return {"method": step.method, **summary(step.record)}

    return {
        "origin": model.origin,
        "words": len(model.table.words),
        "rows": model.table.row_count,
        "dimension": model.table.dimension,
        "case": model.case,
        **({"languages": " ".join(model.languages)} if model.languages else {}),
        "fingerprint": fingerprint(model),
        "retrofitters": [step_facts(step) for step in model.retrofitters if step.method != STORED],
    } | {name: (step := getattr(model, name)) and step_facts(step) for name in SINGLE_STEPS}


def summary(record: dict[str, Any]) -> dict[str, Any]:
    """Return the short part of a step's record."""
    return {key: record[key] for key in SUMMARY if key in record}


def to_json(value: Any, **options: Any) -> str:
    """`json.dumps`, also for NumPy's arrays and numbers."""
    return json.dumps(value, default=lambda array: array.tolist(), **options)


def digest(value: Any) -> str:
    """Return the checksum of a value that JSON can hold."""
    return xxhash.xxh3_64_hexdigest(to_json(value, sort_keys=True).encode())
