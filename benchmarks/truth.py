"""The agents' estimates where the mutual information is known, and Marathi with few labels.

Run: LINDLEY_DATA=... python benchmarks/truth.py
"""

import os
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import log_softmax

import lindley

_AGENTS = ["gp", "linear"]
_BERT = "hf:google-bert/bert-base-multilingual-cased"


def gaussian_classes(rng: np.random.Generator) -> None:
    """Ten Gaussian classes in 20 dimensions, against Bayes' rule on the same test rows."""
    centres, labels = rng.normal(size=(10, 20)) / 2, rng.integers(10, size=40_000)
    inputs = centres[labels] + rng.normal(size=(40_000, 20))
    (x_train, x_test), (y_train, y_test) = np.split(inputs, 2), np.split(labels, 2)
    posterior = log_softmax(x_test @ centres.T - np.square(centres).sum(axis=1) / 2, axis=1)
    truth = np.log2(10) + posterior[np.arange(len(y_test)), y_test].mean() / np.log(2)
    data = {"x_train": x_train, "y_train": y_train, "x_test": x_test, "y_test": y_test}
    curves = lindley.probe(data, agent=_AGENTS, sizes=["all"], repeats=1, progress=False).curves
    for agent, bits in curves.select("agent", "bayesian_mi").rows():
        print(f"Gaussian classes, {agent}: {bits:.3f} bits, and the truth is {truth:.3f}")


def independent_labels(rng: np.random.Generator, copies: int, order: str) -> None:
    """The same inputs with ten labels that have nothing to do with them."""
    n_distinct = 6000 // copies
    data = {
        "x_train": rng.normal(size=(n_distinct, 20)).repeat(copies, axis=0),
        "y_train": rng.integers(10, size=n_distinct).repeat(copies),
        "x_test": rng.normal(size=(2000, 20)),
        "y_test": rng.integers(10, size=2000),
    }
    sizes = [100, 200, 400, 1000, 2500, 6000]
    result = lindley.probe(data, agent=_AGENTS, sizes=sizes, repeats=1, order=order, progress=False)
    worst = result.curves["bayesian_mi"].abs().max()
    print(f"Independent labels, {copies} of each row, {order} order: within {worst:.3f} bits of 0")


def marathi(data: Path, task: str) -> None:
    """The default agent against the published runs, and at its lowest in random order."""
    published = pl.read_csv(data / "published" / "probing.csv")
    published = published.filter(language="marathi", task=task, representation="mbert").sort("n")
    treebank, sizes = data / "ud-2.6" / "UD_Marathi-UFAL", published["n"].to_list()
    settings = {"task": task, "rep": _BERT, "sizes": sizes, "progress": False}
    curves = lindley.probe(treebank, order="file", repeats=1, **settings).curves
    lead = published["conditional_entropy"] - curves["conditional_entropy"]
    repeats = lindley.probe(treebank, **settings).curves
    lowest = repeats.group_by("n").agg(pl.mean("bayesian_mi"))["bayesian_mi"].min()
    print(
        f"Marathi {task}: at most 0.05 bits worse at {(lead >= -0.05).sum()} of {len(lead)} sizes; "
        f"better by {lead.mean():.2f}, and by {lead.filter(curves['n'] >= 100).mean():.2f} from "
        f"100 up; lowest mean Bayesian MI {lowest:.3f}"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", lindley.LindleyWarning)
    generator = np.random.default_rng(0)
    gaussian_classes(generator)
    for case in ((1, "random"), (3, "random"), (3, "file")):
        independent_labels(generator, *case)
    for name in ("upos", "deprel"):
        marathi(Path(os.environ["LINDLEY_DATA"]), name)
