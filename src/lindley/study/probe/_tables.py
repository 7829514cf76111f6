"""From the curves of a probing study to the run that it saves: a part for each test set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from itertools import combinations, product

import numpy as np
import polars as pl

from lindley import probing
from lindley.core.arrays import Floats
from lindley.core.class_figures import ClassFigures
from lindley.datasets import SetName, describe_data, label_set
from lindley.execution import Runtime
from lindley.probing import Arrays, Estimate
from lindley.representations import WithPriors
from lindley.store import Run
from lindley.study.probe._ablation import ablation_table
from lindley.study.probe._measures import Band, Measures, Pair
from lindley.study.probe._plan import ProbePlan

_NAME = {"representation": str, "agent": str}
_OTHER = {"other_representation": str, "other_agent": str}
_INTERVAL = {"value": float, "low": float, "high": float}


def describe(plan: ProbePlan, test: SetName) -> Run:
    """A part before any fit, which is enough to tell whether a folder holds the same study."""
    data = describe_data(plan.on(test).dataset, plan.unit) | {
        "source": plan.trained_on.source,
        "test": test.name,
        "test_source": test.source,
        "held_out": plan.holds_out and test == plan.trained_on,
    }
    return Run("probe", plan.settings, data, plan.provenance, {}, [], {})


def with_results(part: Run, measures: Measures, runtime: Runtime) -> Run:
    """The part with its tables, its summary and its arrays."""
    plan, curves, bands = measures.plan, [], {}
    for pair in measures.pairs:  # Only one curve's pointwise results are in memory at a time.
        pointwise = measures.pointwise(pair)
        curves.append(_curve(plan, pair, pointwise))
        bands[pair] = measures.bands(pointwise)
    lengths = [
        (*pair, measure, *astuple(estimate))
        for pair in measures.pairs
        for measure, estimate in _lengths(measures, pair, bands[pair])
    ]
    tables = {
        "curves": pl.concat(curves),
        "representations": _representations(plan),
        "bands": _bands(plan, bands),
        "lengths": _table(lengths, **_NAME, measure=str, **_INTERVAL, bound=str),
        "by_label": _by_label(measures),
        **_comparisons(measures),
        **_priors(measures),
    }
    tables |= plan.procedure.more_tables(tables["bands"])
    if plan.ablate:
        tables["ablation"] = ablation_table(plan, runtime)
    at_largest = tables["bands"].filter(n=plan.sizes[-1], measure="bayesian_mi")
    summary = {
        "bayesian_mi": at_largest.drop("measure").to_dicts(),
        "leads": tables["leads"].to_dicts(),
        "lengths": tables["lengths"].to_dicts(),
    }
    return replace(part, summary=summary, tables=tables, arrays=_arrays(measures))


def _curve(plan: ProbePlan, pair: Pair, pointwise: Mapping[str, Floats]) -> pl.DataFrame:
    (test,), n_sizes = plan.test_sets, len(plan.sizes)
    columns = {
        "task": plan.dataset.task,
        **dict(zip(_NAME, pair, strict=True)),
        "n": np.repeat(plan.sizes, plan.repeats),
        "repeat": np.tile(np.arange(plan.repeats), n_sizes),
        **{name: each[:, :n_sizes].mean(axis=2).T.ravel() for name, each in pointwise.items()},
        "test": test.name,
    }
    squared = pl.selectors.by_name("squared_error", require_all=False)
    table = pl.DataFrame(columns, nan_to_null=True).with_columns(squared.sqrt())
    return table.rename({"squared_error": "rmse"}, strict=False)


def _representations(plan: ProbePlan) -> pl.DataFrame:
    first = plan.dataset.train[:1]
    rows = [
        (each.name, each.model, each.layer, each.vectors_in(each.inputs(first)).shape[1])
        for each in plan.representations
    ]
    return _table(rows, representation=str, model=str, layer=int, width=int)


def _bands(plan: ProbePlan, bands: Mapping[Pair, Mapping[str, Band]]) -> pl.DataFrame:
    rows = [
        (*pair, n, measure, each.value, each.low, each.high)
        for pair, own in bands.items()
        for measure, band in own.items()
        for n, each in zip(plan.sizes, band, strict=True)
    ]
    is_squared, ends = pl.col("measure") == "squared_error", pl.col(*_INTERVAL)
    return _table(rows, **_NAME, n=int, measure=str, **_INTERVAL).with_columns(
        pl.when(is_squared).then(ends.sqrt()).otherwise(ends),
        pl.col("measure").replace("squared_error", "rmse"),
    )


def _lengths(
    measures: Measures, pair: Pair, bands: Mapping[str, Band]
) -> Iterator[tuple[str, Estimate]]:
    sizes, losses = measures.plan.sizes, bands["conditional_entropy"]
    for name, field in (("mdl", "code_length"), ("marginal_mdl", "marginal_code_length")):
        if not np.isnan(codes := measures.code_lengths(pair, field)).any():
            yield name, probing.mean_of_repeats(codes)
    if (epsilon := measures.plan.good_loss) is not None:
        yield (
            "sdl",
            probing.surplus_description_length(sizes, losses, epsilon, measures.uniform_loss),
        )
        yield "sample_complexity", probing.sample_complexity(sizes, losses, epsilon)
    yield "turns_positive", probing.turns_positive(sizes, bands["bayesian_mi"])


def _by_label(measures: Measures) -> pl.DataFrame:
    names, rows = label_set(measures.plan.dataset), []
    for pair in measures.pairs:
        for name, (marginal, loss, *counts) in zip(names, measures.by_label(pair).T, strict=True):
            # A class that the test set lacks has no loss, but a tag's absence is predicted too.
            if (count := round(counts[0][0])) or loss.any():
                figures = ClassFigures(*counts)
                shares = figures.recall, figures.recall, figures.precision
                by_size = zip(
                    measures.plan.sizes, marginal, loss, marginal - loss, *shares, strict=True
                )
                rows += [(*pair, n, name, count, *values) for n, *values in by_size]
    columns = ("entropy", "conditional_entropy", "bayesian_mi", "accuracy", "recall", "precision")
    table = _table(rows, **_NAME, n=int, label=str, count=int, **dict.fromkeys(columns, float))
    return table.fill_nan(None)


def _comparisons(measures: Measures) -> dict[str, pl.DataFrame]:
    pairs, sizes = measures.pairs, measures.plan.sizes
    # All curves share the marginal, so a difference in information is one in loss, reversed.
    gains = [-measures.loss(pair) for pair in pairs]
    differences = {
        (a, b): measures.band("bayesian_mi", gains[a] - gains[b])
        for a, b in combinations(range(len(pairs)), 2)
    }
    means = np.stack([each.mean(axis=(0, 2)) for each in gains])
    by_size = [
        (*pairs[a], *pairs[b], n, each.value, each.low, each.high)
        for (a, b), band in differences.items()
        for n, each in zip(sizes, band, strict=True)
    ]
    crossings = [
        (*pairs[leader], *pairs[other], before, after)
        for leader, other, before, after in probing.crossings(sizes, differences)
    ]
    leads = [
        (first, last, *pairs[leader], clear)
        for first, last, leader, clear in probing.leads(sizes, means, differences)
    ]
    return {
        "differences": _table(by_size, **_NAME, **_OTHER, n=int, **_INTERVAL),
        "crossings": _table(crossings, **_NAME, **_OTHER, n_before=int, n_after=int),
        "leads": _table(leads, n_from=int, n_to=int, **_NAME, clear=bool),
    }


def _priors(measures: Measures) -> dict[str, pl.DataFrame]:
    """What each prior adds, and how many more labels would add as much."""
    plan, rows = measures.plan, []
    informed = [each for each in plan.representations if isinstance(each, WithPriors)]
    for each, agent in product(informed, plan.agents):
        alone, own = (-measures.loss((name, agent)) for name in (each.alone.name, each.name))
        gains = measures.band("bayesian_mi", own - alone)
        more = probing.labels_to_match(plan.sizes, alone.mean(axis=(0, 2)), own.mean(axis=(0, 2)))
        name = (each.alone.name, agent, *each.priors.described())
        rows += [
            (*name, n, gain.value, gain.low, gain.high, labels.value, labels.bound)
            for n, gain, labels in zip(plan.sizes, gains, more, strict=True)
        ]
    table = _table(rows, **_NAME, prior=str, n=int, **_INTERVAL, labels=float, bound=str)
    return {"priors": table} if rows else {}


def _arrays(measures: Measures) -> Arrays:
    """Losses summed over each test group, from which paired variances can be recomputed."""

    def by_group(losses: Floats) -> Floats:
        sums = np.apply_along_axis(lambda row: np.bincount(measures.groups, row), 2, losses)
        return sums.astype(np.float32)

    n_sizes, marginal = (
        len(measures.plan.sizes),
        measures.loss(measures.pairs[0], field="marginal_loss"),
    )
    losses = np.stack([by_group(measures.loss(pair)) for pair in measures.pairs])
    return {
        "group_sizes": np.bincount(measures.groups),
        "marginal_loss": by_group(marginal[:, :n_sizes]),
        "loss": losses[:, :, :n_sizes],
        "half_loss": losses[:, :, n_sizes:],
    }


def _table(rows: Sequence[Sequence[object]], **schema: type) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=schema, orient="row")
