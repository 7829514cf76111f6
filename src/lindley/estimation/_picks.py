"""Whether the labelled rows of a pool were picked, or are a random sample of it."""

import numpy as np

from lindley.core.arrays import Floats
from lindley.core.origins import Origin
from lindley.core.protocols import Agent, Featured
from lindley.estimation._pool import PartlyLabelled, PoolPredictions

# The rows of one sample are not independent, so chance alone spreads the z-score by nearly 2.
_Z_SCORE = 5.0
_SMALLEST_GAP = 0.03
_MOST_COMPARED = 1000


def are_picked(agent: Agent, predictions: PoolPredictions, rng: np.random.Generator) -> bool:
    """Whether the labelled rows were picked: on record, or because they differ from the others.

    Early picks cover the pool, so they are less like each other than other rows are like them.
    Later picks are doubtful, so they are predicted with less confidence.
    """
    pool = predictions.pool
    if not pool.n_unlabelled or (pool.origins == Origin.RANDOM).all():
        return False
    if (pool.origins == Origin.PICKED).any():
        return True
    labelled, unlabelled = predictions.labelled.max(axis=1), predictions.unlabelled.max(axis=1)
    if _differ(np.exp(labelled), np.exp(unlabelled)):
        return True
    return isinstance(agent, Featured) and _differ(*_similarity(agent, pool, rng))


def _similarity(
    agent: Featured, pool: PartlyLabelled, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The cosine similarity to the nearest labelled row, for labelled rows and for the others."""
    rows = rng.permutation(len(pool.examples))[:_MOST_COMPARED]
    others = rng.permutation(len(pool.sample))[:_MOST_COMPARED]
    labelled, unlabelled = (
        features / np.linalg.norm(features, axis=1, keepdims=True).clip(min=1e-12)
        for features in map(agent.features, (pool.examples.inputs[rows], pool.sample[others]))
    )
    groups = pool.examples.blocks[rows]
    among = np.where(groups[:, None] == groups, -1, labelled @ labelled.T)
    return among.max(axis=1), (unlabelled @ labelled.T).max(axis=1)


def _differ(first: Floats, second: Floats) -> bool:
    """A rank-sum test, and a gap between the means that is large enough to matter."""
    if not len(first) or abs(first.mean() - second.mean()) < _SMALLEST_GAP:
        return False
    # By hand, since importing scipy.stats would add half a second to `select` and `predict`.
    ordered = np.sort(second)
    n_below = (ordered.searchsorted(first) + ordered.searchsorted(first, "right")) / 2
    deviation = np.sqrt(len(second) * (len(first) + len(second) + 1) / (12 * len(first)))
    return bool(abs(n_below.mean() - len(second) / 2) > _Z_SCORE * deviation)
