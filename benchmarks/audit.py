"""How long `audit` takes beside cleanlab."""

from collections.abc import Iterator

import numpy as np

import lindley
from benchmarks.harness import (
    Bench,
    Benchmark,
    Finding,
    data_folder,
    faster,
)

_MINILM = "hf:sentence-transformers/all-MiniLM-L6-v2"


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
        "audit-banking",
        "`audit` on Banking77's 10,003 labels, as MiniLM vectors",
        "No slower than cleanlab with its five fits",
        measure_beside_cleanlab,
    ),
]
