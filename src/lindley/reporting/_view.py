"""What a report needs of any run: its measures by curve and size, and their charts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic, TypeVar

import polars as pl

from lindley.core.errors import unknown_name
from lindley.core.label_types import CLASSES, LabelType, type_named
from lindley.core.units import per_nat
from lindley.reporting._chart import Chart, Trace, on_same_axes
from lindley.reporting._looks import Look
from lindley.reporting._measure import MEASURES, Measure
from lindley.reporting._table import Row, Table
from lindley.reporting._wording import capitalised
from lindley.store import Run

Key = TypeVar("Key")

_NO_ESTIMATE = dict.fromkeys(("value", "low", "high"))


@dataclass(frozen=True, eq=False)
class View(ABC, Generic[Key]):
    """A run as a report shows it. A `Key` tells its curves apart.

    Attributes:
        run: What was saved.
        all_looks: The look of every such curve in the report.
        unit: The report's unit, which need not be the run's.
        title: What tells it from the report's other runs.
        bands: What the bands of its charts are, for a note beneath them.
        logarithmic: Whether the number of labels has a logarithmic axis.
    """

    run: Run
    all_looks: Mapping[Key, Look]
    unit: str
    title: str
    bands: ClassVar[str]
    logarithmic: ClassVar[bool] = True

    @abstractmethod
    def curve_of(self, row: Row) -> Key:
        """The curve that a row of the run's tables is about."""

    @abstractmethod
    def summary_table(self) -> Table:
        """The main result of each curve at a few sizes."""

    @abstractmethod
    def _points(self) -> pl.DataFrame:
        """A row for each curve, `measure` and `n`, with `value`, `low` and `high` as saved."""

    @property
    def scale(self) -> float:
        """The factor from the run's unit to the report's."""
        return per_nat(self.unit) / per_nat(self.run.settings["unit"])

    @property
    def label_type(self) -> LabelType:
        """That of the run's labels."""
        return type_named(self.run.data.get("label_type", CLASSES.name))

    @property
    def quality(self) -> Measure:
        """The measure that stands beside the bits."""
        return MEASURES[self.label_type.quality]

    @property
    def ceiling(self) -> float:
        """The entropy of the test labels; infinite where what can be learnt has no limit."""
        entropy = self.run.data["label_entropy"]
        return math.inf if entropy is None else float(entropy) * self.scale

    @cached_property
    def looks(self) -> dict[Key, Look]:
        """The look of each of the run's own curves."""
        return {curve: self.all_looks[curve] for curve, _ in self._estimates}

    @cached_property
    def sizes(self) -> list[int]:
        """The numbers of labels, rising."""
        return self.run.tables["curves"]["n"].unique().sort().to_list()

    @cached_property
    def ranking(self) -> list[Key]:
        """The curves by their information at the largest size, highest first."""
        return sorted(self.looks, key=lambda curve: -ranked(self.at(curve)))

    @property
    def warnings(self) -> list[str]:
        """The run's own warnings, and what its figures cannot show."""
        information = pl.col("bayesian_mi")
        hidden = self.run.tables["curves"].filter(~information.is_finite().fill_null(False))
        if hidden.is_empty():
            return list(self.run.warnings)
        return [
            *self.run.warnings,
            f"Bayesian MI is infinite or undefined in {len(hidden):,} of the rows of curves.csv, "
            "since a belief ruled out a label that occurred. The curves have gaps there.",
        ]

    def measures(self, *columns: str) -> list[Measure]:
        """Those of the measures named that the run has values of."""
        found = (MEASURES[each] for each in columns if self._traces(each))
        return [each.about(self.run.data["classes"]) for each in found]

    def at(self, curve: Key, measure: str = "bayesian_mi", n: int | None = None) -> Row:
        """An estimate in the report's unit, by default at the largest size; all None if none."""
        by_size = self._estimates.get((curve, measure), {})
        return by_size.get(self.sizes[-1] if n is None else n, _NO_ESTIMATE)

    def chart(self, column: str) -> Chart:
        """One measure against the number of labels."""
        if not (found := self.measures(column)):
            raise unknown_name(
                "measure", column, (each.column for each in self.measures(*MEASURES))
            )
        measure, levels = found[0], self._levels(column)
        return Chart(
            capitalised(measure.topic or measure.name),
            measure.axis(self.unit),
            self._traces(column),
            logarithmic=self.logarithmic,
            shares=measure.form == "share",
            zero=measure.chance == 0,
            levels=[(measure.chance, "")] if measure.chance else levels,
        )

    def charts(self, *columns: str) -> list[Chart]:
        """A chart, all to one scale, for each of the measures named that the run has."""
        return on_same_axes([self.chart(each.column) for each in self.measures(*columns)])

    def _levels(self, column: str) -> list[tuple[float, str]]:
        """The horizontal lines of a measure's chart, each with its text."""
        if column == "bayesian_mi" and math.isfinite(self.ceiling):
            return [(self.ceiling, "entropy of the labels")]
        targets: Sequence[float] = self.run.settings.get("targets", ())
        return [(target, "") for target in targets if column == self.quality.column]

    def _traces(self, column: str) -> list[Trace]:
        found = (
            (look, self._estimates.get((curve, column), {})) for curve, look in self.looks.items()
        )
        return [
            Trace(look, by_size)
            for look, by_size in found
            if any(row["value"] is not None for row in by_size.values())
        ]

    @cached_property
    def _estimates(self) -> dict[tuple[Key, str], dict[int, Row]]:
        in_unit = [name for name, each in MEASURES.items() if each.form == "information"]
        scale = pl.when(pl.col("measure").is_in(in_unit)).then(self.scale).otherwise(1.0)
        found: dict[tuple[Key, str], dict[int, Row]] = {}
        for row in self._points().with_columns(pl.col(*_NO_ESTIMATE) * scale).to_dicts():
            found.setdefault((self.curve_of(row), row["measure"]), {})[row["n"]] = row
        return found


def ranked(row: Row) -> float:
    """A row's `value` for sorting, with one that is undefined below all others."""
    value = row["value"]
    return -math.inf if value is None or math.isnan(value) else float(value)
