"""What `GP` and `Linear` believe of labels that are sets of tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.agents.gp._experts import Expert
from lindley.agents.gp._linear import Softmax
from lindley.agents.gp._network import Network
from lindley.agents.gp._panel import LeftOut, fit_panels
from lindley.agents.gp._predictor import Predictive, Predictor, View
from lindley.agents.gp._tag_calibration import TagCalibration
from lindley.core.arrays import Floats, Ints
from lindley.core.examples import Examples
from lindley.core.tags import left_out_log_odds, marginal_log_odds
from lindley.core.values import plain


@plain("gp.tag-predictive")
@dataclass(frozen=True, eq=False)
class TagPredictive:
    """What a belief predicts."""

    inner: Predictive

    def log_odds(self, inputs: NDArray[Any], /) -> Floats:
        """`[example, tag]`."""
        return self.inner.log_predictive(inputs)

    def coefficients(self) -> tuple[Floats, Floats] | None:
        """The log-odds' weights, `[feature, tag]`, and bias, if they are affine in the input."""
        return self.inner.coefficients()


@dataclass(frozen=True, eq=False)
class CalibratedTagBelief:
    """The predictive, with the log-odds of the `rows` that were `left_out` with their groups."""

    predictive: TagPredictive
    rows: Ints
    left_out: Floats

    def log_odds(self, inputs: NDArray[Any], /) -> Floats:
        """`[example, tag]`."""
        return self.predictive.log_odds(inputs)

    def portable(self) -> TagPredictive:
        """The predictive alone."""
        return self.predictive

    def held_out(self) -> tuple[Ints, Floats]:
        """The examples that were held out with their groups, and the log-odds of their tags."""
        return self.rows, self.left_out


def observe_tags(
    experts: Sequence[Expert],
    view: View,
    examples: Examples,
    fewest_copies: int,
    *,
    is_affine: bool,
) -> CalibratedTagBelief:
    """The belief after `examples`. Each expert solves for all tags at once."""
    labels, points, n = examples.labels, view(examples.inputs), len(examples)
    marginal, everything = marginal_log_odds(labels), np.ones(n, bool)
    # Until two labels differ, and two inputs, nothing ties labels to inputs.
    if (labels == labels[:1]).all() or len(np.unique(points.hashes)) < 2:
        blind = left_out_log_odds(labels, examples.blocks, everything)
        return CalibratedTagBelief(TagPredictive(Predictive(view, marginal)), np.arange(n), blind)
    regressions = [each for each in experts if not isinstance(each, Softmax | Network)]
    targets = labels.astype(np.float32)
    [fitted] = fit_panels(regressions, points, targets, examples.blocks, [n], fewest_copies)

    def marginal_of(left_out: LeftOut) -> Floats:
        out = left_out.hold_out
        return left_out_log_odds(labels, out.blocks, everything)[out.rows]

    def calibrated(left_out: LeftOut) -> TagCalibration:
        kind, rows = left_out.of_kind, left_out.hold_out.rows
        evidence = left_out.scores[:, kind], marginal_of(left_out)[kind], labels[rows[kind]]
        return TagCalibration.fit(*evidence, fitted.shares, affine=is_affine)

    predictor, seen = Predictor.fit(fitted, calibrated), fitted.seen
    predictive = TagPredictive(Predictive(view, marginal, predictor))
    left_out = predictor.held_out(seen, marginal_of(seen), labels)
    return CalibratedTagBelief(predictive, seen.hold_out.rows, left_out)
