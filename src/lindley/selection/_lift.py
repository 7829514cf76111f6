"""`lift`: pick the labelled example that most raises Bayesian MI on the labelled pool."""

import math

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints, row_chunks
from lindley.core.protocols import Featured
from lindley.selection._pool import PickStream, Pool
from lindley.selection._regression import Candidates, OnlineRegression, quadratic_forms

# The first picks matter most and are estimated worst, so the shortlist starts long and shrinks.
_SHORTLIST_RANGE = (32, 128)
_SHORTLIST_TIMES_PICKS = 2048
# The share of labels taken to be random. It bounds what a wrong label in the pool can cost.
_STRAY = 0.07
# The screen errs towards bold picks, which the exact trial then sorts out.
_CURVATURE = 0.1
# Where classes overlap, more noise keeps the picks from fitting quirks of this one regression.
_CAUTION, _MOST_MISFIT = 10.0, 0.15
# The picks for each class after which any class that still has none gets one.
_PATIENCE = 3
# Rounding may bring a leverage to 1.
_MOST_LEVERAGE = 0.999


def lift(agent: Featured, pool: Pool, rng: np.random.Generator) -> PickStream:
    """Greedy picks, each with the fall in the other rows' mean log loss that it brings, in nats.

    A wrong label raises that loss, so it is passed over. Every candidate is screened by a
    second-order estimate, and the best few are tried exactly.
    """
    regression = OnlineRegression(agent, pool, pool.labelled(np.arange(len(pool.labels))), rng)
    consensus = _Consensus(regression)
    misfit = np.mean(consensus.left_out.argmax(axis=1) != pool.labels[regression.targets])
    regression.start(regression.noise * (1 + _CAUTION * min(float(misfit), _MOST_MISFIT)))
    targets = _Targets(regression, pool)
    for rows, n_picks in regression.shards(rng):
        candidates = Candidates(regression, rows, rng)
        plausible = _plausible(consensus.outputs(candidates), pool.labels[rows])
        residuals = regression.codes(rows) - candidates.features @ regression.weights()
        for _ in range(n_picks):
            length = _SHORTLIST_TIMES_PICKS // (len(regression.seen) + 1)
            length = np.clip(length, *_SHORTLIST_RANGE)
            free = _eligible(regression, candidates, plausible)
            best, worth = _best(targets, candidates, free, residuals, length)
            error = (residuals[best] / np.sqrt(candidates.variance[best])).astype(np.float32)
            step, moved = candidates.take(best)
            regression.reveal(rows[[best]])
            residuals -= np.outer(moved, error)
            targets.move(step, error)
            yield int(rows[best]), worth
        del candidates  # before the next shard's features are made


class _Consensus:
    """The regression after the labels of all the targets."""

    def __init__(self, regression: OnlineRegression) -> None:
        self._targets = regression.targets
        features, codes = regression.target_features, regression.codes(self._targets)
        gram = len(features) * regression.target_moment
        inverse = np.linalg.inv(gram + regression.noise * np.eye(len(gram)))
        self._weights = (inverse @ (features.T @ codes)).astype(np.float32)
        # Left in, a wrong label would vouch for itself.
        leverage = quadratic_forms(features, inverse).clip(max=_MOST_LEVERAGE)[:, None]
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
    """The candidates for the next pick. A restriction that would leave none is waived."""
    labels, n_classes = regression.pool.labels, len(regression.pool.classes)
    # Once little is left to gain, even a wrong label can nudge the fit the right way.
    restrictions = [plausible]
    if len(regression.seen) >= _PATIENCE * n_classes:
        # A rare class's first example seldom pays at once, yet the agent cannot learn it from none.
        restrictions.append(~np.isin(labels[candidates.rows], labels[regression.seen]))
    eligible = ~candidates.taken
    for allowed in restrictions:
        if (eligible & allowed).any():
            eligible &= allowed
    return eligible


class _Targets:
    """The labelled rows that judge a pick, through a softmax of the regression's outputs."""

    def __init__(self, regression: OnlineRegression, pool: Pool) -> None:
        self._regression = regression
        self._features = regression.target_features
        self._labels = pool.labels[regression.targets]
        self._outputs = (self._features @ regression.weights()).T.copy()
        self._floor = _STRAY / len(pool.classes)
        # Outputs to logits. A sharper softmax rewards hair-thin margins that suit only this
        # regression, and not the agent that it stands for.
        self._sharpness = 1 + 5 * math.log(len(pool.classes))

    def move(self, step: Floats, error: Floats) -> None:
        """Follow a pick."""
        self._outputs += np.outer(error, self._features @ step)

    def estimates(self, candidates: Candidates, residuals: Floats) -> Floats:
        """About what each candidate is worth, from the slope and mean curvature of the loss."""
        predicted = _softmax(self._sharpness * self._outputs)
        own = (self._labels, np.arange(len(self._labels)))
        trust = predicted[own] / (predicted[own] + self._floor / (1 - _STRAY))
        spread = (predicted * (1 - predicted)).mean(axis=0)
        curvature = _CURVATURE * self._sharpness**2 * (trust * spread).mean()
        predicted[own] -= 1
        slope = -self._sharpness * predicted * trust / len(trust)
        by_weight = self._regression.covariance @ (slope @ self._features).T
        errors = residuals / candidates.variance[:, None]
        rise = np.einsum("cl,cl->c", errors, candidates.features @ by_weight.astype(np.float32))
        size = np.einsum("cl,cl->c", errors, errors) * candidates.reach
        return np.asarray(rise - 0.5 * curvature * size)

    def worth(self, rows: Ints, features: Floats, errors: Floats) -> Floats:
        """The rise in mean log-likelihood from observing each of `rows`, its own left out."""
        covariance = (features @ self._regression.covariance).astype(np.float32) @ self._features.T
        before = self._log_likelihood(self._sharpness * self._outputs[None])
        rise = np.empty(covariance.shape)
        for chunk in row_chunks(len(rows), 16 * self._outputs.size):
            outputs = self._outputs + errors[chunk, :, None] * covariance[chunk, None, :]
            rise[chunk] = self._log_likelihood(self._sharpness * outputs) - before
        others = rows[:, None] != self._regression.targets
        return np.asarray((rise * others).sum(axis=1) / np.maximum(others.sum(axis=1), 1))

    def _log_likelihood(self, logits: Floats) -> Floats:
        """`[case, target]`, from `[case, label, target]`."""
        own = _softmax(logits)[:, self._labels, np.arange(len(self._labels))]
        return np.log((1 - _STRAY) * own + self._floor)


def _best(
    targets: _Targets, candidates: Candidates, free: Bools, residuals: Floats, length: int
) -> tuple[int, float]:
    """The best candidate and its worth. It repeats an earlier pick only if nothing else helps."""
    estimates = targets.estimates(candidates, residuals)
    best, most = -1, -np.inf
    for allowed in (candidates.repeats.counts == 0, candidates.repeats.counts > 0):
        tried = np.flatnonzero(allowed & free)
        if most > 0 or not len(tried):
            continue
        if len(tried) > length:
            tried = tried[np.argpartition(-estimates[tried], length)[:length]]
        errors = (residuals[tried] / candidates.variance[tried, None]).astype(np.float32)
        worth = targets.worth(candidates.rows[tried], candidates.features[tried], errors)
        if worth.max() > most:
            best, most = int(tried[worth.argmax()]), float(worth.max())
    return best, most


def _softmax(logits: Floats) -> Floats:
    """Along the axis before the last, overwriting `logits`."""
    logits -= logits.max(axis=-2, keepdims=True)
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=-2, keepdims=True)
    return logits
