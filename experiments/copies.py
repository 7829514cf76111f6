"""Whether near copies are found well enough that naming them with `--group` changes nothing.

Run: LINDLEY_DATA=FOLDER python -m experiments.copies

Trials that are in `copies.csv` already are skipped.
"""

import warnings
from functools import cache
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

import lindley
from experiments.files import Rows, data_folder, rewrite_page, write_table

RESULTS = Path(__file__).with_suffix(".csv")
ROWS, TRIALS, JITTER = 250, 10, 0.05
SETS = {
    "Banking77": "texts/banking77.csv.gz",
    "TREC": "texts/trec.csv.gz",
    "MNIST": "mnist.npz",
    "Adult": "tables/adult.csv.gz",
    "AG News": "texts/agnews.csv.gz",
    "SST-2": "texts/sst2.csv.gz",
    "CIFAR-10": "cifar10-dinov2.npz",
}


@cache
def whole(name: str) -> pl.DataFrame:
    """The training rows of a data set; an array is the column `x`."""
    path = data_folder() / SETS[name]
    if path.suffix == ".npz":
        arrays = np.load(path)
        inputs = arrays["x_train"][:10_000].reshape(10_000, -1).astype(np.float32)
        return pl.DataFrame({"x": inputs, "label": arrays["y_train"][:10_000]})
    table = pl.read_csv(path, infer_schema_length=None).rename({"income": "label"}, strict=False)
    table = table.filter(split="train").drop("split")
    return table.select("text", "label") if "text" in table.columns else table


def tripled(table: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Each row three times: a text as it is and as two retweets, and numbers with noise."""

    def jittered(column: pl.Series) -> pl.Series:
        values = column.to_numpy()
        return pl.Series(column.name, rng.normal(values, JITTER * values.std(axis=0)))

    if "text" in table.columns:
        forms = [[], [("RT " + table["text"]).alias("text")], [table["text"] + " lol"]]
    else:
        numbers = [each for each in table.drop("label") if each.dtype != pl.String]
        forms = [list(map(jittered, numbers)) for _ in range(3)]
    return pl.concat(table.with_columns(each) for each in forms)


def accuracies(table: pl.DataFrame, groups: np.ndarray | None, seed: int) -> dict[str, float]:
    """The estimate of `fit`, and the accuracy of `probe` with all its training rows."""
    options = {"rep": "tfidf" if "text" in table.columns else None, "seed": seed, "progress": False}
    if "x" in table.columns:
        data = table["x"].to_numpy(), table["label"].to_numpy(), *[groups] * (groups is not None)
    elif groups is None:
        data = table
    else:
        data, options["group"] = table.with_columns(family=groups), "family"
    curves = lindley.probe(data, sizes=["all"], repeats=1, **options).curves
    return {
        "fit": lindley.fit(data, **options).summary["estimated_accuracy"],
        "probe": curves["accuracy"].item(),
    }


def trial(name: str, seed: int) -> list[dict]:
    """The accuracies with the search for copies, and without it but with the true groups."""
    rng, found = np.random.default_rng(seed), []
    table = whole(name)[rng.permutation(len(whole(name)))[: 3 * ROWS]]
    cases = (tripled(table[:ROWS], rng), np.tile(np.arange(ROWS), 3)), (table, None)
    for data, groups in cases:
        searched = accuracies(data, None, seed)
        with patch("lindley.core.copies.near_copies", lambda inputs: np.arange(len(inputs))):
            known = accuracies(data, groups, seed)
        found += [
            {"data": name, "trial": seed, "tripled": groups is not None, "command": command}
            | {"searched": searched[command], "known": known[command]}
            for command in searched
        ]
    return found


def copies() -> Rows:
    """The table of the manual: the mean absolute differences, in points."""
    yield "", "Tripled: `fit`", "`probe`", "As they are: `fit`", "`probe`"
    gap = (pl.col("searched") - pl.col("known")).abs().mean() * 100
    gaps = pl.read_csv(RESULTS).group_by("data", "tripled", "command", maintain_order=True).agg(gap)
    for (name,), own in gaps.group_by("data", maintain_order=True):
        yield name, *(f"{each:.1f}" for each in own["searched"])


def main() -> None:
    """Write copies.csv, and its table in the manual."""
    warnings.simplefilter("ignore", lindley.LindleyWarning)
    done = pl.read_csv(RESULTS).to_dicts() if RESULTS.exists() else []
    for seed, name in product(range(TRIALS), SETS):
        if (name, seed) not in {(each["data"], each["trial"]) for each in done}:
            done += trial(name, seed)
            write_table(pl.DataFrame(done), RESULTS)
    rewrite_page("methods/copies.md", [copies])


if __name__ == "__main__":
    main()
