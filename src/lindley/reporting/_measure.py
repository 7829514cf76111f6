"""What each measure is called, and how its values are written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from lindley.reporting._table import Cell, Row, ends_of
from lindley.reporting._wording import capitalised, exact_percent, number, percent


@dataclass(frozen=True)
class Measure:
    """One measure.

    Attributes:
        column: Its name in a run's tables.
        name: What it is called in a sentence, and on an axis.
        form: Information has the report's unit, a share is a percentage, and a score is plain.
        chance: What guessing gets, if that is one value. Charts draw a line there.
        topic: What its chart is called, if not `name`.
    """

    column: str
    name: str
    form: Literal["information", "share", "score"] = "share"
    chance: float | None = None
    topic: str = ""

    @property
    def title(self) -> str:
        """Its name at the start of a line."""
        return capitalised(self.name)

    def about(self, classes: Sequence[str]) -> Self:
        """The measure with the class named, if it is about the second of `classes`."""
        return replace(self, name=self.name.format(*classes[:2]))

    def axis(self, unit: str) -> str:
        """Its title, with the report's `unit` if it is information."""
        return f"{self.title} ({unit})" if self.form == "information" else self.title

    def text(self, value: float | None) -> str:
        """A measured value."""
        return percent(value) if self.form == "share" else number(value)

    def phrase(self, value: float | None) -> str:
        """A measured value with its name."""
        text = self.text(value)
        return f"{text} {self.name}" if self.form == "share" else f"an {self.name} of {text}"

    def target(self, value: float) -> str:
        """A value that the user chose."""
        return exact_percent(value) if self.form == "share" else f"{self.name} = {value:g}"

    def cell(self, row: Row, *, strong: bool = False) -> Cell:
        """A row's `value`, with its `low` and `high`."""
        if self.form == "share":
            return Cell(percent(row["value"]), ends_of(row, 1, scale=100), strong=strong)
        decimals = 3 if self.form == "score" else 2  # An AUROC is often within 0.01 of 1.
        return Cell(number(row["value"], decimals), ends_of(row, decimals), strong=strong)


def _with_variants(base: Measure) -> Iterator[Measure]:
    """A measure, and those that a control task and a split into seen and unseen words add."""
    column, topic = base.column, base.topic or base.name
    yield base
    for variant, where in (
        (f"control_{column}", "the control task"),
        (f"{column}_seen", "seen words"),
        (f"{column}_unseen", "unseen words"),
    ):
        yield Measure(variant, base.name, base.form, base.chance, f"{topic} on {where}")
    selectivity = f"selectivity_{column}".removesuffix("_bayesian_mi")
    yield Measure(selectivity, "task minus control", base.form, 0, f"selectivity in {topic}")


MEASURES = {
    each.column: each
    for each in (
        *_with_variants(Measure("bayesian_mi", "Bayesian MI", "information", 0, "information")),
        Measure("entropy", "loss without inputs", "information"),
        Measure("conditional_entropy", "loss", "information"),
        Measure("added_information", "fall in loss", "information", 0, "added information"),
        *_with_variants(Measure("micro_f1", "micro-F1")),
        *_with_variants(Measure("accuracy", "accuracy")),
        *_with_variants(Measure("r2", "R²", "score", 0)),
        Measure("balanced_accuracy", "balanced accuracy"),
        Measure("macro_f1", "macro-F1"),
        Measure("entity_f1", "entity F1"),
        Measure("auroc", "AUROC", "score", 0.5, "ranking"),
        Measure("recall_at_1pct_fpr", "recall of {1!r} at 1% false positives"),
        Measure("rmse", "root mean squared error", "score", topic="typical error"),
        Measure("coverage", "share", topic="labels within their 95% interval"),
    )
}
