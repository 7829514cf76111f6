"""Selection: the array scores, and how lift and variance grow with a memory-mapped pool.

Run: python benchmarks/selection.py [--examples 10000] [--pool 100000] [--picks 100]
"""

import argparse
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import entr, softmax

from lindley.agents import GP
from lindley.core.arrays import row_chunks
from lindley.selection import Picks, pick, rank

N_DRAWS, N_LABELS, WIDTH = 50, 10, 384


def measured(title: str, work: Callable[[], Picks]) -> tuple[Picks, float]:
    """Print the seconds and the peak of allocated memory, which leaves out mapped files."""
    tracemalloc.start()
    start = time.perf_counter()
    picks = work()
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"{title:42} {seconds:7.2f} s {peak / 1e6:6.0f} MB", flush=True)
    return picks, seconds


def joint_information(probabilities: np.ndarray, rng: np.random.Generator) -> float:
    """BatchBALD of all the examples together, by plain Monte Carlo with 200,000 outcomes."""
    truth = rng.integers(N_DRAWS, size=200_000)
    log_likelihood = np.zeros((len(truth), N_DRAWS))
    for example in probabilities.astype(np.float64):
        below = example[truth].cumsum(axis=1)[:, :-1] < rng.random((len(truth), 1))
        log_likelihood += np.log(example.T[below.sum(axis=1)])
    return np.log(N_DRAWS) - entr(softmax(log_likelihood, axis=1)).sum(axis=1).mean()


def scores(n_examples: int) -> None:
    """A batch of 10 by each array method, with BatchBALD's estimate checked."""
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(n_examples, 1, N_LABELS))
    logits = logits + 0.7 * rng.normal(size=(n_examples, N_DRAWS, N_LABELS))
    probabilities = softmax(logits, axis=2).astype(np.float32)
    labels = logits.mean(axis=1).argmax(axis=1)
    for method in ("bald", "csd", "batchcsd", "epig", "batchbald"):
        work = partial(rank, probabilities, method=method, budget=10, rng=rng, labels=labels)
        picks, _ = measured(f"{method} on {probabilities.shape}", work)
    error = picks.scores.sum() / joint_information(probabilities[picks.rows], rng) - 1
    print(f"batchbald's joint information is {error:+.2%} from an independent estimate")


def pools(n_rows: int, n_picks: int) -> None:
    """Pick from a pool, and from one ten times as large."""
    rng = np.random.default_rng(0)
    labels = rng.integers(N_LABELS, size=10 * n_rows)
    centres = 0.3 * rng.normal(size=(N_LABELS, WIDTH))
    classes = tuple(map(str, range(N_LABELS)))
    with tempfile.TemporaryDirectory() as folder:
        shape = (len(labels), WIDTH)
        inputs = np.lib.format.open_memmap(Path(folder, "pool.npy"), "w+", np.float32, shape)
        for rows in row_chunks(*shape):
            inputs[rows] = rng.normal(centres[labels[rows]])
        for method in ("variance", "lift"):
            run = partial(pick, GP(), classes=classes, method=method, budget=n_picks, rng=rng)
            small, large = (
                measured(f"{method}, {n_picks} of {n:,}", partial(run, inputs[:n], labels[:n]))[1]
                for n in (n_rows, 10 * n_rows)
            )
            print(f"ten times the pool takes {large / small:.1f} times as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=10_000)
    parser.add_argument("--pool", type=int, default=100_000)
    parser.add_argument("--picks", type=int, default=100)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Scores saturate")
    scores(arguments.examples)
    pools(arguments.pool, arguments.picks)
