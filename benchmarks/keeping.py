"""`coreset` with a large budget: its time, and what its picks are worth."""

from collections.abc import Iterator

import numpy as np

import lindley
from benchmarks import synthetic
from benchmarks.harness import Bench, Benchmark, Finding, growth, within_memory
from benchmarks.inputs import banking77

_KEPT, _FLIPPED = 0.3, 0.1


def measure(bench: Bench) -> Iterator[Finding]:
    """The time on Gaussian classes, and the quality on Banking77."""
    path = synthetic.class_inputs(bench.folder, n_rows := bench.scaled(50_000))
    few, many = (
        bench.run(f"{budget:,} picks", kept, np.load(path), synthetic.class_labels(n_rows), budget)
        for budget in (150, bench.scaled(15_000))
    )
    yield growth("time of 150 picks", few.seconds, many.seconds, 10)
    yield within_memory(many, 2)

    vectors = banking77(bench.folder)
    data = with_flipped_labels(vectors, bench.scaled(len(vectors["x_train"])))
    task = data["x_train"], data["y_train"], round(_KEPT * len(data["x_train"]))
    ours = accuracy(data, bench.run("Banking77", kept, *task).answer)
    yield Finding(f"accuracy {ours:.1%} on Banking77", ours >= 0.9)


def kept(inputs: np.ndarray, labels: np.ndarray, budget: int):
    """The rows that the whole command keeps."""
    return lambda: lindley.coreset((inputs, labels), budget=budget, progress=False).rows


def with_flipped_labels(vectors: dict, n_rows: int) -> dict:
    """Random training rows, a tenth of which have another class's label, and the test split."""
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(len(vectors["x_train"]))[:n_rows])
    classes, labels = np.unique(vectors["y_train"][rows], return_inverse=True)
    wrong = rng.permutation(n_rows)[: round(_FLIPPED * n_rows)]
    labels[wrong] = (labels[wrong] + rng.integers(1, len(classes), len(wrong))) % len(classes)
    return {**vectors, "x_train": vectors["x_train"][rows], "y_train": classes[labels]}


def accuracy(data: dict, rows: np.ndarray) -> float:
    """That of scikit-learn's default logistic regression on `rows`, with standardised columns."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    scale = StandardScaler().fit(data["x_train"]).transform
    judge = LogisticRegression(max_iter=1000)
    judge.fit(scale(data["x_train"][rows]), data["y_train"][rows])
    return judge.score(scale(data["x_test"]), data["y_test"])


BENCHMARKS = [
    Benchmark(
        "coreset-large",
        "15,000 of 50,000 × 384; 30% of a noisy Banking77",
        "At most 10 times the time of 150 picks; under 2 GB; logistic regression gets 90% right",
        measure,
    )
]
