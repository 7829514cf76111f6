"""What a report needs of any run."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import polars as pl

from lindley.core.errors import unknown_name
from lindley.core.units import per_nat
from lindley.reporting._chart import Chart
from lindley.reporting._looks import Look
from lindley.reporting._quality import ACCURACY, R2, Quality
from lindley.store import Run

Key = TypeVar("Key")


@dataclass(frozen=True, eq=False)
class View(ABC, Generic[Key]):
    """A run as a report shows it.

    Attributes:
        run: What was saved.
        looks: The look of each of its curves.
        unit: The report's unit, which need not be the run's.
        title: What tells it from the report's other runs.
    """

    run: Run
    looks: Mapping[Key, Look]
    unit: str
    title: str

    @property
    def scale(self) -> float:
        """The factor from the run's unit to the report's."""
        return per_nat(self.unit) / per_nat(self.run.settings["unit"])

    @property
    def are_numbers(self) -> bool:
        """Whether the labels are numbers, and not classes."""
        return self.run.data.get("label_type") == "number"

    @property
    def quality(self) -> Quality:
        """The measure that stands beside the bits."""
        return R2 if self.are_numbers else ACCURACY

    @property
    def ceiling(self) -> float:
        """The entropy of the test labels. Numbers have no limit to what can be learnt."""
        return math.inf if self.are_numbers else float(self.run.data["label_entropy"]) * self.scale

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

    def chart(self, measure: str) -> Chart:
        """One measure, named like its column, against the number of labels."""
        if measure not in (charts := self._by_measure()):
            raise unknown_name("measure", measure, charts)
        return charts[measure]()

    def _by_measure(self) -> dict[str, Callable[[], Chart]]:
        return {"bayesian_mi": self.information_chart, self.quality.column: self.accuracy_chart}

    @abstractmethod
    def information_chart(self) -> Chart:
        """Bayesian MI against the number of labels."""

    @abstractmethod
    def accuracy_chart(self) -> Chart:
        """Accuracy, or R², against the number of labels."""

    def _ceiling_level(self) -> Sequence[tuple[float, str]]:
        return [] if self.are_numbers else [(self.ceiling, "entropy of the labels")]


def ranked(row: Mapping[str, Any]) -> float:
    """A row's `value` for sorting, with one that is undefined below all others."""
    value = row["value"]
    return float(value) if value is not None and value == value else float("-inf")
