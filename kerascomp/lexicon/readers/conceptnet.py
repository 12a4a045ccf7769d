"""ConceptNet's assertions, read as a stream, since the whole dump has tens of millions."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from kerascomp.errors import KerascompError
from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.lexicon.relations import Relations

SIGNATURE = "/a/[/r/"


def read_conceptnet(path: str | Path, lines: Iterable[str], relations: Relations) -> dict[str, Lexicon]:
    """Return a lexicon for each language. Translations and links to other sites are left out."""
    lexicons = defaultdict[str, Lexicon](lambda: Lexicon(Path(path).name))
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        cells = line.split("\t", 4)
        if len(cells) < 4:
            raise KerascompError(
                f"{path}, line {number}: not a ConceptNet assertion with tabs between its cells"
            )
        start, end = cells[2].split("/"), cells[3].split("/")  # /c/LANGUAGE/WORD/...
        if min(len(start), len(end)) > 3 and start[:3] == end[:3]:
            first, second = start[3].replace("_", " "), end[3].replace("_", " ")
            relations.add(lexicons[start[2]], first, cells[1].removeprefix("/r/"), second)
    return lexicons
