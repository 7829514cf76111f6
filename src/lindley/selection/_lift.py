"""`lift`: pick the labelled example that most raises Bayesian MI on the labelled pool."""

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.protocols import Featured
from lindley.core.regression import OfRows
from lindley.selection._pool import PickStream, Pool
from lindley.selection._regression import Candidates, OnlineRegression, quadratic_forms
from lindley.selection._shortlist import (
    Blocks,
    block_size,
    in_blocks,
    narrowed,
    next_block,
)
from lindley.selection._target_loss import TargetLoss

# The first picks matter most and are estimated worst, so the shortlist starts long and shrinks.
_SHORTLIST_RANGE = (32, 128)
_SHORTLIST_TIMES_PICKS = 2048
# Where classes overlap, more noise keeps the picks from fitting quirks of this one regression.
_CAUTION, _MOST_MISFIT = 10.0, 0.15
# The picks for each class after which any class that still has none gets one.
_PATIENCE = 3
# Rounding may bring a leverage to 1.
_MOST_LEVERAGE = 0.999


def lift(agent: Featured, pool: Pool, rng: np.random.Generator) -> PickStream:
    """Greedy picks, each with the fall in the other rows' mean log loss that it brings, in nats.

    A wrong label raises that loss, so it is passed over. After some hundred picks the loss hardly
    tells rows apart, and picks come in growing blocks of the rows that are still hardest. Each is
    then scored given the blocks before its own.
    """
    regression = OnlineRegression(agent, pool.inputs, np.flatnonzero(pool.has_label), rng)

    def centred(rows: Ints) -> Floats:
        return pool.outputs(rows) - 1 / len(pool.classes)

    consensus, left_out = _consensus(regression, centred)
    misfit = np.mean(left_out.argmax(axis=1) != pool.labels[regression.targets])
    regression.noise *= 1 + _CAUTION * min(float(misfit), _MOST_MISFIT)
    regression.start(centred, pool.chosen, pool.has_label)

    def blocks(candidates: Candidates) -> Blocks:
        rows, expected = candidates.rows, candidates.features @ consensus
        _, own, among_targets = np.intersect1d(rows, regression.targets, return_indices=True)
        expected[own] = left_out[among_targets]
        labels, codes = pool.labels[rows], centred(rows)
        # Once little is left to gain, even a wrong label can nudge the fit the right way.
        is_plausible = _plausible(expected, labels)
        while True:
            eligible, n_seen = narrowed(~candidates.taken, is_plausible), len(regression.seen)
            if n_seen >= _PATIENCE * len(pool.classes):
                # A class's first example seldom pays at once, yet no agent can learn it from none.
                eligible = narrowed(eligible, ~np.isin(labels, pool.labels[regression.seen]))
            choose = _worthiest if block_size(n_seen) == 1 else _hardest
            yield choose(TargetLoss(regression, pool), candidates, codes, eligible)

    return in_blocks(blocks, regression, pool, rng)


def _consensus(regression: OnlineRegression, outputs: OfRows) -> tuple[Floats, Floats]:
    """The weights after the labels of all the targets, and each target's outputs without its own.

    Left in, a wrong label would vouch for itself.
    """
    features, fitted = regression.target_features, regression.consensus(outputs)
    weights, codes = fitted.weights.astype(np.float32), outputs(regression.targets)
    leverage = quadratic_forms(features, fitted.covariance / fitted.noise)
    leverage = leverage.clip(max=_MOST_LEVERAGE)[:, None]
    return weights, (features @ weights - leverage * codes) / (1 - leverage)


def _plausible(outputs: Floats, labels: Ints) -> Bools:
    """Whether the consensus agrees with each label, or at least as much as for half its class.

    The second clause keeps a rare or overlapping class, which may never win, from being dropped.
    """
    own = outputs[np.arange(len(labels)), labels]
    plausible: Bools = own >= outputs.max(axis=1)
    for label in np.unique(labels):
        members = labels == label
        plausible[members] |= own[members] >= np.median(own[members])
    return plausible


def _worthiest(
    loss: TargetLoss, candidates: Candidates, codes: Floats, eligible: Bools
) -> tuple[Ints, Floats]:
    """One pick and its worth. It repeats an earlier one only if nothing else helps.

    Every candidate gets a second-order estimate, and the best few are tried exactly.
    """
    estimates, errors = loss.estimates(candidates, codes)
    length = np.clip(_SHORTLIST_TIMES_PICKS // (len(loss.regression.seen) + 1), *_SHORTLIST_RANGE)
    best, most = -1, -np.inf
    for allowed in (candidates.repeats.counts == 0, candidates.repeats.counts > 0):
        if most <= 0 and len(tried := np.flatnonzero(allowed & eligible)):
            tried = tried[np.argpartition(-estimates[tried], min(length, len(tried)) - 1)[:length]]
            worth = loss.worth(candidates, tried, errors[tried])
            if worth.max() > most:
                best, most = tried[worth.argmax()], worth.max()
    return np.array([best]), np.array([most])


def _hardest(
    loss: TargetLoss, candidates: Candidates, codes: Floats, eligible: Bools
) -> tuple[Ints, Floats]:
    """A block of picks whose labels lead by the smallest margin, with their worth, best first."""
    outputs, is_own = candidates.features @ loss.weights, codes > 0
    margins = outputs[is_own] - np.where(is_own, -np.inf, outputs).max(axis=1)
    picks = next_block(-margins, candidates, eligible, block_size(len(loss.regression.seen)))
    errors = (codes[picks] - outputs[picks]) / candidates.variance[picks, None]
    worth = loss.worth(candidates, picks, errors.astype(np.float32))
    order = np.argsort(-worth)
    return picks[order], worth[order]
