"""`lindley predict`."""

import shlex
from pathlib import Path
from typing import Any

import lindley
from lindley.cli._display import show_line, show_table
from lindley.cli._flags import command
from lindley.core.options import Option

_CLASSES_SHOWN = 10


@command(
    model=Option("A file that fit wrote.", "MODEL", Path),
    probabilities=Option("Add a column for each class.", type=bool),
    allow_shift=Option("Go on if most of a column is unlike what training saw.", type=bool),
    out=Option("The file for the predictions.", "FILE.csv", Path),
    test=None,
)
def predict(out: Path, **options: Any) -> None:
    """Predict the label of every row with a saved model.

    DATA is read as the training data were. Columns are matched by name.

    Example: lindley predict tickets.lindley new.csv --out predictions.csv
    """
    import polars as pl

    from lindley.models import novelty_sentence

    table = lindley.predict(out=out, **options)
    if len(novelty := table["novelty"].drop_nulls()):
        show_line(novelty_sentence(novelty.to_numpy()))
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
    show_line(
        f"\nThe {len(table):,} predictions are in {out}\n"
        "These counts are the model's, and can be far from the true shares. To measure those:\n"
        f"  lindley estimate {shlex.quote(str(out))} --budget 150 --out checks.csv"
    )
