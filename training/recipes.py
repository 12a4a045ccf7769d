"""What the composition recipes share: resumable results and Markdown tables."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from kerascomp.evaluation.results import cell


def cached(path: Path, compute: Callable[[], Any]) -> Any:
    """A result that is computed once, so that a long recipe can be stopped and resumed."""
    if not path.exists():
        result = json.dumps(compute())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(result)
    return json.loads(path.read_text())


def print_table(rows: Mapping[str, Mapping[str, Any]]) -> None:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(cell(row.get(column)) for column in columns)] for name, row in rows.items()]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n", flush=True)
