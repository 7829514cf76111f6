"""A layer sweep over a file of activations that is larger than the memory allowed."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Bench, Benchmark, Finding, shell

_LAYERS, _WIDTH, _INFORMATIVE_LAYER = 32, 4096, 20


def measure_sweep(bench: Bench) -> Iterator[Finding]:
    """Noise in every layer, to which one adds a direction for the label."""
    data, file, out = (bench.folder / name for name in ("rows.csv", "layers.npy", "sweep"))
    labels = np.random.default_rng(0).integers(2, size=bench.scaled(10_000))
    pl.DataFrame({"text": np.arange(len(labels)).astype(str), "label": labels}).write_csv(data)
    _write_activations(file, labels)
    options = {"rep": file, "sizes": [10, 30, 100], "repeats": 2, "out": out, "force": True}
    run = bench.run("probe", shell, "probe", [str(data)], options, str(bench.folder))
    # The file's pages count too, as they do for a job's memory limit.
    gb = run.working_gb + run.mapped_gb
    yield Finding(f"{gb:.2f} GB for a file of {file.stat().st_size / 1e9:.1f} GB", gb < 2)
    best = pl.read_csv(out / "curves.csv").sort("bayesian_mi")["representation"][-1]
    layer = int(best.rpartition("@")[2])
    yield Finding(f"finds layer {layer}", layer == _INFORMATIVE_LAYER)
    file.unlink()


def _write_activations(path: Path, labels: np.ndarray) -> None:
    rng = np.random.default_rng(1)
    noise = rng.standard_normal(1 << 23, np.float32).astype(np.float16)
    values = np.lib.format.open_memmap(path, "w+", np.float16, (len(labels), _LAYERS, _WIDTH))
    starts = rng.choice(len(noise) - values[0].size, len(labels), replace=False)
    for row, start, label in zip(values, starts, labels, strict=True):
        row[:] = noise[start : start + row.size].reshape(row.shape)  # Quicker than fresh draws.
        row[_INFORMATIVE_LAYER] += 0.2 * label


BENCHMARKS = [
    Benchmark(
        "activations",
        "`probe` on 32 layers",
        "Within 2 GB",
        measure_sweep,
    )
]
