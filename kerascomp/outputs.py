"""Outputs appear whole or not at all, and never at the cost of something else."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kerascomp.errors import KerascompError

# Lists what we put in a folder, so that overwriting it cannot delete anything of the user's.
MANIFEST = ".kerascomp-files"


def check_output(path: str | Path, *, overwrite: bool, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse an output that cannot be written or would destroy something. Call it before long work."""
    target = Path(os.path.realpath(path))
    for source in inputs:
        if os.path.exists(source) and Path(source).resolve().is_relative_to(target):
            raise KerascompError(f"{path}: writing here would replace the input {source}")
    if target.exists():
        _check_replaceable(path, target, overwrite)
    parent = next(folder for folder in target.parents if folder.exists())
    with _reporting(path):
        os.rmdir(tempfile.mkdtemp(dir=parent))


@contextmanager
def replacing(path: str | Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary path for a file or a folder, and move it to `path` if the block succeeds."""
    check_output(path, overwrite=overwrite)
    target = Path(os.path.realpath(path))
    with _reporting(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=".kerascomp-", dir=target.parent))
        new, old = staging / "new" / target.name, staging / "old"
        try:
            new.parent.mkdir()
            yield new
            if new.is_dir():
                (new / MANIFEST).write_text("\n".join(sorted(_files(new))), "utf-8")
            _flush(new)
            check_output(path, overwrite=overwrite)  # something may have appeared there meanwhile
            if target.exists() and (target.is_dir() or new.is_dir()):
                target.rename(old)  # only a file can replace a file in one step
            new.replace(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
            shutil.rmtree(staging, ignore_errors=True)


def _check_replaceable(path: str | Path, target: Path, overwrite: bool) -> None:
    if not (target.is_dir() or target.is_file()):
        raise KerascompError(f"{path}: is neither a file nor a folder")
    if target.is_dir() and not any(target.iterdir()):
        return
    if target.is_dir():
        manifest = target / MANIFEST
        ours = manifest.read_text("utf-8").split("\n") if manifest.is_file() else []
        if foreign := _files(target) - {*ours, MANIFEST, ".DS_Store"}:
            raise KerascompError(
                f"{path}: already exists and holds {min(foreign)}, which kerascomp did not write;"
                " choose another output or remove the folder yourself"
            )
    if not overwrite:
        raise KerascompError(f"{path}: already exists; pass --overwrite to replace it")


def _files(folder: Path) -> set[str]:
    return {
        file.relative_to(folder).as_posix()
        for file in folder.rglob("*")
        if file.is_symlink() or not file.is_dir()
    }


def _flush(path: Path) -> None:
    """A full disk may show only now, while the earlier output is still in place."""
    for file in [path / name for name in _files(path)] if path.is_dir() else [path]:
        with file.open("rb+") as stream:
            os.fsync(stream.fileno())


@contextmanager
def _reporting(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise KerascompError(f"{path}: cannot be written: {error.strerror or error}") from error
