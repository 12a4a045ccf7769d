"""The files of a model folder, mapped into memory, so that processes share them."""

import hashlib
import io
import mmap
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import xxhash

_SMALL = 1 << 16  # bytes; a smaller file is read, since each mapping holds a file descriptor


@dataclass(frozen=True, eq=False)
class Content:
    """A file's bytes, which stay the same even when its name goes to another file, as with `--overwrite`.

    Attributes:
        data: The bytes, read or mapped.
        mapped_from: The path of a mapped file, and its status when it was opened.
    """

    data: bytes | mmap.mmap
    mapped_from: tuple[Path, os.stat_result] | None = None

    @classmethod
    def of(cls, stream: BinaryIO) -> Content:
        """Return all of an open file, which may then be closed."""
        status = os.fstat(stream.fileno())
        if status.st_size < _SMALL:
            stream.seek(0)
            return cls(stream.read())
        mapping = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        return cls(mapping, (Path(stream.name).absolute(), status))

    def __reduce__(self) -> tuple[Any, ...]:
        return Content, (self.data[:],)

    def current_path(self) -> Path | None:
        """Return the path of a mapped file, as long as that still leads to this very file."""
        if not self.mapped_from:
            return None
        path, status = self.mapped_from
        return path if os.path.exists(path) and os.path.samestat(status, path.stat()) else None

    @cached_property
    def in_memory(self) -> bytes:
        """The bytes for a library that takes no mapping. Those of a mapped file are copied, once."""
        return self.data[:]

    def array(self) -> np.ndarray:
        """Return a read-only view of a `.npy` file. A pickle is refused."""
        header = io.BytesIO(self.data[:_SMALL])
        np.lib.format.read_magic(header)
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(header)
        values = np.frombuffer(self.data, dtype, offset=header.tell())
        return values.reshape(shape, order="F" if is_fortran else "C")


def measure(stream: BinaryIO) -> dict[str, Any]:
    """Return the size and checksum of a file that was just opened, as a folder's config lists them."""
    checksum = hashlib.file_digest(stream, xxhash.xxh3_64).hexdigest()  # type: ignore[call-overload]
    return {"bytes": stream.tell(), "xxh3": checksum}
