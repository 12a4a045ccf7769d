"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from kerascomp.io.opening import codec_name

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)


def together(*decorators: Decorator) -> Decorator:
    """Combine several options into one decorator, in the order of the help."""

    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def assignments(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    """Parse an option that takes NAME=VALUE several times."""
    pairs = [value.rpartition("=") for value in values]
    for value, (name, _, _) in zip(values, pairs, strict=True):
        if not name:
            raise click.BadParameter(f"expected {option.metavar}, not {value!r}")
    return {name: value for name, _, value in pairs}


def _encoding(context: click.Context, option: click.Parameter, name: str) -> str:
    codec_name(name)  # refuses an unknown one, even where no text file is read
    return name


encoding = click.option(
    "--encoding",
    default="utf-8",
    show_default=True,
    metavar="NAME",
    callback=_encoding,
    help="Of the files that are read.",
)
# These are the keywords of `kerascomp.load`.
reading = together(
    click.option(
        "--limit", type=click.IntRange(1), metavar="N", help="Use only the table's N most frequent words."
    ),
    click.option(
        "--case",
        type=click.Choice(["exact", "frequent"]),
        help="Which form of a word answers: the one typed if the table has it, or always the most frequent"
        " (for lower-case queries).  [default: as stored in the model, or exact]",
    ),
    click.option(
        "--language",
        multiple=True,
        metavar="CODE",
        help="The table's language, such as nl; once for each.  [default: as stored, or inferred]",
    ),
    encoding,
)
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**31 - 1),
    default=0,
    metavar="N",
    help="Seed for random choices.  [default: 0]",
)
model_output = click.option(
    "-o", "--output", required=True, metavar="MODEL", help="The model folder to write."
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
queries = together(
    click.argument("typed", nargs=-1, metavar="[WORD]..."),
    click.option("--words", type=FILE, help="One word a line; - is standard input."),
)
