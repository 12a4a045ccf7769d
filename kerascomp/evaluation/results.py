"""Scores as people read them, alike in the terminal and in the report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Scores = Mapping[str, Mapping[str, Any]]  # a system's name to its scores by name

_WIDTH = 80


@dataclass(frozen=True)
class Result:
    """Several systems' scores on one file.

    Attributes:
        task: `similarity`, `entailment`, `compounds` or `retrieval`.
        data: The file's name.
        scores: For each system, its scores by name.
        ranks: For compounds, each system's ranks of the true vectors, which the report plots.
        tests: Significance tests. Each has its `test` and `systems`, and `p` or `difference` and `interval`.
        acceptance: For retrieval, each search's shares of accepted queries and their precisions, for a plot.
    """

    task: str
    data: str
    scores: Scores
    ranks: Mapping[str, list[int]] = field(default_factory=dict)
    tests: list[dict[str, Any]] = field(default_factory=list)
    acceptance: Mapping[str, tuple[list[float], list[float]]] = field(default_factory=dict)

    def test_lines(self) -> list[str]:
        """Return a line for each test."""
        return [
            f"{test['test']} test of {test['systems']}: p = {cell(test['p'])}"
            if "p" in test
            else f"{test['systems']}: mrr {test['difference']:+.3f}, 95% interval {cell(test['interval'])}"
            for test in self.tests
        ]


def cell(value: Any) -> str:
    """Return a score, a count or a setting as text."""
    match value:
        case None:
            return "-"
        case bool():
            return str(value).lower()
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3f}" if value == 0 or abs(value) >= 0.001 else f"{value:.1e}"
        case [float(low), float(high)]:
            return f"{cell(low)} to {cell(high)}"
        case list() | tuple():
            return ", ".join(map(cell, value))
    return str(value)


def score_rows(scores: Scores) -> list[list[str]]:
    """Return a header and a row for each system, or a column for each if the header is too wide."""
    names = list(dict.fromkeys(name for row in scores.values() for name in row))
    rows = [["", *names]]
    rows += [[system, *(cell(row.get(name)) for name in names)] for system, row in scores.items()]
    too_wide = len("  ".join(names)) > max(_WIDTH, len("  ".join(scores)))
    return [list(column) for column in zip(*rows, strict=True)] if too_wide else rows
