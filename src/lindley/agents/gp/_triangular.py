"""Lower triangular matrices, through routines that let other threads run meanwhile.

`scipy.linalg` holds Python's global lock during these, and NumPy lacks them. So they are called
through SciPy's C interface. That reads arrays by column, and sees a lower triangle as an upper one.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy import LowLevelCallable
from scipy.linalg import cython_blas, cython_lapack

from lindley.core.arrays import Floats
from lindley.core.threads import threads_for

# Outweighs the rounding of float32 products, in proportion to a diagonal entry.
_RELATIVE_JITTER = 4e-6
# LAPACK's own factorisation and inverse run at a third of the speed of the products.
_LARGEST_FOR_LAPACK = 128
_STRIP = 16
_PREFIXES = {np.dtype(np.float32): "s", np.dtype(np.float64): "d"}
_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def inverse_cholesky(matrix: Floats, ridge: float) -> Floats:
    """The inverse of the lower triangular L with `L @ L.T = matrix + ridge * I`.

    It reads the lower half of `matrix` alone, and may overwrite it. The result's leading blocks
    are the same for those of `matrix`.
    """
    matrix = np.require(matrix, requirements=["C", "W"])
    matrix[np.diag_indices_from(matrix)] += ridge + _RELATIVE_JITTER * np.abs(matrix.diagonal())
    if matrix.size:
        with threads_for(len(matrix) ** 3 / 6):
            _invert_factor(matrix)
    return matrix


def lower_gram(rows: Floats) -> Floats:
    """The lower half of `rows.T @ rows`, in float32."""
    rows = np.ascontiguousarray(rows, np.float32)
    gram = np.zeros((rows.shape[1],) * 2, np.float32)
    if rows.size:
        _call("syrk", gram.dtype, b"U", b"N", len(gram), len(rows), 1.0, rows, 0.0, gram)
    return gram


def transposed(lower: Floats) -> Floats:
    """A copy of `lower.T`. Strip by strip, it stays in the processor's cache."""
    upper = np.zeros(lower.shape, lower.dtype)
    for start in range(0, len(lower), _STRIP):
        stop = start + _STRIP
        upper[:stop, start:stop] = lower[start:stop, :stop].T
    return upper


def whiten(rows: Floats, lower: Floats) -> Floats:
    """`rows @ lower.T`, in float32 and in half the time; it may overwrite `rows`."""
    product = np.require(rows, np.float32, ["C", "W"])
    _multiply(b"L", b"T", np.ascontiguousarray(lower, np.float32), product)
    return product


def _invert_factor(block: Floats) -> None:
    """By halves, in place."""
    if (n := len(block)) <= _LARGEST_FOR_LAPACK:
        status = np.zeros(1, np.intc)
        _call("potrf", block.dtype, b"U", n, block, status)
        if status.item():
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        _call("trtri", block.dtype, b"U", b"N", n, block, status)
        block *= np.tri(n, dtype=bool)
        return
    half = n // 2
    first, between, second = block[:half, :half], block[half:, :half], block[half:, half:]
    _invert_factor(first)
    _multiply(b"L", b"T", first, between)
    _call("syrk", block.dtype, b"U", b"T", *between.shape, -1.0, between, 1.0, second)
    _invert_factor(second)
    _multiply(b"L", b"N", first, between)
    _multiply(b"R", b"N", second, between, -1.0)
    block[:half, half:] = 0


def _multiply(
    side: bytes, form: bytes, lower: Floats, product: Floats, factor: float = 1.0
) -> None:
    """In place. BLAS sees `product` transposed, so its left side is our right."""
    height, width = product.shape
    if lower.shape != (width if side == b"L" else height,) * 2:
        raise ValueError(f"A triangle of shape {lower.shape} does not fit {product.shape}.")
    if product.size:
        _call("trmm", product.dtype, side, b"U", form, b"N", width, height, factor, lower, product)


def _call(
    name: str, dtype: np.dtype[Any], *arguments: bytes | float | np.ndarray[Any, Any]
) -> None:
    """Fortran takes every argument by its address, and after a matrix the length of its rows."""
    arrays = []
    for each in arguments:
        kind = np.intc if isinstance(each, int) else dtype if isinstance(each, float) else None
        arrays.append(array := np.asarray(each, kind))
        if array.ndim == 2:
            # NumPy gives an axis of length 1 any stride.
            length = array.strides[0] // array.itemsize if len(array) > 1 else array.shape[1]
            arrays.append(np.asarray(length, np.intc))
    _routine(_PREFIXES[dtype] + name, len(arrays))(*(each.ctypes.data for each in arrays))


@cache
def _routine(name: str, n_arguments: int) -> Callable[..., None]:
    library = cython_lapack if name.endswith(("potrf", "trtri")) else cython_blas
    routine = LowLevelCallable.from_cython(library, name)
    address = _address_in(routine.function, routine.signature.encode())
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)
