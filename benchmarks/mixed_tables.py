"""Reading a mixed table from a CSV file, and encoding it with `raw`."""

import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Bench, Benchmark, Finding, growth, within_memory
from lindley import load
from lindley.encoders import built_in


def measure(bench: Bench) -> Iterator[Finding]:
    """A tenth of the rows, and all of them, in processor time."""
    runs = []
    for n_rows in (bench.scaled(100_000), bench.scaled(1_000_000)):
        path = bench.folder / f"mixed-{n_rows}.csv"
        mixed_table(n_rows).write_csv(path)
        runs.append(bench.run(f"{n_rows:,} rows", read_and_encode, path))
    small, large = runs
    yield growth("processor time", small.answer, large.answer, 12)
    yield within_memory(large, 2)


def mixed_table(n_rows: int) -> pl.DataFrame:
    """Numbers with blanks, amounts, booleans, times, names, and few and very many categories."""
    rng = np.random.default_rng(0)
    columns = {
        "name": np.arange(n_rows),
        "age": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(18, 90, n_rows)),
        "price": rng.lognormal(3, 1, n_rows).round(2),
        "member": rng.random(n_rows) < 0.3,
        "seen": rng.integers(1.6e9, 1.7e9, n_rows),
        "city": rng.integers(20, size=n_rows),
        # One of 100,000 words for half of the rows, and one of a few common ones for the others.
        "product": rng.integers(np.where(rng.random(n_rows) < 0.5, 100_000, 50)),
        "label": rng.integers(3, size=n_rows),
    }
    return pl.DataFrame(columns, nan_to_null=True).with_columns(
        *(pl.format(f"{name}-{{}}", name).alias(name) for name in ("name", "city", "product")),
        price=pl.format("${}", "price"),
        seen=pl.from_epoch("seen").dt.to_string("%d/%m/%Y %H:%M"),
    )


def read_and_encode(path: Path):
    """The processor seconds from the file to a vector for each row."""
    warnings.simplefilter("ignore")

    def work():
        start = time.process_time()
        dataset = load(path)
        transform = built_in("raw", dataset.items, 0).fit(dataset.items, dataset.train)
        transform(dataset.items, dataset.train)
        return time.process_time() - start

    return work


BENCHMARKS = [
    Benchmark(
        "mixed-table",
        "Reading and encoding a mixed table with 100,000 categories in one column: "
        "100,000 rows, then 1,000,000",
        "At most 12 times the time of 100,000 rows; under 2 GB",
        measure,
    )
]
