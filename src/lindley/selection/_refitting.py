"""The methods that refit the agent after each batch and score its predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.protocols import Agent, Belief, Posterior
from lindley.selection._methods import LABEL_AWARE, rank
from lindley.selection._pool import PickStream, Pool, at_most
from lindley.selection._predictions import Predictions

# Predictions of up to this many numbers are kept, since batch methods read them again and again.
_KEPT_NUMBERS = 2**26


def refitting(method: str, agent: Agent, pool: Pool, rng: np.random.Generator) -> PickStream:
    """Batches by `method`, each from a belief that has observed all earlier picks."""
    seen, left = pool.chosen, pool.available
    for start in range(0, pool.budget, pool.batch_size):
        size = min(pool.batch_size, pool.budget - start)
        rows = at_most(pool.candidates and max(pool.candidates, size), left, rng)
        belief = agent.observe(pool.examples(seen), rng)
        labels = pool.labels[rows] if method in LABEL_AWARE else None
        predictions = _predictions(method, belief, pool, rows, rng)
        picks = rank(predictions, method=method, budget=size, rng=rng, labels=labels)
        batch = rows[picks.rows]
        yield from zip(batch.tolist(), picks.scores.tolist(), strict=True)
        seen, left = np.concatenate([seen, batch]), left[~np.isin(left, batch)]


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
    method: str, belief: Belief, pool: Pool, rows: Ints, rng: np.random.Generator
) -> Predictions:
    if method == "entropy":
        shape = (len(rows), 1, len(pool.classes))
        mean = _OnDemand(lambda x: belief.log_predictive(x)[:, None], pool.inputs, rows, shape)
        return Predictions(mean, form="log-probabilities")
    if not isinstance(belief, Posterior):
        raise InputError(
            f"{method} needs draws from a posterior, and this agent gives a point estimate. Use "
            "the agent gp, linear, dropout-mlp or lenet, or the method entropy."
        )
    draws = belief.sample(pool.draws, rng)
    n_draws = draws.log_likelihood(pool.inputs[rows[:1]]).shape[1]
    values = _OnDemand(
        draws.log_likelihood, pool.inputs, rows, (len(rows), n_draws, len(pool.classes))
    )
    predictions = Predictions(values, form="log-probabilities", weights=draws.weights)
    if np.prod(values.shape) > _KEPT_NUMBERS:
        return predictions
    kept = np.empty(values.shape, dtype=np.float32)
    for block in predictions.blocks():
        kept[block] = values[block]
    return Predictions(kept, form="log-probabilities", weights=draws.weights)
