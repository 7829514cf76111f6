"""Hunt for the rows of one class, however rare."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats, Ints, require_finite, row_chunks
from lindley.core.protocols import Featured
from lindley.core.regression import Regression, features_of
from lindley.selection._prior_mean import trust_in
from lindley.selection._ranking import Picks, best_first, within_pool


def find(
    agent: Featured,
    inputs: NDArray[Any],
    labelled: Ints,
    is_wanted: Bools,
    available: Ints,
    *,
    budget: int,
    rng: np.random.Generator,
    guessed: Floats | float = 0.0,
) -> Picks:
    """The `available` rows most like the `labelled` ones that are wanted, and least like the rest.

    They are ranked by the agent's regression on 1 for the wanted class and 0 for all others. Its
    prior mean of 0 presumes that a row is not wanted, so one example and no counter-example is
    enough. A calibrated belief would still be near the labels' frequencies then, and rank poorly.
    Where other models have `guessed` each row's chance, that makes the prior mean instead.
    """
    require_finite(inputs)
    features, outputs = features_of(agent, inputs), np.zeros(len(inputs))
    outputs[labelled[is_wanted]] = 1
    prior = np.broadcast_to(guessed, len(inputs))
    prior = prior * trust_in(prior[labelled], prior[labelled[is_wanted]])
    residuals = (outputs - prior)[:, None]
    weights = Regression.fit(features, lambda rows: residuals[rows], labelled, agent.noise).weights
    means: Floats = prior[available]
    for chunk in row_chunks(len(available), len(weights)):
        means[chunk] += features(available[chunk]) @ weights[:, 0]
    best = best_first(means, rng)[: within_pool(budget, len(available))]
    return Picks(available[best], np.full(len(best), np.nan))
