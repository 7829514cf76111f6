"""The paper's four figures, published beside measured where both exist."""

from pathlib import Path

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = {
    "uniform": "#6b6b6b",
    "bald": "#0072b2",
    "csd": "#d55e00",
    "batchcsd": "#cc79a7",
    "lift": "#009e73",
}
# The title, pool and methods of each figure, by the end of its file's name.
FIGURES = {
    "cleaned": ("MNIST, cleaned", "cleaned", ("uniform", "bald", "csd")),
    "raw": ("MNIST, raw", "raw", ("uniform", "bald", "csd", "lift")),
    "batches": ("MNIST, cleaned, in fives", "cleaned", ("uniform", "csd", "batchcsd")),
    "cifar": ("CIFAR-10, cleaned", "cifar", ("uniform", "bald", "csd", "lift")),
}


def draw_all(published: pl.DataFrame, measured: pl.DataFrame, folder: Path) -> None:
    """Write coreset-NAME.png for each figure."""
    published = published.filter(pl.col("n") <= measured["n"].max())
    for name, (title, pool, methods) in FIGURES.items():
        both = {"published": published.filter(pool=pool), "measured": measured.filter(pool=pool)}
        panels = {source: runs for source, runs in both.items() if len(runs)}
        figure = Figure((0.6 + 4.2 * len(panels), 3.2), layout="constrained")
        row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
        for axes, (source, runs) in zip(row, panels.items(), strict=True):
            _draw(axes, runs, methods)
            axes.set_title(f"{title}: {source}", loc="left", fontsize=10)
        row[0].set_ylabel("Test accuracy (%)")
        figure.savefig(folder / f"coreset-{name}.png", dpi=110)


def _draw(axes: Axes, runs: pl.DataFrame, methods: tuple[str, ...]) -> None:
    """Each method's mean, in a band from its lowest trial to its highest."""
    percent = 100 * pl.col("accuracy")
    for method in methods:
        by_size = runs.filter(method=method).group_by("n")
        curve = by_size.agg(mean=percent.mean(), low=percent.min(), high=percent.max()).sort("n")
        if len(curve):
            n, colour = curve["n"], COLOURS[method]
            axes.plot(n, curve["mean"], color=colour, linewidth=1.5, label=method)
            axes.fill_between(n, curve["low"], curve["high"], color=colour, alpha=0.15, lw=0)
    axes.set_xlabel("Labels")
    axes.grid(axis="y", color="#e5e5e5", linewidth=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False, fontsize=9)
