"""Score learners on twelve data sets, and write the tables of docs/methods/agents.md.

Run: LINDLEY_DATA=FOLDER python -m experiments.scoreboard.run [LEARNER...]

Results are kept in results.csv beside this file, and only missing ones are computed. So an
interrupted run goes on where it stopped, and a changed agent needs `--again`.
"""

import argparse
import time
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from experiments.files import data_folder, write_table
from experiments.scoreboard import tables
from experiments.scoreboard.ablations import ablated
from experiments.scoreboard.data import TASKS, split
from experiments.scoreboard.peers import PEERS, tuned
from lindley import Examples
from lindley.agents import resolve_agent
from lindley.core.marginal import log_marginal
from lindley.core.protocols import adapted, observe_nested
from lindley.core.seeds import stream

_KEY = ["learner", "data", "repeat"]
# The draw of the labels matters most where they are few, which is also where repeats are cheap.
_REPEATS, _MOST_REPEATED, _MOST_ABLATED = 5, 500, 10_000


def predictions(
    learner: str, train: Examples, sizes: Sequence[int], inputs: np.ndarray
) -> Iterator[np.ndarray]:
    """The learner's log-probabilities for `inputs` at each size."""
    if learner in PEERS:
        yield from (tuned(learner, train[:n], inputs) for n in sizes)
        return
    rngs = [stream(0, "fit", n) for n in sizes]
    agent = adapted(resolve_agent(learner)[1], train.inputs, stream(0, "adapt"))
    yield from (each for _, each in observe_nested(agent, train, sizes, inputs, rngs))


def score(learner: str, train: Examples, sizes: Sequence[int], test: Examples) -> Iterator[dict]:
    """For each size, Bayesian MI in bits, accuracy and mean confidence."""
    if learner == "parts":
        found = ((n, *each) for n in sizes for each in ablated(train, n, test.inputs))
    else:
        found = zip(sizes, predictions(learner, train, sizes, test.inputs), strict=True)
        found = ((n, None, predictive) for n, predictive in found)
    for n, part, predictive in found:
        gain = predictive - log_marginal(train.labels[:n], train.n_classes)
        yield {
            "part": part,
            "n": n,
            "bits": gain[np.arange(len(test)), test.labels].mean() / np.log(2),
            "accuracy": np.mean(predictive.argmax(axis=1) == test.labels),
            "confidence": np.exp(predictive.max(axis=1)).mean(),
        }


def sizes_for(learner: str, data: str, repeat: int) -> list[int]:
    """None for what would take too long to be worth it."""
    task = TASKS[data]
    if learner == "parts":
        return [] if repeat else [n for n in task.sizes if n < _MOST_ABLATED] + [_MOST_ABLATED]
    if learner == "boosting" and task.label is None:
        return []
    most = _MOST_REPEATED if repeat else max(task.sizes)
    fewest = tables.FEWEST_COMPARED if learner in PEERS else 0
    return [n for n in task.sizes if fewest <= n <= most]


def _table(rows: list[dict]) -> pl.DataFrame:
    return pl.DataFrame(rows, infer_schema_length=None)


def main() -> None:
    """Compute what is missing."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("learners", nargs="*", default=["gp", *PEERS, "parts"])
    parser.add_argument("--vectors", type=Path, help="a folder of embed files, filled as needed")
    parser.add_argument("--again", action="store_true", help="forget these learners' results")
    parser.add_argument("--suffix", default="", help="added to their names, to compare versions")
    parser.add_argument("--dev", action="store_true", help="for tuning; writes dev.csv")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    path = Path(__file__).with_name("dev.csv" if options.dev else "results.csv")
    names = {each + options.suffix: each for each in options.learners}
    rows = pl.read_csv(path, infer_schema_length=None).to_dicts() if path.exists() else []
    rows = [row for row in rows if not (options.again and row["learner"] in names)]
    done = {tuple(row[column] for column in _KEY) for row in rows}
    vectors = options.vectors or data_folder() / "vectors"
    for data in (name for name, task in TASKS.items() if task.tuning or not options.dev):
        start = time.process_time()
        for repeat in range(_REPEATS):
            train, test = split(data, vectors, repeat, dev=options.dev)
            for name, learner in names.items():
                sizes = sorted({min(n, len(train)) for n in sizes_for(learner, data, repeat)})
                if sizes and (name, data, repeat) not in done:
                    key = dict(zip(_KEY, (name, data, repeat), strict=True))
                    rows += [key | each for each in score(learner, train, sizes, test)]
                    write_table(_table(rows).sort(*_KEY, "part", "n"), path)
        print(f"{data}: {time.process_time() - start:.0f} CPU seconds", flush=True)
    if options.dev:
        print(tables.means(_table(rows)))
    else:
        tables.rewrite(_table(rows))


if __name__ == "__main__":
    main()
