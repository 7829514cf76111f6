"""Measure what priors add, and write the tables of docs/methods/priors.md.

Run: LINDLEY_DATA=FOLDER python -m experiments.priors.run

Results are kept in results.csv beside this file, and only missing ones are computed.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import lindley
from experiments.files import Rows, data_folder, rewrite_page, write_table
from lindley.core.examples import Examples
from lindley.core.label_types import TAGS
from lindley.core.protocols import observe_nested
from lindley.core.seeds import stream
from lindley.labelling import workspace_of
from lindley.selection import pick

RESULTS = Path(__file__).with_name("results.csv")
NAMED = {"trec": (20, 50, 100), "agnews": (20, 50, 100), "sst2": (20, 50, 100)}
NAMED |= {"banking77": (77, 154, 308)}
GUESSED = {"stance": "machine-labels", "semeval": "machine-labels", "agnews": "annotators"}
TITLES = {"banking77": "Banking77", "agnews": "AG News", "trec": "TREC", "sst2": "SST-2"}
TITLES |= {"stance": "Stance", "semeval": "SemEval"}
TAGGED_SIZES = (0, 10, 50, 100, 300)
SIZES, DRAWS, TRIALS, LARGEST_POOL = (0, 30, 100, 300, 1000), 20, 5, 4000


class Replay:
    """Labels on a pool of texts, and the accuracy after them on the test split."""

    def __init__(self, table: pl.DataFrame, **priors: object) -> None:
        workspace = workspace_of(lindley.Session(table, **priors))
        learner, labelled = workspace.learner, workspace.labels.labelled
        self.agent, self.test, self.width = learner.agent, workspace.test, learner.vectors.shape[1]
        labels = workspace.labels.codes[labelled]
        self.pool = Examples(learner.inputs[labelled], labels, self.test.classes)
        self.orders = [stream(draw, "draw").permutation(len(labels)) for draw in range(DRAWS)]
        # Picks hardly vary on one pool, so each trial has another part of it.
        self.parts = [each[: len(each) * 3 // 4] for each in self.orders[:TRIALS]]

    def picks(self, budget: int) -> list[np.ndarray]:
        """Each trial's picks by `variance`, in batches of 10."""
        how = {"method": "variance", "budget": budget, "batch_size": 10, "rng": stream(0)}
        pools = [self.pool[each] for each in self.parts]
        found = [pick(self.agent, p.inputs, p.labels, p.classes, **how).rows for p in pools]
        return [part[rows] for part, rows in zip(self.parts, found, strict=True)]

    def least_confident(self) -> list[np.ndarray]:
        """Ties in the stated confidence, or its lack, go by the confidence before any label."""
        inputs, stated = self.pool.inputs, self.pool.inputs[:, self.width : -1].max(axis=1)
        believed = self.agent.observe(self.pool[:0], stream(0)).log_predictive(inputs).max(axis=1)
        return [each[np.lexsort((believed[each], stated[each]))] for each in self.parts]

    def measured(self, method: str, orders: list[np.ndarray], sizes: Sequence[int]) -> list[dict]:
        """The mean accuracy after the first rows of each order."""
        test, rngs, right = self.test, [stream(0)] * len(sizes), []
        for order in orders:
            labelled = self.pool[order[: sizes[-1]]]
            steps = observe_nested(self.agent, labelled, sizes, test.inputs, rngs)
            right.append([np.mean(each.argmax(axis=1) == test.labels) for _, each in steps])
        means = zip(sizes, np.mean(right, axis=0).tolist(), strict=True)
        return [{"method": method, "n": n, "accuracy": accuracy} for n, accuracy in means]


def texts(data: str) -> pl.DataFrame:
    """The texts and people's labels."""
    return pl.read_csv(data_folder() / f"texts/{data}.csv.gz")


def held_out(table: pl.DataFrame) -> pl.DataFrame:
    """The first rows, of which a quarter are for testing."""
    table = table[:LARGEST_POOL, ["text", "label"]]
    is_test = stream(0, "test").random(len(table)) < 0.25
    return table.with_columns(split=pl.Series(np.where(is_test, "test", "train")))


def with_names(data: str, variant: str) -> Iterator[dict]:
    """`simulate` with the names; or a replay with none, or with each moved to another class."""
    table, sizes = texts(data), NAMED[data]
    if variant == "names":
        options = {"every": int(np.gcd.reduce(sizes)), "trials": TRIALS, "method": "variance"}
        curves = lindley.simulate(table, budget=sizes[-1], names=True, **options).curves
        means = curves.group_by("method", "n", maintain_order=True).agg(pl.mean("accuracy"))
        yield from means.filter(pl.col("n").is_in([0, *sizes])).to_dicts()
        return
    names = stream(0, "names").permutation(table["label"].unique().sort()).tolist()
    table = table.with_columns(pl.col("label").replace(names, [*names[1:], names[0]]))
    table = held_out(table.sample(fraction=1, shuffle=True, seed=0))
    replay = Replay(table, classes=sorted(names), names=variant == "shuffled names")
    yield from replay.measured("uniform", replay.orders[:TRIALS], (100, 300))
    yield from replay.measured("variance", replay.picks(300), (100, 300))


def with_guesses(data: str, variant: str) -> Iterator[dict]:
    """A replay with another labeller's guesses, with none, or with those of other rows."""
    table = held_out(texts(data))
    guesses = pl.read_csv(data_folder() / f"{GUESSED[data]}/{data}.csv.gz")[: len(table)]
    guesses = guesses.rename({"label": "predicted"}, strict=False).drop("row", strict=False)
    shuffled = guesses.sample(fraction=1, shuffle=True, seed=0)
    prior = {"guesses": guesses, "shuffled guesses": shuffled}.get(variant)
    replay = Replay(table, prior=prior, names=False)
    yield from replay.measured("uniform", replay.orders, SIZES)
    if variant == "guesses":
        said = table.with_columns(guesses["predicted"]).filter(split="test").drop_nulls("label")
        accuracy = said["label"].eq_missing(said["predicted"]).mean()
        yield {"method": "guesses alone", "n": 0, "accuracy": accuracy}
        yield from replay.measured("least confident", replay.least_confident(), SIZES)
        yield from replay.measured("variance", replay.picks(SIZES[-1]), SIZES)


def with_tags(data: str, variant: str) -> Iterator[dict]:
    """The micro-F1 after random labels, with the tags' descriptions, with none, or shuffled."""
    table = pl.read_csv(data_folder() / f"tags/{data}.csv.gz")
    described = dict(pl.read_csv(data_folder() / f"tags/{data}-classes.csv.gz").rows())
    session = lindley.Session(table, classes=described, names=variant != "no names")
    workspace = workspace_of(session)
    agent, pool, test = workspace.agent, workspace.examples, workspace.test
    for n in TAGGED_SIZES:
        scores = []
        for draw in range(DRAWS if n else 1):
            seen, tested = pool[stream(draw, "draw").permutation(len(pool))[:n]], test
            if variant == "shuffled names":
                order = stream(draw, "names").permutation(pool.n_classes)
                seen, tested = (replace(x, labels=x.labels[:, order]) for x in (seen, test))
            belief = agent.observe_tags(seen, stream(0))
            scores.append(TAGS.score(belief, tested, seen.labels).quality.mean())
        yield {"method": "uniform", "n": n, "accuracy": np.mean(scores)}


def accuracies(data: str, variant: str, method: str, fewest: int = 0) -> np.ndarray:
    """In percent, from `fewest` labels on."""
    results = pl.read_csv(RESULTS).filter(data=data, variant=variant, method=method)
    return 100 * results.filter(pl.col("n") >= fewest)["accuracy"].to_numpy()


def cell(values: Sequence[float], form: str = ".1f") -> str:
    """One figure for each size."""
    return ", ".join(format(each, form) for each in values).replace("-", "−")


def names() -> Rows:
    """The table of class names."""
    yield "Data", "Labels", "Random", "Picked", "Shuffled names, random", "picked"
    for data, sizes in NAMED.items():
        methods = ("uniform", "variance")
        own = [cell(accuracies(data, "names", each)) for each in methods]
        changes = [
            accuracies(data, "shuffled names", each) - accuracies(data, "no names", each)
            for each in methods
        ]
        yield TITLES[data], cell([0, *sizes], "d"), *own, *(cell(each, "+z.1f") for each in changes)


def guesses() -> Rows:
    """The table of other labellers."""
    yield "Labels", "Prior", *map(TITLES.get, GUESSED)
    for labels, prior, variant, method in (
        ("None", "Alone", "guesses", "guesses alone"),
        ("Random", "None", "no guesses", "uniform"),
        ("Random", "Shuffled", "shuffled guesses", "uniform"),
        ("Random", "Given", "guesses", "uniform"),
        ("Its least confident", "Given", "guesses", "least confident"),
        ("Picked", "Given", "guesses", "variance"),
    ):
        fewest = int(labels != "None")
        yield labels, prior, *(cell(accuracies(data, variant, method, fewest)) for data in GUESSED)


def tags() -> Rows:
    """The table of tags."""
    yield "Labels", *map(str, TAGGED_SIZES)
    for title, variant in (
        ("No names", "no names"),
        ("Described", "names"),
        ("Shuffled", "shuffled names"),
    ):
        yield title, *(f"{each:.1f}" for each in accuracies("nlupp", variant, "uniform"))


def main() -> None:
    """Compute what is missing."""
    warnings.simplefilter("ignore")
    rows = pl.read_csv(RESULTS).to_dicts() if RESULTS.exists() else []
    for measure, sets, variants in (
        (with_guesses, GUESSED, ("guesses", "no guesses", "shuffled guesses")),
        (with_tags, ["nlupp"], ("names", "no names", "shuffled names")),
        (with_names, NAMED, ("names", "no names", "shuffled names")),
    ):
        for variant in variants:
            for data in sets:
                key = {"data": data, "variant": variant}
                if not any(key.items() <= row.items() for row in rows):
                    rows += [key | each for each in measure(data, variant)]
                    write_table(pl.DataFrame(rows), RESULTS)
    rewrite_page("methods/priors.md", [names, guesses, tags])


if __name__ == "__main__":
    main()
