"""Runs each peer beside kerascomp and prints how many times as fast kerascomp is.

MODEL is a model folder with a composer. Every group but `texts` needs it to be German.
"""

import importlib
import tempfile
from pathlib import Path
from typing import Any, get_args

import click

from training.speed.bench import Bench, Size

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
GROUPS = (
    "files",
    "neighbours",
    "ranks",
    "tokens",
    "texts",
    "search",
    "shrunk",
    "integrations",
    "compounds",
    "process",
    "training",
    "latency",
)


@click.command(help=__doc__)
@click.argument("model", type=FOLDER)
@click.option(
    "--only", "groups", type=click.Choice(GROUPS), multiple=True, default=GROUPS, help="A group of rows."
)
@click.option("--size", "sizes", type=click.Choice(get_args(Size)), multiple=True, default=get_args(Size))
@click.option("--whole", is_flag=True, help="Let gensim do all of the large inputs, not a tenth.")
@click.option("--data", type=FOLDER, envvar="KERASCOMP_DATA", help="The folder of public benchmark files.")
@click.option("--set", "sets", multiple=True, default=["jobs-de"], help="A search set, for `texts`.")
@click.option("--keep", type=FOLDER, help="Keep the model's exports here, and use those of an earlier run.")
def main(
    model: Path, groups: tuple[str, ...], sizes: tuple[Size, ...], keep: Path | None, **options: Any
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(model, Path(scratch), exports=keep, **options)
        for group in groups:
            for size in sizes:
                for line in importlib.import_module(f"training.speed.{group}").measure(bench, size):
                    print(line.rstrip(), flush=True)


if __name__ == "__main__":
    main()
