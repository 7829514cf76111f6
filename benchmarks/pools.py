"""How `lift` and `variance` grow with a memory-mapped pool."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import synthetic
from benchmarks.harness import Bench, Benchmark, Finding, growth, within_memory
from lindley import GP, Examples
from lindley.selection import pick

PICKS = 100
_CLASSES = tuple(map(str, range(synthetic.N_LABELS)))
_TEST_ROWS, _RANDOM_SUBSETS = 2500, 5


def measure_pool(method: str, bench: Bench) -> Iterator[Finding]:
    """A pool, and one ten times as large."""
    sizes = [bench.scaled(100_000), 10 * bench.scaled(100_000)]
    paths = [synthetic.class_inputs(bench.folder, n_rows) for n_rows in sizes]
    small, large = (
        bench.run(f"{n_rows:,} rows", picks, method, path)
        for n_rows, path in zip(sizes, paths, strict=True)
    )
    yield growth("time", small.seconds, large.seconds, 12)
    yield within_memory(large, 2)
    yield against_random(*synthetic_splits(bench, sizes[1]), large.answer)


def picks(method: str, path: Path):
    """From no labels, with the check of the inputs and the agent's label-free steps."""
    inputs, rng = np.load(path, mmap_mode="r"), np.random.default_rng(0)
    labels = synthetic.class_labels(len(inputs))
    return lambda: pick(GP(), inputs, labels, _CLASSES, method=method, budget=PICKS, rng=rng).rows


def synthetic_splits(bench: Bench, n_rows: int) -> list[Examples]:
    """A pool of Gaussian classes, and test examples."""
    splits = []
    for split, size in (("train", n_rows), ("test", _TEST_ROWS)):
        inputs = np.load(synthetic.class_inputs(bench.folder, size, split), mmap_mode="r")
        splits.append(Examples(inputs, synthetic.class_labels(size), _CLASSES))
    return splits


def against_random(pool: Examples, test: Examples, rows: np.ndarray) -> Finding:
    """Whether `gp` learns as much from `rows` as from the worst of a few random subsets."""
    rng = np.random.default_rng(0)
    agent = GP().adapt(pool.inputs[: 10 * _TEST_ROWS], rng)
    subsets = [rng.choice(len(pool), len(rows), replace=False) for _ in range(_RANDOM_SUBSETS)]
    beliefs = (agent.observe(pool[each], rng) for each in (rows, *subsets))
    picked, *random = (
        np.mean(belief.log_predictive(test.inputs).argmax(axis=1) == test.labels)
        for belief in beliefs
    )
    text = f"accuracy {picked:.1%}, and {min(random):.1%} to {max(random):.1%} from random rows"
    return Finding(text, picked >= min(random))


BENCHMARKS = [
    Benchmark(
        method,
        f"`{method}`: {PICKS} picks from 100,000 × 384, then 1,000,000, memory-mapped",
        "At most 12 times the time of 100,000 rows; under 2 GB",
        partial(measure_pool, method),
    )
    for method in ("lift", "variance")
]
