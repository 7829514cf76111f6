"""Temperature scaling, which changes a belief's confidence and none of its guesses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, xlog1py, xlogy

from lindley.core.arrays import Floats
from lindley.core.protocols import Affine, Belief
from lindley.core.values import plain

_LOG_POWER_BOUNDS = (-2.0, 3.0)
_SUREST = 1 - 1e-9


@plain("estimation.sharpened")
@dataclass(frozen=True, eq=False)
class Sharpened:
    """A `belief` whose probabilities are raised to a `power`, and sum to 1 again."""

    belief: Belief
    power: float

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, label]`."""
        return sharpened(self.belief.log_predictive(inputs), self.power)

    def coefficients(self) -> tuple[Floats, Floats] | None:
        """The logits' weights and bias, if those of `belief` are affine in the input."""
        found = self.belief.coefficients() if isinstance(self.belief, Affine) else None
        return None if found is None else (self.power * found[0], self.power * found[1])


def sharpened(log_predictive: Floats, power: float) -> Floats:
    """Log-probabilities, `[row, label]`, of the same probabilities raised to `power`."""
    return np.asarray(log_softmax(power * np.asarray(log_predictive, np.float64), axis=1))


def fit_power(log_predictive: Floats, right: Floats, deviation: float) -> float:
    """The most probable power, if each guess is `right` as often as its confidence says.

    The prior of its logarithm is normal about 0, with that `deviation`.
    """

    def loss(log_power: float) -> float:
        top = sharpened(log_predictive, np.exp(log_power)).max(axis=1)
        confidence = np.exp(top).clip(max=_SUREST)
        fit = xlogy(right, confidence) + xlog1py(1 - right, -confidence)
        return float((log_power / deviation) ** 2 / 2 - fit.sum())

    if not len(right) or not deviation:
        return 1.0
    return float(np.exp(minimize_scalar(loss, bounds=_LOG_POWER_BOUNDS, options={"xatol": 1e-3}).x))
