"""Time and peak memory of `lindley coreset` on MNIST with edges, from the start of the process.

Run: LINDLEY_DATA=... python benchmarks/coreset.py [--rows 60000] [--budget 150]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import lindley
from lindley.agents import GP
from lindley.core.examples import Examples


def time_command(data: Path, budget: int, folder: Path) -> np.ndarray:
    """Run the command with an empty cache, print what it took, and return its rows."""
    out = folder / "picks.csv"
    command = ["coreset", str(data), "--rep", "edges", "--budget", str(budget), "--out", str(out)]
    environment = {**os.environ, "LINDLEY_CACHE": str(folder / "cache")}
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "lindley", *command],
        check=True,
        env=environment,
        stdout=subprocess.DEVNULL,
    )
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    n_bytes = peak if sys.platform == "darwin" else 1024 * peak
    print(f"{budget} picks: {seconds:.1f} s, {n_bytes / 1e9:.2f} GB at the peak")
    return pl.read_csv(out)["row"].to_numpy()


def check_quality(data: Path, rows: np.ndarray) -> None:
    """Print the test accuracy of the picks, and of as many random rows."""
    arrays = lindley.embed(data, rep="edges").arrays
    train, test = (Examples.of(arrays[f"x_{s}"], arrays[f"y_{s}"]) for s in ("train", "test"))
    rng = np.random.default_rng(0)
    agent = GP().adapt(train.inputs, rng)
    for name, kept in (("picked", rows), ("random", rng.permutation(len(train))[: len(rows)])):
        predicted = agent.observe(train[kept], rng).log_predictive(test.inputs).argmax(axis=1)
        print(f"Test accuracy with {name} rows: {(predicted == test.labels).mean():.1%}")


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help="Use only the first training rows.")
    parser.add_argument("--budget", type=int, default=150)
    options = parser.parse_args()
    data = Path(os.environ["LINDLEY_DATA"]) / "mnist.npz"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if options.rows:
            with np.load(data) as arrays:
                train = {key: arrays[key][: options.rows] for key in ("x_train", "y_train")}
                data = folder / "part.npz"
                np.savez(data, **{**arrays, **train})
        check_quality(data, time_command(data, options.budget, folder))


if __name__ == "__main__":
    main()
