"""One learning curve: an agent's losses on held-out examples as its training data grow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.label_types import type_of
from lindley.core.protocols import Agent
from lindley.core.seeds import stream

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
    own = _pointwise(curve) if len(curve.loss) else {}
    parts: dict[str, Any] = {
        name: np.vstack([*own.get(name, ()), each[-1]]) for name, each in _pointwise(whole).items()
    }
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

    label_type = type_of(train)
    # The prior pays for the code's first block. Numbers have none, since their scale is unknown.
    has_code = label_type.is_discrete
    ends = sorted({0, *sizes}) if has_code else list(sizes)
    steps = ends[:-1] if skip_last else ends
    rngs = [stream(seed, "fit", repeat, n) for n in steps]
    kept: dict[str, list[Any]] = {"marginal_loss": [], "loss": [], "correct": []}
    block_costs = np.full((2, len(ends)), 0.0 if has_code else np.nan)
    for step, (belief, scored) in enumerate(
        label_type.score_nested(agent, train, steps, test, rngs)
    ):
        scored.require_proper()
        if (n := steps[step]) < ends[-1] and has_code:
            block = label_type.score(belief, train[n : ends[step + 1]], train.labels[:n])
            block.require_proper()
            block_costs[:, step + 1] = -block.log_likelihood.sum(), -block.log_marginal.sum()
        if n not in sizes:
            continue
        losses = {
            "marginal_loss": -scored.log_marginal,
            "loss": -scored.log_likelihood.astype(float),
        }
        for name, values in (losses | scored.pointwise(test_sets)).items():
            kept.setdefault(name, []).append(values)
        if on_size is not None:
            on_size(n)
    code, marginal_code = block_costs.cumsum(axis=1)[:, -len(sizes) :]
    pointwise = {name: np.reshape(each, (-1, len(test))) for name, each in kept.items()}
    return Curve(np.array(sizes), code_length=code, marginal_code_length=marginal_code, **pointwise)
