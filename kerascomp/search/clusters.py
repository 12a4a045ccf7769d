"""The items' vectors at one byte a value, in clusters so that a query scans few of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kerascomp.vectors.kmeans import kmeans, nearest_centres

EXACT_ITEMS = 4096  # up to this many, a query is compared with every item
_MAX_CLUSTERS = 1024  # keeps the time to build linear
_SAMPLE, _ROUNDS = 40, 6  # vectors for each centre, and rounds of k-means
_PROBES = 6  # clusters that a query scans


@dataclass(frozen=True, eq=False)
class Clusters:
    """An inverted file over spherical k-means.

    Attributes:
        codes: int8 [items, dimension].
        scales: What gives each row of `codes` the length 1; 0 for an item without a vector.
        centres: Unit vectors [clusters, dimension]. A small catalogue has none.
        members: The items, cluster by cluster.
        starts: Where each cluster starts in `members`, and the last one ends.
    """

    codes: np.ndarray
    scales: np.ndarray
    centres: np.ndarray
    members: np.ndarray
    starts: np.ndarray

    @classmethod
    def build(cls, codes: np.ndarray) -> "Clusters":
        """Cluster the codes of `to_int8`."""
        lengths = np.sqrt(np.einsum("ij,ij->i", codes, codes, dtype=np.float32))
        scales = np.divide(1, lengths, np.zeros_like(lengths), where=lengths > 0)
        present = np.flatnonzero(lengths).astype(np.int32)
        if len(present) <= EXACT_ITEMS:
            return cls(
                codes, scales, np.zeros((0, codes.shape[1]), np.float32), present, np.zeros(1, np.int64)
            )
        count = min(int(len(present) ** 0.5), _MAX_CLUSTERS)
        sample = np.random.default_rng(0).permutation(present)[: count * _SAMPLE]
        centres = kmeans(codes[sample] * scales[sample, None], count, _ROUNDS, spherical=True)
        labels = nearest_centres(codes, centres)[present]
        starts = np.append(0, np.bincount(labels, minlength=count).cumsum())
        return cls(codes, scales, centres, present[np.argsort(labels, kind="stable")], starts)

    @cached_property
    def _decoded(self) -> np.ndarray:
        return self.codes * self.scales[:, None]

    def near(self, vector: np.ndarray) -> np.ndarray:
        """Return the items of the clusters nearest to a vector, or all with a vector if they are few."""
        if not len(self.centres):
            return self.members
        best = np.argpartition(self.centres @ vector, -_PROBES)[-_PROBES:]
        return np.concatenate(
            [self.members[self.starts[each] : self.starts[each + 1]] for each in best.tolist()]
        )

    def cosines(self, vector: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Return the cosines of a unit vector with these items."""
        if len(self.codes) <= EXACT_ITEMS:
            return (self._decoded @ vector)[items]
        return self.codes.take(items, 0).astype(np.float32) @ vector * self.scales[items]
