"""The contract that every agent must keep, as a test that users can run on their own."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from lindley.core.arrays import Floats
from lindley.core.examples import Examples
from lindley.core.marginal import log_marginal
from lindley.core.protocols import Agent, Belief, Nested, Posterior, adapted
from lindley.core.seeds import stream

_CLASSES = ("a", "b", "c", "never observed")
_N_TRAIN, _N_TEST, _N_DRAWS = 60, 30, 200
_ROUNDING = 1e-3


def check_agent(agent: Agent, *, n_features: int = 8) -> None:
    """Raise an `AssertionError` that names the first rule that `agent` breaks.

    On three well-separated classes, and a fourth that never occurs, an agent must:

    - give finite, normalised log-probabilities over the whole label set, from any number of
      examples, and uniform ones from none;
    - predict a row alike whatever rows come with it, and leave its arguments unchanged;
    - take all its randomness from the generator that it is given;
    - predict better than the Dirichlet marginal;
    - if it can be sampled, give draws that are fixed functions and average near its predictive;
    - if it has a fast path for nested subsets, agree there with `observe`.

    Args:
        agent: The agent to check.
        n_features: The width of input that it expects.
    """
    train, test = _problem(n_features)
    before = train.inputs.copy(), train.labels.copy(), test.inputs.copy()
    agent = adapted(agent, train.inputs, stream(0, "adapt"))

    sizes = (0, 1, 5, _N_TRAIN)
    beliefs = [agent.observe(train[:n], stream(0, "fit", n)) for n in sizes]
    predictives = [belief.log_predictive(test.inputs) for belief in beliefs]
    for n, belief, predictive in zip(sizes, beliefs, predictives, strict=True):
        shape = (_N_TEST, len(_CLASSES))
        _check_function(belief.log_predictive, test.inputs, shape, f"The predictive at N = {n}")
        _require(np.isfinite(predictive).all(), f"At N = {n}, some label has no probability.")
    _require(_close(predictives[0], -np.log(len(_CLASSES))), "The prior is not uniform.")

    again = agent.observe(train, stream(0, "fit", _N_TRAIN)).log_predictive(test.inputs)
    _require(_close(again, predictives[-1]), "The same examples and seed gave another belief.")
    gain = predictives[-1] - log_marginal(train.labels, train.n_classes)
    learnt = gain[np.arange(_N_TEST), test.labels].mean()
    _require(learnt > 0.1, f"It gained only {learnt:.2f} nats on well-separated classes.")

    _check_draws(beliefs[-1], test.inputs)
    if isinstance(agent, Nested):
        rngs = [stream(0, "fit", n) for n in sizes]
        fast = [each for _, each in agent.observe_nested(train, sizes, test.inputs, rngs)]
        agrees = len(fast) == len(sizes) and np.allclose(
            np.exp(fast), np.exp(predictives), atol=0.01
        )
        _require(agrees, "`observe_nested` disagrees with `observe`.")
    after = train.inputs, train.labels, test.inputs
    _require(all(map(np.array_equal, before, after)), "It changed the caller's arrays.")


def _problem(n_features: int) -> tuple[Examples, Examples]:
    rng = stream(0, "contract")
    labels = np.arange(_N_TRAIN + _N_TEST) % 3
    centres = 3 * rng.normal(size=(3, n_features))
    inputs = (centres[labels] + rng.normal(size=(len(labels), n_features))).astype(np.float32)
    examples = Examples(inputs, labels, _CLASSES)
    return examples[:_N_TRAIN], examples[_N_TRAIN:]


def _check_draws(belief: Belief, inputs: NDArray[Any]) -> None:
    if not isinstance(belief, Posterior):
        return
    draws = belief.sample(_N_DRAWS, stream(0, "draws"))
    # Weighted draws may be a whole finite family, however many were asked for.
    n_draws = _N_DRAWS if draws.weights is None else len(draws.weights)
    shape = (_N_TEST, n_draws, len(_CLASSES))
    _check_function(draws.log_likelihood, inputs, shape, "The draws' likelihood")
    likelihood = np.exp(draws.log_likelihood(inputs))
    again = belief.sample(_N_DRAWS, stream(0, "draws")).log_likelihood(inputs)
    _require(_close(np.exp(again), likelihood), "The same seed gave other draws.")
    mean = np.average(likelihood, axis=1, weights=draws.weights)
    distance = np.abs(mean - np.exp(belief.log_predictive(inputs))).sum(axis=1).mean() / 2
    _require(distance < 0.1, f"The draws' mean is {distance:.2f} from the predictive.")


def _check_function(
    function: Callable[[NDArray[Any]], Floats],
    inputs: NDArray[Any],
    shape: tuple[int, ...],
    subject: str,
) -> None:
    values = function(inputs)
    _require(values.shape == shape, f"{subject} has shape {values.shape}, not {shape}.")
    _require(_close(logsumexp(values, axis=-1), 0.0), f"{subject} does not sum to 1.")
    regrouped = np.concatenate([function(inputs[7:]), function(inputs[:1]), function(inputs[1:7])])
    _require(
        _close(np.exp(regrouped), np.exp(np.roll(values, -7, axis=0))),
        f"{subject} for a row depends on the call or on the rows beside it.",
    )


def _close(values: Floats, expected: Floats | float) -> bool:
    return bool(np.allclose(values, expected, rtol=0, atol=_ROUNDING))


def _require(holds: bool | np.bool_, complaint: str) -> None:
    if not holds:
        raise AssertionError(complaint)
