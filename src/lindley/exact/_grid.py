"""Entropies of a dense table, where a marginal is a plain sum over axes."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_letters

import numpy as np

from lindley.core.arrays import Floats
from lindley.exact._columns import Column
from lindley.exact._expression import Group, Measure
from lindley.exact._rule import mean_surprisal, require_possible


@dataclass(frozen=True, eq=False)
class Grid:
    """Unnormalised weights with an axis for each column."""

    columns: Mapping[str, Column]
    weights: Floats

    def entropy(self, measure: Measure) -> float:
        """The value of one entropy under the truth, in nats."""
        joint = self._marginal(self.weights, measure.terms)
        totals = self._where(measure.given, self._marginal(joint, measure.given))
        require_possible(measure.given, totals)
        masses = self._where(measure.terms, joint)
        return mean_surprisal(masses, masses, totals)

    def _marginal(self, weights: Floats, terms: Group) -> Floats:
        named = {term.name for term in terms}
        kept = [axis for axis, name in enumerate(self.columns) if name in named]
        shape = [size if axis in kept else 1 for axis, size in enumerate(weights.shape)]
        axes = ascii_letters[: weights.ndim]
        subscripts = f"{axes}->{''.join(axes[axis] for axis in kept)}"
        # einsum adds over scattered axes several times faster than sum does.
        return np.reshape(np.einsum(subscripts, weights), shape)

    def _where(self, terms: Group, weights: Floats) -> Floats:
        for name, outcome in terms:
            if outcome is not None:
                column = self.columns[name]
                chosen = np.arange(len(column.outcomes)) == column.find(outcome)
                weights = weights * chosen.reshape([-1 if n == name else 1 for n in self.columns])
        return weights
