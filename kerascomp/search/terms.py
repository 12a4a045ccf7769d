"""The keyword terms of words: stems, parts, pairs of neighbours, codes and letter n-grams, all as hashes.

A pair's hash is that of its two words written as one, so `RTX 3080`, `RTX-3080` and `RTX3080` meet.
"""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import Stemmer

from kerascomp.model.schema import Model
from kerascomp.runtime.texts import TextWords
from kerascomp.vectors.hashing import POWERS, code_points, hash_words

PART_WEIGHT = 0.5  # beside 1 for a whole word
HEAD_WEIGHT = 1.0  # of a compound's last part: a `Berufserfahrung` is an `Erfahrung`
GRAM_LENGTHS = (3, 4)
_MAX_LETTERS = 64  # of a word, that its terms are made from
_JOINERS = re.compile(r"[\s\-\u0640]")  # spaces, hyphens, and the stroke that stretches Arabic words
_FIRST_SYLLABIC = 0x900  # from Devanagari on, a mark is part of the spelling; before, writers leave it out
_LETTERS_WITHIN = re.compile(r"LATIN SMALL (?:LETTER|LIGATURE) (?:DOTLESS )?([A-Z]|AE|OE|IJ)(?: WITH .*)?")
_TAGS = "a|b|br|div|em|font|h[1-6]|hr|i|img|li|ol|p|small|span|strong|sub|sup|table|tbody|td|th|tr|u|ul"
_TAG = re.compile(rf"</?(?:{_TAGS})(?:\s[^<>]*)?/?>", re.I)  # only HTML's own, so `vector<int>` stays
_ENTITY = re.compile(r"&#?\w+;")
_SIGNS = {
    code: " " + unicodedata.normalize("NFKC", chr(code)).replace("\u2044", "/")
    for code in (0xBC, 0xBD, 0xBE, *range(0x2150, 0x215F))
}
_SIGNS |= {0x2044: "/", 0x2212: "-"}
_MIXED_FRACTION = re.compile(r"(?<![\w.,/])(\d{1,2}) (?=\d{1,2}/\d{1,2}\b)")
_MAY_HAVE_CODE = re.compile(r"\d[-./,]\w|[-+./,]\d|\w\+")
_CODE = re.compile(r"((?<![^ (])[-+](?=\d))?(\w++(?:[-./,]\w++)*+)(\+(?![\w+]))?")
_QUANTITY = re.compile(r"\d+(?:[.,]\d+|(?:-\d+)?/\d+)[a-z]*")  # whose signs say how much it is
_PIECES = re.compile(r"\d+|[^\d\s\-/'.,]+")


def searched_text(text: str) -> str:
    """Return a name or a query as search reads it: what a browser shows, in lower case, with single spaces.

    Example:
        >>> searched_text("<b>T&uuml;r</b>  1½")
        'tür 1-1/2'
    """
    if "<" in text or "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub(" ", text))
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_SIGNS)
    text = " ".join(text.lower().split())
    return _MIXED_FRACTION.sub(r"\1-", text) if "/" in text else text


def codes_in(searched: str) -> list[str]:
    """Return the sizes, signed numbers and codes of a `searched_text`, each whole, which words are not.

    Example:
        >>> codes_in("rohr 1-1/2, -2,5 s24+ 47.02.03 e-mail")
        ['1-1/2', '-2.5', 's24+', '470203']
    """
    if not _MAY_HAVE_CODE.search(searched):
        return []
    codes = []
    for sign, body, plus in _CODE.findall(searched):
        if sign or plus or not (body.isalnum() or re.fullmatch(r"\D*|\d+[.,]\d+[a-z]*", body)):
            body = body.replace(",", ".") if _QUANTITY.fullmatch(body) else re.sub("[-./,]", "", body)
            codes.append(f"{sign}{body}{plus}"[:_MAX_LETTERS])
    return codes


def bare_spelling(word: str) -> str:
    """Spell a folded word without accents, hyphens and spaces, and with a decimal point for a comma.

    Example:
        >>> bare_spelling("łódź"), bare_spelling("cœur")
        ('lodz', 'coeur')
    """
    if not (word.isascii() and word.isalnum()):
        word = unicodedata.normalize("NFD", word.casefold()).translate(_bare_letters())
        word = _JOINERS.sub("", word).replace(",", ".")
    return word[:_MAX_LETTERS]


@cache
def _bare_letters() -> dict[int, str]:
    """Return the table that drops marks, and spells letters such as ø and œ as their Unicode names do."""
    table = {}
    for code in range(0x80, _FIRST_SYLLABIC):
        if unicodedata.category(chr(code)) == "Mn":
            table[code] = ""
        elif named := _LETTERS_WITHIN.fullmatch(unicodedata.name(chr(code), "")):
            table[code] = named[1].lower()
    return table


@dataclass(frozen=True, eq=False)
class WordTerms:
    """What some words are matched by.

    Attributes:
        keys: Each word's `bare_spelling`.
        stems: int64 [words]: the hashes of their stems.
        parts: Each word's compound parts, or its runs of letters and of digits.
        part_stems: int64: the hashes of all the parts' stems, in a row.
        part_weights: Their weights.
    """

    keys: list[str]
    stems: np.ndarray
    parts: list[list[str]]
    part_stems: np.ndarray
    part_weights: list[float]

    @classmethod
    def of(cls, words: Sequence[str], found: TextWords, model: Model, stemmer: str | None) -> WordTerms:
        """Analyse words, given what `look_up_with_parts` has `found` for them."""
        folded = [model.vocabulary.fold(word) for word in words]
        parts = [
            row if len(row) > 1 else _pieces(key)
            for key, row in zip(folded, model.table.words_at(found.parts), strict=True)
        ]
        flat = [model.vocabulary.fold(part) for row in parts for part in row]
        hashes = hash_words(_stems(folded + flat, stemmer))
        weights = [
            HEAD_WEIGHT if is_compound and place == len(row) else PART_WEIGHT
            for row, is_compound in zip(parts, (found.parts[:, 1] >= 0).tolist(), strict=True)
            for place in range(1, len(row) + 1)
        ]
        keys = list(map(bare_spelling, folded))
        return cls(keys, hashes[: len(words)], parts, hashes[len(words) :], weights)


def pair_factors(keys: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return each word's hash and shift. With the next word's stem, the pair is hash + shift · stem."""
    return hash_words(keys), POWERS[[len(key) for key in keys]]


def letter_grams(keys: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the hashes of every `<word>`'s letter n-grams in a row, and how many each word has."""
    hashes, counts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for start in range(0, len(keys), 4096):
        codes = code_points([f"<{key}>" for key in keys[start : start + 4096]]).astype(np.int64)
        grams, whole = [], []
        for length in GRAM_LENGTHS:
            width = max(codes.shape[1] - length + 1, 0)
            grams.append(sum(codes[:, place : place + width] * POWERS[place] for place in range(length)))
            whole.append(codes[:, length - 1 :] > 0)
        kept = np.hstack(whole)
        hashes.append(np.hstack(grams)[kept])
        counts.append(kept.sum(1))
    return np.concatenate(hashes), np.concatenate(counts)


def _pieces(key: str) -> list[str]:
    pieces = [] if key.isalpha() else _PIECES.findall(key[:_MAX_LETTERS])
    return pieces if len(pieces) > 1 else []


def _stems(keys: list[str], stemmer: str | None) -> list[str]:
    if stemmer:
        stem = Stemmer.Stemmer(stemmer, 0).stemWord  # not thread-safe, and quick to make
        # A model number's last letter is no ending.
        keys = [key if re.search(r"\d", key) else stem(unicodedata.normalize("NFC", key)) for key in keys]
    return list(map(bare_spelling, keys))
