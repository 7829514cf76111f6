"""Several ways to run `lift` for a LeNet, judged on rows held out of MNIST's training split.

Run: LINDLEY_DATA=FOLDER python -m experiments.coreset.lift_ways [--trials T]

Each way goes from two random rows of each class to 100 labels, and a new LeNet learns from them.
The test split is not used. Finished trials are kept in results/lift_ways.csv, and not run again.
"""

import argparse
import time
from itertools import product

import numpy as np
import polars as pl
from scipy.special import softmax
from torch import nn

import lindley
from experiments.coreset.run import RESULTS
from experiments.files import data_folder, write_table
from lindley.agents.networks import LeNet, MCDropout
from lindley.selection import pick

PATH = RESULTS / "lift_ways.csv"
CLASSES = tuple("0123456789")
N_POOL, N_HELD_OUT, N_INITIAL, SIZES = 8000, 4000, 20, (50, 100)
BUDGET = SIZES[-1] - N_INITIAL
QUICK = {"steps": 150, "epochs": 0, "warm_steps": 6}
WAYS = ("uniform", "edges", "untrained maps", "trained maps", "last hidden units", "draws")


def picks_of(way: str, pool: lindley.Examples, rng: np.random.Generator) -> np.ndarray:
    """The rows that one way adds to the pool's first 20."""
    if way == "draws":
        return reweighted_draws(pool, rng)
    inputs, agent, refit_every = pool.inputs, LeNet(**QUICK), 10
    if way == "edges":
        images = inputs.reshape(-1, 28, 28)
        inputs, agent = lindley.embed(images, rep="edges", progress=False).arrays["x"], lindley.GP()
    elif way == "untrained maps":
        agent, refit_every = LeNet(steps=1, epochs=0), BUDGET
    elif way == "last hidden units":  # Of a user's own module, lift reads the last layer's input.
        inputs = (inputs - inputs.mean()) / inputs.std()
        agent = MCDropout(lambda *shape: nn.Sequential(LeNet().build(*shape)), scale=False, **QUICK)
    return pick(
        agent,
        inputs,
        pool.labels,
        CLASSES,
        method="uniform" if way == "uniform" else "lift",
        budget=BUDGET,
        rng=rng,
        chosen=np.arange(N_INITIAL),
        batch_size=refit_every,
    ).rows


def reweighted_draws(pool: lindley.Examples, rng: np.random.Generator) -> np.ndarray:
    """Greedily, the labels that weigh 32 draws so as to predict 1,500 others best, 5 to a fit."""
    agent, belief, seen = LeNet(**QUICK).adapt(pool.inputs, rng), None, list(range(N_INITIAL))
    while len(seen) < SIZES[-1]:
        belief = agent.observe_after(belief, pool[np.array(seen)], rng)
        rows = rng.permutation(np.setdiff1d(np.arange(len(pool)), seen))[:1500]
        by_label = belief.sample(32, rng).log_likelihood(pool.inputs[rows])
        own, log_weights = by_label[np.arange(len(rows)), :, pool.labels[rows]], np.zeros(32)
        for _ in range(5):
            predicted = softmax(log_weights + own, axis=1) @ np.exp(own).T
            np.fill_diagonal(predicted, np.exp(own).mean(axis=1))  # No row vouches for itself.
            merit = np.log(predicted + 0.007).mean(axis=1)  # The floor of lift.
            best = np.where(np.isin(rows, seen), -np.inf, merit).argmax()
            seen.append(rows[best])
            log_weights += own[best]
    return np.array(seen[N_INITIAL:])


def split(trial: int) -> tuple[lindley.Examples, lindley.Examples]:
    """A pool that starts with two rows of each class, and other training rows to judge by."""
    with np.load(data_folder() / "mnist.npz") as mnist:
        order = np.random.default_rng(trial).permutation(len(mnist["y_train"]))
        rows = order[: N_POOL + N_HELD_OUT]
        images, labels = mnist["x_train"][rows].reshape(-1, 784), mnist["y_train"][rows]
    examples = lindley.Examples.of(images.astype(np.float32), labels)
    first = np.concatenate([np.flatnonzero(labels == label)[:2] for label in range(10)])
    return examples[np.r_[first, np.setdiff1d(np.arange(N_POOL), first)]], examples[N_POOL:]


def measure(way: str, trial: int) -> pl.DataFrame:
    """A LeNet's accuracy on the held-out rows at each size, and the time that the picks took."""
    (pool, held_out), start = split(trial), time.process_time()
    rows = np.r_[np.arange(N_INITIAL), picks_of(way, pool, np.random.default_rng(trial))]
    seconds, rng = round(time.process_time() - start), np.random.default_rng(trial)
    judge, belief, found = (
        LeNet(steps=250, epochs=0, warm_steps=5).adapt(pool.inputs, rng),
        None,
        [],
    )
    for n in SIZES:
        belief = judge.observe_after(belief, pool[rows[:n]], rng)
        right = belief.log_predictive(held_out.inputs).argmax(axis=1) == held_out.labels
        found.append((way, trial, n, right.mean(), seconds))
    return pl.DataFrame(found, ["way", "trial", "n", "accuracy", "cpu_seconds"], orient="row")


def main() -> None:
    """Run whatever the table lacks, and print the mean accuracies."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=1)
    for trial, way in product(range(parser.parse_args().trials), WAYS):
        saved = [pl.read_csv(PATH)] if PATH.exists() else []
        if not saved or saved[0].filter(way=way, trial=trial).is_empty():
            write_table(pl.concat([*saved, measure(way, trial)]), PATH)
    print(pl.read_csv(PATH).pivot("n", index="way", values="accuracy", aggregate_function="mean"))


if __name__ == "__main__":
    main()
