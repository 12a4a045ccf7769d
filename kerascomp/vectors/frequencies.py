"""How frequent a language's words are, from wordfreq's lists (Speer 2022)."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, zip_longest

from kerascomp.errors import needs

_SAME_LANGUAGE = 10  # langcodes' distance within which one list serves two codes, such as `no` and `nb`
_NUMBER = re.compile(r"\A\d\Z|\d[.,]?\d")  # the lists write numbers as patterns, such as 00,0kr


def listed_languages(languages: Iterable[str]) -> tuple[str, ...]:
    """Return wordfreq's codes for those of the languages that it has a list for.

    Example:
        >>> listed_languages(["hr", "tlh", "sv"])
        ('sh', 'sv')
    """
    files = _files("best")
    from langcodes import closest_supported_match

    matches = (closest_supported_match(code, list(files), _SAME_LANGUAGE) for code in languages)
    return tuple(dict.fromkeys(filter(None, matches)))


def word_frequencies(languages: Sequence[str]) -> dict[str, float]:
    """Return case-folded words, most frequent first, with log10 of their uses in a billion words.

    Args:
        languages: Codes from `listed_languages`. A word of several counts where it is most frequent.
    """
    lists = [_bands(_files("best")[language]) for language in languages]
    frequencies: dict[str, float] = {}
    for index, bands in enumerate(zip_longest(*lists, fillvalue=())):
        for word in chain(*bands):
            if not _NUMBER.search(word):
                frequencies.setdefault(word, 9 - index / 100)
    return frequencies


@lru_cache(maxsize=2)
def listed_counts(words: frozenset[str]) -> dict[str, int]:
    """Return, for each language, how many of these case-folded words are among its frequent ones."""
    return {
        language: sum(len(words.intersection(band)) for band in _bands(file))
        for language, file in sorted(_files("small").items())
    }


def _files(size: str) -> dict[str, str]:
    with needs("finding a language's frequent words", "pip install wordfreq"):
        import wordfreq

    return wordfreq.available_languages(size)


def _bands(file: str) -> list[list[str]]:
    """Return a list's words in bands, each a hundredth of a power of ten rarer than the last."""
    import wordfreq

    return wordfreq.read_cBpack(file)
