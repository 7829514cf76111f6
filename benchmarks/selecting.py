"""One round of `select`, beside scikit-activeml's MaxHerding."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import lindley
from benchmarks import synthetic
from benchmarks.harness import Bench, Benchmark, Finding, faster
from benchmarks.inputs import banking77
from benchmarks.keeping import accuracy

_PICKS, _LABELS, _TEST_ROWS = 100, 500, 10_000


def measure_round(bench: Bench) -> Iterator[Finding]:
    """The time on Gaussian classes, and the quality on those and on Banking77."""
    n_rows = _LABELS + bench.scaled(20_000 - _LABELS)
    gaussians = {
        "x_train": np.load(synthetic.class_inputs(bench.folder, n_rows)),
        "y_train": synthetic.class_labels(n_rows),
        "x_test": np.load(synthetic.class_inputs(bench.folder, _TEST_ROWS, "test")),
        "y_test": synthetic.class_labels(_TEST_ROWS),
    }
    quality = _compared(bench, "Gaussian classes", gaussians)
    yield faster(bench.runs[0], [bench.runs[1]], 10)
    yield quality

    data = banking77(bench.folder)
    rows = np.random.default_rng(0).permutation(len(data["x_train"]))[:n_rows]
    shuffled = {name: data[name][rows] for name in ("x_train", "y_train")}
    yield _compared(bench, "Banking77", data | shuffled)


def _compared(bench: Bench, title: str, data: dict) -> Finding:
    """Both get the same labels, and one logistic regression judges what their picks add."""
    np.save(path := bench.folder / "pool.npy", data["x_train"])
    labels = np.unique(data["y_train"][:_LABELS], return_inverse=True)[1]
    runs = [
        bench.run(name, contender, path, labels)
        for name, contender in (("`select`", selected), ("MaxHerding", max_herding))
    ]
    ours, theirs = (accuracy(data, np.r_[np.arange(_LABELS), run.answer]) for run in runs)
    return Finding(f"accuracy {ours:.1%} against {theirs:.1%} on {title}", ours >= theirs - 0.01)


def selected(path: Path, known: np.ndarray):
    """The whole command, with reading the file and estimating the accuracy."""
    labels = pl.DataFrame({"row": np.arange(_LABELS), "label": known})
    select = lindley.select  # The package loads it on first use.
    return lambda: select(path, budget=_PICKS, labels=labels, progress=False).rows


def max_herding(path: Path, known: np.ndarray):
    """With its defaults, on float32 rows that are in memory."""
    from skactiveml.pool import MaxHerding

    inputs = np.load(path)
    labels = np.full(len(inputs), np.nan)
    labels[:_LABELS] = known
    return lambda: MaxHerding(random_state=0).query(inputs, labels, batch_size=_PICKS)


BENCHMARKS = [
    Benchmark(
        "select",
        f"{_PICKS} picks from 20,000 × 384",
        "within a point",
        measure_round,
    ),
]
