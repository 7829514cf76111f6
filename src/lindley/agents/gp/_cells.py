"""Cutting the inputs into cells of near neighbours."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from lindley.agents.gp._experts import fixed_chance
from lindley.core.arrays import Floats, Ints
from lindley.core.values import plain

_STEPS = 6
_SAMPLE = 2048
# Puts copies of a row that lies on a cut on one side of it, whatever the rounding.
_MARGIN = 1e-5


@plain("gp.cells")
@dataclass(frozen=True, eq=False)
class Cells:
    """A binary tree of hyperplanes.

    Attributes:
        normals: `[node, feature]`.
        cuts: The largest product with a node's normal that goes to its first child.
        children: `[node, 2]`, a later node, or `~cell`.
    """

    normals: Floats
    cuts: Floats
    children: Ints

    @classmethod
    def fit(cls, scaled: Floats, size: int) -> tuple[Self, list[Ints]]:
        """Cells of `size` rows and one of the rest, with the rows of each; needs two cells."""
        members: list[Ints] = []
        nodes: list[tuple[Floats, float, list[int]]] = []
        rng = fixed_chance()

        def split(rows: Ints) -> int:
            if len(rows) <= size:
                members.append(rows)
                return ~(len(members) - 1)
            normal = _two_means_axis(scaled[rng.permutation(rows)[:_SAMPLE]])
            heights = scaled[rows] @ normal
            order, middle = np.argsort(heights), math.ceil(len(rows) / size) // 2 * size
            node = len(nodes)
            nodes.append((normal, heights[order[middle - 1 : middle + 1]].mean() + _MARGIN, []))
            nodes[node][2].extend([split(rows[order[:middle]]), split(rows[order[middle:]])])
            return node

        split(np.arange(len(scaled)))
        return cls(*map(np.array, zip(*nodes, strict=True))), members

    def __call__(self, scaled: Floats) -> Ints:
        """The cell of each row."""
        places = np.zeros(len(scaled), dtype=np.intp)
        while len(rows := np.flatnonzero(places >= 0)):
            nodes = places[rows]
            heights = np.einsum("rf,rf->r", scaled[rows], self.normals[nodes])
            places[rows] = self.children[nodes, (heights > self.cuts[nodes]).astype(int)]
        return ~places


def _two_means_axis(sample: Floats) -> Floats:
    sample = sample - sample.mean(axis=0)
    axis: Floats = sample[0]
    for _ in range(_STEPS):
        axis = np.sign(sample @ axis) @ sample / len(sample)
    return axis
