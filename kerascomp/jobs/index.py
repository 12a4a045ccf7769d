"""The `index` job, from any source and a catalogue to an embedder that can search."""

from typing import Any

from kerascomp.embedder import Embedder, load
from kerascomp.io.inputs import remembering_inputs
from kerascomp.io.rows import Columns
from kerascomp.search.catalogue import read_catalogue
from kerascomp.search.pairs import Pairs, read_pairs
from kerascomp.vectors.languages import Language
from kerascomp.vectors.vocabulary import Case


@remembering_inputs
def build_index(
    source: Any,
    catalogue: Any,
    pairs: Any = None,
    *,
    id: str | None = None,
    text: Columns = None,
    names: Columns = None,
    fields: Columns = None,
    pairs_query: str | None = None,
    pairs_id: str | None = None,
    learn: bool = True,
    seed: int = 0,
    limit: int | None = None,
    encoding: str = "utf-8",
    case: Case | None = None,
    language: Language = None,
) -> Embedder:
    """Return an embedder that searches a catalogue, and whose text vectors are fitted to it.

    Args:
        source: Whatever `load` takes. Its index is replaced, and what that has learned is kept.
        catalogue: A file, a data frame, dicts, a dict of columns, texts, (id, text) pairs, or a mapping from
            ids to texts. Rows that share an id are names of one item.
        pairs: Queries with the items that they should find: a table, or (query, id or text) pairs. Each
            of these queries gets its items first.
        id: The catalogue's column of ids.
        text: Its column to search, or several, of which the first is shown.
        names: Its columns of further names, one a line or separated by `|`.
        fields: Its columns to store, for each hit's `fields` and for filters.
        pairs_query: The pairs' column of queries.
        pairs_id: Their column of items.
        learn: Whether to train on shared ids and pairs, which needs TensorFlow.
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
    rows = read_catalogue(catalogue, encoding, id=id, text=text, names=names, fields=fields)
    given = Pairs() if pairs is None else read_pairs(pairs, encoding, query=pairs_query, id=pairs_id)
    expected, unknown = rows.expected(given)
    items = Items.of(rows)
    del rows  # a large catalogue takes far more memory as strings
    data = {"rows": len(items.texts), "ids": len(items)}
    data |= {"pairs": len(given.rows), "pairs with an unknown item": unknown} if given.rows else {}
    model = load(source, limit=limit, encoding=encoding, case=case, language=language).model
    lessons = Lessons(
        items, expected, 1 - len(expected) / len({query for query, _ in given.rows}) if expected else 0
    )
    return Embedder(index(model, lessons, data, learn=learn, seed=seed))
