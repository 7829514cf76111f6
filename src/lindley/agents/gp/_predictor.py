"""What a belief predicts, as plain values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lindley.agents.gp._calibration import Calibration
from lindley.agents.gp._copies import signatures
from lindley.agents.gp._experts import Points
from lindley.agents.gp._linear import AffineScorer
from lindley.agents.gp._panel import FittedPanel, LeftOut, Panel
from lindley.agents.gp._pool import PoolFeatures
from lindley.agents.gp._tag_calibration import TagCalibration
from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.scaling import RobustScaling
from lindley.core.values import plain

# Each chunk of inputs reads every cell of the training examples again, so chunks are large.
_CHUNK_FACTOR = 4


@plain("gp.view")
@dataclass(frozen=True, eq=False)
class View:
    """The label-free steps that turn inputs into points."""

    scaling: RobustScaling
    pool: PoolFeatures | None = None

    def __call__(self, inputs: NDArray[Any]) -> Points:
        """The points of `inputs`, `[example, feature]`."""
        return self.of_scaled(self.scaling(inputs))

    def of_scaled(self, scaled: Floats) -> Points:
        """The points of inputs that are scaled already."""
        pooled = scaled[:, :0] if self.pool is None else self.pool(scaled)
        return Points(scaled, pooled, signatures(scaled))


@plain("gp.predictor")
@dataclass(frozen=True, eq=False)
class Predictor:
    """The experts, with a calibration for new inputs and one for those whose hashes are `seen`."""

    panel: Panel
    seen: Ints
    for_new: Calibration | TagCalibration
    for_seen: Calibration | TagCalibration

    @classmethod
    def fit(
        cls, fitted: FittedPanel, calibrated: Callable[[LeftOut], Calibration | TagCalibration]
    ) -> Self:
        """The experts, `calibrated` on their left-out scores."""
        for_new = calibrated(fitted.new)
        for_seen = calibrated(fitted.seen) if len(fitted.hashes) else for_new
        return cls(fitted.panel, fitted.hashes, for_new, for_seen)

    def log_predictive(self, scores: Floats, hashes: Ints, log_marginal: Floats) -> Floats:
        """Log-probabilities, `[example, label]`, for inputs with these scores and hashes."""
        log_predictive = self.for_new.log_predictive(scores, log_marginal)
        if (seen := np.isin(hashes, self.seen)).any():
            log_predictive[seen] = self.for_seen.log_predictive(scores[:, seen], log_marginal)
        return log_predictive

    def held_out(self, left_out: LeftOut, marginal: Floats, targets: NDArray[Any]) -> Floats:
        """The same for the examples that were left out, whose `marginal` was left out too."""
        evidence = left_out.scores, marginal, targets[left_out.hold_out.rows]
        predictive = self.for_new.held_out(*evidence)
        if self.for_seen is self.for_new:
            return predictive
        return np.where(left_out.of_kind[:, None], self.for_seen.held_out(*evidence), predictive)


@plain("gp.predictive")
@dataclass(frozen=True, eq=False)
class Predictive:
    """What a belief predicts; without a predictor, the marginal.

    For tags, log-odds stand wherever classes have log-probabilities.
    """

    view: View
    log_marginal: Floats
    predictor: Predictor | None = None

    def log_predictive(self, inputs: NDArray[Any], /, *, precise: bool = True) -> Floats:
        """Log-probabilities, `[example, label]`.

        BLAS sums in an order that depends on the batch. Unless `precise`, which takes twice the
        time, that shows in about the sixth digit.
        """
        return self._in_chunks(len(inputs), lambda rows: self.view(inputs[rows]), precise=precise)

    def roughly(self, points: Points) -> Floats:
        """The same, not `precise`, for inputs that have been through the view already."""
        return self._in_chunks(len(points), points.__getitem__, precise=False)

    def coefficients(self) -> tuple[Floats, Floats] | None:
        """The logits' weights, `[feature, label]`, and bias, if they are affine in the input.

        They hold for new inputs that the scaling does not winsorise.
        """
        scaling, predictor = self.view.scaling.inner, self.predictor
        if predictor is None:
            return np.zeros((len(scaling.centre), len(self.log_marginal))), self.log_marginal
        if (scores := affine_scores(predictor.panel)) is None:
            return None
        logits = predictor.for_new.logits(scores, self.log_marginal)
        weights = scaling.factor[:, None] * (logits[1:] - logits[0])
        return weights, logits[0] - scaling.centre @ weights

    def _in_chunks(self, n: int, points_of: Callable[[slice], Points], *, precise: bool) -> Floats:
        predictive = np.tile(self.log_marginal, (n, 1))
        if (predictor := self.predictor) is not None:
            n_scores = len(predictor.for_new.weights) * len(self.log_marginal)
            n_features = len(self.view.scaling.inner.centre)
            for rows in row_chunks(n, n_features // _CHUNK_FACTOR + n_scores):
                points = points_of(rows)
                scores = predictor.panel(points.precise() if precise else points)
                predictive[rows] = predictor.log_predictive(
                    scores, points.hashes, self.log_marginal
                )
        return predictive


def affine_scores(panel: Panel) -> Floats | None:
    """The scores of 0 and then of each unit vector, if all the experts are affine."""
    affine = [each for each in panel.scorers if isinstance(each, AffineScorer)]
    if not affine or len(affine) < len(panel.scorers):
        return None
    scores = [np.hstack([each.bias, each.weights + each.bias]) for each in affine]
    return np.concatenate(scores, dtype=np.float64)
