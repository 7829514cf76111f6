"""How long `audit` takes beside cleanlab."""

from collections.abc import Iterator

import numpy as np

import lindley
from benchmarks.harness import (
    Bench,
    Benchmark,
    Finding,
    faster,
)
from benchmarks.inputs import banking77


def measure_beside_cleanlab(bench: Bench) -> Iterator[Finding]:
    """Both judge the same vectors, which are extracted beforehand."""
    arrays = banking77(bench.folder)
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
        "audit-banking",
        "Banking77 as vectors",
        "No slower than cleanlab with its five fits",
        measure_beside_cleanlab,
    ),
]
