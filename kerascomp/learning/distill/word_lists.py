"""The frequent words of each language, from wordfreq (Speer 2022)."""

from collections.abc import Sequence
from itertools import islice

import wordfreq

from kerascomp.errors import KerascompError

WORDS = 80_000  # for one language; the composer supplies rarer ones
WORDS_EACH = 50_000  # for each of several languages

_UNSPACED = {"ja": "Japanese", "km": "Khmer", "lo": "Lao", "my": "Burmese", "th": "Thai", "zh": "Chinese"}
_LISTED_UNDER = {"no": "nb", "bs": "sh", "hr": "sh", "sr": "sh", "tl": "fil"}
_NUMBERS = range(10, 2100)  # up to the years; wordfreq's lists have single digits only

Frequencies = dict[str, float]  # most frequent first


def check_languages(languages: Sequence[str]) -> None:
    """Refuse a language that has no word list, or whose texts we cannot cut into words."""
    listed = {*wordfreq.available_languages(), *_LISTED_UNDER} - {*_UNSPACED}
    for code in languages:
        if code in _UNSPACED:
            raise KerascompError(
                f"{_UNSPACED[code]} is written without spaces, so a table of whole words cannot serve it"
            )
        if code not in listed:
            raise KerascompError(
                f"there is no word list for the language {code!r}; choose from {', '.join(sorted(listed))}"
            )


def frequent_words(language: str, count: int) -> Frequencies:
    """Return a language's `count` most frequent words and numbers, in lower case.

    Example:
        >>> list(frequent_words("sv", 3))
        ['är', 'det', 'att']
    """
    code = _LISTED_UNDER.get(language, language)
    listed = wordfreq.get_frequency_dict(code)
    # In the lists, `00` and `0000s` stand for all numbers of their shape.
    words = (w for w in listed if any(map(str.isalnum, w)) and not wordfreq.has_digit_sequence(w))
    found = {word: listed[word] for word in islice(words, count)}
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
