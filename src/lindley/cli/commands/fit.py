"""`lindley fit`."""

from pathlib import Path
from typing import Any

import lindley
from lindley.cli._display import show_line
from lindley.cli._flags import command
from lindley.core.options import Option


@command(out=Option("The file for the model.", "MODEL.lindley", Path))
def fit(out: Path, **options: Any) -> None:
    """Learn from all the labels, and save the model.

    It prints the model's score on the test split, or an estimate if the data have none.

    Example: lindley fit tickets.csv --labels labels.csv --out tickets.lindley
    """
    model = lindley.fit(out=out, **options)
    show_line(f"{model}\nThe model is in {out}")
