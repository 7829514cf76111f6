"""`lindley predict`."""

import shlex
from collections import Counter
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

    from lindley.core.tags import tags_in
    from lindley.datasets import are_tags
    from lindley.models import novelty_sentence

    table = lindley.predict(out=out, **options)
    if len(novelty := table["novelty"].drop_nulls()):
        fitted = lindley.load_model(options["model"]).summary
        show_line(novelty_sentence(novelty.to_numpy(), fitted["n_labels"] + fitted["n_unlabelled"]))
    if "confidence" not in table.columns:
        values, widths = table["predicted"].to_numpy(), (table["high"] - table["low"]).to_numpy()
        show_line(
            f"The values run from {values.min():.4g} to {values.max():.4g}, "
            f"and the median 95% interval is {np.median(widths):.4g} wide.\n"
            f"The {len(table):,} predictions are in {out}"
        )
        return
    if are_tags(table["predicted"]):
        counts = Counter(tag for each in table["predicted"] for tag in tags_in(each))
        headings, rows = ["tag", "rows"], [[tag, f"{n:,}"] for tag, n in counts.most_common()]
    else:
        found = table.group_by("predicted").agg(pl.len(), pl.mean("confidence"))
        found = found.sort("len", "predicted", descending=[True, False])
        headings = ["predicted", "rows", "mean confidence"]
        rows = [[name, f"{n:,}", f"{mean:.1%}"] for name, n, mean in found.rows()]
    show_table(headings, rows[:_LABELS_SHOWN], align="l")
    if len(rows) > _LABELS_SHOWN:
        show_line(f"... and {len(rows) - _LABELS_SHOWN:,} more")
    show_line(
        f"\nThe {len(table):,} predictions are in {out}\n"
        "These counts are the model's, and can be far from the true shares. To measure those:\n"
        f"  lindley estimate {shlex.quote(str(out))} --budget 150 --out checks.csv"
    )
