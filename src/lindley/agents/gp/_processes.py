"""Gaussian processes at any size: exact up to a limit, and beyond it exact within cells.

Between cells the covariance passes through landmarks. This is the partially independent
conditional of Snelson & Ghahramani (2007); with one cell it is the exact process.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lindley.agents.gp._cell_posterior import CellMean, CellPosterior, scored_last
from lindley.agents.gp._cells import Cells, centred_on, nearest
from lindley.agents.gp._exact import ExactScorer, Process, exact_fits
from lindley.agents.gp._experts import Fit, Points, Stage, fixed_rng, with_ones
from lindley.agents.gp._kernels import NystromFeatures, covariances, training_covariances
from lindley.core.arrays import FOR_THREADS, Floats, Ints, row_chunks
from lindley.core.threads import in_parallel
from lindley.core.values import plain

_SMALLEST_CELL = 1024
# What the landmarks miss is exact within a cell, so they can afford to be far from singular.
_JITTER = 0.01
_N_CLUSTERS = 256


@dataclass(frozen=True, eq=False)
class Processes:
    """An expert of several processes, which share their distances.

    Attributes:
        processes: The processes.
        landmarks: For each, the points that carry its covariance between cells, once `centred_on`
            the examples.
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
        first = points[: self.exact_limit]
        maps = [
            NystromFeatures(process.kernel, centred_on(first, each), _JITTER)
            for process, each in zip(self.processes, self.landmarks, strict=True)
        ]
        features = [each(points) for each in maps]
        seeds = first[fixed_rng().permutation(len(first))[:_N_CLUSTERS]]
        centres = centred_on(first, seeds).scaled
        clusters = nearest(centres, points.scaled)
        for stage in stages:
            n, size = stage.n, cell_size(stage.n, self.exact_limit)
            cells, members = Cells.fit(points.scaled[:n], centres, clusters[:n], size)
            members = scored_last(members, stage.hold_outs)
            posteriors = [
                CellPosterior(process.noise, each, targets[:n], stage.hold_outs, members)
                for process, each in zip(self.processes, features, strict=True)
            ]
            means, left_out = zip(*_solved(posteriors, maps, points, members), strict=True)
            del posteriors  # They are large, and the caller has work.
            scorer = CellScorer(cells, points[:n], tuple(members), means)
            yield Fit(scorer, [np.stack(each) for each in zip(*left_out, strict=True)])


def _solved(
    posteriors: Sequence[CellPosterior],
    maps: Sequence[NystromFeatures],
    points: Points,
    members: Sequence[Ints],
) -> list[tuple[CellMean, list[Floats]]]:
    def factor(cell: int) -> list[Floats]:
        blocks = training_covariances([each.kernel for each in maps], points[members[cell]])
        return [part for each in posteriors for part in each.factor(cell, blocks.pop(0))]

    with in_parallel(factor, range(len(members))) as by_cell:
        totals = [part.astype(np.float64) for part in next(by_cell)]
        for parts in by_cell:
            for total, part in zip(totals, parts, strict=True):
                total += part
    return list(map(CellPosterior.solve, posteriors, totals[::2], totals[1::2], maps))


def cell_size(n_examples: int, exact_limit: int) -> int:
    """It shrinks gradually from `exact_limit`, so that a curve has no step and the cost no leap."""
    return min(max(exact_limit**3 // n_examples**2, _SMALLEST_CELL), exact_limit)


@plain("gp.by-cells")
@dataclass(frozen=True, eq=False)
class CellScorer:
    """The posterior `means` of several processes, given `points` and each cell's `members`."""

    cells: Cells
    points: Points
    members: tuple[Ints, ...]
    means: tuple[CellMean, ...]

    def __call__(self, points: Points, /) -> Floats:
        """Scores, `[process, example, output]`."""
        shape = len(self.means), len(points), self.means[0].own_weights[0].shape[1]
        scores, cells = np.empty(shape, points.scaled.dtype), self.cells(points.scaled)
        kernels = tuple(mean.kernel for mean in self.means)

        def within(cell: int) -> None:
            weights = np.stack([mean.own_weights[cell] for mean in self.means])
            rows, own = np.flatnonzero(cells == cell), self.points[self.members[cell]]
            scores[:, rows] = ExactScorer(kernels, own, weights)(points[rows])

        def between(rows: Ints) -> None:
            for score, mean in zip(scores, self.means, strict=True):
                if mean.landmarks:
                    [matrix] = covariances([mean.kernel], points[rows], mean.landmarks)
                    for cell in np.unique(cells[rows]):
                        inside = cells[rows] == cell
                        score[rows[inside]] += matrix[inside] @ mean.landmark_weights[cell]

        order, width = np.argsort(cells), max(len(mean.landmarks) for mean in self.means)
        chunks = [order[chunk] for chunk in row_chunks(len(points), FOR_THREADS * width)]
        with in_parallel(within, np.unique(cells).tolist()) as done:
            list(done)
        with in_parallel(between, chunks) as done:
            list(done)
        return scores
