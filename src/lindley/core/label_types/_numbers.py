"""Labels that are quantities."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.examples import Examples
from lindley.core.label_types._type import AnyBelief, Kept, LabelType, Scored
from lindley.core.number_marginal import NumberMarginal
from lindley.core.protocols import Agent, Densities, NumberBelief, regressing
from lindley.core.r2 import pointwise_r2
from lindley.core.set_confidence import SetConfidence

_DIGITS_WRITTEN = 4


class ScoredNumbers(Scored):
    """Their quality is R²."""

    @property
    def guesses(self) -> Floats:
        return self.predictions[:, 0]

    @property
    def quality(self) -> Floats:
        return pointwise_r2(self.guesses - self.labels, self.labels)

    def figures(self, scale: float = 1.0) -> dict[str, Any]:
        return {
            "r2": float(self.quality.mean()),
            "rmse": float(np.sqrt(np.square(self.guesses - self.labels).mean())),
            "coverage": float(self._are_covered.mean()),
            "bayesian_mi": scale * float(self.information.mean()),
        }

    def pointwise(self, test_sets: Sequence[slice]) -> dict[str, NDArray[Any]]:
        return {"correct": self._are_covered, "error": self.guesses - self.labels}

    @property
    def _are_covered(self) -> Bools:
        _, low, high = self.predictions.T
        return np.asarray((low <= self.labels) & (self.labels <= high))


class NumberLabels(LabelType):
    """An agent observes a float, and gives it a density."""

    name, plural = "number", "numbers"
    is_discrete, is_ordered = False, True
    quality, quality_range, neutral_quality = "r2", (-math.inf, 1.0), 0.0
    figure_names = ("r2", "rmse", "coverage", "bayesian_mi")
    headline = ("r2", "rmse")

    def require_learner(self, agent: Agent) -> None:
        regressing(agent)

    def label_set(self, distinct: tuple[str, ...]) -> tuple[str, ...]:
        return ()

    def decoded(self, positions: Ints, distinct: tuple[str, ...]) -> Floats:
        return np.array([*map(float, distinct), np.nan])[positions]

    def targets(self, labels: Floats, n_classes: int) -> Floats:
        return labels[:, None]

    def exported(self, positions: Ints, distinct: tuple[str, ...]) -> Floats:
        return self.decoded(positions, distinct)

    def written(self, guesses: Floats, examples: Examples) -> pl.Series:
        labels = examples.labels
        spread = np.ptp(np.quantile(labels, [0.25, 0.75])) or np.ptp(labels) or 1.0
        return pl.Series([_rounded(each, spread) for each in guesses.tolist()], dtype=pl.String)

    def observe(self, agent: Agent, examples: Examples, rng: np.random.Generator) -> NumberBelief:
        return regressing(agent).observe_numbers(examples, rng)

    def predict(self, belief: AnyBelief, inputs: NDArray[Any]) -> Floats:
        return np.asarray(self._predictive(belief, inputs).values())

    def answers(self, predicted: Floats, classes: Sequence[str]) -> Floats:
        return predicted[:, 0]

    def columns(
        self, predicted: Floats, classes: Sequence[str], of_sets: SetConfidence
    ) -> list[pl.Series]:
        return list(map(pl.Series, ("predicted", "low", "high"), predicted.T))

    def _marginal(self, seen: Floats, test: Examples) -> Floats:
        return NumberMarginal.fit(seen).log_density(test.labels)

    def entropy(self, labels: Floats) -> None:
        return None

    def uniform_loss(self, n_classes: int) -> float:
        """That of a standard normal."""
        return float(np.log(2 * np.pi) + 1) / 2

    def standardised(self, labels: Floats, train: Ints) -> tuple[Floats, float]:
        unit = float(labels[train].std()) or 1.0
        return (labels - labels[train].mean()) / unit, unit

    def measures(
        self, kept: Kept, labels: Floats, n_classes: int, unit: float
    ) -> dict[str, Floats]:
        return {
            "squared_error": np.square(unit * kept("error")),
            "coverage": kept("correct").astype(np.float64),
        }

    def pointwise_quality(self, kept: Kept, labels: Floats) -> Floats:
        return pointwise_r2(kept("error"), labels[:, None])

    def _predictive(self, belief: Any, inputs: NDArray[Any]) -> Any:
        return belief.predict(inputs)

    def _scored(
        self, predictive: Densities, examples: Examples, rows: Ints, log_marginal: Floats
    ) -> Scored:
        labels = examples.labels[rows]
        log_density = predictive.log_density(labels)
        return ScoredNumbers(rows, labels, predictive.values(), log_density, log_marginal, ())

    def _left_out_marginal(self, examples: Examples, seen: Bools, rows: Ints) -> Floats:
        """The belief's left-out densities rest on the marginal of all its labels, so this does."""
        return NumberMarginal.fit(examples.labels[seen]).log_density(examples.labels[rows])


def _rounded(value: float, spread: float) -> str:
    """A few digits of the value, or more where labels have a large part in common, as years do."""
    size = min(abs(value), spread) or spread
    decimals = _DIGITS_WRITTEN - 1 - math.floor(math.log10(size))
    return repr(round(value, decimals)).removesuffix(".0")
