"""Stirling's bound for binomial coefficients (Kirsch & Gal 2021, eq. 27–36)."""

import math
from numbers import Integral
from typing import NamedTuple

from scipy.special import betaln, xlog1py, xlogy

from lindley.core.errors import InputError


class StirlingBound(NamedTuple):
    """For N independent bits B with the sum r, in nats: `bound = log_binomial + error`.

    Attributes:
        log_binomial: H[B | r] = ln C(N, r).
        bound: H[B, r] = −r ln ρ − (N − r) ln(1 − ρ).
        error: H[r], the information content of r under Binomial(N, ρ).
    """

    log_binomial: float
    bound: float
    error: float


def stirling_bound(n: int, r: int, rate: float | None = None) -> StirlingBound:
    """Bound ln C(n, r) by the code length of `n` bits at `rate`; by default r/n, the tightest."""
    from scipy.stats import binom  # slow to import

    if not (isinstance(n, Integral) and isinstance(r, Integral) and 0 <= r <= n and 0 < n < 2**53):
        raise InputError(
            f"Got n = {n} and r = {r}; give whole numbers with 0 ≤ r ≤ n and 0 < n < 2⁵³."
        )
    rate = r / n if rate is None else rate
    if not 0 <= rate <= 1:
        raise InputError(f"The rate is {rate}; give a probability from 0 to 1.")
    log_binomial = -math.log1p(n) - float(betaln(n - r + 1, r + 1)) if 0 < r < n else 0.0
    bound = 0.0 - float(xlogy(r, rate) + xlog1py(n - r, -rate))
    # For large n the difference of the two loses its digits, so it serves only on underflow.
    chance = float(binom.pmf(r, n, rate))
    error = 0.0 - math.log(chance) if chance > 1e-300 else bound - log_binomial
    return StirlingBound(log_binomial, bound, error)
