"""`lindley report`."""

from pathlib import Path
from typing import Annotated

import typer

from lindley.cli._display import show_line
from lindley.cli._options import Force, OutFolder


def report(
    runs: Annotated[
        list[Path],
        typer.Argument(metavar="DIR", help="Folders that probe, simulate or forecast wrote."),
    ],
    out: OutFolder,
    force: Force = False,
) -> None:
    """Draw a run's report again, or merge several runs into one figure, page and LaTeX table.

    Runs of probe with different training sets and the same test sets also give a transfer matrix.

    Example: lindley report runs/news runs/mail --out runs/both
    """
    from lindley.study.report import report

    result = report(runs, out=out, force=force)
    show_line(f"{result}\n")
    page, *others = result.files
    show_line(f"Wrote {page}, and beside it {', '.join(file.name for file in others)}")
