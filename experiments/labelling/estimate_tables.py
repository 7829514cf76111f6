"""The tables of docs/methods/estimates.md, from `experiments.labelling.estimates`."""

from pathlib import Path

import polars as pl

from experiments.files import Rows, rewrite_page

RESULTS = {kind: Path(__file__).with_name(f"{kind}.csv") for kind in ("estimates", "forecasts")}
HEADLINE = 300
NAMES = {
    "banking77": "Banking77",
    "trec": "TREC",
    "mnist-edges": "MNIST",
    "adult": "Adult",
    "agnews": "AG News",
    "sst2": "SST-2",
    "cifar10": "CIFAR-10",
}


def _miss(table: pl.DataFrame, column: str) -> str:
    return f"{100 * (table[column] - table['truth']).abs().mean():.1f}"


def _band(table: pl.DataFrame, low: str, high: str) -> tuple[str, str]:
    """How often it covers the truth, which one that is withheld does not; its mean half-width."""
    covered = table["truth"].is_between(table[low], table[high]).fill_null(False).mean()
    return f"{covered:.0%}", f"{50 * (table[high] - table[low]).mean():.1f}"


def _cost(checked: pl.DataFrame, table: pl.DataFrame) -> str:
    """The points of accuracy on new rows that are lost against as many picks with no checks."""
    both = checked.join(table.filter(labels="picked"), on=("data", "trial", "n"))
    return f"{100 * (both['on_new_rows_right'] - both['on_new_rows']).mean():z.1f}"


def estimates() -> Rows:
    """With the default checks by data set, and then for other ways of labelling."""
    table = pl.read_csv(RESULTS["estimates"])
    checked, real = table.filter(labels="checked"), table.filter(pl.col("data") != "noise")
    parts = {name: checked.filter(data=data) for data, name in NAMES.items()}
    parts |= {
        "**All seven**": real.filter(labels="checked"),
        f"**At {HEADLINE} labels**": real.filter(labels="checked", n=HEADLINE),
        "Two-class noise": checked.filter(data="noise"),
        "No checks: own opinion": real.filter(labels="picked"),
        "The same on noise": table.filter(labels="picked", data="noise"),
        "Random labels": real.filter(labels="random"),
    }
    yield "", "Error", "Of leave-one-out", "Covered", "Half-width", "ECE", "Uncorrected", "Cost"
    for name, part in parts.items():
        yield (
            name,
            *(_miss(part, column) for column in ("estimated_accuracy", "leave_one_out")),
            *_band(part, "estimated_low", "estimated_high"),
            *(f"{part[f'calibration_error{end}'].mean():.3f}" for end in ("", "_before")),
            _cost(part, table) if part["labels"][0] == "checked" else "",
        )


def forecasts() -> Rows:
    """By the labels in hand and the size forecast."""
    table = pl.read_csv(RESULTS["forecasts"]).sort("labels", "n_labels", "n")
    kinds = {"random": "random", "checked": "picked", "switched": "random, then picks"}
    yield (
        "In hand",
        "Forecast for",
        "Error",
        "Of a power law",
        "Covered",
        "Half-width",
    )
    for labels, kind in kinds.items():
        parts = table.filter(labels=labels).group_by("n_labels", "n", maintain_order=True)
        for (n_labels, n), part in parts:
            misses = (_miss(part, column) for column in ("accuracy", "power_law"))
            yield f"{n_labels} {kind}", f"{n:,}", *misses, *_band(part, "low", "high")


def write() -> None:
    """Put all the tables into the manual."""
    rewrite_page("methods/estimates.md", [estimates, forecasts])
