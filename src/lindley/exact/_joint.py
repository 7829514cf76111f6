"""A joint distribution over named discrete variables, stored as weighted rows."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from lindley.core.arrays import Floats
from lindley.core.errors import InputError, notify, unknown_name
from lindley.exact._columns import Column
from lindley.exact._expression import Expression
from lindley.exact._grid import Grid
from lindley.exact._parser import parse
from lindley.exact._quantity import Quantity
from lindley.exact._rows import Rows
from lindley.exact._rule import UndefinedError, total_nats
from lindley.exact._weights import non_negative, require_shape

_MAX_DENSE_CELLS = 50_000_000
_WORTH_MERGING = 8


class Joint:
    """A joint distribution. Make one with a `from_` method; weights are divided by their sum.

    Memory grows with what is given, never with the product of the alphabets. Outcomes are kept
    as text: `Y(1)` and `Y("1")` are the same.
    """

    def __init__(self, columns: Mapping[str, Column], weights: Floats) -> None:
        if not isinstance(weights, np.ndarray):
            raise InputError("Make a Joint with one of its `from_` methods, such as `from_array`.")
        if not weights.any():
            raise InputError("Every weight is 0; give at least one row a positive weight.")
        self._columns = dict(columns)
        self._weights = _rescaled(weights)
        self._grid: Grid | None = None

    @classmethod
    def from_array(
        cls, table: ArrayLike, names: Sequence[str] | Mapping[str, Sequence[object]]
    ) -> Self:
        """From probabilities or counts with an axis for each variable.

        Args:
            table: Any number of axes.
            names: A name for each axis, whose outcomes are then 0, 1, ...; or a mapping from
                each name to its outcomes.
        """
        counts = non_negative(table, "table")
        axes = _names(names, counts.ndim, "axes")
        _require_rows(counts.ndim)
        cells = np.nonzero(counts)
        columns = {}
        for name, size, codes in zip(axes, counts.shape, cells, strict=True):
            given = names[name] if isinstance(names, Mapping) else range(size)
            outcomes = tuple(map(str, given))
            if len(outcomes) != size or len(set(outcomes)) != size:
                raise InputError(f"{name!r} needs {size} different outcomes, not {list(given)}.")
            columns[name] = Column(outcomes, codes)
        joint = cls(columns, counts[cells])
        joint._grid = Grid(columns, _rescaled(counts))
        return joint

    @classmethod
    def from_mapping(cls, weights: Mapping[Any, float], names: Sequence[str]) -> Self:
        """From the probability or count of each tuple of outcomes: `{("wet", "grey"): 0.3}`."""
        rows = [key if isinstance(key, tuple) else (key,) for key in weights]
        return cls.from_samples(rows, names, list(weights.values()))

    @classmethod
    def from_samples(
        cls, samples: Iterable[Sequence[object]], names: Sequence[str], weights: Any = None
    ) -> Self:
        """From rows of outcomes, `[sample, variable]`, each with a weight or counted once."""
        rows = samples if isinstance(samples, np.ndarray) else np.array([*samples], dtype=object)
        _require_rows(len(rows))
        if rows.ndim != 2:
            raise InputError("Each sample must be a row with one outcome for each variable.")
        columns = dict(zip(_names(names, rows.shape[1], "columns"), rows.T, strict=True))
        return cls._from_columns(columns, weights)

    @classmethod
    def from_frame(cls, frame: Any, weight: str | None = None) -> Self:
        """From a polars or pandas frame, or a mapping of columns; `weight` names one of them."""
        frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
        keys = list(frame if isinstance(frame, Mapping) else frame.columns)
        names = _names([str(key) for key in keys], len(keys), "columns")
        columns = {name: frame[key] for name, key in zip(names, keys, strict=True)}
        if weight is not None and weight not in columns:
            raise unknown_name("column", weight, columns)
        return cls._from_columns(columns, None if weight is None else columns.pop(weight))

    @classmethod
    def _from_columns(cls, values: Mapping[str, Any], weights: Any) -> Self:
        if not all(isinstance(column, Sized) for column in values.values()):
            raise InputError(
                "Each column must be a sequence of outcomes. For a mapping of outcomes to "
                "weights, use `Joint.from_mapping`."
            )
        lengths = {name: len(column) for name, column in values.items()}
        if len(set(lengths.values())) > 1:
            raise InputError(f"The columns must be equally long, but have the lengths {lengths}.")
        n_rows = max(lengths.values(), default=0)
        _require_rows(n_rows)
        weights = np.ones(n_rows) if weights is None else non_negative(weights, "weights")
        columns = {name: Column.of(name, column) for name, column in values.items()}
        return cls(columns, require_shape(weights, (n_rows,), "weights"))

    @property
    def variables(self) -> tuple["Variable", ...]:
        """Every variable, in order: `X, Y, Z = table.variables`."""
        return tuple(self[name] for name in self._columns)

    def __getitem__(self, name: str) -> "Variable":
        return Variable(self, name, self._column(name).outcomes)

    __iter__ = None  # Without this, iterating would ask for table[0], table[1] and so on.

    def evaluate(self, expression: str | Expression, belief: "Joint | None" = None) -> Quantity:
        """The value of text such as `"H[X] - H_q[X | Y=1]"`, where q is the table `belief`."""
        parsed = expression if isinstance(expression, Expression) else parse(expression)
        if len(parsed.measures) < len(parsed.addends):
            raise InputError(f"{parsed} holds a bare number, which has no unit; leave it out.")
        rows = Rows({name: self._column(name) for name in parsed.names}, self._weights)
        believed = [term.name for each in parsed.measures if each.believed for term in each.terms]
        if believed:
            if not isinstance(belief, Joint):
                raise InputError(
                    f"{parsed} needs a belief q. Give a second table with --belief, or a `Joint` "
                    "as `belief=`."
                )
            columns = {name: belief._column(name, "variable of the belief") for name in believed}
            rows = rows.believing(Rows(columns, belief._weights))
        rows.require_outcomes(parsed)
        if self._grid is not None and not believed:
            entropy = self._grid.entropy
        else:
            entropy = (rows.merged() if parsed.n_entropies >= _WORTH_MERGING else rows).entropy
        try:
            nats = total_nats(parsed, entropy)
        except UndefinedError as reason:
            notify(f"{parsed} is undefined: {reason}.")
            nats = math.nan
        return Quantity(parsed, nats)

    def to_array(self, *names: str) -> Floats:
        """The marginal probabilities of `names`, an axis each, in the order of their `outcomes`."""
        columns = [self._column(name) for name in names or self._columns]
        shape = tuple(len(column.outcomes) for column in columns)
        if math.prod(shape) > _MAX_DENSE_CELLS:
            raise InputError(f"That array would have {math.prod(shape):,} cells; name fewer axes.")
        cells = np.ravel_multi_index([column.codes for column in columns], shape)
        masses = np.bincount(cells, self._weights, math.prod(shape))
        dense: Floats = masses.reshape(shape) / self._weights.sum()
        return dense

    def __repr__(self) -> str:
        sizes = (f"{name!r}: {len(each.outcomes)}" for name, each in self._columns.items())
        return f"<Joint with outcomes {{{', '.join(sizes)}}}>"

    def _column(self, name: str, kind: str = "variable") -> Column:
        if name not in self._columns:
            raise unknown_name(kind, str(name), self._columns)
        return self._columns[name]


@dataclass(frozen=True)
class Variable:
    """A variable of a table. Call it to fix an outcome: `Y(1)` is the paper's `y`, or `Y=1`.

    Attributes:
        outcomes: The whole alphabet, with any outcomes of probability 0.
        outcome: The one that is fixed, or None for the free variable.
    """

    table: Joint = field(repr=False)
    name: str
    outcomes: tuple[str, ...] = field(repr=False)
    outcome: str | None = None

    def __call__(self, outcome: object) -> Self:
        return replace(self, outcome=str(outcome))


def _rescaled(weights: Floats) -> Floats:
    """Scaling by a power of two keeps sums of counts exact, and sums of huge weights finite."""
    scaled: Floats = np.ldexp(weights, -np.frexp(weights.max())[1], order="C")
    return scaled


def _names(names: Iterable[str], expected: int, of: str) -> list[str]:
    words = names.replace(",", " ").split() if isinstance(names, str) else []
    listed = words if len(words) == expected else list(names)  # "Rain Sky", or "XY"
    if len(listed) != expected or not all(isinstance(name, str) for name in listed):
        raise InputError(f"The table has {expected} {of}; give a name for each, not {listed}.")
    repeated = [name for name, count in Counter(listed).items() if count > 1]
    if repeated:
        raise InputError(f"The name {repeated[0]!r} is used twice; give each variable its own.")
    return listed


def _require_rows(n_rows: int) -> None:
    if not n_rows:
        raise InputError("The table is empty; give at least one variable and one row.")
