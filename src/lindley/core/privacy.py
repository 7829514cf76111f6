"""What a saved model may hold of its training rows."""

import zlib

import numpy as np

from lindley.core.arrays import Floats

FEWEST_ROWS = 5
"""A stored point is a mean of at least so many rows, and a readable word occurs in so many."""


def coarsened(values: Floats, room: Floats) -> Floats:
    """Quantiles, which are cells of single rows, each moved by at most a 16th of its `room`."""
    step = 2.0 ** (np.frexp(room)[1] - 4)
    return np.where(room > 0, np.rint(values / step) * step, values)


def hashed(word: str) -> str:
    """What is stored in place of a rarer term or category. Saved models need it never to change."""
    return f"#{zlib.crc32(word.encode(errors='replace')) >> 8:06x}"
