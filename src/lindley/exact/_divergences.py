"""Information content, cross-entropy and KL divergence (Kirsch & Gal 2021, Definition 2.1)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr, xlogy

from lindley.core.arrays import Floats
from lindley.exact._weights import non_negative, probabilities, require_shape


def information_content(probability: ArrayLike) -> Floats:
    """h(t) = −ln t in nats, for each number given; infinite at 0 (eq. 1)."""
    with np.errstate(divide="ignore"):
        nats: Floats = 0.0 - np.log(non_negative(probability, "probabilities"))
    return nats


def cross_entropy(p: ArrayLike, q: ArrayLike) -> float:
    """CE(p‖q) = Σ p h(q) in nats; infinite where `q` excludes something possible.

    Args:
        p: Probabilities or counts, of any shape; divided by their sum.
        q: Any non-negative numbers of the same shape. They are never normalised.
    """
    return 0.0 - float(xlogy(*_pair(p, q)).sum())


def kl_divergence(p: ArrayLike, q: ArrayLike) -> float:
    """KL(p‖q) = CE(p‖q) − H(p) in nats, for `p` and `q` as in `cross_entropy`.

    If `q` sums to Z, the result is at least −ln Z (eq. 7–10).
    """
    return float(rel_entr(*_pair(p, q)).sum())


def _pair(p: ArrayLike, q: ArrayLike) -> tuple[Floats, Floats]:
    truth = probabilities(p, "distribution p")
    return truth, require_shape(non_negative(q, "function q"), truth.shape, "function q")
