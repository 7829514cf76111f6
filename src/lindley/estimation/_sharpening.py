"""Temperature scaling, which changes a belief's confidence and none of its guesses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import log_softmax

from lindley.core.arrays import Floats
from lindley.core.protocols import Affine, Belief
from lindley.core.values import plain

_LOG_EXPONENT_BOUNDS = (-3.0, 3.0)


@plain("estimation.sharpened")
@dataclass(frozen=True, eq=False)
class Sharpened:
    """A `belief` whose probabilities are raised to a `power`, which is 1 / temperature."""

    belief: Belief
    power: float

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, label]`."""
        return sharpened(self.belief.log_predictive(inputs), self.power)

    def coefficients(self) -> tuple[Floats, Floats] | None:
        """The logits' weights and bias, if those of `belief` are affine in the input."""
        found = self.belief.coefficients() if isinstance(self.belief, Affine) else None
        return None if found is None else (self.power * found[0], self.power * found[1])


def sharpened(log_predictive: Floats, exponent: float) -> Floats:
    """Log-probabilities, `[row, label]`, of the same probabilities raised to `exponent`."""
    return np.asarray(log_softmax(exponent * np.asarray(log_predictive, np.float64), axis=1))


def exponent_for(log_predictive: Floats, confidence: float) -> float:
    """The exponent with which the rows' mean confidence comes nearest to `confidence`."""

    def excess(log_exponent: float) -> float:
        top = sharpened(log_predictive, np.exp(log_exponent)).max(axis=1)
        return float(np.exp(top).mean() - confidence)

    least, most = _LOG_EXPONENT_BOUNDS
    if excess(least) >= 0 or excess(most) <= 0:
        return float(np.exp(least if excess(0) >= 0 else most))
    return float(np.exp(brentq(excess, least, most, xtol=1e-4)))
