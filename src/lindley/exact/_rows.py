"""Entropies of a sparse table, stored as weighted rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError, unknown_name
from lindley.exact._columns import Column
from lindley.exact._expression import Expression, Group, Measure, Term
from lindley.exact._rule import UndefinedError, mean_surprisal, require_possible

_MAX_KEY = 2**62
_CELLS_A_ROW = 4


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of outcomes with their unnormalised weights under the truth and under a belief."""

    columns: Mapping[str, Column]
    truth: Floats
    belief: Floats | None = None

    def merged(self) -> Self:
        """The same weights, with rows that are equal in every column joined into one."""
        keys, _ = self._cells(map(Term, self.columns))
        _, first, cells = np.unique(keys, return_index=True, return_inverse=True)
        columns = {name: Column(c.outcomes, c.codes[first]) for name, c in self.columns.items()}
        belief = None if self.belief is None else np.bincount(cells, self.belief).astype(float)
        return type(self)(columns, np.bincount(cells, self.truth).astype(float), belief)

    def believing(self, belief: Self) -> Self:
        """These rows, then those of `belief`, so that one numbering of cells serves both."""
        n_true, n_believed = len(self.truth), len(belief.truth)
        columns = {
            name: column.stacked(belief.columns[name])
            if name in belief.columns
            else Column(column.outcomes, np.pad(column.codes, (0, n_believed)))
            for name, column in self.columns.items()
        }
        truth = np.pad(self.truth, (0, n_believed))
        return type(self)(columns, truth, np.pad(belief.truth, (n_true, 0)))

    def require_outcomes(self, expression: Expression) -> None:
        """Refuse an outcome outside its alphabet: it is likelier misspelt than impossible."""
        for name, outcome in (term for each in expression.measures for term in each.terms):
            column = self.columns[name]
            if outcome is not None and column.find(outcome) is None:
                unknown = unknown_name(f"{name} outcome", outcome, column.outcomes)
                raise InputError(f"{unknown} An impossible outcome needs a row of weight 0.")

    def entropy(self, measure: Measure) -> float:
        """The value of one entropy, in nats."""
        (subject,), given = measure.groups, measure.given
        in_condition = self._where(given, self.truth)
        require_possible(given, in_condition)
        conditions, n_conditions = self._cells(given)
        cells, n_cells = self._cells(subject, conditions, n_conditions)
        weights = masses = np.bincount(cells, self._where(subject, in_condition), n_cells)
        if measure.believed:
            assert self.belief is not None
            in_condition = self._where(given, self.belief)
            masses = np.bincount(cells, self._where(subject, in_condition), n_cells)

        possible = np.flatnonzero(weights)
        condition_of = np.empty(n_cells, dtype=np.int64)
        condition_of[cells] = conditions
        totals = np.bincount(conditions, in_condition, n_conditions)[condition_of[possible]]
        if not totals.all():
            raise UndefinedError(f"the belief gives probability 0 to a condition of {measure}")
        return mean_surprisal(weights[possible], masses[possible], totals)

    def _where(self, terms: Group, weights: Floats) -> Floats:
        for name, outcome in terms:
            if outcome is not None:
                column = self.columns[name]
                weights = weights * (column.codes == column.find(outcome))
        return weights

    def _cells(
        self, terms: Iterable[Term], keys: Ints | None = None, size: int = 1
    ) -> tuple[Ints, int]:
        """A key for each row from `keys` and its free variables, and a bound on the keys."""
        keys = np.zeros(len(self.truth), dtype=np.int64) if keys is None else keys
        for column in (self.columns[name] for name, outcome in terms if outcome is None):
            if size * len(column.outcomes) > _MAX_KEY:
                keys, size = _renumbered(keys)
            keys = keys * len(column.outcomes) + column.codes
            size *= len(column.outcomes)
        # Counting into a dense array beats sorting, as long as that array is not mostly empty.
        return _renumbered(keys) if size > _CELLS_A_ROW * len(keys) + 1000 else (keys, size)


def _renumbered(keys: Ints) -> tuple[Ints, int]:
    distinct, codes = np.unique(keys, return_inverse=True)
    return codes, len(distinct)
