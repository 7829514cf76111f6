"""What a study's curves measure on each test example, and the means with their intervals."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from lindley import probing
from lindley.core.arrays import Bools, Floats, Ints, sums_by
from lindley.core.class_figures import MEANS_OF_CLASSES
from lindley.core.items import Sentences
from lindley.core.label_types import type_of
from lindley.core.units import per_nat
from lindley.datasets import SetName, label_set
from lindley.encoders import Passages
from lindley.probing import Estimate, Results
from lindley.study.probe._fitting import Fits
from lindley.study.probe._plan import CurveName, ProbePlan, Role

Pair: TypeAlias = tuple[str, str]
"""A representation and an agent."""

Band: TypeAlias = list[Estimate]

_MEANS_OVER_LABELS = (*MEANS_OF_CLASSES, "auroc")
_SHARES = ("accuracy", "micro_f1", "entity_f1", "coverage", *_MEANS_OVER_LABELS)


class Measures:
    """The results of a plan on one of its test sets, in the user's unit.

    Pointwise results are `[repeat, step, test example]`. There is a step for each size, and then
    one for the random halves if the plan has any.

    Attributes:
        plan: The plan with only that test set.
        pairs: The curves that the study compares.
        groups: `[test example]`, numbered from 0; without groups, each example is its own.
        uniform_loss: The loss of a learner that knows nothing.
    """

    def __init__(self, plan: ProbePlan, fits: Fits, test: SetName) -> None:
        self.plan, self._fits, self._scale = plan.on(test), fits, per_nat(plan.unit)
        self._test_rows, self._test_place = plan.test_sets[test], list(plan.test_sets).index(test)
        self.pairs = list(product((each.name for each in plan.representations), plan.agents))
        dataset = self.plan.dataset
        groups = dataset.test if dataset.groups is None else dataset.groups[dataset.test]
        self.groups: Ints = np.unique(groups, return_inverse=True)[1]
        self._label_type, self._classes = type_of(dataset), label_set(dataset)
        self._labels = self.plan.standardised[0][dataset.test]
        self.uniform_loss = self._scale * self._label_type.uniform_loss(len(self._classes))

    def loss(self, pair: Pair, role: Role = "task", field: str = "loss") -> Floats:
        """One curve's pointwise `loss` or `marginal_loss`."""
        return np.asarray(self._scale * self._kept((*pair, role), field))

    def code_lengths(self, pair: Pair, field: str) -> Floats:
        """`[repeat]`, the `code_length` or `marginal_code_length` of all the training labels."""
        return np.array([self._scale * own[field][-1] for own, *_ in self._fits[*pair, "task"]])

    def by_label(self, pair: Pair) -> Floats:
        """`[size, figure, label]`, as in `curve_on_test_sets`, averaged over the repeats."""
        found = self._kept((*pair, "task"), "by_label").mean(axis=0)[: len(self.plan.sizes)]
        found[:, :2] *= self._scale
        return np.asarray(found)

    def pointwise(self, pair: Pair) -> dict[str, Floats]:
        """Every measure, by its column in `curves.csv`."""
        plan, quality = self.plan, self._label_type.quality
        marginal, loss = self.loss(pair, field="marginal_loss"), self.loss(pair)
        measures = {
            "entropy": marginal,
            "conditional_entropy": loss,
            "bayesian_mi": marginal - loss,
            quality: self._quality(pair, "task"),
        }
        if plan.control:
            information = self.loss(pair, "control", "marginal_loss") - self.loss(pair, "control")
            measures["control_bayesian_mi"] = information
            measures[f"control_{quality}"] = self._quality(pair, "control")
            measures["selectivity"] = measures["bayesian_mi"] - information
            measures[f"selectivity_{quality}"] = measures[quality] - measures[f"control_{quality}"]
        if plan.given is not None:
            given_loss = self.loss((plan.given.name, pair[1]), "given")
            measures["added_information"] = given_loss - self.loss(pair, "joint")
        kept, unit = partial(self._kept, (*pair, "task")), plan.standardised[1]
        measures |= self._label_type.measures(kept, self._labels, len(self._classes), unit)
        items, guesses = plan.dataset.items, kept("guesses")
        is_tagging = isinstance(items, Sentences) and guesses is not None
        if is_tagging and probing.are_entity_tags(self._classes):
            words = plan.dataset.item_rows[plan.dataset.test, 0]
            is_first = np.isin(words, Passages.of(items).starts)
            is_first |= np.diff(words, prepend=words[0]) != 1
            given = (guesses, self._labels, self._classes, is_first)
            measures["entity_f1"] = np.apply_along_axis(probing.pointwise_entity_f1, 2, *given)
        return measures

    def bands(self, measures: Mapping[str, Floats]) -> dict[str, Band]:
        """Each of `measures` at every size; for words, also on the seen and the unseen ones."""
        bands = {name: self.band(name, values) for name, values in measures.items()}
        if self._label_type.is_discrete:  # No input saves more bits than the labels cost.
            ceilings = (np.inf if each.high is None else each.high for each in bands["entropy"])
            bands["bayesian_mi"] = [
                each.within(-np.inf, most)
                for each, most in zip(bands["bayesian_mi"], ceilings, strict=True)
            ]
        if isinstance(self.plan.dataset.items, Sentences):
            for name in ("bayesian_mi", self._label_type.quality):
                bands[f"{name}_seen"] = self.band(name, measures[name], self._is_seen)
                bands[f"{name}_unseen"] = self.band(name, measures[name], ~self._is_seen)
        return bands

    def band(self, measure: str, values: Floats, among: Bools | None = None) -> Band:
        """The mean at each size of a measure's pointwise `values`, over those `among`."""
        plan, (least, neutral, most) = self.plan, self._scale_of(measure)

        def results(step: int, share: float = 0.0) -> Results:
            return Results(values[:, step], None if among is None else among[:, step], share)

        def estimate(step: int, n: int) -> Estimate:
            if np.isnan(mean := float(values[:, step].mean())):  # One class cannot be ranked.
                return Estimate(None)
            if measure == "recall_at_1pct_fpr":  # Its threshold is set on the test data.
                return Estimate(mean)
            halves = results(-1, 0.5) if plan.needs_halves(n) else None
            share = n / len(plan.dataset.train) if plan.has_random_repeats and not halves else 0
            own = results(step, share)
            found = probing.mean_on_new_data(own, self.groups, neutral=neutral, halves=halves)
            if measure in _MEANS_OVER_LABELS:
                return probing.allowing_for_rare_labels(found, self._label_counts)
            return found

        return [estimate(step, n).within(least, most) for step, n in enumerate(plan.sizes)]

    def _scale_of(self, measure: str) -> tuple[float, float, float]:
        """The least that a measure can be, a value that is neither good nor bad, and the most."""
        measure = measure.removeprefix("control_")
        if measure.endswith("entropy"):
            return 0 if self._label_type.is_discrete else -np.inf, self.uniform_loss, np.inf
        if measure in _SHARES:
            return 0, 0.5, 1
        if measure.removeprefix("selectivity_") in _SHARES:
            return -1, 0, 1
        return 0 if measure == "squared_error" else -np.inf, 0, 1 if measure == "r2" else np.inf

    def _quality(self, pair: Pair, role: Role) -> Floats:
        plan, kept = self.plan, partial(self._kept, (*pair, role))
        labels = (plan.labels(each, control=role == "control") for each in range(plan.repeats))
        tested = np.stack([each[plan.dataset.test] for each in labels])
        return self._label_type.pointwise_quality(kept, tested)

    def _kept(self, name: CurveName, field: str) -> Any:
        """A curve's array on this test set, as `[repeat, step, ...]`; None if it has none."""
        if field not in self._fits[name][0][0]:
            return None
        own = self._test_place if field == "by_label" else self._test_rows
        return np.stack(
            [
                np.concatenate([part[field][:, own] for part in repeat if field in part])
                for repeat in self._fits[name]
            ]
        )

    @cached_property
    def _label_counts(self) -> Ints:
        """For each class or tag, the test groups that hold it."""
        targets = self._label_type.targets(self._labels, len(self._classes))
        return np.asarray(np.count_nonzero(sums_by(self.groups, targets), axis=0))

    @cached_property
    def _is_seen(self) -> Bools:
        """Whether the test word is among the training words of that step."""
        plan, dataset = self.plan, self.plan.dataset

        def is_seen(subset: Ints, sizes: Sequence[int]) -> Bools:
            first_seen = np.full(plan.types.max() + 1, np.inf)
            types, first = np.unique(plan.types[dataset.train[subset]], return_index=True)
            first_seen[types] = first
            return first_seen[plan.types[dataset.test]] < np.array(sizes)[:, None]

        repeats = range(plan.repeats)
        parts = [np.stack([is_seen(plan.subset(repeat), plan.sizes) for repeat in repeats])]
        if plan.needs_halves(plan.sizes[-1]):
            parts.append(np.stack([is_seen(half, [len(half)]) for half in map(plan.half, repeats)]))
        return np.hstack(parts)
