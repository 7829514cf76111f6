"""Lower triangular matrices, strip by strip.

`scipy.linalg` is hardly faster, and holds Python's global lock meanwhile. That would stall the
other repeats of a probe and the labelling page, whereas NumPy's products let them run.
"""

import numpy as np
from scipy import linalg

from lindley.core.arrays import Floats
from lindley.core.threads import one_thread, threads_for

# Outweighs the rounding of float32 products, in proportion to a diagonal entry.
_RELATIVE_JITTER = 4e-6
# Narrower strips skip more zeros, and wider ones are multiplied faster.
_STRIP = 256


def inverse_cholesky(matrix: Floats, ridge: float) -> Floats:
    """The inverse of the lower triangular L with `L @ L.T = matrix + ridge * I`.

    It reads the lower half of `matrix` alone, and overwrites it. The result's leading blocks are
    the same for those of `matrix`.
    """
    matrix[np.diag_indices_from(matrix)] += ridge + _RELATIVE_JITTER * np.abs(matrix.diagonal())
    for start in range(0, len(matrix), _STRIP):
        own, done = slice(start, start + _STRIP), matrix[:start, :start]
        with threads_for(_STRIP * done.size):
            left = whiten(matrix[own, :start], done)
            corner = _inverse_factor(matrix[own, own] - left @ left.T)
            left = -corner @ left
            for at in range(0, start, _STRIP):
                matrix[own, at : at + _STRIP] = left[:, at:] @ done[at:, at : at + _STRIP]
        matrix[own, own], matrix[:start, own] = corner, 0
    return matrix


def whiten(rows: Floats, lower: Floats) -> Floats:
    """`rows @ lower.T`, in about half the time. It overwrites `rows`."""
    for start in reversed(range(0, len(lower), _STRIP)):
        stop = start + _STRIP
        rows[:, start:stop] = rows[:, :stop] @ lower[start:stop, :stop].T
    return rows


@one_thread()
def _inverse_factor(matrix: Floats) -> Floats:
    factor = linalg.cholesky(matrix, lower=True, check_finite=False)
    return np.asarray(linalg.inv(factor, assume_a="lower triangular", check_finite=False))
