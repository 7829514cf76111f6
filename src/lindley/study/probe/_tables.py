"""From the curves of a probing study to the tables that it saves, in the user's unit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley import probing
from lindley.core.arrays import Bools, Ints
from lindley.core.items import Sentences
from lindley.probing import Curve, Estimate
from lindley.study.probe._plan import CurveName, ProbePlan

_Pair: TypeAlias = tuple[str, str]
_Band: TypeAlias = list[Estimate]

_NAME = {"representation": pl.String, "agent": pl.String}
_OTHER = {"other_representation": pl.String, "other_agent": pl.String}
_INTERVAL = {"value": pl.Float64, "low": pl.Float64, "high": pl.Float64}
_HEADLINE = ("entropy", "conditional_entropy", "bayesian_mi", "accuracy")
_POSSIBLE = {
    **dict.fromkeys(("entropy", "conditional_entropy"), (0.0, np.inf)),
    **dict.fromkeys(
        ("accuracy", "accuracy_seen", "accuracy_unseen", "control_accuracy"), (0.0, 1.0)
    ),
    "selectivity_accuracy": (-1.0, 1.0),
}


@dataclass(frozen=True, eq=False)
class ProbeTables:
    """The statistics of a study.

    Attributes:
        plan: The study.
        curves: Each curve's repeats.
        scale: The factor from nats to the user's unit.
        epsilon: The loss that counts as good enough, in the user's unit.
    """

    plan: ProbePlan
    curves: Mapping[CurveName, Sequence[Curve]]
    scale: float
    epsilon: float

    def tables(self) -> dict[str, pl.DataFrame]:
        """Every table, by the name of its file."""
        return {
            "curves": self._curves_table(),
            "representations": self._representations_table(),
            "bands": self._bands_table(),
            "lengths": self._lengths_table(),
            "by_label": self._by_label_table(),
            **self._comparison_tables(),
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Losses summed over each test group, from which any paired interval can be recomputed."""

        def by_group(pair: _Pair, measure: str) -> NDArray[Any]:
            def summed(values: NDArray[Any]) -> NDArray[Any]:
                return np.bincount(self.test_groups, weights=values).astype(np.float32)

            return np.apply_along_axis(summed, 2, self._pointwise(pair)[measure])

        return {
            "group_sizes": np.bincount(self.test_groups),
            "marginal_loss": by_group(self._pairs[0], "entropy"),
            "loss": np.stack([by_group(pair, "conditional_entropy") for pair in self._pairs]),
        }

    @cached_property
    def test_groups(self) -> Ints:
        """`[test example]`, numbered from 0; without groups, each example is its own."""
        groups, test = self.plan.dataset.groups, self.plan.dataset.test
        return np.unique(test if groups is None else groups[test], return_inverse=True)[1]

    @cached_property
    def _pairs(self) -> list[_Pair]:
        return list(product((each.name for each in self.plan.representations), self.plan.agents))

    def _pointwise(self, pair: _Pair) -> dict[str, NDArray[Any]]:
        """Each measure as `[repeat, size, test example]`."""

        def stacked(name: CurveName) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
            repeats = self.curves[name]
            return (
                self.scale * np.stack([curve.marginal_loss for curve in repeats]),
                self.scale * np.stack([curve.loss for curve in repeats]),
                np.stack([curve.correct for curve in repeats]).astype(np.float64),
            )

        marginal, loss, correct = stacked((*pair, "task"))
        measures = dict(zip(_HEADLINE, (marginal, loss, marginal - loss, correct), strict=True))
        if self.plan.control:
            control_marginal, control_loss, control_correct = stacked((*pair, "control"))
            measures["control_bayesian_mi"] = control_marginal - control_loss
            measures["control_accuracy"] = control_correct
            measures["selectivity"] = measures["bayesian_mi"] - measures["control_bayesian_mi"]
            measures["selectivity_accuracy"] = correct - control_correct
        if self.plan.given is not None:
            given_loss = stacked((self.plan.given.name, pair[1], "given"))[1]
            measures["added_information"] = given_loss - stacked((*pair, "joint"))[1]
        return measures

    @cached_property
    def _seen(self) -> Bools | None:
        """`[repeat, size, test example]`, whether the word is among the first n training words."""
        plan, dataset = self.plan, self.plan.dataset
        if not isinstance(dataset.items, Sentences):
            return None
        first_seen = np.full((plan.repeats, plan.types.max() + 1), np.inf)
        for repeat in range(plan.repeats):
            types, first = np.unique(
                plan.types[dataset.train[plan.subset(repeat)]], return_index=True
            )
            first_seen[repeat, types] = first
        seen: Bools = first_seen[:, None, plan.types[dataset.test]] < np.array(plan.sizes)[:, None]
        return seen

    def _band(self, values: NDArray[Any], among: Bools | None = None) -> _Band:
        return [
            probing.mean_on_test(
                values[:, step], self.test_groups, None if among is None else among[:, step]
            )
            for step in range(len(self.plan.sizes))
        ]

    @cached_property
    def _bands(self) -> dict[_Pair, dict[str, _Band]]:
        bands = {}
        for pair in self._pairs:
            measures = self._pointwise(pair)
            bands[pair] = {name: self._band(values) for name, values in measures.items()}
            if self._seen is not None:
                for name in ("bayesian_mi", "accuracy"):
                    bands[pair][f"{name}_seen"] = self._band(measures[name], self._seen)
                    bands[pair][f"{name}_unseen"] = self._band(measures[name], ~self._seen)
            for name, limits in _POSSIBLE.items():
                if name in bands[pair]:
                    bands[pair][name] = [each.within(*limits) for each in bands[pair][name]]
        return bands

    def _curves_table(self) -> pl.DataFrame:
        plan, parts = self.plan, []
        for pair in self._pairs:
            columns = {
                "task": plan.dataset.task,
                **dict(zip(_NAME, pair, strict=True)),
                "n": np.repeat(plan.sizes, plan.repeats),
                "repeat": np.tile(np.arange(plan.repeats), len(plan.sizes)),
            }
            means = {
                name: each.mean(axis=2).T.ravel() for name, each in self._pointwise(pair).items()
            }
            parts.append(pl.DataFrame(columns | means))
        return pl.concat(parts)

    def _representations_table(self) -> pl.DataFrame:
        first = self.plan.dataset.train[:1]
        rows = [
            (each.name, each.model, each.layer, each.inputs(first).shape[1])
            for each in self.plan.representations
        ]
        schema = {"representation": pl.String, "model": pl.String}
        return _table(rows, schema | {"layer": pl.Int64, "width": pl.Int64})

    def _bands_table(self) -> pl.DataFrame:
        rows = [
            (*pair, n, measure, each.value, each.low, each.high)
            for pair, bands in self._bands.items()
            for measure, band in bands.items()
            for n, each in zip(self.plan.sizes, band, strict=True)
        ]
        return _table(rows, _NAME | {"n": pl.Int64, "measure": pl.String} | _INTERVAL)

    def _lengths_table(self) -> pl.DataFrame:
        rows = [
            (*pair, measure, *astuple(estimate))
            for pair in self._pairs
            for measure, estimate in self._lengths(pair)
        ]
        return _table(rows, _NAME | {"measure": pl.String} | _INTERVAL | {"bound": pl.String})

    def _lengths(self, pair: _Pair) -> Iterator[tuple[str, Estimate]]:
        repeats, sizes = self.curves[*pair, "task"], self.plan.sizes
        codes = np.array(
            [(each.code_length[-1], each.marginal_code_length[-1]) for each in repeats]
        )
        if not np.isnan(codes).any():
            yield "mdl", probing.mean_of_repeats(self.scale * codes[:, 0])
            yield "marginal_mdl", probing.mean_of_repeats(self.scale * codes[:, 1])
        losses = self._bands[pair]["conditional_entropy"]
        uniform = self.scale * np.log(len(self.plan.dataset.classes))
        yield "sdl", probing.surplus_description_length(sizes, losses, self.epsilon, uniform)
        yield "sample_complexity", probing.sample_complexity(sizes, losses, self.epsilon)
        yield "turns_positive", probing.turns_positive(sizes, self._bands[pair]["bayesian_mi"])

    def _by_label_table(self) -> pl.DataFrame:
        dataset, rows = self.plan.dataset, []
        labels = dataset.labels[dataset.test]
        for pair in self._pairs:
            measures = self._pointwise(pair)
            means = np.stack([measures[name].mean(axis=0) for name in _HEADLINE], axis=1)
            for label, count in zip(*np.unique(labels, return_counts=True), strict=True):
                by_size = means[:, :, labels == label].mean(axis=2).tolist()
                rows += [
                    (*pair, n, dataset.classes[label], int(count), *values)
                    for n, values in zip(self.plan.sizes, by_size, strict=True)
                ]
        keys = {"n": pl.Int64, "label": pl.String, "count": pl.Int64}
        return _table(rows, _NAME | keys | dict.fromkeys(_HEADLINE, pl.Float64))

    def _comparison_tables(self) -> dict[str, pl.DataFrame]:
        pairs, sizes = self._pairs, self.plan.sizes
        # All curves share the marginal, so a difference in information is one in loss, reversed.
        gains = [
            -self.scale * np.stack([curve.loss for curve in self.curves[*pair, "task"]])
            for pair in pairs
        ]
        differences = {
            (a, b): self._band(gains[a] - gains[b]) for a, b in combinations(range(len(pairs)), 2)
        }
        means = np.stack([each.mean(axis=(0, 2)) for each in gains])
        by_size = [
            (*pairs[a], *pairs[b], n, each.value, each.low, each.high)
            for (a, b), band in differences.items()
            for n, each in zip(sizes, band, strict=True)
        ]
        crossings = [
            (*pairs[each.leader], *pairs[each.other], each.n_before, each.n_after)
            for each in probing.crossings(sizes, differences)
        ]
        leads = [
            (each.n_from, each.n_to, *pairs[each.leader], each.clear)
            for each in probing.leads(sizes, means, differences)
        ]
        span, gap = (
            {"n_from": pl.Int64, "n_to": pl.Int64},
            {"n_before": pl.Int64, "n_after": pl.Int64},
        )
        return {
            "differences": _table(by_size, _NAME | _OTHER | {"n": pl.Int64} | _INTERVAL),
            "crossings": _table(crossings, _NAME | _OTHER | gap),
            "leads": _table(leads, span | _NAME | {"clear": pl.Boolean}),
        }


def _table(rows: Sequence[Sequence[object]], schema: Mapping[str, Any]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=schema, orient="row")
