"""The Marathi curve of `gp` against scikit-learn's logistic regression, refitted at each size.

Run: LINDLEY_DATA=... python benchmarks/probing.py
"""

import os
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import lindley
from lindley.core.marginal import log_marginal
from lindley.probing import learning_curve

_TIMINGS = 3


def with_lindley(train: lindley.Examples, test: lindley.Examples, sizes: list[int]) -> np.ndarray:
    """The log loss at each size, in nats."""
    agent = lindley.GP().adapt(train.inputs, np.random.default_rng(0))
    return learning_curve(agent, train, test, sizes).loss.mean(axis=1)


def with_peer(train: lindley.Examples, test: lindley.Examples, sizes: list[int]) -> np.ndarray:
    """The same, mixed with the marginal at weight 1/(N+1) so that unseen classes are possible."""
    scaler = StandardScaler().fit(train.inputs)
    inputs, test_inputs = scaler.transform(train.inputs), scaler.transform(test.inputs)
    losses = []
    for n in sizes:
        labels, fitted = train.labels[:n], np.zeros((len(test), train.n_classes))
        if len(set(labels)) == 1:
            fitted[:, labels[0]] = 1
        else:
            model = LogisticRegression(max_iter=1000).fit(inputs[:n], labels)
            fitted[:, model.classes_] = model.predict_proba(test_inputs)
        mixed = (n * fitted + np.exp(log_marginal(labels, train.n_classes))) / (n + 1)
        losses.append(-np.log(mixed[np.arange(len(test)), test.labels]).mean())
    return np.array(losses)


def best_time(name: str, curve: Callable[[], np.ndarray]) -> float:
    """Print and return the best of a few timings, with the curve's mean loss."""
    seconds = []
    for _ in range(_TIMINGS):
        start = time.perf_counter()
        losses = curve()
        seconds.append(time.perf_counter() - start)
    print(f"{name}: {min(seconds):.2f} s, mean log loss {losses.mean() / np.log(2):.3f} bits")
    return min(seconds)


def main() -> None:
    """Run the benchmark."""
    warnings.simplefilter("ignore")
    data = Path(os.environ["LINDLEY_DATA"])
    published = pl.read_csv(data / "published" / "probing.csv")
    sizes = sorted(set(published.filter(language="marathi", task="upos")["n"]))
    arrays = lindley.embed(
        data / "ud-2.6" / "UD_Marathi-UFAL", rep="hf:google-bert/bert-base-multilingual-cased"
    ).arrays
    parts = (
        np.concatenate([arrays[f"{name}_train"], arrays[f"{name}_test"]])
        for name in ("x", "y", "groups")
    )
    examples, n_train = lindley.Examples.of(*parts), len(arrays["y_train"])
    train, test = examples[:n_train], examples[n_train:]

    ours = best_time("gp", lambda: with_lindley(train, test, sizes))
    peer = best_time("LogisticRegression", lambda: with_peer(train, test, sizes))
    print(f"gp is {peer / ours:.1f} times faster over {len(sizes)} sizes")


if __name__ == "__main__":
    main()
