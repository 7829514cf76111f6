"""Measure `gp` and the picks on labels that are numbers, for docs/methods/numbers.md.

Run: LINDLEY_DATA=FOLDER python -m experiments.numeric_labels.run

Results are kept beside this file, and only missing ones are computed.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score

import lindley
from experiments.files import Rows, data_folder, rewrite_page, write_table
from lindley.core.protocols import adapted, regressing
from lindley.core.seeds import stream
from lindley.datasets import examples_of, for_evaluation

_MINILM = "onnx:Xenova/all-MiniLM-L6-v2"
_TASKS = {
    "California housing": ("tables/california-housing.csv.gz", "median_house_value", "raw"),
    "diamonds": ("tables/diamonds.csv.gz", "price", "raw"),
    "world places": ("texts/world-places.csv.gz", "latitude", _MINILM),
}
_REPEATS = {100: 5, 1000: 3, 5000: 1}
_PEERS = {"ridge": RidgeCV(np.logspace(-3, 5, 17)), "trees": HistGradientBoostingRegressor()}
_MOST_SCORED = 4000
_HERE = Path(__file__).parent


def vectors(name: str, folder: Path) -> Path:
    """The task's `embed` file, made if it is missing."""
    source, label, rep = _TASKS[name]
    if not (path := folder / f"{label}.npz").exists():
        folder.mkdir(parents=True, exist_ok=True)
        unused = {"text": "text", "ignore": ["longitude"]} if rep == _MINILM else {}
        lindley.embed(
            data_folder() / source, label=label, label_type="number", rep=rep, out=path, **unused
        )
    return path


def fits(path: Path) -> Iterator[dict]:
    """The test R² of each learner on the same rows, and how many labels `gp`'s intervals hold."""
    dataset = for_evaluation(lindley.load(path, label_type="number"), stream(0, "split"))
    inputs, labels = np.asarray(dataset.items.values), dataset.numbers
    test = stream(0, "scored").permutation(dataset.test)[:_MOST_SCORED]
    agent = regressing(adapted(lindley.GP(), inputs[dataset.train], stream(0, "adapt")))
    for n, repeats in _REPEATS.items():
        for repeat in range(repeats):
            rows = stream(repeat, "numbers").permutation(dataset.train)[:n]
            belief = agent.observe_numbers(examples_of(dataset, rows, inputs[rows]), stream(0))
            value, low, high = belief.predict(inputs[test]).values().T
            held = (low <= labels[test]) & (labels[test] <= high)
            yield {
                "n": n,
                "repeat": repeat,
                "gp": r2_score(labels[test], value),
                "coverage": held.mean(),
                **{
                    name: peer.fit(inputs[rows], labels[rows]).score(inputs[test], labels[test])
                    for name, peer in _PEERS.items()
                },
            }


def picks(path: Path) -> Iterator[dict]:
    """Each method's error after 100 labels."""
    run = lindley.simulate(path, label_type="number", budget=100, batch_size=10, every=100)
    yield from run.curves.filter(n=100).select("method", "trial", "r2", "rmse").to_dicts()


def results(measure: Callable[[Path], Iterator[dict]], folder: Path) -> pl.DataFrame:
    """The measure's table, with the tasks that it lacked."""
    path = _HERE / f"{measure.__name__}.csv"
    rows = pl.read_csv(path).to_dicts() if path.exists() else []
    for name in _TASKS:
        if all(row["data"] != name for row in rows):
            rows += [{"data": name} | row for row in measure(vectors(name, folder))]
            write_table(pl.DataFrame(rows), path)
    return pl.read_csv(path)


def main() -> None:
    """Compute what is missing."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--vectors", type=Path, help="a folder of embed files, filled as needed")
    folder = parser.parse_args().vectors or data_folder() / "vectors"
    warnings.simplefilter("ignore")
    fitted, picked = results(fits, folder), results(picks, folder)

    def accuracy() -> Rows:
        yield "Data", "Labels", "`gp`", "Ridge", "Boosted trees", "In the 95% interval"
        for row in fitted.group_by("data", "n", maintain_order=True).mean().to_dicts():
            scores = (f"{row[learner]:.3f}" for learner in ("gp", *_PEERS))
            yield row["data"], f"{row['n']:,}", *scores, f"{row['coverage']:.1%}"

    def selection() -> Rows:
        methods = ("uniform", "variance", "lift")
        yield "Data", *(f"`{method}`" for method in methods)
        for name in _TASKS:
            trials = (picked.filter(data=name, method=method)["r2"] for method in methods)
            yield name, *(f"{r2.mean():.3f} ± {r2.std() / len(r2) ** 0.5:.3f}" for r2 in trials)

    rewrite_page("methods/numbers.md", [accuracy, selection])


if __name__ == "__main__":
    main()
