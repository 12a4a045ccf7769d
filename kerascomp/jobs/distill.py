"""The `distill` job, from a teacher to a new embedder."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from kerascomp.arguments import as_count
from kerascomp.embedder import Embedder, load
from kerascomp.errors import KerascompError, log, needs
from kerascomp.io.inputs import remembering_inputs
from kerascomp.io.rows import iterate_texts
from kerascomp.jobs.arguments import File
from kerascomp.jobs.compose import train_composer
from kerascomp.vectors.languages import Language, language_codes

MIN_WORDS = 1000  # of a language; fewer give too few made-up texts to fit
_GRAMS = 100_000  # the composer's n-grams; rarer ones would double the folder


@remembering_inputs
def distill(
    teacher: Any,
    languages: Language = None,
    texts: Any = (),
    start: Any = None,
    *,
    limit: int | None = None,
    seed: int = 0,
    encoding: str = "utf-8",
) -> Embedder:
    """Return an embedder whose text vectors imitate a sentence transformer's, by summing rows of a table.

    Args:
        teacher: A sentence-transformers folder or hub name, or any object with `encode(list_of_strings)`.
        languages: A language's code, such as "de", or several. A `start` has its own.
        texts: Texts like those that will be embedded: strings, a file, or a list of `Path`s.
        start: A model that this teacher gave, to adapt to `texts`. Only those are encoded.
        limit: How many frequent words each language brings.
        seed: Repeats a run.
        encoding: Of the files.

    Example:
        >>> english = distill("sentence-transformers/all-MiniLM-L6-v2", "en")  # doctest: +SKIP
        >>> shop = distill("all-MiniLM-L6-v2", texts="catalogue.csv", start=english)  # doctest: +SKIP
    """
    with needs("distilling"):
        from kerascomp.learning.distill import job, word_lists
        from kerascomp.learning.distill.teacher import Teacher
        from kerascomp.learning.distill.texts import own_passages

    codes = language_codes(languages)
    if start is not None:
        model = load(start).model
        job.check_start(model)
        if limit is not None or (codes and set(codes) != set(model.languages)):
            raise KerascompError(
                f"an adapted model keeps its languages ({', '.join(model.languages)}) and its frequent words;"
                " leave out --language and --limit, or distil a new model"
            )
        if not (own := own_passages(_texts(texts, encoding), seed)):
            raise KerascompError("adapting a model needs texts; give some with --texts FILE")
        return Embedder(job.adapt(Teacher(teacher), model, own, seed))

    if not codes:
        raise KerascompError("name the language of the texts, such as --language en, or a model with --from")
    word_lists.check_languages(codes)
    if limit is None:
        limit = word_lists.WORDS if len(codes) == 1 else word_lists.WORDS_EACH
    if as_count(limit, "limit") < MIN_WORDS:
        raise KerascompError(f"limit must be at least {MIN_WORDS:,} words, not {limit}")
    own = own_passages(_texts(texts, encoding), seed)
    table = Embedder(job.distill_table(Teacher(teacher), codes, limit, own, seed))
    try:
        return train_composer(table, seed=seed, grams=_GRAMS)
    except KerascompError as error:  # a language may have no compounds; the teacher's work must not be lost
        log.warning(f"The model is left without a composer, since compose stopped: {error}")
        return table


def _texts(texts: Any, encoding: str) -> Iterator[str]:
    """Stream the texts of a file, of several, or of values in memory."""
    for source in _sources(texts):
        stream = iterate_texts(source, encoding)
        if first := next(stream, None):
            yield from chain([first], stream)
        elif isinstance(source, File):
            raise KerascompError(f"{source}: holds no texts")


def _sources(texts: Any) -> Sequence[Any]:
    """Tell a list of files from a list of texts. A text is never opened, whatever it spells."""
    if isinstance(texts, list | tuple):
        if all(isinstance(item, os.PathLike) for item in texts):
            return texts
        if all(isinstance(item, str) and os.path.isfile(item) for item in texts):
            raise KerascompError(
                f"a list of strings is taken as texts; to read {texts[0]!r}, pass a pathlib.Path"
            )
    return [] if texts is None else [texts]
