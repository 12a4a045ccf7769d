"""Outputs appear whole or not at all, and never at the cost of something else."""

import ctypes
import errno
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kerascomp.errors import KerascompError
from kerascomp.io.inputs import real_path, recorded_inputs
from kerascomp.io.protection import keep_protection

# Lists what we put in a folder, so that overwriting it cannot delete anything of the user's.
MANIFEST = ".kerascomp-files"

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
_SIGNALS = [number for number in signal.Signals if number.name in ("SIGHUP", "SIGTERM")]


def check_output(path: str | Path, *, overwrite: bool, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse an output that cannot be written or would destroy something. Call it before long work.

    Args:
        path: The file or folder to write.
        overwrite: Whether an earlier output may be replaced.
        inputs: Files and folders that must survive, besides those of an open `recording_inputs`.
            `-` is standard input, and None and names that are not paths are ignored.
    """
    target = Path(os.path.realpath(path))
    with _reporting(path):
        with suppress(FileNotFoundError):
            target.stat()  # unlike `exists`, this reports a name that is too long
        if target.exists():
            for source in (*filter(None, inputs), *recorded_inputs()):
                real = real_path(source)
                if os.path.exists(real) and (_within(real, target) or _within(target, real)):
                    name = real if str(source) == "-" else source
                    raise KerascompError(f"{path}: writing here would replace the input {name}")
            _check_replaceable(path, target, overwrite)
        with _staging(target):
            pass


@contextmanager
def replacing(path: str | Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary path for a file or a folder, and move it to `path` if the block succeeds.

    The output gets the owner and permissions of what it replaces.
    """
    check_output(path, overwrite=overwrite)
    target = Path(os.path.realpath(path))
    with _reporting(path), _staging(target) as staging:
        new, old = staging / target.name, staging / staging.name
        yield new
        _finish(new)
        check_output(path, overwrite=overwrite)  # something may have appeared there meanwhile
        if target.exists():
            keep_protection(target, new)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            if not (target.exists() and (target.is_dir() or new.is_dir())):
                new.replace(target)
            elif not _swap(new, target):
                target.rename(old)
                new.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)


def add_version(base: Path, write: Callable[[Path], None]) -> Path:
    """Write a folder, and give it the next number in `base`, even if others are doing the same.

    TF Serving serves the highest number, so a gap left by a deleted version is never filled.

    Args:
        base: The folder of numbered versions.
        write: Makes the folder at the temporary path that it is given.

    Returns:
        The new version's path, such as `base / "3"`.
    """
    if base.is_file() or (base / "saved_model.pb").exists() or (base / MANIFEST).exists():
        raise KerascompError(f"{base}: already exists, and is not a folder of numbered versions")
    with _reporting(base), _staging(Path(os.path.realpath(base / "1"))) as staging:
        new = staging / "version"
        write(new)
        _finish(new)
        base.mkdir(parents=True, exist_ok=True)
        while True:
            numbers = [int(entry.name) for entry in base.iterdir() if entry.name.isdecimal()]
            try:
                return new.rename(base / str(max(numbers, default=0) + 1))
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise


def _check_replaceable(path: str | Path, target: Path, overwrite: bool) -> None:
    if target.is_dir():
        if os.path.ismount(target) or _within(Path.cwd(), target):
            raise KerascompError(
                f"{path}: a folder that is in use cannot be replaced; name a new one inside it"
            )
        if not any(target.iterdir()):
            return
        manifest = target / MANIFEST
        ours = {
            MANIFEST,
            ".DS_Store",
            *(manifest.read_text("utf-8").split("\n") if manifest.is_file() else ()),
        }
        if foreign := next((name for name in _files(target) if name not in ours), None):
            raise KerascompError(
                f"{path}: already exists and holds {foreign}, which kerascomp did not write;"
                " choose another output or remove the folder yourself"
            )
    elif not target.is_file():
        raise KerascompError(f"{path}: is neither a file nor a folder")
    if not overwrite:
        raise KerascompError(f"{path}: already exists; pass --overwrite to replace it")


def _within(path: Path, other: Path) -> bool:
    """Whether `path` is `other` or lies in it. It compares files, since names may differ in case."""
    return any(map(other.samefile, (path, *path.parents)))


@contextmanager
def _staging(target: Path) -> Iterator[Path]:
    """Yield a private folder on the target's file system, where renaming takes one step."""
    parent = next(filter(Path.exists, target.parents))
    with _unwinding_on_signals():
        folder = Path(tempfile.mkdtemp(prefix=".kerascomp-", dir=parent))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Let the block clean up before a hang-up or a polite kill ends the process."""
    received = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()  # no other may handle signals
    fatal = [number for number in _SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def _swap(first: Path, second: Path) -> bool:
    """Exchange two paths in one step, where the system can, so that a kill never finds neither in place."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return bool(rename and rename(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE) == 0)


def _files(folder: Path) -> Iterator[str]:
    for file in folder.rglob("*"):
        if file.is_symlink() or not file.is_dir():
            yield file.relative_to(folder).as_posix()


def _finish(path: Path) -> None:
    """List a folder's files, and flush them: a full disk may show only now, while the old output stands."""
    if path.is_dir():
        (path / MANIFEST).write_text("\n".join(sorted(_files(path))), "utf-8")
    for file in [path / name for name in _files(path)] if path.is_dir() else [path]:
        with file.open("rb+") as stream:
            os.fsync(stream.fileno())


@contextmanager
def _reporting(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise KerascompError(f"{path}: cannot be written: {error.strerror or error}") from error
