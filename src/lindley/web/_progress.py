"""How far labelling has come, as the page's figures and sentences."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lindley.estimation import FEWEST_TO_FORECAST, Basis, Forecast
from lindley.labelling import undiscovered
from lindley.labelling.live import LiveSession, Monitor, Progress
from lindley.models import basis_sentence, why_not

_POINTS_AHEAD = 16


def progress_of(session: LiveSession, monitor: Monitor, target: float) -> dict[str, Any]:
    """The counts as they are now, and the results of the latest fit."""
    labels, progress = session.labels, monitor.progress
    counts, forecast, n_labels = session.counts, progress.forecast, len(labels.labelled)
    n_open = len(labels.codes) - n_labels
    doubt = undiscovered(counts) if n_open else ""
    shown = {
        "n_labels": n_labels,
        "n_rows": len(labels.codes),
        "counts": list(counts.items()),
        "doubt": doubt,
        "is_busy": monitor.is_busy,
        "curve": None,
        "outlook": (
            f"Yes: a forecast needs {FEWEST_TO_FORECAST} labels and an estimate of the accuracy."
            if n_open
            else "No: every row has a label."
        ),
    }
    if progress.error is not None:
        return shown | _unknown(f"The model could not be fitted: {progress.error}")
    if session.is_encoding:
        return shown | _unknown("The rows are still being encoded. You can label meanwhile.")
    if forecast is not None:
        shown["curve"] = _curve(forecast)
        shown["outlook"] = _outlook(forecast, target, n_labels, n_open, bool(doubt))
    if _matter_more(progress):
        shown["points_to_review"] = True
        shown["outlook"] = (
            f"Review first: {progress.n_suspects:,} of your labels look wrong, which holds the "
            "accuracy down by more than new labels would soon add."
        )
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
        found = figures.get("accuracy_basis")
        return _unknown(why_not(Basis(found)) if found else "An estimate needs labels that differ.")
    low, high = figures["estimated_low"], figures["estimated_high"]
    is_opinion = figures["accuracy_basis"] == Basis.OPINION
    sentences = [
        *["This is the model's own opinion."] * is_opinion,
        basis_sentence(figures, "the model"),
        *["The range is a 95% interval."] * (not is_opinion),
        "Always guessing the commonest class would score about "
        f"{figures['estimated_majority_accuracy']:.0%}.",
    ]
    basis = " ".join(sentences)
    if figures["test_accuracy"] is not None:
        basis += f" On {figures['n_test']:,} test rows: {figures['test_accuracy']:.0%}."
    value = figures["estimated_accuracy"]
    return {"value": f"{value:.0%}", "interval": f"{low:.0%} to {high:.0%}", "basis": basis}


def _unknown(reason: str) -> dict[str, str]:
    return {"value": "–", "interval": "", "basis": reason}


def _curve(forecast: Forecast) -> dict[str, list[tuple[float, ...]]]:
    """`n, accuracy, low, high` so far, and from now on."""
    now = forecast.measured[-1]
    sizes = np.unique(np.geomspace(now.n, forecast.reach, _POINTS_AHEAD).round().astype(np.intp))
    parts = {"measured": forecast.measured, "ahead": [now, *forecast.points(sizes[1:])]}
    return {name: [point[:4] for point in points] for name, points in parts.items()}


def _matter_more(progress: Progress) -> bool:
    """Whether the suspects cost more accuracy than twice the labels would add."""
    if not progress.n_suspects or (forecast := progress.forecast) is None:
        return bool(progress.n_suspects)
    now = forecast.measured[-1]
    [later] = forecast.points(np.array([min(2 * now.n, forecast.reach)]))
    return progress.n_suspects / now.n > later.accuracy - now.accuracy


def _outlook(forecast: Forecast, target: float, n_labels: int, n_open: int, in_doubt: bool) -> str:
    """Whether to go on. While classes may be undiscovered, nothing hints at stopping."""
    goal, left = f"{100 * target:g}%", f"the {n_open:,} rows that are left"
    if not (n_open and forecast.n_left):
        return "No: nearly every row has a label."
    likely, fewest, most = forecast.labels_needed(target)

    def more(needed: int | None) -> str:
        n = max((needed or forecast.reach) - n_labels, 0)
        if needed is None and forecast.ends_with_pool:
            return "all"
        return f"{'over ' * (needed is None)}{min(round(n, 2 - len(str(n))), n_open):,}"

    if likely is not None and likely > n_labels:
        return f"Yes: {goal} needs about {more(likely)} ({more(fewest)} to {more(most)}) of {left}."
    if in_doubt:
        return "Yes: some classes have hardly any labels yet, or none."
    if likely is None and forecast.ends_with_pool:
        return f"Not for {goal}: it will probably not be reached before {left} run out."
    if likely is None:
        return f"Only if you can label many: {goal} probably needs {more(None)} of {left}."
    if most is not None and most <= n_labels:
        return f"No: {goal} is reached."
    return f"Perhaps not: {goal} may be reached already, but could need {more(most)} of {left}."
