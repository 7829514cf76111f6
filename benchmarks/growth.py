"""How each command's time grows with ten times the rows, all beyond `exact_limit`."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import lindley
from benchmarks import inputs, synthetic
from benchmarks.harness import Bench, Benchmark, Finding, function

_MOST, _WARM_UP_ROWS, _LABELS, _TEST_ROWS = 12, 600, 500, 2500


def measure(
    command: str, arguments: Callable, usual: int, options: dict, bench: Bench
) -> Iterator[Finding]:
    """The function, without imports and without its output files."""
    warm_up = arguments(bench.folder, _WARM_UP_ROWS), options
    least = max(_WARM_UP_ROWS, bench.scaled(usual))
    for n in (least, 10 * least):
        with tempfile.TemporaryDirectory(dir=bench.folder) as cache:
            call = command, arguments(bench.folder, n), options, cache, warm_up
            bench.run(f"{n:,} rows", function, *call)
    small, large = bench.runs
    yield Finding(f"{large.seconds:.1f}")
    yield Finding(f"{large.seconds / small.seconds:.1f}", large.seconds <= _MOST * small.seconds)
    yield Finding(f"{large.working_gb:.1f}")


def _vectors(folder: Path, n: int, n_labels: int | None = None) -> list:
    """Gaussian classes, of which the first `n_labels` rows have labels; by default all."""
    if not (path := folder / f"classes-{n}-{n_labels}.npz").exists():
        labels = synthetic.class_labels(n).astype(float)
        labels[n_labels or n :] = np.nan
        np.savez(
            path,
            x_train=np.load(synthetic.class_inputs(folder, n), mmap_mode="r"),
            y_train=labels,
            x_test=np.load(synthetic.class_inputs(folder, _TEST_ROWS, "test")),
            y_test=synthetic.class_labels(_TEST_ROWS),
        )
    return [path]


def _pool(folder: Path, n: int) -> list:
    return _vectors(folder, n, _LABELS)


def _model_and_vectors(folder: Path, n: int) -> list:
    model = folder / "classes.lindley"
    lindley.fit(*_vectors(folder, 1000), out=model, force=True, progress=False)
    return [model, synthetic.class_inputs(folder, n)]


def _table(folder: Path, n: int) -> list:
    if not (path := folder / f"mixed-{n}.csv").exists():
        synthetic.mixed_table(n).write_csv(path)
    return [path]


def _ensemble(folder: Path, n: int) -> list:
    return [synthetic.predictions(folder, n)]


def _samples(folder: Path, n: int) -> list:
    return [inputs.samples(folder, n), "I[cut; color | clarity]"]


def _line(name: str, usual: int, what: str, arguments: Callable, **options: Any) -> Benchmark:
    command = name.partition("-")[0]
    work = f"`{command}`, {10 * usual:,} {what}"
    measured = partial(measure, command, arguments, usual, options)
    return Benchmark(f"growth-{name}", work, f"{_MOST} times the time", measured, "growth")


BENCHMARKS = [
    _line("probe", 6000, "vectors", _vectors, repeats=1),
    _line("fit", 10_000, "vectors", _vectors),
    _line("fit-table", 10_000, "rows", _table),
    _line("audit", 10_000, "vectors", _vectors),
    _line("coreset", 10_000, "vectors", _vectors, budget=100),
    _line("simulate", 10_000, "vectors", _vectors, budget=50, batch_size=10, trials=1),
    _line("select", 50_000, "vectors", _pool, budget=100),
    _line("forecast", 10_000, "vectors", _pool),
    _line("predict", 50_000, "vectors", _model_and_vectors),
    _line("embed", 100_000, "rows", _table),
    _line("score", 100_000, "rows", _ensemble, method="bald"),
    _line("info", 300_000, "rows", _samples),
]
