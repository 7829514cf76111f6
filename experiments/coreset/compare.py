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
    """The results in one folder. Each method that gives `Rows` is a table."""

    folder: Path

    @cached_property
    def published(self) -> pl.DataFrame:
        """`pool, method, trial, n, accuracy`, from the authors' logs."""
        return pl.read_csv(data_folder() / "published" / "mnist.csv").sort("trial", "n")

    @cached_property
    def measured(self) -> pl.DataFrame:
        """The same of ours. The studies on one pool share their trials of `uniform`."""
        keys = ["pool", "method", "trial", "n"]
        curves = pl.concat(
            pl.read_csv(self.folder / f"{name}_curves.csv").with_columns(
                pool=pl.lit(name.split("-")[0])
            )
            for name in STUDIES
        )
        return curves.unique(keys, keep="first").sort(keys)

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

    def failures(self) -> Rows:
        """How many picks cleaning would drop, and how often a batch's score is near ln K."""
        dropped = pl.read_csv(self.folder / "cleaned_dropped.csv")["row"]
        for method in ("csd", "bald", "lift"):
            rows = pl.read_csv(self.folder / f"raw-{method}_picks.csv")["row"]
            yield f"Picks of {method} that cleaning drops", f"{np.isin(rows, dropped).mean():.0%}"
        batches = pl.read_csv(self.folder / "cleaned-batchcsd_picks.csv")
        totals = batches["score"].to_numpy().reshape(-1, 5).cumsum(axis=1)
        shares = (totals >= 0.9 * math.log(batches["draws"][0])).mean(axis=0)
        for size, share in enumerate(shares, 1):
            yield f"Batches within 10% of ln K after {size} label(s)", f"{share:.0%}"

    def _both(self, pool: str, method: str) -> list[pl.DataFrame]:
        return [runs.filter(pool=pool, method=method) for runs in (self.measured, self.published)]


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


def main() -> None:
    """Draw the figures, rewrite the page's tables, and print the figures that its text quotes."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--full", action="store_true", help="show the results of run.py --full")
    found = Comparison(RESULTS / ("full" if parser.parse_args().full else "scaled"))
    draw_all(found.published, found.measured, DOCS / "figures")
    rewrite_page("methods/coreset-paper.md", [found.accuracy, found.labels_needed])
    for row in (*found.distance(), *found.failures()):
        print(*row, sep="; ")


if __name__ == "__main__":
    main()
