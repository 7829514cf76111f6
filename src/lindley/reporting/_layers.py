"""Layer sweeps: a heat map of layer by size, and the profile over the layers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.text import Text

from lindley.reporting._canvas import COLUMN, FAINT_INK, INK, choose_fonts, house_style, legible
from lindley.reporting._chart import LAYER, Chart, Trace
from lindley.reporting._looks import CurveKey, Look, short_names, sweeps_of
from lindley.reporting._probe import ProbeView
from lindley.reporting._wording import abbreviated, capitalised, counted, number

_WIDTH_ON_PAGE, _HEIGHT_BESIDE_CHART = 4.4, 3.0
_MOST_SIZES_WITH_VALUES = 7
_MOST_TICKS = 7
# In bits. On a narrower scale, the colours would show noise as if it were a pattern.
_LEAST_SPAN = 0.2


@dataclass(frozen=True, eq=False)
class Sweep:
    """The curves of one model's layers, in one run and for one agent."""

    view: ProbeView
    name: str
    curves: Mapping[int, CurveKey]

    def values(self) -> np.ma.MaskedArray:
        """Bayesian MI, `[layer, size]`, masked where it is not finite."""
        view = self.view
        rows = [
            [view.at(curve, n=n)["value"] for n in view.sizes] for curve in self.curves.values()
        ]
        values: np.ma.MaskedArray = np.ma.masked_invalid(np.array(rows, dtype=float))
        return values

    def profile_charts(self) -> list[Chart]:
        """Information, and any selectivity or added information, by layer at the largest size.

        In the first, a layer is hollow if it does not differ clearly from the best one.
        """
        view, charts = self.view, list[Chart]()
        best = min(self.curves.values(), key=view.ranking.index)
        others = {layer: curve for layer, curve in self.curves.items() if curve != best}
        tied = [at for at, curve in others.items() if not view.difference(best, curve)["clear"]]
        for measure in view.measures("bayesian_mi", "selectivity", "added_information"):
            chart = layer_chart(view, {Look(self.name, self.name): self.curves}, measure.column)
            title = f"{capitalised(measure.topic)} with {counted(view.sizes[-1], 'label')}"
            trace = replace(chart.traces[0], hollow=None if charts else tied)
            charts.append(replace(chart, title=title, traces=[trace]))
        return charts


def layer_chart(
    view: ProbeView, sweeps: Mapping[Look, Mapping[int, CurveKey]], measure: str = "bayesian_mi"
) -> Chart:
    """A measure by layer at the largest size, with a trace for each of `sweeps`."""
    title, whole = f"{view.title} · {counted(view.sizes[-1], 'label')}", view.chart(measure)
    traces = [
        Trace(look, {layer: view.at(curve, measure) for layer, curve in curves.items()})
        for look, curves in sweeps.items()
    ]
    return Chart(
        title, whole.measure, traces, LAYER, logarithmic=False, shares=whole.shares, zero=False
    )


def sweeps_in(view: ProbeView) -> list[Sweep]:
    """The sweeps of a run: one for each agent and each model with several layers."""
    models = sweeps_of([view.run])
    agents = list(dict.fromkeys(curve.agent for curve in view.looks))
    return [
        Sweep(
            view,
            short_names(models)[model] + (f" ({agent})" if len(agents) > 1 else ""),
            {layer: CurveKey(representation, agent) for representation, layer in layers.items()},
        )
        for model, layers in models.items()
        for agent in agents
    ]


@house_style()
def draw_heat_maps(sweeps: Sequence[Sweep], *, titled: bool = True) -> Figure:
    """A heat map for each sweep, one above the other."""
    heights = [max(0.17 * len(sweep.curves), 1.2) + 0.55 + 0.35 * titled for sweep in sweeps]
    heights = heights if titled else [max(height, _HEIGHT_BESIDE_CHART) for height in heights]
    figure = Figure((COLUMN if titled else _WIDTH_ON_PAGE, sum(heights)), layout="constrained")
    column = figure.subplots(len(sweeps), squeeze=False, height_ratios=heights)
    for axes, sweep in zip(column.flat, sweeps, strict=True):
        _draw_heat_map(figure, axes, sweep)
        if titled:
            lines = (legible(line, 38) for line in (sweep.view.title, sweep.name))
            axes.set_title("\n".join(lines), loc="left")
            choose_fonts(axes.findobj(Text))
    return figure


def _draw_heat_map(figure: Figure, axes: Axes, sweep: Sweep) -> None:
    view, sizes = sweep.view, sweep.view.sizes
    values = sweep.values()
    # A colour means the same in all the heat maps of a run.
    span = np.concatenate([each.values().compressed() for each in sweeps_in(view)])
    bottom = span.min() if len(span) else 0
    top = span.max(initial=bottom + _LEAST_SPAN)
    mesh = axes.pcolormesh(
        values, cmap="viridis", vmin=bottom, vmax=top, edgecolors="face", linewidth=0.3
    )
    bar = figure.colorbar(mesh, ax=axes, label=f"Bayesian MI ({view.unit})", pad=0.025)
    bar.outline.set_visible(False)
    for across, column in enumerate(values.T):
        best = int(column.argmax()) if column.count() and np.ptp(column.compressed()) else None
        if best is not None:
            halo = [withStroke(linewidth=2.2, foreground="white")]
            frame = Rectangle((across, best), 1, 1, fill=False, edgecolor=INK, linewidth=1)
            frame.set(path_effects=halo, clip_on=False, in_layout=False, zorder=3)
            axes.add_artist(frame)
        for up, value in enumerate(column.data if len(sizes) <= _MOST_SIZES_WITH_VALUES else ()):
            is_dark = bottom <= value < bottom + 0.55 * (top - bottom)
            text = axes.text(across + 0.5, up + 0.47, number(value), ha="center", va="center")
            text.set(color="white" if is_dark else "black", fontsize=6.5, in_layout=False)
    stride = -(-len(sizes) // _MOST_TICKS)
    shown = range((len(sizes) - 1) % stride, len(sizes), stride)
    axes.set_xticks([at + 0.5 for at in shown], [abbreviated(sizes[at]) for at in shown])
    axes.set_yticks(np.arange(len(values)) + 0.5, map(str, sweep.curves))
    axes.set(xlabel="Training labels", ylabel=LAYER, frame_on=False)
    for each in (axes, bar.ax):
        each.tick_params(length=2.5, width=0.6, color=FAINT_INK, labelsize=7)
