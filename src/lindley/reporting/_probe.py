"""A `probe` run: what its intervals cover, which curve leads, and the charts that only it has."""

from functools import cached_property
from itertools import combinations

import polars as pl

from lindley.reporting._chart import Chart, Trace, on_same_axes
from lindley.reporting._looks import CurveKey, Look
from lindley.reporting._measure import MEASURES
from lindley.reporting._table import Cell, Row, Table, landmarks, name_cell
from lindley.reporting._view import View, ranked
from lindley.reporting._wording import counted, listed

_MOST_CURVES_DRAWN_IN_PAIRS = 4
_TRENDS = {"optimistic_envelope": "Pareto envelope (optimistic)", "smoothed": "Smoothed"}
_CAVEATS = {
    "tags": "Bayesian MI is summed over the tags, so bits that correlated tags share count twice."
}


class ProbeView(View[CurveKey]):
    """A `probe` run. `low` and `high` are the ends of 95% intervals."""

    bands = (
        "Bands are 95% intervals. Panels of one task share their axes. Curves are paired within a "
        "panel, not between panels."
    )

    def curve_of(self, row: Row) -> CurveKey:
        return CurveKey(row["representation"], row["agent"])

    def _points(self) -> pl.DataFrame:
        return self.run.tables["bands"]

    @property
    def caveat(self) -> str:
        """What a reader must know about the bits of this type of label, if anything."""
        return _CAVEATS.get(self.label_type.name, "")

    @property
    def is_transfer(self) -> bool:
        """Whether the test set is another source than the training data. Older runs do not say."""
        data = self.run.data
        if "test" not in data:
            return False
        return (data["test"], data["test_source"]) != (data["name"], data["source"])

    @property
    def has_one_ordering(self) -> bool:
        """Whether the intervals leave out the choice of training subset."""
        return bool(self.run.settings["repeats"] == 1 or self.run.settings["order"] == "file")

    @property
    def covers_training_set(self) -> bool:
        """Whether the intervals allow for other training data; those of older runs do not."""
        return not self.has_one_ordering and "half_loss" in self.run.arrays

    @property
    def coverage(self) -> str:
        """What the intervals cover, to end a sentence with."""
        test = f"the sample of test {self.run.data['group_name']}"
        if self.covers_training_set:
            return f"the drawing of the training data and {test}"
        if self.has_one_ordering:
            return f"{test} alone, since the training data are taken in one order"
        return f"the choice of training subset and {test}, but not the drawing of the training set"

    @property
    def has_label_shift(self) -> bool:
        """Whether the labels are far more or less frequent in the test than in training."""
        # An older run did not check, but a gross shift shows in its baseline.
        return bool(self.run.data.get("label_shift", self.baseline_excess > self.ceiling / 2))

    @property
    def baseline_excess(self) -> float:
        """How far the loss without inputs lies above the ceiling, at the largest size."""
        return ranked(self.at(self.ranking[0], "entropy")) - self.ceiling

    def difference(self, curve: CurveKey, other: CurveKey, n: int | None = None) -> Row:
        """The paired difference `curve - other`, as in `at`, and whether it is `clear` of 0."""
        return self._differences[*curve, *other, self.sizes[-1] if n is None else n]

    def clear_leader(self, n: int) -> CurveKey | None:
        """The curve that is clearly above every other at size `n`."""
        found = (lead for lead in self.leads if lead["n_from"] <= n <= lead["n_to"])
        return next((self.curve_of(lead) for lead in found if lead["clear"]), None)

    @cached_property
    def leads(self) -> list[Row]:
        """The runs of sizes with one highest curve; none if it has no rival."""
        return self.run.tables["leads"].sort("n_from").to_dicts() if len(self.looks) > 1 else []

    def summary_table(self) -> Table:
        """Information at a few sizes, in bold where it clearly leads, and the last qualities."""
        sizes, bits = landmarks(self.sizes, (10, 100, 1_000, 10_000)), MEASURES["bayesian_mi"]
        qualities = self.measures(self.quality.column, "macro_f1", "entity_f1", "auroc")
        header = [Cell(""), *(Cell(counted(n, "label")) for n in sizes)]
        header += [Cell(each.title, note=f"at {sizes[-1]:,}") for each in qualities]
        rows = [
            [
                name_cell(look),
                *(
                    bits.cell(self.at(curve, n=n), strong=self.clear_leader(n) == curve)
                    for n in sizes
                ),
                *(each.cell(self.at(curve, each.column)) for each in qualities),
            ]
            for curve, look in self.looks.items()
        ]
        sentences = [
            f"Bayesian MI in {self.unit} by the number of training labels, and "
            f"{listed([each.name for each in qualities])}.",
            self.caveat,
            f"The 95% intervals cover {self.coverage}.",
            "Bold: above every other row, by the paired differences." * (len(rows) > 1),
        ]
        return Table(header, rows, caption=" ".join(filter(None, sentences)))

    def trend_charts(self) -> list[Chart]:
        """The Pareto envelopes and the smoothed curves, if the run has them for several sizes."""
        if "trends" not in self.run.tables or len(self.sizes) == 1:
            return []
        tables = self.run.tables["trends"].partition_by(*CurveKey._fields, as_dict=True)

        def chart(column: str) -> Chart:
            traces = [
                Trace(
                    look,
                    {n: {"value": self.scale * y} for n, y in tables[curve]["n", column].rows()},
                )
                for curve, look in self.looks.items()
            ]
            return Chart(_TRENDS[column], f"Bayesian MI ({self.unit})", traces)

        return on_same_axes(list(map(chart, _TRENDS)))

    def difference_charts(self) -> list[Chart]:
        """A chart for each pair of curves, unless there are too many to take in."""
        if len(self.looks) > _MOST_CURVES_DRAWN_IN_PAIRS:
            return []
        charts = []
        for curve, other in combinations(self.ranking, 2):
            rows = {n: self.difference(curve, other, n) for n in self.sizes}
            title = f"{self.looks[curve].brief} minus {self.looks[other].brief}"
            trace = Trace(Look(title, title), rows, [n for n in rows if not rows[n]["clear"]])
            charts.append(Chart(title, f"Difference ({self.unit})", [trace]))
        return on_same_axes(charts)

    @cached_property
    def _differences(self) -> dict[tuple[object, ...], Row]:
        low, high = pl.col("low").fill_nan(None), pl.col("high").fill_nan(None)
        table = self.run.tables["differences"].with_columns(
            pl.col("value", "low", "high") * self.scale,
            clear=((low > 0) | (high < 0)).fill_null(False),
        )
        turned = table.with_columns(value=-pl.col("value"), low=-high, high=-low)
        first, second = list(CurveKey._fields), [f"other_{name}" for name in CurveKey._fields]
        return {
            **table.rows_by_key([*first, *second, "n"], named=True, unique=True),
            **turned.rows_by_key([*second, *first, "n"], named=True, unique=True),
        }
