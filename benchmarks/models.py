"""How good a saved model is, and how `predict` grows with a memory-mapped file."""

from collections.abc import Iterator

import numpy as np
import polars as pl

import lindley
from benchmarks import synthetic
from benchmarks.harness import Bench, Benchmark, Finding, agreement, command, data_folder, growth
from benchmarks.pools import synthetic_splits

_MINILM = "hf:sentence-transformers/all-MiniLM-L6-v2"
_LABELS, _CHECKED = 1000, 1000
_PENALTIES = (1, 3, 10, 30, 100, 300)


def measure_predict(bench: Bench) -> Iterator[Finding]:
    """The whole command, with every probability written."""
    train, _ = synthetic_splits(bench, _LABELS)
    path = bench.folder / "classes.lindley"
    model = lindley.fit((train.inputs, train.labels), out=path, force=True, progress=False)
    for n_rows in (bench.scaled(100_000), 10 * bench.scaled(100_000)):
        data, out = synthetic.class_inputs(bench.folder, n_rows, "test"), path.with_suffix(".csv")
        arguments = ["predict", path, data, "--probabilities", "--force", "--out", out]
        bench.run(f"{n_rows:,} rows", command, str(bench.folder), list(map(str, arguments)))
    small, large = bench.runs
    yield growth("time", small.seconds, large.seconds, 12)
    resident = large.working_gb + large.mapped_gb
    yield Finding(f"{resident:.2f} GB, mapped pages included", resident < 1)
    written = pl.read_csv(out).tail(_CHECKED).select("^p_.*$").to_numpy()
    expected = model.predict_proba(np.load(data, mmap_mode="r")[-_CHECKED:])
    yield agreement(np.abs(written - expected).max(), 1e-6, "the model before saving")


def measure_fit(bench: Bench) -> Iterator[Finding]:
    """Both learn from the same vectors, which are extracted beforehand."""
    data = data_folder() / "texts" / "banking77.csv.gz"
    arrays = dict(lindley.embed(data, rep=_MINILM, progress=False).arrays)
    kept = np.random.default_rng(0).permutation(len(arrays["x_train"]))
    kept = np.sort(kept[: bench.scaled(len(kept))])
    arrays = {name: each[kept] if "train" in name else each for name, each in arrays.items()}
    ours = bench.run("`gp`", fitted, arrays).answer
    peer = bench.run("`LogisticRegression`, tuned", tuned_regression, arrays).answer
    accuracy, confidence = ours["test_accuracy"], ours["test_confidence"]
    yield Finding(f"accuracy {accuracy:.1%} against {peer:.1%}", accuracy >= peer - 0.005)
    yield Finding(f"mean confidence {confidence:.1%}", abs(confidence - accuracy) <= 0.02)


def fitted(arrays: dict):
    """The model's summary."""
    return lambda: dict(lindley.fit(arrays, progress=False).summary)


def tuned_regression(arrays: dict):
    """Its test accuracy, with the penalty chosen by three-fold accuracy on the training rows."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, StratifiedKFold

    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(LogisticRegression(max_iter=500), {"C": _PENALTIES}, cv=folds)
    return lambda: search.fit(arrays["x_train"], arrays["y_train"]).score(
        arrays["x_test"], arrays["y_test"]
    )


BENCHMARKS = [
    Benchmark(
        "fit",
        "`fit` on Banking77's 10,003 labels, as MiniLM vectors",
        "Within half a point of tuned `LogisticRegression` on the test split; mean confidence "
        "within 2 points of the accuracy",
        measure_fit,
    ),
    Benchmark(
        "predict",
        f"`predict --probabilities` from {_LABELS:,} labels: "
        "100,000 × 384, then 1,000,000, memory-mapped",
        "At most 12 times the time of 100,000 rows; under 1 GB",
        measure_predict,
    ),
]
