"""The items' vectors at one byte a value, in clusters so that a query scans few of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kerascomp.vectors.kmeans import kmeans, nearest_centres
from kerascomp.vectors.table import unit

EXACT_ITEMS = 4096  # up to this many, a query is compared with every item
_MAX_CLUSTERS = 1024  # keeps the time to build linear
_SAMPLE, _ROUNDS = 40, 6  # vectors for each centre, and rounds of k-means
_PROBES = 6  # clusters that a query scans


@dataclass(frozen=True, eq=False)
class Clusters:
    """An inverted file over spherical k-means.

    Attributes:
        codes: int8 [items, dimension].
        scales: What gives each row of `codes` its length; 0 for an item without a vector.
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
    def build(cls, codes: np.ndarray, lengths: np.ndarray) -> Clusters:
        """Cluster the codes of `to_int8`, whose rows are to have these lengths."""
        norms = np.sqrt(np.einsum("ij,ij->i", codes, codes, dtype=np.float32))
        scales = np.divide(lengths, norms, np.zeros_like(norms), where=norms > 0)
        items = np.arange(len(codes), dtype=np.int32)
        if len(codes) <= EXACT_ITEMS:
            return cls(codes, scales, np.zeros((0, codes.shape[1]), np.float32), items, np.zeros(1, np.int64))
        count = min(int(len(codes) ** 0.5), _MAX_CLUSTERS)
        # Items without a vector are sampled last, and spread over the clusters so that none grows large.
        shuffled = np.random.default_rng(0).permutation(items)
        sample = shuffled[np.argsort(norms[shuffled] == 0, kind="stable")[: count * _SAMPLE]]
        centres = kmeans(unit(codes[sample].astype(np.float32)), count, _ROUNDS, spherical=True)
        labels = np.where(norms > 0, nearest_centres(codes, centres), items % len(centres))
        starts = np.append(0, np.bincount(labels, minlength=len(centres)).cumsum())
        return cls(codes, scales, centres, items[np.argsort(labels, kind="stable")], starts)

    def within(self, items: np.ndarray) -> Clusters:
        """Return the clusters of some items alone, which are given in ascending order."""
        if len(items) <= EXACT_ITEMS:
            return replace(self, centres=self.centres[:0], members=items)
        kept = np.isin(self.members, items, kind="table")
        return replace(self, members=self.members[kept], starts=np.append(0, kept.cumsum())[self.starts])

    @property
    def is_exact(self) -> bool:
        """Whether the items are so few that a query is compared with all of them."""
        return not len(self.centres)

    def near(self, vector: np.ndarray) -> np.ndarray:
        """Return the items of the clusters nearest to a vector. The fewer each holds, the more are taken."""
        probes = min(round(_PROBES * len(self.codes) / len(self.members)), len(self.centres))
        best = np.argpartition(self.centres @ vector, -probes)[-probes:]
        spans = map(slice, self.starts[best].tolist(), self.starts[best + 1].tolist(), strict=True)
        return np.concatenate([self.members[span] for span in spans])

    def similarities(self, vector: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Return the products of a vector with these items. Where `is_exact`, they must be the `members`."""
        if self.is_exact:
            return self._decoded @ vector
        return self.codes.take(items, 0).astype(np.float32) @ vector * self.scales[items]

    def likeness(self, items: np.ndarray) -> list[float]:
        """Return the cosines of the first of some items with each of them."""
        rows = self.codes.take(items, 0).astype(np.float32)
        return (rows @ rows[0] / np.sqrt(np.vecdot(rows, rows) * float(rows[0] @ rows[0]) + 1)).tolist()

    @cached_property
    def _decoded(self) -> np.ndarray:
        return self.codes[self.members] * self.scales[self.members, None]
