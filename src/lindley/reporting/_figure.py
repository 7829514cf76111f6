"""Panels with their legend, as a figure for a paper."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from lindley.reporting._canvas import COLUMN, FAINT_INK, choose_fonts, house_style, legible
from lindley.reporting._chart import Plate, draw_chart, line_style
from lindley.reporting._looks import legend_note

# In inches. Panels side by side fill the width of a page.
_PAGE = 6.5
_ROW_HEIGHTS = {1: 2.3, 2: 2.35, 3: 1.95, 4: 1.7}
_PAGE_HEIGHT, _COLUMN_HEIGHT, _LOWEST_ROW = 7.0, 3.9, 1.5
_LINE, _CHARACTER, _HANDLE = 0.165, 0.064, 0.48
_LONGEST_ENTRY = 36


@house_style()
def draw_plates(plates: Sequence[Plate]) -> Figure:
    """The plates one above the other, each with its own legend."""
    width = _PAGE if any(len(plate.rows[0]) > 1 for plate in plates) else COLUMN
    legends = [_legend_entries(plate, width) for plate in plates]
    heights = [
        _height(plate, width, *legend) for plate, legend in zip(plates, legends, strict=True)
    ]
    figure = Figure((width, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(plates), squeeze=False, height_ratios=heights)
    for part, plate, legend in zip(parts.flat, plates, legends, strict=True):
        _draw_panels(part, plate, width)
        _draw_legend(part, plate, width, *legend)
    choose_fonts(figure.findobj(Text))
    return figure


def _draw_panels(part: SubFigure, plate: Plate, width: float) -> None:
    grid = part.add_gridspec(len(plate.rows), len(plate.rows[0]))
    title_width = int((width / grid.ncols - 0.55) / (1.06 * _CHARACTER))
    for down, row in enumerate(plate.rows):
        for across, chart in enumerate(row):
            if chart is None:
                continue
            axes = part.add_subplot(grid[down, across])
            draw_chart(axes, chart)
            axes.set_title(legible(chart.title, title_width), loc="left")
            if grid.ncols > 3:
                axes.tick_params(labelsize=6)
            if any(below[across] for below in plate.rows[down + 1 :]):
                axes.set_xlabel("")
            if any(left and left.measure == chart.measure for left in row[:across]):
                axes.set_ylabel("")


def _draw_legend(
    part: SubFigure, plate: Plate, width: float, entries: Sequence[str], n_columns: int
) -> None:
    # Labels are passed as such: matplotlib drops a line's own if it starts with an underscore.
    legend = part.legend(
        [Line2D([], [], **line_style(look)) for look in plate.looks],
        entries,
        loc="outside lower center",
        ncols=n_columns,
        title="\n".join(_notes(plate, width)) or None,
        handlelength=2.4,
        handletextpad=0.6,
        columnspacing=1.2,
        labelspacing=0.4,
        borderaxespad=0.2,
    )
    legend.get_title().set(color=FAINT_INK, fontsize=7.5, multialignment="center")


def _notes(plate: Plate, width: float) -> list[str]:
    """The lines above the legend, so that the figure can be read without the page."""
    return legible(legend_note(plate.looks), int(width / _CHARACTER)).splitlines()


def _legend_entries(plate: Plate, width: float) -> tuple[list[str], int]:
    """The legend's texts, and the most columns that fit side by side."""
    entries = [legible(look.brief, _LONGEST_ENTRY) for look in plate.looks]
    widths = [_HANDLE + _text_width(entry) for entry in entries]
    for n_rows in range(1, len(entries)):
        n_columns = -(-len(entries) // n_rows)
        if sum(column.max() for column in np.array_split(widths, n_columns)) <= width:
            return entries, n_columns
    return entries, 1


def _text_width(text: str) -> float:
    """In inches, at the size of a legend."""
    label = Text(text=text, figure=Figure(dpi=72))
    choose_fonts([label])
    return label.get_window_extent().width / 72


def _height(plate: Plate, width: float, entries: Sequence[str], n_columns: int) -> float:
    lines = [entry.count("\n") + 1 for entry in entries]
    n_lines = max(int(column.sum()) for column in np.array_split(lines, n_columns))
    n_lines += len(_notes(plate, width))
    row = _ROW_HEIGHTS[len(plate.rows[0])]
    room = _PAGE_HEIGHT if width == _PAGE else _COLUMN_HEIGHT
    row = min(row, max(room / len(plate.rows), _LOWEST_ROW))
    return len(plate.rows) * row + (n_lines + 0.5) * _LINE
