"""Picks, and what all scores share: budgets, ties, rounding noise and saturation."""

from typing import NamedTuple

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.entropy import entropy
from lindley.core.errors import InputError, notify

_DECIMALS = 12
_SATURATED = 0.1


class Picks(NamedTuple):
    """Chosen examples, best first.

    Attributes:
        rows: Their positions among all the examples given.
        scores: In nats; for a batch method, what each pick adds. NaN where there is no score.
    """

    rows: Ints
    scores: Floats


def check_budget(budget: int) -> None:
    """Refuse a number of picks that is no count."""
    if not isinstance(budget, int | np.integer) or budget < 1:
        raise InputError(f"The budget is {budget!r}; give a whole number from 1 up.")


def within_pool(budget: int | None, available: int) -> int:
    """How many picks to make: `budget`, or all that are `available` if it is None or too high."""
    if budget is None:
        return available
    check_budget(budget)
    if budget > available:
        notify(f"The budget is {budget}, but only {available} examples are left to pick.")
    return min(budget, available)


def denoised(nats: Floats) -> Floats:
    """`nats` without their last digits, so that rounding breaks no tie and 0 is exactly 0."""
    return np.round(nats, _DECIMALS) + 0.0


def best_first(scores: Floats, rng: np.random.Generator) -> Ints:
    """Positions by falling score, NaN last. Ties fall at random, as files are often sorted."""
    shuffled = rng.permutation(len(scores))
    return shuffled[np.argsort(-scores[shuffled], kind="stable")]


def notice_saturation(remaining: Floats | float, weights: Floats) -> None:
    """Warn if labels leave the draws with under a tenth of the entropy of their `weights`."""
    if np.any(remaining < _SATURATED * entropy(weights) - 10.0**-_DECIMALS):
        notify(
            f"Scores saturate at ln K, the most that K = {len(weights)} draws can show, so their "
            "further differences mean little. Use more draws or a smaller batch."
        )


def notice_agreement(scores: Floats) -> None:
    """Warn if no score shows any disagreement."""
    if not np.any(np.abs(scores) > 0):
        notify("The draws carry no disagreement, so every score is 0.")
