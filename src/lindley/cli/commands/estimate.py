"""`lindley estimate`."""

from pathlib import Path
from typing import Any

import lindley
from lindley.cli._checks import CHECK_OPTIONS, show_next_step
from lindley.cli._display import show_line
from lindley.cli._flags import command
from lindley.core.options import Option


@command(
    predictions=Option(
        "A table with predicted, and perhaps confidence, from any model; or an audit.",
        "PREDICTIONS",
        Path,
    ),
    random=Option(
        "The labels are a random sample of your own, which the model has not learnt from.",
        type=bool,
    ),
    by=Option("Also give the figures for each value of this column.", "COLUMN"),
    out=Option("The file for the checks, or for the estimates.", "FILE.csv", Path),
    **CHECK_OPTIONS,
)
def estimate(out: Path, labels: list[Path], budget: int | None, **options: Any) -> None:
    """Measure each class's share, and how good a model is, from a few random checks.

    Run it twice: with --budget, to draw the rows that a person must check, and then with the
    filled-in checks as --labels. The intervals hold whether or not the model is any good.

    Example: lindley estimate predictions.csv --budget 150 --out checks.csv
    """
    show_line(repr(lindley.estimate(out=out, labels=labels, budget=budget, **options)))
    if budget is None:
        show_line(f"All the figures are in {out}")
    else:
        show_next_step(labels, out)
