"""How far labelling has come, as the page's figures and sentences."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lindley.core.label_types import TAGS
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
    are_tags = session.workspace.label_type is TAGS
    doubt = undiscovered(counts) if n_open and not are_tags else ""
    no_forecast = (
        "Tags have no forecast. Go on while the F1 still rises, or some tags have few labels."
        if are_tags
        else f"Yes: a forecast needs {FEWEST_TO_FORECAST} labels and an estimate of the accuracy."
    )
    shown = {
        "n_labels": n_labels,
        "n_rows": len(labels.codes),
        "counts": list(counts.items()),
        "doubt": doubt,
        "is_busy": monitor.is_busy,
        "curve": None,
        "outlook": no_forecast if n_open else "No: every row has a label.",
    }
    if progress.error is not None:
        return shown | _shown(f"The model could not be fitted: {progress.error}")
    if session.is_encoding:
        return shown | _shown("The rows are still being encoded. You can label meanwhile.")
    if forecast is not None:
        shown["curve"] = _curve(forecast)
        shown["outlook"] = _outlook(forecast, target, n_labels, n_open, bool(doubt))
    if _matter_more(progress):
        shown["points_to_review"] = True
        shown["outlook"] = (
            f"Review first: {progress.n_suspects:,} of your labels look wrong, which holds the "
            "accuracy down by more than new labels would soon add."
        )
    quality = session.workspace.label_type.quality
    if quality == "accuracy" or progress.figures.get(quality) is None:
        return shown | _accuracy(progress.figures)
    return shown | _score(progress.figures, quality, progress.n_labels)


def _score(figures: Mapping[str, Any], quality: str, n_labels: int) -> dict[str, str]:
    """For numbers and tags: the score on the random rows, or until there are enough, on all."""
    form = "z.2f" if quality == "r2" else ".0%"
    low, high = (figures.get(f"random_{quality}_{end}") for end in ("low", "high"))
    if low is not None and high is not None:
        value, interval = figures[f"random_{quality}"], f"{low:{form}} to {high:{form}}"
        basis = (
            f"From a random sample of {figures['n_checked']:,} rows, each left out in turn. "
            "The range is a 95% interval."
        )
    else:
        value, interval = figures[quality], ""
        basis = (
            f"From your {n_labels:,} labels, each left out in turn. Picked rows are no random "
            "sample, so others may differ."
        )
    if quality == "r2":
        basis += f" On your labels, the typical error is {figures['rmse']:.4g}."
    return _shown(basis, f"{value:{form}}", interval)


def _accuracy(figures: Mapping[str, Any]) -> dict[str, str]:
    if figures.get("estimated_accuracy") is None:
        found = figures.get("accuracy_basis")
        return _shown(why_not(Basis(found)) if found else "An estimate needs labels that differ.")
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
    return _shown(basis, f"{figures['estimated_accuracy']:.0%}", f"{low:.0%} to {high:.0%}")


def _shown(basis: str, value: str = "–", interval: str = "") -> dict[str, str]:
    return {"value": value, "interval": interval, "basis": basis}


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
