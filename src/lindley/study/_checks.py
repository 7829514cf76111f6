"""The arguments and the files that `certify` and `estimate` have in common."""

from collections.abc import Sequence

import polars as pl

from lindley.core.errors import InputError
from lindley.core.files import StrPath
from lindley.labelling import PicksFile
from lindley.labelling.certifying import Answers
from lindley.selection import check_budget
from lindley.store import with_checksum


def require_step(budget: int | None, *, has_checks: bool) -> None:
    """Refuse a call that neither draws checks nor brings them."""
    if budget is not None:
        check_budget(budget)
    elif not has_checks:
        raise InputError(
            "Give --budget to draw the rows to check, and then --labels with those rows filled in."
        )


def write_rows(
    table: pl.DataFrame, answers: Answers, out: StrPath, inputs: Sequence[object], *, force: bool
) -> None:
    """Save checks or certified labels, with a checksum in the column `seal`."""
    # People type into the last column of the checks.
    place = table.get_column_index("sample") if "sample" in table.columns else table.width
    table = table.clone().insert_column(place, pl.lit(None, pl.String).alias("seal"))
    PicksFile(out, inputs, answers.labels.dataset, force).write(with_checksum(table))
