"""Our results beside the published ones: figures and tables for docs/methods/coreset-paper.md.

Run: LINDLEY_DATA=FOLDER python -m experiments.coreset.compare [--full]
"""

import argparse
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from experiments.coreset.figures import draw_all
from experiments.coreset.run import RESULTS, STUDIES
from experiments.files import DOCS, Rows, data_folder, rewrite_page

SIZES = (50, 100, 150)
MNIST_CURVES = [
    (pool, method)
    for pool, last in (("cleaned", "batchcsd"), ("raw", "lift"))
    for method in ("uniform", "bald", "csd", last)
]


@dataclass(frozen=True)
class Comparison:
    """The results in one folder. Each method that gives `Rows` is the page's table of its name."""

    folder: Path

    @cached_property
    def published(self) -> pl.DataFrame:
        """`pool, method, trial, n, accuracy`, from the authors' logs."""
        return pl.read_csv(data_folder() / "published" / "mnist.csv").sort("trial", "n")

    @cached_property
    def measured(self) -> pl.DataFrame:
        """The same of ours. The studies on one pool share their trials of `uniform`."""
        keys = ["pool", "method", "trial", "n"]
        return self._read("curves").unique(keys, keep="first").sort(keys)

    def accuracy(self) -> Rows:
        """Mean accuracy, with its standard error where there are several trials."""
        yield "Pool", "Method", "Trials", *(f"{n} labels" for n in SIZES), "Published"
        cifar = [("cifar", method) for method in ("uniform", "bald", "csd", "lift")]
        for pool, method in MNIST_CURVES + cifar:
            ours, theirs = self._both(pool, method)
            means = " / ".join(_percent(theirs, n, error=False) for n in SIZES if len(theirs))
            cells = (_percent(ours, n, error=True) for n in SIZES)
            yield _name(pool), f"`{method}`", ours["trial"].n_unique(), *cells, means

    def distance(self) -> Rows:
        """How far the means lie from the published ones, over three methods and three sizes."""
        yield "Pool", "Mean distance, in points", "Largest"
        for pool in ("cleaned", "raw"):
            pairs = [self._both(pool, method) for method in ("uniform", "bald", "csd")]
            gaps = [
                abs(np.subtract(*(100 * runs.filter(n=n)["accuracy"].mean() for runs in pair)))
                for pair in pairs
                for n in SIZES
            ]
            yield _name(pool), f"{np.mean(gaps):.1f}", f"{max(gaps):.1f}"

    def labels_needed(self) -> Rows:
        """The paper's Table 1: the first touch of an accuracy, as a median with its quartiles."""
        yield "Pool", "Method", "To 90%", "Published", "To 95%", "Published"
        for pool, method in MNIST_CURVES:
            both = self._both(pool, method)
            cells = (_first_touch(runs, target) for target in (0.9, 0.95) for runs in both)
            yield _name(pool), f"`{method}`", *cells

    def scores(self) -> Rows:
        """The picks' scores against ln K, and how many of them cleaning would have dropped."""
        yield "Pool", "Method", "Median score", "ln K", "Within 10% of ln K", "Dropped by cleaning"
        picks, dropped = self._read("picks"), pl.read_csv(self.folder / "cleaned_dropped.csv")
        for pool, method in [
            *((pool, method) for pool in ("raw", "cleaned") for method in ("csd", "bald")),
            ("raw", "lift"),
            ("cifar", "csd"),
        ]:
            rows = picks.filter(pool=pool, study_method=method)
            share = f"{np.isin(rows['row'], dropped['row']).mean():.0%}" if pool == "raw" else ""
            cells = _saturation(rows["score"], rows["draws"][0]) if method != "lift" else [""] * 3
            yield _name(pool), f"`{method}`", *cells, share
        batches = picks.filter(pool="cleaned", study_method="batchcsd")
        totals = batches["score"].to_numpy().reshape(-1, 5).cumsum(axis=1)
        for size in (1, 2, 5):
            cells = _saturation(pl.Series(totals[:, size - 1]), batches["draws"][0])
            yield _name("cleaned"), f"`batchcsd`, the first {size} of a batch", *cells, ""

    def lift_ways(self) -> Rows:
        """The trials of lift_ways.py."""
        yield "Picks by", "50 labels", "100 labels", "CPU seconds"
        for (way,), runs in pl.read_csv(RESULTS / "lift_ways.csv").group_by(
            "way", maintain_order=True
        ):
            cells = (_percent(runs, n, error=True) for n in SIZES[:2])
            yield way, *cells, round(runs["cpu_seconds"].mean())

    def times(self) -> Rows:
        """What each study took, with whatever it was the first to need."""
        runs = self._read("curves").group_by("pool", "study_method", maintain_order=True)
        studies = runs.agg(pl.n_unique("trial"), pl.max("study_cpu_seconds") / 60).rows()
        yield "Study", "Trials", "CPU minutes"
        yield from ((f"`{pool}-{method}`", n, f"{time:.1f}") for pool, method, n, time in studies)

    def _both(self, pool: str, method: str) -> list[pl.DataFrame]:
        return [runs.filter(pool=pool, method=method) for runs in (self.measured, self.published)]

    def _read(self, kind: str) -> pl.DataFrame:
        return pl.concat(
            pl.read_csv(self.folder / f"{name}_{kind}.csv").with_columns(
                pool=pl.lit(name.split("-")[0]), study_method=pl.lit(study["method"])
            )
            for name, study in STUDIES.items()
        )


def _name(pool: str) -> str:
    return "CIFAR-10" if pool == "cifar" else f"MNIST, {pool}"


def _percent(runs: pl.DataFrame, n: int, *, error: bool) -> str:
    values = 100 * runs.filter(n=n)["accuracy"]
    spread = f" ± {values.std() / math.sqrt(len(values)):.1f}" if error and len(values) > 1 else ""
    return f"{values.mean():.1f}{spread}"


def _first_touch(runs: pl.DataFrame, target: float) -> str:
    if runs.is_empty():
        return ""
    reached = pl.col("n").filter(pl.col("accuracy") >= target).min()
    needed = runs.group_by("trial").agg(reached)["n"].fill_null(10**9).to_numpy()
    limit = runs["n"].max()
    low, median, high = (
        f"{value:.0f}" if value <= limit else f"over {limit}"
        for value in np.quantile(needed, [0.25, 0.5, 0.75])
    )
    return median if low == high else f"{median} ({low} to {high})"


def _saturation(scores: pl.Series, draws: int) -> list[str]:
    most = math.log(draws)
    return [f"{scores.median():.2f}", f"{most:.2f}", f"{(scores >= 0.9 * most).mean():.0%}"]


def main() -> None:
    """Draw the figures, and rewrite the page's tables."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--full", action="store_true", help="show the results of run.py --full")
    found = Comparison(RESULTS / ("full" if parser.parse_args().full else "scaled"))
    draw_all(found.published, found.measured, DOCS / "figures")
    names = ("accuracy", "distance", "labels_needed", "scores", "lift_ways", "times")
    rewrite_page("methods/coreset-paper.md", [getattr(found, name) for name in names])


if __name__ == "__main__":
    main()
