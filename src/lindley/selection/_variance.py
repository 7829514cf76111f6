"""`variance`: pick the row whose label, whatever it is, should teach most about the others."""

import numpy as np
from scipy.special import softmax

from lindley.core.arrays import Floats
from lindley.core.protocols import Featured
from lindley.selection._pool import PickStream, Pool
from lindley.selection._regression import Candidates, OnlineRegression, predictive_variance

# Turns the regression's outputs into logits.
_SHARPNESS = 6.0


def variance(agent: Featured, pool: Pool, rng: np.random.Generator) -> PickStream:
    """Greedy picks for doubt(c) · Σₜ cov(t, c)² / (var(c) + noise), over the pool's rows t.

    The sum is the fall in the pool's posterior variance. Its update needs no label, so a batch
    spreads out. A pick's score is what its label tells about another row's, in nats for each of the
    regression's outputs.
    """
    regression = OnlineRegression(agent, pool, np.union1d(pool.available, pool.chosen), rng)
    target_variance = predictive_variance(regression, regression.target_features)
    weights = regression.weights()
    batch: list[int] = []
    for rows, n_picks in regression.shards(rng):
        candidates = Candidates(regression, rows, rng)
        doubt = _doubt(candidates.features @ weights)
        for _ in range(n_picks):
            if len(batch) == pool.batch_size:
                regression.reveal(np.array(batch))
                weights, batch = regression.weights(), []
                doubt = _doubt(candidates.features @ weights)
            repeats, free = candidates.repeats.counts, ~candidates.taken
            allowed = free & (repeats == repeats[free].min())
            merit = doubt * candidates.reach() / candidates.variance
            best = int(np.where(allowed, merit, -np.inf).argmax())
            fall = (regression.target_features @ candidates.take(best)[0]) ** 2
            information = -0.5 * np.log1p(-fall / target_variance).mean()
            target_variance -= fall
            batch.append(int(rows[best]))
            yield batch[-1], float(information)
        del candidates  # before the next shard's features are made


def _doubt(outputs: Floats) -> Floats:
    """Near 1 where the labels so far leave two classes level, and near 0 where one leads far."""
    if outputs.shape[1] < 2:
        return np.ones(len(outputs))
    second, first = np.sort(softmax(_SHARPNESS * outputs, axis=1), axis=1)[:, -2:].T
    return np.asarray((1 - (first - second)) ** 2)
