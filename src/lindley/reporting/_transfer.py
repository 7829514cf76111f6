"""Runs with different training sets as a matrix: a row for each, and a column for each test set."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from lindley.reporting._canvas import COLUMN, FAINT_INK, choose_fonts, house_style, legible
from lindley.reporting._looks import CurveKey
from lindley.reporting._measure import MEASURES, Measure
from lindley.reporting._probe import ProbeView
from lindley.reporting._table import Cell, Table, ends_of
from lindley.reporting._view import ranked
from lindley.reporting._wording import MISSING, number

_MOST_CURVES = 3
_CELL, _NAME_WIDTH = 0.46, 18


class _Set(NamedTuple):
    """A training or a test set. Without a `source`, `facts` such as its size identify it."""

    name: str
    source: str | None
    facts: Hashable


@dataclass(frozen=True, eq=False)
class Matrix:
    """One curve, at the largest size of each run.

    Attributes:
        title: The curve's name, and the task's if the report has several.
        tables: One for AUROC or R², where the labels have either, and one for Bayesian MI.
        note: What a reader needs to know of the cells.
    """

    title: str
    tables: Sequence[Table]
    note: str

    def __str__(self) -> str:
        lines = [f"Transfer of {self.title}", self.note]
        for table in self.tables:
            texts = [[cell.text for cell in row] for row in (table.header, *table.rows)]
            first, *widths = (max(map(len, column)) for column in zip(*texts, strict=True))
            lines.append("")
            lines += [
                "  ".join([name.ljust(first), *map(str.rjust, row, widths)]) for name, *row in texts
            ]
        return "\n".join(lines)


_Grid = list[tuple[_Set, dict[_Set, ProbeView]]]


def transfer_matrices(views: Sequence[ProbeView]) -> list[Matrix]:
    """A matrix for each task and curve. Older runs, which do not name their test, are left out."""
    tasks: dict[tuple[str, str], list[ProbeView]] = {}
    for view in views:
        if "test" in view.run.data:
            tasks.setdefault((view.run.data["task"], view.label_type.name), []).append(view)
    matrices = []
    for (task, _), alike in tasks.items():
        looks = {curve: look for view in alike for curve, look in view.looks.items()}
        grids = {curve: _grid([view for view in alike if curve in view.looks]) for curve in looks}
        curves, choice = _shown({curve: grid for curve, grid in grids.items() if _is_matrix(grid)})
        suffix = f" for {task}" if len(tasks) > 1 else ""
        matrices += [_matrix(looks[c].name + suffix, c, grids[c], choice) for c in curves]
    return matrices


def _matrix(title: str, curve: CurveKey, grid: _Grid, choice: str) -> Matrix:
    trained, cells = zip(*grid, strict=True)
    views = [view for row in cells for view in row.values()]
    # The columns follow the order of the rows, so that there is a diagonal.
    sources = [each.source for each in trained]
    tests = sorted(
        dict.fromkeys(test for row in cells for test in row),
        key=lambda each: sources.index(each.source) if each.source in sources else len(sources),
    )
    own = {view.run.data["held_out"] for view in views if not view.is_transfer}
    diagonal = "were held out" if all(own) else "may have been trained on: see the warnings"
    sentences = [
        "Rows are training sets and columns are test sets, at the largest size of each run.",
        f"Where both are the same set, the test rows {diagonal}." * bool(own),
        "Brackets mean no clear difference from chance.",
        choice,
    ]
    note = " ".join(filter(None, sentences))
    ceiling = max(0.01, *(view.ceiling for view in views))
    # How far from chance each measure has its strongest colour.
    reach = {"auroc": 0.5, "r2": 1.0, "bayesian_mi": ceiling if np.isfinite(ceiling) else 1.0}

    def table(measure: Measure) -> Table:
        rows = [
            [
                Cell(name),
                *(_cell(row.get(test), curve, measure, reach[measure.column]) for test in tests),
            ]
            for name, row in zip(_names(trained), cells, strict=True)
        ]
        header = [Cell(measure.axis(views[0].unit)), *map(Cell, _names(tests))]
        return Table(header, rows, caption=f"Transfer, with 95% intervals. {note}")

    columns = [each for each in reach if each in views[0].run.tables["curves"].columns]
    return Matrix(title, [table(MEASURES[each]) for each in columns], note)


def _cell(view: ProbeView | None, curve: CurveKey, measure: Measure, reach: float) -> Cell:
    if view is None or (row := view.at(curve, measure.column))["value"] is None:
        return Cell(MISSING)
    is_clear = row["low"] is not None and not row["low"] <= measure.chance <= row["high"]
    shade, text = (
        float(np.clip((row["value"] - measure.chance) / reach, -1, 1)),
        number(row["value"]),
    )
    return Cell(text if is_clear else f"({text})", ends_of(row), shade=shade)


def _grid(views: Sequence[ProbeView]) -> _Grid:
    """Runs on one training set share a row, unless they also share a test set."""
    grid: _Grid = []
    for view in views:
        data, pool = view.run.data, view.run.settings.get("pool")
        train = _Set(data["name"], data["source"], (pool, data["source"] or data["n_train"]))
        facts = data["test_source"] or (data["n_test"], data["label_entropy"], data["held_out"])
        test = _Set(data["test"], data["test_source"], facts)
        if free := [row for each, row in grid if each == train and test not in row]:
            free[0][test] = view
        else:
            grid.append((train, {test: view}))
    return grid


def _is_matrix(grid: _Grid) -> bool:
    """Whether several training sets meet: in a test set, or by one being another's test set."""
    others = [(train, test) for train, row in grid for test in row if row[test].is_transfer]
    return any(
        train != other and (test in row or (test.source and test.source == other.source))
        for train, test in others
        for other, row in grid
    )


def _shown(grids: Mapping[CurveKey, _Grid]) -> tuple[list[CurveKey], str]:
    """All the curves or, of many, the best. It is chosen on held-out rows if the runs have any."""
    if len(grids) <= _MOST_CURVES:
        return list(grids), ""
    views = {curve: [v for _, row in grid for v in row.values()] for curve, grid in grids.items()}
    held_out = {curve: [v for v in each if v.run.data["held_out"]] for curve, each in views.items()}
    where = "in these very cells, which flatters them"
    if all(held_out.values()):
        views, where = held_out, "on the training sets’ own held-out rows"
    best = max(views, key=lambda curve: fmean(ranked(v.at(curve)) for v in views[curve]))
    return [best], (
        f"Of {len(grids)} curves, this one has the most information {where}. "
        "The others are in each run’s curves.csv."
    )


def _names(sets: Sequence[_Set]) -> list[str]:
    """Namesakes are told apart by their folders, or else numbered."""
    names = [
        each.source or each.name
        if any(other.name == each.name and other.source != each.source for other in sets)
        else each.name
        for each in sets
    ]
    uses = Counter(names)
    return [
        f"{name} ({names[: at + 1].count(name)})" if uses[name] > 1 else name
        for at, name in enumerate(names)
    ]


@house_style()
def draw_matrices(matrices: Sequence[Matrix]) -> Figure:
    """A row of heat maps for each matrix: blue above chance, and red below."""
    heights = [_CELL * len(each.tables[0].rows) + 1.45 for each in matrices]
    n_columns = max(sum(len(table.header) - 1 for table in each.tables) for each in matrices)
    width = max(_CELL * n_columns + 1.7, COLUMN)
    figure = Figure((width, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(matrices), squeeze=False, height_ratios=heights)
    for part, matrix in zip(parts.flat, matrices, strict=True):
        part.suptitle(legible(matrix.title, 60), fontsize=8.5)
        row = part.subplots(1, len(matrix.tables), sharey=True, squeeze=False)
        for axes, table in zip(row.flat, matrix.tables, strict=True):
            _draw_table(axes, table)
        part.axes[0].set_ylabel("Trained on")
        part.supxlabel("In brackets: not clear of chance", fontsize=7.5, color=FAINT_INK)
    choose_fonts(figure.findobj(Text))
    return figure


def _draw_table(axes: Axes, table: Table) -> None:
    (title, *tests), rows = table.header, [row[1:] for row in table.rows]
    shades = [[cell.shade for cell in row] for row in rows]
    axes.pcolormesh(shades, cmap="RdBu", vmin=-1.25, vmax=1.25, edgecolors="white", linewidth=1)
    for down, row in enumerate(rows):
        for across, cell in enumerate(row):
            colour = "white" if abs(cell.shade) > 0.75 else "black"
            text = axes.text(across + 0.5, down + 0.5, cell.text, ha="center", va="center")
            text.set(color=colour, fontsize=7.5, in_layout=False)
    rows_at, columns_at = (np.arange(n) + 0.5 for n in np.shape(shades))
    columns = [legible(cell.text, _NAME_WIDTH) for cell in tests]
    axes.set_xticks(columns_at, columns, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(rows_at, [legible(row[0].text, _NAME_WIDTH) for row in table.rows])
    axes.set(title=title.text, xlabel="Tested on", frame_on=False, ylim=(len(rows), 0))
    axes.tick_params(length=0, labelsize=7.5)
