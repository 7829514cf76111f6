"""How far labelling has come, as the page's figures and sentences."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lindley.estimation import FEWEST_TO_FORECAST, REACH, Forecast
from lindley.labelling import undiscovered
from lindley.labelling.live import LiveSession, Monitor
from lindley.models import is_too_early

_POINTS_AHEAD = 16


def progress_of(session: LiveSession, monitor: Monitor, target: float) -> dict[str, Any]:
    """The counts as they are now, and the results of the latest fit."""
    labels, progress = session.labels, monitor.progress
    counts, forecast, n_labels = labels.counts, progress.forecast, len(labels.labelled)
    n_open = len(labels.codes) - n_labels
    doubt = undiscovered(counts) if n_open else ""
    shown = {
        "n_labels": n_labels,
        "n_rows": len(labels.codes),
        "counts": list(counts.items()),
        "doubt": doubt,
        "is_busy": monitor.is_busy,
        "curve": None,
        "outlook": f"A forecast needs {FEWEST_TO_FORECAST} labels and two classes.",
    }
    if progress.error is not None:
        return shown | _unknown(f"The model could not be fitted: {progress.error}")
    if forecast is not None:
        shown["curve"] = _curve(forecast)
        shown["outlook"] = _outlook(forecast, target, n_labels, n_open, bool(doubt))
    n_fitted = len(progress.workspace.labels.labelled) if progress.workspace else 0
    return shown | _estimate(progress.figures, n_fitted)


def _estimate(figures: Mapping[str, Any], n_labels: int) -> dict[str, str]:
    if figures.get("r2") is not None:
        return {
            "value": f"{figures['r2']:z.2f}",
            "interval": f"typical error {figures['rmse']:.4g}",
            "basis": f"From your {n_labels:,} labels, each left out in turn. Picked rows are no "
            "random sample, so others may differ.",
        }
    if figures.get("estimated_accuracy") is None:
        return _unknown("An estimate needs a few labels that differ.")
    low, high = figures["estimated_low"], figures["estimated_high"]
    if is_too_early(low, high):
        return _unknown(f"It is too early to tell: between {low:.0%} and {high:.0%}.")
    basis = (
        f"A 95% interval, from {n_labels:,} labels. Always guessing the commonest class would "
        f"score about {figures['estimated_majority_accuracy']:.0%}."
    )
    if figures["labels_picked"] and low <= figures["estimated_majority_accuracy"]:
        basis += " Picked rows alone do not show that the model beats that."
    if figures["test_accuracy"] is not None:
        basis += f" On {figures['n_test']:,} test rows: {figures['test_accuracy']:.0%}."
    value = figures["estimated_accuracy"]
    return {"value": f"{value:.0%}", "interval": f"{low:.0%} to {high:.0%}", "basis": basis}


def _unknown(reason: str) -> dict[str, str]:
    return {"value": "–", "interval": "", "basis": reason}


def _curve(forecast: Forecast) -> dict[str, list[tuple[float, ...]]]:
    """`n, accuracy, low, high` so far, and from now on."""
    now = forecast.measured[-1]
    sizes = np.unique(np.geomspace(now.n, REACH * now.n, _POINTS_AHEAD).round().astype(np.intp))
    parts = {"measured": forecast.measured, "ahead": [now, *forecast.points(sizes[1:])]}
    return {name: [point[:4] for point in points] for name, points in parts.items()}


def _outlook(forecast: Forecast, target: float, n_labels: int, n_open: int, in_doubt: bool) -> str:
    """What the target needs. While classes may be undiscovered, nothing hints at stopping."""
    goal, reach = f"{100 * target:g}%", REACH * forecast.measured[-1].n
    likely, fewest, most = forecast.labels_needed(target)

    def more(needed: int | None) -> str:
        n = max((needed or reach) - n_labels, 0)
        return f"{'over ' * (needed is None)}{round(n, 2 - len(str(n))):,}"

    if fewest is None:
        return f"{goal} is probably out of reach with this representation, up to {reach:,} labels."
    if likely is None:
        return f"{goal} probably needs {more(None)} more labels."
    if likely > n_labels:
        beyond = ", which is more than the pool has left" * (likely - n_labels > n_open)
        span = f"{more(fewest)} to {more(most)}"
        return f"{goal} needs about {more(likely)} more labels ({span}){beyond}."
    if in_doubt:
        return f"{goal} may hold for the classes so far, but there may be others. Keep labelling."
    if most is not None and most <= n_labels:
        return f"{goal} is reached."
    return f"{goal} may be reached already, but could need {more(most)} more labels."
