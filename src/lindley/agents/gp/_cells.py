"""Cutting the inputs into cells of near neighbours."""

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
    """A complete binary tree of hyperplanes, in which node i has children 2i + 1 and 2i + 2."""

    normals: Floats
    cuts: Floats

    @classmethod
    def fit(cls, scaled: Floats, size: int) -> tuple[Self, list[Ints]]:
        """Halve the rows until no cell has more than `size`; also give each cell's rows."""
        members: list[Ints] = [np.arange(len(scaled))]
        normals, cuts, rng = [], [], fixed_chance()
        while max(map(len, members)) > max(size, 2):
            halves = []
            for rows in members:
                normal = _two_means_axis(scaled[rng.permutation(rows)[:_SAMPLE]])
                heights = scaled[rows] @ normal
                order, middle = np.argsort(heights, kind="stable"), len(rows) // 2
                normals.append(normal)
                cuts.append(heights[order[max(middle - 1, 0) : middle + 1]].mean() + _MARGIN)
                halves += [rows[order[:middle]], rows[order[middle:]]]
            members = halves
        return cls(np.reshape(normals, (len(cuts), scaled.shape[1])), np.array(cuts)), members

    def __call__(self, scaled: Floats) -> Ints:
        """The cell of each row."""
        nodes = np.zeros(len(scaled), dtype=np.intp)
        for _ in range(len(self.cuts).bit_length()):
            heights = np.einsum("rf,rf->r", scaled, self.normals[nodes])
            nodes = 2 * nodes + 1 + (heights > self.cuts[nodes])
        return nodes - len(self.cuts)


def _two_means_axis(sample: Floats) -> Floats:
    sample = sample - sample.mean(axis=0)
    axis: Floats = sample[0]
    for _ in range(_STEPS):
        axis = np.sign(sample @ axis) @ sample / len(sample)
    return axis
