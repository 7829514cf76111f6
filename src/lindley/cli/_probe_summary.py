"""A probing study in the terminal."""

from pathlib import Path
from typing import Any

import numpy as np

from lindley.cli._display import show_line, show_table
from lindley.reporting import findings
from lindley.store import Run, parts_of

_SIZES_SHOWN = 5
_MEASURES = {
    "bayesian_mi": "Bayesian MI",
    "r2": "R²",
    "selectivity": "Selectivity",
    "added_information": "Information added to the given representation",
}
_OF_CLASSES = {
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "entity_f1": "entity F1",
    "auroc": "AUROC",
    "recall_at_1pct_fpr": "recall of {!r} at 1% FPR",
}
_CURVE = ("representation", "agent")


def show_probe(run: Run, folder: Path) -> None:
    """Print the curves and the finding for each task and test set, and where the report lies."""
    for at, (part, (title, finding)) in enumerate(zip(parts_of(run), findings([run]), strict=True)):
        show_line("\n" * bool(at) + title)
        _show_curves(part)
        _show_classes(part)
        show_line(f"\n{finding}")
    show_line(f"Report: {folder / 'report.html'}")


def _show_curves(run: Run) -> None:
    sizes = run.settings["sizes"]
    steps = np.linspace(len(sizes) - 1, 0, min(len(sizes), _SIZES_SHOWN + 1)).round().astype(int)
    shown = sorted(sizes[step] for step in steps[:_SIZES_SHOWN])
    interval = "± the longer side of the 95% interval"
    if run.settings["repeats"] == 1 or run.settings["order"] == "file":
        interval += ", for the test sample alone, since the training subsets do not vary"
    for measure, name in _MEASURES.items():
        bands = run.tables["bands"].filter(measure=measure)
        if bands.is_empty():
            continue
        rows = [
            (*curve, *(_cell(band.filter(n=n).row(0, named=True)) for n in shown))
            for curve, band in bands.group_by(*_CURVE, maintain_order=True)
        ]
        unit = "" if measure == "r2" else f", in {run.settings['unit']}"
        show_line(f"\n{name}{unit} ({interval})")
        show_table((*_CURVE, *(f"N = {n:,}" for n in shown)), rows, align="ll")


def _show_classes(run: Run) -> None:
    n = run.settings["sizes"][-1]
    bands = run.tables["bands"].filter(n=n).drop_nulls("value")
    if not (measures := [each for each in _OF_CLASSES if each in bands["measure"]]):
        return
    rows = [
        (*curve, *(_cell(band.filter(measure=each).row(0, named=True)) for each in measures))
        for curve, band in bands.group_by(*_CURVE, maintain_order=True)
    ]
    show_line(f"\nAt N = {n:,}")
    names = (_OF_CLASSES[each].format(run.data["classes"][-1]) for each in measures)
    show_table((*_CURVE, *names), rows, align="ll")


def _cell(estimate: dict[str, Any]) -> str:
    value, low, high = (estimate[name] for name in ("value", "low", "high"))
    margin = "" if high is None else f" ±{max(high - value, value - low):.2f}"
    return f"{value:z.2f}{margin}"
