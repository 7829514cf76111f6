"""Prior covariances on scaled inputs, and finite features that approximate them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from lindley.agents.gp._experts import Points
from lindley.agents.gp._triangular import inverse_cholesky, whiten
from lindley.core.arrays import IN_CACHE, Floats, Ints, row_chunks
from lindley.core.threads import for_each, one_thread, threads_for
from lindley.core.values import plain

_BLOCK_ROWS = 256
# A kernel that decays to 0 leads to subnormal numbers, which slow every later product.
# Model files depend on it.
_SMALLEST_EXPONENT = -16.0
# Well below the noise of any process, which is added to every eigenvalue.
_TOLERATED_ERROR = 0.02
# The fine scale is that of the nearest hundredth of the rows, however many there are.
_NEIGHBOUR_SAMPLE, _NEIGHBOUR_RANK = 512, 5
# Below this, float32 rounding in a squared distance would show in the kernel.
_SMALLEST_SQUARED_DISTANCE = 0.005


@plain("gp.kernel")
@dataclass(frozen=True)
class Kernel:
    """A prior covariance, as the sum of three kinds of term.

    Attributes:
        linear: The weight of a·b.
        radial: A (weight, rate) for each term `weight * exp(-rate * |a - b|²)`.
        pooled: The weight of the inner product of the features in the pool.
    """

    linear: float = 0.0
    radial: tuple[tuple[float, float], ...] = ()
    pooled: float = 0.0


def row_blocks(n_rows: int) -> list[slice]:
    """The rows whose covariances are computed at a time, and stay in the processor's cache."""
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, n_rows, _BLOCK_ROWS)]


def covariances(
    kernels: Sequence[Kernel], left: Points, right: Points, dtype: type | None = None
) -> list[Floats]:
    """Each kernel's matrix `[left, right]`, from one matrix product; by default of its type."""
    with threads_for(left.scaled.size * len(right)):
        products = left.scaled @ right.scaled.T
        pooled = left.pooled @ right.pooled.T if any(each.pooled for each in kernels) else products
    matrices = [np.empty(products.shape, dtype or products.dtype) for _ in kernels]
    left_halves, right_halves = _squared_norms(left.scaled) / 2, _squared_norms(right.scaled) / 2
    for rows in row_chunks(len(left), IN_CACHE * len(right)):
        nearness = products[rows] - left_halves[rows, None]  # Minus half the squared distance.
        nearness -= right_halves
        nearness = nearness.astype(dtype or products.dtype, copy=False)
        for kernel, matrix in zip(kernels, matrices, strict=True):
            terms = [_radial(nearness, weight, rate) for weight, rate in kernel.radial]
            terms += [kernel.linear * products[rows]] if kernel.linear else []
            terms += [kernel.pooled * pooled[rows]] if kernel.pooled else []
            matrix[rows] = reduce(np.add, terms)
    return matrices


def training_covariances(kernels: Sequence[Kernel], points: Points) -> list[Floats]:
    """Each kernel's float32 matrix `[example, example]`, of which only the lower half is filled.

    Where rounded distances could leave it without a Cholesky factor, they are computed in float64.
    """
    slope = max(
        each.linear + sum(weight * rate for weight, rate in each.radial) for each in kernels
    )
    # No eigenvalue moves by more than the errors of a row together.
    error = 4 * np.finfo(np.float32).eps * slope * _squared_norms(points.scaled).max(initial=0)
    if len(points) * error > _TOLERATED_ERROR:
        points = points.precise()
    matrices = [np.zeros((len(points),) * 2, dtype=np.float32) for _ in kernels]
    for rows in row_blocks(len(points)):
        blocks = covariances(kernels, points[rows], points[: rows.stop], np.float32)
        for matrix, block in zip(matrices, blocks, strict=True):
            matrix[rows, : rows.stop] = block
    return list(matrices)


@one_thread()
def neighbour_distance(landmarks: Floats) -> float:
    """The median squared distance from a landmark to a near neighbour: the data's fine scale."""
    sample = landmarks[:_NEIGHBOUR_SAMPLE]
    if len(sample) < 2:
        return 1.0
    norms = _squared_norms(sample)
    nearest_first = np.sort(norms[:, None] + norms - 2 * sample @ sample.T, axis=1)
    typical = np.median(nearest_first[:, min(_NEIGHBOUR_RANK, len(sample) - 1)])
    return max(float(typical), _SMALLEST_SQUARED_DISTANCE)


def affine_features(scaled: Floats) -> Floats:
    """The inputs with a constant feature: exact for the linear kernel with an intercept."""
    return np.hstack([scaled, np.ones((len(scaled), 1), dtype=scaled.dtype)])


@dataclass(frozen=True, eq=False)
class NystromFeatures:
    """Features whose inner products equal the kernel within the span of the landmarks.

    `jitter` is added to the landmarks' variances; the larger it is, the less rounding shows.
    """

    kernel: Kernel
    landmarks: Points
    jitter: float = 1e-4

    def __call__(self, points: Points) -> Floats:
        """`[example, landmark]`, float32."""
        features = np.empty((len(points), len(self.landmarks)), dtype=np.float32)
        if not features.size:
            return features
        root = self.whitening.T

        def fill(rows: slice) -> None:
            [covariance] = covariances([self.kernel], points[rows], self.landmarks)
            features[rows] = whiten(covariance, root)

        for_each(fill, row_blocks(len(points)))
        return features

    @cached_property
    def whitening(self) -> Floats:
        """`[landmark, feature]`, which turns covariances with the landmarks into features."""
        precise = self.landmarks.precise()
        [covariance] = covariances([self.kernel], precise, precise)
        return inverse_cholesky(covariance, self.jitter).astype(np.float32).T


def inner_products(factor: Floats, members: Ints) -> Floats:
    """`[block, member, member]`, between the rows of `factor` that `members` lists by block."""
    part = factor[members]
    return part @ part.transpose(0, 2, 1)


def _radial(nearness: Floats, weight: float, rate: float) -> Floats:
    term = nearness * (2 * rate)
    term.clip(_SMALLEST_EXPONENT, 0, out=term)
    np.exp(term, out=term)
    if weight != 1:
        term *= weight
    return term


def _squared_norms(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
