"""How a loss goes on falling with more labels: a posterior over power laws.

    loss(n) = floor + (blind - floor) * (1 + n / delay) ** -exponent

Here `blind` is the loss of a learner that sees no inputs. Under the prior, the floor is uniform
below the present loss, and the exponent is log-normal. Passing through the present loss then fixes
the delay, and the earlier points of the curve weigh the draws.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lindley.core.arrays import Floats, Ints

_EXPONENT, _EXPONENT_DEVIATION = 0.5, 0.4
# No real curve is of this family: a point misses it by about this share of its loss.
_MISFIT = 0.15
_DEGREES_OF_FREEDOM = 4
_PROPOSALS = 20_000


@dataclass(frozen=True, eq=False)
class Decay:
    """Draws of the curve.

    Attributes:
        floor: `[draw]`, as a share of the present loss.
        pace: `[draw]`, the present number of labels divided by the delay.
        exponent: `[draw]`.
    """

    floor: Floats
    pace: Floats
    exponent: Floats

    def __call__(self, growth: Floats) -> Floats:
        """The share of the present loss that is left with `growth` times the labels.

        `growth` is `[size]` or `[draw, size]`, and the result `[draw, size]`.
        """
        floor, pace, exponent = self.floor[:, None], self.pace[:, None], self.exponent[:, None]
        return np.asarray(floor + (1 - floor) * ((1 + pace * growth) / (1 + pace)) ** -exponent)

    @classmethod
    def of_undiscovered(
        cls, n_once: int, n_twice: int, n_draws: int, rng: np.random.Generator
    ) -> Self:
        """How the share of undiscovered classes falls, if so many were seen once and twice.

        Those counts give its slope now (Good & Toulmin 1956). It then falls anywhere between a
        power law, as where the classes have a long tail, and an exponential, as with equal ones.
        """
        slope = 2 * rng.gamma(n_twice + 0.5, size=n_draws) / rng.gamma(n_once + 0.5, size=n_draws)
        tail = rng.random(n_draws)
        return cls(np.zeros(n_draws), tail / (1 - tail), slope / tail)

    @classmethod
    def given(
        cls,
        sizes: Ints,
        losses: Floats,
        deviations: Floats,
        *,
        blind: float,
        chance_informative: float,
        n_draws: int,
        rng: np.random.Generator,
    ) -> Self:
        """The posterior after a curve.

        Args:
            sizes: The rising numbers of labels, of which the last is the present one.
            losses: The positive loss at each.
            deviations: Their standard errors.
            blind: The loss of a learner that sees no inputs.
            chance_informative: The chance that the inputs say anything. If not, the curve is flat.
            n_draws: How many draws to keep.
            rng: Their source.
        """
        now = losses[-1]
        losses, deviations = losses / now, deviations / now
        floor = rng.random(_PROPOSALS)
        exponent = rng.lognormal(np.log(_EXPONENT), _EXPONENT_DEVIATION, _PROPOSALS)
        gained = np.maximum(rng.normal(blind / now - 1, deviations[-1], _PROPOSALS), 0)
        proposed = cls(floor, (1 + gained / (1 - floor)) ** (1 / exponent) - 1, exponent)
        misses = (proposed(sizes[:-1] / sizes[-1]) - losses[:-1]) ** 2
        misses /= deviations[:-1] ** 2 + (_MISFIT * losses[:-1]) ** 2
        student = (1 + misses / _DEGREES_OF_FREEDOM) ** -((_DEGREES_OF_FREEDOM + 1) / 2)
        weights = student.prod(axis=1)
        kept = rng.choice(_PROPOSALS, n_draws, p=weights / weights.sum())
        is_informative = rng.random(n_draws) < chance_informative
        return cls(floor[kept], proposed.pace[kept] * is_informative, exponent[kept])
