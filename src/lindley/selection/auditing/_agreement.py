"""How far annotators agree."""

import numpy as np

from lindley.core.arrays import Floats
from lindley.core.votes import Votes


def agreement(votes: Votes) -> Floats:
    """`[vote]`, the share of the example's other votes that are equal; NaN if it has no others."""
    others = votes.turnout() - 1
    return np.where(others > 0, (votes.support() - 1) / others.clip(min=1), np.nan)


def krippendorff_alpha(votes: Votes, values: Floats | None = None) -> float | None:
    """Agreement beyond chance: 1 if it is perfect, 0 for random votes; None if it has no meaning.

    With the `values` that the labels stand for, a disagreement counts by its square.
    """
    turnout = votes.turnout()
    paired = turnout > 1
    if len(np.unique(labels := votes.labels[paired])) < 2:
        return None
    if values is None:
        counts, n = np.bincount(labels), len(labels)
        observed = 1 - agreement(votes)[paired].mean()
        return float(1 - observed / (1 - counts @ (counts - 1) / n / (n - 1)))
    numbers, m = values[labels], turnout[paired]
    means = np.bincount(votes.examples[paired], numbers)[votes.examples[paired]] / m
    return float(1 - np.mean((numbers - means) ** 2 * m / (m - 1)) / numbers.var(ddof=1))
