"""The one regression that stands for all of `GP`'s experts in draws and selection."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lindley.agents.gp._experts import Points
from lindley.agents.gp._kernels import Kernel, NystromFeatures
from lindley.agents.gp._pool import k_means, on_sphere, unit
from lindley.core.arrays import Floats

JOINT_NOISE = 0.5
"""The noise variance of the regression on `JointFeatures`."""

_CENTRES = 512
_KERNEL = Kernel(radial=((1.0, 1.1),))
# Low, so that a row's length counts for little beside its direction.
_HEIGHT = 0.4
# More would suit `variance`, which follows the clusters, and less `lift`, which knows the labels.
_POOL_LENGTH = 0.5


@dataclass(frozen=True, eq=False)
class JointFeatures:
    """Nyström features of a radial kernel on a row's direction and its place in the pool.

    Two rows covary only if they are alike in both. The landmarks are k-means centres, so a row
    that is typical of its cluster has the longest features, and its label counts for most.

    Attributes:
        sample: Distinct training inputs, in random order.
    """

    sample: Points

    def __call__(self, points: Points) -> Floats:
        """`[example, centre]`, float32."""
        return self._nystrom(_as_points(_joined(points)))

    @cached_property
    def _nystrom(self) -> NystromFeatures:
        centres = k_means(_joined(self.sample), min(_CENTRES, len(self.sample)))
        return NystromFeatures(_KERNEL, _as_points(centres))


def _joined(points: Points) -> Floats:
    parts = on_sphere(points.scaled, _HEIGHT), _POOL_LENGTH * points.pooled
    return unit(np.hstack(parts)).astype(np.float32)


def _as_points(rows: Floats) -> Points:
    return Points(rows, rows[:, :0], np.arange(len(rows)))
