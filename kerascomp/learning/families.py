"""Splitting words for validation and testing without leaking their inflections.

This goes by letters alone, and not by `model.stems`: a split must not depend on what is learned, must cover
words that the table lacks, and had better join too many words than too few.
"""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

_IGNORED = re.compile("[\u0300-\u036f -]")
_LONGEST_ENDING, _SHORTEST_STEM = 2, 6  # letters; families chain, so longer endings are mostly covered too


def families(keys: Sequence[str]) -> np.ndarray:
    """Return a number for each folded word, shared by those that differ only in accents and endings."""
    stems: dict[str, int] = {}
    links = [
        (index, stems.setdefault(plain[: max(len(plain) - cut, _SHORTEST_STEM)], len(keys) + len(stems)))
        for index, key in enumerate(keys)
        for plain in [_IGNORED.sub("", key)]
        for cut in range(_LONGEST_ENDING + 1)
    ]
    words, nodes = np.array(links, np.int64).reshape(-1, 2).T
    graph = sparse.coo_array((np.ones(len(links), bool), (words, nodes)), (len(keys) + len(stems),) * 2)
    return connected_components(graph, directed=False)[1][: len(keys)]


def family_positions(keys: Sequence[str], seed: int) -> np.ndarray:
    """Return a random place between 0 and 1 for each word, the same for a whole family."""
    numbers = families(keys)
    return np.random.default_rng(seed).random(len(keys))[numbers]
