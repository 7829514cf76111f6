"""BALD and BatchBALD on arrays. Each peer gets its own form and order of axes beforehand."""

import gc
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.special import entr, softmax

from benchmarks import synthetic
from benchmarks.harness import Bench, Benchmark, Finding, agreement, faster, within_memory

BATCH, OUTCOMES = 10, 10_000
_CHECKED_ROWS, _CHECKED_OUTCOMES = 2000, 200_000


def measure_batchbald(bench: Bench) -> Iterator[Finding]:
    """Time, memory, and the joint information of each batch by an independent estimate."""
    path = synthetic.predictions(bench.folder, bench.scaled(10_000))
    ours = bench.run("Lindley", our_batchbald, path, repeats=3)
    peers = [
        bench.attempt("`batchbald_redux`, tuned", redux_batchbald, path),
        bench.attempt("`scikit-activeml`", activeml_batchbald, path),
        bench.attempt("`baal`", baal_batchbald, path),
    ]
    yield faster(ours, peers, 20)
    yield within_memory(ours, 0.5)
    probabilities, (rows, stated) = np.load(path), ours.answer
    found = joint_information(probabilities[rows])
    best = max(joint_information(probabilities[run.answer]) for run in peers if run.seconds)
    yield Finding(f"{found / best:.1%} of the best peer's joint information", found >= 0.99 * best)
    error = stated / found - 1
    yield Finding(
        f"its own estimate of that is off by {error:+.2%}", abs(error) <= 0.01, is_check=True
    )


def measure_bald(bench: Bench) -> Iterator[Finding]:
    """Every example's score, from an array in memory."""
    path = synthetic.predictions(bench.folder, bench.scaled(100_000))
    ours = bench.run("Lindley", our_bald, path, None, repeats=5)
    tuned = bench.attempt("`batchbald_redux`, tuned", redux_bald, path, True, repeats=5)
    shipped = [
        bench.attempt("`batchbald_redux`", redux_bald, path, False),
        bench.attempt("`scikit-activeml`", activeml_bald, path, repeats=3),
        bench.attempt("`baal`", baal_bald, path, repeats=5),
    ]
    yield faster(ours, [tuned, *shipped], 3)
    if tuned.seconds and all(tuned.seconds < (run.seconds or np.inf) for run in shipped):
        yield faster(ours, shipped, 3)
    yield against_formula(path, ours.answer)
    errors = [np.abs(run.answer - ours.answer).max() for run in (tuned, *shipped) if run.seconds]
    yield agreement(max(errors), 1e-4, "every peer")


def against_formula(path: Path, scores: np.ndarray) -> Finding:
    """The largest error of BALD, in nats, on rows from all over a file."""
    rows = slice(None, None, max(1, len(scores) // _CHECKED_ROWS))
    probabilities = np.load(path, mmap_mode="r")[rows].astype(np.float64)
    mean_entropy = entr(probabilities).sum(axis=2).mean(axis=1)
    truth = entr(probabilities.mean(axis=1)).sum(axis=1) - mean_entropy
    return agreement(np.abs(scores[rows] - truth).max(), 1e-5, "the formula in float64")


def joint_information(probabilities: np.ndarray) -> float:
    """BatchBALD of all the examples together, by plain Monte Carlo."""
    rng, n_draws = np.random.default_rng(0), probabilities.shape[1]
    truth = rng.integers(n_draws, size=_CHECKED_OUTCOMES)
    log_likelihood = np.zeros((len(truth), n_draws))
    for example in probabilities.astype(np.float64):
        below = example.cumsum(axis=1)[truth, :-1] < rng.random((len(truth), 1))
        log_likelihood += np.log(example.T)[below.sum(axis=1)]
    return np.log(n_draws) - entr(softmax(log_likelihood, axis=1)).sum(axis=1).mean()


def our_batchbald(path: Path):
    """The batch, and the joint information that we state for it."""
    from lindley.selection import batchbald

    probabilities = np.load(path)

    def work():
        picks = batchbald(probabilities, BATCH, np.random.default_rng(0), samples=OUTCOMES)
        return picks.rows, picks.scores.sum()

    return work


def redux_batchbald(path: Path):
    """In float32, which is its faster setting."""
    redux, logs = _redux(path, tuned=True)
    return lambda: redux.get_batchbald_batch(logs, BATCH, OUTCOMES, dtype=logs.dtype).indices


def activeml_batchbald(path: Path):
    """It returns each example's utility at each step."""
    from skactiveml.pool import batch_bald

    by_draw = np.load(path).swapaxes(0, 1)
    return lambda: np.nanargmax(batch_bald(by_draw, BATCH, OUTCOMES, random_state=0), axis=1)


def baal_batchbald(path: Path):
    """It samples outcomes for each draw, and takes one example before it starts to count."""
    from baal.active.heuristics import BatchBALD

    by_label = np.load(path).swapaxes(1, 2)
    method = BatchBALD(BATCH - 1, num_draw=OUTCOMES // synthetic.N_DRAWS)
    return lambda: np.flatnonzero(method.get_uncertainties(by_label))


def our_bald(path: Path, mmap_mode: str | None):
    """With every check of the input."""
    from lindley.selection import bald

    probabilities = np.load(path, mmap_mode=mmap_mode)
    return lambda: bald(probabilities)


def redux_bald(path: Path, tuned: bool):
    """What its `get_bald_batch` does before it takes the top."""
    redux, logs = _redux(path, tuned=tuned)
    return lambda: (redux.compute_entropy(logs) - redux.compute_conditional_entropy(logs)).numpy()


def activeml_bald(path: Path):
    """Its `GreedyBALD` calls this, for a batch of one."""
    from skactiveml.pool import batch_bald

    by_draw = np.load(path).swapaxes(0, 1)
    return lambda: batch_bald(by_draw, 1)[0]


def baal_bald(path: Path):
    """On a copy in its order of axes, where it is faster than on a view."""
    from baal.active.heuristics import BALD

    by_label = np.ascontiguousarray(np.load(path).swapaxes(1, 2))
    return lambda: BALD().get_uncertainties(by_label)


def _redux(path: Path, *, tuned: bool):
    os.environ["TQDM_DISABLE"] = "1"
    if tuned:
        os.environ["THP_MEM_ALLOC_ENABLE"] = "1"  # Huge pages, which NumPy asks for by default.
    import torch
    from batchbald_redux import batchbald

    torch.manual_seed(0)
    if tuned:
        gc.freeze()  # It collects garbage after every chunk, which walks all of torch's objects.
    return batchbald, torch.from_numpy(np.load(path)).log_()


BENCHMARKS = [
    Benchmark(
        "batchbald",
        "10 of 10,000 examples, with 50 draws and 10 classes",
        "20 times as fast as the fastest peer; under 0.5 GB; joint information within 1%",
        measure_batchbald,
    ),
    Benchmark("bald", "100,000 such examples", "3 times as fast as the fastest peer", measure_bald),
]
