"""One learning curve: an agent's losses on held-out examples as its training data grow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, fields
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.label_types import Scored, type_of
from lindley.core.protocols import Agent
from lindley.core.seeds import stream

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
"""A curve's results by name, each with the sizes along its first axis."""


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
            and the code lengths are NaN. For tags, `correct` says whether the whole set was right.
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
    found = curve_on_test_sets(agent, train, test, sizes, seed=seed, repeat=repeat, on_size=on_size)
    kept: dict[str, Any] = {each.name: found.get(each.name) for each in fields(Curve)}
    return Curve(**kept)


def curve_on_test_sets(
    agent: Agent,
    train: Examples,
    test: Examples,
    sizes: Sequence[int],
    *,
    seed: int = 0,
    repeat: int = 0,
    on_size: Callable[[int], None] | None = None,
    test_sets: Sequence[slice] = (slice(None),),
    skip_last: bool = False,
) -> Arrays:
    """The fields of `learning_curve`, all that the type of label keeps besides, and `by_label`.

    `test` holds the `test_sets`, each of which is ranked by itself. `by_label` is `[size, test set,
    figure, label]`, with the two mean losses and the three counts of `ClassFigures`. With
    `skip_last`, nothing is fitted at the last size, which then has only its code lengths.
    """
    if not sizes or any(a >= b for a, b in pairwise([-1, *sizes, len(train) + 1])):
        raise InputError(f"The sizes are {list(sizes)}; they must rise from 0 to {len(train)}.")
    if test.classes != train.classes or len(test) == 0:
        raise InputError("A curve needs test examples with the same classes as the training ones.")

    label_type = type_of(train)
    # The prior pays for the code's first block. Numbers have none, since their scale is unknown.
    has_code = label_type.is_discrete
    ends = sorted({0, *sizes}) if has_code else list(sizes)
    steps = ends[:-1] if skip_last else ends
    rngs = [stream(seed, "fit", repeat, n) for n in steps]
    points: list[Arrays] = []
    block_costs = np.full((2, len(ends)), 0.0 if has_code else np.nan)
    fits = label_type.score_nested(agent, train, steps, test, rngs)
    for step, (belief, scored) in enumerate(fits):
        scored.require_proper()
        if (n := steps[step]) < ends[-1] and has_code:
            block = label_type.score(belief, train[n : ends[step + 1]], train.labels[:n])
            block.require_proper()
            block_costs[:, step + 1] = -block.log_likelihood.sum(), -block.log_marginal.sum()
        if n in sizes:
            points.append(_point(scored, test_sets))
            if on_size is not None:
                on_size(n)
    code, marginal_code = block_costs.cumsum(axis=1)[:, -len(sizes) :]
    curve = {"sizes": np.array(sizes), "code_length": code, "marginal_code_length": marginal_code}
    names = points[0] if points else ()
    return curve | {name: np.stack([point[name] for point in points]) for name in names}


def _point(scored: Scored, test_sets: Sequence[slice]) -> Arrays:
    parts = (scored.among(scored.rows[each]) for each in test_sets)
    by_label = [[*each.losses_by_label, *astuple(each.by_class)] for each in parts]
    return {
        "marginal_loss": -scored.log_marginal,
        "loss": -scored.log_likelihood.astype(float),
        "by_label": np.array(by_label),
        **scored.pointwise(test_sets),
    }
