"""Prior covariances on scaled inputs, and finite features that approximate them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import linalg

from lindley.core.arrays import Floats, row_chunks
from lindley.core.threads import one_thread, threads_for
from lindley.core.values import plain

FeatureMap: TypeAlias = Callable[[Floats], Floats]

_JITTER = 1e-4
# Outweighs the rounding of float32 products, in proportion to a diagonal entry.
_RELATIVE_JITTER = 4e-6
# A kernel that decays to 0 leads to subnormal numbers, which slow every later product.
_SMALLEST_EXPONENT = -16.0
_BLOCK_ROWS = 256
_NEIGHBOUR_SAMPLE = 512
_NEIGHBOUR_RANK = 5
# Below this, float32 rounding in a squared distance would show in the kernel.
_SMALLEST_SQUARED_DISTANCE = 0.005


@plain("gp.kernel")
@dataclass(frozen=True)
class Kernel:
    """`linear * a·b` plus `weight * exp(-rate * |a - b|²)` for each (weight, rate) in `radial`."""

    linear: float = 0.0
    radial: tuple[tuple[float, float], ...] = ()


def covariances(kernels: Sequence[Kernel], left: Floats, right: Floats) -> list[Floats]:
    """Each kernel's matrix `[left, right]`, from one matrix product."""
    with threads_for(left.size * len(right)):
        products = left @ right.T
    distances = _squared_distances(left, right, products)
    matrices: list[Floats] = []
    for kernel in kernels:
        matrix = kernel.linear * products
        for weight, rate in kernel.radial:
            term = np.maximum(distances * -rate, _SMALLEST_EXPONENT)
            np.exp(term, out=term)
            term *= weight
            matrix += term
        matrices.append(matrix)
    return matrices


def training_covariances(kernels: Sequence[Kernel], scaled: Floats) -> list[Floats]:
    """Each kernel's float32 matrix `[example, example]`, of which only the lower half is filled.

    It is computed in float64, since rounded distances can leave it without a Cholesky factor.
    """
    precise = scaled.astype(np.float64)
    matrices = [np.zeros((len(scaled),) * 2, dtype=np.float32) for _ in kernels]
    for start in range(0, len(scaled), _BLOCK_ROWS):
        stop = start + _BLOCK_ROWS
        blocks = covariances(kernels, precise[start:stop], precise[:stop])
        for matrix, block in zip(matrices, blocks, strict=True):
            matrix[start:stop, :stop] = block
    return list(matrices)


@one_thread()
def neighbour_distance(landmarks: Floats) -> float:
    """The median squared distance from a landmark to a near neighbour: the data's fine scale."""
    sample = landmarks[:_NEIGHBOUR_SAMPLE]
    if len(sample) < 2:
        return 1.0
    nearest_first = np.sort(_squared_distances(sample, sample, sample @ sample.T), axis=1)
    typical = np.median(nearest_first[:, min(_NEIGHBOUR_RANK, len(sample) - 1)])
    return max(float(typical), _SMALLEST_SQUARED_DISTANCE)


@plain("gp.affine")
@dataclass(frozen=True)
class AffineFeatures:
    """The inputs with a constant feature: exact for the linear kernel with an intercept."""

    def __call__(self, scaled: Floats) -> Floats:
        """`[example, feature + 1]`."""
        return np.hstack([scaled, np.ones((len(scaled), 1), dtype=scaled.dtype)])


affine_features = AffineFeatures()


@plain("gp.covariances")
@dataclass(frozen=True, eq=False)
class Covariances:
    """The covariance with each of some inputs, as features."""

    kernel: Kernel
    inputs: Floats

    def __call__(self, scaled: Floats) -> Floats:
        """`[example, input]`."""
        return covariances([self.kernel], scaled, self.inputs)[0]


@plain("gp.nystrom")
@dataclass(frozen=True, eq=False)
class NystromFeatures:
    """Features whose inner products equal the kernel within the span of the landmarks."""

    kernel: Kernel
    landmarks: Floats

    def __call__(self, scaled: Floats) -> Floats:
        """`[example, landmark]`, in the precision of `scaled`."""
        features = np.empty((len(scaled), len(self.landmarks)), dtype=scaled.dtype)
        for rows in row_chunks(*features.shape):
            [covariance] = covariances([self.kernel], scaled[rows], self.landmarks)
            np.matmul(covariance, self._whitening, out=features[rows])
        return features

    @cached_property
    def _whitening(self) -> Floats:
        landmarks = self.landmarks.astype(np.float64)
        [covariance] = covariances([self.kernel], landmarks, landmarks)
        return inverse_cholesky(covariance, _JITTER).T.astype(np.float32)


def cholesky(matrix: Floats, ridge: float) -> Floats:
    """The lower triangular L with `L @ L.T = matrix + ridge * I`, from the lower half alone.

    It overwrites `matrix`.
    """
    matrix[np.diag_indices_from(matrix)] += ridge + _RELATIVE_JITTER * np.abs(matrix.diagonal())
    # LAPACK works in place on the transpose, whose upper triangle is our lower one.
    with threads_for(len(matrix) ** 3 / 6):
        factor: Floats = linalg.cholesky(matrix.T, overwrite_a=True, check_finite=False).T
    return factor


def inverse_cholesky(matrix: Floats, ridge: float) -> Floats:
    """The inverse of `cholesky`. Its leading blocks are the same for those of `matrix`."""
    if len(matrix) == 0:
        return matrix
    invert = linalg.get_lapack_funcs("trtri", [matrix])
    with threads_for(len(matrix) ** 3 / 6):
        inverse: Floats = invert(cholesky(matrix, ridge).T, overwrite_c=True)[0].T
    return inverse


def _squared_distances(left: Floats, right: Floats, products: Floats) -> Floats:
    distances = products * -2
    distances += np.einsum("ij,ij->i", left, left)[:, None]
    distances += np.einsum("ij,ij->i", right, right)
    np.maximum(distances, 0, out=distances)
    return distances
