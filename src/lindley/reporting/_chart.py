"""One panel of curves with bands: what it holds, and how it is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from lindley.core.arrays import Floats
from lindley.reporting._canvas import FAINT_INK
from lindley.reporting._looks import Look
from lindley.reporting._table import Row
from lindley.reporting._wording import abbreviated, exact_percent

MOST_COLUMNS = 3
LAYER = "Layer"
_MOST_TICKS = 8
_SQUARES = {4: 2, 16: 4}
_MOST_BANDS = 6
_MOST_MARKERS = 10
_GRID = "#e8e8e8"


@dataclass(frozen=True, eq=False)
class Trace:
    """A curve.

    Attributes:
        look: How it is drawn.
        points: For each rising position, a `value`, and any `low` and `high`. The line to a point
            whose `measured` is false is dashed.
        hollow: The positions that get a hollow marker.
    """

    look: Look
    points: Mapping[int, Row]
    hollow: Sequence[int] | None = None

    def column(self, name: str, otherwise: float = np.nan) -> Floats:
        """One entry of each point, or `otherwise` where it is missing or not finite."""
        values = np.array([row.get(name) for row in self.points.values()], float)
        return np.where(np.isfinite(values), values, otherwise)


@dataclass(frozen=True, eq=False)
class Chart:
    """A panel.

    Attributes:
        title: What it shows.
        measure: The vertical axis's label.
        traces: Its curves.
        across: The horizontal axis's label.
        logarithmic: Whether the horizontal axis is; it can still hold 0.
        shares: Whether the values are shares of 1, to be shown as percentages.
        zero: Whether to show the line at 0.
        levels: Other horizontal lines, each with a text.
        peers: Charts whose contents the axes must cover as well.
    """

    title: str
    measure: str
    traces: Sequence[Trace]
    across: str = "Training labels"
    logarithmic: bool = True
    shares: bool = False
    zero: bool = True
    levels: Sequence[tuple[float, str]] = ()
    peers: Sequence["Chart"] = ()

    @property
    def banded(self) -> Sequence[Trace]:
        """The traces that get a band: among many, only the one that ends highest."""
        if len(self.traces) <= _MOST_BANDS or len(_positions([self])) == 1:
            return self.traces
        return [max(self.traces, key=lambda trace: trace.column("value", -np.inf)[-1])]


@dataclass(frozen=True)
class Plate:
    """Rows of charts that share a legend, and a note for the page. None leaves a place empty."""

    rows: Sequence[Sequence[Chart | None]]
    looks: Sequence[Look]
    note: str = ""


def wrapped(charts: Sequence[Chart]) -> list[list[Chart | None]]:
    """The charts in rows of equal length."""
    n_columns = _SQUARES.get(len(charts), min(len(charts), MOST_COLUMNS))
    padded = [*charts, *[None] * (-len(charts) % n_columns)]
    return [padded[start : start + n_columns] for start in range(0, len(padded), n_columns)]


def on_same_axes(charts: Sequence[Chart]) -> list[Chart]:
    """The charts, drawn to one scale."""
    return [replace(chart, peers=charts) for chart in charts]


def line_style(look: Look) -> dict[str, Any]:
    """The keywords with which matplotlib draws `look`."""
    return {
        "color": look.colour,
        "linestyle": (0, look.dashes) if look.dashes else "-",
        "linewidth": 1.3,
        "marker": look.marker,
        "markersize": 6.5 if look.marker == "*" else 4.5,
        "markeredgecolor": "white",
        "markeredgewidth": 0.4,
    }


def draw_chart(axes: Axes, chart: Chart) -> None:
    """Draw everything but the title. The axes cover every finite value, negative ones too."""
    charts = [chart, *chart.peers]
    positions = _positions(charts)
    if len(positions) == 1:
        _draw_side_by_side(axes, chart, positions[0])
    else:
        _scale_across(axes, chart, positions)
        banded = chart.banded
        for place, trace in enumerate(chart.traces):
            _draw_trace(axes, trace, place, len(chart.traces), band=trace in banded)
    if chart.zero:
        axes.axhline(0, color=FAINT_INK, linewidth=0.6, zorder=1.5)
    for level, text in chart.levels:
        axes.axhline(level, color=FAINT_INK, linewidth=0.8, linestyle=(0, (1, 2)), zorder=1.5)
        above = (0.012, level), (0, 2), axes.get_yaxis_transform(), "offset points"
        axes.annotate(text, *above, fontsize=7, color=FAINT_INK, va="bottom", annotation_clip=True)
    axes.set_ylim(_vertical_span(charts))
    axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
    if chart.shares:
        axes.yaxis.set_major_formatter(lambda share, _: exact_percent(round(share, 9)))
    axes.set(xlabel=chart.across, ylabel=chart.measure, axisbelow=True)
    axes.grid(color=_GRID, linewidth=0.6)
    axes.tick_params(length=2.5, width=0.6, color=FAINT_INK, labelsize=7.5)


def _draw_trace(axes: Axes, trace: Trace, place: int, n_traces: int, *, band: bool) -> None:
    x, colour, style = np.array(list(trace.points)), trace.look.colour, line_style(trace.look)
    value, low, high = map(trace.column, ("value", "low", "high"))
    if n_traces > _MOST_BANDS:
        style.update(linewidth=0.9, markersize=0.75 * style["markersize"], markeredgewidth=0)
    n_known = int(trace.column("measured", True).sum())
    if trace.hollow is None and np.isfinite(value[:n_known]).sum() > _MOST_MARKERS:
        # Staggered, so that the markers of curves that coincide do not hide each other.
        stride = -(-len(x) // _MOST_MARKERS)
        style.update(markevery=(place * stride // n_traces, stride))
    axes.plot(x[:n_known], value[:n_known], **style)
    if n_known < len(x):
        dashed = line_style(replace(trace.look, marker="", dashes=(3.0, 2.0)))
        axes.plot(x[n_known - 1 :], value[n_known - 1 :], **dashed)
    if band and np.isfinite(value).sum() == 1:
        axes.vlines(x, low, high, color=colour, linewidth=1)
    elif band:
        axes.fill_between(x, low, high, color=colour, alpha=0.16, linewidth=0)
    _draw_hollow(axes, trace, x)


def _draw_side_by_side(axes: Axes, chart: Chart, position: float) -> None:
    """With one size there is no curve: each value stands alone, on its interval."""
    places = np.linspace(-1, 1, len(chart.traces) + 2)[1:-1]
    for place, trace in zip(places, chart.traces, strict=True):
        axes.vlines(place, trace.column("low"), trace.column("high"), color=trace.look.colour)
        style = line_style(trace.look)
        style.update(markersize=1.4 * style["markersize"])
        axes.plot([place], trace.column("value"), **style)
        _draw_hollow(axes, trace, np.array([place]))
    axes.set_xlim(-1, 1)
    axes.set_xticks([0], [f"{position:,.0f}"])


def _draw_hollow(axes: Axes, trace: Trace, x: np.ndarray) -> None:
    if trace.hollow is not None:
        hollow = np.isin(list(trace.points), trace.hollow)
        value, colour = trace.column("value")[hollow], trace.look.colour
        axes.plot(x[hollow], value, "o", markersize=4.5, color=colour, markerfacecolor="white")


def _scale_across(axes: Axes, chart: Chart, positions: Sequence[float]) -> None:
    first, last = positions[0], positions[-1]
    if chart.across == LAYER and len(positions) <= _MOST_TICKS:
        axes.set_xticks(positions)
    elif not chart.logarithmic:
        axes.xaxis.set_major_locator(MaxNLocator(_MOST_TICKS, integer=True, steps=[1, 2, 5, 10]))
    else:
        if first == 0:
            axes.set_xscale("symlog", linthresh=positions[1], linscale=0.4)
        else:
            axes.set_xscale("log")
        axes.set_xticks(_logarithmic_ticks(positions))
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: abbreviated(size)))
    scale = axes.xaxis.get_transform()
    ends = scale.transform(np.array([first, last]))
    axes.set_xlim(*scale.inverted().transform(ends + np.diff(ends) * [-0.035, 0.035]))


def _logarithmic_ticks(positions: Sequence[float]) -> list[float]:
    """Powers of ten where there are enough of them, and otherwise finer steps."""
    zero, positive = [each for each in positions if each == 0], [each for each in positions if each]
    for steps in ((1,), (1, 2, 5)):
        ticks = [step * 10.0**power for power in range(12) for step in steps]
        if len(within := [tick for tick in ticks if positive[0] <= tick <= positive[-1]]) >= 3:
            return zero + within
    return zero + sorted({positive[0], positive[-1]})


def _vertical_span(charts: Sequence[Chart]) -> tuple[float, float]:
    """The limits that show all values, and the lines and bands that do not flatten the curves."""
    first = charts[0]
    values = _pooled([trace for chart in charts for trace in chart.traces], "value")
    values = values if len(values) else np.zeros(1)
    banded = [trace for chart in charts for trace in chart.banded]
    lows, highs = _pooled(banded, "low"), _pooled(banded, "high")
    has_bands = len(lows) == len(highs) > 0
    usual_band = np.median(highs - lows) if has_bands else 0
    lines = [level for chart in charts for level in chart.levels] + [(0.0, "")] * first.zero
    if first.zero and first.levels:  # Information may lie far from its floor or its ceiling.
        reach = max(np.ptp(values), usual_band)
        lines = [line for line in lines if np.abs(values - line[0]).min() <= reach]
    values = np.concatenate([values, [level for level, _ in lines]])
    bottom, top = values.min(), values.max()
    if has_bands:
        # A logarithmic axis starts with a few labels, whose bands can be very wide.
        reach = max(0.2 * (top - bottom), usual_band) if first.logarithmic else np.inf
        bottom = np.clip(lows.min(), bottom - reach, bottom)
        top = np.clip(highs.max(), top, top + reach)
    height = top - bottom if top - bottom > 1e-6 else 0.2
    named = [level for level, text in lines if text]
    room_for_text = max(named, default=-np.inf) + 0.09 * height
    return bottom - 0.04 * height, max(top + 0.04 * height, room_for_text)


def _pooled(traces: Sequence[Trace], column: str) -> np.ndarray:
    values = np.concatenate([[], *(trace.column(column) for trace in traces)])
    return np.extract(~np.isnan(values), values)


def _positions(charts: Sequence[Chart]) -> list[float]:
    return sorted({x for chart in charts for trace in chart.traces for x in trace.points})
