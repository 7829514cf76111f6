"""How many of a model's labels can be accepted, given a random sample of checked rows.

The rule is that of Candès, Ilyas & Zrnic's probably approximately correct labels, with the exact
distribution of a sample from a finite population in place of a binomial bound.

Walk down the rows in an order that was fixed before the sample, and stop at the (k + 1)-th wrong
label among the checked rows. People correct those, so more than E wrong labels are accepted only if
at most k of the first E + k + 1 wrong labels are in the sample. That chance is hypergeometric,
wherever the wrong labels lie, and k is the largest count that keeps it within `RISK`.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from lindley.core.arrays import Bools, Floats, Ints

RISK = 0.05


def errors_within(max_error: float, n_labels: int) -> int:
    """The most wrong labels that are at most that share. In floats, 0.29 · 100 is under 29."""
    return math.floor(Fraction(str(max_error)) * n_labels)


@dataclass(frozen=True)
class Bound:
    """At most `n_errors` wrong labels among `n_rows`, of which `n_checks` are checked."""

    n_rows: int
    n_errors: int
    n_checks: int

    @cached_property
    def tolerance(self) -> int:
        """The k of the rule; -1 if the sample is too small for even a flawless one to suffice."""
        return bisect_left(range(self.n_checks + 1), True, key=self._is_too_risky) - 1

    @property
    def fewest_checks(self) -> int:
        """The smallest sample with which any label can be accepted."""
        return bisect_left(
            range(self.n_rows + 1),
            True,
            key=lambda n_checks: not Bound(self.n_rows, self.n_errors, n_checks)._is_too_risky(0),
        )

    def n_accepted(self, failed: Bools | Floats) -> int:
        """The number of rows before the stop. `failed` marks failed checks, or gives chances."""
        return int(np.searchsorted(np.cumsum(failed), self.tolerance + 1))

    def _is_too_risky(self, tolerance: int) -> bool:
        if self.n_rows - self.n_checks <= self.n_errors:  # Every unchecked label may be wrong.
            return False
        n_wrong = min(self.n_errors + tolerance + 1, self.n_rows)
        # The hypergeometric is written out, since scipy.stats takes half a second to import.
        n_found = np.arange(tolerance + 1)
        log_ways = _log_choose(n_wrong, n_found)
        log_ways += _log_choose(self.n_rows - n_wrong, self.n_checks - n_found)
        chance = np.exp(log_ways - _log_choose(self.n_rows, self.n_checks)).sum()
        return bool(chance.round(9) > RISK)


def _log_choose(n: int, k: Ints | int) -> Floats:
    """Minus infinity unless 0 ≤ k ≤ n."""
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
