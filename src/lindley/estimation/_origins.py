"""Whether labels whose origin is unknown may stand for a random sample of their pool."""

from dataclasses import replace

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.origins import Origin
from lindley.core.protocols import Agent, Featured
from lindley.estimation._noise import chance_of_noise
from lindley.estimation._pool import PartlyLabelled, PoolPredictions

# The rows of one sample are not independent, so chance alone spreads the z-score by nearly 2.
_Z_SCORE = 5.0
_SMALLEST_GAP = 0.03
_MOST_COMPARED = 1000


def with_origins_settled(
    agent: Agent, predictions: PoolPredictions, rng: np.random.Generator
) -> PoolPredictions:
    """The same, where only labels that are unlike the rest of the pool are still `UNKNOWN`.

    If some were picked, the pool also gets its `chance_of_noise`.
    """
    pool = predictions.pool
    is_unknown, is_random = pool.origins == Origin.UNKNOWN, pool.origins == Origin.RANDOM
    if not pool.n_unlabelled:
        origins = np.full_like(pool.origins, Origin.RANDOM)
    elif is_unknown.sum() <= np.sum(~is_unknown & ~is_random):
        # These few labels were the start of the picks, which have since covered what they missed.
        origins = np.where(is_unknown, Origin.PICKED, pool.origins)
    elif _are_unlike(agent, predictions, np.flatnonzero(is_unknown), rng):
        origins = pool.origins
    else:
        origins = np.where(is_unknown, Origin.RANDOM, pool.origins)
    pool = replace(pool, origins=origins)
    if (origins == Origin.PICKED).any() and len(predictions.rows):
        pool = replace(pool, chance_of_noise=chance_of_noise(agent, predictions, rng))
    return replace(predictions, pool=pool)


def _are_unlike(
    agent: Agent, predictions: PoolPredictions, rows: Ints, rng: np.random.Generator
) -> bool:
    """Whether those examples differ from the unlabelled rows, in confidence or in position."""
    left_out = predictions.labelled[np.isin(predictions.rows, rows)]
    own, others = (np.exp(each.max(axis=1)) for each in (left_out, predictions.unlabelled))
    if _exceeds(own, others) or _exceeds(others, own):
        return True
    if not isinstance(agent, Featured):
        return False
    outside, inside, unlabelled = _similarities(agent, predictions.pool, rows, rng)
    # An unlabelled row may or may not share a group with its neighbour, so both are allowed for.
    return _exceeds(outside, unlabelled) or _exceeds(unlabelled, inside)


def _similarities(
    agent: Featured, pool: PartlyLabelled, rows: Ints, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Cosine similarities to the nearest of those examples.

    They are for each example outside its group, for each in any group, and for unlabelled rows.
    """
    rows = rng.permutation(rows)[:_MOST_COMPARED]
    others = rng.permutation(len(pool.sample))[:_MOST_COMPARED]
    labelled, unlabelled = (
        features / np.linalg.norm(features, axis=1, keepdims=True).clip(min=1e-12)
        for features in map(agent.features, (pool.examples.inputs[rows], pool.sample[others]))
    )
    groups, among = pool.examples.blocks[rows], labelled @ labelled.T
    np.fill_diagonal(among, -1)
    outside = np.where(groups[:, None] == groups, -1, among)
    return outside.max(axis=1), among.max(axis=1), (unlabelled @ labelled.T).max(axis=1)


def _exceeds(first: Floats, second: Floats) -> bool:
    """A rank-sum test, and a gap between the means that is large enough to matter."""
    is_clear = rank_sum_z(first, second) > _Z_SCORE
    return is_clear and bool(first.mean() - second.mean() >= _SMALLEST_GAP)


def rank_sum_z(first: Floats | Ints, second: Floats | Ints) -> float:
    """The z-score of Mann and Whitney's test; 0 if either sample is empty."""
    if not (len(first) and len(second)):
        return 0.0
    # It is written out, since scipy.stats takes half a second to import.
    ordered = np.sort(second)
    n_below = (ordered.searchsorted(first) + ordered.searchsorted(first, "right")) / 2
    deviation = np.sqrt(len(second) * (len(first) + len(second) + 1) / (12 * len(first)))
    return float((n_below.mean() - len(second) / 2) / deviation)
