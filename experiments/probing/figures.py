"""The paper's figures, published beside measured."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from experiments.probing.run import LANGUAGES, TASKS
from lindley.probing import pareto_envelope, smoothed_curve

COLOURS = {
    "mbert": "#0072b2",
    "albert": "#d55e00",
    "roberta": "#cc79a7",
    "fasttext": "#009e73",
    "random": "#6b6b6b",
}
FLOOR = -1.0
REPLAY = {"marker": "o", "markersize": 5, "fillstyle": "none", "linestyle": "", "color": "black"}


def draw_task(published: pl.DataFrame, measured: pl.DataFrame, task: str, path: Path) -> None:
    """Figure 2 (tags) or 3 (arcs): the published runs on the left, and gp on the right."""
    figure = Figure((9, 10), layout="constrained")
    grid = figure.subplots(len(LANGUAGES), 2, sharex="row", sharey="row")
    for (left, right), language in zip(grid, LANGUAGES, strict=True):
        theirs, ours = (runs.filter(language=language, task=task) for runs in (published, measured))
        for name, n, values, _ in _curves(theirs):
            style = {"color": COLOURS[name], "linewidth": 1}
            left.step(n, pareto_envelope(values), where="post", **style)
            _draw_points(left, n, values, marker="o", markersize=2.5, linestyle="", **style)
        for _, n, values, _ in _curves(ours.filter(agent="paper-mlp")):
            _draw_points(left, n, values, markeredgewidth=0.6, **REPLAY)
        for name, n, values, curve in _curves(gp := ours.filter(agent="gp")):
            right.plot(n, values, color=COLOURS[name], linewidth=1.5)
            right.fill_between(n, curve["low"], curve["high"], color=COLOURS[name], alpha=0.2, lw=0)
            same = theirs.filter(representation=name)
            envelope = pareto_envelope(same["bayesian_mi"])
            right.step(same["n"], envelope, where="post", color=COLOURS[name], lw=0.7, ls=":")
        if gp.is_empty():
            right.text(0.5, 0.6, "not run", ha="center", transform=right.transAxes)
        _finish(left, f"{language.title()} {task}: published")
        _finish(right, f"{language.title()} {task}: gp{_remark(gp, theirs)}")
        left.set_ylabel("Bayesian MI (bits)")
    keys = {
        "published Pareto envelope (optimistic)": {"linewidth": 1},
        "the same, beside gp": {"linewidth": 0.7, "linestyle": ":"},
        "paper-mlp, run here": REPLAY,
        f"a run below {FLOOR:g}": {"marker": "v", "markersize": 3, "linestyle": ""},
    }
    _save(figure, keys, path)


def draw_smoothed(published: pl.DataFrame, measured: pl.DataFrame, path: Path) -> None:
    """Figures 1 and 4: polynomial fits, of the published runs and of gp."""
    figure = Figure((9, 10), layout="constrained")
    grid = figure.subplots(len(LANGUAGES), len(TASKS))
    for row, language in zip(grid, LANGUAGES, strict=True):
        row[0].set_ylabel("Bayesian MI (bits)")
        for axes, task in zip(row, TASKS, strict=True):
            theirs = published.filter(language=language, task=task)
            ours = measured.filter(language=language, task=task, agent="gp")
            for runs, style in ((theirs, {"ls": "--", "lw": 1}), (ours, {"lw": 1.6})):
                for name, n, values, _ in _curves(runs):
                    axes.plot(n, smoothed_curve(n, values), color=COLOURS[name], **style)
            remark = " not run" if ours.is_empty() else _remark(ours, theirs)
            _finish(axes, f"{language.title()} {task}" + (remark and f": gp{remark}"))
    _save(figure, {"published, smoothed": {"linestyle": "--"}, "gp, smoothed": {}}, path)


def _curves(runs: pl.DataFrame) -> list[tuple[str, np.ndarray, np.ndarray, pl.DataFrame]]:
    return [
        (name, curve["n"].to_numpy(), curve["bayesian_mi"].to_numpy(), curve)
        for (name,), curve in runs.group_by("representation", maintain_order=True)
    ]


def _draw_points(axes: Axes, n: np.ndarray, values: np.ndarray, **style: object) -> None:
    below = values < FLOOR
    axes.plot(n[~below], values[~below], **style)
    axes.plot(n[below], np.full(below.sum(), FLOOR), **style | {"marker": "v"})


def _remark(ours: pl.DataFrame, theirs: pl.DataFrame) -> str:
    return " trained on dev" if (ours["n_train"] < theirs["n"].max()).any() else ""


def _finish(axes: Axes, title: str) -> None:
    axes.set(xscale="log", ylim=(FLOOR - 0.1, 4.5))
    axes.set_title(title, loc="left", fontsize=10)
    axes.axhline(0, color="#666666", linewidth=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    if axes.get_subplotspec().is_last_row():
        axes.set_xlabel("Training labels")


def _save(figure: Figure, keys: dict[str, dict[str, object]], path: Path) -> None:
    handles = [Line2D([], [], color=colour, lw=3, label=name) for name, colour in COLOURS.items()]
    handles += [Line2D([], [], label=key, **{"color": "k"} | style) for key, style in keys.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=5, frameon=False, fontsize=9)
    figure.savefig(path, dpi=110)
