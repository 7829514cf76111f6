"""How good predictions are, beside their bits: accuracy and others, or R² for numbers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from lindley.reporting._table import Cell, ends_of
from lindley.reporting._wording import exact_percent, number, percent


class Quality(NamedTuple):
    """One such measure: its `column` in a run's tables, and its `name` inside a sentence."""

    column: str
    name: str
    is_share: bool

    @property
    def title(self) -> str:
        """Its name at the start of a line."""
        return self.name[0].upper() + self.name[1:]

    def text(self, value: float | None) -> str:
        """A measured value."""
        return percent(value) if self.is_share else number(value)

    def phrase(self, value: float | None) -> str:
        """A measured value with its name."""
        return (
            f"{self.text(value)} {self.name}"
            if self.is_share
            else f"an {self.name} of {self.text(value)}"
        )

    def target(self, value: float) -> str:
        """A value that the user chose."""
        return exact_percent(value) if self.is_share else f"{self.name} = {value:g}"

    def cell(self, row: Mapping[str, Any], *, with_ends: bool = True) -> Cell:
        """A row's `value`, with its `low` and `high`."""
        return Cell(
            self.text(row["value"]), ends_of(row, shares=self.is_share) if with_ends else None
        )


ACCURACY, R2 = Quality("accuracy", "accuracy", is_share=True), Quality("r2", "R²", is_share=False)
BALANCED_ACCURACY = Quality("balanced_accuracy", "balanced accuracy", is_share=True)
MACRO_F1 = Quality("macro_f1", "macro-F1", is_share=True)
ENTITY_F1 = Quality("entity_f1", "entity F1", is_share=True)
AUROC = Quality("auroc", "AUROC", is_share=False)


def recall_of(name: str) -> Quality:
    """The recall of the class `name`, which is the second of two."""
    return Quality("recall_at_1pct_fpr", f"recall of {name!r} at 1% false positives", is_share=True)
