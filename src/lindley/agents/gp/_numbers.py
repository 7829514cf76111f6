"""What `GP` and `Linear` believe of labels that are numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.agents.gp._experts import Expert, Points
from lindley.agents.gp._linear import Softmax
from lindley.agents.gp._network import Network
from lindley.agents.gp._number_calibration import NumberCalibration
from lindley.agents.gp._panel import FittedPanel, LeftOut, Panel, fit_panels
from lindley.agents.gp._predictor import View, affine_scores
from lindley.agents.gp._trees import Trees
from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.examples import Examples
from lindley.core.number_marginal import NumberMarginal
from lindley.core.privacy import FEWEST_ROWS
from lindley.core.values import plain
from lindley.core.winsorising import Winsoriser


@plain("gp.number-predictive")
@dataclass(frozen=True, eq=False)
class NumberPredictive:
    """What a belief predicts. The experts and the marginal work in standard units.

    Attributes:
        view: Turns inputs into points.
        panel: The experts; none until two labels differ, and two inputs.
        seen: The hashes of inputs for which the second of `calibrations` holds.
        calibrations: For new inputs, and perhaps for copies of a training input.
        marginal: That of `(label - centre) / scale`.
        centre: The labels' mean.
        scale: Their deviation.
        is_affine: Whether the predicted value must stay an affine function of the input.
    """

    view: View
    panel: Panel
    seen: Ints
    calibrations: tuple[NumberCalibration, ...]
    marginal: NumberMarginal
    centre: float
    scale: float
    is_affine: bool

    def predict(self, inputs: NDArray[Any], /) -> "CalibratedDensities":
        """The density of each input's label."""
        scores = np.zeros((len(self.calibrations[0].weights), len(inputs)))
        kinds = np.zeros(len(inputs), int)
        for rows in row_chunks(len(inputs), inputs[:1].size + len(scores)):
            # BLAS sums in an order that depends on the batch, and float32 would show it.
            points = self.view(inputs[rows]).precise()
            kinds[rows] = np.isin(points.hashes, self.seen)
            if self.panel.scorers:
                scores[:, rows] = self.panel(points)[:, :, 0]
        return CalibratedDensities(self, scores, kinds)

    def coefficients(self) -> tuple[Floats, Floats] | None:
        """The predicted value's weights, `[feature, 1]`, and bias, if it is affine in the input."""
        scaling, for_new = self.view.scaling.inner, self.calibrations[0]
        if (scores := affine_scores(self.panel)) is None:
            return None
        values = self.centre + self.scale * np.tensordot(for_new.weights, scores, 1)
        weights = scaling.factor[:, None] * (values[1:] - values[0])
        return weights, values[0] - scaling.centre @ weights


@dataclass(frozen=True, eq=False)
class CalibratedDensities:
    """The densities for `scores`, `[expert, example]`, each under the calibration of its kind."""

    predictive: NumberPredictive
    scores: Floats
    kinds: Ints

    def log_density(self, labels: Floats, /) -> Floats:
        """`[example]`, in nats, per unit of the labels."""
        own = self.predictive
        standard = (labels - own.centre) / own.scale
        log_density = own.marginal.log_density(standard) - np.log(own.scale)
        for kind, calibration in enumerate(own.calibrations):
            rows = self.kinds == kind
            predicted = calibration.weights @ self.scores[:, rows]
            log_density[rows] += calibration.log_ratios(predicted, standard[rows], own.marginal)
        return np.asarray(log_density)

    def values(self) -> Floats:
        """`[example, 3]`: the predicted value, and the two ends of a 95% interval that holds it."""
        own, values = self.predictive, np.empty((len(self.kinds), 3))
        for kind, calibration in enumerate(own.calibrations):
            rows = self.kinds == kind
            mean = calibration.weights @ self.scores[:, rows]
            low, high = calibration.interval(mean, own.marginal)
            # The interval knows the labels' range, as that no price is negative.
            mean = mean if own.is_affine else mean.clip(low, high)
            values[rows] = np.c_[mean, np.minimum(low, mean), np.maximum(high, mean)]
        return own.centre + own.scale * values


@dataclass(frozen=True, eq=False)
class CalibratedNumberBelief:
    """The predictive, with the experts' scores of the examples that were `left_out`."""

    predictive: NumberPredictive
    left_out: LeftOut | None = None

    def predict(self, inputs: NDArray[Any], /) -> CalibratedDensities:
        """The density of each input's label."""
        return self.predictive.predict(inputs)

    def portable(self) -> NumberPredictive:
        """The predictive alone."""
        return self.predictive

    def held_out(self) -> tuple[Ints, CalibratedDensities]:
        """The examples that were held out with their groups, and the density of each."""
        if (left_out := self.left_out) is None:
            return np.arange(0), CalibratedDensities(
                self.predictive, np.zeros((0, 0)), np.arange(0)
            )
        kinds = left_out.of_kind * (len(self.predictive.calibrations) - 1)
        return left_out.hold_out.rows, CalibratedDensities(
            self.predictive, left_out.scores[:, :, 0], kinds
        )


def for_numbers(experts: Sequence[Expert]) -> list[Expert]:
    """The experts that need no classes, with deeper trees: a number says more than a class."""
    regressions = (each for each in experts if not isinstance(each, Softmax | Network))
    return [Trees(depth=6) if isinstance(each, Trees) else each for each in regressions]


def observe_numbers(
    experts: Sequence[Expert], view: View, examples: Examples, *, is_affine: bool, is_private: bool
) -> CalibratedNumberBelief:
    """The belief after `examples`. Its standard units come from their labels alone."""
    labels, nowhere = np.asarray(examples.labels, np.float64), np.zeros(0, np.int64)
    points = view(examples.inputs)

    def marginal_of(standard: Floats) -> NumberMarginal:
        marginal = NumberMarginal.fit(standard)
        return marginal.rounded(len(standard)) if is_private else marginal

    # Until two labels differ, and two inputs, nothing ties labels to inputs.
    if min(len(np.unique(labels)), len(np.unique(points.hashes))) < 2:
        centre = float(labels.mean()) if len(labels) else 0.0
        scale = float(labels.std()) if len(np.unique(labels)) > 1 else 1.0
        marginal = marginal_of((labels - centre) / scale)
        blind = (NumberCalibration.blind(),)
        return CalibratedNumberBelief(
            NumberPredictive(view, Panel(()), nowhere, blind, marginal, centre, scale, is_affine)
        )
    fewest_copies = FEWEST_ROWS if is_private else 1
    fitted, targets, centre, scale = _fit_robustly(
        experts, points, labels, examples.blocks, fewest_copies
    )
    standard = (labels - centre) / scale
    marginal = marginal_of(standard)

    def calibrated(left_out: LeftOut) -> NumberCalibration:
        rows, scores = (
            left_out.hold_out.rows[left_out.of_kind],
            left_out.scores[:, left_out.of_kind, 0],
        )
        return NumberCalibration.fit(scores, fitted.shares, targets[rows], standard[rows], marginal)

    kinds = [fitted.new, fitted.seen] if len(fitted.hashes) else [fitted.new]
    calibrations = tuple(map(calibrated, kinds))
    predictive = NumberPredictive(
        view, fitted.panel, fitted.hashes, calibrations, marginal, centre, scale, is_affine
    )
    return CalibratedNumberBelief(predictive, fitted.seen)


def _fit_robustly(
    experts: Sequence[Expert], points: Points, labels: Floats, groups: Ints, fewest_copies: int
) -> tuple[FittedPanel, Floats, float, float]:
    """The experts, their targets in standard units, and the centre and scale of those units.

    Least squares chases an outlying label. Such a label is moved to what the other rows
    predict for it, plus a residual of ordinary size, and the experts are fitted again.
    """

    def fit(moved: Floats) -> tuple[FittedPanel, Floats, float, float]:
        centre, scale = float(moved.mean()), float(moved.std())
        targets = (moved - centre) / scale
        column = targets[:, None].astype(np.float32)
        [fitted] = fit_panels(experts, points, column, groups, [len(moved)], fewest_copies)
        return fitted, targets, centre, scale

    winsorised = Winsoriser.fit(labels[:, None])(labels[:, None])[:, 0]
    fitted, _, centre, scale = first = fit(winsorised)
    rows = fitted.seen.hold_out.rows
    if not (is_outside := winsorised[rows] != labels[rows]).any():
        return first
    predicted = centre + scale * np.average(fitted.seen.scores[:, :, 0], 0, fitted.shares)
    residuals = labels[rows] - predicted
    bulk = Winsoriser.fit(residuals[:, None])
    winsorised[rows[is_outside]] = (predicted + residuals.clip(bulk.low, bulk.high))[is_outside]
    return fit(winsorised)
