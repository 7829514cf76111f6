"""What a study's curves measure on each test example, and the means with their intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.class_figures import MEANS_OF_CLASSES, ClassFigures
from lindley.core.items import Sentences
from lindley.core.label_types import LabelType, type_of
from lindley.datasets import label_set
from lindley.encoders import Passages
from lindley.probing import (
    Estimate,
    Results,
    are_entity_tags,
    mean_on_new_data,
    pointwise_entity_f1,
)
from lindley.study.probe._fitting import Fits
from lindley.study.probe._plan import CurveName, ProbePlan, Role

Pair: TypeAlias = tuple[str, str]
"""A representation and an agent."""

Band: TypeAlias = list[Estimate]

HEADLINE = ("entropy", "conditional_entropy", "bayesian_mi", "accuracy")

_LOSSES = ("entropy", "conditional_entropy")
_SHARES = ("accuracy", "control_accuracy", "coverage", *MEANS_OF_CLASSES, "entity_f1", "auroc")
_BY_CLASS = (*MEANS_OF_CLASSES, "auroc")
# With five test examples of a class, intervals of a mean over classes covered as little as 81%.
_FEWEST_OF_A_CLASS = 10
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
    def label_type(self) -> LabelType:
        """That of the study's labels."""
        return type_of(self.plan.dataset)

    @property
    def uniform_loss(self) -> float:
        """The loss of a learner that knows nothing."""
        return self.scale * self.label_type.uniform_loss(len(label_set(self.plan.dataset)))

    def loss(self, name: CurveName) -> Floats:
        """One curve's pointwise loss."""
        loss: Floats = self.scale * self._stacked(name, "loss")
        return loss

    def pointwise(self, pair: Pair) -> dict[str, Floats]:
        """The measures that every type of label has, by their columns in `curves.csv`."""

        def stacked(role: Role) -> tuple[Floats, Floats, Floats]:
            marginal = self.scale * self._stacked((*pair, role), "marginal_loss")
            return marginal, self.loss((*pair, role)), self._quality((*pair, role))

        (marginal, loss, quality), name = stacked("task"), self.label_type.quality
        measures = dict(
            zip((*HEADLINE[:-1], name), (marginal, loss, marginal - loss, quality), strict=True)
        )
        if self.plan.control:
            control_marginal, control_loss, control_quality = stacked("control")
            measures["control_bayesian_mi"] = control_marginal - control_loss
            measures[f"control_{name}"] = control_quality
            measures["selectivity"] = measures["bayesian_mi"] - measures["control_bayesian_mi"]
            measures[f"selectivity_{name}"] = quality - control_quality
        if self.plan.given is not None:
            given_loss = self.loss((self.plan.given.name, pair[1], "given"))
            measures["added_information"] = given_loss - self.loss((*pair, "joint"))
        return measures

    def further(self, pair: Pair) -> dict[str, Floats]:
        """The measures that only this type of label has."""
        dataset, (labels, unit) = self.plan.dataset, self.plan.standardised
        kept, n_classes = partial(self._stacked, (*pair, "task")), len(label_set(dataset))
        measures = self.label_type.measures(kept, labels[dataset.test], n_classes, unit)
        if isinstance(dataset.items, Sentences) and are_entity_tags(label_set(dataset)):
            words = dataset.item_rows[dataset.test, 0]
            is_first = np.isin(words, Passages.of(dataset.items).starts)
            is_first |= np.diff(words, prepend=words[0]) != 1
            given = (kept("guesses"), labels[dataset.test], dataset.classes, is_first)
            measures["entity_f1"] = np.apply_along_axis(pointwise_entity_f1, 2, *given)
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
            for name in ("bayesian_mi", self.label_type.quality):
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
            if measure == _RECALL or (measure in _BY_CLASS and self._has_rare_class):
                return Estimate(mean)
            if plan.needs_halves(n):
                own, halves = results(step), results(-1, 0.5)
            else:
                own, halves = results(step, n / n_train if plan.has_random_repeats else 0), None
            return mean_on_new_data(own, self.test_groups, neutral=neutral, halves=halves)

        least = 0.0 if measure in _LOSSES and self.label_type.is_discrete else -np.inf
        limits = _POSSIBLE.get(measure, (least, np.inf))
        return [estimate(step, n).within(*limits) for step, n in enumerate(plan.sizes)]

    def _quality(self, name: CurveName) -> Floats:
        plan, is_control = self.plan, name[2] == "control"
        labels = [
            plan.labels(each, control=is_control)[plan.dataset.test] for each in range(plan.repeats)
        ]
        return self.label_type.pointwise_quality(partial(self._stacked, name), np.stack(labels))

    def _stacked(self, name: CurveName, field: str) -> Any:
        if getattr(self.fits.curves[name][0], field) is None:
            return None
        parts = [each[name] for each in (self.fits.curves, self.fits.halves) if name in each]
        return np.hstack([np.stack([getattr(curve, field) for curve in part]) for part in parts])

    @cached_property
    def _has_rare_class(self) -> bool:
        """Whether some class occurs in the test split, but in too few of its groups."""
        dataset = self.plan.dataset
        labels = np.unique(np.c_[dataset.labels[dataset.test], self.test_groups], axis=0)[:, 0]
        return bool(np.unique(labels, return_counts=True)[1].min() < _FEWEST_OF_A_CLASS)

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
