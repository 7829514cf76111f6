"""How good and how fast a saved model is."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import lindley
from benchmarks.harness import Bench, Benchmark, Finding, data_folder
from benchmarks.inputs import banking77

_FILE = "timed.lindley"
_PENALTIES = (1, 3, 10, 30, 100, 300)


def measure_fit(bench: Bench) -> Iterator[Finding]:
    """All learn from the same vectors, which are extracted beforehand."""
    from sklearn.linear_model import LogisticRegression

    arrays = banking77(bench.folder)
    kept = np.random.default_rng(0).permutation(len(arrays["x_train"]))
    kept = np.sort(kept[: bench.scaled(len(kept))])
    arrays = {name: each[kept] if "train" in name else each for name, each in arrays.items()}
    train, test, labels = (arrays["x_train"], arrays["y_train"]), arrays["x_test"], arrays["y_test"]
    peer, best = bench.run("`LogisticRegression`, tuned", tuned_regression, arrays).answer
    yield from _beside_peer(bench, LogisticRegression(C=best, max_iter=500), train, test, 2, 20)
    size = (path := bench.folder / _FILE).stat().st_size / 1e6
    yield Finding(f"{size:.1f} MB", size < 6)
    model = lindley.load_model(path)
    accuracy, confidence = model.score(test, labels), model.predict_proba(test).max(axis=1).mean()
    yield Finding(f"accuracy {accuracy:.1%} against {peer:.1%}", bool(accuracy >= peer - 0.005))
    yield Finding(f"mean confidence {confidence:.1%}", bool(abs(confidence - accuracy) <= 0.02))


def measure_table(bench: Bench) -> Iterator[Finding]:
    """Both read the same data frame."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    table = pl.read_csv(data_folder() / "tables" / "adult.csv.gz").sample(
        12_000, seed=0, shuffle=True
    )
    inputs = table.drop("income", "split").with_columns(pl.col(pl.String).cast(pl.Categorical))
    train = inputs[: bench.scaled(8000)], table["income"][: bench.scaled(8000)]
    yield from _beside_peer(bench, HistGradientBoostingClassifier(), train, inputs[8000:], 8, 4)


def _beside_peer(
    bench: Bench, peer: Any, train: tuple, test: Any, to_fit: float, to_predict: float
) -> Iterator[Finding]:
    """Our times as multiples of the peer's, which may be `to_fit` and `to_predict` at most."""
    name, path = f"`{type(peer).__name__}`", bench.folder / _FILE
    ours = bench.run("`fit`", fitted, train, path, repeats=3)
    theirs = bench.run(name, called, peer.fit, *train, repeats=3)
    ratio = ours.seconds / theirs.seconds
    yield Finding(f"{ratio:.1f} times as long as {name}", ratio <= to_fit)
    models = {"`predict_proba`": lindley.load_model(path), name: theirs.answer}
    for what, rows, most in ((f"{len(test):,} rows", test, to_predict), ("one", test[:1], np.inf)):
        ours, theirs = (
            bench.run(f"{title}, {what}", called, model.predict_proba, rows, repeats=9)
            for title, model in models.items()
        )
        ratio = ours.seconds / theirs.seconds
        yield Finding(f"predicting {what}, {ratio:.1f} times", ratio <= most)


def fitted(train: tuple, path: Path):
    """The whole of `fit`, up to its file."""
    warnings.simplefilter("ignore", lindley.LindleyWarning)
    return lambda: lindley.fit(train, out=path, force=True, progress=False).summary


def called(method: Callable, *arguments: Any):
    """What the method returns."""
    warnings.simplefilter("ignore", lindley.LindleyWarning)
    return lambda: method(*arguments)


def tuned_regression(arrays: dict):
    """Its test accuracy, and the penalty, chosen by three-fold accuracy on the training rows."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, StratifiedKFold

    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(LogisticRegression(max_iter=500), {"C": _PENALTIES}, cv=folds)

    def work():
        search.fit(arrays["x_train"], arrays["y_train"])
        return search.score(arrays["x_test"], arrays["y_test"]), search.best_params_["C"]

    return work


BENCHMARKS = [
    Benchmark(
        "fit",
        "Banking77 as vectors",
        "twice to fit, 20 times to predict",
        measure_fit,
    ),
    Benchmark(
        "fit-table",
        "8,000 rows of Adult",
        "8 times to fit, 4 to predict",
        measure_table,
    ),
]
