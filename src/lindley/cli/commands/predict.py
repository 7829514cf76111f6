"""`lindley predict`."""

import shlex
from pathlib import Path
from typing import Any

import lindley
from lindley.cli._display import show_line, show_table
from lindley.cli._flags import command
from lindley.core.options import Option

_LABELS_SHOWN = 10


@command(
    model=Option("A file that fit wrote.", "MODEL", Path),
    probabilities=Option("Add a column for each class or tag.", type=bool),
    allow_shift=Option("Go on if most of a column is unlike what training saw.", type=bool),
    out=Option("The file for the predictions.", "FILE.csv", Path),
    test=None,
)
def predict(out: Path, **options: Any) -> None:
    """Predict the label of every row with a saved model.

    DATA is read as the training data were. Columns are matched by name.

    Example: lindley predict tickets.lindley new.csv --out predictions.csv
    """
    import numpy as np
    import polars as pl

    from lindley.models import novelty_sentence

    table = lindley.predict(out=out, **options)
    if len(novelty := table["novelty"].drop_nulls()):
        show_line(novelty_sentence(novelty.to_numpy()))
    if "confidence" not in table.columns:
        values, widths = table["predicted"].to_numpy(), (table["high"] - table["low"]).to_numpy()
        show_line(
            f"The values run from {values.min():.4g} to {values.max():.4g}, "
            f"and the median 95% interval is {np.median(widths):.4g} wide.\n"
            f"The {len(table):,} predictions are in {out}"
        )
        return
    by_label = table.group_by("predicted").agg(pl.len(), pl.mean("confidence"))
    commonest = by_label.sort("len", "predicted", descending=[True, False]).head(_LABELS_SHOWN)
    rows = [(name, f"{count:,}", f"{mean:.1%}") for name, count, mean in commonest.rows()]
    show_table(("predicted", "rows", "mean confidence"), rows, align="l")
    if more := len(by_label) - len(rows):
        show_line(f"... and {more:,} other labels")
    show_line(
        f"\nThe {len(table):,} predictions are in {out}\n"
        "These counts are the model's, and can be far from the true shares. To measure those:\n"
        f"  lindley estimate {shlex.quote(str(out))} --budget 150 --out checks.csv"
    )
