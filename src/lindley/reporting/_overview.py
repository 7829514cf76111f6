"""Runs side by side: one unit, one look for each curve, and titles that tell the runs apart."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from lindley.core.errors import InputError
from lindley.core.text import visible
from lindley.reporting._chart import MOST_COLUMNS, Chart, Plate, on_same_axes, wrapped
from lindley.reporting._findings import finding
from lindley.reporting._forecast import ForecastView
from lindley.reporting._layers import layer_chart, sweeps_in
from lindley.reporting._looks import (
    forecast_looks,
    method_looks,
    plain_looks,
    probe_looks,
    short_names,
)
from lindley.reporting._probe import ProbeView
from lindley.reporting._simulation import SimulationView
from lindley.reporting._transfer import transfer_matrices
from lindley.reporting._wording import exact_percent, setting
from lindley.store import Run, parts_of

AnyView: TypeAlias = ProbeView | SimulationView | ForecastView

# Each command's view, and what gives its curves their looks.
_COMMANDS: dict[str, tuple[Any, Any]] = {
    "probe": (ProbeView, probe_looks),
    "simulate": (SimulationView, method_looks),
    "forecast": (ForecastView, forecast_looks),
}
_MOST_DIFFERENCES = 3
_UNNAMED_TASK = "label"
# Titles never name these settings, since a panel shows them or does not depend on them.
_EVIDENT = {"task", "unit", "representations", "agents", "sizes", "methods", "budget", "targets"}
_EVIDENT |= {"epsilon", "pool", "ablate"}


class Overview:
    """The runs of one report, in bits unless all of them are in another unit.

    Attributes:
        views: One for each run, task and test set, in the order given.
        probes: Those of `probe`.
        ablations: Those of `probe --ablate`.
        matrices: The transfer matrices, if runs with different training sets meet.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        if unknown := {run.command for run in runs} - _COMMANDS.keys():
            raise InputError(
                f"There is no report for runs of {min(unknown)!r}; give runs of probe, "
                "simulate or forecast."
            )
        self.n_runs, parts = len(runs), [part for run in runs for part in parts_of(run)]
        units = {run.settings["unit"] for run in parts}
        self.unit = units.pop() if len(units) == 1 else "bits"
        looks = {
            command: looks_of([run for run in parts if run.command == command])
            for command, (_, looks_of) in _COMMANDS.items()
        }
        self.views: list[AnyView] = [
            _COMMANDS[run.command][0](run, looks[run.command], self.unit, title)
            for run, title in zip(parts, _titles(parts), strict=True)
        ]
        self.probes = [view for view in self.views if isinstance(view, ProbeView)]
        self.ablations = [view for view in self.probes if "ablation" in view.run.tables]
        self.matrices = transfer_matrices(self.probes)

    def plates(self, measure: str | None = None) -> list[Plate]:
        """For each command, its main measures or the one `measure` by the number of labels."""
        plates = []
        for command in _COMMANDS:
            if not (views := [view for view in self.views if view.run.command == command]):
                continue
            if command == "probe":
                charts = {view: view.chart(measure or "bayesian_mi") for view in self.probes}
                rows = _arranged({v: replace(chart, title=v.title) for v, chart in charts.items()})
            else:
                rows = [_row(view, measure) for view in views]
            looks = dict.fromkeys(look for view in views for look in view.looks.values())
            plates.append(Plate(rows, list(looks), views[0].bands))
        return plates

    def layer_plate(self, measure: str) -> Plate:
        """A measure by layer, for the runs that have sweeps."""
        sweeps = {view: found for view in self.probes if (found := sweeps_in(view))}
        looks = plain_looks(sweep.name for found in sweeps.values() for sweep in found)
        charts = {
            view: layer_chart(view, {looks[each.name]: each.curves for each in found}, measure)
            for view, found in sweeps.items()
        }
        return Plate(_arranged(charts), list(looks.values()))


def findings(runs: Sequence[Run]) -> list[tuple[str, str]]:
    """For each run, task and test set: the title, and what it found in a sentence or two."""
    return [(visible(view.title), visible(finding(view))) for view in Overview(runs).views]


def render_text(runs: Sequence[Run]) -> str:
    """The findings of `runs`, and their transfer matrices if they form any."""
    matrices = (visible(str(matrix)) for matrix in Overview(runs).matrices)
    return "\n\n".join([*map("\n".join, findings(runs)), *matrices])


def _arranged(charts: Mapping[ProbeView, Chart]) -> list[list[Chart | None]]:
    """A row for each data set and a column for each task, if that fits. A task has one scale."""
    tasks = list(dict.fromkeys(view.run.data["task"] for view in charts))
    places: dict[tuple[tuple[str, int], Any], Chart] = {}
    for task in tasks:
        alike = [view for view in charts if view.run.data["task"] == task]
        seen: Counter[str] = Counter()
        for view, chart in zip(alike, on_same_axes([charts[each] for each in alike]), strict=True):
            name = view.run.data["name"]
            places[(name, seen[name]), task] = chart
            seen[name] += 1
    names = list(dict.fromkeys(view.run.data["name"] for view in charts))
    lines = sorted({line for line, _ in places}, key=lambda at: (names.index(at[0]), at[1]))
    grid = [[places.get((line, task)) for task in tasks] for line in lines]
    is_mostly_full = len(charts) > len(lines) * len(tasks) / 2
    if 1 < len(tasks) <= MOST_COLUMNS and is_mostly_full:
        return grid
    return wrapped([chart for row in grid for chart in row if chart])


def _row(view: AnyView, measure: str | None) -> list[Chart | None]:
    columns = [measure] if measure else [view.quality.column, "bayesian_mi"]
    charts = map(view.chart, columns)
    return [replace(chart, title=f"{view.title} · {chart.title}") for chart in charts]


def _titles(runs: Sequence[Run]) -> list[str]:
    """The subject of each run, and what differs between runs that share it."""
    is_mixed = len({run.command for run in runs}) > 1
    tests = {run.data["test"] for run in runs if "test" in run.data}
    names_tests = len(tests) > 1 and not all(run.data.get("held_out", True) for run in runs)
    subjects = [_subject(run, is_mixed, names_tests) for run in runs]
    contrasts = [
        _differences(run, [runs[at] for at, each in enumerate(subjects) if each == subject])
        for run, subject in zip(runs, subjects, strict=True)
    ]
    uses = Counter(zip(subjects, contrasts, strict=True))
    titles = []
    for place, (subject, contrast) in enumerate(zip(subjects, contrasts, strict=True), start=1):
        parts = [*contrast, f"run {place}"] if uses[subject, contrast] > 1 else contrast
        titles.append(f"{subject} ({', '.join(parts)})" if parts else subject)
    return titles


def _subject(run: Run, is_mixed: bool, names_test: bool) -> str:
    parts = [run.data["name"]]
    if names_test and "test" in run.data:
        parts[0] += f" → {'held out' if run.data['held_out'] else run.data['test']}"
    if run.data["task"] != _UNNAMED_TASK:
        parts.append(run.data["task"])
    if is_mixed and run.command != "probe":
        parts.append("selection" if run.command == "simulate" else run.command)
    if run.command == "probe" and run.settings.get("pool"):
        parts.append("with unlabelled inputs")
    if noise := run.settings.get("label_noise"):
        parts.append(f"{exact_percent(noise)} wrong labels")
    return " · ".join(parts)


def _differences(run: Run, alike: Sequence[Run]) -> tuple[str, ...]:
    found = []
    digests = list(dict.fromkeys(each.data["digest"] for each in alike))
    if len(digests) > 1:
        found.append(f"data set {digests.index(run.data['digest']) + 1}")
    for name, value in run.settings.items():
        if name not in _EVIDENT and any(each.settings.get(name) != value for each in alike):
            text = setting(value)
            found.append(f"{name.replace('_', ' ')}: {short_names([text])[text]}")
    return tuple(found[:_MOST_DIFFERENCES])
