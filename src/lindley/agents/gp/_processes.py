"""Gaussian processes at any size: exact up to a limit, and approximate beyond it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lindley.agents.gp._exact import Process, exact_fits
from lindley.agents.gp._experts import Fit, Points, Stage
from lindley.agents.gp._in_cells import InCells
from lindley.agents.gp._landmarks import ThroughLandmarks
from lindley.agents.gp._panel import Panel
from lindley.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Processes:
    """An expert of several processes, whose exact fits share their distances.

    Attributes:
        processes: One of short range, and then those of long range.
        exact_limit: The most examples that are fitted exactly.
        short_range: Stands for the first process beyond that limit.
        long_range: Stands for the others.
    """

    processes: tuple[Process, ...]
    exact_limit: int
    short_range: InCells
    long_range: ThroughLandmarks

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
            parts = [
                each.fits(points, targets, beyond) for each in (self.short_range, self.long_range)
            ]
            for short, long in zip(*parts, strict=True):
                left_out = list(
                    map(np.concatenate, zip(short.left_out, long.left_out, strict=True))
                )
                yield Fit(Panel((short.scorer, long.scorer)), left_out)
