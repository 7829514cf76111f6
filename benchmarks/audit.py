"""How `audit` grows with the rows, and how long it takes beside cleanlab."""

from collections.abc import Iterator

import numpy as np

import lindley
from benchmarks import synthetic
from benchmarks.harness import (
    Bench,
    Benchmark,
    Finding,
    command,
    data_folder,
    faster,
    growth,
    within_memory,
)

_MINILM = "hf:sentence-transformers/all-MiniLM-L6-v2"


def measure_audit(bench: Bench) -> Iterator[Finding]:
    """The whole command, with every tenth label drawn at random."""
    for n_rows in (bench.scaled(10_000), 10 * bench.scaled(10_000)):
        labels, data = synthetic.class_labels(n_rows), bench.folder / "audited.npz"
        rng = np.random.default_rng(0)
        labels = np.where(rng.random(n_rows) < 0.1, rng.permutation(labels), labels)
        np.savez(data, x=np.load(synthetic.class_inputs(bench.folder, n_rows)), y=labels)
        arguments = ["audit", str(data), "--out", str(bench.folder / f"audit-{n_rows}.csv")]
        bench.run(f"{n_rows:,} rows", command, str(bench.folder), arguments)
    small, large = bench.runs
    yield growth("time", small.seconds, large.seconds, 12)
    yield within_memory(large, 3)


def measure_beside_cleanlab(bench: Bench) -> Iterator[Finding]:
    """Both judge the same vectors, which are extracted beforehand."""
    data = data_folder() / "texts" / "banking77.csv.gz"
    arrays = lindley.embed(data, rep=_MINILM, progress=False).arrays
    kept = np.random.default_rng(0).permutation(len(arrays["x_train"]))
    kept = np.sort(kept[: bench.scaled(len(kept))])
    rows = arrays["x_train"][kept], np.unique(arrays["y_train"][kept], return_inverse=True)[1]
    ours = bench.run("`audit`", audited, *rows, repeats=2)
    yield faster(ours, [bench.run("cleanlab", by_cleanlab, *rows, repeats=2)], 1)


def audited(inputs: np.ndarray, labels: np.ndarray):
    """The number of rows judged."""
    return lambda: len(lindley.audit((inputs, labels), progress=False).table)


def by_cleanlab(inputs: np.ndarray, labels: np.ndarray):
    """The number of rows flagged, after five fits of the default logistic regression."""
    from cleanlab.filter import find_label_issues
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    def work():
        left_out = cross_val_predict(LogisticRegression(), inputs, labels, method="predict_proba")
        return find_label_issues(labels, left_out, n_jobs=1).sum()

    return work


BENCHMARKS = [
    Benchmark(
        "audit",
        "`audit` on 10,000 × 384, then 100,000",
        "At most 12 times the time of 10,000 rows; under 3 GB",
        measure_audit,
    ),
    Benchmark(
        "audit-banking",
        "`audit` on Banking77's 10,003 labels, as MiniLM vectors",
        "No slower than cleanlab with its five fits",
        measure_beside_cleanlab,
    ),
]
