"""A `probe` run: its values by curve and size, and its charts."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import combinations
from typing import Any, TypeAlias

import polars as pl

from lindley.reporting._chart import Chart, Trace, on_same_axes
from lindley.reporting._looks import CurveKey, Look
from lindley.reporting._quality import AUROC, ENTITY_F1, MACRO_F1, Quality
from lindley.reporting._view import View, ranked

Row: TypeAlias = dict[str, Any]

_ESTIMATE = ("value", "low", "high")
_MOST_CURVES_DRAWN_IN_PAIRS = 4
_TRENDS = {"optimistic_envelope": "Pareto envelope (optimistic)", "smoothed": "Smoothed"}
_TITLES = {
    "bayesian_mi": "Information",
    "accuracy": "Accuracy",
    "auroc": "Ranking",
    "macro_f1": "Macro-F1",
    "entity_f1": "Entity F1",
    "r2": "R²",
    "rmse": "Typical error",
    "coverage": "Labels within their 95% interval",
    "selectivity": "Selectivity in information",
    "selectivity_accuracy": "Selectivity in accuracy",
    "selectivity_r2": "Selectivity in R²",
    "control_bayesian_mi": "Information on the control task",
    "control_accuracy": "Accuracy on the control task",
    "control_r2": "R² on the control task",
    "added_information": "Added information",
    "bayesian_mi_seen": "Information on seen words",
    "bayesian_mi_unseen": "Information on unseen words",
    "accuracy_seen": "Accuracy on seen words",
    "r2_seen": "R² on seen words",
    "accuracy_unseen": "Accuracy on unseen words",
    "r2_unseen": "R² on unseen words",
}
_AXES = {
    "accuracy": "Accuracy",
    "r2": "R²",
    "rmse": "Root mean squared error",
    "coverage": "Share",
    "auroc": "AUROC",
    "macro_f1": "Macro-F1",
    "entity_f1": "Entity F1",
    "recall": "Recall",
}
"""The axis label of each measure whose name holds the key. All other measures are information."""


class ProbeView(View[CurveKey]):
    """A `probe` run. Rows that it returns have `value`, `low` and `high` in the report's unit."""

    @cached_property
    def sizes(self) -> list[int]:
        """The training sizes, rising."""
        return self.run.tables["bands"]["n"].unique().sort().to_list()

    @property
    def is_transfer(self) -> bool:
        """Whether the test set is another source than the training data. Older runs do not say."""
        data = self.run.data
        return "test" in data and (data["test"], data["test_source"]) != (
            data["name"],
            data["source"],
        )

    @property
    def qualities(self) -> list[Quality]:
        """The measures that the run has beside the bits."""
        further = (MACRO_F1, ENTITY_F1, AUROC)
        return [self.quality, *(each for each in further if each.column in self._saved)]

    @property
    def has_one_ordering(self) -> bool:
        """Whether the intervals leave out the choice of training subset."""
        return bool(self.run.settings["repeats"] == 1 or self.run.settings["order"] == "file")

    @property
    def covers_training_set(self) -> bool:
        """Whether the intervals allow for other training data; those of older runs do not."""
        return not self.has_one_ordering and "half_loss" in self.run.arrays

    @property
    def coverage(self) -> str:
        """What the intervals cover, to end a sentence with."""
        test = f"the sample of test {self.run.data['group_name']}"
        if self.covers_training_set:
            return f"the drawing of the training data and {test}"
        if self.has_one_ordering:
            return f"{test} alone, since the training data are taken in one order"
        return f"the choice of training subset and {test}, but not the drawing of the training set"

    @property
    def has_label_shift(self) -> bool:
        """Whether the labels are far more or less frequent in the test than in training."""
        # An older run did not check, but a gross shift shows in its baseline.
        return bool(self.run.data.get("label_shift", self.baseline_excess > self.ceiling / 2))

    @property
    def baseline_excess(self) -> float:
        """How far the loss without inputs lies above the ceiling, at the largest size."""
        return ranked(self.at(self.ranking[0], self.sizes[-1], "entropy")) - self.ceiling

    @cached_property
    def ranking(self) -> list[CurveKey]:
        """The curves by their information at the largest size, highest first."""
        return sorted(self.looks, key=lambda curve: -ranked(self.at(curve, self.sizes[-1])))

    def at(self, curve: CurveKey, n: int, measure: str = "bayesian_mi") -> Row:
        """The estimate of `measure` at size `n`; all None where there is none."""
        return self._estimates.get((*curve, measure, n), dict.fromkeys(_ESTIMATE))

    def difference(self, curve: CurveKey, other: CurveKey, n: int) -> Row:
        """The paired difference `curve - other`, and whether it is `clear` of 0."""
        return self._differences.get(
            (*curve, *other, n), {**dict.fromkeys(_ESTIMATE), "clear": False}
        )

    def clear_leader(self, n: int) -> CurveKey | None:
        """The curve that is clearly above every other at size `n`."""
        found = [lead for lead in self.leads if lead["n_from"] <= n <= lead["n_to"]]
        return found[0]["curve"] if found and found[0]["clear"] else None

    @cached_property
    def leads(self) -> list[Row]:
        """The runs of sizes with one highest `curve`; none if it has no rival."""
        if len(self.looks) == 1:
            return []
        rows = self.run.tables["leads"].sort("n_from").to_dicts()
        return [row | {"curve": CurveKey(row["representation"], row["agent"])} for row in rows]

    def information_chart(self) -> Chart:
        """Bayesian MI against the number of labels, under its ceiling."""
        traces = self._traces("bayesian_mi")
        label = f"Bayesian MI ({self.unit})"
        return Chart(_TITLES["bayesian_mi"], label, traces, levels=self._ceiling_level())

    def accuracy_chart(self) -> Chart:
        """Accuracy, or R², against the number of labels."""
        return self._chart(self.quality.column)

    def charts(self, *measures: str) -> list[Chart]:
        """A chart, all to one scale, for each of `measures` that the run has."""
        return on_same_axes([chart for chart in map(self._chart, measures) if chart.traces])

    def trend_charts(self) -> list[Chart]:
        """The Pareto envelopes and the smoothed curves, if the run has them for several sizes."""
        if "trends" not in self.run.tables or len(self.sizes) == 1:
            return []
        rows = self.run.tables["trends"].partition_by(*CurveKey._fields, as_dict=True)

        def trace(curve: CurveKey, column: str) -> Trace:
            value = pl.col(column) * self.scale
            return Trace(
                self.looks[curve], rows[curve].select(x="n", value=value, low=None, high=None)
            )

        label = f"Bayesian MI ({self.unit})"
        return on_same_axes(
            [
                Chart(title, label, [trace(curve, column) for curve in self.looks])
                for column, title in _TRENDS.items()
            ]
        )

    def difference_charts(self) -> list[Chart]:
        """A chart for each pair of curves, unless there are too many to take in."""
        if len(self.looks) > _MOST_CURVES_DRAWN_IN_PAIRS:
            return []
        charts = []
        for curve, other in combinations(self.ranking, 2):
            rows = [self.difference(curve, other, n) | {"x": n} for n in self.sizes]
            points = pl.DataFrame(rows).with_columns(hollow=~pl.col("clear"))
            title = f"{self.looks[curve].brief} minus {self.looks[other].brief}"
            trace = Trace(Look(title, title), points)
            charts.append(Chart(title, f"Difference ({self.unit})", [trace]))
        return on_same_axes(charts)

    def _by_measure(self) -> dict[str, Callable[[], Chart]]:
        saved = {each: partial(self._chart, each) for each in _TITLES if each in self._saved}
        return saved | super()._by_measure()

    @cached_property
    def _saved(self) -> set[str]:
        return set(self._bands.drop_nulls("value")["measure"])

    def _chart(self, measure: str) -> Chart:
        kind = next((word for word in _AXES if word in measure), None)
        name, is_difference = (
            _AXES.get(kind or "", "Bayesian MI"),
            measure.startswith("selectivity"),
        )
        if is_difference:
            name = "Task minus control"
        elif measure == "added_information":
            name = "Fall in conditional entropy"
        label, shares = (
            name if kind else f"{name} ({self.unit})",
            kind in ("accuracy", "coverage", "macro_f1", "entity_f1"),
        )
        traces, zero = self._traces(measure), is_difference or not (shares or kind == "auroc")
        levels = [(0.5, "")] if kind == "auroc" else []
        return Chart(_TITLES[measure], label, traces, shares=shares, zero=zero, levels=levels)

    def _traces(self, measure: str) -> list[Trace]:
        rows = self._bands.filter(measure=measure).rename({"n": "x"}).sort("x")
        points = rows.partition_by(*CurveKey._fields, as_dict=True)
        return [
            Trace(look, points[curve])
            for curve, look in self.looks.items()
            if curve in points and points[curve]["value"].is_not_null().any()
        ]

    @cached_property
    def _bands(self) -> pl.DataFrame:
        measure, estimate = pl.col("measure"), pl.col(_ESTIMATE)
        share = pl.when(measure.str.contains_any(list(_AXES))).then(estimate)
        return self.run.tables["bands"].with_columns(share.otherwise(estimate * self.scale))

    @cached_property
    def _estimates(self) -> dict[tuple[Any, ...], Row]:
        key = [*CurveKey._fields, "measure", "n"]
        return self._bands.rows_by_key(key, named=True, unique=True)

    @cached_property
    def _differences(self) -> dict[tuple[Any, ...], Row]:
        if len(self.looks) == 1:
            return {}
        low, high = pl.col("low").fill_nan(None), pl.col("high").fill_nan(None)
        table = self.run.tables["differences"].with_columns(
            pl.col(_ESTIMATE) * self.scale, clear=((low > 0) | (high < 0)).fill_null(False)
        )
        turned = table.with_columns(value=-pl.col("value"), low=-high, high=-low)
        first, second = list(CurveKey._fields), [f"other_{name}" for name in CurveKey._fields]
        return {
            **table.rows_by_key([*first, *second, "n"], named=True, unique=True),
            **turned.rows_by_key([*second, *first, "n"], named=True, unique=True),
        }
