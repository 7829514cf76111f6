"""How many labels people give for a certified Banking77, by what they label first.

Run: LINDLEY_DATA=FOLDER python -m experiments.certify.effort [--vectors FILE.npz]

The public labels play the person. Each trial is added to effort.csv once it is done, so an
interrupted run goes on where it stopped.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

import lindley
from experiments.certify.bound import RESULTS, outcomes
from experiments.files import Rows, data_folder, write_table
from lindley.core.entropy import entropy
from lindley.labelling.certifying._predictions import read_predictions

TRIALS, DRAWS, ROUND = 1, 50, 400
CHECKS = (200, 300, 500, 1000)
Stages = Iterator[tuple[str, np.ndarray, pl.DataFrame]]


def by_our_picks(inputs: np.ndarray, truth: pl.Series, trial: int) -> Stages:
    """The learner, the rows labelled so far and the predictions, after the last rounds."""
    labels = None
    for method, n_rounds in (("variance", 2), ("entropy", 4)):
        session = lindley.Session(inputs, labels, method=method, seed=trial, progress=False)
        for _ in range(n_rounds):
            picks = session.next(ROUND).rows
            for row, label in zip(picks, truth.gather(picks), strict=True):
                session.record(row, label)
            if len(labels := session.labels) >= 4 * ROUND:
                model = lindley.fit(inputs, labels=labels, seed=trial, progress=False)
                yield "gp", labels["row"].to_numpy(), lindley.predict(model, inputs, progress=False)


def logistic(inputs: np.ndarray, truth: pl.Series, trial: int, *, by_entropy: bool) -> Stages:
    """The same for logistic regression on random picks, or from the third round on by entropy."""
    order = np.random.default_rng(trial).permutation(len(inputs))
    for strength in (10, 100, 1000):
        rows = order[: 2 * ROUND]
        while len(rows) <= 7 * ROUND:
            model = LogisticRegression(C=strength, max_iter=300)
            chances = model.fit(inputs[rows], truth.gather(rows)).predict_proba(inputs)
            guesses = {"predicted": model.classes_[chances.argmax(1)], "confidence": chances.max(1)}
            yield f"Logistic regression, C = {strength}", rows, pl.DataFrame(guesses)
            ranked = np.argsort(-entropy(chances)) if by_entropy else order
            rows = np.r_[rows, ranked[~np.isin(ranked, rows)][:ROUND]]


WAYS = {
    "By variance, then by entropy": by_our_picks,
    "Random": partial(logistic, by_entropy=False),
    "800 random, then by entropy": partial(logistic, by_entropy=True),
}


def totals(stages: Stages, truth: pl.Series) -> pl.DataFrame:
    """All the labels that people give, as a mean over the draws of the checks."""
    rows = []
    for learner, known, predictions in stages:
        predicted = read_predictions(predictions)
        for n_checks in CHECKS:
            n_model = np.mean([n for n, _ in outcomes(predicted, truth, n_checks, DRAWS, known)])
            rows.append((learner, len(known), n_checks, len(truth) - n_model))
    return pl.DataFrame(rows, ["learner", "n_picks", "n_checks", "by_people"], orient="row")


def effort() -> Rows:
    """Each way at its best settings."""
    settings = ("picks", "learner", "n_picks", "n_checks")
    means = pl.read_csv(RESULTS / "effort.csv").group_by(settings).agg(pl.mean("by_people"))
    yield "Picks", "Model", "Labels to learn from", "Checks", "Left for people", "In all"
    for picks, learner, n_picks, n_checks, total in (
        means.sort("by_people").unique("picks", keep="first", maintain_order=True).rows()
    ):
        counts = (n_picks, n_checks, total - n_picks - n_checks, total)
        yield picks, learner, *(f"{count:,.0f}" for count in counts)


def main(vectors: Path) -> None:
    """Run the trials that effort.csv lacks, and print the best of each way."""
    source, path = data_folder() / "texts" / "banking77.csv.gz", RESULTS / "effort.csv"
    if not vectors.exists():
        lindley.embed(source, rep="hf:sentence-transformers/all-MiniLM-L6-v2", out=vectors)
    inputs, truth = lindley.load(vectors).items.values, pl.read_csv(source)["label"]
    for trial, (picks, way) in product(range(TRIALS), WAYS.items()):
        done = [pl.read_csv(path)] if path.exists() else []
        if not done or done[0].filter(picks=picks, trial=trial).is_empty():
            found = totals(way(inputs, truth, trial), truth)
            key = pl.DataFrame({"picks": picks, "trial": trial})
            write_table(pl.concat([*done, key.join(found, how="cross")]), path)
    for row in effort():
        print(*row, sep="\t")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vectors", type=Path, default=Path("runs/banking77.npz"))
    main(parser.parse_args().vectors)
