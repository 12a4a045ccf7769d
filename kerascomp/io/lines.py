"""Lines and words from a text file. `rows` and `sheets` build rows of cells on them."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path

from kerascomp.errors import KerascompError, log
from kerascomp.io.delimited import HEADING_ROWS, empty_columns, has_bare_separator, unquoted
from kerascomp.io.opening import MAX_LINE_LENGTH, codec_name, line_too_long, open_bytes, wrong_encoding

JSON_START = re.compile(r'\s*(\[\s*([]{["]|$)|\{\s*("|$))')
COMMENT_STARTS = ("# ", "```", "sep=")  # with Markdown's fences and Excel's hint

_UNDECODED = re.compile("[\0\udc80-\udcff]")  # NULs are what UTF-16 looks like in other encodings
_HEADER = re.compile(r"(words?|wort|wörter|terms?|tokens?|begriffe?|query|queries|titles?|titel):?", re.I)


def iterate_lines(path: str | Path, encoding: str = "utf-8") -> Iterator[str]:
    """Yield every line, blank ones too, without its LF, CRLF or CR. `-` is standard input."""
    with open_bytes(path) as stream:
        text = io.TextIOWrapper(stream, codec_name(encoding), errors="surrogateescape")
        number = 0
        try:
            while line := text.readline(MAX_LINE_LENGTH + 1):
                number += 1
                if len(line) > MAX_LINE_LENGTH:
                    if not JSON_START.match(line):  # a program often writes all of it on one line
                        raise line_too_long(path, number)
                    line += "" if line.endswith("\n") else text.readline()
                if _UNDECODED.search(line):
                    raise _undecoded(f"{path}, line {number}", line, encoding)
                yield line.removesuffix("\n").removeprefix("\ufeff")  # joined files have several marks
        except UnicodeError:
            raise wrong_encoding(f"{path}, line {number + 1}", encoding) from None
        finally:
            text.detach()  # leaves standard input open


def read_lines(path: str | Path, encoding: str = "utf-8") -> list[str]:
    """Return `iterate_lines` as a list."""
    return list(iterate_lines(path, encoding))


def read_words(path: str | Path, encoding: str = "utf-8") -> list[str]:
    """Read one word or phrase a line, in order and with repeats.

    Blank lines, `# comments` and a spreadsheet's quotes are dropped.
    """
    lines = {
        number: text
        for number, text in _stripped(iterate_lines(path, encoding))
        if not text.startswith(COMMENT_STARTS)
    }
    padding = empty_columns(lines.values())
    lines = {number: text for number, line in lines.items() if (text := line.rstrip(padding))}
    if tabbed := next((number for number, line in lines.items() if "\t" in line), 0):
        raise _several_columns(path, tabbed)
    refuse_table(path, lines)
    words = {number: word for number, line in lines.items() if (word := clean_entry(unquoted(line)))}
    tops = [number for number in islice(words, HEADING_ROWS) if number - 1 not in words]
    header = next((number for number in tops if _HEADER.fullmatch(words[number])), 0)
    if header and Path(path).suffix.lower() in (".csv", ".tsv"):
        log.info(f"{path}, line {header}: read {words[header]!r} as a header, and only the lines below it")
        words = {number: word for number, word in words.items() if number > header}
    elif len(words) > 1 and (header == min(words) or has_title(list(words))):
        note_possible_title(path, min(words), words[min(words)])
    if not words and str(path) != "-":
        raise KerascompError(f"{path}: the file has no words")
    return list(words.values())


def read_verbatim(path: str | Path, encoding: str = "utf-8") -> list[str]:
    """Read every line that is not blank, as it stands, so that answers line up with a query log."""
    lines = dict(_stripped(iterate_lines(path, encoding)))
    refuse_table(path, lines)
    return list(lines.values())


def refuse_table(path: str | Path, lines: dict[int, str]) -> None:
    """Refuse lines, by number, that are rows of a table. A tab or a comma here and there is text."""
    tabbed = [number for number, line in lines.items() if "\t" in line]
    if 2 * len(tabbed) > len(lines) or (len(lines) > 1 and all(map(has_bare_separator, lines.values()))):
        raise _several_columns(path, min(tabbed or lines))


def clean_entry(text: str) -> str:
    """Return a list's word or cell with composed accents and single spaces, as every list reader does.

    Example:
        >>> clean_entry(" Sofa,\\u00a0 gru\\u0308n ")
        'Sofa, grün'
    """
    return " ".join(unicodedata.normalize("NFC", text).split())


def has_title(numbers: list[int]) -> bool:
    """Whether the only gap in these line numbers is near the top, as it is below a title."""
    gaps = [index for index, (number, following) in enumerate(pairwise(numbers)) if following > number + 1]
    return len(gaps) == 1 and gaps[0] < min(3, len(numbers) // 2)


def note_possible_title(path: str | Path, number: int, text: str) -> None:
    """Warn that a line which may be a heading was read as data."""
    log.warning(f"{path}, line {number}: {text!r} was read as data; if it is a heading, put '# ' before it")


def _several_columns(path: str | Path, number: int) -> KerascompError:
    return KerascompError(f"{path}, line {number}: several columns; expected one word or text a line")


def _undecoded(where: str, line: str, encoding: str) -> KerascompError:
    if "\0" in line and not re.search("\0[^\0]\0|\\A\udcff\udcfe|\\A\udcfe\udcff", line):  # else UTF-16
        return KerascompError(f"{where}: holds a NUL byte; the file is not plain text, or is damaged")
    return wrong_encoding(where, encoding)


def _stripped(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return ((number, text) for number, line in enumerate(lines, 1) if (text := line.strip()))
