"""The one regression that stands for all of `GP`'s experts in draws and selection."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lindley.agents.gp._experts import Points
from lindley.agents.gp._kernels import Kernel, NystromFeatures
from lindley.agents.gp._pool import directions, on_sphere, unit
from lindley.agents.gp._predictor import View
from lindley.core.arrays import Floats

JOINT_NOISE = 0.5
"""The noise variance of the regression on `JointFeatures`; high, since it fits only roughly."""

# A pick costs two passes over the features: so many centres, and directions of the linear kernel.
_CENTRES, _DIRECTIONS = 512, 128
# Unrelated rows, at a right angle, covary by about a tenth.
_KERNEL = Kernel(radial=((1.0, 1.1),))
# Low, so that a row's length counts for little beside its direction.
_HEIGHT = 0.4
# More would suit `variance`, which follows the clusters, and less `lift`, which knows the labels.
_POOL_LENGTH = 0.5
# The linear kernel has half the variance of the radial one.
_LINEAR_LENGTH = 0.7
# Only the span of the directions matters, and that settles in a few steps.
_POWER_STEPS = 4


@dataclass(frozen=True, eq=False)
class JointFeatures:
    """Features for the sum of two kernels: one that follows clusters, and a linear one.

    The first is radial, on a row's direction and its place in the pool, so two rows covary only if
    they are alike in both. Its Nyström landmarks are cluster means: a row that is typical of its
    cluster has the longest features, and its label counts for most. The second, on the inputs'
    leading directions, serves labels that cut across the clusters, as sentiment does across topics.

    Attributes:
        view: Turns inputs into points.
        sample: Distinct scaled training inputs, in random order.
    """

    view: View
    sample: Floats

    def __call__(self, points: Points) -> Floats:
        """`[example, feature]`, float32."""
        radial = self._nystrom(Points.of(_joined(points)))
        return np.hstack([radial, _bounded(points.scaled) @ self._directions])

    @cached_property
    def _nystrom(self) -> NystromFeatures:
        centres = directions(_joined(self.view.of_scaled(self.sample)), _CENTRES, fewest=1)
        return NystromFeatures(_KERNEL, Points.of(centres))

    @cached_property
    def _directions(self) -> Floats:
        """`[input feature, direction]`, near the principal subspace, by orthogonal iteration."""
        rows = _bounded(self.sample)
        basis = rows[:_DIRECTIONS].T
        for _ in range(_POWER_STEPS):
            basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
        return basis


def _bounded(scaled: Floats) -> Floats:
    """The inputs, none longer than a typical one: a linear kernel is drawn to far-out rows."""
    lengths = np.linalg.norm(scaled, axis=1, keepdims=True)
    bounded: Floats = _LINEAR_LENGTH * scaled / np.maximum(lengths, 1)
    return bounded.astype(np.float32)


def _joined(points: Points) -> Floats:
    parts = on_sphere(points.scaled, _HEIGHT), _POOL_LENGTH * points.pooled
    return unit(np.hstack(parts)).astype(np.float32)
