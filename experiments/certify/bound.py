"""How often the bound of `certify` fails, and how much it leaves to the model.

Run: LINDLEY_DATA=FOLDER python -m experiments.certify.bound

It draws the samples and applies the rule as `certify` does, without the files in between.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import lindley
from experiments.files import Rows, data_folder, rewrite_page, write_table
from lindley.labelling.certifying._bound import Bound, errors_within
from lindley.labelling.certifying._predictions import Predicted, read_predictions
from lindley.labelling.certifying._sample import Sample

RESULTS = Path(__file__).with_name("results")
MAX_ERROR, DRAWS = 0.05, 500


def outcomes(
    predicted: Predicted, truth: pl.Series, n_checks: int, draws: int, known: list[int]
) -> Iterator[tuple[int, bool]]:
    """For each seed, how many labels are the model's, and whether too many of them are wrong."""
    is_wrong = np.array(predicted.classes)[predicted.labels] != truth.cast(pl.String).to_numpy()
    open_rows = np.setdiff1d(np.arange(len(predicted)), known)
    bound = Bound(len(open_rows), errors_within(MAX_ERROR, len(predicted)), n_checks)
    for seed in range(draws):
        sample = Sample.of(predicted, seed, n_checks, len(open_rows), MAX_ERROR)
        order = sample.by_confidence(predicted, open_rows)
        is_checked = np.isin(order, sample.rows(open_rows))
        stop = bound.n_accepted(is_checked & is_wrong[order])
        by_model = order[:stop][~is_checked[:stop]]
        yield len(by_model), is_wrong[by_model].sum() > bound.n_errors


def models() -> Iterator[tuple[str, pl.DataFrame, int]]:
    """Each table of predictions, with its `true_label`, and its number of checks."""
    folder = data_folder() / "machine-labels"
    yield "ImageNet", pl.read_csv(folder / "imagenet.csv.gz"), 2000
    yield "Stance", pl.read_csv(folder / "stance.csv.gz"), 300
    cifar = np.load(data_folder() / "cifar10-dinov2.npz")
    inputs, truth = cifar["x_train"], cifar["y_train"]
    model = lindley.fit((inputs[:500], truth[:500]), progress=False)
    ours = lindley.predict(model, inputs, progress=False).with_columns(true_label=pl.Series(truth))
    yield "CIFAR-10, by `gp` from 500 of its rows", ours, 500


def failures() -> Rows:
    """The table of the manual."""
    yield "Predictions", "Rows", "Accuracy", "Checks", "Own confidence", "Random", "All equal"
    for key, rows in pl.read_csv(RESULTS / "bound.csv").group_by(
        "data", "n_rows", "accuracy", "n_checks", maintain_order=True
    ):
        cells = (f"{share:.1%}; {n}" for share, n in rows.select("by_model", "failures").rows())
        yield key[0], f"{key[1]:,}", f"{key[2]:.0%}", f"{key[3]:,}", *cells


def main() -> None:
    """Write bound.csv, and its table in the manual."""
    rows = []
    for name, table, n_checks in models():
        own, n = read_predictions(table), len(table)
        accuracy = (table["predicted"] == table["true_label"]).mean()
        kinds = {
            "own": own.confidence,
            "random": np.random.default_rng(0).random(n),
            "equal": np.ones(n),
        }
        for kind, confidence in kinds.items():
            predicted = replace(own, confidence=confidence)
            found = np.array(list(outcomes(predicted, table["true_label"], n_checks, DRAWS, [])))
            share, n_failed = found[:, 0].mean() / n, int(found[:, 1].sum())
            rows.append((name, n, accuracy, n_checks, kind, share, n_failed))
    columns = ["data", "n_rows", "accuracy", "n_checks", "confidence", "by_model", "failures"]
    write_table(pl.DataFrame(rows, columns, orient="row"), RESULTS / "bound.csv")
    rewrite_page("methods/certify.md", [failures])


if __name__ == "__main__":
    main()
