"""The weights with which votes go into one softmax, as the labels have them."""

from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.sparse import csr_array
from scipy.special import log_softmax

from lindley.core.arrays import Floats, Ints
from lindley.core.threads import one_thread


class Weighed(NamedTuple):
    """The most probable weights, `[vote]`; and each example's logits with its group left out."""

    weights: Floats
    left_out: Floats


@one_thread()
def weigh(votes: Floats, labels: Ints, blocks: Ints, mean: Floats, deviation: Floats) -> Weighed:
    """Weigh `votes`, `[vote, example, class]`, under a Gaussian prior that is cut off at 0.

    Leaving an example out makes its own class rarer, and a negative weight would exploit that.
    """
    if not len(labels):
        return Weighed(mean, np.tensordot(mean, votes, 1))
    examples = np.arange(len(labels))

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        predictive = log_softmax(np.tensordot(mean + deviation * point, votes, 1), axis=1)
        errors = np.exp(predictive)
        errors[examples, labels] -= 1
        loss = point @ point / 2 - predictive[examples, labels].sum()
        return loss, point + deviation * np.tensordot(votes, errors, 2)

    lowest = -mean / deviation.clip(min=1e-12)
    bounds = optimize.Bounds(lowest, np.inf)
    point = optimize.minimize(
        loss_and_gradient, 0 * mean, jac=True, method="L-BFGS-B", bounds=bounds
    ).x
    weights, free = (mean + deviation * point).clip(min=0), deviation * (point > lowest)

    # One step of Newton's method takes each group's labels out of the weights again.
    predictive = np.exp(log_softmax(np.tensordot(weights, votes, 1), axis=1))
    centred = free[:, None, None] * (votes - (votes * predictive).sum(axis=2, keepdims=True))
    curvature = np.eye(len(votes)) + np.tensordot(centred * predictive, centred, ((1, 2), (1, 2)))
    pulls = sums_within(blocks, centred[:, examples, labels].T)
    without = (weights - free * np.linalg.solve(curvature, pulls.T).T).clip(min=0)
    return Weighed(weights, np.einsum("ev,vec->ec", without, votes))


def sums_within(blocks: Ints, values: Floats) -> Floats:
    """For each example, the sum of `values`, `[example, column]`, over its own block."""
    shape = (blocks.max(initial=0) + 1, len(blocks))
    members = csr_array((np.ones(len(blocks)), (blocks, np.arange(len(blocks)))), shape)
    return np.asarray((members @ values)[blocks])
