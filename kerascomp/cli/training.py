"""The commands that write a model: compose, retrofit and export."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import click

import kerascomp
from kerascomp.cli import options
from kerascomp.errors import log
from kerascomp.exporters import TARGETS
from kerascomp.learning import compose_methods, retrofit_methods
from kerascomp.learning.settings import override
from kerascomp.lists import read_words
from kerascomp.outputs import check_output


def _training(methods: Mapping[str, Any], default: str) -> options.Decorator:
    return options.together(
        click.argument("source"),
        click.option("-o", "--output", required=True, metavar="MODEL", help="The model folder to write."),
        click.option(
            "--method",
            type=click.Choice(list(methods)),
            default=default,
            metavar="NAME",
            show_default=True,
            help=f"One of {', '.join(methods)}.",
        ),
        click.option(
            "--set",
            "settings",
            multiple=True,
            metavar="NAME=VALUE",
            callback=options.assignments,
            help="Change one of the method's settings, such as epochs. An unknown name lists them all.",
        ),
    )


_common = options.together(
    click.option("--exclude", type=options.FILE, help="Words to keep out of all training, one a line."),
    options.reading,
    options.seed,
    options.overwrite,
)


@click.command()
@_training(compose_methods.METHODS, "hybrid")
@click.option(
    "--compounds", type=options.FILE, help="Compounds and their two parts.  [default: mined from the table]"
)
@_common
def compose(**given: Any) -> None:
    """Learn vectors for words that SOURCE lacks."""
    _train(kerascomp.train_composer, compose_methods.METHODS, [given["compounds"]], **given)


def _lexicons(context: click.Context, option: click.Parameter, names: tuple[str, ...]) -> list[str]:
    existing = click.Path(exists=True, allow_dash=True)
    return [name if name == "wordnet" else str(existing.convert(name, option, context)) for name in names]


@click.command()
@_training(retrofit_methods.METHODS, "contrastive")
@click.option(
    "--lexicon",
    "lexicons",
    multiple=True,
    default=["wordnet"],
    metavar="wordnet|FILE",
    callback=_lexicons,
    help="Synonym sets, triples or a wordnet. May be repeated.  [default: English WordNet]",
)
@click.option("--apart", type=options.FILE, help="One group a line, of words that must not be confused.")
@click.option(
    "--relation",
    "relations",
    multiple=True,
    metavar="NAME=ROLE",
    callback=options.assignments,
    help="Say whether a knowledge graph's relation attracts, repels or forms a hierarchy. May be repeated.",
)
@click.option(
    "--strength",
    type=click.FloatRange(0, 1),
    metavar="X",
    help="How far vectors move.  [default: the method's own]",
)
@_common
def retrofit(**given: Any) -> None:
    """Bring synonyms together and push antonyms apart."""
    if math.isnan(given["strength"] or 0):
        raise click.UsageError("--strength must be a number from 0 to 1")
    inputs = [*(name for name in given["lexicons"] if name != "wordnet"), given["apart"]]
    _train(kerascomp.train_retrofitter, retrofit_methods.METHODS, inputs, **given)


def _train(
    train: Callable[..., Any],
    methods: Mapping[str, Any],
    inputs: Iterable[str | None],
    *,
    source: str,
    output: str,
    overwrite: bool,
    exclude: str | None,
    settings: dict[str, str],
    **arguments: Any,
) -> None:
    override(methods[arguments["method"]].settings, settings)  # `--set seed=1` must not reach `seed`
    check_output(output, overwrite=overwrite, inputs=[source, *filter(None, [*inputs, exclude])])
    train(source, exclude=exclude or (), **arguments, **settings).save(output, overwrite=overwrite)
    log.info("Wrote %s; its report.html shows how training went", output)


@click.command()
@click.argument("source", metavar="MODEL")
@click.option("--to", required=True, type=click.Choice(list(TARGETS)), help="The format.")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="PATH",
    help="The file or folder to write. A SavedModel goes to PATH/1, PATH/2, ...",
)
@click.option("--int8", is_flag=True, help="Store tables in 8 bits (tflite, savedmodel).")
@click.option(
    "--add",
    type=options.FILE,
    help="Words to compose and append, one a line (word2vec, word2vec-binary, spacy).",
)
@options.reading
@options.overwrite
def export(
    source: str, to: str, output: str, int8: bool, add: str | None, overwrite: bool, **reading: Any
) -> None:
    """Write a model for TF Serving, Keras, LiteRT, gensim or spaCy."""
    if to != "savedmodel":  # which adds a version to its folder, and replaces nothing
        check_output(output, overwrite=overwrite, inputs=[source, *filter(None, [add])])
    words = read_words(add, reading["encoding"]) if add else []
    written = kerascomp.load(source, **reading).export(to, output, int8=int8, add=words, overwrite=overwrite)
    log.info("Wrote %s", written)
