"""Gaussian processes at any size: exact up to a limit, and beyond it exact within cells.

Between cells the covariance passes through landmarks. This is the partially independent
conditional of Snelson & Ghahramani (2007); with one cell it is the exact process.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from lindley.agents.gp._cells import Cells
from lindley.agents.gp._exact import ExactScorer, Process, exact_fits
from lindley.agents.gp._experts import Fit, HoldOut, Points, Stage, centred, with_ones
from lindley.agents.gp._kernels import (
    Kernel,
    NystromFeatures,
    covariances,
    inner_products,
    inverse_cholesky,
    training_covariances,
)
from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.values import plain

_SMALLEST_CELL = 1024
# What the landmarks miss is exact within a cell, so they can afford to be far from singular.
_JITTER = 0.01


@dataclass(frozen=True, eq=False)
class Processes:
    """An expert of several processes, which share their distances.

    Attributes:
        processes: The processes.
        landmarks: For each, the points that carry its covariance between cells.
        exact_limit: The most examples that are fitted exactly.
    """

    processes: tuple[Process, ...]
    landmarks: tuple[Points, ...]
    exact_limit: int

    @property
    def shares(self) -> tuple[float, ...]:
        """How much each process counts before any label is seen."""
        return tuple(process.share for process in self.processes)

    def fits(self, points: Points, targets: Floats, stages: Sequence[Stage], /) -> Iterator[Fit]:
        """A fit for each of `stages`."""
        exact = [stage for stage in stages if stage.n <= self.exact_limit]
        for scorer, left_out in exact_fits(self.processes, points, targets, exact):
            yield Fit(scorer, left_out)
        if beyond := stages[len(exact) :]:
            yield from self._by_cells(points, with_ones(targets), beyond)

    def _by_cells(self, points: Points, targets: Floats, stages: Sequence[Stage]) -> Iterator[Fit]:
        maps = [
            NystromFeatures(process.kernel, landmarks, _JITTER)
            for process, landmarks in zip(self.processes, self.landmarks, strict=True)
        ]
        features = [each(points) for each in maps]
        for stage in stages:
            cells, members = Cells.fit(
                points.scaled[: stage.n], cell_size(stage.n, self.exact_limit)
            )
            parts, left_out = [], []
            for process, nystrom, each in zip(self.processes, maps, features, strict=True):
                posterior = _Posterior(process, points, each, targets[: stage.n], members)
                parts.append(posterior.mean(nystrom))
                left_out.append([posterior.left_out(out) for out in stage.hold_outs])
                del posterior  # It holds a factor for every cell.
            scorer = CellScorer(cells, tuple(points[rows] for rows in members), tuple(parts))
            yield Fit(scorer, [np.stack(each) for each in zip(*left_out, strict=True)])


def cell_size(n_examples: int, exact_limit: int) -> int:
    """It shrinks gradually from `exact_limit`, so that a curve has no step and the cost no leap."""
    return min(max(exact_limit**2 // n_examples, _SMALLEST_CELL), exact_limit)


@plain("gp.cell_mean")
@dataclass(frozen=True, eq=False)
class CellMean:
    """A posterior mean: for each cell, the weights of its own points and of the landmarks."""

    kernel: Kernel
    landmarks: Points
    own_weights: tuple[Floats, ...]
    landmark_weights: tuple[Floats, ...]


@plain("gp.by_cells")
@dataclass(frozen=True, eq=False)
class CellScorer:
    """The posterior `means` of several processes, given the `points` in each cell."""

    cells: Cells
    points: tuple[Points, ...]
    means: tuple[CellMean, ...]

    def __call__(self, points: Points, /) -> Floats:
        """Scores, `[process, example, output]`."""
        shape = len(self.means), len(points), self.means[0].own_weights[0].shape[1]
        scores, cells = np.empty(shape, points.scaled.dtype), self.cells(points.scaled)
        kernels = tuple(mean.kernel for mean in self.means)
        for cell in np.unique(cells):
            weights = np.stack([mean.own_weights[cell] for mean in self.means])
            rows = np.flatnonzero(cells == cell)
            scores[:, rows] = ExactScorer(kernels, self.points[cell], weights)(points[rows])
        order = np.argsort(cells)
        for own, mean in zip(scores, self.means, strict=True):
            for chunk in row_chunks(len(points), len(mean.landmarks)):
                rows = order[chunk]
                [matrix] = covariances([mean.kernel], points[rows], mean.landmarks)
                for cell in np.unique(cells[rows]):
                    inside = cells[rows] == cell
                    own[rows[inside]] += matrix[inside] @ mean.landmark_weights[cell]
        return scores


class _Posterior:
    """Regression with the covariance ΦΦᵀ + D, where D has a block for each cell.

    By Woodbury's identity the precision is D⁻¹ − D⁻¹Φ A⁻¹ ΦᵀD⁻¹, with A = I + ΦᵀD⁻¹Φ.
    """

    def __init__(
        self, process: Process, points: Points, features: Floats, targets: Floats, cells: list[Ints]
    ) -> None:
        self._features, self._targets, self._cells = features, targets, cells
        self._roots = []  # The inverse of a block of D is `root.T @ root`.
        width = features.shape[1]
        gram, moment = np.zeros((width, width)), np.zeros((width, targets.shape[1]))
        for rows in cells:
            [block], own = training_covariances([process.kernel], points[rows]), features[rows]
            block -= np.tril(own @ own.T)
            self._roots.append(root := inverse_cholesky(block, process.noise))
            whitened = _lower_times(root, own)
            gram += whitened.T @ whitened
            moment += whitened.T @ (root @ targets[rows])
        root = inverse_cholesky(gram, 1.0)
        self._root = root.astype(np.float32)
        self._shared = (root.T @ (root @ moment)).astype(np.float32)
        self._weights = np.empty_like(targets)
        for rows, root in zip(cells, self._roots, strict=True):
            self._weights[rows] = root.T @ (root @ (targets[rows] - features[rows] @ self._shared))

    def mean(self, nystrom: NystromFeatures) -> CellMean:
        """A point's covariance with its own cell is exact, so the landmarks carry the others."""
        sums = self._targets.sum(axis=0, dtype=np.float64)
        shared = centred(self._shared, sums)
        own = tuple(centred(self._weights[rows], sums) for rows in self._cells)
        others = tuple(
            nystrom.whitening @ (shared - self._features[rows].T @ weights)
            for rows, weights in zip(self._cells, own, strict=True)
        )
        return CellMean(nystrom.kernel, nystrom.landmarks, own, others)

    def left_out(self, out: HoldOut) -> Floats:
        """The scores of the hold-out, `[row, output]`, in closed form."""
        position = np.full(len(self._targets), -1)
        position[out.rows] = np.arange(len(out.rows))
        cell_of = np.empty(len(out.rows), dtype=np.intp)
        local = np.zeros((len(out.rows), max(map(len, self._cells))), np.float32)
        shared = np.empty((len(out.rows), len(self._root)), np.float32)
        for cell, (rows, root) in enumerate(zip(self._cells, self._roots, strict=True)):
            scored = position[rows] >= 0
            at, factor = position[rows[scored]], root.T[scored]
            cell_of[at], local[at, : len(rows)] = cell, factor
            shared[at] = np.linalg.multi_dot([factor, root, self._features[rows]])
        shared = _lower_times(self._root, shared.T).T

        def precisions(members: Ints) -> Floats:
            together = cell_of[members][:, :, None] == cell_of[members][:, None, :]
            within: Floats = together * inner_products(local, members)
            return within - inner_products(shared, members)

        residuals = out.solve(precisions, self._weights[out.rows])
        return centred(self._targets[out.rows] - residuals, out.sums_outside(self._targets))


def _lower_times(lower: Floats, matrix: Floats) -> Floats:
    """`lower @ matrix` in half the time."""
    return np.asarray(blas.strmm(1.0, lower.T, matrix.T, side=1).T if matrix.size else matrix)
