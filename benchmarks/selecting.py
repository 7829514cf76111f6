"""One round of `select`, beside scikit-activeml's MaxHerding and on a large pool."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import lindley
from benchmarks import synthetic
from benchmarks.harness import Bench, Benchmark, Finding, faster, growth, within_memory
from benchmarks.keeping import accuracy

_PICKS, _LABELS, _TEST_ROWS = 100, 500, 10_000


def measure_round(bench: Bench) -> Iterator[Finding]:
    """Both get the same labels, and one logistic regression judges what their picks add."""
    path = synthetic.class_inputs(bench.folder, n_rows := _LABELS + bench.scaled(20_000 - _LABELS))
    runs = bench.run("`select`", selected, path), bench.run("MaxHerding", max_herding, path)
    yield faster(runs[0], [runs[1]], 10)
    data = {
        "x_train": np.load(path),
        "y_train": synthetic.class_labels(n_rows),
        "x_test": np.load(synthetic.class_inputs(bench.folder, _TEST_ROWS, "test")),
        "y_test": synthetic.class_labels(_TEST_ROWS),
    }
    ours, theirs = (accuracy(data, np.r_[np.arange(_LABELS), run.answer]) for run in runs)
    yield Finding(f"accuracy {ours:.1%} against {theirs:.1%}", ours >= theirs - 0.01)


def measure_growth(bench: Bench) -> Iterator[Finding]:
    """A memory-mapped pool, and one ten times as large."""
    for n_rows in (bench.scaled(100_000), 10 * bench.scaled(100_000)):
        bench.run(f"{n_rows:,} rows", selected, synthetic.class_inputs(bench.folder, n_rows))
    small, large = bench.runs
    yield growth("time", small.seconds, large.seconds, 12)
    yield within_memory(large, 2)


def selected(path: Path):
    """The whole command, with reading the file and estimating the accuracy."""
    labels = pl.DataFrame({"row": np.arange(_LABELS), "label": synthetic.class_labels(_LABELS)})
    select = lindley.select  # The package loads it on first use.
    return lambda: select(path, budget=_PICKS, labels=labels, progress=False).rows


def max_herding(path: Path):
    """With its defaults, on float32 rows that are in memory."""
    from skactiveml.pool import MaxHerding

    inputs = np.load(path)
    labels = np.full(len(inputs), np.nan)
    labels[:_LABELS] = synthetic.class_labels(_LABELS)
    return lambda: MaxHerding(random_state=0).query(inputs, labels, batch_size=_PICKS)


BENCHMARKS = [
    Benchmark(
        "select",
        f"One round of `select`: {_PICKS} picks, {_LABELS} labels, 20,000 × 384",
        "10 times as fast as scikit-activeml's MaxHerding, with picks within a point of its",
        measure_round,
    ),
    Benchmark(
        "select-million",
        "The same round on 1,000,000 rows, memory-mapped",
        "At most 12 times the time of 100,000 rows; under 2 GB",
        measure_growth,
    ),
]
