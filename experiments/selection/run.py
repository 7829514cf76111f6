"""Every selection method on MNIST and CIFAR-10: the figures of docs/selection.md.

Run: LINDLEY_DATA=FOLDER python experiments/selection/run.py

The folder holds mnist.npz and cifar10-dinov2.npz. Finished trials are cached, so an interrupted
run goes on where it stopped. The tables are written beside this file.
"""

import os
from pathlib import Path

import polars as pl

import lindley

DATA = {"mnist": "edges", "cifar10-dinov2": "raw"}
SIZES = [20, 50, 100]
# The methods that refit and draw are costly, so they get a part of the pool and fewer trials.
FRUGAL = {"trials": 3, "draws": 50, "candidates": 1000}
STUDIES = [
    {"method": "variance", "batch_size": 10},
    {"method": "lift"},
    {"method": "lift", "label_noise": 0.2, "budget": 150},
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


def main() -> None:
    """Run the studies, and write accuracy.csv and targets.csv."""
    tables = {"accuracy": [], "targets": []}
    for study in STUDIES:
        for name, rep in DATA.items():
            path = Path(os.environ["LINDLEY_DATA"], f"{name}.npz")
            result = lindley.simulate(path, rep=rep, **{"budget": 100} | study)
            print(result, flush=True)
            shown = ("budget", "batch_size", "label_noise", "trials")
            settings = {"data": name} | {key: result.run.settings[key] for key in shown}
            found = {"accuracy": accuracies(result.curves, result.table("picks"))}
            if name == "mnist" and result.curves["n"].min() == 1:
                found["targets"] = result.table("targets")
            for title, table in found.items():
                tables[title].append(pl.DataFrame([settings]).join(table, how="cross"))
    for title, parts in tables.items():
        pl.concat(parts).write_csv(Path(__file__).with_name(f"{title}.csv"), float_precision=4)


if __name__ == "__main__":
    main()
