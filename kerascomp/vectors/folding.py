"""Folding: the spellings of a word that count as the same word."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

_CASED_CODE_POINTS = 0x2000  # Latin, Greek, Cyrillic and the other scripts with case or accents
_DIAERESIS = "\u0308"
_NON_JOINER = 0x200C
# Soft hyphens, zero-width characters, direction marks and variation selectors.
_INVISIBLE = [0xAD, 0x61C, 0x200B, 0x200D, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060]
_INVISIBLE += [*range(0x2066, 0x206A), 0xFE0E, 0xFE0F, 0xFEFF]
_LIGATURES, _OTHER_WIDTHS = range(0xFB00, 0xFB07), range(0xFF01, 0xFFA0)
_LOST_IN_CAPITALS = re.compile("([α-ω])\u0301|ı")
_KANA_AND_HANGUL = re.compile("[\u3040-\u30ff\uac00-\ud7a3]")


@cache
def typography() -> dict[int, str]:
    """Return the table that undoes typesetting and keeps letter case, as `str.translate` takes it.

    >>> "Pﬂan\\xadze don’t ｓｏｆａ".translate(typography())
    "Pflanze don't sofa"
    """
    table = {code: unicodedata.normalize("NFKC", chr(code)) for code in chain(_LIGATURES, _OTHER_WIDTHS)}
    table |= dict.fromkeys(_INVISIBLE, "")
    return table | {0x2010: "-", 0x2011: "-", 0x2018: "'", 0x2019: "'", 0x2BC: "'"}


@cache
def default_characters() -> dict[int, str]:
    """Return the character table: no typesetting, lower case, separate accents, a space for `_`."""
    special = {ord("_"): " ", ord("ς"): "σ", ord("İ"): "i", _NON_JOINER: ""}
    folded = {}
    for code in chain(range(_CASED_CODE_POINTS), typography(), special):
        plain = chr(code).translate(typography()).translate(special)
        folded[code] = unicodedata.normalize("NFD", plain.lower())
    return {code: text for code, text in sorted(folded.items()) if text != chr(code)}


def characters_for(words: Sequence[str]) -> dict[int, str]:
    """Choose the character table, as `str.translate` takes it, for a table with these words.

    It extends `default_characters`. The kana and Hangul syllables that the words use are decomposed, so
    that both of their encodings match. Where no word has an umlaut or ß, those are spelled out.

    >>> "Küche".translate(characters_for(["Kueche"]))
    'kueche'
    """
    characters = default_characters()
    used = "".join({c for word in words if not word.isascii() for c in unicodedata.normalize("NFC", word)})
    folded = used.translate(characters)
    if _DIAERESIS not in folded:
        characters = characters | {ord(_DIAERESIS): _DIAERESIS}
        characters = {code: text.replace(_DIAERESIS, "e") for code, text in characters.items()}
    if "ß" not in folded:
        characters = characters | {ord("ß"): "ss", ord("ẞ"): "ss"}
    syllables = sorted(_KANA_AND_HANGUL.findall(used))
    parts = {ord(syllable): unicodedata.normalize("NFD", syllable) for syllable in syllables}
    return characters | {code: text for code, text in parts.items() if len(text) > 1}


def spellings(key: str) -> Iterable[str]:
    """Return a folded word, and the ways to type it on a keyboard without umlauts or ß."""
    if _DIAERESIS not in key and "ß" not in key:
        return (key,)
    plain = (
        key.replace("a" + _DIAERESIS, "ae").replace("o" + _DIAERESIS, "oe").replace("u" + _DIAERESIS, "ue")
    )
    return dict.fromkeys((key, key.replace("ß", "ss"), plain, plain.replace("ß", "ss")))


def capital_keys(keys: Sequence[str], characters: Mapping[int, str]) -> Iterator[tuple[str, int]]:
    """Yield the other keys that a word has when it is written with capitals, with the word's index.

    Greek capitals drop their accent, and the capital of the Turkish ı is I. Such a key answers only where
    no word has it. The character table of format 1, which dots the i of İ twice, gets none.

    >>> list(capital_keys(["sofa", "ılık"], default_characters()))
    [('ilik', 1), ('ilık', 1)]
    """
    if characters.get(ord("İ")) == "i":
        for index, key in enumerate(keys):
            if not key.isascii() and _LOST_IN_CAPITALS.search(key):
                yield _LOST_IN_CAPITALS.sub(lambda lost: lost[1] or "i", key), index
                if key[0] == "ı":
                    yield "i" + key[1:], index
