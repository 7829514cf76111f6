"""Checks on counts and probabilities that come from the user."""

import numpy as np
from numpy.typing import ArrayLike

from lindley.core.arrays import Floats
from lindley.core.errors import InputError


def non_negative(values: ArrayLike, what: str) -> Floats:
    """A float64 copy of `values`, which must be finite and from 0 up."""
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be a rectangular array of numbers: {error}") from error
    if array.size == 0:
        raise InputError(f"The {what} must not be empty; give at least one number.")
    wrong = ~np.isfinite(array) | (array < 0)
    if wrong.any():
        place = np.argwhere(wrong)[0].tolist()
        found = float(array[tuple(place)])
        raise InputError(
            f"The {what} must be finite and not negative; found {found:g}"
            + (f" at index {place}." if place else ".")
        )
    return array


def probabilities(values: ArrayLike, what: str, *, by_row: bool = False) -> Floats:
    """Counts divided by their sum: over the whole array, or over the last axis if `by_row`."""
    array = np.atleast_1d(non_negative(values, what))
    totals = array.sum(axis=-1 if by_row else None, keepdims=True)
    if not totals.all():
        where = " in every row" if by_row and array.ndim > 1 else ""
        raise InputError(f"The {what} must have a positive sum{where}; found only zeros.")
    normalised: Floats = array / totals
    return normalised


def require_shape(array: Floats, shape: tuple[int, ...], what: str) -> Floats:
    """`array`, unless NumPy would have to broadcast it to `shape`."""
    if array.shape != shape:
        raise InputError(f"The {what} must have the shape {shape}, not {array.shape}.")
    return array
