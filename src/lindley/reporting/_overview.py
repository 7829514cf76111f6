"""Runs side by side: one unit, one look for each curve, and titles that tell the runs apart."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from lindley.core.errors import InputError
from lindley.core.text import visible
from lindley.reporting._chart import MOST_COLUMNS, Chart, Plate, on_same_axes, wrapped
from lindley.reporting._findings import finding
from lindley.reporting._forecast import ForecastView
from lindley.reporting._layers import layer_chart, sweeps_in
from lindley.reporting._looks import (
    Look,
    curves_of,
    method_looks,
    plain_looks,
    probe_looks,
    short_names,
)
from lindley.reporting._probe import ProbeView
from lindley.reporting._simulation import SimulationView
from lindley.reporting._transfer import Matrix, transfer_matrices
from lindley.reporting._view import View
from lindley.reporting._wording import exact_percent, setting
from lindley.store import Run, parts_of

_MOST_DIFFERENCES = 3
_UNNAMED_TASK = "label"
# A panel shows these by itself, or does not depend on them.
_EVIDENT = {
    "task",
    "unit",
    "representations",
    "agents",
    "sizes",
    "methods",
    "budget",
    "targets",
    "epsilon",
    "pool",
    "ablate",
}


@dataclass(frozen=True)
class Overview:
    """The runs of one report, in the order given, with a view for each task and test set."""

    views: Sequence[ProbeView | SimulationView | ForecastView]
    n_runs: int

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Overview":
        """The overview of `runs`, in bits unless all of them are in another unit."""
        if not runs:
            raise InputError(
                "A report needs at least one run of `probe`, `simulate` or `forecast`."
            )
        if unknown := {run.command for run in runs} - {"probe", "simulate", "forecast"}:
            raise InputError(
                f"There is no report for runs of {min(unknown)!r}; give runs of probe, "
                "simulate or forecast."
            )
        n_runs, runs = len(runs), [part for run in runs for part in parts_of(run)]
        units = {run.settings["unit"] for run in runs}
        unit = units.pop() if len(units) == 1 else "bits"
        curves = probe_looks([run for run in runs if run.command == "probe"])
        methods = method_looks([run for run in runs if run.command == "simulate"])
        named = (run.settings["representations"] for run in runs if run.command == "forecast")
        forecast = plain_looks(name for names in named for name in names)

        def view(run: Run, title: str) -> ProbeView | SimulationView | ForecastView:
            if run.command == "probe":
                return ProbeView(run, {each: curves[each] for each in curves_of(run)}, unit, title)
            if run.command == "simulate":
                looks = {each: methods[each] for each in run.settings["methods"]}
                return SimulationView(run, looks, unit, title)
            looks = {each: forecast[each] for each in run.settings["representations"]}
            return ForecastView(run, looks, unit, title)

        return cls(list(map(view, runs, _titles(runs))), n_runs)

    @property
    def probes(self) -> list[ProbeView]:
        """The runs of `probe`."""
        return [view for view in self.views if isinstance(view, ProbeView)]

    @property
    def ablations(self) -> list[ProbeView]:
        """Those of them with `--ablate`."""
        return [view for view in self.probes if "ablation" in view.run.tables]

    @property
    def simulations(self) -> list[SimulationView]:
        """The runs of `simulate`."""
        return [view for view in self.views if isinstance(view, SimulationView)]

    @property
    def forecasts(self) -> list[ForecastView]:
        """The runs of `forecast`."""
        return [view for view in self.views if isinstance(view, ForecastView)]

    @cached_property
    def matrices(self) -> list[Matrix]:
        """The transfer matrices, if runs with different training sets meet."""
        return transfer_matrices(self.probes)

    def probe_plate(self, measure: str = "bayesian_mi") -> Plate:
        """A measure against the number of labels."""
        charts = {view: replace(view.chart(measure), title=view.title) for view in self.probes}
        return Plate(_arranged(charts), _looks_of(self.probes))

    def layer_plate(self, measure: str = "bayesian_mi") -> Plate:
        """A measure by layer, for the runs that have sweeps."""
        sweeps = {view: found for view in self.probes if (found := sweeps_in(view))}
        looks = plain_looks(sweep.name for found in sweeps.values() for sweep in found)
        charts = {
            view: layer_chart(view, {looks[each.name]: each.curves for each in found}, measure)
            for view, found in sweeps.items()
        }
        return Plate(_arranged(charts), list(looks.values()))

    def simulation_plate(self, measure: str | None = None) -> Plate:
        """Accuracy and information, or the one `measure`, with a row for each run."""
        return _row_for_each(self.simulations, measure)

    def forecast_plate(self, measure: str | None = None) -> Plate:
        """Likewise for the forecasts."""
        return _row_for_each(self.forecasts, measure)


def transfer_texts(runs: Sequence[Run]) -> list[str]:
    """The transfer matrices of `runs`, if they form any, as plain text."""
    return [visible(str(matrix)) for matrix in Overview.of(runs).matrices]


def findings(runs: Sequence[Run]) -> list[tuple[str, str]]:
    """For each run, task and test set: the title, and what it found in a sentence or two."""
    return [(visible(view.title), visible(finding(view))) for view in Overview.of(runs).views]


def _arranged(charts: Mapping[ProbeView, Chart]) -> list[list[Chart | None]]:
    """A row for each data set and a column for each task where that fits, with a scale a task."""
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


def _row_for_each(views: Sequence[View[Any]], measure: str | None) -> Plate:
    def measures(view: View[Any]) -> list[str]:
        return [measure] if measure else [view.quality.column, "bayesian_mi"]

    rows = [
        [
            replace(
                chart,
                title=f"{view.title}: {chart.title if view.are_numbers else chart.title.lower()}",
            )
            for chart in map(view.chart, measures(view))
        ]
        for view in views
    ]
    return Plate(rows, _looks_of(views))


def _looks_of(views: Sequence[View[Any]]) -> list[Look]:
    return list(dict.fromkeys(look for view in views for look in view.looks.values()))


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
    if run.command == "simulate" and is_mixed:
        parts.append("selection")
    if run.command == "forecast" and is_mixed:
        parts.append("forecast")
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
