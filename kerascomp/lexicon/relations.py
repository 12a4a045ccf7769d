"""Maps the names of relations in lexicons and knowledge graphs to kinds of link."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import cast

from kerascomp.errors import KerascompError, log
from kerascomp.io.sheets import plain_name
from kerascomp.lexicon.lexicon import ROLES, Kind, Lexicon

_NAMES: dict[Kind, str] = {
    "attract": "attract synonym synonyms synonyme synonymof syn sameas equivalent exactmatch alias",
    "repel": "repel antonym antonyms antonyme antonymof opposite opposites oppositeof gegenteil distinctfrom",
    "similar": "similar similarto also alsosee verbgroup closematch",
    "derived": "derivation derivedfrom derivationallyrelatedform formof",
    "hierarchy": "hierarchy isa hypernym hypernyms hyponymof instancehypernym instanceof subclassof type"
    " typeof kindof mannerof broader oberbegriff",
}
# Names that a list of synonyms may hold as ordinary words.
_EVERYDAY = re.compile(
    "attract|repel|equivalent|alias|opposites?|gegenteil|similar|also|derivation|hierarchy|type|broader"
    "|narrower|kind of|type of|manner of|form of|same as|similar to"
)
_DOWNWARDS = ("hyponym", "hyponyms", "hypernymof", "instancehyponym", "narrower", "unterbegriff")


class Relations:
    """The usual relations, and those that the user gave a role with `--relation NAME=ROLE`."""

    def __init__(self, given: Mapping[str, str]) -> None:
        for name, role in given.items():
            if role not in ROLES:
                raise KerascompError(f"--relation {name}={role}: the role must be one of {', '.join(ROLES)}")
        self.given = {_short(name): cast(Kind, role) for name, role in given.items()}
        usual = {name: kind for kind, names in _NAMES.items() for name in names.split()}
        self._kinds = usual | dict.fromkeys(_DOWNWARDS, cast(Kind, "hierarchy")) | self.given
        self._unknown: Counter[str] = Counter()

    def kind(self, name: str) -> Kind | None:
        """Return the kind of link that a relation stands for, or None if it has no role."""
        return self._kinds.get(_short(name))

    def is_technical(self, name: str) -> bool:
        """Whether this names a relation and is no everyday word, as `is_a` and unlike `type`."""
        return self.kind(name) is not None and not _EVERYDAY.fullmatch(name.lower())

    def is_given(self, name: str) -> bool:
        """Whether the user gave this relation its role."""
        return _short(name) in self.given

    def has_role(self, name: str) -> bool:
        """Whether to use a link of this name. Those that have no role are counted for `report`."""
        if self.kind(name) is None:
            self._unknown[name] += 1
        return name not in self._unknown

    def link(self, lexicon: Lexicon, first: int, name: str, second: int) -> None:
        """Link two nodes by a relation that has a role."""
        if _short(name) in _DOWNWARDS:
            first, second = second, first
        lexicon.link(first, self._kinds[_short(name)], second)

    def add(self, lexicon: Lexicon, first: str, name: str, second: str) -> None:
        """Link two words, if the relation has a role."""
        if self.has_role(name):
            self.link(lexicon, lexicon.single(first), name, lexicon.single(second))

    def _without_role(self) -> str:
        """Describe the relations that were met and have no role."""
        names = ", ".join(f"{name} ({count:,})" for name, count in self._unknown.most_common(8))
        return f"these relations have no role: {names}; give one with --relation NAME={'|'.join(ROLES)}"

    def report(self, path: str | Path, lexicon: Lexicon) -> None:
        """Say which relations were left out, and refuse a file that had nothing else."""
        if not lexicon.nodes:
            raise KerascompError(f"{path}: {self._without_role() if self._unknown else 'no related words'}")
        if self._unknown:
            log.warning(f"{path}: left out some rows, since {self._without_role()}")


@lru_cache(maxsize=1024)
def _short(name: str) -> str:
    """Return a name's last part without case and punctuation: `/r/IsA` and `is_a` are both `isa`."""
    return plain_name(re.split(r"[/#:]", name)[-1]) or name
