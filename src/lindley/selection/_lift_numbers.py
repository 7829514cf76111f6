"""`lift` for labels that are numbers: pick the example that most lowers the others' error."""

import numpy as np

from lindley.core.protocols import Featured
from lindley.core.winsorising import Winsoriser
from lindley.selection._pool import PickStream, Pool
from lindley.selection._regression import Candidates, OnlineRegression
from lindley.selection._shortlist import block_size, narrowed, next_block

# Rounding may let a pick seem to remove all of the error.
_LARGEST_FALL = 1 - 1e-6


def lift_numbers(agent: Featured, pool: Pool, rng: np.random.Generator) -> PickStream:
    """Greedy picks, each with the fall in the labelled rows' Gaussian log loss, in nats.

    A few extreme or wrong labels can lever this one regression the right way, but would mislead
    the agent that it stands for. So the error is that of a posterior draw, which stays high where
    no pick lies, and only rows whose label is near the fit to all the labels are candidates.
    """
    assert pool.numbers is not None
    labelled = pool.labelled(np.arange(len(pool.labels)))
    fenced = Winsoriser.fit(pool.numbers[labelled, None])(pool.numbers[:, None])[:, 0]
    labels = (fenced - fenced[labelled].mean()) / (fenced[labelled].std() or 1)
    regression = OnlineRegression(agent, pool, labelled, rng, codes=lambda rows: labels[rows, None])
    targets, target_labels = regression.target_features, labels[regression.targets]
    consensus = regression.consensus().weights[:, 0].astype(np.float32)

    for rows, n_picks in regression.shards(rng):
        candidates = Candidates(regression, rows, rng)
        misfit = np.abs(labels[rows] - candidates.features @ consensus)
        is_plausible = misfit <= np.median(misfit)
        while n_picks:
            weights = regression.weights()[:, 0]
            residuals = (target_labels - targets @ weights).astype(np.float32)
            slope = regression.covariance @ (residuals @ targets) / len(targets)
            errors = (labels[rows] - candidates.features @ weights) / candidates.variance
            fall = 2 * errors * (candidates.features @ slope.astype(np.float32))
            fall += (1 / candidates.variance - errors**2) * candidates.reach
            error = np.square(residuals).mean()
            error += np.vdot(regression.covariance.T, regression.target_moment)
            eligible = narrowed(~candidates.taken, is_plausible)
            picks = next_block(fall, candidates, eligible, block_size(len(regression.seen)))
            picks = picks[:n_picks]
            candidates.take_all(picks)
            regression.reveal(rows[picks], candidates.features[picks])
            share = fall[picks] / (error or 1)
            scores = -np.log1p(-share.clip(max=_LARGEST_FALL)) / 2
            yield from zip(rows[picks].tolist(), scores.tolist(), strict=True)
            n_picks -= len(picks)
        del candidates  # before the next shard's features are made
