"""The file of checks, which `certify` and `estimate` both draw and both read."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify
from lindley.core.origins import Origin
from lindley.labelling._labels import origin_column
from lindley.labelling.certifying._predictions import Predicted
from lindley.labelling.certifying._sample import Sample
from lindley.store import with_checksum

_COLUMNS_LISTED = 6


def draw_checks(
    predicted: Predicted, open_rows: Ints, budget: int, seed: int, max_error: float | None
) -> tuple[Sample, pl.DataFrame]:
    """A random sample of `open_rows`, and its table for a person to fill in."""
    if not len(open_rows):
        raise InputError(f"People have labelled every row of {predicted.name}; none needs a check.")
    if budget > len(open_rows):
        notify(f"The budget is {budget:,}, but only {len(open_rows):,} rows are left to check.")
    sample = Sample.of(predicted, seed, min(budget, len(open_rows)), len(open_rows), max_error)
    rows = sample.rows(open_rows)
    described = predicted.described[rows]
    # The rows of an audit have labels already, which the checks confirm or correct.
    origin = Origin.REVIEW if predicted.is_audit else Origin.RANDOM
    return sample, described.select(
        pl.int_range(1, sample.size + 1).alias("rank"),
        "row",
        "id",
        pl.lit(None, pl.Float64).alias("score"),
        pl.lit(str(sample)).alias("sample"),
        *([] if predicted.digests is None else [predicted.digests.gather(rows)]),
        origin_column(np.full(sample.size, origin)),
        *described.drop("row", "id"),
        pl.lit(None, pl.String).alias("label"),
    )


def with_seal(table: pl.DataFrame) -> pl.DataFrame:
    """Checks or certified labels as they are saved, with a checksum in the column `seal`."""
    # People type into the last column of the checks.
    place = table.get_column_index("sample") if "sample" in table.columns else table.width
    return with_checksum(table.clone().insert_column(place, pl.lit(None, pl.String).alias("seal")))


def about_hidden(columns: Sequence[str]) -> list[str]:
    """A line that names the columns which the checks leave out, if there are any."""
    listed = ", ".join(columns[:_COLUMNS_LISTED]) + ", ..." * (len(columns) > _COLUMNS_LISTED)
    return [f"Left out, since they may give the answer away: {listed}."] if columns else []
