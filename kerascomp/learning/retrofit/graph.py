"""Lexicons as weighted pairs of entries, with their conflicts resolved."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import get_args

import numpy as np
from scipy import sparse

from kerascomp.errors import KerascompError, log
from kerascomp.learning.retrofit.entries import Entries
from kerascomp.lexicon.lexicon import Kind, Lexicon

type PairWeights = sparse.csr_array  # [entries, entries]: the weight of each related pair
# From a lexicon's members, links and definitions to its members with new weights. See `Senses.weigh`.
type WeighSenses = Callable[
    [sparse.csr_array, Mapping[str, sparse.csr_array], sparse.csr_array], sparse.csr_array
]

ATTRACTION = {"attract": 1, "similar": 0.7, "hierarchy": 0.7, "derived": 0.3, "defines": 0.6}
_ATTRACTING = tuple(ATTRACTION)
_REPELLING = ("repel", "opposed")


@dataclass(frozen=True, eq=False)
class Graph:
    """A matrix for each kind of link, and for `defines`: a word and the words of its definition.

    All are symmetric but `hierarchy`, whose rows are the narrower words. A pair weighs less the rarer the
    meanings that it links. `chains` [n, 3] holds a word, a broader one and a broader one still.
    """

    pairs: dict[str, PairWeights]
    chains: np.ndarray

    def mix(self, **weights: float) -> PairWeights:
        """Return a symmetric sum of some kinds of pairs, each with its weight."""
        total: PairWeights = sum(self.pairs[kind].minimum(1.5) * weight for kind, weight in weights.items())
        return total.maximum(total.T).tocsr()

    @cached_property
    def synonyms(self) -> PairWeights:
        """Synonyms and, more weakly, near-synonyms."""
        return self.mix(attract=1, similar=ATTRACTION["similar"])

    @cached_property
    def opposites(self) -> PairWeights:
        """Antonyms and, more weakly, their synonyms."""
        return self.mix(repel=1, opposed=0.5)

    @cached_property
    def partners(self) -> PairWeights:
        """Every pair that the default method draws together, each kind with its weight."""
        return self.mix(**ATTRACTION)

    @cached_property
    def attracting(self) -> PairWeights:
        """Every pair that is said to be close. A mention in a definition does not say that."""
        return self.mix(attract=1, similar=1, derived=1, hierarchy=1)

    def require_any(self, name: str) -> None:
        """Refuse a graph without pairs, in the name of its lexicons."""
        if not self.attracting.nnz + self.pairs["repel"].nnz:
            raise KerascompError(f"{name}: no pair is left of two different words with vectors")

    def without(self, pairs: PairWeights, kinds: Sequence[str] = _ATTRACTING + _REPELLING) -> Graph:
        """Return the graph with these pairs taken out of some kinds."""
        mask = (pairs + pairs.T).astype(bool)
        kept = {
            kind: (own - own * mask).tocsr() if kind in kinds else own for kind, own in self.pairs.items()
        }
        return Graph(kept, self.chains[related(kept["hierarchy"], *self.chains.T[:2])])


def related(pairs: PairWeights, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return whether each (first, second) is one of the pairs."""
    return pairs[first, second] != 0 if len(first) else np.zeros(0, bool)


def listed(pairs: PairWeights) -> np.ndarray:
    """Return the pairs of a symmetric matrix as [n, 2], each once."""
    return np.stack(sparse.triu(pairs).nonzero(), axis=1)


def build_graph(lexicons: Sequence[Lexicon], entries: Entries, weigh: WeighSenses | None = None) -> Graph:
    """Make one graph of several lexicons. Where two disagree about a pair, the later one wins.

    `weigh` takes out the senses that a word's vector does not hold.
    """
    graph = _graph_of(lexicons[0], entries, weigh)
    for lexicon in lexicons[1:]:
        later = _graph_of(lexicon, entries, weigh)
        graph = overruled(graph, later)
        pairs = {kind: own.maximum(later.pairs[kind]) for kind, own in graph.pairs.items()}
        graph = Graph(pairs, np.concatenate([graph.chains, later.chains]))
    return graph


def overruled(graph: Graph, other: Graph) -> Graph:
    """Return the graph without the pairs about which the other says the opposite."""
    return graph.without(other.pairs["repel"], _ATTRACTING).without(other.attracting, _REPELLING)


def _graph_of(lexicon: Lexicon, entries: Entries, weigh: WeighSenses | None) -> Graph:
    shape = len(lexicon.nodes), len(entries.vectors)
    numbers = np.fromiter(chain.from_iterable(lexicon.senses), np.float32)
    members = _word_weights(dict(enumerate(lexicon.nodes)), 1 / (1 + numbers), entries, shape)

    links = {kind: _links(lexicon, kind) for kind in get_args(Kind)}
    definitions = _definitions(lexicon, entries, shape)
    fitting = weigh(members, links, definitions) if weigh else members
    same = sparse.eye_array(shape[0], dtype=np.float32)
    # WordNet gives antonyms to few words. Their near-synonyms (`pricey`, of `expensive`) are opposed too.
    around = same + links["similar"]
    links["opposed"] = links["opposed"] + 0.6 * (around @ links["opposed"] @ around.T).minimum(1)
    links["attract"] = links["attract"] + same

    pairs = {kind: fitting.T @ nodes @ fitting for kind, nodes in links.items()}
    pairs["repel"] = members.T @ links["repel"] @ members  # parting from an opposite spoils no other sense
    pairs["defines"] = fitting.T @ definitions
    pairs = {kind: own if kind == "hierarchy" else own.maximum(own.T) for kind, own in pairs.items()}
    is_first_reading = not weigh  # senses are weighed in a second one
    if is_first_reading and (inseparable := np.count_nonzero(pairs["repel"].diagonal())):
        log.info("%s: ignored %d opposite(s) whose two words have one vector", lexicon.name, inseparable)
    graph = Graph({kind: own.tocsr() for kind, own in pairs.items()}, _chains(links["hierarchy"], fitting))
    graph = graph.without(sparse.eye_array(shape[1], format="csr"))
    if is_first_reading and (conflicts := len(listed(graph.pairs["attract"] * graph.pairs["repel"]))):
        log.info(
            "%s: %d pair(s) listed as both synonyms and opposites count as opposites", lexicon.name, conflicts
        )
    graph = graph.without(graph.pairs["repel"], _ATTRACTING)
    return graph.without(graph.pairs["attract"], ["opposed"])


def _word_weights(
    words: Mapping[int, Sequence[str]], weights: np.ndarray, entries: Entries, shape: tuple[int, int]
) -> sparse.csr_array:
    """Return a matrix [nodes, entries], from each node's words and one weight for each of those words."""
    nodes = np.repeat(np.fromiter(words, int), [len(each) for each in words.values()])
    ids = np.array([entries.ids.get(word, -1) for word in chain.from_iterable(words.values())], int)
    found = ids >= 0
    return sparse.csr_array((weights[found], (nodes[found], ids[found])), shape).minimum(1)


def _links(lexicon: Lexicon, kind: str) -> sparse.csr_array:
    ends = np.array([(first, second) for first, own, second in lexicon.links if own == kind], int)
    shape = len(lexicon.nodes), len(lexicon.nodes)
    return sparse.csr_array((np.ones(len(ends), np.float32), ends.reshape(-1, 2).T), shape).minimum(1)


def _definitions(lexicon: Lexicon, entries: Entries, shape: tuple[int, int]) -> sparse.csr_array:
    """A defining word counts more the earlier it stands, and the fewer definitions use it."""
    places = np.array([place for words in lexicon.definitions.values() for place in range(len(words))], "f")
    uses = _word_weights(lexicon.definitions, 1 / (1 + places / 5), entries, shape)
    shares = np.bincount(uses.indices, minlength=shape[1]) / max(len(lexicon.definitions), 1)
    return uses @ sparse.diags_array((1 + shares / 0.004) ** -2).astype(np.float32)


def _chains(broader: sparse.csr_array, members: sparse.csr_array) -> np.ndarray:
    """Return (word, hypernym, hypernym's hypernym) triples, for rule 2 of Shah et al. 2020."""

    def extend(paths: np.ndarray, column: int, steps: sparse.csr_array) -> np.ndarray:
        which, reached = steps[paths[:, column]].nonzero()
        return np.column_stack([paths[which], reached])

    paths = extend(np.column_stack(broader.nonzero()), 1, broader)
    for column in range(3):
        paths = extend(paths, column, members)
    chains = np.unique(paths[:, 3:], axis=0)
    return chains[(chains != np.roll(chains, 1, axis=1)).all(axis=1)]
