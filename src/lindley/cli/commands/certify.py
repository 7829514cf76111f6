"""`lindley certify`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import lindley
from lindley.cli._display import show_line
from lindley.cli._flags import (
    command,
)
from lindley.core.options import OPTIONS, Option


@command(
    predictions=Option(
        "A table with predicted and confidence, from any model.", "PREDICTIONS", Path
    ),
    max_error=Option("The share of all labels that may be wrong.", "SHARE", float),
    budget=Option("Draw this many random rows to check.", "B", int),
    labels=replace(OPTIONS["labels"], help="People's labels so far, and then the checks."),
    out=Option("The file for the checks, or for the labels.", "FILE.csv", Path),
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
        show_line(
            f"Next: label every row of {out}, and run again with a new --out, no --budget, and\n"
            f"  --labels {shlex.join(map(str, [*labels, out]))}"
        )
