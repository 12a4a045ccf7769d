"""A lexicon: sets of synonyms, and links between them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

# What a user can ask of a relation. In a hierarchy, a link leads from the narrower to the broader.
ROLES = ("attract", "repel", "hierarchy")
# Wordnets add weaker kinds: near-synonyms, words of one stem, and the synsets of two antonyms.
Kind = Literal["attract", "repel", "hierarchy", "similar", "derived", "opposed"]


@dataclass
class Lexicon:
    """The paper's graph. A node is a set of synonyms or a single word; a link joins two nodes.

    Repeats, self-pairs, conflicts and cycles are allowed here: `lexicon.graph` resolves them.

        lexicon = Lexicon("shop")
        lexicon.add_synonyms(["sofa", "couch", "settee"])
        lexicon.add_pair("sofa", "hierarchy", "furniture")
    """

    name: str
    nodes: list[Sequence[str]] = field(default_factory=list)
    senses: list[Sequence[int]] = field(default_factory=list)  # beside each word of `nodes`
    links: list[tuple[int, Kind, int]] = field(default_factory=list)
    definitions: dict[int, Sequence[str]] = field(default_factory=dict)  # a node's defining words, in order
    _singles: dict[tuple[str, int], int] = field(default_factory=dict, repr=False, compare=False)

    def add_synonyms(self, words: Sequence[str], senses: Sequence[int] | None = None) -> int:
        """Add words that all attract each other, and return their node.

        `senses` says for each word which of its meanings this is, from 0 for the commonest.
        """
        self.nodes.append(tuple(words))
        self.senses.append((0,) * len(words) if senses is None else tuple(senses))
        return len(self.nodes) - 1

    def single(self, word: str, sense: int = 0) -> int:
        """The node that holds this word alone."""
        if (word, sense) not in self._singles:
            self._singles[word, sense] = self.add_synonyms([word], [sense])
        return self._singles[word, sense]

    def link(self, first: int, kind: Kind, second: int) -> None:
        """Relate every word of one node to every word of another."""
        self.links.append((first, kind, second))

    def add_pair(self, first: str, kind: Kind, second: str) -> None:
        self.link(self.single(first), kind, self.single(second))

    def add_apart(self, words: Iterable[str]) -> None:
        """Add words that all repel each other."""
        nodes = [self.single(word) for word in words]
        self.links += [(first, "repel", second) for i, first in enumerate(nodes) for second in nodes[:i]]

    @property
    def words(self) -> list[str]:
        """Its distinct words, in the order of their first use."""
        return list(dict.fromkeys(word for node in self.nodes for word in node))
