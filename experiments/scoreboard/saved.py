"""The accuracy of what `fit` saves, beside tuned logistic regression, on the scoreboard's data.

Run: LINDLEY_DATA=FOLDER python -m experiments.scoreboard.saved [LEARNER...]

No unlabelled row is given, which leaves the fewest rows for landmarks. Whatever saved.csv lacks is
computed.
"""

import argparse
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

import lindley
from experiments.files import Rows, data_folder, rewrite_page, write_table
from experiments.scoreboard.data import TASKS, split
from experiments.scoreboard.peers import tuned

PATH = Path(__file__).with_name("saved.csv")
# The most labels, each with its number of draws.
_SIZES = {100: 3, 1000: 1, 10_003: 1}
_SHOWN = {
    "fit": "`fit`",
    "logistic": "Logistic regression",
}


def accuracy(learner: str, train: lindley.Examples, test: lindley.Examples) -> float:
    """On the test rows."""
    if learner == "logistic":
        return np.mean(tuned(learner, train, test.inputs).argmax(axis=1) == test.labels)
    arrays = {"x": train.inputs, "y": train.labels, "groups": train.groups}
    model = lindley.fit(arrays, label_type="class", progress=False)
    return np.mean(model.predict(test.inputs) == test.labels)


def saved() -> Rows:
    """The means over the data sets; a blank where any is missing."""
    yield "Accuracy", "100 labels", "1,000", "All, up to 10,003"
    means = pl.mean("accuracy"), pl.n_unique("data")
    results = pl.read_csv(PATH).group_by("learner", "most").agg(*means).filter(data=len(TASKS))
    for learner, title in _SHOWN.items():
        own = dict(results.filter(learner=learner).select("most", "accuracy").rows())
        yield title, *(f"{own[most]:.1%}" if most in own else "" for most in _SIZES)


def main() -> None:
    """Compute what is missing, and write the table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("learners", nargs="*", default=["fit", "logistic"])
    parser.add_argument("--vectors", type=Path, help="a folder of embed files, filled as needed")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rows, vectors = pl.read_csv(PATH).rows() if PATH.exists() else [], options.vectors
    for learner, most, data in product(options.learners, _SIZES, TASKS):
        for repeat in range(_SIZES[most]):
            if (key := (learner, data, most, repeat)) not in (row[:4] for row in rows):
                train, test = split(data, vectors or data_folder() / "vectors", repeat, dev=False)
                rows.append((*key, accuracy(learner, train[:most], test)))
                columns = ["learner", "data", "most", "repeat", "accuracy"]
                write_table(pl.DataFrame(sorted(rows), columns, orient="row"), PATH)
    rewrite_page("methods/agents.md", [saved])


if __name__ == "__main__":
    main()
