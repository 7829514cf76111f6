"""Cutting the inputs into cells of near neighbours."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from lindley.agents.gp._experts import fixed_rng
from lindley.core.arrays import IN_CACHE, Floats, Ints, row_chunks
from lindley.core.values import plain

# A cut need only run roughly across the widest direction: a few steps on a sample find that.
_STEPS, _SAMPLE = 6, 1024
# Puts copies of a row that lies on a cut on one side of it, whatever the rounding.
_MARGIN = 1e-5
# A row keeps so much of its offset from its centre: enough to divide a crowded cluster.
# Model files depend on it.
_OFFSET = 0.05


@plain("gp.cells")
@dataclass(frozen=True, eq=False)
class Cells:
    """A binary tree of hyperplanes. Rows are first drawn to their centres, so clusters stay whole.

    Attributes:
        centres: `[cluster, feature]`.
        normals: `[node, feature]`.
        cuts: The largest product with a node's normal that goes to its first child.
        children: `[node, 2]`, a later node, or `~cell`.
    """

    centres: Floats
    normals: Floats
    cuts: Floats
    children: Ints

    @classmethod
    def fit(
        cls, scaled: Floats, centres: Floats, clusters: Ints, size: int
    ) -> tuple[Self, list[Ints]]:
        """Cells of `size` rows and one of the rest, with the rows of each.

        `clusters` holds the `nearest` of the centres to each row.
        """
        members: list[Ints] = []
        nodes: list[tuple[Floats, float, list[int]]] = []
        rng = fixed_rng()

        def split(rows: Ints) -> int:
            if len(rows) <= size:
                members.append(rows)
                return ~(len(members) - 1)
            sample = rng.permutation(rows)[:_SAMPLE]
            normal = _two_means_axis(_drawn(scaled[sample], centres[clusters[sample]]))
            chunks = row_chunks(len(rows), IN_CACHE * scaled.shape[1])
            own = np.concatenate([scaled[rows[chunk]] @ normal for chunk in chunks])
            heights = _drawn(own, (centres @ normal)[clusters[rows]])
            order, middle = np.argsort(heights), math.ceil(len(rows) / size) // 2 * size
            node = len(nodes)
            nodes.append((normal, heights[order[middle - 1 : middle + 1]].mean() + _MARGIN, []))
            nodes[node][2].extend([split(rows[order[:middle]]), split(rows[order[middle:]])])
            return node

        split(np.arange(len(scaled)))
        nodes = nodes or [(centres[0], 0.0, [~0, ~0])]  # One cell lies on both sides of any cut.
        return cls(centres, *map(np.array, zip(*nodes, strict=True))), members

    def __call__(self, scaled: Floats) -> Ints:
        """The cell of each row."""
        drawn = _drawn(scaled, self.centres[nearest(self.centres, scaled)])
        places = np.zeros(len(scaled), dtype=np.intp)
        while len(rows := np.flatnonzero(places >= 0)):
            nodes = places[rows]
            heights = np.einsum("rf,rf->r", drawn[rows], self.normals[nodes])
            places[rows] = self.children[nodes, (heights > self.cuts[nodes]).astype(int)]
        return ~places


def nearest(centres: Floats, scaled: Floats) -> Ints:
    """For each row, the position of the nearest centre."""
    found, halves = np.empty(len(scaled), np.intp), np.square(centres).sum(axis=1) / 2
    for rows in row_chunks(len(scaled), len(centres)):
        found[rows] = (scaled[rows] @ centres.T - halves).argmax(axis=1)
    return found


def _drawn(own: Floats, centres: Floats) -> Floats:
    return centres + _OFFSET * (own - centres)


def _two_means_axis(sample: Floats) -> Floats:
    sample = sample - sample.mean(axis=0)
    axis: Floats = sample[0]
    for _ in range(_STEPS):
        axis = np.sign(sample @ axis) @ sample / len(sample)
    return axis
