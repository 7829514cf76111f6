"""What a study's curves measure on each test example, and the means with their intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.class_figures import MEANS_OF_CLASSES, ClassFigures, pointwise_means
from lindley.core.items import Sentences
from lindley.core.r2 import pointwise_r2
from lindley.probing import Estimate, Results, mean_on_new_data
from lindley.study.probe._fitting import Fits
from lindley.study.probe._plan import CurveName, ProbePlan, Role

Pair: TypeAlias = tuple[str, str]
"""A representation and an agent."""

Band: TypeAlias = list[Estimate]

HEADLINE = ("entropy", "conditional_entropy", "bayesian_mi", "accuracy")

_LOSSES = ("entropy", "conditional_entropy")
_SHARES = ("accuracy", "control_accuracy", "coverage", *MEANS_OF_CLASSES, "auroc")
_RECALL = "recall_at_1pct_fpr"
_POSSIBLE = {
    **dict.fromkeys(("r2", "control_r2"), (-np.inf, 1.0)),
    "squared_error": (0.0, np.inf),
    **dict.fromkeys(_SHARES, (0.0, 1.0)),
    "selectivity_accuracy": (-1.0, 1.0),
}


@dataclass(frozen=True, eq=False)
class Measures:
    """Pointwise results are `[repeat, step, test example]`.

    There is a step for each size, and then one for the random halves if the plan has any.

    Attributes:
        plan: The study.
        fits: Its curves.
        scale: The factor from nats to the user's unit.
    """

    plan: ProbePlan
    fits: Fits
    scale: float

    @cached_property
    def pairs(self) -> list[Pair]:
        """The curves that the study compares."""
        return list(product((each.name for each in self.plan.representations), self.plan.agents))

    @cached_property
    def test_groups(self) -> Ints:
        """`[test example]`, numbered from 0; without groups, each example is its own."""
        groups, test = self.plan.dataset.groups, self.plan.dataset.test
        return np.unique(test if groups is None else groups[test], return_inverse=True)[1]

    @property
    def are_numbers(self) -> bool:
        """Whether the labels are numbers, and not classes."""
        return self.plan.dataset.numbers is not None

    @property
    def score(self) -> str:
        """The name of the plain measure beside the bits: accuracy, or R² for numbers."""
        return "r2" if self.are_numbers else "accuracy"

    @property
    def uniform_loss(self) -> float:
        """The loss of giving every label the same probability; for numbers, a normal's."""
        if self.are_numbers:
            return self.scale * float(np.log(2 * np.pi) + 1) / 2
        return self.scale * float(np.log(len(self.plan.dataset.classes)))

    def loss(self, name: CurveName) -> Floats:
        """One curve's pointwise loss."""
        loss: Floats = self.scale * self._stacked(name, "loss")
        return loss

    def pointwise(self, pair: Pair) -> dict[str, Floats]:
        """Every measure that is a mean over the test examples, by its column in `curves.csv`."""

        def stacked(role: Role) -> tuple[Floats, Floats, Floats]:
            marginal = self.scale * self._stacked((*pair, role), "marginal_loss")
            return marginal, self.loss((*pair, role)), self._scores((*pair, role))

        marginal, loss, scores = stacked("task")
        measures = dict(
            zip(
                (*HEADLINE[:-1], self.score), (marginal, loss, marginal - loss, scores), strict=True
            )
        )
        if self.are_numbers:
            errors = self.plan.label_spread * self._stacked((*pair, "task"), "error")
            measures["squared_error"] = np.square(errors)
            measures["coverage"] = self._stacked((*pair, "task"), "correct").astype(np.float64)
        if self.plan.control:
            control_marginal, control_loss, control_scores = stacked("control")
            measures["control_bayesian_mi"] = control_marginal - control_loss
            measures[f"control_{self.score}"] = control_scores
            measures["selectivity"] = measures["bayesian_mi"] - measures["control_bayesian_mi"]
            measures[f"selectivity_{self.score}"] = scores - control_scores
        if self.plan.given is not None:
            given_loss = self.loss((self.plan.given.name, pair[1], "given"))
            measures["added_information"] = given_loss - self.loss((*pair, "joint"))
        return measures

    def of_classes(self, pair: Pair) -> dict[str, Floats]:
        """The measures that are no plain means, as values that have them for their means."""
        if self.are_numbers:
            return {}
        name: CurveName = (*pair, "task")
        dataset = self.plan.dataset
        labels, n_classes = dataset.labels[dataset.test], len(dataset.classes)
        means = np.array(
            [
                [pointwise_means(labels, guesses, n_classes) for guesses in repeat]
                for repeat in self._stacked(name, "guesses")
            ]
        )
        measures = dict(zip(MEANS_OF_CLASSES, np.moveaxis(means, 2, 0), strict=True))
        for each in ("auroc", _RECALL):
            if getattr(self.fits.curves[name][0], each) is not None:
                measures[each] = self._stacked(name, each)
        return measures

    def by_class(self, pair: Pair) -> list[list[ClassFigures]]:
        """For each size, the figures of each repeat."""
        dataset, guesses = self.plan.dataset, self._stacked((*pair, "task"), "guesses")
        labels, n_classes = dataset.labels[dataset.test], len(dataset.classes)
        return [
            [ClassFigures.of(labels, each, n_classes) for each in guesses[:, step]]
            for step in range(len(self.plan.sizes))
        ]

    def bands(self, measures: Mapping[str, Floats]) -> dict[str, Band]:
        """Each of `measures` at every size; for words, also on the seen and the unseen ones."""
        bands = {name: self.band(name, values) for name, values in measures.items()}
        if self._seen is not None:
            for name in ("bayesian_mi", self.score):
                bands[f"{name}_seen"] = self.band(name, measures[name], self._seen)
                bands[f"{name}_unseen"] = self.band(name, measures[name], ~self._seen)
        return bands

    def band(self, measure: str, values: Floats, among: Bools | None = None) -> Band:
        """The mean at each size of a measure's pointwise `values`, over those `among`."""
        plan, n_train = self.plan, len(self.plan.dataset.train)
        neutral = self.uniform_loss if measure in _LOSSES else 0.5 if measure in _SHARES else 0.0

        def results(step: int, share: float = 0.0) -> Results:
            return Results(values[:, step], None if among is None else among[:, step], share)

        def estimate(step: int, n: int) -> Estimate:
            if np.isnan(mean := float(values[:, step].mean())):  # One class cannot be ranked.
                return Estimate(None)
            if measure == _RECALL:
                return Estimate(mean)
            if plan.needs_halves(n):
                own, halves = results(step), results(-1, 0.5)
            else:
                own, halves = results(step, n / n_train if plan.has_random_repeats else 0), None
            return mean_on_new_data(own, self.test_groups, neutral=neutral, halves=halves)

        # A density's loss can be negative.
        least = 0.0 if measure in _LOSSES and not self.are_numbers else -np.inf
        limits = _POSSIBLE.get(measure, (least, np.inf))
        return [estimate(step, n).within(*limits) for step, n in enumerate(plan.sizes)]

    def _scores(self, name: CurveName) -> Floats:
        """Whether each prediction is right; for numbers, each example's part in R²."""
        if not self.are_numbers:
            return self._stacked(name, "correct").astype(np.float64)
        plan, is_control = self.plan, name[2] == "control"
        labels = [
            plan.labels(each, control=is_control)[plan.dataset.test] for each in range(plan.repeats)
        ]
        return pointwise_r2(self._stacked(name, "error"), np.stack(labels)[:, None])

    def _stacked(self, name: CurveName, field: str) -> NDArray[Any]:
        parts = [each[name] for each in (self.fits.curves, self.fits.halves) if name in each]
        return np.hstack([np.stack([getattr(curve, field) for curve in part]) for part in parts])

    @cached_property
    def _seen(self) -> Bools | None:
        """Whether the test word is among the training words of that step."""
        plan, dataset = self.plan, self.plan.dataset
        if not isinstance(dataset.items, Sentences):
            return None

        def seen(subset: Ints, sizes: Sequence[int]) -> Bools:
            first_seen = np.full(plan.types.max() + 1, np.inf)
            types, first = np.unique(plan.types[dataset.train[subset]], return_index=True)
            first_seen[types] = first
            return first_seen[plan.types[dataset.test]] < np.array(sizes)[:, None]

        repeats = range(plan.repeats)
        parts = [np.stack([seen(plan.subset(repeat), plan.sizes) for repeat in repeats])]
        if self.fits.halves:
            parts.append(np.stack([seen(half, [len(half)]) for half in map(plan.half, repeats)]))
        return np.hstack(parts)
