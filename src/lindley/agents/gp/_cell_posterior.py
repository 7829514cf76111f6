"""One Gaussian process whose covariance is exact within cells, and of low rank between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from lindley.agents.gp._experts import HoldOut, Points, centred
from lindley.agents.gp._kernels import Kernel, NystromFeatures, inner_products
from lindley.agents.gp._triangular import (
    add_products,
    inverse_cholesky,
    lower_gram,
    lower_times,
    transposed,
    whiten,
)
from lindley.core.arrays import Floats, Ints
from lindley.core.values import plain


@plain("gp.cell-mean")
@dataclass(frozen=True, eq=False)
class CellMean:
    """A posterior mean: for each cell, the weights of its own points and of the landmarks."""

    kernel: Kernel
    landmarks: Points
    own_weights: tuple[Floats, ...]
    landmark_weights: tuple[Floats, ...]


class CellPosterior:
    """Regression with the covariance ΦΦᵀ + D, where D has a block for each cell.

    By Woodbury's identity the precision is D⁻¹ − D⁻¹Φ A⁻¹ ΦᵀD⁻¹, with A = I + ΦᵀD⁻¹Φ. Factor
    every cell, in any thread, then solve once with the sum of what they return.
    """

    def __init__(
        self,
        noise: float,
        features: Floats,
        targets: Floats,
        hold_outs: Sequence[HoldOut],
        cells: Sequence[Ints],
    ) -> None:
        self._noise, self._features, self._targets, self._cells = noise, features, targets, cells
        self._weights = np.empty_like(targets)
        self._packed_roots: dict[int, Floats] = {}
        self._precisions = [_Precision(out, cells, features.shape[1]) for out in hold_outs]

    def factor(self, cell: int, covariance: Floats) -> tuple[Floats, Floats]:
        """The cell's part of ΦᵀD⁻¹Φ and of ΦᵀD⁻¹ targets. It overwrites `covariance`."""
        rows = self._cells[cell]
        features = self._features[rows]
        add_products(covariance, features, -1.0)
        root = inverse_cholesky(covariance, self._noise)  # D⁻¹ has the block `root.T @ root`.
        whitened, targets = lower_times(root, features), root @ self._targets[rows]
        self._weights[rows] = root.T @ targets
        for precision in self._precisions:
            precision.add_cell(cell, rows, root, whitened)
        if features.size:
            self._packed_roots[cell] = lapack.strttp(root.T)[0]  # In half the memory.
        return lower_gram(whitened), whitened.T @ targets

    def solve(
        self, gram: Floats, moment: Floats, nystrom: NystromFeatures
    ) -> tuple[CellMean, list[Floats]]:
        """The mean, and for each hold-out its scores, `[row, output]`, in closed form."""
        root = inverse_cholesky(gram, 1.0)
        shared = (root.T @ (root @ moment)).astype(np.float32)
        sums = self._targets.sum(axis=0, dtype=np.float64)
        own, others = [], []
        for cell, rows in enumerate(self._cells):
            features = self._features[rows]
            if features.size:
                upper = lapack.stpttr(len(rows), self._packed_roots.pop(cell))[0]
                self._weights[rows] -= upper @ (upper.T @ (features @ shared))
            own.append(centred(self._weights[rows], sums))
            # A point's covariance with its own cell is exact, so the landmarks carry the others.
            others.append(nystrom.whitening @ (centred(shared, sums) - features.T @ own[-1]))
        left_out = []
        for precision in self._precisions:
            out = precision.hold_out
            residuals = precision.solve(root, self._weights[out.rows])
            scores = self._targets[out.rows] - residuals
            left_out.append(centred(scores, out.sums_outside(self._targets)))
        return CellMean(nystrom.kernel, nystrom.landmarks, tuple(own), tuple(others)), left_out


def scored_last(cells: Sequence[Ints], hold_outs: Sequence[HoldOut]) -> list[Ints]:
    """The cells with the rows of the hold-outs at their ends, where leaving out costs least."""
    is_scored = np.zeros(sum(map(len, cells)), bool)
    for out in hold_outs:
        is_scored[out.rows] = True
    return [rows[is_scored[rows].argsort(kind="stable")] for rows in cells]


class _Precision:
    """The rows of a hold-out in the factors of D⁻¹ and in D⁻¹Φ.

    A factor is triangular, so all about the last rows of a cell lies in its last corner.
    """

    def __init__(self, hold_out: HoldOut, cells: Sequence[Ints], width: int) -> None:
        self.hold_out, n_rows = hold_out, len(hold_out.rows)
        self._position = np.full(len(hold_out.blocks), -1)
        self._position[hold_out.rows] = np.arange(n_rows)
        self._cell_of = np.empty(n_rows, np.intp)
        largest_corner = max(len(rows) - self._first_scored(rows) for rows in cells)
        self._local = np.zeros((n_rows, largest_corner), np.float32)
        self._shared = np.empty((n_rows, width), np.float32)

    def add_cell(self, cell: int, rows: Ints, root: Floats, whitened: Floats) -> None:
        start = self._first_scored(rows)
        corner, positions = root[start:, start:], self._position[rows[start:]]
        scored = positions >= 0
        at = positions[scored]
        self._cell_of[at], self._local[at, : len(corner)] = cell, transposed(corner)[scored]
        self._shared[at] = lower_times(corner, whitened[start:], transpose=True)[scored]

    def _first_scored(self, rows: Ints) -> int:
        return int(np.append(self._position[rows] >= 0, True).argmax())

    def solve(self, root: Floats, weights: Floats) -> Floats:
        """The residuals of each block without its own examples; A⁻¹ is `root.T @ root`."""
        shared = whiten(self._shared, root)

        def precisions(members: Ints) -> Floats:
            cells = self._cell_of[members]
            within: Floats = inner_products(self._local, members)
            within *= cells[:, :, None] == cells[:, None, :]
            return within - inner_products(shared, members)

        return self.hold_out.solve(precisions, weights)
