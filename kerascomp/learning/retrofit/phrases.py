"""Vectors for the listed phrases that a table lacks."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from kerascomp.learning.retrofit.spaces import OriginalSpace, retrofit_outside_words
from kerascomp.model.resizing import append_words
from kerascomp.model.schema import Model
from kerascomp.vectors.table import unit

_WORD = re.compile(r"[^\s_\-/]+")


def is_phrase(text: str) -> bool:
    """Return whether the text has several words, with spaces, hyphens, slashes or underscores between."""
    return len(_WORD.findall(text)) > 1


def phrase_vectors(original: OriginalSpace, phrases: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return each phrase's mean word vector, and whether all of its words have a vector.

    The mean has its words' mean length, and is zero if none of them has a vector.
    """
    words = [_WORD.findall(phrase) for phrase in phrases]
    vectors = original.look_up([word for each in words for word in each]).vectors
    counts, lengths = np.array([len(each) for each in words], int), np.linalg.norm(vectors, axis=1)
    starts = np.cumsum(counts) - counts
    found = np.add.reduceat(lengths > 0, starts)
    scales = (np.add.reduceat(lengths, starts) / found.clip(1)).astype(np.float32)
    return unit(np.add.reduceat(unit(vectors), starts)) * scales[:, None], found == counts


def with_phrases(model: Model, listed: Iterable[str], original: OriginalSpace) -> Model:
    """Append to the table the listed phrases that it lacks, so that lookups, texts and exports know them.

    A hyphenated word is left to the composer, if that gives it a vector. The model must have lists.
    """
    fold = model.vocabulary.fold
    phrases = list({fold(text): text for text in listed if is_phrase(text)}.values())
    phrases = model.vocabulary.lacking(phrases)
    composed = original.look_up(["" if " " in fold(text) else text for text in phrases]).vectors.any(axis=1)
    phrases = [phrases[place] for place in np.flatnonzero(~composed)]
    phrases, vectors, final = retrofit_outside_words(model, phrases, phrase_vectors(original, phrases)[0])
    return append_words(model, phrases, vectors, final) if phrases else model
