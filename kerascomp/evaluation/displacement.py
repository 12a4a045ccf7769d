"""How many frequent words a retrofitter moved among words that they had nothing to do with."""

import numpy as np

from kerascomp.vectors.table import Table, unit

WORDS, PROBES = 30_000, slice(200, 10_200, 5)
NEAREST, FAMILIAR = 10, 500
_BLOCK = 250


def common_words(table: Table) -> np.ndarray:
    """Return the indices of the table's first 30,000 alphabetic words, each in its most frequent case."""
    firsts: dict[str, int] = {}
    for index, word in enumerate(table.words):
        if len(firsts) == WORDS:
            break
        if word.isalpha():
            firsts.setdefault(word.lower(), index)
    return np.fromiter(firsts.values(), int)


def displaced_share(words: list[str], before: np.ndarray, after: np.ndarray) -> float | None:
    """Return the share of displaced words among every fifth from the 200th to the 10,200th.

    A word is displaced if at least half of its ten nearest words, leaving out those with its first four
    letters, were not among its 500 nearest before. With 500 words or fewer there is no answer.

    Args:
        words: The words to compare, most frequent first, as `common_words` picks them.
        before: Their old vectors [words, dimension].
        after: Their new vectors.

    Example:
        >>> vectors = np.random.default_rng(0).normal(size=(2000, 8))
        >>> words = [str(number) for number in range(2000)]
        >>> displaced_share(words, vectors, vectors), displaced_share(words, vectors, vectors[::-1]) > 0.9
        (0.0, True)
    """
    if len(words) <= FAMILIAR:
        return None
    before, after, probes = unit(before), unit(after), np.arange(len(words))[PROBES]
    # Not the stems that are learned from the table: a measure must not change with the method that it judges.
    stems = np.unique([word[:4].lower() for word in words], return_inverse=True)[1]
    displaced = 0
    for block in np.split(probes, range(_BLOCK, len(probes), _BLOCK)):
        old, new = before[block] @ before.T, after[block] @ after.T
        new[stems[block, None] == stems] = -2
        were = np.take_along_axis(old, np.argpartition(new, -NEAREST)[:, -NEAREST:], axis=1)
        limits = np.partition(old, -FAMILIAR - 1)[:, -FAMILIAR - 1, None]  # the word itself comes first
        displaced += int(((were < limits).sum(axis=1) >= NEAREST / 2).sum())
    return displaced / len(probes)
