"""What `certify` and `estimate` share: the draw of their checks, and the form of their results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify
from lindley.core.origins import Origin
from lindley.labelling._labels import origin_column
from lindley.labelling.certifying._predictions import Predicted
from lindley.labelling.certifying._sample import Sample

_COLUMNS_LISTED = 6


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """The result of either step of either command."""

    table: pl.DataFrame
    summary: Mapping[str, Any]
    warnings: Sequence[str] = ()

    def _about_draw(self, outlook: Sequence[str]) -> list[str]:
        facts, hidden = self.summary, self.summary["hidden"]
        names = ", ".join(hidden[:_COLUMNS_LISTED]) + ", ..." * (len(hidden) > _COLUMNS_LISTED)
        return [
            f"Drew {facts['n_checks']:,} of the {facts['n_candidates']:,} unlabelled rows of "
            f"{facts['predictions']} at random, for a person to check.",
            *outlook,
            *[f"Left out, since they may give the answer away: {names}."] * bool(hidden),
        ]


def draw_checks(
    predicted: Predicted, open_rows: Ints, budget: int, seed: int, max_error: float | None
) -> tuple[Sample, Step]:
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
    table = described.select(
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
    summary = {
        "predictions": predicted.name,
        "seed": sample.seed,
        "n_rows": len(predicted),
        "n_candidates": sample.n_open,
        "n_checks": sample.size,
        "hidden": list(predicted.hidden),
    }
    return sample, Step(table, summary)
