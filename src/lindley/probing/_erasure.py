"""Erasing labels from vectors in closed form: LEACE (Belrose et al. 2023)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from lindley.core.arrays import Floats, row_chunks

# One-hot labels have a dimension fewer than classes, and rounding must not pass for it.
_RANK_TOLERANCE = 1e-6


class Erasure(NamedTuple):
    """The least change to vectors that leaves them uncorrelated with their labels.

    Attributes:
        mean: `[feature]`, the vector that stays where it is.
        weights: `[feature, rank]`, which read how far a vector lies along each direction.
        directions: `[rank, feature]`, along which it is moved back.
    """

    mean: Floats
    weights: Floats
    directions: Floats

    def change(self, vectors: Floats) -> Floats:
        """What the erasure subtracts from `[row, feature]`."""
        return (vectors - self.mean) @ self.weights @ self.directions


def fit_erasures(vectors: Floats, labellings: Sequence[NDArray[Any]]) -> list[Erasure]:
    """An erasure for each of `labellings`, which are the targets of a regression, `[row, k]`."""
    n, width = vectors.shape
    mean, covariance = vectors.mean(axis=0, dtype=np.float64), np.zeros((width, width))
    centres = [labels.mean(axis=0, dtype=np.float64) for labels in labellings]
    crossed = [np.zeros((width, len(centre))) for centre in centres]
    for rows in row_chunks(n, width):
        centred = vectors[rows] - mean
        covariance += centred.T @ centred / n
        for total, labels, centre in zip(crossed, labellings, centres, strict=True):
            total += centred.T @ (labels[rows] - centre)
    variances, axes = linalg.eigh(_shrunk(covariance, n))
    varies = variances > variances[-1] * width * np.finfo(float).eps
    deviations, axes = np.sqrt(variances[varies]), axes[:, varies]
    whitening, colouring = axes / deviations, (axes * deviations).T
    bases = (linalg.orth(whitening.T @ each, _RANK_TOLERANCE) for each in crossed)
    return [Erasure(mean, whitening @ basis, basis.T @ colouring) for basis in bases]


def _shrunk(covariance: Floats, n: int) -> Floats:
    """Shrunk towards a sphere, as LEACE's authors do (Bodnar, Gupta & Parolya 2014).

    With few rows, whitening would otherwise blow up the directions that happen to vary little.
    """
    trace = np.trace(covariance)
    sphere = np.eye(len(covariance)) * trace / len(covariance)
    noise, distance = trace**2 / n, np.square(covariance - sphere).sum()
    kept = 1 - noise / distance if noise < distance else 0.0
    return np.asarray(kept * covariance + (1 - kept) * sphere)
