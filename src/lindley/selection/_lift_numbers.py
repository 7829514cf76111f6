"""`lift` for labels that are numbers: pick the example that most lowers the others' error."""

import numpy as np

from lindley.core.fences import Fences
from lindley.core.protocols import Featured
from lindley.selection._pool import PickStream, Pool
from lindley.selection._regression import Candidates, OnlineRegression


def lift_numbers(agent: Featured, pool: Pool, rng: np.random.Generator) -> PickStream:
    """Greedy picks, each with the fall in the labelled rows' Gaussian log loss, in nats.

    Only rows whose label lies near the fit to all the labels are candidates. A stray label can
    lever this one regression the right way, but would mislead the agent that it stands for.
    """
    assert pool.numbers is not None
    labelled = pool.labelled(np.arange(len(pool.labels)))
    fenced = Fences.fit(pool.numbers[labelled, None])(pool.numbers[:, None])[:, 0]
    labels = (fenced - fenced[labelled].mean()) / (fenced[labelled].std() or 1)
    regression = OnlineRegression(agent, pool, labelled, rng)
    targets, wanted = regression.target_features, labels[regression.targets]
    precision = targets.T @ targets + regression.noise * np.eye(targets.shape[1])
    consensus = np.linalg.solve(precision, targets.T @ wanted).astype(np.float32)
    given = pool.labelled(pool.chosen)
    weights = (
        regression.covariance @ regression.features(given).T @ labels[given] / regression.noise
    )
    missed = (wanted - targets @ weights).astype(np.float32)

    for rows, n_picks in regression.shards(rng):
        candidates = Candidates(regression, rows, rng)
        misfit = np.abs(labels[rows] - candidates.features @ consensus)
        is_plausible = misfit <= np.median(misfit)
        residuals = labels[rows] - candidates.features @ weights.astype(np.float32)
        for _ in range(n_picks):
            pull = (regression.covariance @ (missed @ targets) / len(missed)).astype(np.float32)
            errors = residuals / candidates.variance
            fall = 2 * errors * (candidates.features @ pull) - errors**2 * candidates.reach
            ranking = (fall, candidates.repeats.counts == 0, is_plausible, ~candidates.taken)
            best = int(np.lexsort(ranking)[-1])
            error, before = residuals[best] / np.sqrt(candidates.variance[best]), missed @ missed
            step, moved = candidates.take(best)
            residuals -= error * moved
            weights += error * step
            missed -= np.float32(error) * (targets @ step)
            yield int(rows[best]), float(np.log(before / (missed @ missed)) / 2) if before else 0.0
        del candidates  # before the next shard's features are made
