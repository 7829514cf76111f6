"""A probing study in the terminal."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from lindley.cli._display import show_line, show_table
from lindley.reporting import MEASURES, findings
from lindley.store import Run, parts_of

_SIZES_SHOWN = 5
_ALONG_CURVE = {
    "bayesian_mi": "Bayesian MI, in {}",
    "r2": "R²",
    "selectivity": "Selectivity, in {}",
    "added_information": "Information added to the given representation, in {}",
}
_AT_END = ("micro_f1", "accuracy", "macro_f1", "entity_f1", "auroc", "recall_at_1pct_fpr")
_CURVE = ("representation", "agent")


def show_probe(run: Run, folder: Path) -> None:
    """Print the curves and the finding for each task and test set, and where the report lies."""
    for at, (part, (title, finding)) in enumerate(zip(parts_of(run), findings([run]), strict=True)):
        show_line("\n" * bool(at) + title)
        _show_tables(part)
        show_line(f"\n{finding}")
    show_line(f"Report: {folder / 'report.html'}")


def _show_tables(run: Run) -> None:
    sizes, bands = run.settings["sizes"], run.tables["bands"].drop_nulls("value")
    steps = np.linspace(len(sizes) - 1, 0, min(len(sizes), _SIZES_SHOWN + 1)).round().astype(int)
    shown = sorted(sizes[step] for step in steps[:_SIZES_SHOWN])
    interval = "± the longer side of the 95% interval"
    if run.settings["repeats"] == 1 or run.settings["order"] == "file":
        interval += ", for the test sample alone, since the training subsets do not vary"
    for measure, title in _ALONG_CURVE.items():
        if measure in bands["measure"]:
            columns = {f"N = {n:,}": bands.filter(measure=measure, n=n) for n in shown}
            _show(f"{title.format(run.settings['unit'])} ({interval})", columns)
    last = bands.filter(n=sizes[-1])
    measures = [
        MEASURES[each].about(run.data["classes"]) for each in _AT_END if each in last["measure"]
    ]
    if measures:
        _show(
            f"At N = {sizes[-1]:,}",
            {each.name: last.filter(measure=each.column) for each in measures},
        )


def _show(title: str, columns: Mapping[str, pl.DataFrame]) -> None:
    """Each of the `columns` has a row for each curve."""
    curves = next(iter(columns.values())).select(_CURVE)
    show_line(f"\n{title}")
    rows = zip(*curves.get_columns(), *map(_cells, columns.values()), strict=True)
    show_table((*_CURVE, *columns), rows, align="ll")


def _cells(estimates: pl.DataFrame) -> list[str]:
    """A column has a third decimal where two would show a margin as none."""
    rows = estimates.select("value", "low", "high").rows()
    margins = [
        None if high is None else max(high - value, value - low) for value, low, high in rows
    ]
    decimals = 3 if any(margin and margin < 0.01 for margin in margins) else 2
    return [
        f"{value:z.{decimals}f}" + (f" ±{max(margin, 0.001):.{decimals}f}" if margin else "")
        for (value, _, _), margin in zip(rows, margins, strict=True)
    ]
