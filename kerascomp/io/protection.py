"""Gives a new file or folder the owner, group, mode and access list of the one that it replaces."""

import os
import stat
from contextlib import suppress
from pathlib import Path

_ACCESS_LIST = "system.posix_acl_access"


def keep_protection(old: Path, new: Path) -> None:
    """Protect `new` like `old`. In a folder, a file without a namesake follows the most private old file."""
    if old.is_dir() and new.is_dir():
        files = [file for file in old.rglob("*") if file.is_file()]
        private = min(files, key=lambda file: file.stat().st_mode & 0o077, default=None)
        for entry in list(new.rglob("*")):
            namesake = old / entry.relative_to(new)
            if namesake.exists():
                _copy_protection(namesake, entry)
            elif private and entry.is_file():
                _copy_protection(private, entry)
    _copy_protection(old, new)


def _copy_protection(old: Path, new: Path) -> None:
    if _protection(old) == _protection(new):
        return
    mode, owner, group, _ = _protection(old)
    if old.is_dir() != new.is_dir():  # whoever could read a file may enter the folder, and the reverse
        mode = mode | (mode & 0o444) >> 2 if new.is_dir() else mode & 0o666
    for ids in ((-1, group), (owner, -1)):
        with suppress(AttributeError, OSError):  # only root may give a file away
            os.chown(new, *ids)
    if new.stat().st_gid != group:  # the old group's rights must not pass to another group
        mode &= ~stat.S_IRWXG
    if _access_list(new):
        os.removexattr(new, _ACCESS_LIST)
    if entries := _access_list(old):
        os.setxattr(new, _ACCESS_LIST, entries)
    new.chmod(mode)


def _protection(path: Path) -> tuple[int, int, int, bytes]:
    status = path.stat()
    return stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid, _access_list(path)


def _access_list(path: Path) -> bytes:
    try:
        return os.getxattr(path, _ACCESS_LIST)
    except AttributeError, OSError:  # there is none, or this is not Linux
        return b""
