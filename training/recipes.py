"""What the recipes share: resumable results and Markdown tables."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from kerascomp.evaluation.results import cell


def cached(path: Path, compute: Callable[[], Any]) -> Any:
    """A result that is computed once, so that a long recipe can be stopped and resumed."""
    if not path.exists():
        result = json.dumps(compute())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(result)
    return json.loads(path.read_text())


def resume(folder: Path, *inputs: Any) -> None:
    """Refuse a folder whose results came from other inputs."""
    if (earlier := cached(folder / "inputs.json", lambda: str(inputs))) != str(inputs):
        raise click.ClickException(f"{folder} holds the results for {earlier}; name a new folder")


def print_table(rows: Mapping[str, Mapping[str, Any]]) -> None:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [[name, *(cell(row.get(column)) for column in columns)] for name, row in rows.items()]
    print_markdown([["", *columns], *lines])


def print_markdown(rows: list[list[str]]) -> None:
    """A table whose first row is its header."""
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n", flush=True)
