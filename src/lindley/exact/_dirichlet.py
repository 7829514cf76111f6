"""The Dirichlet-categorical agent, in closed form."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, gammaln

from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.exact._agent import ExactAgent, require_sample_size
from lindley.exact._hypotheses import Hypotheses
from lindley.exact._weights import non_negative

_DEVIATIONS = 40


class Dirichlet(ExactAgent):
    """An independent Dirichlet prior on each row (Pimentel & Cotterell 2021, eq. 29–30).

    Args:
        concentration: Positive pseudo-counts, `[label]` or `[input, label]`; ones give add-one.
    """

    def __init__(self, concentration: ArrayLike) -> None:
        self.concentration = non_negative(concentration, "concentration")
        if self.concentration.ndim not in (1, 2) or not self.concentration.all():
            raise InputError(
                "The concentration needs a positive number for each [label] or [input, label], "
                f"such as np.ones(3), but is {concentration!r}."
            )
        self._totals: Floats = self.concentration.sum(axis=-1, keepdims=True)

    @property
    def predictive(self) -> Floats:
        """α / Σα, where α holds the counts so far."""
        return self.concentration / self._totals

    @property
    def surprise(self) -> Floats:
        """KL(posterior‖prior) after each cell: ln(Σα / α) + ψ(α + 1) − ψ(Σα + 1)."""
        nats: Floats = self.surprisal + digamma(self.concentration + 1) - digamma(self._totals + 1)
        return nats

    def after(self, counts: ArrayLike) -> Self:
        """The Dirichlet with `counts` added to its concentration."""
        return type(self)(self.concentration + self._counts(counts))

    def code_length(self, counts: ArrayLike) -> float:
        """The sum over rows of ln B(α) − ln B(α + counts), with B the beta function."""
        seen = self._counts(counts)
        by_input = _log_rising(self._totals, seen.sum(axis=-1, keepdims=True))
        return float(by_input.sum() - _log_rising(self.concentration, seen).sum())

    def closest(self, truth: ArrayLike) -> Floats:
        """The true likelihood, since the prior supports every likelihood."""
        return self._true_likelihood(truth)

    def mdl(self, truth: ArrayLike, n: int) -> float:
        """The mean code length; each of its terms depends on one count, which is binomial."""
        require_sample_size(n)
        chances = self._truth(truth)
        by_input = _mean_log_rising(self._totals, chances.sum(axis=-1), n)
        return by_input - _mean_log_rising(self.concentration, chances, n)

    def sample(self, n: int, rng: np.random.Generator, /) -> Hypotheses:
        """`n` likelihoods of equal weight."""
        rows = [rng.dirichlet(row, n) for row in np.atleast_2d(self.concentration)]
        return Hypotheses(np.stack(rows, axis=1).reshape(n, *self.concentration.shape))

    def __repr__(self) -> str:
        return f"Dirichlet({self.concentration!r})"


def _log_rising(start: ArrayLike, steps: ArrayLike) -> Floats:
    """The log of start × (start + 1) × ..., with `steps` factors."""
    product: Floats = gammaln(np.add(start, steps)) - gammaln(start)
    return product


def _mean_log_rising(starts: Floats, chances: Floats, n: int) -> float:
    """The sum over cells of the mean of `_log_rising`, for Binomial(n, chance) steps."""
    from scipy.stats import binom  # slow to import

    total = 0.0
    for start, chance in zip(starts.ravel(), np.minimum(chances, 1).ravel(), strict=True):
        # Counts any further from the mean have probabilities that round to nothing.
        reach = _DEVIATIONS * (np.sqrt(n * chance * (1 - chance)) + 1)
        counts = np.arange(int(max(0, n * chance - reach)), int(min(n, n * chance + reach)) + 1)
        total += float(binom.pmf(counts, n, chance) @ _log_rising(start, counts))
    return total
