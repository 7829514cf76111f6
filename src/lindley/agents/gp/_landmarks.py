"""Gaussian processes of long range, in the span of some landmarks (Williams & Seeger 2001)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from lindley.agents.gp._cells import cluster_centres
from lindley.agents.gp._exact import ExactScorer, Process
from lindley.agents.gp._experts import Fit, Points, Scorer, Stage, fixed_rng
from lindley.agents.gp._kernels import Kernel, NystromFeatures
from lindley.agents.gp._predictor import View
from lindley.agents.gp._weight_space import weight_space_fits
from lindley.core.arrays import IN_CACHE, Floats, Ints, row_chunks

MOST_REMEMBERED = 2**27
"""How many features are kept for inputs that recur, at four bytes each."""


@dataclass(frozen=True, eq=False)
class Landmarks:
    """At most `count` k-means centres of `sample`, which holds scaled inputs in random order."""

    view: View
    sample: Floats
    count: int
    kernels: tuple[Kernel, ...]

    @cached_property
    def features(self) -> list[NystromFeatures]:
        """Those of each kernel. They are made on demand, since exact fits do without."""
        centres = self.view.of_scaled(cluster_centres(self.sample, self.count))
        return [NystromFeatures(kernel, centres) for kernel in self.kernels]


@dataclass(frozen=True, eq=False)
class _Remembered:
    """The `features`, `[example, landmark]` for each process, of the rows with these `keys`."""

    keys: Ints
    features: Sequence[Floats]

    def look_up(
        self,
        points: Points,
        known: Callable[[Ints], Floats],
        other: Callable[[Points], Floats],
    ) -> Floats:
        """What `known` gives for the positions of remembered rows, and `other` for the rest."""
        keys, order = _exact_keys(points), self._order
        at = order[self.keys.searchsorted(keys, sorter=order).clip(max=len(order) - 1)]
        found = known(at)
        if len(unknown := np.flatnonzero(self.keys[at] != keys)):
            found[..., unknown, :] = other(points[unknown])
        return found

    def scores(self, weights: Floats, other: Scorer, points: Points) -> Floats:
        """The scores of `other`, which has these `weights` for the features."""

        def known(at: Ints) -> Floats:
            pairs = zip(self.features, weights, strict=True)
            return np.stack([features[at] @ each for features, each in pairs])

        return self.look_up(points, known, other)

    @cached_property
    def _order(self) -> Ints:
        return self.keys.argsort()


@dataclass(frozen=True, eq=False)
class ThroughLandmarks:
    """The expert that fits each of `processes` as a regression on its Nyström features."""

    processes: tuple[Process, ...]
    landmarks: Landmarks
    remembered: _Remembered | None = None

    @property
    def shares(self) -> tuple[float, ...]:
        """How much each process counts before any label is seen."""
        return tuple(process.share for process in self.processes)

    @property
    def room(self) -> int:
        """How many points it can remember."""
        return max(1, MOST_REMEMBERED // (self.landmarks.count * len(self.processes)))

    def remembering(self, points: Points) -> Self:
        """The same expert, which has the features of `points` ready. Its fits cannot be saved."""
        features = [each(points) for each in self.landmarks.features]
        return replace(self, remembered=_Remembered(_exact_keys(points), features))

    def fits(self, points: Points, targets: Floats, stages: Sequence[Stage], /) -> Iterator[Fit]:
        """A fit for each of `stages`."""
        by_process = [
            weight_space_fits(partial(self._features, at), [each.noise], points, targets, stages)
            for at, each in enumerate(self.processes)
        ]
        for solved in zip(*by_process, strict=True):
            weights, left_out = zip(*solved, strict=True)
            scores = list(map(np.concatenate, zip(*left_out, strict=True)))
            yield Fit(self._scorer(np.concatenate(weights)), scores)

    def _features(self, process: int, points: Points) -> Floats:
        compute = self.landmarks.features[process]
        if (remembered := self.remembered) is None:
            return compute(points)
        return remembered.look_up(points, remembered.features[process].__getitem__, compute)

    def _scorer(self, weights: Floats) -> Scorer:
        maps = self.landmarks.features
        by_landmark = [each.whitening @ own for each, own in zip(maps, weights, strict=True)]
        scorer = ExactScorer(self.landmarks.kernels, maps[0].landmarks, np.stack(by_landmark))
        return partial(self.remembered.scores, weights, scorer) if self.remembered else scorer


def _exact_keys(points: Points) -> Ints:
    """Hashes of the rows' bits. Unlike `points.hashes`, they tell near-copies apart."""
    n_points, width = points.scaled.shape
    multipliers, keys = fixed_rng().integers(2**63, size=width), np.empty(n_points, np.int64)
    for rows in row_chunks(n_points, IN_CACHE * width):
        keys[rows] = np.asarray(points.scaled[rows], np.float32).view(np.int32) @ multipliers
    return keys
