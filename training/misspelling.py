"""Made-up strings: typos, for a language that has no list of real ones, and noise."""

import string
from collections.abc import Sequence

import numpy as np


def misspell(words: Sequence[str], two_edits: float = 0.25, seed: int = 0) -> list[str]:
    """Return each word with a letter replaced, added, dropped or swapped, anywhere and all alike.

    Args:
        words: Words of at least four letters.
        two_edits: The share that gets a second edit.
        seed: Repeats the typos.
    """
    random = np.random.default_rng(seed)

    def edit(word: str) -> str:
        at, letter = int(random.integers(len(word))), str(random.choice(list(string.ascii_lowercase)))
        front, back = word[:at], word[at + 1 :]
        edits = [letter + back, word[at] + letter + back, back, back[:1] + word[at] + back[1:]]
        return front + edits[random.integers(len(edits))]

    return [edit(edit(word)) if random.random() < two_edits else edit(word) for word in words]


def noise(count: int = 2000) -> list[str]:
    """Return random strings of 5 to 14 letters."""
    random = np.random.default_rng(0)
    return [
        "".join(random.choice(list(string.ascii_lowercase), size)) for size in random.integers(5, 15, count)
    ]
