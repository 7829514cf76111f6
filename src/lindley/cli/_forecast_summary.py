"""A forecast in the terminal."""

from pathlib import Path

import polars as pl

from lindley.cli._display import show_line, show_table
from lindley.reporting import findings
from lindley.store import Run


def show_forecast(run: Run, folder: Path) -> None:
    """Print the accuracy from the labels in hand on, the finding, and where the report lies."""
    [(title, finding)] = findings([run])
    curves = run.tables["curves"].filter(pl.col("n") >= run.summary["n_labels"])
    rows = [
        [
            f"{n:,}",
            *(
                f"{accuracy:.1%} ({100 * low:.0f} to {100 * high:.0f})"
                for accuracy, low, high in points.select("accuracy", "low", "high").rows()
            ),
        ]
        for (n,), points in curves.group_by("n", maintain_order=True)
    ]
    show_line(f"{title}\n")
    show_table(["labels", *run.settings["representations"]], rows)
    show_line(f"\n{finding}\nReport: {folder / 'report.html'}")
