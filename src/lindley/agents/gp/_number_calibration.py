"""Learning from left-out scores how to turn the experts' scores into a density of a number.

The density is that of the label's normal score z = Φ⁻¹(F(y)), where F is the marginal. Without
inputs z is standard normal whatever the labels' shape, so only a real tie to the input earns bits.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import optimize
from scipy.special import expit, logsumexp, ndtr, ndtri, softmax

from lindley.core.arrays import Bools, Floats
from lindley.core.number_marginal import NumberMarginal
from lindley.core.threads import one_thread
from lindley.core.values import plain

# The deviations that z may have about its prediction. Model files depend on them.
_WIDTHS = 1.25 * 0.8 ** np.arange(24)
# Labels are either clean, or one in twenty has nothing to do with its input.
_OUTLIER_SHARES = (0.0, 0.05)
# The deviation of a weight about its prior mean.
_WEIGHT_DEVIATION = 0.3
# A few hundred mixtures of widths are tried on each example, and so many examples settle them.
_FOLDS, _MOST_EVIDENCE = 5, 4000
# Intervals hold 95%. Their ends are tabulated on a grid that covers every likely z.
_TAIL = 0.025
_GRID = np.linspace(-4.5, 4.5, 361)


@plain("gp.number-calibration")
@dataclass(frozen=True, eq=False)
class NumberCalibration:
    """z is a mixture of normals about `link · (1, prediction, its own z)`, or else standard.

    Attributes:
        weights: Of each expert's score in the prediction.
        link: Three coefficients.
        shares: Of each of the widths. The rest of 1 goes to the marginal.
    """

    weights: Floats
    link: Floats
    shares: Floats

    @classmethod
    def blind(cls) -> Self:
        """The calibration of no experts, which gives the marginal."""
        return cls(np.zeros(0), np.zeros(3), np.zeros(len(_WIDTHS)))

    @classmethod
    @one_thread()
    def fit(
        cls,
        scores: Floats,
        prior: Floats,
        targets: Floats,
        labels: Floats,
        marginal: NumberMarginal,
    ) -> Self:
        """The calibration on examples that were left out.

        Args:
            scores: `[expert, example]`, from fits without them.
            prior: How much each expert counts before any label.
            targets: What the experts were to predict: the labels, with outliers moved in.
            labels: The labels, in the same standard units.
            marginal: That of all the labels, in those units.
        """
        z, folds = _normal_scores(labels, marginal), np.arange(len(labels)) % _FOLDS

        def regression(rows: Bools) -> tuple[Floats, Floats]:
            weights = _shrunk_weights(scores[:, rows].T, targets[rows], prior / prior.sum())
            return weights, _link(_design(weights @ scores[:, rows], marginal), z[rows])

        # Weights that had seen a label would flatter it, so the widths are learnt across folds.
        centres = np.empty(len(labels))
        for fold in np.unique(folds):
            weights, link = regression(folds != fold)
            centres[folds == fold] = _design(weights @ scores[:, folds == fold], marginal) @ link
        some = slice(None, None, len(z) // _MOST_EVIDENCE + 1)
        shares, log_odds = _weigh_widths(_ratios(centres[some], labels[some], marginal))
        weights, link = regression(folds >= 0)
        return cls(weights, link, expit(log_odds) * shares)

    def log_ratios(self, predicted: Floats, labels: Floats, marginal: NumberMarginal) -> Floats:
        """The log of each label's density over the marginal's, given `weights · scores`."""
        ratios = _ratios(_design(predicted, marginal) @ self.link, labels, marginal)
        return np.asarray(np.log(ratios @ self.shares + 1 - self.shares.sum()))

    def interval(self, predicted: Floats, marginal: NumberMarginal) -> Floats:
        """`[end, example]`, the central 95% of each density."""
        centres = _design(predicted, marginal) @ self.link
        return marginal.quantiles(ndtr([np.interp(centres, _GRID, end) for end in self._ends]))

    @cached_property
    def _ends(self) -> Floats:
        """`[end, centre]`, the interval of z about each centre on the grid, by bisection."""
        low, high = np.full((2, len(_GRID)), 2 * _GRID[0]), np.full((2, len(_GRID)), 2 * _GRID[-1])
        for _ in range(30):
            middle = (low + high) / 2
            informed = ndtr((middle - _GRID)[..., None] / _WIDTHS) @ self.shares
            is_below = informed + (1 - self.shares.sum()) * ndtr(middle) < [[_TAIL], [1 - _TAIL]]
            low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
        return np.asarray(middle.clip(_GRID[0], _GRID[-1]))


def _shrunk_weights(design: Floats, targets: Floats, prior: Floats) -> Floats:
    """The most probable non-negative weights, with the noise that the prior's own leave."""
    noise = np.sqrt((np.square(targets - design @ prior).sum() + 1) / (len(targets) + 1))
    penalty = noise / _WEIGHT_DEVIATION
    rows = np.vstack([design, penalty * np.eye(len(prior))])
    return np.asarray(optimize.nnls(rows, np.r_[targets, penalty * prior])[0])


def _link(design: Floats, z: Floats) -> Floats:
    """The regression of z on the design; before any label, z is the prediction's own."""
    means, mean_z = (each.sum(axis=0) / max(len(z), 1) for each in (design[:, 1:], z))
    slopes = _shrunk_weights(design[:, 1:] - means, z - mean_z, np.array([0.0, 1.0]))
    return np.append(mean_z - slopes @ means, slopes)


def _normal_scores(labels: Floats, marginal: NumberMarginal) -> Floats:
    low, high = marginal.ranks(labels)
    return np.asarray(ndtri((low + high) / 2))


def _design(predicted: Floats, marginal: NumberMarginal) -> Floats:
    """A prediction's normal score follows a skew; between two peaks, only its own value moves."""
    return np.column_stack(
        [np.ones(len(predicted)), predicted, _normal_scores(predicted, marginal)]
    )


def _ratios(centres: Floats, labels: Floats, marginal: NumberMarginal) -> Floats:
    """`[example, width]`, the probability of each label's step over the marginal's."""
    low, high = marginal.ranks(labels)
    below, above = (ndtr((ndtri(end) - centres)[:, None] / _WIDTHS) for end in (low, high))
    return np.asarray((above - below) / (high - low)[:, None])


def _weigh_widths(ratios: Floats) -> tuple[Floats, float]:
    """The posterior mean of the widths' shares, and the log-odds against the marginal.

    A hypothesis mixes two widths evenly, which gives heavy tails, with some share of outliers.
    """
    first, second = np.triu_indices(len(_WIDTHS))
    pairs = (np.eye(len(_WIDTHS))[first] + np.eye(len(_WIDTHS))[second]) / 2
    # After n labels, the next may still be one in n + 2 that nothing explains.
    inliers = [(1 - share) * (1 - 1 / (len(ratios) + 2)) for share in _OUTLIER_SHARES]
    hypotheses = np.vstack([share * pairs for share in inliers])
    prior = np.tile(_WIDTHS[first] * np.sqrt(_WIDTHS[second] / _WIDTHS[first]), len(inliers))
    likelihoods = np.log(ratios @ hypotheses.T + 1 - hypotheses.sum(axis=1)).sum(axis=0)
    log_joint = likelihoods + np.log(prior / prior.sum())
    return softmax(log_joint) @ hypotheses, float(logsumexp(log_joint))
