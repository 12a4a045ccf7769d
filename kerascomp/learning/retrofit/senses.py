"""Which of a lexicon's senses of a word the table's vector holds, as its nearest words show.

WordNet's `python` is only a snake, and its `java` also coffee, while the vectors' are programming languages.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from kerascomp.learning.retrofit.entries import Entries
from kerascomp.learning.retrofit.graph import Graph
from kerascomp.learning.retrofit.neighbourhoods import Neighbourhoods, ramp
from kerascomp.learning.retrofit.sampling import favour_frequent
from kerascomp.vectors.table import paired_dots, unit
from kerascomp.vectors.whitening import whitening

# Each pair of numbers is a ramp. They were chosen on SimVerb's dev pairs and on ambiguous English words.
DOUBTED = 0.37, 0.7  # agreement, from full doubt to none
UNRELATED = 0.1, 0.25  # agreement, from no part in training to a full one
# The shares of the words that may lie below these, for tables and lexicons that agree less throughout.
MOST_DOUBTED, MOST_UNRELATED = (0.2, 0.58), (0.08, 0.15)
RELATIVE_SUPPORT = 0.15, 0.35  # from no weight to full, as a share of the support for the word's best sense
NEAREST, SUPPORTERS = 20, 3  # a sense's support comes from the few neighbours that it explains best
_COMMON = 20_000  # rows that give the table's mean and the quantiles
_WEIGHT_STEPS = 20  # weights are rounded, so that every processor draws the same examples from them


class Senses:
    """Compares what lexicons say about the frequent words with what their neighbours show.

    A word's context is the mean of its neighbours. The lexicons have its usual sense if that context
    agrees with the contexts of its partners in them.

    Args:
        words: The lexicons' entries.
        neighbourhoods: The table's nearest words. Only the senses of these words are judged.
        graph: The lexicons' pairs, in all senses.

    Attributes:
        doubts: For each word of `neighbourhoods`, from 0 to 1, how far the lexicons have the word but lack
            its usual sense.
    """

    def __init__(self, words: Entries, neighbourhoods: Neighbourhoods, graph: Graph) -> None:
        self._neighbourhoods = neighbourhoods
        self._positions = np.full(len(words.vectors), -1)
        self._positions[: len(words.rows)] = neighbourhoods.positions(words.rows)
        sample = neighbourhoods.vectors[neighbourhoods.pool[:_COMMON]]
        self._entries, self._frequent = _half_whitened(sample, words.vectors, neighbourhoods.vectors)

        partners = favour_frequent(graph.partners + graph.pairs["repel"], words.ranks)
        contexts, is_frequent = self._entries.copy(), self._positions >= 0
        contexts[is_frequent] = unit(neighbourhoods.means[self._positions[is_frequent]] @ self._frequent)
        judged = np.flatnonzero(is_frequent & (partners.sum(axis=1) > 0) & contexts.any(axis=1))
        agreement = np.einsum("ij,ij->i", contexts[judged], unit(partners[judged] @ contexts))
        common = agreement[self._positions[judged] < _COMMON]

        def shortfall(limits: tuple[float, float], shares: tuple[float, float]) -> np.ndarray:
            values = np.zeros(len(neighbourhoods.rows), np.float32)
            low, high = np.minimum(limits, np.quantile(common, shares)) if len(common) else limits
            values[self._positions[judged]] = 1 - ramp(agreement, low, high)
            return values

        self.doubts, self._unrelated = shortfall(DOUBTED, MOST_DOUBTED), shortfall(UNRELATED, MOST_UNRELATED)

    def weigh(
        self, members: sparse.csr_array, links: Mapping[str, sparse.csr_array], definitions: sparse.csr_array
    ) -> sparse.csr_array:
        """Return `members` with less weight, or none, for the senses that a word's vector does not hold.

        Args:
            members: [nodes, entries]: the weight of each word in each set of synonyms.
            links: For each kind of link, a matrix [nodes, nodes].
            definitions: [nodes, entries]: the weight of each word in each node's definition.
        """
        cells = members.tocoo()
        judged = np.flatnonzero(self._positions[cells.col] >= 0)
        nodes, entries = cells.row[judged], cells.col[judged]
        linked: sparse.csr_array = sum(links.values())
        own = _averaging(members)
        described = own + _averaging((linked + linked.T).minimum(1) @ own) + _averaging(definitions)
        signatures = self._signatures(described.tocsr()[nodes].tocoo(), entries)

        support = self._support(signatures, self._positions[entries])
        best = np.full(members.shape[1], 1e-3)
        np.maximum.at(best, entries, support.clip(max=1))
        weights = np.where(signatures.any(axis=1), ramp(support / best[entries], *RELATIVE_SUPPORT), 1)
        # Otherwise a word's best sense would count however wrong it is, and draw its synonyms to the word.
        weights *= 1 - self._unrelated[self._positions[entries]]
        data = cells.data.copy()
        data[judged] *= np.round(weights * _WEIGHT_STEPS) / _WEIGHT_STEPS
        return sparse.csr_array((data[data > 0], (cells.row[data > 0], cells.col[data > 0])), cells.shape)

    def _signatures(self, described: sparse.coo_array, entries: np.ndarray) -> np.ndarray:
        """Return for each sense the mean of the words that describe it, less its entry's own family."""
        families = np.where(self._positions >= 0, self._neighbourhoods.families[self._positions], -1)
        described.data[families[described.col] == families[entries[described.row]]] = 0
        return unit(described.tocsr().astype(np.float32) @ self._entries)

    def _support(self, signatures: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Return each sense's mean of cos(neighbour, signature) / cos(neighbour, word), at its best."""
        vectors, families = self._frequent, self._neighbourhoods.families
        explained = [
            paired_dots(signatures, np.arange(len(words)), vectors, near)
            / paired_dots(vectors, words, vectors, near).clip(0.05)
            * (families[near] != families[words])
            for near in self._neighbourhoods.near[words, :NEAREST].T
        ]
        return np.sort(explained, axis=0)[-SUPPORTERS:].mean(axis=0)


def _half_whitened(common: np.ndarray, *arrays: np.ndarray) -> list[np.ndarray]:
    """Take the common words' mean out of vectors, and damp their main directions, which encode frequency.

    Pooling whitens fully. That would blur the topics by which senses differ, so this goes half of the way.
    """
    projection = whitening(np.cov(common.T), ridge=1e-3, power=0.25)
    return [unit((vectors - common.mean(axis=0)) @ projection) for vectors in arrays]


def _averaging(weights: sparse.csr_array) -> sparse.csr_array:
    """Scale each row to a sum of nearly 1, or of less where its weights are small."""
    return sparse.diags_array(1 / (weights.sum(axis=1) + 0.5)) @ weights
