"""How far labelling has come, judged on the labelled examples themselves."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lindley.core.arrays import Bools, Floats
from lindley.core.examples import Examples
from lindley.core.marginal import log_dirichlet_predictive
from lindley.core.number_marginal import NumberMarginal
from lindley.core.protocols import (
    Agent,
    Belief,
    CrossValidated,
    CrossValidatedNumbers,
    NumberBelief,
    regressing,
)
from lindley.core.r2 import pointwise_r2
from lindley.estimation import judged


@dataclass(frozen=True)
class LeaveOneOut:
    """Leave-one-out figures, with information in nats an example.

    Attributes:
        accuracy: Of each label's prediction from all the others, its group aside.
        bayesian_mi: The log loss of a learner without inputs, less that of those predictions.
        added_accuracy: `accuracy`, less that on the same examples without the latest labels; None
            if there are none.
        added_information: Likewise, the fall in log loss.
        added_information_error: Its standard error over the examples.
        r2: For numbers, in place of the accuracies: the share of their variance that is explained.
        rmse: For numbers, the root of the mean squared error.
    """

    accuracy: float | None
    bayesian_mi: float
    added_accuracy: float | None = None
    added_information: float | None = None
    added_information_error: float | None = None
    r2: float | None = None
    rmse: float | None = None

    def in_unit(self, scale: float) -> Self:
        """The same with its information multiplied by `scale`."""
        names = ("bayesian_mi", "added_information", "added_information_error")
        values = {name: getattr(self, name) for name in names}
        return replace(self, **{name: each and scale * each for name, each in values.items()})


def leave_one_out(
    agent: Agent,
    examples: Examples,
    latest: Bools,
    rng: np.random.Generator,
    belief: Belief | None = None,
) -> LeaveOneOut | None:
    """The figures for `examples`, some of them the `latest`; None if none can be left out.

    The `belief` after all of them saves a fit.
    """
    if examples.are_numbers:
        return _of_numbers(regressing(agent).observe_numbers(examples, rng), examples.labels)
    now = _held_out(belief or agent.observe(examples, rng), examples, np.ones_like(latest))
    before = now
    if latest.any():
        before = _held_out(agent.observe(examples[~latest], rng), examples, ~latest)
    if not (known := ~np.isnan(now + before).any(axis=1)).any():
        return None
    labels = examples.labels[known]
    fit_now, right_now = judged(now[known], labels)
    fit_without_inputs, _ = judged(_held_out_marginal(examples)[known], labels)
    so_far = float(right_now.mean()), float((fit_now - fit_without_inputs).mean())
    if not latest.any():
        return LeaveOneOut(*so_far)
    fit_before, right_before = judged(before[known], labels)
    gain = fit_now - fit_before
    error = gain.std() / np.sqrt(max(len(gain) - 1, 1))
    return LeaveOneOut(
        *so_far, float((right_now - right_before).mean()), float(gain.mean()), float(error)
    )


def _of_numbers(belief: NumberBelief, labels: Floats) -> LeaveOneOut | None:
    if not isinstance(belief, CrossValidatedNumbers):
        return None
    rows, densities = belief.held_out()
    gain = densities.log_density(labels[rows]) - NumberMarginal.fit(labels).log_density(
        labels[rows]
    )
    errors = densities.values()[:, 0] - labels[rows]
    r2, rmse = pointwise_r2(errors, labels[rows]).mean(), np.sqrt(np.square(errors).mean())
    return LeaveOneOut(None, float(gain.mean()), r2=float(r2), rmse=float(rmse))


def _held_out(belief: Belief, examples: Examples, seen: Bools) -> Floats:
    """Log-probabilities for each example from the `seen` others; NaN where there are none."""
    log_predictive = np.full((len(examples), examples.n_classes), np.nan)
    if isinstance(belief, CrossValidated):
        rows, held_out = belief.held_out()
        log_predictive[np.flatnonzero(seen)[rows]] = held_out
    if not seen.all():
        log_predictive[~seen] = belief.log_predictive(examples.inputs[~seen])
    return log_predictive


def _held_out_marginal(examples: Examples) -> Floats:
    groups = examples.blocks
    counts = np.zeros((groups.max() + 1, examples.n_classes))
    np.add.at(counts, (groups, examples.labels), 1)
    return log_dirichlet_predictive(counts.sum(axis=0) - counts)[groups]
