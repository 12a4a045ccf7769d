"""Keeps track of the files that a piece of work has read, so that no output replaces one of them."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from pathlib import Path

_recordings: ContextVar[tuple[set[Path], ...]] = ContextVar("recordings", default=())


@contextmanager
def recording_inputs() -> Iterator[set[Path]]:
    """Yield a set that collects every file and folder read within the block. Blocks may be nested."""
    read: set[Path] = set()
    token = _recordings.set((*_recordings.get(), read))
    try:
        yield read
    finally:
        _recordings.reset(token)


def record_inputs(*paths: str | Path) -> None:
    """Add files or folders to every open recording. `open_bytes` does so for the files that it opens."""
    for read in _recordings.get():
        read.update(map(real_path, paths))


def recorded_inputs() -> set[Path]:
    """Return what the open recordings have collected so far."""
    return set().union(*_recordings.get())


def real_path(path: str | Path) -> Path:
    """Return the absolute path without links. For `-`, that is the file redirected to standard input."""
    if str(path) == "-":
        with suppress(AttributeError, OSError, ValueError):  # standard input may be closed or a stand-in
            path = f"/dev/fd/{sys.stdin.fileno()}"
    return Path(os.path.realpath(path))


def remembering_inputs[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Decorate a function that returns an embedder, so that its `inputs` are all that the call has read."""

    @wraps(function)
    def run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with recording_inputs() as read:
            result = function(*arguments, **keywords)
        result.inputs = frozenset(read)  # type: ignore[attr-defined]
        return result

    return run
