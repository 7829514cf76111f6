"""The one rule behind every expression, whichever way a table is stored.

H[A, a | B, b] is the mean of −ln p(A, a | B, b) over the cells that have all the outcomes a and b
(Kirsch & Gal 2021, eq. 11–14). A belief replaces p inside the logarithm only (Definition 2.2).
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats
from lindley.exact._expression import Expression, Group, Measure


class UndefinedError(ArithmeticError):
    """An expression has no value on this table; the message gives the reason."""


def total_nats(
    expression: Expression, entropy: Callable[[Measure], float], nats_per_number: float = 1.0
) -> float:
    """The value of `expression`, from a function for single entropies, or an `UndefinedError`."""
    total = 0.0
    for weight, measure in expression.addends:
        if measure is None:
            total += weight * nats_per_number
        elif weight:
            total += weight * sum(sign * entropy(each) for sign, each in measure.entropies())
    if math.isnan(total):
        raise UndefinedError("it subtracts one infinite entropy from another")
    return total


def require_possible(given: Group, weights: Floats) -> None:
    """Raise `UndefinedError` unless something has weight under the outcomes in `given`."""
    if not weights.any():
        outcomes = ", ".join(str(term) for term in given if term.outcome is not None)
        raise UndefinedError(f"the condition {outcomes} has probability 0")


def mean_surprisal(weights: NDArray[Any], masses: NDArray[Any], totals: NDArray[Any]) -> float:
    """The weighted mean of −ln(masses / totals) over cells; `totals` may be broadcast."""
    if not (weight := weights.sum()):
        return math.inf
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = masses / totals
        if not weights.min():
            np.copyto(ratios, 1.0, where=weights == 0)
        return 0.0 - float(np.vdot(weights, np.log(ratios, out=ratios)) / weight)
