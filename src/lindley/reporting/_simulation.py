"""A `simulate` run: its curves over the trials, its tables and its pictures."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.reporting._classes import imbalance
from lindley.reporting._looks import BASELINE_METHOD, LABEL_AWARE_MARK
from lindley.reporting._measure import MEASURES
from lindley.reporting._table import Cell, Row, Table, landmarks, name_cell
from lindley.reporting._view import View, ranked
from lindley.reporting._wording import MISSING, counted, exact_percent, number, percent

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

    bands = "Lines are means over the trials, and bands run from the lowest trial to the highest."
    logarithmic = False

    def curve_of(self, row: Row) -> str:
        return str(row["method"])

    def _points(self) -> pl.DataFrame:
        curves, value = self.run.tables["curves"], pl.col("value")
        columns = [name for name in curves.columns if name in MEASURES]
        trials = curves.unpivot(columns, index=["method", "n"], variable_name="measure")
        ends = {"low": value.min(), "high": value.max()}
        by_size = trials.group_by("method", "measure", "n", maintain_order=True)
        points = by_size.agg(value.mean(), **ends)
        return (
            points if self.run.settings["trials"] > 1 else points.with_columns(low=None, high=None)
        )

    @property
    def label_aware(self) -> list[str]:
        """The methods that read every label in the pool."""
        return list(self.run.summary["label_aware"])

    def summary_table(self) -> Table:
        """The quality at a few numbers of labels."""
        quality, budget = self.quality, self.sizes[-1]
        rounded = [step * 10**power for power in range(7) for step in (1, 2, 5)]
        sizes = landmarks(self.sizes, [n for n in rounded if 1.5 * n <= budget][-3:])
        rows = [
            [name_cell(look), *(quality.cell(self.at(method, quality.column, n)) for n in sizes)]
            for method, look in self.looks.items()
        ]
        caption = self._caption(f"Test {quality.name}", "mean", "the lowest and the highest")
        return Table([Cell(""), *(Cell(counted(n, "label")) for n in sizes)], rows, caption=caption)

    def targets_table(self) -> Table:
        """The median and quartiles of the labels needed for each target."""
        table, trials = self.run.tables["targets"], self.run.settings["trials"]
        found = table.rows_by_key(["method", "target", "rule"], named=True, unique=True)
        columns = [(target, rule) for target in table["target"].unique().sort() for rule in _RULES]

        def text(labels: float | None) -> str:
            return (
                f"> {self.sizes[-1]:,}" if labels is None else number(labels, int(labels % 1 > 0))
            )

        def cell(row: Row) -> Cell:
            q1, median, q3 = (text(row[name]) for name in _QUARTILES)
            ends = (q1, q3) if row["q1"] is not None and trials > 1 else None
            note = f"{row['reached']} of {counted(trials, 'trial')}"
            return Cell(median, ends, note if row["reached"] < trials else "")

        header = [Cell(self.quality.target(target), note=_RULES[rule]) for target, rule in columns]
        rows = [
            [name_cell(look), *(cell(found[method, *column]) for column in columns)]
            for method, look in self.looks.items()
        ]
        caption = self._caption(
            f"Labels needed to reach a test {self.quality.name}", "median", "the quartiles"
        )
        caption += (
            f" > {self.sizes[-1]:,} rests on a trial that does not get there within the budget."
        )
        return Table([Cell(""), *header], rows if columns else [], caption=caption)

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

    def sentences(self) -> list[str]:
        """The finding: the best method against uniform picks."""
        quality, trials = self.quality, self.run.settings["trials"]
        last = {method: self.at(method, quality.column) for method in self.looks}
        baseline, noise = last.pop(BASELINE_METHOD), self.run.settings["label_noise"]
        opening = f"With {counted(self.sizes[-1], 'label')}"
        opening += f" from a pool in which {exact_percent(noise)} are wrong," if noise else ","
        basis = f"mean of {trials} trials" if trials > 1 else "one trial"
        if not last:
            return [
                f"{opening} uniform picks reach {quality.phrase(baseline['value'])} ({basis}).",
                imbalance(self, BASELINE_METHOD),
            ]
        best, *others = sorted(last, key=lambda method: -ranked(last[method]))
        top = last[best]
        overlap = trials > 1 and top["low"] <= baseline["high"] and baseline["low"] <= top["high"]
        sentences = [
            f"{opening} {best} reaches {quality.phrase(top['value'])}, against "
            f"{quality.text(baseline['value'])} for uniform picks ({basis}).",
            self._labels_needed(best),
            "At the end their trials overlap, so the gap may be chance." * overlap,
            imbalance(self, best),
        ]
        if best in self.label_aware:
            caveat = f"But {best} reads every label in the pool"
            if blind := [method for method in others if method not in self.label_aware]:
                reached = quality.text(last[blind[0]]["value"])
                caveat += f"; {blind[0]}, which does not, reaches {reached}"
            sentences.append(f"{caveat}.")
        return sentences

    def _labels_needed(self, method: str) -> str:
        """For the highest target that the method's median trial touches, and guessing does not."""
        guessing = self.run.data.get("majority_accuracy") or -math.inf
        touches = self.run.tables["targets"].filter(pl.col("target") > guessing, rule="first")
        reached = touches.filter(method=method).drop_nulls("median").sort("target")
        if reached.is_empty():
            return ""
        target, own = reached.select("target", "median").row(-1)
        baseline = touches.filter(method=BASELINE_METHOD, target=target)["median"].item()
        median = "a median of " if self.run.settings["trials"] > 1 else ""
        rival = "does not" if baseline is None else f"needs {baseline:,g}"
        touch = f"It first touches {self.quality.target(target)} with {median}{own:,g} labels"
        return f"{touch}; uniform {rival}."

    def _caption(self, subject: str, centre: str, ends: str) -> str:
        if self.run.settings["trials"] > 1:
            subject += f": the {centre} of the trials, with {ends}"
        return f"{subject}." + f" {LABEL_AWARE_MARK}Reads every label in the pool." * bool(
            self.label_aware
        )
