"""The frequent words of each language, from wordfreq (Speer 2022)."""

import re
from collections.abc import Sequence
from itertools import islice

import wordfreq

from kerascomp.errors import KerascompError
from kerascomp.vectors.frequencies import listed_languages

WORDS = 80_000  # for one language; the composer supplies rarer ones
WORDS_EACH = 50_000  # for each of several languages

_UNSPACED = {"ja": "Japanese", "km": "Khmer", "lo": "Lao", "my": "Burmese", "th": "Thai", "zh": "Chinese"}
_FINAL_SIGMA = re.compile(r"\Bσ\b")  # the lists are case-folded, but a teacher knows Greek words with ς
_NUMBERS = range(10, 2100)  # up to the years; wordfreq's lists have single digits only

Frequencies = dict[str, float]  # most frequent first


def check_languages(languages: Sequence[str]) -> None:
    """Refuse a language that has no word list, or whose texts we cannot cut into words."""
    for code in languages:
        listed = listed_languages([code])
        if name := _UNSPACED.get(listed[0] if listed else code):
            raise KerascompError(
                f"{name} is written without spaces, so a table of whole words cannot serve it"
            )
        if not listed:
            choices = ", ".join(sorted(wordfreq.available_languages().keys() - _UNSPACED.keys()))
            raise KerascompError(f"there is no word list for the language {code!r}; choose from {choices}")


def frequent_words(language: str, count: int) -> Frequencies:
    """Return a language's `count` most frequent words and numbers, in lower case.

    Example:
        >>> list(frequent_words("sv", 3))
        ['är', 'det', 'att']
    """
    listed = wordfreq.get_frequency_dict(*listed_languages([language]))
    # In the lists, `00` and `0000s` stand for all numbers of their shape.
    words = (w for w in listed if any(map(str.isalnum, w)) and not wordfreq.has_digit_sequence(w))
    found = {_FINAL_SIGMA.sub("ς", word): listed[word] for word in islice(words, count)}
    found |= {str(number): wordfreq.word_frequency(str(number), "en") for number in _NUMBERS}
    return dict(sorted(found.items(), key=lambda entry: -entry[1])[:count])


def interleaved(lists: Sequence[Frequencies]) -> list[str]:
    """Return the words of all lists by their ranks there. A word of several languages comes once.

    Example:
        >>> interleaved([{"die": 0.03, "und": 0.02}, {"the": 0.05, "die": 0.001}])
        ['die', 'the', 'und']
    """
    ranked = sorted((entry for words in lists for entry in enumerate(words)), key=lambda entry: entry[0])
    return list(dict.fromkeys(word for _, word in ranked))
