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

from lindley.reporting._canvas import FAINT_INK, choose_fonts, house_style, legible
from lindley.reporting._looks import CurveKey
from lindley.reporting._probe import ProbeView, Row
from lindley.reporting._table import Cell, Table, ends_of
from lindley.reporting._view import ranked
from lindley.reporting._wording import MISSING, number

_MOST_CURVES = 3
_BRACKETS = "Brackets mean no clear difference from chance."
_CELL, _NAME_WIDTH = 0.46, 18


class _Set(NamedTuple):
    """A training or a test set. Without a `source`, `facts` such as its size identify it."""

    name: str
    source: str | None
    facts: Hashable


class Measure(NamedTuple):
    """What a cell holds, the value that guessing gets, and how far from it colours reach."""

    column: str
    title: str
    chance: float
    reach: float


@dataclass(frozen=True, eq=False)
class Matrix:
    """One curve, at the largest size of each run.

    Attributes:
        curve: The representation and the agent.
        rows: The names of the training sets.
        columns: Those of the test sets.
        cells: `[row][column]`, None where no run has that pair.
        title: The curve's name, and the task's if the report has several.
        choice: How the curve was chosen, if the runs have too many to show.
    """

    curve: CurveKey
    rows: Sequence[str]
    columns: Sequence[str]
    cells: Sequence[Sequence[ProbeView | None]]
    title: str
    choice: str

    @property
    def views(self) -> list[ProbeView]:
        """The runs in the cells."""
        return [view for row in self.cells for view in row if view]

    @property
    def measures(self) -> list[Measure]:
        """One that needs no calibration, or R² for numbers; and Bayesian MI."""
        view = self.views[0]
        reach = 1.0 if view.are_numbers else max(0.01, *(each.ceiling for each in self.views))
        bits = Measure("bayesian_mi", f"Bayesian MI ({view.unit})", 0, reach)
        score = (
            Measure("r2", "R²", 0, 1) if view.are_numbers else Measure("auroc", "AUROC", 0.5, 0.5)
        )
        return [score, bits]

    @property
    def note(self) -> str:
        """What a reader needs to know of the cells."""
        own = {view.run.data["held_out"] for view in self.views if not view.is_transfer}
        diagonal = "Where both are the same set, the test rows " + (
            "were held out." if all(own) else "may have been trained on: see the warnings."
        )
        sentences = [
            "Rows are training sets and columns are test sets, at the largest size of each run.",
            diagonal if own else "",
            _BRACKETS,
            self.choice,
        ]
        return " ".join(filter(None, sentences))

    def estimate(self, view: ProbeView | None, measure: Measure) -> Row:
        """A cell's `value`, `low` and `high`, its `shade` from −1 to 1, and its `text`."""
        row = view.at(self.curve, view.sizes[-1], measure.column) if view else None
        if row is None or row["value"] is None:
            return {"low": None, "high": None, "shade": 0.0, "text": MISSING}
        shade = float(np.clip((row["value"] - measure.chance) / measure.reach, -1, 1))
        is_clear = row["low"] is not None and not row["low"] <= measure.chance <= row["high"]
        text = number(row["value"])
        return row | {"shade": shade, "text": text if is_clear else f"({text})"}

    def table(self, measure: Measure) -> Table:
        """The values with their intervals."""

        def cell(view: ProbeView | None) -> Cell:
            row = self.estimate(view, measure)
            return Cell(row["text"], ends_of(row), shade=row["shade"])

        rows = [
            [Cell(name), *map(cell, row)] for name, row in zip(self.rows, self.cells, strict=True)
        ]
        return Table([Cell(measure.title), *map(Cell, self.columns)], rows)

    def __str__(self) -> str:
        lines = [f"Transfer of {self.title}", self.note]
        for table in map(self.table, self.measures):
            texts = [[cell.text for cell in row] for row in (table.header, *table.rows)]
            first, *widths = (max(map(len, column)) for column in zip(*texts, strict=True))
            lines.append("")
            lines += [
                "  ".join([name.ljust(first), *map(str.rjust, row, widths)]) for name, *row in texts
            ]
        return "\n".join(lines)


def transfer_matrices(views: Sequence[ProbeView]) -> list[Matrix]:
    """A matrix for each task and curve. Older runs, which do not name their test, are left out."""
    named = [view for view in views if "test" in view.run.data]
    tasks = dict.fromkeys((view.run.data["task"], view.are_numbers) for view in named)
    matrices = []
    for task in tasks:
        alike = [view for view in named if (view.run.data["task"], view.are_numbers) == task]
        looks = {curve: look for view in alike for curve, look in view.looks.items()}
        grids = {curve: _grid([view for view in alike if curve in view.looks]) for curve in looks}
        curves, choice = _shown({curve: grid for curve, grid in grids.items() if _is_matrix(grid)})
        for curve in curves:
            trained, cells = zip(*grids[curve], strict=True)
            sources = [each.source for each in trained]
            tests = sorted(
                dict.fromkeys(test for row in cells for test in row),
                key=lambda each: (
                    sources.index(each.source) if each.source in sources else len(sources)
                ),
            )
            title = looks[curve].name + (f" for {task[0]}" if len(tasks) > 1 else "")
            grid = [[row.get(test) for test in tests] for row in cells]
            matrices.append(Matrix(curve, _names(trained), _names(tests), grid, title, choice))
    return matrices


_Grid = list[tuple[_Set, dict[_Set, ProbeView]]]


def _grid(views: Sequence[ProbeView]) -> _Grid:
    """Runs on one training set share a row, unless they also share a test set."""
    grid: _Grid = []
    for view in views:
        data, pool = view.run.data, view.run.settings["pool"]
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
    """All the curves or, of many, the best: if possible by cells that say nothing of transfer."""
    if len(grids) <= _MOST_CURVES:
        return list(grids), ""
    views = {curve: [v for _, row in grid for v in row.values()] for curve, grid in grids.items()}
    held_out = {curve: [v for v in each if v.run.data["held_out"]] for curve, each in views.items()}
    where = "in these very cells, which flatters them"
    if all(held_out.values()):
        views, where = held_out, "on the training sets’ own held-out rows"
    best = max(
        views, key=lambda curve: fmean(ranked(v.at(curve, v.sizes[-1])) for v in views[curve])
    )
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
    heights = [_CELL * len(each.rows) + 1.45 for each in matrices]
    width = 2 * _CELL * max(2, *(len(each.columns) for each in matrices)) + 1.7
    figure = Figure((width, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(matrices), squeeze=False, height_ratios=heights)
    for part, matrix in zip(parts.flat, matrices, strict=True):
        part.suptitle(legible(matrix.title, 60), fontsize=8.5)
        for axes, measure in zip(part.subplots(1, 2, sharey=True), matrix.measures, strict=True):
            _draw_matrix(axes, matrix, measure)
        part.axes[0].set_ylabel("Trained on")
        part.supxlabel("In brackets: not clear of chance", fontsize=7.5, color=FAINT_INK)
    choose_fonts(figure.findobj(Text))
    return figure


def _draw_matrix(axes: Axes, matrix: Matrix, measure: Measure) -> None:
    rows = [[matrix.estimate(view, measure) for view in row] for row in matrix.cells]
    shades = [[each["shade"] for each in row] for row in rows]
    axes.pcolormesh(shades, cmap="RdBu", vmin=-1.25, vmax=1.25, edgecolors="white", linewidth=1)
    for down, row in enumerate(rows):
        for across, each in enumerate(row):
            colour = "white" if abs(each["shade"]) > 0.75 else "black"
            text = axes.text(across + 0.5, down + 0.5, each["text"], ha="center", va="center")
            text.set(color=colour, fontsize=7.5, in_layout=False)
    rows_at, columns_at = (np.arange(n) + 0.5 for n in np.shape(shades))
    columns = [legible(name, _NAME_WIDTH) for name in matrix.columns]
    axes.set_xticks(columns_at, columns, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(rows_at, [legible(name, _NAME_WIDTH) for name in matrix.rows])
    axes.set(title=measure.title, xlabel="Tested on", frame_on=False, ylim=(len(rows), 0))
    axes.tick_params(length=0, labelsize=7.5)
