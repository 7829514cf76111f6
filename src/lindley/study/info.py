"""`lindley info`: the exact value of expressions on a table."""

import math
import os
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lindley.core.errors import InputError, muted_notices, notify
from lindley.core.options import documents_options
from lindley.core.tags import tag_list, tags_in
from lindley.core.units import Unit, per_nat
from lindley.datasets import as_numbers, as_text, find_column, read_frame
from lindley.exact import Joint, Quantity, parse

_WEIGHT_NAMES = {"count", "counts", "freq", "frequency", "p", "prob", "probability", "weight"}
_TOTAL = re.compile(r"(?i)total|^sum|^all$")
_TAGS = re.compile(r"""^\[(["'].*)?\]$""")
_MANY_ROWS = 50


@dataclass(frozen=True, repr=False, eq=False)
class Information(Mapping[str, float]):
    """A mapping from each expression, as it was given, to its value in `unit`; NaN if undefined."""

    unit: Unit
    quantities: Mapping[str, Quantity]

    def __getitem__(self, expression: str) -> float:
        return self.quantities[expression].nats * per_nat(self.unit)

    def __iter__(self) -> Iterator[str]:
        return iter(self.quantities)

    def __len__(self) -> int:
        return len(self.quantities)

    def __repr__(self) -> str:
        return "\n".join(quantity.text(self.unit) for quantity in self.quantities.values())

    def _repr_latex_(self) -> str:
        lines = r" \\ ".join(quantity.latex(self.unit) for quantity in self.quantities.values())
        return rf"$\begin{{array}}{{l}} {lines} \end{{array}}$"

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: values that are not finite are `inf`, `-inf` or `undefined`."""
        values = {
            text: value if math.isfinite(value) else str(value).replace("nan", "undefined")
            for text, value in self.items()
        }
        return {"unit": self.unit, "values": values}


@documents_options
def info(
    table: Any,
    *expressions: str,
    weight: str | None = None,
    belief: Any = None,
    names: Sequence[str] | Mapping[str, Sequence[object]] | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    unit: Unit = "bits",
) -> Information:
    """Evaluate expressions such as `"I[Rain; Sky=grey | Season]"` on a table.

    Args:
        table: A file, a data frame or a mapping of columns, with a sample in each row; an array
            of probabilities or counts, with an axis for each variable; or a `Joint`.
        expressions: Text in the notation of Kirsch & Gal 2021.
        weight: For a table of rows, the column that gives each one's count or probability.
        belief: The q of `H_q` and `I_q`: the name of a column of `table` that holds its
            weights, or a second table, which is read with the same `weight` and `names`.
        names: For an array, the name of each axis, or a mapping from each name to its outcomes.
    """
    per_nat(unit)
    if not expressions:
        raise InputError("There is nothing to evaluate; give an expression, such as 'I[X; Y]'.")
    parsed = dict(zip(expressions, [parse(text) for text in expressions], strict=True))
    variables = list(dict.fromkeys(name for each in parsed.values() for name in each.names))

    source = _read(table, weight, names, sheet)
    has_columns = isinstance(source, pl.DataFrame) or isinstance(table, Mapping)
    if weight is not None and belief is None and not has_columns:
        raise InputError("`weight` names a column, but an array or a Joint has none; leave it out.")
    truth = _joint(source, variables, weight, decimal)
    if isinstance(source, pl.DataFrame) and weight is None:
        _point_out_unused_weights(source, [*variables, belief])
        for expression in parsed.values():
            _point_out_sparse_samples(source, expression.names)

    under_belief = [m for each in parsed.values() for m in each.measures if m.believed]
    believed = None
    if under_belief and belief is not None:
        needed = list(dict.fromkeys(term.name for each in under_belief for term in each.terms))
        if isinstance(source, pl.DataFrame) and _is_column(belief, source.columns):
            believed = _joint(source, needed, belief, decimal)
        elif isinstance(table, Mapping) and _is_column(belief, table):
            believed = Joint.from_frame(table, belief)
        else:
            believed = _joint(_read(belief, weight, names), needed, weight, decimal)
    elif belief is not None:
        notify("No expression uses the belief; write H_q or I_q for that.")
    return Information(unit, {text: truth.evaluate(e, believed) for text, e in parsed.items()})


def _read(
    table: Any, weight: str | None, names: Any, sheet: str | None = None
) -> Joint | pl.DataFrame:
    if isinstance(table, Joint):
        return table
    if isinstance(table, Mapping):
        return Joint.from_frame(table, weight)
    if isinstance(table, str | os.PathLike | pl.LazyFrame) or hasattr(table, "columns"):
        return read_frame(table, sheet)
    if names is None:
        raise InputError(
            "An array is read as probabilities or counts, and needs `names` for its axes. "
            "For an array of samples, use `Joint.from_samples`."
        )
    joint = Joint.from_array(table, names)
    if np.shape(table)[1:] == (2,) and len(table) >= _MANY_ROWS:
        notify("The array was read as a table of counts. For samples, use `Joint.from_samples`.")
    return joint


def _is_column(belief: object, columns: Container[str]) -> bool:
    if not isinstance(belief, str):
        return False
    return belief in columns or not (Path(belief).suffix or Path(belief).exists())


def _joint(
    source: Joint | pl.DataFrame, variables: list[str], weight: str | None, decimal: str | None
) -> Joint:
    if isinstance(source, Joint):
        return source
    columns = _columns(source, variables)
    if weight is None:
        return Joint.from_frame(columns)
    weight = find_column(weight, source.columns)
    if weight in (find_column(name, source.columns) for name in variables):
        raise InputError(f"{weight!r} holds the weights, so it cannot be a variable too.")
    weights = _weights(source[weight], decimal)
    _point_out_total(columns, weights)
    return Joint.from_frame(columns.with_columns(weights), weight)


def _columns(frame: pl.DataFrame, variables: list[str]) -> pl.DataFrame:
    for name in variables:
        # Other names may differ in case from their column, but the paper's y is not its Y.
        if len(name) == 1 and name not in frame.columns and name.upper() in frame.columns:
            raise InputError(
                f"The table has no column {name!r}. Write {name.upper()} for the variable, or "
                f"{name.upper()}=OUTCOME for one of its outcomes."
            )
    found = {name: frame[find_column(name, frame.columns)] for name in variables}
    return pl.DataFrame({name: _outcomes(column) for name, column in found.items()})


def _outcomes(column: pl.Series) -> pl.Series:
    """The cells as text. Lists of words are sets of tags, which get one spelling each."""
    text = as_text(column, warn=True)
    cells = text.drop_nulls()
    if not (len(cells) and _TAGS.match(cells[0]) and cells.str.contains(_TAGS.pattern).all()):
        return text
    notify(f"{column.name!r} holds tags. Each whole set of them is one outcome, in any order.")
    return text.replace({cell: tag_list(tags_in(cell)) for cell in cells.unique()})


def _weights(column: pl.Series, decimal: str | None) -> pl.Series:
    weights = as_numbers(column.to_frame(), decimal)[:, 0]
    if len(negative := np.flatnonzero(weights < 0)):
        raise InputError(
            f"Row {negative[0]} (counting data rows from 0) of column {column.name!r} holds the "
            f"negative weight {weights[negative[0]]:g}. Give a count or a probability."
        )
    return pl.Series(column.name, weights)


def _point_out_total(outcomes: pl.DataFrame, weights: pl.Series) -> None:
    if len(weights) < 3 or not math.isclose(weights[-1], weights[:-1].sum(), rel_tol=1e-3):
        return
    # Half of the weight may well be on the last row, as in 1/4, 1/4, 1/2.
    if any(cell is None or _TOTAL.search(cell) for cell in outcomes.row(-1)):
        notify("The last row's weight is the sum of the others. If it is a total, remove it.")


def _point_out_unused_weights(frame: pl.DataFrame, used: list[object]) -> None:
    names = {name.casefold() for name in used if isinstance(name, str)}
    for name in frame.columns:
        if name.casefold() in _WEIGHT_NAMES - names:
            notify(f"Each row counts once. If {name!r} holds their weights, give --weight {name}.")


def _point_out_sparse_samples(frame: pl.DataFrame, variables: list[str]) -> None:
    if len(frame) < _MANY_ROWS:
        return
    with muted_notices():  # They were given when the table was made.
        samples = _columns(frame, variables)
    alone = int(samples.hash_rows().is_unique().sum())
    if 2 * alone > len(samples):
        notify(
            f"{alone:,} of {len(samples):,} rows share their outcomes with no other row. The "
            "value is exact for this table, but a poor estimate for its source."
        )
