"""The languages that users name, as ISO 639 codes."""

import re
from collections.abc import Iterable

from kerascomp.errors import KerascompError

Language = str | Iterable[str] | None

_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*")


def language_codes(language: Language) -> tuple[str, ...]:
    """Return the codes of no, one or several languages, without regions and repeats.

    Example:
        >>> language_codes(["de-AT", "EN", "de"])
        ('de', 'en')
    """
    codes = []
    for name in [language] if isinstance(language, str) else language or ():
        if not (tag := _TAG.fullmatch(str(name).lower())):
            raise KerascompError(f"a language is named by its code, such as de or sv, not {name!r:.60}")
        codes.append(tag[1])
    return tuple(dict.fromkeys(codes))
