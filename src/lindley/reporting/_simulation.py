"""A `simulate` run: its curves over the trials, its tables and its pictures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.reporting._chart import Chart, Trace
from lindley.reporting._table import Cell, Table, landmarks, name_cell
from lindley.reporting._view import View
from lindley.reporting._wording import MISSING, counted, number, percent

_RULES = {"first": "first touch", "for_good": "for good"}
_QUARTILES = ("q1", "median", "q3")


@dataclass(frozen=True, eq=False)
class Picture:
    """A picked image, uint8 [height, width, 3], with the label that the learner was given."""

    pixels: NDArray[np.uint8]
    id: str
    label: str
    wrong: bool


class SimulationView(View[str]):
    """A `simulate` run. A `value` is the mean of the trials; `low` and `high` are their range."""

    @cached_property
    def sizes(self) -> list[int]:
        """The numbers of labels at which the learner was tested, rising."""
        return self.run.tables["curves"]["n"].unique().sort().to_list()

    @property
    def label_aware(self) -> list[str]:
        """The methods that read every label in the pool."""
        return list(self.run.summary["label_aware"])

    def at(self, method: str, n: int) -> dict[str, Any]:
        """The accuracy with `n` labels."""
        found = self._points(method, pl.col(self.quality.column)).filter(x=n).to_dicts()
        return found[0] if found else dict.fromkeys(("value", "low", "high"))

    def information_chart(self) -> Chart:
        """Bayesian MI against the number of labels, under its ceiling."""
        traces = self._traces(pl.col("bayesian_mi") * self.scale)
        label, levels = f"Bayesian MI ({self.unit})", self._ceiling_level()
        return Chart("Information", label, traces, logarithmic=False, levels=levels)

    def accuracy_chart(self) -> Chart:
        """Accuracy against the number of labels, with the targets."""
        traces = self._traces(pl.col(self.quality.column))
        levels = [(target, "") for target in self.run.settings["targets"]]
        return Chart(
            self.quality.title,
            self.quality.title,
            traces,
            logarithmic=False,
            shares=self.quality.is_share,
            zero=False,
            levels=levels,
        )

    def accuracy_table(self) -> Table:
        """Accuracy at a few numbers of labels."""
        budget = self.sizes[-1]
        rounded = [step * 10**power for power in range(7) for step in (1, 2, 5)]
        sizes = landmarks(self.sizes, [n for n in rounded if 1.5 * n <= budget][-3:], count=4)

        def cell(row: dict[str, Any]) -> Cell:
            return self.quality.cell(row, with_ends=self.run.settings["trials"] > 1)

        rows = [
            [name_cell(look), *(cell(self.at(method, n)) for n in sizes)]
            for method, look in self.looks.items()
        ]
        return Table([Cell(""), *(Cell(counted(n, "label")) for n in sizes)], rows)

    def targets_table(self) -> Table:
        """The median and quartiles of the labels needed for each target."""
        table, trials = self.run.tables["targets"], self.run.settings["trials"]
        found = table.rows_by_key(["method", "target", "rule"], named=True, unique=True)
        columns = [(target, rule) for target in table["target"].unique().sort() for rule in _RULES]

        def text(labels: float | None) -> str:
            return (
                f"> {self.sizes[-1]:,}" if labels is None else number(labels, int(labels % 1 > 0))
            )

        def cell(row: dict[str, Any]) -> Cell:
            q1, median, q3 = (text(row[name]) for name in _QUARTILES)
            ends = (q1, q3) if row["q1"] is not None and trials > 1 else None
            note = f"{row['reached']} of {counted(trials, 'trial')}"
            return Cell(median, ends, note if row["reached"] < trials else "")

        header = [Cell(self.quality.target(target), note=_RULES[rule]) for target, rule in columns]
        rows = [
            [name_cell(look), *(cell(found[method, *column]) for column in columns)]
            for method, look in self.looks.items()
        ]
        return Table([Cell(""), *header], rows if columns else [])

    def wrong_labels_table(self) -> Table:
        """How many of each method's picks had a wrong label, over all trials."""
        rows = []
        for method, look in self.looks.items():
            wrong = self.run.tables["picks"].filter(method=method)["wrong"]
            n_wrong, n_picks = int(wrong.sum()), len(wrong)
            share = n_wrong / n_picks if n_picks else None
            counts = f"{n_wrong:,} of {n_picks:,}" if n_picks else MISSING
            rows.append([name_cell(look), Cell(percent(share), shade=-(share or 0)), Cell(counts)])
        return Table([Cell(""), Cell("Share wrong"), Cell("Picks")], rows)

    def pictures(self) -> dict[str, list[Picture]]:
        """Each method's first picks in the first trial; empty unless the data are images."""
        if "thumbnails" not in self.run.arrays:
            return {}
        picks = self.run.tables["picks"].filter(trial=0).sort("rank")
        by_method = zip(self.run.settings["methods"], self.run.arrays["thumbnails"], strict=True)
        return {
            method: [
                Picture(pixels, str(pick["id"]), str(pick["label"]), pick["wrong"])
                for pixels, pick in zip(
                    images, picks.filter(method=method).to_dicts(), strict=False
                )
            ]
            for method, images in by_method
        }

    def _traces(self, measure: pl.Expr) -> list[Trace]:
        return [Trace(look, self._points(method, measure)) for method, look in self.looks.items()]

    def _points(self, method: str, measure: pl.Expr) -> pl.DataFrame:
        by_size = self.run.tables["curves"].filter(method=method).group_by(x="n")
        return by_size.agg(value=measure.mean(), low=measure.min(), high=measure.max()).sort("x")
