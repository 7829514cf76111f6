"""`lift`: pick the labelled example that most raises Bayesian MI on the labelled pool."""

import math

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints, row_chunks
from lindley.core.protocols import Featured
from lindley.selection._pool import PickStream, Pool
from lindley.selection._regression import Candidates, OnlineRegression, quadratic_forms
from lindley.selection._shortlist import block_size, narrowed, shortlist

# The first picks matter most and are estimated worst, so the shortlist starts long and shrinks.
_SHORTLIST_RANGE = (32, 128)
_SHORTLIST_TIMES_PICKS = 2048
_FEWEST_TRIED_PER_PICK = 2
# The share of labels taken to be random. It bounds what a wrong label in the pool can cost.
_RANDOM_SHARE = 0.07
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
    second-order estimate, and the best few are tried exactly. Later picks come in blocks, and each
    is scored given the blocks before its own.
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
            picks, worth = _next_block(regression, candidates, codes, eligible)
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
    """The candidates for the next pick."""
    labels, n_classes = regression.pool.labels, len(regression.pool.classes)
    # Once little is left to gain, even a wrong label can nudge the fit the right way.
    restrictions = [plausible]
    if len(regression.seen) >= _PATIENCE * n_classes:
        # A rare class's first example seldom pays at once, yet the agent cannot learn it from none.
        restrictions.append(~np.isin(labels[candidates.rows], labels[regression.seen]))
    return narrowed(~candidates.taken, *restrictions)


class _Loss:
    """The targets' log loss as the regression stands, through a softmax of its outputs."""

    def __init__(self, regression: OnlineRegression) -> None:
        n_classes = len(regression.pool.classes)
        self._regression, self._features = regression, regression.target_features
        self._own = regression.pool.labels[regression.targets], np.arange(len(self._features))
        self._floor = _RANDOM_SHARE / n_classes
        # Outputs to logits. A sharper softmax rewards hair-thin margins that suit only this
        # regression, and not the agent that it stands for.
        self._sharpness = 1 + 5 * math.log(n_classes)
        self._weights = regression.weights()
        logits = (self._sharpness * self._weights.T) @ self._features.T
        self._logits = logits - logits.max(axis=0)

    def screen(self, candidates: Candidates, codes: Floats) -> tuple[Floats, Floats]:
        """About what each candidate is worth, from the slope and mean curvature of the loss.

        Also its errors, `[candidate, label]`: the residuals of its `codes` over their variance.
        """
        predicted = np.exp(self._logits)
        predicted /= predicted.sum(axis=0)
        own = predicted[self._own]
        trust = own / (own + self._floor / (1 - _RANDOM_SHARE))
        spread = (predicted * (1 - predicted)).mean(axis=0)
        curvature = _CURVATURE * self._sharpness**2 * (trust * spread).mean()
        predicted[self._own] -= 1
        slope = -self._sharpness * predicted * trust / len(trust)
        by_weight = self._regression.covariance @ (slope @ self._features).T
        both = np.hstack([self._weights, by_weight], dtype=np.float32)
        outputs, slopes = np.hsplit(candidates.features @ both, 2)
        errors = (codes - outputs) / candidates.variance[:, None].astype(np.float32)
        rise = np.einsum("cl,cl->c", errors, slopes)
        size = np.einsum("cl,cl->c", errors, errors) * candidates.reach
        return rise - 0.5 * curvature * size, errors

    def worth(self, rows: Ints, features: Floats, errors: Floats) -> Floats:
        """The rise in mean log-likelihood from observing each of `rows`, its own left out."""
        with_weights = (features @ self._regression.covariance).astype(np.float32)
        before, worth = self._log_likelihood(self._logits.copy()), np.empty(len(rows))
        logits = np.empty_like(self._logits)
        for chunk in row_chunks(len(rows), len(self._features)):
            for at, covariance in enumerate(with_weights[chunk] @ self._features.T, chunk.start):
                np.outer(self._sharpness * errors[at], covariance, out=logits)
                logits += self._logits
                rise = (self._log_likelihood(logits) - before)[self._regression.targets != rows[at]]
                worth[at] = rise.sum(dtype=np.float64) / max(len(rise), 1)
        return worth

    def _log_likelihood(self, logits: Floats) -> Floats:
        """Of each target's label. It overwrites `logits`, `[label, target]`."""
        logits -= logits.max(axis=0)
        np.exp(logits, out=logits)
        own = logits[self._own] / logits.sum(axis=0)
        return np.log((1 - _RANDOM_SHARE) * own + self._floor)


def _next_block(
    regression: OnlineRegression, candidates: Candidates, codes: Floats, eligible: Bools
) -> tuple[Ints, Floats]:
    """Picks, best first, with their worth. They repeat earlier ones only if nothing else helps."""
    loss, n_seen = _Loss(regression), len(regression.seen)
    estimates, errors = loss.screen(candidates, codes)
    size = block_size(n_seen)
    length = np.clip(_SHORTLIST_TIMES_PICKS // (n_seen + 1), *_SHORTLIST_RANGE)
    length = max(length // size, _FEWEST_TRIED_PER_PICK)

    blocks: list[tuple[Ints, Floats]] = []
    for allowed in (candidates.repeats.counts == 0, candidates.repeats.counts > 0):
        if not (allowed & eligible).any() or (blocks and blocks[0][1].mean() > 0):
            continue
        parts = shortlist(estimates, allowed & eligible, size, length)
        tried = parts.ravel()
        worth = loss.worth(candidates.rows[tried], candidates.features[tried], errors[tried])
        winners = worth.reshape(parts.shape).argmax(axis=0) * parts.shape[1]
        winners += np.arange(len(winners))
        winners = winners[np.argsort(-worth[winners])]
        winners = winners[candidates.repeats.are_distinct(tried[winners])]
        blocks.append((tried[winners], worth[winners]))
    return max(blocks, key=lambda block: block[1].mean())
