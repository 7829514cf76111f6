"""From the curves of a probing study to the tables that it saves, in the user's unit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley import probing
from lindley.core.class_figures import ClassFigures
from lindley.datasets import label_set
from lindley.probing import Estimate
from lindley.representations import WithPriors
from lindley.study.probe._fitting import Fits
from lindley.study.probe._measures import HEADLINE, Band, Measures, Pair
from lindley.study.probe._plan import ProbePlan

_NAME = {"representation": pl.String, "agent": pl.String}
_OTHER = {"other_representation": pl.String, "other_agent": pl.String}
_INTERVAL = {"value": pl.Float64, "low": pl.Float64, "high": pl.Float64}


@dataclass(frozen=True, eq=False)
class ProbeTables:
    """The statistics of a study.

    Attributes:
        plan: The study.
        fits: Its curves.
        scale: The factor from nats to the user's unit.
        epsilon: The loss that counts as good enough, in the user's unit; None if none does.
    """

    plan: ProbePlan
    fits: Fits
    scale: float
    epsilon: float | None

    def tables(self) -> dict[str, pl.DataFrame]:
        """Every table, by the name of its file."""
        return {
            "curves": pl.concat(rows for rows, _ in self._means.values()),
            "representations": self._representations_table(),
            "bands": self._bands_table(),
            "lengths": self._lengths_table(),
            "by_label": self._by_label_table(),
            **self._comparison_tables(),
            **self._priors_table(),
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Losses summed over each test group, from which paired variances can be recomputed."""
        groups, n_sizes = self._measures.test_groups, len(self.plan.sizes)

        def by_group(values: NDArray[Any]) -> NDArray[Any]:
            def summed(row: NDArray[Any]) -> NDArray[Any]:
                return np.bincount(groups, weights=row).astype(np.float32)

            return np.apply_along_axis(summed, 2, values)

        losses = np.stack([by_group(self._measures.loss((*pair, "task"))) for pair in self._pairs])
        return {
            "group_sizes": np.bincount(groups),
            "marginal_loss": by_group(self._at_sizes(self._pairs[0])["entropy"]),
            "loss": losses[:, :, :n_sizes],
            "half_loss": losses[:, :, n_sizes:],
        }

    @cached_property
    def _measures(self) -> Measures:
        return Measures(self.plan, self.fits, self.scale)

    @property
    def _pairs(self) -> list[Pair]:
        return self._measures.pairs

    @cached_property
    def _means(self) -> dict[Pair, tuple[pl.DataFrame, dict[str, Band]]]:
        """Each curve's rows of `curves.csv`, and its bands."""
        found = {}
        for pair in self._pairs:
            measures = self._measures.pointwise(pair) | self._measures.further(pair)
            found[pair] = self._curve_rows(pair, measures), self._measures.bands(measures)
        return found

    @property
    def _bands(self) -> dict[Pair, dict[str, Band]]:
        return {pair: bands for pair, (_, bands) in self._means.items()}

    def _at_sizes(self, pair: Pair) -> dict[str, NDArray[Any]]:
        """Each measure as `[repeat, size, test example]`."""
        measures = self._measures.pointwise(pair)
        return {name: each[:, : len(self.plan.sizes)] for name, each in measures.items()}

    def _curve_rows(self, pair: Pair, measures: Mapping[str, NDArray[Any]]) -> pl.DataFrame:
        plan, (test,) = self.plan, self.plan.test_sets
        columns = {
            "task": plan.dataset.task,
            **dict(zip(_NAME, pair, strict=True)),
            "n": np.repeat(plan.sizes, plan.repeats),
            "repeat": np.tile(np.arange(plan.repeats), len(plan.sizes)),
            **{
                name: each[:, : len(plan.sizes)].mean(axis=2).T.ravel()
                for name, each in measures.items()
            },
            "test": test.name,
        }
        return _with_rmse(pl.DataFrame(columns, nan_to_null=True))

    def _representations_table(self) -> pl.DataFrame:
        first = self.plan.dataset.train[:1]
        rows = [
            (each.name, each.model, each.layer, each.vectors_in(each.inputs(first)).shape[1])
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
        table = _table(rows, _NAME | {"n": pl.Int64, "measure": pl.String} | _INTERVAL)
        is_squared, ends = pl.col("measure") == "squared_error", pl.col(*_INTERVAL)
        return table.with_columns(
            pl.when(is_squared).then(ends.sqrt()).otherwise(ends),
            pl.col("measure").replace("squared_error", "rmse"),
        )

    def _lengths_table(self) -> pl.DataFrame:
        rows = [
            (*pair, measure, *astuple(estimate))
            for pair in self._pairs
            for measure, estimate in self._lengths(pair)
        ]
        return _table(rows, _NAME | {"measure": pl.String} | _INTERVAL | {"bound": pl.String})

    def _lengths(self, pair: Pair) -> Iterator[tuple[str, Estimate]]:
        repeats, sizes = self.fits.curves[*pair, "task"], self.plan.sizes
        codes = np.array(
            [(each.code_length[-1], each.marginal_code_length[-1]) for each in repeats]
        )
        if not np.isnan(codes).any():
            yield "mdl", probing.mean_of_repeats(self.scale * codes[:, 0])
            yield "marginal_mdl", probing.mean_of_repeats(self.scale * codes[:, 1])
        if self.epsilon is not None:
            losses, uniform = self._bands[pair]["conditional_entropy"], self._measures.uniform_loss
            yield "sdl", probing.surplus_description_length(sizes, losses, self.epsilon, uniform)
            yield "sample_complexity", probing.sample_complexity(sizes, losses, self.epsilon)
        yield "turns_positive", probing.turns_positive(sizes, self._bands[pair]["bayesian_mi"])

    def _by_label_table(self) -> pl.DataFrame:
        dataset, rows = self.plan.dataset, []
        labels = dataset.labels[dataset.test]
        for pair in self._pairs if label_set(dataset) else []:
            measures = self._at_sizes(pair)
            means = np.stack([measures[name].mean(axis=0) for name in HEADLINE], axis=1)
            pooled = map(ClassFigures.pooled, self._measures.by_class(pair))
            shares = np.array([(each.recall, each.precision) for each in pooled])
            for label, count in zip(*np.unique(labels, return_counts=True), strict=True):
                own = means[:, :, labels == label].mean(axis=2)
                by_size = np.hstack([own, shares[:, :, label]]).tolist()
                rows += [
                    (*pair, n, dataset.classes[label], int(count), *values)
                    for n, values in zip(self.plan.sizes, by_size, strict=True)
                ]
        keys = {"n": pl.Int64, "label": pl.String, "count": pl.Int64}
        figures = dict.fromkeys((*HEADLINE, "recall", "precision"), pl.Float64)
        return _table(rows, _NAME | keys | figures).with_columns(pl.col("precision").fill_nan(None))

    def _comparison_tables(self) -> dict[str, pl.DataFrame]:
        pairs, sizes = self._pairs, self.plan.sizes
        # All curves share the marginal, so a difference in information is one in loss, reversed.
        gains = [-self._measures.loss((*pair, "task")) for pair in pairs]
        differences = {
            (a, b): self._measures.band("bayesian_mi", gains[a] - gains[b])
            for a, b in combinations(range(len(pairs)), 2)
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

    def _priors_table(self) -> dict[str, pl.DataFrame]:
        """What each prior adds, and how many more labels would add as much."""
        sizes, rows = self.plan.sizes, []
        informed = [each for each in self.plan.representations if isinstance(each, WithPriors)]
        for each, agent in product(informed, self.plan.agents):
            alone, own = (
                -self._measures.loss((name, agent, "task")) for name in (each.alone.name, each.name)
            )
            band = self._measures.band("bayesian_mi", own - alone)
            more = probing.labels_to_match(sizes, alone.mean(axis=(0, 2)), own.mean(axis=(0, 2)))
            rows += [
                (
                    each.alone.name,
                    agent,
                    *each.priors.described(),
                    n,
                    *astuple(gain)[:3],
                    labels.value,
                    labels.bound,
                )
                for n, gain, labels in zip(sizes, band, more, strict=True)
            ]
        keys, worth = (
            {"prior": pl.String, "n": pl.Int64},
            {"labels": pl.Float64, "bound": pl.String},
        )
        return {"priors": _table(rows, _NAME | keys | _INTERVAL | worth)} if rows else {}


def _with_rmse(curves: pl.DataFrame) -> pl.DataFrame:
    squared = pl.selectors.by_name("squared_error", require_all=False)
    return curves.with_columns(squared.sqrt()).rename({"squared_error": "rmse"}, strict=False)


def _table(rows: Sequence[Sequence[object]], schema: Mapping[str, Any]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=schema, orient="row")
