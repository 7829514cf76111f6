"""Gaussian processes in the span of some landmarks (Williams & Seeger 2001)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from lindley.agents._clusters import cluster_means
from lindley.agents.gp._exact import ExactScorer, Process
from lindley.agents.gp._experts import Fit, Points, Stage
from lindley.agents.gp._kernels import NystromFeatures, training_covariances
from lindley.agents.gp._predictor import View
from lindley.agents.gp._weight_space import weight_space_fits
from lindley.core.arrays import Floats
from lindley.core.privacy import FEWEST_ROWS

# A landmark is needless if the others leave less of its variance unexplained: a hundredth of the
# least noise. A table of few columns then keeps a few hundred, and an embedding all.
_NEEDLESS = 5e-4


@dataclass(frozen=True, eq=False)
class ThroughLandmarks:
    """The expert that fits each process as a regression on its Nyström features.

    The landmarks are means of small clusters, so its scorer holds no training row. They are found
    without labels, or they would give away a label that is left out.

    Attributes:
        processes: They share the landmarks.
        view: Turns inputs into points.
        sample: Distinct scaled training inputs, in random order.
        most: The most landmarks.
    """

    processes: tuple[Process, ...]
    view: View
    sample: Floats
    most: int

    @property
    def shares(self) -> tuple[float, ...]:
        """How much each process counts before any label is seen."""
        return tuple(process.share for process in self.processes)

    @cached_property
    def features(self) -> list[NystromFeatures]:
        """Those of each process. They are made on demand, since exact fits do without."""
        means = self.view.of_scaled(cluster_means(self.sample, self.most))
        kernels = [process.kernel for process in self.processes]
        together = sum(training_covariances(kernels, means))
        _, pivots, rank, _ = lapack.spstrf(together, tol=_NEEDLESS, lower=True)
        landmarks = means[np.sort(pivots[:rank] - 1)]
        return [NystromFeatures(kernel, landmarks) for kernel in kernels]

    def fits(
        self, points: Points, targets: Floats, stages: Sequence[Stage], /
    ) -> Iterator[Fit | None]:
        """A fit for each of `stages`; none if the sample is too small for one landmark."""
        if len(self.sample) < FEWEST_ROWS:
            yield from [None] * len(stages)
            return
        kernels = tuple(process.kernel for process in self.processes)
        by_process = [
            weight_space_fits(features, [process.noise], points, targets, stages)
            for features, process in zip(self.features, self.processes, strict=True)
        ]
        for solved in zip(*by_process, strict=True):
            weights, left_out = zip(*solved, strict=True)
            pairs = zip(self.features, weights, strict=True)
            by_landmark = np.concatenate([each.whitening @ own for each, own in pairs])
            scores = list(map(np.concatenate, zip(*left_out, strict=True)))
            yield Fit(ExactScorer(kernels, self.features[0].landmarks, by_landmark), scores)
