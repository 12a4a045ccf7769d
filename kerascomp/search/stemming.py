"""Chooses the Snowball stemmer for an index's keywords."""

from collections.abc import Collection, Sequence

import numpy as np
import Stemmer

from kerascomp.vectors.table import Table, unit

# Snowball's stemmers, by the codes of their languages. Superseded and historical ones are left out.
_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek", "en": "english",
    "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fi": "finnish", "fr": "french",
    "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian",
    "lt": "lithuanian", "nb": "norwegian", "ne": "nepali", "nl": "dutch", "nn": "norwegian",
    "no": "norwegian", "pl": "polish", "cs": "czech", "fa": "persian", "pt": "portuguese", "ro": "romanian",
    "ru": "russian", "sr": "serbian", "st": "sesotho", "sv": "swedish", "ta": "tamil", "tr": "turkish",
    "uk": "ukrainian", "yi": "yiddish",
}  # fmt: skip
_WORDS = 5000  # of the table, for each language
_RELATED = 0.25  # two forms of one word usually have a higher cosine than this, once centred
_MIN_GAIN = 0.002  # for each word, below which no stemmer is guessed


def choose_stemmer(
    table: Table, languages: Sequence[str] = (), catalogue: Collection[str] = ()
) -> str | None:
    """Return the name of a stemmer, or None if none fits.

    Args:
        table: Without `languages`, the stemmer is the one that best joins its words with like vectors.
        languages: The codes that the user has named.
        catalogue: Its words in lower case, which decide between several languages in the same way.
    """
    known = [name for name in Stemmer.algorithms() if name in _STEMMERS.values()]
    if not languages:
        gains = _gains(table, known, _WORDS, ())
        return max(gains, key=gains.__getitem__) if max(gains.values()) > _MIN_GAIN else None
    named = [_STEMMERS[code] for code in languages if _STEMMERS.get(code) in known]
    if len(named) < 2:
        return named[0] if named else None
    gains = _gains(table, named, 4 * _WORDS * len(languages), set(catalogue))
    return max(gains, key=gains.__getitem__)


def _gains(table: Table, stemmers: list[str], count: int, among: Collection[str]) -> dict[str, float]:
    """Score how alike the first words are that each stemmer joins; given words `among`, only at those."""
    indices: dict[str, int] = {}
    for index, word in enumerate(table.words[:count]):
        if word.isalpha():
            indices.setdefault(word.lower(), index)
    if not indices:
        return dict.fromkeys(stemmers, 0.0)
    vectors = unit(table.take(table.rows[list(indices.values())]))
    vectors = unit(vectors - vectors.mean(0))
    counts = np.array([not among or word in among for word in indices])

    def gain(name: str) -> float:
        firsts: dict[str, int] = {}
        stems = Stemmer.Stemmer(name, 0).stemWords(list(indices))
        heads = np.array([firsts.setdefault(stem, place) for place, stem in enumerate(stems)])
        joined = np.flatnonzero((heads != np.arange(len(heads))) & (counts | counts[heads]))
        cosines = np.einsum("ij,ij->i", vectors[joined], vectors[heads[joined]])
        return float((cosines - _RELATED).sum()) / len(indices)

    return {name: gain(name) for name in stemmers}
