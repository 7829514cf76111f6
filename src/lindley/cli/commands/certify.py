"""`lindley certify`."""

from pathlib import Path
from typing import Any

import lindley
from lindley.cli._checks import CHECK_OPTIONS, show_next_step
from lindley.cli._display import show_line
from lindley.cli._flags import (
    command,
)
from lindley.core.options import Option


@command(
    predictions=Option(
        "A table with predicted and confidence, from any model.", "PREDICTIONS", Path
    ),
    max_error=Option("The share of all labels that may be wrong.", "SHARE", float),
    out=Option("The file for the checks, or for the labels.", "FILE.csv", Path),
    **CHECK_OPTIONS,
)
def certify(out: Path, labels: list[Path], budget: int | None, **options: Any) -> None:
    """Accept a model's labels wherever random checks bound the share of wrong ones.

    Run it twice: with --budget, to draw the rows that a person must check, and then with the
    filled-in checks as --labels, to write the certified labels.

    Example: lindley certify predictions.csv --max-error 0.05 --budget 500 --out checks.csv
    """
    result = lindley.certify(out=out, labels=labels, budget=budget, **options)
    show_line(repr(result))
    if budget is None:
        to_do = "; fill in those that are blank" * bool(result.summary["n_blank"])
        show_line(f"The labels are in {out}{to_do}.")
    elif result.summary["tolerance"] is not None:
        show_next_step(labels, out)
