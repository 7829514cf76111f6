"""Check estimates and forecasts against the truth, and write their tables into the manual.

Run: LINDLEY_DATA=FOLDER python -m experiments.labelling.estimates

Results are kept in estimates.csv and forecasts.csv beside this file, and only missing trials are
computed. After a change to the estimates, the agent or the picks, delete both files.
"""

import argparse
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import least_squares
from scipy.special import log_softmax

from experiments.files import data_folder, write_table
from experiments.labelling import estimate_tables
from experiments.scoreboard.data import split
from lindley import Examples, estimation
from lindley.agents import GP
from lindley.core.protocols import Belief, with_pool
from lindley.core.seeds import stream
from lindley.models import calibrated
from lindley.selection import pick

_POOL, _TEST, _ROUND = 3000, 2400, 25
_ESTIMATED, _FORECAST = (100, 200, 300, 600), {100: [400, 1000], 300: [1200]}
_CONFIDENCE_BINS = 15


class Trial:
    """A pool, with the orders in which three ways of labelling go through it."""

    def __init__(self, data: str, trial: int, vectors: Path) -> None:
        # New rows must be like the pool's, and those of TREC's test split are much easier.
        train, _ = split(data, vectors, trial, dev=False)
        self.pool, self.test, self.seed = train[:_POOL], train[_POOL : _POOL + _TEST], trial
        self.agent = with_pool(GP(), self.pool.inputs, self.rng)
        self.orders = {
            "random": np.arange(_POOL),
            "picked": self.picks(0, 1200),
            "switched": self.picks(100, 400),
        }
        self.fit = cache(self._fit)

    @property
    def rng(self) -> np.random.Generator:
        """A fresh stream, so that no step depends on those before it."""
        return stream(self.seed, "estimates")

    def picks(self, n_random: int, n: int) -> np.ndarray:
        """Some random rows, and then those of `variance` in rounds."""
        first, pool = np.arange(n_random), self.pool
        options = {"budget": n - n_random, "chosen": first, "batch_size": _ROUND, "rng": self.rng}
        found = pick(
            self.agent, pool.inputs, pool.labels, pool.classes, method="variance", **options
        )
        return np.r_[first, found.rows]

    def _fit(self, labels: str, n: int) -> tuple[Belief, estimation.PoolPredictions, np.ndarray]:
        """The belief after the first n of an order, its predictions, and the other rows' labels.

        Like a labeller, it knows only the classes that have turned up. The others count as -1.
        """
        rows, inputs = self.orders[labels][:n], self.pool.inputs
        labelled, found = np.isin(np.arange(_POOL), rows), np.unique(self.pool.labels[rows])
        examples = Examples.of(inputs[rows], self.pool.labels[rows])
        pool = estimation.PartlyLabelled.of(examples, inputs, labelled, self.rng)
        belief, rest = self.agent.observe(examples, self.rng), self.pool.labels[~labelled]
        rest = np.where(np.isin(rest, found), np.searchsorted(found, rest), -1)
        return belief, estimation.PoolPredictions.of(belief, pool), rest

    def estimates(self) -> Iterator[dict]:
        """What `select` and `fit` print, beside the truth on the unlabelled rows."""
        for labels in ("picked", "random"):
            for n in _ESTIMATED if labels == "picked" else _FORECAST:
                belief, predictions, rest = self.fit(labels, n)
                belief, figures = calibrated(self.agent, belief, predictions, self.seed)
                after = log_softmax(getattr(belief, "power", 1) * predictions.unlabelled, axis=1)
                yield {"labels": labels, "n": n, **figures} | {
                    "truth": np.mean(after.argmax(axis=1) == rest),
                    "leave_one_out": np.mean(
                        predictions.labelled.argmax(axis=1) == predictions.labels
                    ),
                    "calibration_error": calibration_error(after, rest),
                    "calibration_error_before": calibration_error(predictions.unlabelled, rest),
                }

    def truths(self, labels: str, sizes: list[int]) -> list[float]:
        """The accuracy on new rows after the first n of an order, for each size."""
        steps = self.agent.observe_nested(
            self.pool[self.orders[labels]], sizes, self.test.inputs, []
        )
        return [np.mean(each.argmax(axis=1) == self.test.labels) for _, each in steps]

    def forecasts(self) -> Iterator[dict]:
        """What `forecast` gives, beside the accuracy on new rows."""
        for labels in self.orders:
            wanted = {100: [400]} if labels == "switched" else _FORECAST
            sizes = sorted(chain(*wanted.values()))
            truths = self.truths(labels, sizes)
            for n, ahead in wanted.items():
                predictions = self.fit(labels, n)[1]
                picked = estimation.are_picked(self.agent, predictions, self.rng)
                will_pick = picked or labels == "switched"
                found = estimation.forecast(
                    self.agent, predictions, picked=picked, will_pick=will_pick, rng=self.rng
                )
                for point in found.points(np.array(ahead)):
                    yield {"labels": labels, "n_labels": n, **point._asdict()} | {
                        "truth": truths[sizes.index(point.n)],
                        "power_law": power_law(found.measured, point.n),
                        "no_gain": found.measured[-1].accuracy,
                    }


def calibration_error(log_predictive: np.ndarray, labels: np.ndarray) -> float:
    """The expected calibration error of the top class, over bins of equal width."""
    confidence = np.exp(log_predictive.max(axis=1))
    gaps = confidence - (log_predictive.argmax(axis=1) == labels)
    bins = np.minimum(confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
    return np.abs(np.bincount(bins, gaps)).sum() / len(labels)


def power_law(curve: list[estimation.Point], n: int) -> float:
    """The accuracy at n, by a least-squares fit of c + a n^-b to the same curve's errors."""
    sizes, errors = np.array([(each.n / curve[-1].n, 1 - each.accuracy) for each in curve]).T
    floor, scale, exponent = least_squares(
        lambda at: at[0] + at[1] * sizes ** -at[2] - errors,
        [errors[-1] / 2, errors[-1] / 2, 0.5],
        bounds=([0, 0, 0], [1, 1, 2]),
    ).x
    return 1 - floor - scale * (n / curve[-1].n) ** -exponent


def main() -> None:
    """Compute the missing trials, and rewrite the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vectors", type=Path, help="a folder of embed files, filled as needed")
    parser.add_argument("--trials", type=int, default=10)
    arguments = parser.parse_args()
    for trial in range(arguments.trials):
        for data in estimate_tables.NAMES:
            found = None
            for kind, path in estimate_tables.RESULTS.items():
                done = [pl.read_csv(path)] if path.exists() else []
                if done and len(done[0].filter(data=data, trial=trial)):
                    continue
                found = found or Trial(data, trial, arguments.vectors or data_folder() / "vectors")
                rows = [{"data": data, "trial": trial} | row for row in getattr(found, kind)()]
                write_table(pl.concat([*done, pl.DataFrame(rows)]), path)
    estimate_tables.write()


if __name__ == "__main__":
    main()
