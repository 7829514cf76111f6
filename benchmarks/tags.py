"""What several tags a row cost, beside one class a row."""

from collections.abc import Iterator

import numpy as np
import polars as pl

import lindley
from benchmarks.harness import Bench, Benchmark, Finding, data_folder
from benchmarks.inputs import MINILM
from benchmarks.models import fitted


def measure_tags(bench: Bench) -> Iterator[Finding]:
    """Both learn from the same vectors. A row's class is its rarest tag, so that all occur."""
    table = pl.read_csv(data_folder() / "tags" / "nlupp.csv.gz")
    table = table.with_columns(pl.col("label").str.json_decode(pl.List(str)))
    table = table.filter(pl.col("label").list.len() > 0)
    table = table[: bench.scaled(len(table))]
    inputs = lindley.embed(table["text"].to_list(), rep=MINILM, progress=False).arrays["x"]
    tags = table["label"].to_list()
    counts = dict(table["label"].explode().value_counts().rows())
    classes = np.array([min(each, key=counts.get) for each in tags])
    path = bench.folder / "timed.lindley"
    ours = bench.run("`fit` on tags", fitted, (inputs, tags), path, repeats=3)
    other = bench.run("`fit` on classes", fitted, (inputs, classes), path, repeats=3)
    ratio, n_classes = ours.seconds / other.seconds, other.answer["n_classes"]
    yield Finding(f"{ratio:.2f} times as long as on {n_classes} classes", ratio <= 2)


BENCHMARKS = [Benchmark("tags", "`fit` on 48 tags of NLU++", "twice", measure_tags)]
