"""What both tokenisers share: kinds of characters, limits, and which of a table's entries count as words.

`runtime.cutting` applies these rules to strings, and `layers.text.cutting` to code points. A text is
first cut into tokens: runs of letters and digits, and every other character on its own.
An expression is a word of several tokens that is kept whole.
"""

import re
import unicodedata
from collections.abc import Collection
from functools import cached_property
from itertools import compress
from string import ascii_lowercase

from kerascomp.model.lists import UserLists
from kerascomp.model.schema import Model
from kerascomp.vectors.folding import spellings

# The kinds of characters. Each is written as a character, so that a regular expression can match them.
LETTER, DIGIT, UNSPACED, SPACE, POINT, OTHER = "a0u .?"
WORD_KINDS = LETTER + DIGIT + UNSPACED
CLASSIFIED_CODE_POINTS = 0x32400  # every later character is OTHER
TOKEN = re.compile(r"(?:a|0(?:\.(?=0))?)+|.")  # on kinds; 1,5 and 3.0 stay whole

MAX_TOKENS = 16  # of an expression
MAX_WORD = 64  # characters; a longer word of a text has no vector

# An ending is a short run that hangs on a word: Lehrer*innen, Maurer/-in, Lehrer(in).
MIN_STEM, MIN_ENDING, MAX_ENDING = 3, 2, 5
ENDING_MARKS = "*·"  # what follows these is always an ending
ENDING_JOINERS = ENDING_MARKS + "/:_("  # what follows the others must be one of the table's endings

# Thai, Lao, Myanmar, Khmer, kana and Han, which are written without spaces.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff]")
_FIRST_RARE_HAN = 0x20000
_BEFORE_ENDING = re.compile(rf"(.{{{MIN_STEM},}})([{ENDING_JOINERS} ])-?(\w{{{MIN_ENDING},{MAX_ENDING}}})\)?")


class _Kinds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = kind_of(code)
        return self[code]


_KINDS = _Kinds()


def kind_of(code: int) -> str:
    """Return the kind of a code point. Accents, and the non-joiner inside Persian words, are letters."""
    character = chr(code)
    category = unicodedata.category(character)[0]
    if code >= CLASSIFIED_CODE_POINTS:
        return OTHER
    if category in "LM" or character == "\u200c":
        return UNSPACED if code >= _FIRST_RARE_HAN or _UNSPACED.match(character) else LETTER
    if category == "N":
        return DIGIT
    return SPACE if character.isspace() else POINT if character in ".," else OTHER


def kinds_of(text: str) -> str:
    """Return the kind of each character.

    >>> kinds_of("C++ 1,5")
    'a?? 0.0'
    """
    return text.translate(_KINDS)


def tokens_of(text: str) -> list[str]:
    """Return a text's tokens.

    >>> tokens_of("C++ 1,5")
    ['C', '+', '+', ' ', '1,5']
    """
    return [text[token.start() : token.end()] for token in TOKEN.finditer(kinds_of(text))]


class Expressions:
    """The folded words of several tokens that a text keeps whole, such as `c++`, `e-mail` and `living room`.

    Args:
        model: Its table and the user's lists supply the expressions.
        endings: The table's common endings.
    """

    def __init__(self, model: Model, endings: Collection[str]) -> None:
        self._model, self._endings = model, endings

    @cached_property
    def listed(self) -> set[str]:
        """The words and phrases that are matched whole, whatever their signs. Only these cross spaces."""
        lists, fold = UserLists.of(self._model), self._model.vocabulary.fold
        words = [*lists.words, *lists.variants]
        if not self._model.composer:  # whole, they would have no vector, though their parts may
            words = list(compress(words, self._model.vocabulary.find(words) >= 0))
        if " " in "".join(self._model.table.words):  # most tables have no phrase, and this tells sooner
            words += [word for word in self._model.table.words if " " in word]
        # Such a name (C#, F#, G++) is never its letter, so it is better missing.
        words += [letter + sign for letter in ascii_lowercase for sign in ("#", "++")]
        keys = {key for word in words for key in spellings(fold(word))}
        return {key for key in keys if has_several_tokens(key) and key == " ".join(key.split())}

    def in_table(self, key: str) -> bool:
        """Whether the table has this expression's key, and not as a scrap like `(see`, `Haupt-` or `it.`."""
        find = self._model.vocabulary.find_key
        if (index := find(key)) < 0 or not has_several_tokens(key):
            return False
        kinds = kinds_of(key)
        if kinds[key[0] in ".#@"] not in WORD_KINDS or key[-1] in "-/,;: " or key.count(")") > key.count("("):
            return False
        ending = _BEFORE_ENDING.fullmatch(key)
        if ending and (ending[2] in ENDING_MARKS or ending[3] in self._endings):
            return find(ending[1]) < 0
        if kinds[-1] in WORD_KINDS or key[-1] in "+#":
            return True
        bare = key[: len(kinds.rstrip(POINT + OTHER + SPACE))]
        return not 0 <= find(bare) < index


def has_several_tokens(key: str) -> bool:
    """Whether a folded word could be an expression."""
    if key.isascii() and key.isalnum():
        return False
    kinds = kinds_of(key)
    return len(TOKEN.findall(kinds)) > 1 and any(kind in kinds for kind in WORD_KINDS)
