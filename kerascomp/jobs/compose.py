"""The `compose` job, from any source to a new embedder."""

import gc
from collections.abc import Iterable
from typing import Any

from kerascomp.embedder import Embedder, load
from kerascomp.errors import needs
from kerascomp.io.inputs import remembering_inputs
from kerascomp.jobs.arguments import File, word_list
from kerascomp.learning.compose.settings import settings_for
from kerascomp.lexicon.readers.compound_list import Compound, read_compounds
from kerascomp.vectors.languages import Language
from kerascomp.vectors.table import check_scale
from kerascomp.vectors.vocabulary import Case


@remembering_inputs
def train_composer(
    source: Any,
    *,
    compounds: File | Iterable[tuple[str, str, str]] | None = None,
    method: str = "hybrid",
    exclude: File | Iterable[str] = (),
    seed: int = 0,
    strategy: Any = None,
    limit: int | None = None,
    encoding: str = "utf-8",
    case: Case | None = None,
    language: Language = None,
    **settings: Any,
) -> Embedder:
    """Return an embedder that also has vectors for the compounds, typos and new words that `source` lacks.

    Args:
        source: Anything that `load` takes.
        compounds: A file or (compound, modifier, head) triples. The default is those mined from the table.
        method: `hybrid`, or one of the published methods for comparison.
        exclude: A file or a list of words that stay out of training, with their spellings and inflections.
        seed: Repeats a run.
        strategy: A `tf.distribute` strategy.
        limit: As in `load`.
        encoding: As in `load`, and that of the other files.
        case: As in `load`.
        language: As in `load`.
        **settings: Changes to the method's settings, such as `epochs=2`.

    Example:
        >>> german = train_composer("sample:de")  # doctest: +SKIP
        >>> german.lookup(["Bücherregal", "Waschmaschiene"]).parts  # doctest: +SKIP
        [['Buch', 'Regal'], ['Waschmaschine']]
    """
    settings_for(method, settings)  # refuses a wrong name or value before the table is read
    if isinstance(compounds, File):
        compounds = read_compounds(compounds, encoding)
    excluded = word_list(exclude, encoding)
    listed = None if compounds is None else [Compound(*triple) for triple in compounds]
    model = load(source, limit=limit, encoding=encoding, case=case, language=language).model
    check_scale(model.table)

    with needs("training"):
        from kerascomp.layers.backend import isolated
        from kerascomp.learning.compose.job import compose
        from kerascomp.search.building import refresh_index

    with isolated():
        model = compose(
            model,
            compounds=listed,
            method=method,
            exclude=excluded,
            seed=seed,
            strategy=strategy,
            settings=settings,
        )
    gc.collect()  # the trained layers refer to each other, and hold a second copy of every weight
    return Embedder(refresh_index(model))
