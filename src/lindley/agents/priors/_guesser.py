"""Another model as a prior, with a regression that learns to imitate its guesses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.examples import among_classes
from lindley.core.privacy import FEWEST_ROWS
from lindley.core.regression import Regression
from lindley.core.scaling import RobustScaling
from lindley.core.values import plain

_NOISE, _STANDARD_ERRORS = 1.0, 5.0
# Probabilities below these are alike: neither a stated confidence nor least squares resolves them.
_LEAST_DOUBT, _LEAST_IMITATED = 0.01, 0.05
# Before any label, a guess is taken to be right at these odds. Model files depend on all three.
_ODDS = 3


@plain("prior.guesser")
@dataclass(frozen=True, eq=False)
class Guesser:
    """What is learnt from another model's guesses for a pool, before any label.

    A row's guess reaches an agent as further columns of its input: a probability for each of the
    `answers`, all 0 where there is no guess, and then the row's leverage in the imitation. With
    that, a row of the pool is imitated as if its own guess had been left out, just as a new row is.

    Attributes:
        answers: The classes that the model may name.
        usual_lead: By how much the log-probability of a guess leads the others', on average.
        scaling: Of the imitation's inputs.
        weights: `[feature + 1, answer]`, the imitation's; the last row is a constant.
        follows_inputs: Whether the imitation predicts left-out guesses better than chance would.
    """

    answers: tuple[str, ...]
    usual_lead: float
    scaling: RobustScaling
    weights: Floats
    follows_inputs: bool = True

    @classmethod
    def fit(
        cls, answers: tuple[str, ...], probabilities: Floats, pool: NDArray[Any]
    ) -> tuple[Self, Floats]:
        """The prior, and the leverage of each of the `pool`'s rows."""
        scaling = RobustScaling.fit(pool).rounded()
        guessed = np.flatnonzero(probabilities.any(axis=1))
        rows = guessed if len(guessed) >= FEWEST_ROWS else guessed[:0]

        def design(rows: Ints) -> Floats:
            return np.column_stack([scaling(pool[rows]), np.ones(len(rows), np.float32)])

        imitation = Regression.fit(design, lambda rows: probabilities[rows], rows, _NOISE)
        leverage, covariance = np.zeros(len(pool)), imitation.covariance.astype(np.float32)
        mean, agreement = probabilities[rows].sum(axis=0) / max(len(rows), 1), np.zeros(len(pool))
        for chunk in row_chunks(len(rows), pool.shape[1]):
            own, guesses = design(at := rows[chunk]), probabilities[rows[chunk]]
            leverage[at] = np.vecdot(own @ covariance, own) / _NOISE
            left_out = _left_out(own @ imitation.weights, guesses, leverage[at, None])
            agreement[at] = np.vecdot(left_out - mean, guesses - mean)
        follows_inputs = bool(agreement.sum() > _STANDARD_ERRORS * np.linalg.norm(agreement))
        logits = _logits(probabilities[guessed])
        leads = (logits.max(axis=1) - logits.mean(axis=1)) / (1 - 1 / len(answers))
        usual_lead = float(leads.sum() / max(len(leads), 1))
        weights = imitation.weights.astype(np.float32)
        return cls(answers, usual_lead, scaling, weights, follows_inputs), leverage

    @staticmethod
    def columns(probabilities: Floats, leverage: Floats | float = 0.0) -> Floats:
        """What joins the features of rows with those guesses. A new row has no leverage."""
        leverage = np.broadcast_to(leverage, len(probabilities))
        return np.column_stack([probabilities, leverage]).astype(np.float32)

    def votes(self, features: NDArray[Any], columns: Floats, classes: Sequence[str]) -> Floats:
        """`[3, row, class]`: the guess, how much surer it is than usual, and the imitation."""
        probabilities, leverage = columns[:, :-1].astype(np.float64), columns[:, -1:]
        guess = one_hot_guess(columns)
        sureness = _logits(probabilities) - self.usual_lead * guess
        sureness -= sureness.mean(axis=1, keepdims=True)
        imitated = self.scaling(features) @ self.weights[:-1].astype(np.float64) + self.weights[-1]
        imitated = _left_out(imitated, probabilities, leverage).clip(0, 1)
        lead = np.log(_ODDS * (len(self.answers) - 1))
        votes = np.array([lead * guess, sureness, lead / 2 * np.log1p(imitated / _LEAST_IMITATED)])
        return among_classes(votes, self.answers, classes)


def one_hot_guess(columns: Floats) -> Floats:
    """`[row, answer]`, 1 for the likeliest answer of each row that has a guess."""
    probabilities = columns[:, :-1]
    is_top = probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1])
    return np.asarray(is_top & (probabilities > 0), np.float64)


def _left_out(imitated: Floats, guesses: Floats, leverage: Floats) -> Floats:
    """What the imitation would give without each row's own guess."""
    return (imitated - leverage * guesses) / (1 - leverage)


def _logits(probabilities: Floats) -> Floats:
    return np.asarray(np.log(probabilities + _LEAST_DOUBT / probabilities.shape[1]))
