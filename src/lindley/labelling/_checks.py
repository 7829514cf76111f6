"""The rows that are drawn at random among the picks, so that the estimate has a fair sample."""

from numbers import Real

import numpy as np

from lindley.core.arrays import Bools, Ints
from lindley.core.errors import InputError
from lindley.core.seeds import stream

FIRST_PICKS = 30
"""So many rows come before any check: a model of fewer is not yet worth measuring."""


def check_share(share: float) -> None:
    """Refuse a value of `--checks` that is no share."""
    if not isinstance(share, Real) or not 0 <= share <= 1:
        raise InputError(f"--checks is {share!r}; give a share from 0 to 1, as in 0.2.")


def are_checks(n_asked: int, n_next: int, share: float) -> Bools:
    """Which of the next rows to come before a person are checks. They are evenly spaced."""
    n_beyond = np.maximum(np.arange(n_asked, n_asked + n_next + 1) - FIRST_PICKS, 0)
    # The product is rounded first, since in floats 0.29 · 100 is under 29.
    return np.diff(np.floor(np.round(share * n_beyond, 9))) > 0


def draw_checks(is_open: Bools, n: int, seed: int) -> Ints:
    """`n` of the open rows, at random."""
    rows = np.flatnonzero(is_open)
    return stream(seed, "random rows", len(rows)).choice(rows, n, replace=False)
