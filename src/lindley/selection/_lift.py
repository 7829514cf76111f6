"""`lift`: pick the labelled example that most raises Bayesian MI on the labelled pool."""

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.protocols import Featured
from lindley.selection._pool import PickStream, Pool
from lindley.selection._regression import Candidates, OnlineRegression, quadratic_forms
from lindley.selection._shortlist import block_size, narrowed, next_block, shortlist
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
    regression = OnlineRegression(agent, pool, pool.labelled(np.arange(len(pool.labels))), rng)
    consensus = _Consensus(regression)
    misfit = np.mean(consensus.left_out.argmax(axis=1) != pool.labels[regression.targets])
    regression.start(regression.noise * (1 + _CAUTION * min(float(misfit), _MOST_MISFIT)))
    for rows, n_picks in regression.shards(rng):
        candidates, codes = Candidates(regression, rows, rng), regression.codes(rows)
        plausible = _plausible(consensus.outputs(candidates), pool.labels[rows])
        while n_picks:
            eligible = _eligible(regression, candidates, plausible)
            choose = _worthiest if block_size(len(regression.seen)) == 1 else _hardest
            picks, worth = choose(regression, candidates, codes, eligible)
            picks, worth = picks[:n_picks], worth[:n_picks]
            candidates.take_all(picks)
            regression.reveal(rows[picks], candidates.features[picks])
            yield from zip(rows[picks].tolist(), worth.tolist(), strict=True)
            n_picks -= len(picks)
        del candidates  # before the next shard's features are made


class _Consensus:
    """The regression after the labels of all the targets."""

    def __init__(self, regression: OnlineRegression) -> None:
        self._targets = regression.targets
        features, codes = regression.target_features, regression.codes(self._targets)
        fitted = regression.consensus()
        self._weights = fitted.weights.astype(np.float32)
        # Left in, a wrong label would vouch for itself.
        leverage = quadratic_forms(features, fitted.covariance / fitted.noise)
        leverage = leverage.clip(max=_MOST_LEVERAGE)[:, None]
        self.left_out = (features @ self._weights - leverage * codes) / (1 - leverage)

    def outputs(self, candidates: Candidates) -> Floats:
        """`[candidate, label]`, each without its own label."""
        outputs: Floats = candidates.features @ self._weights
        _, own, among_targets = np.intersect1d(candidates.rows, self._targets, return_indices=True)
        outputs[own] = self.left_out[among_targets]
        return outputs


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


def _eligible(regression: OnlineRegression, candidates: Candidates, plausible: Bools) -> Bools:
    """The candidates for the next pick."""
    labels, n_classes = regression.pool.labels, len(regression.pool.classes)
    # Once little is left to gain, even a wrong label can nudge the fit the right way.
    restrictions = [plausible]
    if len(regression.seen) >= _PATIENCE * n_classes:
        # A rare class's first example seldom pays at once, yet the agent cannot learn it from none.
        restrictions.append(~np.isin(labels[candidates.rows], labels[regression.seen]))
    return narrowed(~candidates.taken, *restrictions)


def _worthiest(
    regression: OnlineRegression, candidates: Candidates, codes: Floats, eligible: Bools
) -> tuple[Ints, Floats]:
    """One pick and its worth. It repeats an earlier one only if nothing else helps.

    Every candidate is screened by a second-order estimate, and the best few are tried exactly.
    """
    loss = TargetLoss(regression)
    estimates, errors = loss.screen(candidates, codes)
    length = np.clip(_SHORTLIST_TIMES_PICKS // (len(regression.seen) + 1), *_SHORTLIST_RANGE)
    best, most = -1, -np.inf
    for allowed in (candidates.repeats.counts == 0, candidates.repeats.counts > 0):
        if most <= 0 and (allowed & eligible).any():
            tried = shortlist(estimates, allowed & eligible, n_parts=1, length=length).ravel()
            worth = loss.worth(candidates, tried, errors[tried])
            if worth.max() > most:
                best, most = tried[worth.argmax()], worth.max()
    return np.array([best]), np.array([most])


def _hardest(
    regression: OnlineRegression, candidates: Candidates, codes: Floats, eligible: Bools
) -> tuple[Ints, Floats]:
    """A block of picks whose labels lead by the smallest margin, with their worth, best first."""
    outputs, is_own = candidates.features @ regression.weights(), codes > 0
    margins = outputs[is_own] - np.where(is_own, -np.inf, outputs).max(axis=1)
    picks = next_block(-margins, candidates, eligible, block_size(len(regression.seen)))
    errors = (codes[picks] - outputs[picks]) / candidates.variance[picks, None]
    worth = TargetLoss(regression).worth(candidates, picks, errors.astype(np.float32))
    order = np.argsort(-worth)
    return picks[order], worth[order]
