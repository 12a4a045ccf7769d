"""Opens the user's files, compressed or not, and says why when that fails."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from kerascomp.errors import KerascompError
from kerascomp.io.inputs import record_inputs

MAX_LINE_LENGTH = 4_000_000

# What the decompressors raise on a file that is cut off or corrupt.
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

_NOT_READ = "not a word2vec, GloVe or fastText file or a list in plain text; write it as one of these"
_WRONG_FILES = {
    rb"(\xef\xbb\xbf)?\s*<(?i:!doctype html|html[^>]*>(?![ \t]+[-\d]))": (
        "is an HTML page, perhaps from a failed download"
    ),
    rb"version https://git-lfs": "is a Git LFS pointer; fetch the file itself with `git lfs pull`",
    rb"\x80[\x02-\x05]": (
        "is a Python pickle, which could run code; write it with gensim's save_word2vec_format"
    ),
    rb"\x93NUMPY": "is a NumPy array without words; in Python, load (words, array)",
    rb"(?s:.{257})ustar[ \0]": "is a tar archive; unpack it first",
    rb"\xd0\xcf\x11\xe0": "is an Excel or Word file; save it as CSV",
    rb"SQLite format 3\0": f"is an SQLite database, as Magnitude's files are, {_NOT_READ}",
    rb"PAR1\x15|ARROW1\0": f"is a Parquet or Arrow file, {_NOT_READ}",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "is compressed with Zstandard, 7-Zip or RAR; unpack it first",
}
# What an archive may hold beside its one file of data.
_NOT_DATA = re.compile(r"/$|^__MACOSX/|\.DS_Store$")
_LEGAL_AND_README = re.compile(
    r"(^|/)(licen[cs]e|copying|readme|notice|lizenz|liesmich)[^/]*$|(^|/)meta\.json$", re.I
)


@contextmanager
def open_bytes(path: str | Path) -> Iterator[io.BufferedReader]:
    """Open a file's content for reading. `-` is standard input. Compression is told by content."""
    record_inputs(path)
    try:
        with ExitStack() as stack:
            raw: Any = sys.stdin.buffer if str(path) == "-" else stack.enter_context(open(path, "rb"))
            if not hasattr(raw, "peek"):  # as when another program stands in for standard input
                raw = io.BufferedReader(io.BytesIO(raw.read()))
            stream = _decompressed(raw, path, stack)
            start = stream.peek(512)[:512]
            for signature, cause in _WRONG_FILES.items():
                if re.match(signature, start):
                    raise KerascompError(f"{path}: {cause}")
            yield stream
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"the compressed file is cut off or damaged ({error})"
        raise KerascompError(f"{path}: {cause}") from error


def _decompressed(raw: io.BufferedReader, path: str | Path, stack: ExitStack) -> Any:
    start = raw.peek(10)
    if start.startswith(b"\x1f\x8b"):
        return stack.enter_context(gzip.open(raw))
    if re.match(rb"BZh\d(1AY|\x17rE)", start):
        return io.BufferedReader(_JoinedStreams(raw, bz2.BZ2Decompressor))
    if start.startswith(b"\xfd7zXZ"):
        return io.BufferedReader(_JoinedStreams(raw, lzma.LZMADecompressor))
    if not start.startswith(b"PK\x03\x04"):
        return raw
    archive = stack.enter_context(zipfile.ZipFile(raw))
    names = [name for name in archive.namelist() if not _NOT_DATA.search(name)]
    names = [name for name in names if not _LEGAL_AND_README.search(name)] or names
    if {"[Content_Types].xml", "content.xml"} & set(names):
        raise KerascompError(f"{path}: is a spreadsheet or document; save it as CSV")
    if len(names) != 1:
        raise KerascompError(f"{path}: the zip archive holds {len(names)} files; unpack the one you want")
    try:
        return stack.enter_context(archive.open(names[0]))
    except RuntimeError as error:  # a password, or a rare method of compression
        raise KerascompError(f"{path}: {error}; unpack it first") from error


class _JoinedStreams(io.RawIOBase):
    """The content of every stream in a file. Only NULs may stand between or after them.

    Python's own readers of xz and bzip2 take a damaged later stream for padding, and end without an error.
    """

    def __init__(self, file: io.BufferedReader, make_decompressor: Callable[[], Any]) -> None:
        self._file = file
        self._make_decompressor = make_decompressor
        self._decompressor = make_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = b""
        while not content:
            data = b""
            if self._decompressor.eof:
                data = self._decompressor.unused_data
                while not (data := data.lstrip(b"\0")):
                    if not (data := self._file.read1()):
                        return 0
                self._decompressor = self._make_decompressor()
            elif self._decompressor.needs_input and not (data := self._file.read1()):
                raise EOFError("it ends within a stream")
            content = self._decompressor.decompress(data, len(buffer))
        buffer[: len(content)] = content
        return len(content)


def codec_name(encoding: str) -> str:
    """Return the encoding's standard name. A byte-order mark is for the caller to drop."""
    try:
        "".encode(encoding)
    except LookupError:
        raise KerascompError(f"--encoding {encoding}: no such text encoding") from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def wrong_encoding(where: str, encoding: str) -> KerascompError:
    """Return the error for text that is in another encoding."""
    return KerascompError(
        f"{where}: not {encoding} text; name the file's encoding with --encoding, such as cp1252 or utf-16"
    )


def line_too_long(path: str | Path, number: int) -> KerascompError:
    """Return the error for a line beyond `MAX_LINE_LENGTH`."""
    return KerascompError(f"{path}, line {number}: longer than the limit of {MAX_LINE_LENGTH:,} characters")
