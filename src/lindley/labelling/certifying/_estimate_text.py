"""Estimates as they are printed: the commonest classes, and the groups with the most checks."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

_LINES_SHOWN, _CLASSES_BY_GROUP = 10, 3
_SCORES = ("precision", "recall", "f1")


def about_estimates(table: pl.DataFrame, facts: Mapping[str, Any]) -> list[str]:
    """The lines that describe a table of estimates and its summary."""
    overall = table.filter(pl.col("group").is_null())
    shares = overall.filter(quantity="share").sort("estimate", descending=True, maintain_order=True)
    lines = [
        f"From {facts['n_checks']:,} random checks among the {facts['n_rows']:,} rows of "
        f"{facts['predictions']}, in percent with 95% intervals:",
        "",
        *_by_class(overall, shares, "given" if "wrong_share" in facts else "predicted"),
        "",
        _about_accuracy(facts),
    ]
    if facts["by"] is not None:
        commonest = shares["class"].head(_CLASSES_BY_GROUP).to_list()
        lines += ["", *_by_group(table.drop_nulls("group"), facts["by"], commonest)]
    if any("?" in line.split() for line in lines):
        lines += ["", "? means that no check speaks of that figure. More checks would."]
    return lines


def _about_accuracy(facts: Mapping[str, Any]) -> str:
    if "wrong_share" in facts:
        wrong = _interval(facts["wrong_share"], facts["wrong_low"], facts["wrong_high"], "%")
        return f"Of the labels that were audited, {wrong} are wrong."
    accuracy = _interval(facts["accuracy"], facts["accuracy_low"], facts["accuracy_high"], "%")
    of_sets = " on whole sets of tags" if facts["label_type"] == "tags" else ""
    line = f"The model's accuracy{of_sets} is {accuracy}."
    if n_earlier := facts["n_rows"] - facts["n_scored"]:
        line += (
            f" Its scores leave out the {n_earlier:,} row(s) that had a label already, since it "
            "may have learnt from them."
        )
    return line


def _by_class(table: pl.DataFrame, shares: pl.DataFrame, counted_as: str) -> list[str]:
    cells = _cells(table)
    rows = [
        [
            name,
            cells["share", name],
            f"{100 * counted:.1f}",
            *(cells[each, name] for each in _SCORES),
        ]
        for name, counted in shares.select("class", "predicted_share").iter_rows()
    ]
    return _aligned(["class", "share", counted_as, "precision", "recall", "F1"], rows, "classes")


def _by_group(table: pl.DataFrame, by: str, classes: Sequence[str]) -> list[str]:
    shown = table.filter(pl.col("class").is_null() | pl.col("class").is_in(classes))
    groups = shown.sort("n_checks", descending=True, maintain_order=True)
    rows = []
    for group in groups.partition_by("group"):
        cells = _cells(group)
        figures = [cells["accuracy", None], *(cells["share", name] for name in classes)]
        rows.append([group["group"][0], f"{group['n_checks'][0]:,}", *figures])
    header = [by, "checks", "accuracy", *(f"share of {name}" for name in classes)]
    return _aligned(header, rows, "groups")


def _cells(table: pl.DataFrame) -> dict[tuple[str, str | None], str]:
    lines = table.select("quantity", "class", "estimate", "low", "high").iter_rows()
    return {(quantity, name): _interval(*values) for quantity, name, *values in lines}


def _interval(estimate: float | None, low: float, high: float, unit: str = "") -> str:
    if estimate is None:
        return "?"
    return f"{100 * estimate:.1f}{unit} ({100 * low:.1f} to {100 * high:.1f})"


def _aligned(header: list[str], rows: list[list[str]], plural: str) -> list[str]:
    shown = [[" ".join(cell.split()) for cell in row] for row in [header, *rows[:_LINES_SHOWN]]]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in shown
    ]
    n_more = len(rows) - _LINES_SHOWN
    return lines + [f"... and {n_more:,} more {plural}"] * (n_more > 0)
