"""Exact Gaussian-process regression, for every prefix of some examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap

import numpy as np

from lindley.agents.gp._experts import Fit, HoldOut, Points, Stage, centred, with_ones
from lindley.agents.gp._kernels import (
    Kernel,
    covariances,
    inner_products,
    row_blocks,
    training_covariances,
)
from lindley.agents.gp._triangular import inverse_cholesky
from lindley.core.arrays import Floats
from lindley.core.threads import for_each, one_thread, threads_for
from lindley.core.values import plain


@dataclass(frozen=True)
class Process:
    """A Gaussian process, the variance of its noise, and how much it counts before any label."""

    kernel: Kernel
    noise: float
    share: float = 1.0


@plain("gp.exact")
@dataclass(frozen=True, eq=False)
class ExactScorer:
    """Covariances with `points`, times `weights`, `[kernel, point, output]`."""

    kernels: tuple[Kernel, ...]
    points: Points
    weights: Floats

    def __call__(self, points: Points, /) -> Floats:
        """Scores, `[kernel, example, output]`."""
        shape = len(self.kernels), len(points), self.weights.shape[2]
        scores = np.empty(shape, points.scaled.dtype)
        own = self._precise if scores.dtype == np.float64 else self.points

        def score(rows: slice) -> None:
            matrices = covariances(self.kernels, points[rows], own)
            with one_thread():
                scores[:, rows] = list(map(np.matmul, matrices, self.weights))

        for_each(score, row_blocks(len(points)))
        return scores

    @cached_property
    def _precise(self) -> Points:
        return self.points.precise()


@dataclass(frozen=True)
class Exact:
    """The expert that fits `processes` exactly. Its scorer holds the training rows."""

    processes: tuple[Process, ...]

    @property
    def shares(self) -> tuple[float, ...]:
        """How much each process counts before any label is seen."""
        return tuple(process.share for process in self.processes)

    def fits(self, points: Points, targets: Floats, stages: Sequence[Stage], /) -> Iterator[Fit]:
        """A fit for each of `stages`."""
        return starmap(Fit, exact_fits(self.processes, points, targets, stages))


def exact_fits(
    processes: Sequence[Process], points: Points, targets: Floats, stages: Sequence[Stage]
) -> Iterator[tuple[ExactScorer, list[Floats]]]:
    """Each stage's scorer and left-out scores, from one factorisation for each process."""
    if not stages:
        return
    points, targets = points[: stages[-1].n], with_ones(targets[: stages[-1].n])
    kernels = tuple(process.kernel for process in processes)
    matrices = training_covariances(kernels, points)
    # The precision is `factor @ factor.T`, and row i of a factor holds all about example i.
    factors = [inverse_cholesky(matrices.pop(0), each.noise).T.copy() for each in processes]
    with threads_for(len(targets) * targets.size):
        whitened = [factor.T @ targets for factor in factors]
    for stage in stages:
        n = stage.n
        leading = [factor[:n, :n] for factor in factors]
        with threads_for(n * targets[:n].size):
            weights = np.stack([a @ b[:n] for a, b in zip(leading, whitened, strict=True)])
        scorer = ExactScorer(kernels, points[:n], centred(weights, targets[:n].sum(axis=0)))
        yield scorer, [_left_out(leading, weights, targets[:n], each) for each in stage.hold_outs]


def left_out_residuals(factor: Floats, weights: Floats, out: HoldOut) -> Floats:
    """Rasmussen & Williams (2006), eq. 5.12, by blocks; the precision is `factor @ factor.T`."""
    return out.solve(lambda members: inner_products(factor, out.rows[members]), weights[out.rows])


@one_thread()
def _left_out(factors: list[Floats], weights: Floats, targets: Floats, out: HoldOut) -> Floats:
    residuals = [left_out_residuals(*each, out) for each in zip(factors, weights, strict=True)]
    return centred(targets[out.rows] - np.stack(residuals), out.sums_outside(targets))
