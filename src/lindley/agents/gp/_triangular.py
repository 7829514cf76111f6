"""Lower triangular matrices, through routines that let other threads run meanwhile.

`scipy.linalg` holds Python's global lock during these, and NumPy lacks them. So they are called
through SciPy's C interface. That reads arrays by column, and sees a lower triangle as an upper one.
"""

import ctypes
from types import ModuleType
from typing import Any

import numpy as np
from scipy import LowLevelCallable
from scipy.linalg import cython_blas, cython_lapack

from lindley.core.arrays import Floats
from lindley.core.threads import threads_for

# Outweighs the rounding of float32 products, in proportion to a diagonal entry.
_RELATIVE_JITTER = 4e-6
_PREFIXES = {"float32": "s", "float64": "d"}
_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def inverse_cholesky(matrix: Floats, ridge: float) -> Floats:
    """The inverse of the lower triangular L with `L @ L.T = matrix + ridge * I`.

    It reads the lower half of `matrix` alone, and may overwrite it. The result's leading blocks
    are the same for those of `matrix`.
    """
    matrix, n = np.require(matrix, requirements=["C", "W"]), len(matrix)
    matrix[np.diag_indices_from(matrix)] += ridge + _RELATIVE_JITTER * np.abs(matrix.diagonal())
    if n == 0:
        return matrix
    prefix, status = _PREFIXES[matrix.dtype.name], np.zeros(1, np.intc)
    with threads_for(n**3 / 6):
        _call(cython_lapack, prefix + "potrf", b"U", n, matrix, n, status)
        if status.item():
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        _call(cython_lapack, prefix + "trtri", b"U", b"N", n, matrix, n, status)
    matrix *= np.tri(n, dtype=bool)
    return matrix


def lower_times(lower: Floats, matrix: Floats, *, transposed: bool = False) -> Floats:
    """`lower @ matrix`, or `lower.T @ matrix`, in float32 and in half the time."""
    product = np.array(matrix, np.float32, order="C")
    return _multiply(b"R", b"T" if transposed else b"N", lower, product, len(product))


def whiten(rows: Floats, lower: Floats) -> Floats:
    """`rows @ lower.T` likewise; it may overwrite `rows`."""
    product = np.require(rows, np.float32, ["C", "W"])
    return _multiply(b"L", b"T", lower, product, product.shape[1])


def _multiply(side: bytes, form: bytes, lower: Floats, product: Floats, n: int) -> Floats:
    if lower.shape != (n, n):
        raise ValueError(f"A triangle of shape {lower.shape} does not fit {product.shape}.")
    if product.size:
        height, width = product.shape
        triangle, one = np.ascontiguousarray(lower, np.float32), np.ones(1, np.float32)
        layout = side, b"U", form, b"N", width, height
        _call(cython_blas, "strmm", *layout, one, triangle, n, product, width)
    return product


def _call(library: ModuleType, name: str, *arguments: bytes | int | np.ndarray[Any, Any]) -> None:
    """Fortran takes every argument by its address."""
    routine = LowLevelCallable.from_cython(library, name)
    address = _address_in(routine.function, routine.signature.encode())
    arrays = [np.asarray(each, np.intc if isinstance(each, int) else None) for each in arguments]
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arrays))
    prototype(address)(*(each.ctypes.data for each in arrays))
