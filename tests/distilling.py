"""A stand-in for a sentence transformer, and a tiny model that is distilled from it."""

import re
import zlib
from functools import cache

import numpy as np

import kerascomp

WORDS = 4000
TRANSLATIONS = {"hund": "dog", "haus": "house", "wasser": "water", "garten": "garden"}
FILLERS = {"vielleicht", "eigentlich"}  # which the teacher all but ignores, though they are long


class LetterTeacher:
    """Sums a random vector for each trigram of a text, so that a compound is close to its parts.

    Attributes:
        asked: Every text that it has encoded.
    """

    def __init__(self, seed=0, dimension=64):
        self.trigrams = np.random.default_rng(seed).standard_normal((4096, dimension))
        self.word = cache(self.word)
        self.asked = []

    def word(self, word):
        marked = f"<{TRANSLATIONS.get(word, word)}>".encode()
        rows = [zlib.crc32(marked[start : start + 3]) % 4096 for start in range(len(marked) - 2)]
        return self.trigrams[rows].sum(axis=0) * (0.1 if word in FILLERS else 1)

    def encode(self, texts):
        self.asked += texts
        nothing = np.zeros(self.trigrams.shape[1])
        return np.array([sum(map(self.word, re.findall(r"\w+", text.casefold())), nothing) for text in texts])


@cache
def tiny_distilled():
    """A German model of a few thousand words, with its composer. It is made once in a process."""
    return kerascomp.distill(LetterTeacher(), "de", limit=WORDS)
