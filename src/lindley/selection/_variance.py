"""`variance`: pick the rows whose labels, whatever they are, should teach most about the others."""

from collections.abc import Iterator

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.label_types import TAGS, LabelType
from lindley.core.protocols import Featured
from lindley.selection._pool import PickStream, Pool
from lindley.selection._prior_mean import PriorMean
from lindley.selection._regression import Candidates, OnlineRegression, predictive_variance, shards

# Turns the regression's outputs into logits.
_SHARPNESS = 6.0
_SUREST = 1e-4
# Past this many rows, picks hardly overlap, and choosing them again no longer pays.
_REVISED = 256


def variance(agent: Featured, pool: Pool, rng: np.random.Generator) -> PickStream:
    """Picks for doubt(c) · Σₜ cov(t, c)² / (var(c) + noise), over the pool's rows t.

    The sum is the fall in the pool's posterior variance. Its update needs no label, so a batch
    spreads out. A pick's score is what its label tells about another row's, given the picks before
    it, in nats for each of the regression's outputs.
    """
    targets = np.union1d(pool.available, pool.chosen)
    regression = OnlineRegression(agent, pool.inputs, targets, rng, outliers_matter=False)
    regression.start(pool.outputs, pool.chosen, pool.has_label)
    target_variance = predictive_variance(regression, regression.target_features)
    prior, batch = PriorMean.of(agent, pool.inputs, pool.label_type, pool.classes), list[int]()

    def doubt_among(rows: Ints, features: Floats) -> Floats:
        outputs = features @ weights
        if prior is not None:
            revealed = np.setdiff1d(regression.seen, batch).astype(np.intp)
            revealed = revealed[pool.has_label[revealed]]
            prior.follow(revealed, pool.outputs(revealed), pool.classes, regression)
            outputs += prior.added_to_doubt(rows, features)
        return doubt_of(outputs, pool.label_type)

    weights = regression.weights()
    for rows, n_picks in shards(pool, len(weights), rng):
        candidates = Candidates(regression, rows, rng)
        doubt = doubt_among(rows, candidates.features)
        while n_picks:
            if len(batch) == pool.batch_size:
                regression.reveal(np.array(batch))
                weights, batch = regression.weights(), []
                doubt = doubt_among(rows, candidates.features)
            size = min(n_picks, pool.batch_size - len(batch), _REVISED - len(regression.seen))
            for best, fall in exchanged(regression, candidates, doubt, max(size, 1)):
                left = np.maximum(target_variance - fall, regression.noise)
                information = 0.5 * np.log(target_variance / left).mean()
                target_variance, n_picks = left, n_picks - 1
                batch.append(int(rows[best]))
                yield batch[-1], float(information)
        del candidates  # before the next shard's features are made


def exchanged(
    regression: OnlineRegression, candidates: Candidates, doubt: Floats, size: int
) -> Iterator[tuple[int, Floats]]:
    """Take `size` candidates; give them best first, each with the fall in the targets' variances.

    The first greedy picks lie between clusters, since each must serve several. So every pick is
    put back once and chosen again, given all the others: one pass of Fedorov's exchange algorithm.
    """
    if size == 1:
        best = best_candidate(candidates, doubt)
        yield best, (regression.target_features @ candidates.take(best)) ** 2
        return
    before, noise = regression.covariance.copy(), regression.noise * np.eye(size)
    picks, with_weights = np.empty(size, dtype=np.intp), np.empty((size, len(before)))
    for turn in range(2 * size):
        place = turn % size
        if turn >= size:
            joint = with_weights @ candidates.features[picks].T + noise
            precision = np.linalg.solve(joint, np.arange(size) == place)
            candidates.put_back(picks[place], precision @ with_weights / np.sqrt(precision[place]))
        picks[place] = best = best_candidate(candidates, doubt)
        with_weights[place] = before @ candidates.features[best]
        candidates.take(best)
    joint = with_weights @ candidates.features[picks].T + noise
    with_targets = with_weights.astype(np.float32) @ regression.target_features.T
    for place, fall in _best_first(joint, with_targets, doubt[picks]):
        yield int(picks[place]), fall


def best_candidate(candidates: Candidates, doubt: Floats) -> int:
    """The best of the `contenders`."""
    merit = doubt * candidates.reach / candidates.variance
    return int(np.where(contenders(candidates), merit, -np.inf).argmax())


def contenders(candidates: Candidates) -> Bools:
    """The free candidates that are not far out, and repeat the fewest observed rows."""
    repeats, free = candidates.repeats.counts, ~candidates.taken
    if (ordinary := free & candidates.outliers.allowed()).any():
        free = ordinary
    return np.asarray(free & (repeats == repeats[free].min()))


def _best_first(joint: Floats, with_targets: Floats, doubt: Floats) -> Iterator[tuple[int, Floats]]:
    """Greedy order, from the picks' covariances with each other's labels and with the targets."""
    places = np.arange(len(joint))
    while len(places):
        reach = np.einsum("pt,pt->p", with_targets, with_targets)
        best = (doubt[places] * reach / joint.diagonal()).argmax()
        yield int(places[best]), with_targets[best] ** 2 / joint[best, best]
        others = places != places[best]
        gain = joint[others, best] / joint[best, best]
        with_targets = with_targets[others] - np.outer(gain.astype(np.float32), with_targets[best])
        joint = joint[np.ix_(others, others)] - np.outer(gain, joint[best, others])
        places = places[others]


def doubt_of(outputs: Floats, label_type: LabelType) -> Floats:
    """Near 1 where the labels so far leave two classes level, and near 0 where one leads far.

    For tags it is the mean of their variances, on the same scale.
    """
    if outputs.shape[1] < 2:
        return np.ones(len(outputs))
    if label_type is TAGS:
        # Far from all labels the outputs are 0, and one tag is expected there all the same.
        chances = np.clip(outputs + 1 / outputs.shape[1], _SUREST, 1 - _SUREST)
        return np.asarray(4 * (chances * (1 - chances)).mean(axis=1))
    odds = np.exp(_SHARPNESS * (outputs - outputs.max(axis=1, keepdims=True)))
    total = odds.sum(axis=1)
    odds[np.arange(len(odds)), odds.argmax(axis=1)] = 0
    return np.asarray((1 - (1 - odds.max(axis=1)) / total) ** 2)
