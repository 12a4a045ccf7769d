"""The `retrofit` job, from any source to a new embedder."""

from collections.abc import Iterable, Mapping
from typing import Any

from kerascomp.embedder import Embedder, load
from kerascomp.errors import KerascompError, needs
from kerascomp.io.inputs import remembering_inputs
from kerascomp.jobs.arguments import File, word_list
from kerascomp.learning.retrofit.settings import DEFAULT, configure
from kerascomp.learning.retrofit.sources import WORDNET, read_groups_apart, read_lexicons
from kerascomp.lexicon.relations import Relations
from kerascomp.search.building import refresh_index
from kerascomp.vectors.languages import Language
from kerascomp.vectors.table import check_scale
from kerascomp.vectors.vocabulary import Case


@remembering_inputs
def train_retrofitter(
    source: Any,
    *,
    lexicons: Any = None,
    apart: Any = None,
    keep: File | Iterable[str] = (),
    relations: Mapping[str, str] | None = None,
    method: str = DEFAULT,
    exclude: File | Iterable[str] = (),
    strength: float | None = None,
    seed: int = 0,
    strategy: Any = None,
    limit: int | None = None,
    encoding: str = "utf-8",
    case: Case | None = None,
    language: Language = None,
    **settings: Any,
) -> Embedder:
    """Return an embedder whose vectors bring synonyms together and keep opposites apart.

    Args:
        source: Anything that `load` opens.
        lexicons: "wordnet", a file, groups of synonyms, or a list of these. The default is WordNet, unless
            `apart` is given.
        apart: A file, or groups of words that must not be confused.
        keep: A file, or words that hold their place among their old neighbours.
        relations: The role of each of a knowledge graph's relations: "attract", "repel" or "hierarchy".
        method: The name of a retrofitting method.
        exclude: A file, or words that stay out of training.
        strength: How far vectors move, from 0 (not at all) to 1. The default is the method's own.
        seed: For every random choice.
        strategy: A `tf.distribute` strategy.
        limit: As in `load`.
        encoding: As in `load`. It holds for the lexicons too.
        case: As in `load`.
        language: As in `load`.
        **settings: Changes to the method's settings.

    Example:
        >>> shop = train_retrofitter("sample:de", lexicons=[["weiße Ware", "Waschmaschine"]])
        >>> shop.most_similar("weiße Ware", 1)[0][0].startswith("Waschmaschine")
        True
    """
    chosen = configure(method, settings)
    Relations(relations or {})  # refuses an unknown role
    if strength is not None and not 0 <= strength <= 1:
        raise KerascompError(f"strength must be between 0 and 1, not {strength}")
    kept, excluded = word_list(keep, encoding), word_list(exclude, encoding)
    groups = None if apart is None else read_groups_apart(apart, encoding)
    model = load(source, limit=limit, encoding=encoding, case=case, language=language).model
    check_scale(model.table)
    if lexicons is None:
        lexicons = WORDNET if apart is None else ()
    with needs("training"):
        read = read_lexicons(model, lexicons, relations, encoding, chosen.settings.coverage > 0)

        from kerascomp.layers.backend import isolated
        from kerascomp.learning.retrofit.job import retrofit

    with isolated():
        model = retrofit(
            model,
            read,
            chosen,
            apart=groups,
            keep=kept,
            exclude=excluded,
            strength=strength,
            seed=seed,
            strategy=strategy,
        )
    return Embedder(refresh_index(model))
