"""The user's own lists, as a model stores them."""

from dataclasses import dataclass, field, fields
from itertools import chain

from kerascomp.lexicon.lexicon import Kind
from kerascomp.model.schema import Model


@dataclass(frozen=True)
class UserLists:
    """What the user's lists ask, over all runs of `retrofit`. General lexicons are not among them.

    Words and phrases are spelled as the user wrote them, and the table may lack some. Conflicts are
    already resolved: no pair is both related and kept apart.

    Attributes:
        synonyms: Groups of words that mean the same.
        mappings: Pairs (typed, meant), from Solr's `typed => meant`.
        apart: Groups of words that must not be confused.
        links: Weaker relations, as (words, kind, words). A hierarchy leads from narrower to broader.
        keep: Words that hold their place among their old neighbours.
        variants: For each spelling or inflection that moves with a listed word, that word.

    Example:
        >>> UserLists(synonyms=[["sofa", "couch"]], mappings=[["tv", "television set"]]).words
        ['sofa', 'couch', 'tv', 'television set']
    """

    synonyms: list[list[str]] = field(default_factory=list)
    mappings: list[list[str]] = field(default_factory=list)
    apart: list[list[str]] = field(default_factory=list)
    links: list[tuple[list[str], Kind, list[str]]] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    variants: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model) -> UserLists:
        """Return a model's lists, which are empty if it has none."""
        if not model.lists:
            return cls()
        return cls(**{each.name: model.lists.config[each.name] for each in fields(cls)})

    @property
    def has_relations(self) -> bool:
        """Whether any two words are related or kept apart."""
        return bool(self.synonyms or self.mappings or self.apart or self.links)

    @property
    def words(self) -> list[str]:
        """Every listed word and phrase, once. Their variants are not included."""
        linked = (words for first, _, second in self.links for words in (first, second))
        return list(dict.fromkeys(chain(*self.synonyms, *self.mappings, *self.apart, *linked, self.keep)))
