"""`lift` for numbers and tags: pick the example that most lowers the others' squared error."""

import numpy as np

from lindley.core.arrays import Floats
from lindley.core.protocols import Featured
from lindley.core.winsorising import Winsoriser
from lindley.selection._pool import PickStream, Pool
from lindley.selection._regression import Candidates, OnlineRegression
from lindley.selection._shortlist import Blocks, block_size, in_blocks, narrowed, next_block

# Rounding may let a pick seem to remove all of the error.
_LARGEST_FALL = 1 - 1e-6
# The share of the rows that are plausible. A wrong number can be extreme, and a wrong tag cannot.
_PLAUSIBLE_NUMBERS, _PLAUSIBLE_TAGS = 0.5, 0.9


def lift_squares(agent: Featured, pool: Pool, rng: np.random.Generator) -> PickStream:
    """Greedy picks, each with the fall in the labelled rows' Gaussian log loss, in nats an output.

    A few extreme or wrong labels can pull this one regression the right way, but would mislead
    the agent that it stands for. So the error is that of a posterior draw, which stays high where
    no pick lies, and only rows whose label is near the fit to all the labels are candidates.
    """
    labels = _standardised(pool)
    regression = OnlineRegression(agent, pool.inputs, np.flatnonzero(pool.has_label), rng)
    regression.start(labels.__getitem__, pool.chosen, pool.has_label)
    targets, target_labels = regression.target_features, labels[regression.targets]
    consensus = regression.consensus(regression.outputs).weights.astype(np.float32)
    plausible = _PLAUSIBLE_TAGS if pool.label_type.is_discrete else _PLAUSIBLE_NUMBERS

    def blocks(candidates: Candidates) -> Blocks:
        features, own = candidates.features, labels[candidates.rows]
        misfit = np.square(own - features @ consensus).mean(axis=1)
        is_plausible = misfit <= np.quantile(misfit, plausible)
        while True:
            weights, covariance = regression.weights(), regression.covariance
            residuals = target_labels - targets @ weights
            slope = (covariance @ (targets.T @ residuals) / len(targets)).astype(np.float32)
            errors = (own - features @ weights) / candidates.variance[:, None]
            fall = 2 * (errors * (features @ slope)).mean(axis=1)
            fall += (1 / candidates.variance - np.square(errors).mean(axis=1)) * candidates.reach
            error = np.square(residuals).mean() + np.vdot(covariance.T, regression.target_moment)
            eligible = narrowed(~candidates.taken, is_plausible)
            picks = next_block(fall, candidates, eligible, block_size(len(regression.seen)))
            share = fall[picks] / (error or 1)
            yield picks, -np.log1p(-share.clip(max=_LARGEST_FALL)) / 2

    return in_blocks(blocks, regression, pool, rng)


def _standardised(pool: Pool) -> Floats:
    """`[row, output]`, winsorised and centred, with a mean variance of 1."""
    values = pool.outputs(np.arange(len(pool.labels)))
    values = Winsoriser.fit(values[pool.has_label])(values)
    values -= values[pool.has_label].mean(axis=0)
    return (values / (values[pool.has_label].std() or 1)).astype(np.float32)
