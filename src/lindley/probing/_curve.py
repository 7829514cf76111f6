"""One learning curve: an agent's losses on held-out examples as its training data grow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.marginal import log_marginal
from lindley.core.number_marginal import NumberMarginal
from lindley.core.protocols import Agent, Regressing, observe_nested, regressing
from lindley.core.seeds import stream
from lindley.probing._ranking import pointwise_auroc, pointwise_recall_at_1pct_fpr

_NORMALISED = 1e-3
_BY_SIZE = ("sizes", "code_length", "marginal_code_length")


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
        auroc: For classes, `[size, test example]`, values whose mean over a test set is its AUROC.
        recall_at_1pct_fpr: Likewise, for the second of two classes.
    """

    sizes: Ints
    marginal_loss: Floats
    loss: Floats
    correct: Bools
    code_length: Floats
    marginal_code_length: Floats
    error: Floats | None = None
    guesses: Ints | None = None
    auroc: Floats | None = None
    recall_at_1pct_fpr: Floats | None = None

    @property
    def bayesian_mi(self) -> Floats:
        """`[size]`, the held-out estimate of eq. 11. It can be negative."""
        information: Floats = (self.marginal_loss - self.loss).mean(axis=1)
        return information


def _pointwise(curve: Curve) -> dict[str, NDArray[Any]]:
    fields = vars(curve).items()
    return {name: each for name, each in fields if name not in _BY_SIZE and each is not None}


def on_test_set(curve: Curve, test_set: slice) -> Curve:
    """The results on one of the `test_sets` with which `curve` was measured."""
    parts: dict[str, Any] = {name: each[:, test_set] for name, each in _pointwise(curve).items()}
    return replace(curve, **parts)


def with_last_fit(curve: Curve, whole: Curve) -> Curve:
    """`curve`, which skipped its last fit, with that of `whole`, which saw the same examples."""
    own, other = _pointwise(curve), _pointwise(whole)
    parts: dict[str, Any] = {name: np.vstack([own[name], other[name][-1:]]) for name in own}
    return replace(curve, **parts)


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
    return curve_on_test_sets(agent, train, test, sizes, seed=seed, repeat=repeat, on_size=on_size)


def curve_on_test_sets(
    agent: Agent,
    train: Examples,
    test: Examples,
    sizes: Sequence[int],
    *,
    seed: int,
    repeat: int,
    on_size: Callable[[int], None] | None,
    test_sets: Sequence[slice] = (slice(None),),
    skip_last: bool = False,
) -> Curve:
    """`learning_curve`, where `test` holds the `test_sets`, each of which is ranked by itself.

    With `skip_last`, nothing is fitted at the last size: the curve has its code lengths, and
    `with_last_fit` supplies its pointwise results.
    """
    if not sizes or any(a >= b for a, b in pairwise([-1, *sizes, len(train) + 1])):
        raise InputError(f"The sizes are {list(sizes)}; they must rise from 0 to {len(train)}.")
    if test.classes != train.classes or len(test) == 0:
        raise InputError("A curve needs test examples with the same classes as the training ones.")

    fitted = sizes[:-1] if skip_last else sizes
    if train.are_numbers:
        rngs = {n: stream(seed, "fit", repeat, n) for n in fitted}
        return _curve_of_numbers(regressing(agent), train, test, sizes, rngs, on_size)

    rankings = {"auroc": pointwise_auroc}
    if train.n_classes == 2:
        rankings["recall_at_1pct_fpr"] = pointwise_recall_at_1pct_fpr
    # The prior is always fitted, since it pays for the code's first block.
    ends = sorted({0, *sizes})
    steps = ends[:-1] if skip_last else ends
    shape = (len(steps), len(test))
    marginal_loss, loss, guesses = np.empty(shape), np.empty(shape), np.empty(shape, np.int32)
    ranked = {name: np.empty(shape) for name in rankings}
    block_costs = np.zeros((2, len(ends)))
    fits = observe_nested(
        agent, train, steps, test.inputs, [stream(seed, "fit", repeat, n) for n in steps]
    )
    for step, (n, (belief, predictive)) in enumerate(zip(steps, fits, strict=True)):
        marginal = log_marginal(train.labels[:n], train.n_classes)
        marginal_loss[step] = -marginal[test.labels]
        loss[step] = _surprisals(predictive, test)
        guesses[step] = predictive.argmax(axis=1)
        for (name, ranking), rows in product(rankings.items(), test_sets):
            ranked[name][step, rows] = ranking(predictive[rows], test.labels[rows])
        if n < ends[-1]:
            block = train[n : ends[step + 1]]
            cost = _surprisals(belief.log_predictive(block.inputs), block).sum()
            block_costs[:, step + 1] = cost, -marginal[block.labels].sum()
        if on_size is not None and n in sizes:
            on_size(n)

    asked = slice(len(ends) - len(sizes), None)
    code, marginal_code = block_costs.cumsum(axis=1)[:, asked]
    return Curve(
        np.array(sizes),
        marginal_loss[asked],
        loss[asked],
        guesses[asked] == test.labels,
        code,
        marginal_code,
        guesses=guesses[asked],
        **{name: values[asked] for name, values in ranked.items()},
    )


def _curve_of_numbers(
    agent: Regressing,
    train: Examples,
    test: Examples,
    sizes: Sequence[int],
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
    no_code = np.full(len(sizes), np.nan)
    return Curve(np.array(sizes), marginal_loss, loss, covered, no_code, no_code, error)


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
