"""Changes a model's vocabulary. Every such change goes through `_with_table`, which mends all the steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kerascomp.model.composer_step import ComposerStep
from kerascomp.model.lists import UserLists
from kerascomp.model.pooling import pooling_of
from kerascomp.model.retrofitter_step import RetrofitterStep
from kerascomp.model.schema import Model, Step
from kerascomp.vectors.hashing import hash_words
from kerascomp.vectors.quantised import Matrix, some_rows
from kerascomp.vectors.table import Table


def limit_words(model: Model, count: int) -> Model:
    """Return the model with only its `count` most frequent words, followed by the words of its lists.

    Listed words and their variants keep their vectors. Without lists, no vector is copied.

    Example:
        >>> limit_words(Model(Table.of(["the", "sofa", "settee"], np.eye(3))), 2).table.words
        ['the', 'sofa']
    """
    if count >= len(model.table.words):
        return model
    model = with_listed_words(model)
    listed = listed_indices(model)
    indices = np.r_[np.arange(count), listed[listed >= count]]
    return _select(model, indices, model.table.rows, min(count, model.ranked_count))


def keep_words(model: Model, indices: np.ndarray) -> Model:
    """Return the model with only the words at these rising indices, which must include `listed_indices`."""
    return _select(model, indices, model.table.rows, int((indices < model.ranked_count).sum()))


def with_own_rows(model: Model, indices: np.ndarray) -> Model:
    """Return the model in which the words at these indices share their rows with no other word.

    No word's vector changes, but a retrofitter can then move these words alone.

    Example:
        >>> pruned = Table(["sofa", "settee", "stool"], np.ones((1, 2)), np.int32([0, 0, 0]))
        >>> with_own_rows(Model(pruned), np.array([1])).table.rows.tolist()
        [0, 1, 0]
    """
    table = model.table
    sharing = indices[np.bincount(table.rows)[table.rows[indices]] > 1]
    if not len(sharing):
        return model
    groups = table.rows.copy()
    groups[sharing] = table.row_count + np.arange(len(sharing))
    return _select(model, np.arange(len(table.words)), groups, model.ranked_count)


def append_words(model: Model, words: Sequence[str], original: np.ndarray, final: np.ndarray) -> Model:
    """Return the model with more words at the end of its table. They are no compound's parts.

    `original` and `final` are their vectors [words, dimension], before and after the retrofitters.
    """
    table = model.table.extended(words, original)
    retrofitted = None if model.retrofitted is None else model.final_table.extended(words, final).vectors
    old_words, old_rows = np.arange(model.ranked_count), np.arange(model.table.row_count)
    return _with_table(model, table, retrofitted, old_words, old_rows)


def listed_indices(model: Model) -> np.ndarray:
    """Return the indices, in rising order, of the table's words that are listed or follow a listed word."""
    lists = UserLists.of(model)
    words = [*lists.words, *lists.variants]
    if not words:
        return np.empty(0, np.int64)
    found = np.concatenate([model.vocabulary.find(words), model.vocabulary.find([w.lower() for w in words])])
    return np.unique(found[found >= 0])


def with_listed_words(model: Model) -> Model:
    """Return the model with its composed listed words in the table, where they need no parts any more."""
    if not (model.lists and model.lists.config.get("outside")):
        return model
    step = replace(model.lists, config=model.lists.config | {"outside": []}, arrays={})
    vectors = model.lists.arrays["original"], model.lists.arrays["finished"]
    return append_words(replace(model, lists=step), model.lists.config["outside"], *vectors)


def _select(model: Model, indices: np.ndarray, groups: np.ndarray, ranked_count: int) -> Model:
    """Keep the words at these indices, with one row for each group of them.

    Args:
        groups: For each of the model's words, a number that is equal for those that share a row.
        ranked_count: How many of the first words that stay are known to the composer.
    """
    old = model.table
    _, firsts, inverse = np.unique(groups[indices], return_index=True, return_inverse=True)
    rows = np.argsort(np.argsort(firsts)).astype(np.int32)[inverse]  # in the order of their first words
    old_rows = old.rows[indices[np.sort(firsts)]]
    chosen = slice(len(old_rows)) if _is_range(old_rows) else old_rows  # a slice copies nothing
    words = [old.words[index] for index in indices.tolist()]
    table = Table(
        words, some_rows(old.vectors, chosen), rows, None if old.order is None else old.order[indices]
    )
    retrofitted = None if model.retrofitted is None else some_rows(model.retrofitted, chosen)
    return _with_table(model, table, retrofitted, indices[:ranked_count], old_rows)


def _with_table(
    model: Model, table: Table, retrofitted: Matrix | None, old_words: np.ndarray, old_rows: np.ndarray
) -> Model:
    """Return the model with another table, and with steps that fit it. Texts are pooled as they were.

    Args:
        table: The new table. Its last rows may be those of new words.
        retrofitted: Its rows after every retrofitter.
        old_words: For each of its first words, which the composer goes on using, the index that it had.
        old_rows: For each of its rows but the new ones, the row that it was.
    """
    new_words = [table.words[index] for index in table.first_words()[len(old_rows) :]]
    hashes = hash_words([model.vocabulary.fold(word) for word in new_words])

    def renumbered(step: Step) -> Step:
        view = RetrofitterStep(step)
        slots = view.row_slots(model.table.row_count)[old_rows]
        return view.with_row_slots(np.concatenate([slots, view.hash_slots(hashes)]))

    ranked, composer = table.head(len(old_words)), model.composer
    if composer and not (_is_range(old_words) and np.array_equal(ranked.rows, model.table.rows[old_words])):
        composer = ComposerStep(composer).renumbered(ranked, old_words, old_rows[: ranked.row_count])
    return replace(
        model,
        table=table,
        composer=composer,
        retrofitters=tuple(map(renumbered, model.retrofitters)),
        retrofitted=retrofitted,
        appended=len(table.words) - len(old_words),
        pooling=pooling_of(model),
    )


def _is_range(numbers: np.ndarray) -> bool:
    """Whether these are 0, 1, 2 and so on."""
    return np.array_equal(numbers, np.arange(len(numbers)))
