"""A probing study in the terminal."""

from pathlib import Path
from typing import Any

import numpy as np

from lindley.cli._display import show_line, show_table
from lindley.reporting import findings
from lindley.store import Run

_SIZES_SHOWN = 5
_MEASURES = {
    "bayesian_mi": "Bayesian MI",
    "r2": "R²",
    "selectivity": "Selectivity",
    "added_information": "Information added to the given representation",
}


def show_probe(run: Run, folder: Path) -> None:
    """Print each curve at a few sizes, the finding, and where the report lies."""
    sizes = run.settings["sizes"]
    steps = np.linspace(len(sizes) - 1, 0, min(len(sizes), _SIZES_SHOWN + 1)).round().astype(int)
    shown = sorted(sizes[step] for step in steps[:_SIZES_SHOWN])
    [(title, finding)] = findings([run])
    interval = "± the longer side of the 95% interval"
    if run.settings["repeats"] == 1 or run.settings["order"] == "file":
        interval += ", for the test sample alone, since the training subsets do not vary"
    show_line(title)
    for measure, name in _MEASURES.items():
        bands = run.tables["bands"].filter(measure=measure)
        if bands.is_empty():
            continue
        rows = [
            (*curve, *(_cell(band.filter(n=n).row(0, named=True)) for n in shown))
            for curve, band in bands.group_by("representation", "agent", maintain_order=True)
        ]
        unit = "" if measure == "r2" else f", in {run.settings['unit']}"
        show_line(f"\n{name}{unit} ({interval})")
        show_table(("representation", "agent", *(f"N = {n:,}" for n in shown)), rows, align="ll")
    show_line(f"\n{finding}\nReport: {folder / 'report.html'}")


def _cell(estimate: dict[str, Any]) -> str:
    value, low, high = (estimate[name] for name in ("value", "low", "high"))
    margin = "" if high is None else f" ±{max(high - value, value - low):.2f}"
    return f"{value:z.2f}{margin}"
