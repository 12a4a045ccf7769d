"""Merging the user's lexicons into the lists that a model stores, and turning those back into a lexicon."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product

from kerascomp.lexicon.lexicon import Lexicon
from kerascomp.model.lists import UserLists

Groups = list[list[str]]


def merge(earlier: UserLists, lexicon: Lexicon, fold: Callable[[str], str]) -> UserLists:
    """Add a lexicon to some lists. It wins where they disagree, and within it opposites win.

    Two spellings are the same word if `fold` gives them one key.

    Example:
        >>> later = Lexicon("apart")
        >>> later.add_apart(["TV", "monitor"])
        >>> merge(UserLists(synonyms=[["screen", "tv", "monitor"]]), later, str.lower).synonyms
        [['screen', 'tv'], ['screen', 'monitor']]
    """
    later = _as_lists(lexicon)
    linked = [list(pair) for first, _, second in later.links for pair in product(first, second)]
    related = _PairsInGroups(later.synonyms + later.mappings + linked, fold)
    apart = _distinct([*related.removed_from(earlier.apart), *later.apart])
    opposed = _PairsInGroups(apart, fold)
    links = {(tuple(link[0]), link[1], tuple(link[2])): link for link in earlier.links + later.links}.values()
    return replace(
        earlier,
        synonyms=_distinct(opposed.removed_from(earlier.synonyms + later.synonyms)),
        mappings=_distinct(pair for pair in earlier.mappings + later.mappings if not opposed.has(*pair)),
        apart=apart,
        links=[link for link in links if not any(opposed.has(*pair) for pair in product(link[0], link[2]))],
    )


def without_words(lists: UserLists, unwanted: Callable[[str], bool]) -> UserLists:
    """Return the lists with no relation of the unwanted words."""

    def cut(words: Sequence[str]) -> list[str]:
        return [word for word in words if not unwanted(word)]

    return replace(
        lists,
        synonyms=_distinct(map(cut, lists.synonyms)),
        mappings=_distinct(map(cut, lists.mappings)),
        apart=_distinct(map(cut, lists.apart)),
        links=[(cut(first), kind, cut(second)) for first, kind, second in lists.links],
    )


def as_lexicon(lists: UserLists, name: str) -> Lexicon:
    """Return stored lists as a lexicon to train on."""
    lexicon = Lexicon(name)
    for words in lists.synonyms + lists.mappings:
        lexicon.add_synonyms(words)
    for words in lists.apart:
        lexicon.add_apart(words)
    ends = dict.fromkeys(tuple(words) for first, _, second in lists.links for words in (first, second))
    nodes = {words: lexicon.add_synonyms(words) for words in ends}
    for first, kind, second in lists.links:
        lexicon.link(nodes[tuple(first)], kind, nodes[tuple(second)])
    return lexicon


def _as_lists(lexicon: Lexicon) -> UserLists:
    nodes, one_way, grouped = lexicon.nodes, set(lexicon.mappings), _PairsInGroups(lexicon.apart, str)
    synonyms, apart, links = [*nodes], [*lexicon.apart], UserLists().links
    for first, kind, second in lexicon.links:
        pairs = product(nodes[first], nodes[second])
        if kind == "attract":
            synonyms += [pair for pair in pairs if pair not in one_way]
        elif kind == "repel":
            apart += [pair for pair in pairs if not grouped.has(*pair)]
        elif kind != "opposed":
            links.append((list(nodes[first]), kind, list(nodes[second])))
    return UserLists(_distinct(synonyms), _distinct(lexicon.mappings), _distinct(apart), links)


def _distinct(groups: Iterable[Sequence[str]]) -> Groups:
    """Return the groups that have two different words, each once."""
    return [list(words) for words in dict.fromkeys(tuple(dict.fromkeys(g)) for g in groups) if len(words) > 1]


class _PairsInGroups:
    """The pairs of words that share one of some groups."""

    def __init__(self, groups: Iterable[Sequence[str]], fold: Callable[[str], str]) -> None:
        self.fold, self.groups_of = fold, defaultdict[str, set[int]](set)
        for number, words in enumerate(groups):
            for word in words:
                self.groups_of[fold(word)].add(number)

    def has(self, first: str, second: str) -> bool:
        first, second = self.fold(first), self.fold(second)
        return first != second and not self.groups_of[first].isdisjoint(self.groups_of[second])

    def removed_from(self, groups: Groups) -> Iterator[list[str]]:
        """Yield groups that hold all pairs of the given ones but these."""
        for words in groups:
            mentioned = [word for word in words if self.groups_of[self.fold(word)]]
            disputed = {word for pair in combinations(mentioned, 2) if self.has(*pair) for word in pair}
            if not disputed:
                yield words
            ordered = [word for word in mentioned if word in disputed]
            yield from ([w for w in words if w == word or w not in disputed] for word in ordered)
            yield from (list(pair) for pair in combinations(ordered, 2) if not self.has(*pair))
