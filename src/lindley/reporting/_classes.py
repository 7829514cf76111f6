"""What accuracy hides where some classes are rare. Older runs have none of these figures."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from lindley.core.class_figures import MEANS_OF_CLASSES
from lindley.reporting._table import Cell, Table, name_cell
from lindley.reporting._view import View
from lindley.reporting._wording import percent

MOST_LABELS = 60

# Accuracy misleads once the commonest class alone scores this much.
_DOMINANT = 0.75


def imbalance(view: View[Any], best: Any) -> str:
    """For a finding: what guessing scores, and the `best` curve's balanced accuracy."""
    majority, means = view.run.data.get("majority_accuracy") or 0, _means(view)
    if not means or majority < min([_DOMINANT, *view.run.settings.get("targets", ())]):
        return ""
    return (
        f"Always guessing the commonest class already scores {percent(majority)}, so accuracy says "
        f"little; the balanced accuracy of {view.looks[best].brief} is "
        f"{percent(means[best]['balanced_accuracy'])}."
    )


def balance_table(view: View[Any]) -> Table:
    """Accuracy beside the figures in which every class weighs the same, at the largest size."""
    means, names = _means(view), ("accuracy", *MEANS_OF_CLASSES)
    rows = [
        [name_cell(look), *(Cell(percent(means[curve][name])) for name in names)]
        for curve, look in view.looks.items()
        if means
    ]
    return Table(list(map(Cell, ("", "Accuracy", "Balanced accuracy", "Macro-F1"))), rows)


def recall_table(view: View[Any]) -> Table:
    """Recall and precision at the largest size, for the test labels with the lowest recall."""
    table = view.run.tables["by_label"]
    table = table.filter(n=table["n"].max()) if "n" in table.columns else table
    found = table.rows_by_key([*_keys(table), "label"], named=True, unique=True)
    by_label = table.group_by("label", "count", maintain_order=True).agg(pl.mean("recall"))

    def cell(row: Mapping[str, Any]) -> Cell:
        precision = "never guessed" if row["precision"] is None else percent(row["precision"], 0)
        return Cell(percent(row["recall"], 0), note=precision, shade=row["recall"] - 1)

    curves = [(curve,) if isinstance(curve, str) else curve for curve in view.looks]
    rows = [
        [Cell(label), Cell(f"{count:,}"), *(cell(found[*curve, label]) for curve in curves)]
        for label, count, _ in by_label.sort("recall", maintain_order=True).head(MOST_LABELS).rows()
    ]
    return Table([Cell("Label"), Cell("In test"), *map(name_cell, view.looks.values())], rows)


def _means(view: View[Any]) -> dict[Any, dict[str, Any]]:
    curves = view.run.tables["curves"]
    if view.are_numbers or "macro_f1" not in curves.columns:
        return {}
    last = curves.filter(n=curves["n"].max()).group_by(_keys(curves))
    means = last.agg(pl.mean("accuracy", *MEANS_OF_CLASSES))
    return means.rows_by_key(_keys(curves), named=True, unique=True)


def _keys(table: pl.DataFrame) -> list[str]:
    """The columns that tell a run's curves apart."""
    return ["method"] if "method" in table.columns else ["representation", "agent"]
