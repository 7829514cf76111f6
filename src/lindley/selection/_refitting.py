"""The methods that refit the agent after each batch and score its predictions or features."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.label_types import CLASSES
from lindley.core.protocols import Agent, Belief, Featured, Posterior, observe_after
from lindley.selection._methods import Method, rank
from lindley.selection._pool import PickStream, Pool, at_most
from lindley.selection._predictions import Predictions

# Predictions of up to this many numbers are kept, since batch methods read them many times.
KEPT_NUMBERS = 2**26


def refitting(method: Method, agent: Agent, pool: Pool, rng: np.random.Generator) -> PickStream:
    """Batches by `method`, each from a belief that has observed all earlier picks."""
    belief, runners_up = None, pool.available[:0]
    while pool.budget:
        size = min(pool.batch_size, pool.budget)
        limit = pool.candidates and max(pool.candidates, size) - len(runners_up)
        rows = at_most(limit, np.setdiff1d(pool.available, runners_up), rng)
        rows = np.union1d(rows, runners_up)
        belief = observe_after(agent, belief, pool.examples(), rng)
        labels = pool.labels[rows] if method.reads_labels else None
        predictions = _predictions(method, belief, pool, rows, rng)
        ranked = min(size + _n_runners_up(method, pool), len(rows))
        picks = rank(predictions, method=method.name, budget=ranked, rng=rng, labels=labels)
        batch, runners_up = np.split(rows[picks.rows], [size])
        yield from zip(batch.tolist(), picks.scores[:size].tolist(), strict=True)
        pool = pool.after(batch)


def on_features(method: Method, agent: Agent, pool: Pool, rng: np.random.Generator) -> PickStream:
    """A method that searches: on the agent's features, or else on those of each batch's belief."""
    greedy, belief = method.searches, None
    assert greedy is not None
    if isinstance(agent, Featured):
        yield from greedy(agent, pool, rng)
        return
    while pool.budget:
        if pool.label_type is CLASSES:
            belief = observe_after(agent, belief, pool.examples(), rng)
        if not isinstance(belief, Featured):
            raise InputError(
                f"{method.name} needs features for its closed-form updates, and this agent has "
                "none. Use the agent gp or linear, a dropout network, or the method "
                f"{'csd' if method.reads_labels else 'powerbald'}."
            )
        size = min(pool.batch_size, pool.budget)
        rows = at_most(pool.candidates and max(pool.candidates, size), pool.available, rng)
        batch = []
        for row, score in greedy(belief, replace(pool, available=rows, budget=size), rng):
            batch.append(row)
            yield row, score
        pool = pool.after(np.array(batch))


def _n_runners_up(method: Method, pool: Pool) -> int:
    """How many candidates stay for the next round.

    One label changes the ranking little, so keeping its top lets a few candidates a round find
    what a search of the whole pool would.
    """
    if pool.candidates is None or pool.batch_size > 1 or method.is_joint:
        return 0
    return pool.candidates // 4


@dataclass(frozen=True, eq=False)
class _OnDemand:
    """Log-probabilities, `[example, draw, label]`, computed when they are read."""

    predict: Callable[[NDArray[Any]], Floats]
    inputs: NDArray[Any]
    rows: Ints
    shape: tuple[int, int, int]

    def __getitem__(self, positions: Ints) -> Floats:
        return self.predict(self.inputs[self.rows[positions]])


def _predictions(
    method: Method, belief: Belief, pool: Pool, rows: Ints, rng: np.random.Generator
) -> Predictions:
    if not method.needs_draws:
        shape = (len(rows), 1, len(pool.classes))
        mean = _OnDemand(lambda x: belief.log_predictive(x)[:, None], pool.inputs, rows, shape)
        return Predictions(mean, form="log-probabilities")
    if not isinstance(belief, Posterior):
        raise InputError(
            f"{method.name} needs draws from a posterior, and this agent gives a point estimate. "
            "Use the agent gp, linear or a dropout network, or the method entropy."
        )
    draws = belief.sample(pool.draws, rng)
    n_draws = draws.log_likelihood(pool.inputs[rows[:1]]).shape[1]
    values = _OnDemand(
        draws.log_likelihood, pool.inputs, rows, (len(rows), n_draws, len(pool.classes))
    )
    predictions = Predictions(values, form="log-probabilities", weights=draws.weights)
    if np.prod(values.shape) > KEPT_NUMBERS:
        return predictions
    kept = np.empty(values.shape, dtype=np.float32)
    for block in predictions.blocks():
        kept[block] = values[block]
    return Predictions(kept, form="log-probabilities", weights=draws.weights)
