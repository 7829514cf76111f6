"""`lindley label`."""

import shlex
from pathlib import Path
from typing import Any

import lindley
from lindley.cli._display import show_line
from lindley.cli._flags import (
    REGRESSION_AGENT,
    command,
)
from lindley.core.options import Option


@command(
    out=Option("Where your answers are saved, and resumed from.", "FILE.csv", Path),
    port=Option("The page's port. Default: any that is free.", "N", int),
    no_browser=Option("Print the page's address without opening it.", type=bool),
    agent=REGRESSION_AGENT,
)
def label(out: Path, labels: list[Path], **options: Any) -> None:
    """Label in the browser, with a model that learns from each answer.

    Example: lindley label tickets.csv --out labels.csv
    """
    labelled = lindley.label(out=out, labels=labels, **options)
    show_line(f"{len(labelled):,} row(s) have a label. To go on, run the same command again.")
    if out.exists():
        show_line(f"Other commands take them with --labels {shlex.join(map(str, [*labels, out]))}")
