"""`lindley.forecast`: how accuracy will grow with more labels, and how many a target needs."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import polars as pl

from lindley import estimation
from lindley.agents import GP, Linear
from lindley.core.entropy import entropy
from lindley.core.errors import InputError, collect_notices, notify
from lindley.core.files import StrPath
from lindley.core.options import documents_options
from lindley.core.protocols import Agent
from lindley.core.seeds import stream
from lindley.core.units import Unit, per_nat
from lindley.datasets import DataOptions, Source
from lindley.estimation import FEWEST_TO_FORECAST, Basis, Forecast
from lindley.execution import Runtime, Scheduler, describe_provenance
from lindley.labelling import ClassNames, PriorSpecs, Workspace, undiscovered
from lindley.models import why_not
from lindley.reporting import Result
from lindley.representations import RepresentationSpecs, represent_all, require_room
from lindley.selection import method_named
from lindley.store import Run, claim_folder
from lindley.study.simulate import checked_targets

_GROWTHS = (1.5, 2, 3, 4, 6, 8, 10)


@documents_options
def forecast(
    data: Source,
    *,
    labels: Any = None,
    classes: ClassNames = None,
    names: bool = True,
    prior: PriorSpecs = None,
    target: float | Sequence[float] | None = None,
    sizes: Iterable[int] | None = None,
    method: str | None = None,
    rep: RepresentationSpecs = None,
    agent: str | Agent = "gp",
    seed: int = 0,
    unit: Unit = "bits",
    device: str | None = None,
    jobs: int = 1,
    scheduler: Scheduler | None = None,
    out: StrPath | None = None,
    force: bool = False,
    progress: bool = True,
    **data_options: Unpack[DataOptions],
) -> Result:
    """The learning curve so far and its continuation, from the labels in hand and no test set.

    Args:
        data: Whatever `lindley.load` takes. Its training rows are the pool, labelled or not.
        sizes: The numbers of labels to forecast for, up to ten times those in hand, and while
            rows are left to label.
        method: How the labels to come will be chosen: `uniform` or `variance`. By default, like
            those in hand.
        rep: One representation, or a list or a mapping of several to compare.
        agent: The learner: `gp` or `linear`, by name or with settings of your own.
        out: A folder for the results and the report.
    """
    scale, targets = per_nat(unit), checked_targets(target)
    with collect_notices() as notices, Runtime(device, jobs, scheduler, progress) as runtime:
        workspace = Workspace.open(
            data,
            labels,
            data_options,
            classes=classes,
            names=names,
            prior=prior,
            rep=None,
            agent=agent,
            seed=seed,
            runtime=runtime,
        )
        _require_forecastable(workspace, method)
        n_labels, dataset = len(workspace.labels.labelled), workspace.dataset
        agent_name, learner = workspace.learner.agent_name, workspace.learner.settings
        reach = estimation.reach(n_labels, len(dataset.train))
        sizes = _checked_sizes(sizes, n_labels, reach)
        representations = represent_all(
            dataset, rep, fit_on=dataset.train, seed=seed, runtime=runtime
        )
        # Where annotators disagree, the first representation judges their votes.
        workspace = workspace.with_representation(representations[0]).with_votes_combined()
        dataset = workspace.dataset
        settings = {
            "representations": [each.name for each in representations],
            "agent": agent_name,
            "method": method,
            "sizes": sizes,
            "targets": targets,
            "seed": int(seed),
            "unit": unit,
        }
        provenance = describe_provenance(
            {each.name: each.provenance for each in representations}, {agent_name: learner}
        )
        for each in representations:
            require_room(dataset, [each], learner, [n_labels])
        if out is not None:
            inputs = workspace.files
            claim_folder(
                out, "forecast", settings, dataset.digest, provenance, inputs=inputs, force=force
            )

        forecasts: dict[str, Forecast] = {}
        suspect_shares = []
        with runtime.bar("Forecasting", len(representations)) as advance:
            for each in representations:
                fitted = workspace.with_representation(each)
                figures, pool = fitted.calibrated[1], fitted.pool_predictions.pool
                # Few labels only widen the band. Any other fault leaves nothing to start from.
                basis = Basis(figures["accuracy_basis"])
                if not basis.can_tell and basis is not Basis.EARLY:
                    raise InputError(f"There is no forecast without an estimate. {why_not(basis)}")
                if not forecasts:
                    picked, is_opinion = pool.is_mostly_picked, not pool.random_share
                    will_pick = picked if method is None else method != "uniform"
                suspect_shares.append(figures["suspect_share"] or 0.0)
                forecasts[each.name] = estimation.forecast(
                    fitted.agent,
                    fitted.pool_predictions,
                    will_pick=will_pick,
                    rng=stream(seed, "forecast", each.name),
                    sizes=sizes,
                    on_order=advance,
                )

    tables = _tables(forecasts, [n_labels, *(n for n in sizes if n > n_labels)], targets, scale)
    shares = np.mean([each.shares for each in forecasts.values()], axis=0)
    summary = {
        "n_labels": n_labels,
        "picked": picked,
        "will_pick": will_pick,
        "reach": reach,
        "ends_with_pool": all(each.ends_with_pool for each in forecasts.values()),
        "n_left": pool.n_unlabelled,
        "is_opinion": is_opinion,
        "suspect_share": max(suspect_shares),
        "majority_accuracy": float(shares.max()),
        "targets": tables["targets"].to_dicts(),
    }
    described = {
        "name": dataset.name,
        "task": dataset.task,
        "classes": list(dataset.classes),
        "n_train": len(dataset.train),
        "label_entropy": scale * float(entropy(shares)),
        "digest": dataset.digest,
    }
    result = Result(Run("forecast", settings, described, provenance, summary, notices, tables))
    if out is not None:
        result.save(out, force=force)
    return result


def _require_forecastable(workspace: Workspace, method: str | None) -> None:
    labels, learner = workspace.labels, workspace.learner
    workspace.label_type.require_classes("A forecast of accuracy")
    if not isinstance(learner.settings, GP | Linear):
        raise InputError(
            "A forecast rests on calibrated predictions of left-out labels, which "
            f"{learner.agent_name} does not give. Use gp or linear; with test data, probe measures "
            "the curve of any agent."
        )
    if method is not None and method_named(method).reads_labels:
        raise InputError(
            f"{method} reads the label of each example that it considers, so it cannot choose the "
            "labels to come. Give --method variance or uniform."
        )
    if len(labels.labelled) < FEWEST_TO_FORECAST or labels.n_distinct < 2:
        raise InputError(
            f"{labels.dataset.name} has {len(labels.labelled):,} training label(s) of "
            f"{labels.n_distinct} class(es), and a forecast needs {FEWEST_TO_FORECAST} labels and "
            "two classes. Name a table's labels with --label, or give them with --labels."
        )
    if method not in (None, "uniform", "variance"):
        notify(f"The forecast takes the picks of {method} to be as good as those of variance.")
    if doubt := undiscovered(labels.counts):
        notify(f"{doubt} The forecast is rough until they are found.")


def _checked_sizes(asked: Iterable[int] | None, n_labels: int, reach: int) -> list[int]:
    """The sizes in rising order, cut to the `reach`; with defaults if none is above `n_labels`."""
    sizes = list(asked) if isinstance(asked, Iterable) else [] if asked is None else [asked]
    if not all(isinstance(size, Integral) and int(size) >= 2 for size in sizes):
        raise InputError(f"The sizes are {asked!r}; give whole numbers from 2 up.")
    if far := [size for size in sizes if size > reach]:
        notify(
            f"A forecast goes up to ten times the {n_labels:,} labels in hand, while rows are left "
            f"to label, so it ends at {reach:,} and not at {max(far):,}."
        )
    if max(sizes, default=0) <= n_labels:
        sizes += [round(growth * n_labels) for growth in _GROWTHS]
    return sorted({min(int(size), reach) for size in sizes})


def _tables(
    forecasts: Mapping[str, Forecast], sizes: Sequence[int], targets: Sequence[float], scale: float
) -> dict[str, pl.DataFrame]:
    """Those of the run. The first of the `sizes` is the number of labels in hand."""
    ahead = np.array(sizes[1:])
    curves = [
        point._asdict() | {"measured": measured, "representation": name}
        for name, each in forecasts.items()
        for measured, points in ((True, each.measured), (False, each.points(ahead)))
        for point in points
    ]
    needed = [
        (name, target, *each.labels_needed(target))
        for name, each in forecasts.items()
        for target in targets
    ]
    schema = {"representation": pl.String, "target": pl.Float64}
    schema |= dict.fromkeys(("labels", "low", "high"), pl.Int64)
    # The forecasts are taken to err independently. They share their labels, so this is cautious.
    draws = np.stack([each.accuracies(np.array(sizes)) for each in forecasts.values()])
    best = np.median(draws, axis=1).argmax(axis=0)
    choices = {
        "n": sizes,
        "representation": pl.Series(list(forecasts)).gather(best),
        "chance_best": (draws.argmax(axis=0) == best).mean(axis=0),
    }
    return {
        "curves": pl.DataFrame(curves).with_columns(pl.col("bayesian_mi") * scale),
        "targets": pl.DataFrame(needed, schema, orient="row"),
        "choices": pl.DataFrame(choices),
    }
