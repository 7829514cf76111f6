"""`lindley report`."""

from pathlib import Path
from typing import Any

import lindley
from lindley.cli._display import show_line
from lindley.cli._flags import OUT_FOLDER, command
from lindley.core.options import Option


@command(
    runs=Option("Folders that probe, simulate or forecast wrote.", "DIR", list[Path]),
    out=OUT_FOLDER,
)
def report(**options: Any) -> None:
    """Draw a run's report again, or merge several runs into one figure, page and LaTeX table.

    Runs of probe with different training sets and the same test sets also give a transfer matrix.

    Example: lindley report runs/news runs/mail --out runs/both
    """
    result = lindley.report(**options)
    show_line(f"{result}\n")
    page, *others = result.files
    show_line(f"Wrote {page}, and beside it {', '.join(file.name for file in others)}")
