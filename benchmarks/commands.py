"""Whole commands with an empty cache, at a usual size and at ten times that."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import log_softmax

import lindley
from benchmarks import synthetic
from benchmarks.harness import (
    Bench,
    Benchmark,
    Finding,
    Run,
    agreement,
    command,
    data_folder,
    growth,
)
from benchmarks.pools import PICKS, against_random, synthetic_splits
from benchmarks.scores import against_formula
from lindley.core.units import per_nat

_LINEAR = "At most 12 times the time and 10 times the memory"
_COLUMNS, _QUERY = 20, "I[C0; C1 | C2, C3=v1]"


def measure_probe(bench: Bench) -> Iterator[Finding]:
    """One repeat at the default sizes, checked against Bayes' rule."""
    for n_rows in _sizes(bench, 5000):
        train, test = synthetic_splits(bench, n_rows)
        data, out = _saved(bench, train, test), bench.folder / f"probe-{n_rows}"
        _run(bench, n_rows, "probe", data, "--repeats", 1, "--out", out)
    yield from _linear(*bench.runs)
    centres = synthetic.class_centres()
    posterior = log_softmax(test.inputs @ centres.T - np.square(centres).sum(axis=1) / 2, axis=1)
    truth = -posterior[np.arange(len(test)), test.labels].mean() * per_nat("bits")
    found = pl.read_csv(out / "curves.csv").sort("n")["conditional_entropy"][-1]
    text = f"a log loss of {found:.2f} bits, where Bayes' rule has {truth:.2f}"
    yield Finding(text, abs(found - truth) <= 0.1)


def measure_score(bench: Bench) -> Iterator[Finding]:
    """Every row is ranked and written."""
    for n_rows in _sizes(bench, 100_000):
        path, out = synthetic.predictions(bench.folder, n_rows), bench.folder / f"{n_rows}.csv"
        _run(bench, n_rows, "score", path, "--method", "bald", "--unit", "nats", "--out", out)
    yield from _linear(*bench.runs)
    yield against_formula(path, pl.read_csv(out).sort("row")["score"].to_numpy())


def measure_coreset(bench: Bench) -> Iterator[Finding]:
    """The default method, `lift`."""
    for n_rows in _sizes(bench, 20_000):
        train, test = synthetic_splits(bench, n_rows)
        rows = _coreset(bench, n_rows, _saved(bench, train, test), "--budget", PICKS)
    yield from _linear(*bench.runs)
    yield against_random(train, test, rows)


def measure_info(bench: Bench) -> Iterator[Finding]:
    """Four of the columns, checked by scikit-learn."""
    for n_rows in _sizes(bench, 1_000_000):
        truth = _write_samples(path := bench.folder / "samples.csv", n_rows)
        printed = _run(bench, n_rows, "info", path, _QUERY, "--json").answer
    yield from _linear(*bench.runs)
    yield agreement(abs(json.loads(printed)["values"][_QUERY] - truth), 1e-9, "scikit-learn")


def measure_mnist(bench: Bench) -> Iterator[Finding]:
    """Real images, with their encoding."""
    n_rows, data = bench.scaled(60_000), bench.folder / "mnist.npz"
    with np.load(data_folder() / "mnist.npz") as whole:
        np.savez(data, **{key: values[:n_rows] for key, values in whole.items()})
    rows = _coreset(bench, n_rows, data, "--rep", "edges", "--budget", 150)
    arrays = lindley.embed(data, rep="edges", progress=False).arrays
    splits = (lindley.Examples.of(arrays[f"x_{s}"], arrays[f"y_{s}"]) for s in ("train", "test"))
    yield against_random(*splits, rows)


def _run(bench: Bench, n_rows: int, *arguments: object) -> Run:
    with tempfile.TemporaryDirectory(dir=bench.folder) as cache:
        return bench.run(f"{n_rows:,} rows", command, cache, list(map(str, arguments)))


def _coreset(bench: Bench, n_rows: int, data: Path, *flags: object) -> np.ndarray:
    _run(bench, n_rows, "coreset", data, *flags, "--out", out := data.with_suffix(".csv"))
    return pl.read_csv(out)["row"].to_numpy()


def _sizes(bench: Bench, usual: int) -> list[int]:
    return [bench.scaled(usual), 10 * bench.scaled(usual)]


def _linear(usual: Run, large: Run) -> Iterator[Finding]:
    yield growth("time", usual.seconds, large.seconds, 12)
    yield growth("memory", usual.working_gb, large.working_gb, 10)


def _saved(bench: Bench, train: lindley.Examples, test: lindley.Examples) -> Path:
    path = bench.folder / f"classes-{len(train)}.npz"
    np.savez(
        path, x_train=train.inputs, y_train=train.labels, x_test=test.inputs, y_test=test.labels
    )
    return path


def _write_samples(path: Path, n_rows: int) -> float:
    """Write columns of ten outcomes each, and return the answer to the query in bits."""
    from sklearn.metrics import mutual_info_score

    rng = np.random.default_rng(0)
    codes = rng.integers(10, size=(_COLUMNS, n_rows), dtype=np.uint8)
    codes[1] = np.where(rng.random(n_rows) < 0.5, codes[0], codes[1])
    outcomes = pl.Series([f"v{code}" for code in range(10)], dtype=pl.Categorical)
    pl.DataFrame({f"C{n}": outcomes.gather(each) for n, each in enumerate(codes)}).write_csv(path)
    kept = codes[:, codes[3] == 1]
    parts = [kept[:2, kept[2] == outcome] for outcome in range(10)]
    nats = sum(part.shape[1] * mutual_info_score(*part) for part in parts) / kept.shape[1]
    return nats * per_nat("bits")


BENCHMARKS = [
    Benchmark("probe", "`probe`, one repeat: 5,000 × 384, then 50,000", _LINEAR, measure_probe),
    Benchmark(
        "score", "`score` by BALD: 100,000 × 50 × 10, then 1,000,000", _LINEAR, measure_score
    ),
    Benchmark(
        "coreset", f"`coreset`, {PICKS} picks: 20,000 × 384, then 200,000", _LINEAR, measure_coreset
    ),
    Benchmark(
        "info",
        "`info` on a CSV of 20 columns: 1,000,000 rows, then 10,000,000",
        _LINEAR,
        measure_info,
    ),
    Benchmark(
        "mnist",
        "`coreset`: 150 picks from all 60,000 MNIST images, as `edges`",
        "No worse than random rows",
        measure_mnist,
    ),
]
