"""The `index` job, from any source and a catalogue to an embedder that can search."""

from typing import Any

from kerascomp.embedder import Embedder, load
from kerascomp.io.inputs import remembering_inputs
from kerascomp.search.catalogue import read_catalogue
from kerascomp.search.pairs import read_pairs
from kerascomp.vectors.languages import Language
from kerascomp.vectors.vocabulary import Case


@remembering_inputs
def build_index(
    source: Any,
    catalogue: Any,
    pairs: Any = None,
    *,
    learn: bool = True,
    seed: int = 0,
    limit: int | None = None,
    encoding: str = "utf-8",
    case: Case | None = None,
    language: Language = None,
) -> Embedder:
    """Return an embedder that searches a catalogue, and whose text vectors are fitted to it.

    Args:
        source: Whatever `load` takes. An index that it already has is replaced.
        catalogue: A file, texts, (id, text) pairs, a mapping from ids to texts, or a data frame. Rows
            that share an id are names of one item.
        pairs: Queries with the items that they should find: a file, or (query, id or text) pairs.
        learn: Whether to learn from shared ids and pairs, which needs TensorFlow.
        seed: For the held-out data and the training.
        limit: As in `load`.
        encoding: Of the files that are read.
        case: As in `load`. Search itself always ignores letter case.
        language: As in `load`.

    Example:
        >>> shop = build_index("sample:de", {"17": "Couch, grau", "18": "Fahrrad"})
        >>> shop.search("sofa", k=1)[0].id
        '17'
    """
    from kerascomp.learning.index.job import index
    from kerascomp.learning.index.lessons import Lessons
    from kerascomp.search.items import Items

    # The user's files come first, so that a fault in one shows before the table is read.
    rows = read_catalogue(catalogue, encoding)
    given = read_pairs(() if pairs is None else pairs, encoding)
    expected, unknown = rows.expected(given)
    items = Items.of(rows)
    del rows  # a large catalogue takes far more memory as strings
    data = {"rows": len(items.texts), "ids": len(items)}
    data |= {"pairs": len(given.rows), "pairs with an unknown item": unknown} if given.rows else {}
    model = load(source, limit=limit, encoding=encoding, case=case, language=language).model
    return Embedder(index(model, Lessons(items, expected), data, learn=learn, seed=seed))
