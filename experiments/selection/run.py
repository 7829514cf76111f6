"""`lift` and the scores of predictions, on MNIST and CIFAR-10: for docs/methods/selection.md.

Run: LINDLEY_DATA=FOLDER python -m experiments.selection.run [METHOD...]

The folder holds mnist.npz and cifar10-dinov2.npz. Finished trials are cached, so an interrupted
run goes on where it stopped. The tables are written beside this file. With methods named,
only their studies are run, and only their rows replaced.
"""

import sys

import numpy as np
import polars as pl

import lindley
from experiments.files import data_folder
from experiments.selection.data import store

# Only on MNIST are the labels needed counted, which takes a test after every pick.
DATA = {"cifar10-dinov2": {"rep": "raw", "batch_size": 10}, "mnist": {"rep": "edges"}}
SIZES = [20, 50, 100]
# The methods that refit and draw are costly, so they get a part of the pool and fewer trials.
FRUGAL = {"trials": 3, "draws": 50, "candidates": 1000}
STUDIES = [
    {"method": "lift", "label_noise": 0.2, "trials": 3},
    {"method": "lift", "trials": 3},
    {"method": ["entropy", "bald", "powerbald", "batchbald", "epig"], "batch_size": 10, **FRUGAL},
    {"method": ["csd", "batchcsd"], "batch_size": 5, "every": 2, **FRUGAL},
    {"method": "csd", "batch_size": 5, "every": 2, "label_noise": 0.2, **FRUGAL},
]


def accuracies(curves: pl.DataFrame, picks: pl.DataFrame) -> pl.DataFrame:
    """Over the trials: the accuracy, its paired lead on uniform, and the share of wrong picks."""
    uniform = curves.filter(method="uniform").select("trial", "n", uniform="accuracy")
    paired = curves.filter(pl.col("n").is_in(SIZES)).join(uniform, on=["trial", "n"])
    lead = pl.col("accuracy") - pl.col("uniform")
    means = paired.group_by("method", "n").agg(
        pl.mean("accuracy", "bayesian_mi"),
        lead=lead.mean(),
        lead_error=lead.std() / pl.len().sqrt(),
    )
    return means.join(picks.group_by("method").agg(pl.mean("wrong")), on="method").sort(
        "method", "n"
    )


def store_study(title: str, settings: dict, table: pl.DataFrame) -> None:
    """Put a study's rows into a table, in place of any earlier ones."""
    store(title, pl.DataFrame([settings]).join(table, how="cross"), [*settings, "method"])


def main(methods: list[str]) -> None:
    """Run the studies, and write accuracy.csv and targets.csv."""
    for study in STUDIES:
        if methods and not any(each in methods for each in np.atleast_1d(study["method"])):
            continue
        for name, defaults in DATA.items():
            path = data_folder() / f"{name}.npz"
            result = lindley.simulate(path, budget=100, **defaults | study)
            print(result, flush=True)
            shown = ("budget", "batch_size", "label_noise", "trials")
            settings = {"data": name} | {key: result.run.settings[key] for key in shown}
            store_study("accuracy", settings, accuracies(result.curves, result.table("picks")))
            if name == "mnist" and result.curves["n"].min() == 1:
                store_study("targets", settings, result.table("targets"))


if __name__ == "__main__":
    main(sys.argv[1:])
