"""How often `estimate` covers the share of wrong labels in an audit that was partly corrected.

Run: LINDLEY_DATA=FOLDER python -m experiments.estimate.audits VECTORS

VECTORS is as for experiments/audit/run.py. Cases that are in `audits.csv` already are skipped.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import lindley
from experiments.audit.run import ROWS, flipped, sample
from experiments.files import Rows, data_folder, rewrite_page, write_table

RESULTS = Path(__file__).with_name("audits.csv")
CORRECTIONS, CHECKS, DRAWS = 100, 100, 100


def cases(vectors: Path) -> Iterator[tuple[str, Path, pl.Series | None]]:
    """A name, the vectors, and people's labels; without those, a tenth are flipped."""
    data = data_folder()
    cifar, crowd = data / "cifar10-dinov2.npz", pl.read_csv(data / "annotators/cifar10n.csv.gz")
    yield "CIFAR-10N, majority", cifar, crowd["majority"]
    yield "CIFAR-10N, first annotator", cifar, crowd["first"]
    yield "Banking77, flipped", vectors / "banking77.npz", None
    news = pl.read_csv(data / "annotators/agnews.csv.gz")["label"]
    yield "AG News, crowd", vectors / "agnews.npz", news


def measure(file: Path, people: pl.Series | None) -> dict[str, float]:
    """The true share, and the means over the draws of the checks."""
    rows, inputs, truth = sample(file, ROWS)
    given = flipped(truth, 0.1) if people is None else people.to_numpy()[rows].astype(str)
    wrong = np.mean(given != truth)

    def answers(table: pl.DataFrame) -> pl.Series:
        return pl.Series(truth[table["row"]])

    audit = lindley.audit((inputs, given), progress=False).table
    audit = audit.with_columns(label=pl.when(pl.col("rank") <= CORRECTIONS).then(answers(audit)))
    found = []
    for seed in range(DRAWS):
        checks = lindley.estimate(audit, budget=CHECKS, seed=seed).table
        summary = lindley.estimate(audit, labels=checks.with_columns(label=answers(checks))).summary
        found.append([summary[f"wrong_{each}"] for each in ("share", "low", "high")])
    estimate, low, high = np.transpose(found)
    return {
        "wrong": wrong,
        "estimate": estimate.mean(),
        "width": (high - low).mean(),
        "covers": np.mean((low <= wrong) & (wrong <= high)),
    }


def audits() -> Rows:
    """The table of the manual."""
    yield "Labels", "Wrong", "Mean estimate", "Mean width", f"Covered, of {DRAWS} draws"
    for name, *shares, covers in pl.read_csv(RESULTS).rows():
        yield name, *(f"{each:.1%}" for each in shares), round(DRAWS * covers)


def main() -> None:
    """Write audits.csv, and its table in the manual."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    done = pl.read_csv(RESULTS).to_dicts() if RESULTS.exists() else []
    for name, file, people in cases(parser.parse_args().vectors):
        if name not in {each["labels"] for each in done}:
            done.append({"labels": name} | measure(file, people))
            write_table(pl.DataFrame(done), RESULTS)
    rewrite_page("methods/shares.md", [audits])


if __name__ == "__main__":
    main()
