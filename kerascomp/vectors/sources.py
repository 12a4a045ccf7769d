"""Turns whatever the user names as a source into a table."""

from pathlib import Path

from kerascomp.vectors.pipelines import read_pipeline
from kerascomp.vectors.samples import read_sample
from kerascomp.vectors.table import Table


def read_table(source: str | Path, *, limit: int | None = None, encoding: str = "utf-8") -> Table:
    if str(source).startswith("sample:"):
        table = read_sample(str(source).removeprefix("sample:"))
        return table.head(limit) if limit else table
    return read_pipeline(Path(source) / "vocab", limit)
