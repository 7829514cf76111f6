"""A search of small random tables for one that breaks a claim."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.units import Unit, per_nat
from lindley.exact._columns import Column
from lindley.exact._expression import Term
from lindley.exact._joint import Joint
from lindley.exact._parser import Comparison, parse_claim
from lindley.exact._rows import Rows
from lindley.exact._rule import UndefinedError, total_nats

_MAX_VARIABLES = 12
_SPARE_OUTCOMES = 6
_MAX_ENTROPIES_IN_ALL = 200_000
_TOLERANCE = 1e-11
_LOWER_CASE_OUTCOME = re.compile(r"[a-z][0-9_']*")


@dataclass(frozen=True)
class CounterExample:
    """A table on which a claim is false.

    Attributes:
        comparison: The part of the claim that fails, with its outcomes spelt out.
        left: The value of its left side, in the search's unit.
        right: The value of its right side.
        names: The variables.
        counts: The count of each tuple of outcomes; any other tuple is impossible.
        belief_counts: The same for q, if the claim has one.
    """

    comparison: Comparison
    left: float
    right: float
    names: tuple[str, ...]
    counts: Mapping[tuple[str, ...], int]
    belief_counts: Mapping[tuple[str, ...], int] | None

    @property
    def table(self) -> Joint:
        """The table, to ask further questions of."""
        return Joint.from_mapping(self.counts, self.names)


def search(
    claim: str, tables: int, rng: np.random.Generator, unit: Unit = "bits"
) -> tuple[CounterExample | None, int]:
    """Try `claim` on up to `tables` random tables, or fewer if it is very long.

    As in the paper, a small letter such as `y` or `y1` is an outcome of `Y` or `Y1`. Bare numbers
    are in `unit`. A table counts only if both sides are finite on it.

    Returns:
        A counter-example, made as small as possible, or None; and how many tables counted.
    """
    trial = _Trial(_spelt_out(parse_claim(claim)), per_nat(unit))
    tables = min(tables, _MAX_ENTROPIES_IN_ALL // trial.n_entropies)
    compared = 0
    for attempt in range(tables):
        rows = trial.random_rows(rng, progress=attempt / tables)
        values = trial.values(rows)
        compared += bool(values)
        if _broken(values):
            return trial.counter_example(trial.simplified(rows)), compared
    if not compared:
        raise InputError(
            f"The claim was infinite or undefined on all {tables:,} tables tried. Look for an "
            "impossible event in it, such as two outcomes of one variable."
        )
    return None, compared


def _spelt_out(comparisons: list[Comparison]) -> list[Comparison]:
    variables = {term.name for term in _terms(comparisons) if term.outcome is not None}
    taken = set(_terms(comparisons))

    def spell(term: Term) -> Term:
        if term.name in variables or not _LOWER_CASE_OUTCOME.fullmatch(term.name):
            return term
        outcomes = (Term(term.name.upper(), str(number)) for number in count())
        return next(outcome for outcome in outcomes if outcome not in taken)

    return [Comparison(a.with_terms(spell), how, b.with_terms(spell)) for a, how, b in comparisons]


def _terms(comparisons: list[Comparison]) -> Iterator[Term]:
    for left, _, right in comparisons:
        for measure in left.measures + right.measures:
            yield from measure.terms


def _broken(values: Mapping[Comparison, tuple[float, float]]) -> Comparison | None:
    for comparison, (left, right) in values.items():
        scale = max(abs(weight) for weight, _ in comparison.left.addends + comparison.right.addends)
        equal = abs(left - right) <= _TOLERANCE * scale
        found = "=" if equal else "<" if left < right else ">"
        if found not in comparison.relation:
            return comparison
    return None


class _Trial:
    """A claim, with the alphabets that its tables are drawn from."""

    def __init__(self, comparisons: list[Comparison], per_nat: float) -> None:
        self.comparisons, self.per_nat = comparisons, per_nat
        sides = [side for left, _, right in comparisons for side in (left, right)]
        self.n_entropies = sum(side.n_entropies for side in sides)
        self.believed = any(measure.believed for side in sides for measure in side.measures)
        named: dict[str, list[str]] = {}
        for name, outcome in dict.fromkeys(_terms(comparisons)):
            named.setdefault(name, []).extend([] if outcome is None else [outcome])
        if not 1 <= len(named) <= _MAX_VARIABLES:
            raise InputError(
                f"The claim has {len(named)} variables; it needs from 1 to {_MAX_VARIABLES}."
            )
        self.least_sizes = np.array([max(2, len(each) + 1) for each in named.values()])
        self.alphabets = {}
        for name, outcomes in named.items():
            others = (str(number) for number in count() if str(number) not in outcomes)
            self.alphabets[name] = (*outcomes, *islice(others, 2 + _SPARE_OUTCOMES))

    def random_rows(self, rng: np.random.Generator, progress: float) -> Rows:
        """A sparse, lopsided table, as those break most claims. Early ones are tiny, to read."""
        spare = min(rng.choice([0, 0, 1, 2, _SPARE_OUTCOMES]), int(20 * progress))
        sizes = self.least_sizes + rng.integers(spare + 1, size=len(self.least_sizes))
        n_rows = rng.integers(2, rng.choice([6, 10, 10 + int(60 * progress)]))
        codes = np.unique(rng.integers(sizes, size=(n_rows, len(sizes))), axis=0)
        largest = rng.choice([2, 5, 5 + int(100 * progress)])
        truth, belief = np.floor(largest ** rng.random((2, len(codes))))
        return self._rows(codes, truth, belief)

    def values(self, rows: Rows) -> dict[Comparison, tuple[float, float]]:
        """Both sides, in nats, of each comparison where they are finite."""
        values = {}
        for comparison in self.comparisons:
            try:
                left = total_nats(comparison.left, rows.entropy, 1 / self.per_nat)
                right = total_nats(comparison.right, rows.entropy, 1 / self.per_nat)
            except UndefinedError:
                continue
            if np.isfinite([left, right]).all():
                values[comparison] = left, right
        return values

    def simplified(self, rows: Rows) -> Rows:
        """Drop rows and lower counts for as long as the claim stays broken."""
        while simpler := next(
            (each for each in self._simpler(rows) if _broken(self.values(each))), None
        ):
            rows = simpler
        return rows

    def counter_example(self, rows: Rows) -> CounterExample:
        """The record of rows that break the claim."""
        values = self.values(rows)
        comparison = _broken(values)
        assert comparison is not None
        assert rows.belief is not None
        outcomes = ([c.outcomes[code] for code in c.codes] for c in rows.columns.values())
        cells = list(zip(*outcomes, strict=True))
        truth, belief = (
            dict(sorted(zip(cells, map(int, each), strict=True)))
            for each in (rows.truth, rows.belief)
        )
        left, right = (value * self.per_nat for value in values[comparison])
        names = tuple(self.alphabets)
        return CounterExample(
            comparison, left, right, names, truth, belief if self.believed else None
        )

    def _simpler(self, rows: Rows) -> Iterator[Rows]:
        codes = np.column_stack([column.codes for column in rows.columns.values()])
        counts = np.array([rows.truth, rows.belief])
        for row in range(len(codes) if len(codes) > 1 else 0):
            yield self._rows(np.delete(codes, row, axis=0), *np.delete(counts, row, axis=1))
        for place in map(tuple, np.argwhere(counts > 1)):
            halved = counts.copy()
            halved[place] //= 2
            yield self._rows(codes, *halved)

    def _rows(self, codes: Ints, truth: Floats, belief: Floats) -> Rows:
        columns = map(Column, self.alphabets.values(), codes.T)
        return Rows(dict(zip(self.alphabets, columns, strict=True)), truth, belief)
