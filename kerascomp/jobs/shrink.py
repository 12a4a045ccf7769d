"""The `shrink` job, from any source to an embedder of a given size."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kerascomp.embedder import Embedder, load
from kerascomp.io.inputs import remembering_inputs
from kerascomp.jobs.arguments import File, word_list
from kerascomp.learning.shrink import job
from kerascomp.learning.shrink.sizes import parse_size
from kerascomp.model.schema import Model
from kerascomp.vectors.languages import Language
from kerascomp.vectors.table import check_scale
from kerascomp.vectors.vocabulary import Case


@remembering_inputs
def shrink(
    source: Any,
    size: int | float | str,
    *,
    words: File | Iterable[str] = (),
    limit: int | None = None,
    encoding: str = "utf-8",
    case: Case | None = None,
    language: Language = None,
) -> Embedder:
    """Return an embedder whose saved folder takes at most `size`, with answers as near the old as can be.

    Args:
        source: Whatever `load` takes.
        size: Bytes, or a text such as "40MB". A megabyte is 10⁶ bytes.
        words: A file or a list of words, or of texts, whose words must stay. Those of the model's lists and
            catalogue always do.
        limit: As in `load`.
        encoding: Of the files that are read.
        case: As in `load`.
        language: As in `load`.

    Example:
        >>> shrink("sample:de", "2MB", words=["Sofa"]).lookup("Sofa").sources
        ['known']
    """
    budget, needed = parse_size(size), word_list(words, encoding)
    model = load(source, limit=limit, encoding=encoding, case=case, language=language).model
    check_scale(model.table)
    return Embedder(job.shrink(model, budget, needed, _saved_size))


def folder_size(folder: str | Path) -> int:
    """Return the bytes of all files in a folder."""
    return sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())


def _saved_size(model: Model) -> int:
    with tempfile.TemporaryDirectory(prefix="kerascomp-") as folder:
        Embedder(model).save(Path(folder, "model"))
        return folder_size(folder)
