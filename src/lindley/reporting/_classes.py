"""Results by label, and what accuracy hides where some classes are rare."""

from collections.abc import Callable
from typing import Any

import polars as pl

from lindley.reporting._table import Cell, Row, Table, name_cell, shade
from lindley.reporting._view import View
from lindley.reporting._wording import number, percent

MOST_LABELS = 60

# Accuracy misleads once the commonest class alone scores this much.
_DOMINANT = 0.75
_OF_GUESSES = ("micro_f1", "accuracy", "balanced_accuracy", "macro_f1", "entity_f1")


def imbalance(view: View[Any], best: Any) -> str:
    """For a finding: what guessing scores, and the `best` curve's balanced accuracy."""
    majority = view.run.data.get("majority_accuracy") or 0
    balanced = view.at(best, "balanced_accuracy")["value"]
    if balanced is None or majority < min([_DOMINANT, *view.run.settings.get("targets", ())]):
        return ""
    return (
        f"Always guessing the commonest class already scores {percent(majority)}, so accuracy says "
        f"little; the balanced accuracy of {view.looks[best].brief} is {percent(balanced)}."
    )


def guesses_table(view: View[Any]) -> Table:
    """Each measure of the guesses and the ranking that the run has, at the largest size."""
    measures = view.measures(*_OF_GUESSES, "auroc", "recall_at_1pct_fpr")
    rows = [
        [name_cell(look), *(each.cell(view.at(curve, each.column)) for each in measures)]
        for curve, look in view.looks.items()
    ]
    return Table([Cell(""), *(Cell(each.title) for each in measures)], rows)


def recall_table(view: View[Any]) -> Table:
    """Recall and precision, for the test labels with the lowest recall."""

    def cell(row: Row) -> Cell:
        precision = "never guessed" if row["precision"] is None else percent(row["precision"], 0)
        return Cell(percent(row["recall"], 0), note=precision, shade=row["recall"] - 1)

    return _by_label(view, pl.mean("recall"), cell)


def information_table(view: View[Any]) -> Table:
    """Information and recall, for the commonest test labels."""
    values = view.run.tables["by_label"].filter(n=view.sizes[-1])["bayesian_mi"]
    shade_of = shade(values)

    def cell(row: Row) -> Cell:
        value, recall = row["bayesian_mi"], percent(row["accuracy"], 0)
        return Cell(number(value * view.scale), note=recall, shade=shade_of(value))

    return _by_label(view, -pl.mean("count"), cell)


def _by_label(view: View[Any], order: pl.Expr, cell: Callable[[Row], Cell]) -> Table:
    """A row for each test label, by rising `order`, and a column for each curve at its end."""
    table = view.run.tables["by_label"].filter(pl.col("count") > 0)
    table = table.filter(n=view.sizes[-1]) if "n" in table.columns else table
    found = {(view.curve_of(row), row["label"]): row for row in table.to_dicts()}
    labels = table.group_by("label", "count", maintain_order=True).agg(order=order)
    rows = [
        [Cell(label), Cell(f"{count:,}"), *(cell(found[curve, label]) for curve in view.looks)]
        for label, count, _ in labels.sort("order", maintain_order=True).head(MOST_LABELS).rows()
    ]
    return Table([Cell("Label"), Cell("In test"), *map(name_cell, view.looks.values())], rows)
