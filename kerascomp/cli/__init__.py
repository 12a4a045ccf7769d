"""The `kerascomp` command: argument parsing and printing. Commands import what they need when they run."""

import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from kerascomp.cli.compose import compose
from kerascomp.cli.distill import distill
from kerascomp.cli.embed import embed
from kerascomp.cli.evaluate import evaluate
from kerascomp.cli.export import export
from kerascomp.cli.index import index
from kerascomp.cli.info import info
from kerascomp.cli.match import match
from kerascomp.cli.printing import as_text
from kerascomp.cli.retrofit import retrofit
from kerascomp.cli.search import search
from kerascomp.cli.shrink import shrink
from kerascomp.cli.similar import similar
from kerascomp.cli.split import split
from kerascomp.errors import KerascompError, log, needs
from kerascomp.io.inputs import recording_inputs

_BROKEN_PIPE, _INTERRUPTED = 141, 130  # as a shell reports these signals


@click.group(
    commands=[
        distill,
        compose,
        retrofit,
        index,
        shrink,
        search,
        match,
        embed,
        split,
        similar,
        evaluate,
        export,
        info,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="kerascomp")
def cli() -> None:
    """Complete and tune word vectors, search with them, and ship them to TF Serving, Keras and TFLite.

    A SOURCE is a vector file, a spaCy pipeline, hf:OWNER/NAME, a model folder, sample:de or sample:en.

    \b
      kerascomp compose sample:en -o composed
      kerascomp retrofit composed -o tuned
      kerascomp export tuned --to savedmodel -o serving
    """


def main() -> int:
    """The console script: `run`, with the process set up for it."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    logging.getLogger("tensorflow").addFilter(lambda record: record.levelno >= logging.ERROR)
    logging.getLogger("absl").addFilter(lambda record: record.levelno >= logging.ERROR)
    # A polite kill unwinds as Ctrl-C does, which removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Always buffered: under PYTHONUNBUFFERED, a write that fills the disk would be cut short silently.
    descriptor = sys.stdout.fileno() if sys.stdout else os.open(os.devnull, os.O_WRONLY)
    sys.stdout = open(descriptor, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:  # already reported; Python must not try again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status. A failure is one line on standard error."""
    try:
        with (
            _notes(),
            needs("this command"),
            recording_inputs(),
            cli.make_context("kerascomp", list(arguments) or ["--help"]) as context,
        ):
            cli.invoke(context)
            sys.stdout.flush()
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except BrokenPipeError:
        return _BROKEN_PIPE
    except KeyboardInterrupt:
        return _fail("interrupted", _INTERRUPTED)
    except click.ClickException as error:
        return _fail(" ".join(error.format_message().split()), error.exit_code)
    except KerascompError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(
            f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        )
    except MemoryError:
        return _fail("out of memory; --limit N keeps only the N most frequent words")
    return 0


def _fail(message: str, status: int = 1) -> int:
    click.echo(f"kerascomp: {as_text(' '.join(message.splitlines()))}", err=True)
    return status


class _NotesAsText(logging.Formatter):
    """A note may quote the user's file, whose escape sequences must not reach the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(as_text, super().format(record).split("\n")))


@contextmanager
def _notes() -> Iterator[None]:
    """Send the library's notes to standard error, and nowhere else."""
    handler, level, propagate = logging.StreamHandler(), log.level, log.propagate
    handler.setFormatter(_NotesAsText())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate
