"""One learning curve: an agent's losses on held-out examples as its training data grow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.marginal import log_marginal
from lindley.core.number_marginal import NumberMarginal
from lindley.core.protocols import Agent, Regressing, observe_nested, regressing
from lindley.core.seeds import stream

_NORMALISED = 1e-3


@dataclass(frozen=True, eq=False)
class Curve:
    """Pointwise results in nats, kept so that differences between curves can be paired.

    Attributes:
        sizes: `[size]`, the numbers of training examples.
        marginal_loss: `[size, test example]`, the label's surprisal under the Dirichlet marginal;
            its mean is the Bayesian entropy (Pimentel & Cotterell 2021, eq. 10).
        loss: The same under the agent's belief given the input.
        correct: `[size, test example]`, whether the label was the agent's most probable one.
        code_length: `[size]`, the prequential code of the first n training labels, in which those
            between two sizes are charged by the belief at the smaller one.
        marginal_code_length: The same for the Dirichlet marginal.
        error: For numbers, `[size, test example]`, the predicted value minus the label. The losses
            are then those of densities, `correct` says whether the 95% interval held the label,
            and the code lengths are NaN.
        guesses: For classes, `[size, test example]`, the agent's most probable label.
    """

    sizes: Ints
    marginal_loss: Floats
    loss: Floats
    correct: Bools
    code_length: Floats
    marginal_code_length: Floats
    error: Floats | None = None
    guesses: Ints | None = None

    @property
    def bayesian_mi(self) -> Floats:
        """`[size]`, the held-out estimate of eq. 11. It can be negative."""
        information: Floats = (self.marginal_loss - self.loss).mean(axis=1)
        return information


def learning_curve(
    agent: Agent,
    train: Examples,
    test: Examples,
    sizes: Sequence[int],
    *,
    seed: int = 0,
    repeat: int = 0,
    on_size: Callable[[int], None] | None = None,
) -> Curve:
    """The curve along `train` in its order.

    Args:
        agent: The learner; adapt it first, so that all sizes share its label-free steps.
        train: The point at size n learns from the first n of these.
        test: Where the losses are measured.
        sizes: Rising sizes.
        seed: With `repeat` and the size, fixes each fit's randomness.
        repeat: Which of several orderings this is.
        on_size: Called with each size once it is done.
    """
    if not sizes or any(a >= b for a, b in pairwise([-1, *sizes, len(train) + 1])):
        raise InputError(f"The sizes are {list(sizes)}; they must rise from 0 to {len(train)}.")
    if test.classes != train.classes or len(test) == 0:
        raise InputError("A curve needs test examples with the same classes as the training ones.")

    if train.are_numbers:
        rngs = [stream(seed, "fit", repeat, n) for n in sizes]
        return _curve_of_numbers(
            regressing(agent), train, test, dict(zip(sizes, rngs, strict=True)), on_size
        )
    # The prior is always fitted, since it pays for the code's first block.
    steps = sorted({0, *sizes})
    rngs = [stream(seed, "fit", repeat, n) for n in steps]
    shape = (len(steps), len(test))
    marginal_loss, loss, guesses = np.empty(shape), np.empty(shape), np.empty(shape, np.int32)
    block_costs = np.zeros((2, len(steps)))
    fits = observe_nested(agent, train, steps, test.inputs, rngs)
    for step, (n, (belief, predictive)) in enumerate(zip(steps, fits, strict=True)):
        marginal = log_marginal(train.labels[:n], train.n_classes)
        marginal_loss[step] = -marginal[test.labels]
        loss[step] = _surprisals(predictive, test)
        guesses[step] = predictive.argmax(axis=1)
        if n < steps[-1]:
            block = train[n : steps[step + 1]]
            cost = _surprisals(belief.log_predictive(block.inputs), block).sum()
            block_costs[:, step + 1] = cost, -marginal[block.labels].sum()
        if on_size is not None and n in sizes:
            on_size(n)

    asked = slice(len(steps) - len(sizes), None)
    code, marginal_code = block_costs.cumsum(axis=1)[:, asked]
    return Curve(
        np.array(sizes),
        marginal_loss[asked],
        loss[asked],
        guesses[asked] == test.labels,
        code,
        marginal_code,
        guesses=guesses[asked],
    )


def _curve_of_numbers(
    agent: Regressing,
    train: Examples,
    test: Examples,
    rngs: Mapping[int, np.random.Generator],
    on_size: Callable[[int], None] | None,
) -> Curve:
    """A code for the first labels would need a prior on their scale, so there is none."""
    marginal_loss, loss, error = np.empty((3, len(rngs), len(test)))
    covered = np.empty(loss.shape, bool)
    for step, (n, rng) in enumerate(rngs.items()):
        densities = agent.observe_numbers(train[:n], rng).predict(test.inputs)
        predicted, low, high = densities.values().T
        marginal_loss[step] = -NumberMarginal.fit(train.labels[:n]).log_density(test.labels)
        loss[step], error[step] = -densities.log_density(test.labels), predicted - test.labels
        covered[step] = (low <= test.labels) & (test.labels <= high)
        if on_size is not None:
            on_size(n)
    no_code = np.full(len(rngs), np.nan)
    return Curve(np.array(list(rngs)), marginal_loss, loss, covered, no_code, no_code, error)


def _surprisals(log_predictive: Floats, examples: Examples) -> Floats:
    expected = (len(examples), examples.n_classes)
    if log_predictive.shape != expected:
        raise InputError(
            f"The agent's predictive has shape {log_predictive.shape}, not {expected}: it must "
            "cover the whole label set. `lindley.check_agent` tests for this."
        )
    if not np.allclose(np.exp(log_predictive).sum(axis=1), 1, rtol=0, atol=_NORMALISED):
        raise InputError(
            "The agent's predictive does not sum to 1: it must give natural log-probabilities. "
            "`lindley.check_agent` tests for this."
        )
    surprisals: Floats = -log_predictive[np.arange(len(examples)), examples.labels]
    if not np.isfinite(surprisals).all():
        raise InputError(
            "The agent ruled out a label that then occurred, so its loss is infinite. Give every "
            "label some probability, for instance by mixing in the marginal."
        )
    return surprisals
