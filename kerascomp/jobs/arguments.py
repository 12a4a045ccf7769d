"""Arguments that may be a file or a value in memory."""

from collections.abc import Iterable
from pathlib import Path

from kerascomp.arguments import as_strings
from kerascomp.io.lines import read_words

File = str | Path


def word_list(words: File | Iterable[str], encoding: str) -> list[str]:
    """Return the words of a file with one a line, or those given in memory."""
    return read_words(words, encoding) if isinstance(words, File) else as_strings(words)
