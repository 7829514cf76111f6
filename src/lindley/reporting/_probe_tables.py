"""The tables of a `probe` run."""

import math
from collections.abc import Iterable
from itertools import combinations, groupby

import polars as pl

from lindley.reporting._classes import MOST_LABELS
from lindley.reporting._looks import CurveKey
from lindley.reporting._probe import ProbeView, Row
from lindley.reporting._quality import (
    ACCURACY,
    AUROC,
    BALANCED_ACCURACY,
    ENTITY_F1,
    MACRO_F1,
    recall_of,
)
from lindley.reporting._table import Cell, Table, ends_of, landmarks, name_cell
from lindley.reporting._wording import MISSING, counted, gap, number, percent, size_range

_MOST_PAIRS = 120
_BOUNDS = {None: "", "lower": "≥ ", "upper": "≤ "}


def summary_table(view: ProbeView) -> Table:
    """Information at a few sizes, in bold where it clearly leads, and the last qualities."""
    sizes = landmarks(view.sizes, (10, 100, 1_000, 10_000), count=4)
    header = [Cell(""), *(Cell(counted(n, "label")) for n in sizes)]
    qualities = view.qualities
    header += [Cell(each.title, note=f"at {sizes[-1]:,}") for each in qualities]

    def cell(curve: CurveKey, n: int) -> Cell:
        row = view.at(curve, n)
        return Cell(number(row["value"]), ends_of(row), strong=view.clear_leader(n) == curve)

    def last(curve: CurveKey) -> list[Cell]:
        return [each.cell(view.at(curve, sizes[-1], each.column)) for each in qualities]

    rows = [
        [name_cell(look), *(cell(curve, n) for n in sizes), *last(curve)]
        for curve, look in view.looks.items()
    ]
    return Table(header, rows)


def classes_table(view: ProbeView) -> Table:
    """Each measure of the guesses and the ranking that the run has, at the largest size."""
    recall = recall_of(view.run.data["classes"][-1])
    found = {
        each: [view.at(curve, view.sizes[-1], each.column) for curve in view.looks]
        for each in (ACCURACY, BALANCED_ACCURACY, MACRO_F1, ENTITY_F1, AUROC, recall)
    }
    found = {each: rows for each, rows in found.items() if rows[0]["value"] is not None}
    rows = [
        [name_cell(look), *(each.cell(rows[at]) for each, rows in found.items())]
        for at, look in enumerate(view.looks.values())
    ]
    return Table([Cell(""), *(Cell(each.title) for each in found)], rows)


def leads_table(view: ProbeView) -> Table:
    """Each curve that leads clearly somewhere, and at which sizes; then where none does."""
    stretches: dict[CurveKey | None, list[str]] = {}
    for leader, group in groupby(view.sizes, view.clear_leader):
        sizes = list(group)
        ends = dict.fromkeys(f"{n:,}" for n in (sizes[0], sizes[-1]))
        stretches.setdefault(leader, []).append(" to ".join(ends))
    rows = [
        [
            name_cell(view.looks[leader]) if leader else Cell("No clear difference at the top"),
            Cell("; ".join(stretches[leader])),
        ]
        for leader in sorted(stretches, key=lambda leader: leader is None)
    ]
    return Table([Cell("Leader"), Cell("With so many labels")], rows, n_names=2)


def crossings_table(view: ProbeView) -> Table:
    """Where one curve that was clearly behind another gets clearly ahead of it."""
    rows = [
        [
            Cell(size_range(row["n_before"], row["n_after"])),
            name_cell(view.looks[CurveKey(row["representation"], row["agent"])]),
            name_cell(view.looks[CurveKey(row["other_representation"], row["other_agent"])]),
        ]
        for row in view.run.tables["crossings"].sort("n_after", "n_before").to_dicts()
    ]
    return Table([Cell("Somewhere from"), Cell("This one"), Cell("Overtakes")], rows, n_names=3)


def rivals_table(view: ProbeView) -> Table:
    """Every other curve minus the one that ends highest."""
    best = view.ranking[0]
    pairs = [(curve, best) for curve in view.looks if curve != best]
    table = _differences(view, pairs)
    return Table(
        [table.header[0], *table.header[2:]], [[row[0], *row[2:]] for row in table.rows], n_names=1
    )


def pairs_table(view: ProbeView) -> Table | None:
    """The difference of every pair of curves, unless that would swamp the page."""
    pairs = list(combinations(view.ranking, 2))
    return _differences(view, pairs) if len(pairs) <= _MOST_PAIRS else None


def lengths_table(view: ProbeView) -> Table:
    """Description lengths and the sizes at which something happens, with bounds marked."""
    epsilon = view.run.settings["epsilon"]
    at_epsilon = "" if epsilon is None else f"ε = {epsilon * view.scale:.3g}"
    columns = {
        "mdl": Cell("MDL", note=f"{view.unit}, N = {view.sizes[-1]:,}"),
        "marginal_mdl": Cell("MDL", note="without inputs"),
        "sdl": Cell("SDL", note=f"{view.unit}, {at_epsilon}"),
        "sample_complexity": Cell("Sample complexity", note=f"labels, {at_epsilon}"),
        "turns_positive": Cell("Turns positive", note="labels"),
    }
    table = view.run.tables["lengths"]
    found = table.rows_by_key([*CurveKey._fields, "measure"], named=True, unique=True)
    measures = [measure for measure in columns if measure in table["measure"]]

    def cell(curve: CurveKey, measure: str) -> Cell:
        if (row := found.get((*curve, measure))) is None or row["value"] is None:
            return Cell(MISSING)
        is_length = measure.endswith("dl")
        decimals = int(is_length and abs(row["value"]) < 100)

        def text(value: float) -> str:
            return number(value * view.scale if is_length else value, decimals)

        if row["low"] is not None and row["high"] is None:
            # The interval runs beyond the data, so only its lower end can tell anything.
            is_vacuous = row["low"] <= (0 if is_length else 1)
            return Cell(MISSING if is_vacuous else f"≥ {text(row['low'])}", hint="no upper bound")
        says_more = row["low"] not in (None, row["high"])
        says_more &= (row["low"], row["high"], row["bound"]) != (1, row["value"], "upper")
        return Cell(
            _BOUNDS[row["bound"]] + text(row["value"]),
            (text(row["low"]), text(row["high"])) if says_more else None,
            hint=f"{row['bound']} bound" if row["bound"] else "",
        )

    rows = [
        [name_cell(look), *(cell(curve, measure) for measure in measures)]
        for curve, look in view.looks.items()
    ]
    return Table([Cell(""), *map(columns.__getitem__, measures)], rows if measures else [])


def labels_table(view: ProbeView) -> Table:
    """Information and accuracy at the largest size, for the commonest test labels."""
    table = view.run.tables["by_label"].filter(pl.col("n") == view.sizes[-1], pl.col("count") > 0)
    found = table.rows_by_key([*CurveKey._fields, "label"], named=True, unique=True)
    counts = table.unique("label", maintain_order=True).select("label", "count")
    commonest = counts.sort("count", descending=True, maintain_order=True).head(MOST_LABELS)
    largest = _largest(row["bayesian_mi"] for row in found.values())

    def cell(row: Row) -> Cell:
        value = row["bayesian_mi"]
        shade = _shade(value, largest)
        return Cell(number(value * view.scale), note=percent(row["accuracy"], 0), shade=shade)

    rows = [
        [Cell(label), Cell(f"{count:,}"), *(cell(found[*curve, label]) for curve in view.looks)]
        for label, count in commonest.rows()
    ]
    return Table([Cell("Label"), Cell("In test"), *map(name_cell, view.looks.values())], rows)


def _differences(view: ProbeView, pairs: list[tuple[CurveKey, CurveKey]]) -> Table:
    found = [[view.difference(*pair, n) for n in view.sizes] for pair in pairs]
    largest = _largest(row["value"] for rows in found for row in rows)

    def cell(row: Row) -> Cell:
        text = gap(row["value"], signed=True)
        hint = f"95% interval: {gap(row['low'])} to {gap(row['high'])}"
        if row["clear"]:
            return Cell(text, hint=hint, shade=_shade(row["value"], largest))
        return Cell(f"({text})", hint=f"No clear difference. {hint}")

    rows = [
        [*(name_cell(view.looks[curve]) for curve in pair), *map(cell, rows)]
        for pair, rows in zip(pairs, found, strict=True)
    ]
    header = [Cell("Training labels:"), Cell("minus"), *(Cell(f"{n:,}") for n in view.sizes)]
    return Table(header, rows, n_names=2)


def _largest(values: Iterable[float | None]) -> float:
    return max((abs(each) for each in values if each and math.isfinite(each)), default=1.0)


def _shade(value: float, largest: float) -> float:
    if not value or math.isnan(value):
        return 0.0
    return math.copysign(0.15 + 0.85 * min(abs(value) / largest, 1), value)
