"""A `forecast` run: its curves, its tables and its finding."""

from itertools import groupby

import polars as pl

from lindley.models import suspect_sentences
from lindley.reporting._table import Cell, Row, Table, landmarks, name_cell
from lindley.reporting._view import View
from lindley.reporting._wording import counted, exact_percent, percent, size_range

_SURE = 0.95
_DOMINANT = 0.6
# The finding quotes the size that is nearest to this multiple of the labels in hand.
_QUOTED_GROWTH = 4


class ForecastView(View[str]):
    """A `forecast` run, with a curve for each representation."""

    bands = "Dashed lines are forecasts, and bands are 95% intervals."

    def curve_of(self, row: Row) -> str:
        return str(row["representation"])

    def _points(self) -> pl.DataFrame:
        curves = self.run.tables["curves"]
        accuracy = curves.with_columns(measure=pl.lit("accuracy"), value="accuracy")
        bits = curves.with_columns(measure=pl.lit("bayesian_mi"), value="bayesian_mi")
        return pl.concat([accuracy, bits.drop("low", "high")], how="diagonal")

    @property
    def n_labels(self) -> int:
        """The labels in hand."""
        return int(self.run.summary["n_labels"])

    @property
    def _sizes_ahead(self) -> list[int]:
        return [n for n in self.sizes if n > self.n_labels]

    @property
    def n_left(self) -> int:
        """The unlabelled rows that the curves are about; 0 if they are about new rows."""
        return int(self.run.summary.get("n_left", 0))

    @property
    def ends_with_pool(self) -> bool:
        """Whether the forecast ends because the rows run out."""
        return bool(self.run.summary.get("ends_with_pool"))

    def _levels(self, column: str) -> list[tuple[float, str]]:
        majority = self.run.summary["majority_accuracy"]
        is_dominant = column == "accuracy" and majority >= _DOMINANT
        return super()._levels(column) + [(majority, "always the commonest class")] * is_dominant

    def summary_table(self) -> Table:
        """Accuracy now, and at a few sizes to come."""
        doublings = [self.n_labels * growth for growth in (2, 4, 6)]
        sizes = [self.n_labels, *landmarks(self._sizes_ahead, doublings)]
        notes = ["in hand", *["forecast"] * (len(sizes) - 1)]
        header = [
            Cell(counted(n, "label"), note=note) for n, note in zip(sizes, notes, strict=True)
        ]
        rows = [
            [name_cell(look), *(self.quality.cell(self.at(name, "accuracy", n)) for n in sizes)]
            for name, look in self.looks.items()
        ]
        subject = "the rows that are left" if self.n_left else "new rows"
        caption = f"Estimated and forecast accuracy on {subject}, with 95% intervals."
        return Table([Cell(""), *header], rows, caption=caption)

    def targets_table(self) -> Table:
        """The labels that each target needs in all, with their range."""
        targets, beyond = self.run.settings["targets"], f"> {self.run.summary['reach']:,}"

        def cell(row: Row) -> Cell:
            if row["low"] is None:
                return Cell(beyond, note="probably out of reach")
            if row["high"] == self.n_labels:
                return Cell("reached")
            labels, low, high = (
                self._rounded(row[end], beyond) for end in ("labels", "low", "high")
            )
            return Cell(labels, (low, high))

        rows = [
            [name_cell(look), *(cell(self._needed(name, target)) for target in targets)]
            for name, look in self.looks.items()
        ]
        header = [Cell(""), *(Cell(exact_percent(target)) for target in targets)]
        caption = (
            "Labels needed in all for an accuracy, with the range of the forecast’s 95% band. "
            "> marks more labels than the forecast reaches."
        )
        return Table(header, rows if targets else [], caption=caption)

    def choices_table(self) -> Table:
        """The representation with the highest forecast at each size."""
        rows = [
            [Cell(counted(n, "label")), name_cell(self.looks[name]), Cell(_chance(chance))]
            for n, name, chance in self.run.tables["choices"].rows()
        ]
        return Table([Cell("Budget"), Cell("Use"), Cell("Chance that it is best")], rows, n_names=2)

    def sentences(self) -> list[str]:
        """The finding, for the representation that is forecast to end highest."""
        summary, best = self.run.summary, self.run.tables["choices"]["representation"][-1]
        later = min(self._sizes_ahead, key=lambda n: abs(n - _QUOTED_GROWTH * self.n_labels))
        now, majority = self.at(best, "accuracy", self.n_labels), summary["majority_accuracy"]
        then = self.at(best, "accuracy", later)
        kind = "picked" if summary["picked"] else "random"
        how = "picked" if summary["will_pick"] else "drawn at random"
        rows = f"the {self.n_left:,} rows that are left" if self.n_left else "new rows"
        return [
            f"With {self.n_labels:,} {kind} labels, {self.looks[best].name} has an estimated "
            f"accuracy of {_with_ends(now)} on {rows}.",
            "That is the model's own opinion, which no random row has checked."
            * summary.get("is_opinion", False),
            *suspect_sentences(summary),
            f"Always guessing the commonest class scores {percent(majority, 0)}."
            * (majority >= min(_DOMINANT, now["low"])),
            f"If the next are {how}, {later:,} should give {_with_ends(then)}"
            f"{' on the rest' * bool(self.n_left)}.",
            *(self._outlook(self._needed(best, each)) for each in self.run.settings["targets"]),
            *(self._choices() if len(self.looks) > 1 else []),
        ]

    def _choices(self) -> list[str]:
        sentences = []
        for (name, is_sure), found in groupby(
            self.run.tables["choices"].rows(), lambda row: (row[1], row[2] >= _SURE)
        ):
            sizes, name = [n for n, _, _ in found], self.looks[name].name
            choice = f"use {name}" if is_sure else f"{name} is ahead, but not clearly"
            sentences.append(f"With {size_range(sizes[0], sizes[-1])}, {choice}.")
        return sentences

    def _outlook(self, row: Row) -> str:
        target, reach = exact_percent(row["target"]), f"{self.run.summary['reach']:,}"
        beyond = "all the rows" if self.ends_with_pool else f"over {reach}"
        labels, low, high = (self._rounded(row[end], beyond) for end in ("labels", "low", "high"))
        if row["labels"] is None and self.ends_with_pool:
            return f"{target} will probably not be reached before the rows run out."
        if row["low"] is None:
            return (
                f"{target} is probably out of reach with this representation, at least up to "
                f"{reach} labels."
            )
        if row["labels"] is None:
            return f"{target} needs {low} labels at the least, and probably over {reach}."
        if row["high"] == self.n_labels:
            return f"{target} is reached."
        if row["labels"] == self.n_labels:
            unit = "" if row["high"] is None and self.ends_with_pool else " labels"
            return f"{target} may be reached already, but could need {high}{unit}."
        is_beyond = row["labels"] > self.run.data["n_train"]
        source = ", so it takes further data" if is_beyond else ""
        return f"{target} needs about {labels} labels in all ({low} to {high}){source}."

    def _needed(self, name: str, target: float) -> Row:
        rows = self.run.tables["targets"].filter(representation=name).to_dicts()
        return rows[list(self.run.settings["targets"]).index(target)]

    def _rounded(self, n: int | None, beyond: str) -> str:
        """Two digits say all that is known."""
        if n is None:
            return beyond
        rounded = n if n == self.n_labels else round(n, 2 - len(str(n)))
        return f"{min(max(rounded, self.n_labels), self.run.summary['reach']):,}"


def _with_ends(row: Row) -> str:
    return f"{percent(row['value'], 0)} ({percent(row['low'], 0)} to {percent(row['high'], 0)})"


def _chance(chance: float) -> str:
    return "> 99%" if chance > 0.99 else percent(chance, 0)
