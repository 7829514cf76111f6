"""How well the figures that `select` prints each round agree with a real test set.

Run: LINDLEY_DATA=... python benchmarks/labelling.py
"""

import argparse
import os
from pathlib import Path

import numpy as np
import polars as pl

import lindley
from lindley.agents import GP
from lindley.core.examples import Examples
from lindley.core.units import per_nat


def rounds(pool: Examples, test: Examples, size: int, n_rounds: int, seed: int):
    """For each round, what `select` says and what the test set shows."""
    rng = np.random.default_rng(seed)
    agent = GP().adapt(pool.inputs, rng)
    files, loss = [], np.log2(pool.n_classes)
    for _ in range(n_rounds + 1):
        result = lindley.select(
            pool.inputs, budget=size, labels=files, classes=pool.classes, seed=seed, progress=False
        )
        if files:
            belief = agent.observe(pool[pl.concat(files)["row"].to_numpy()], rng)
            predicted = belief.log_predictive(test.inputs)
            before = loss
            loss = -predicted[np.arange(len(test)), test.labels].mean() * per_nat("bits")
            yield {
                "labels": size * len(files),
                "accuracy_printed": result.summary["accuracy"],
                "accuracy_test": (predicted.argmax(axis=1) == test.labels).mean(),
                "added_printed": result.summary["added_information"],
                "added_test": before - loss,
            }
        answers = [pool.classes[label] for label in pool.labels[result.rows]]
        files.append(result.picks.with_columns(label=pl.Series(answers)))


def main():
    """Print the means over the trials."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pool", type=int, default=2000)
    parser.add_argument("--size", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--trials", type=int, default=5)
    options = parser.parse_args()
    for name, rep in (("mnist.npz", "edges"), ("cifar10-dinov2.npz", "raw")):
        arrays = lindley.embed(Path(os.environ["LINDLEY_DATA"]) / name, rep=rep).arrays
        train, test = (Examples.of(arrays[f"x_{s}"], arrays[f"y_{s}"]) for s in ("train", "test"))
        records = []
        for seed in range(options.trials):
            pool = train[np.random.default_rng(seed).permutation(len(train))[: options.pool]]
            records += rounds(pool, test[:2000], options.size, options.rounds, seed)
        with pl.Config(float_precision=2, tbl_rows=-1, tbl_formatting="MARKDOWN"):
            print(name, pl.DataFrame(records).group_by("labels").mean().sort("labels"))


if __name__ == "__main__":
    main()
