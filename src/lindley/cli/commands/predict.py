"""`lindley predict`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lindley.cli import _options as options
from lindley.cli._data_options import with_options_for_new_rows
from lindley.cli._display import show_line, show_table

_CLASSES_SHOWN = 10


@with_options_for_new_rows
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that fit wrote.")],
    data: options.Data,
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The file for the predictions.")],
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column for each class.")
    ] = False,
    device: options.Device = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    **data_options: Any,
) -> None:
    """Predict the label of every row with a saved model.

    DATA is read as the training data were. Columns are matched by name.

    Example: lindley predict tickets.lindley new.csv --out predictions.csv
    """
    import polars as pl

    import lindley

    table = lindley.predict(
        model,
        data,
        probabilities=probabilities,
        out=out,
        device=device,
        jobs=jobs,
        scheduler=scheduler,
        force=force,
        **data_options,
    )
    if "confidence" not in table.columns:
        least, most, width = table.select(
            pl.min("predicted"),
            most=pl.max("predicted"),
            width=(pl.col("high") - pl.col("low")).median(),
        ).row(0)
        show_line(
            f"The values run from {least:.4g} to {most:.4g}, "
            f"and the median 95% interval is {width:.4g} wide."
        )
        show_line(f"The {len(table):,} predictions are in {out}")
        return
    by_class = table.group_by("predicted").agg(pl.len(), pl.mean("confidence"))
    commonest = by_class.sort(-pl.col("len").cast(pl.Int64), "predicted").head(_CLASSES_SHOWN)
    rows = [(name, f"{count:,}", f"{mean:.1%}") for name, count, mean in commonest.rows()]
    show_table(("predicted", "rows", "mean confidence"), rows, align="l")
    if more := len(by_class) - len(rows):
        show_line(f"... and {more:,} more classes")
    show_line(f"\nThe {len(table):,} predictions are in {out}")
