"""A Gaussian process of short range, which is exact within cells and 0 between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lindley.agents._clusters import cluster_means
from lindley.agents.gp._cells import Cells, nearest
from lindley.agents.gp._exact import ExactScorer, Process, left_out_residuals
from lindley.agents.gp._experts import Fit, HoldOut, Points, Stage, centred, with_ones
from lindley.agents.gp._kernels import Kernel, training_covariances
from lindley.agents.gp._triangular import inverse_cholesky
from lindley.core.arrays import Floats, Ints
from lindley.core.threads import for_each
from lindley.core.values import plain

# A cell of this size costs less for each row than the landmarks do. Cuts run between so many
# clusters, which are smaller than a cell.
_SMALLEST_CELL, _N_CLUSTERS = 1024, 256


@plain("gp.in-cells")
@dataclass(frozen=True, eq=False)
class CellScorer:
    """Covariances with the `points` in a row's cell, times their `weights`, `[point, output]`."""

    kernel: Kernel
    cells: Cells
    members: tuple[Ints, ...]
    points: Points
    weights: Floats

    def __call__(self, points: Points, /) -> Floats:
        """Scores, `[1, example, output]`."""
        scores = np.empty((1, len(points), self.weights.shape[1]), points.scaled.dtype)
        cells = self.cells(points.scaled)

        def score(cell: int) -> None:
            rows, own = np.flatnonzero(cells == cell), self.members[cell]
            scorer = ExactScorer((self.kernel,), self.points[own], self.weights[None, own])
            scores[:, rows] = scorer(points[rows])

        for_each(score, np.unique(cells).tolist())
        return scores


@dataclass(frozen=True, eq=False)
class InCells:
    """The expert that fits `process` to each cell of neighbours by itself.

    Attributes:
        process: The process.
        exact_limit: The most examples in a cell.
        sample: Scaled training inputs in random order. Cells are cut between their clusters.
    """

    process: Process
    exact_limit: int
    sample: Floats

    @property
    def shares(self) -> tuple[float]:
        """How much the process counts before any label is seen."""
        return (self.process.share,)

    def fits(self, points: Points, targets: Floats, stages: Sequence[Stage], /) -> Iterator[Fit]:
        """A fit for each of `stages`, which are beyond the limit."""
        centres, targets = cluster_means(self.sample, _N_CLUSTERS, fewest=1), with_ones(targets)
        clusters = nearest(centres, points.scaled)
        for stage in stages:
            n, own, size = stage.n, targets[: stage.n], _cell_size(stage.n, self.exact_limit)
            cells, members = Cells.fit(points.scaled[:n], centres, clusters[:n], size)
            weights, residuals = self._solved(points, own, members, stage.hold_outs)
            weights = centred(weights, own.sum(axis=0, dtype=np.float64))
            left_out = [
                centred((own - each)[out.rows], out.sums_outside(own))[None]
                for out, each in zip(stage.hold_outs, residuals, strict=True)
            ]
            scorer = CellScorer(self.process.kernel, cells, tuple(members), points[:n], weights)
            yield Fit(scorer, left_out)

    def _solved(
        self, points: Points, targets: Floats, members: list[Ints], hold_outs: Sequence[HoldOut]
    ) -> tuple[Floats, list[Floats]]:
        """Each example's weights; and for each hold-out the residuals, filled in at its rows."""
        weights, residuals = np.empty_like(targets), [np.zeros_like(targets) for _ in hold_outs]

        def solve(rows: Ints) -> None:
            [covariance] = training_covariances([self.process.kernel], points[rows])
            factor = inverse_cholesky(covariance, self.process.noise).T.copy()
            weights[rows] = own = factor @ (factor.T @ targets[rows])
            for out, each in zip(hold_outs, residuals, strict=True):
                inside = HoldOut(out.blocks[rows], np.flatnonzero(np.isin(rows, out.rows)))
                each[rows[inside.rows]] = left_out_residuals(factor, own, inside)

        for_each(solve, members)
        return weights, residuals


def _cell_size(n_examples: int, exact_limit: int) -> int:
    """It shrinks gradually from `exact_limit`, so that a curve has no step and the cost no leap."""
    return min(max(exact_limit**3 // n_examples**2, _SMALLEST_CELL), exact_limit)
