"""`forecast`: how accuracy will grow with more labels, and how many a target needs."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np

from lindley import estimation
from lindley.core.entropy import entropy
from lindley.core.errors import collect_notices
from lindley.core.files import StrPath
from lindley.core.options import documents_options
from lindley.core.protocols import Agent
from lindley.core.seeds import stream
from lindley.core.units import Unit, per_nat
from lindley.datasets import DataOptions, Dataset, Source
from lindley.execution import Runtime, Scheduler, describe_provenance
from lindley.labelling import ClassNames, PriorSpecs, Workspace
from lindley.reporting import Result
from lindley.representations import (
    RepresentationSpecs,
    represent_all,
    require_room,
)
from lindley.store import Run, claim_folder
from lindley.study.forecast._checks import (
    check_method,
    checked_learner,
    checked_sizes,
    count_labels,
    require_starting_point,
)
from lindley.study.forecast._tables import choices_table, curves_table, targets_table
from lindley.study.simulate import checked_targets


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
    agent_name, learner = checked_learner(agent)
    with collect_notices() as notices, Runtime(device, jobs, scheduler, progress) as runtime:
        check_method(method)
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
        n_labels, dataset = count_labels(workspace.labels), workspace.dataset
        reach = estimation.reach(n_labels, len(dataset.train))
        sizes = checked_sizes(sizes, n_labels, reach)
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

        fits = {each.name: _fit(workspace.with_representation(each)) for each in representations}
        pool = next(iter(fits.values())).predictions.pool
        picked = pool.is_mostly_picked
        will_pick = picked if method is None else method != "uniform"
        with runtime.bar("Forecasting", len(fits)) as advance:
            forecasts = {
                name: estimation.forecast(
                    fit.agent,
                    fit.predictions,
                    will_pick=will_pick,
                    rng=stream(seed, "forecast", name),
                    sizes=sizes,
                    on_order=advance,
                )
                for name, fit in fits.items()
            }

    ahead = np.array([n for n in sizes if n > n_labels])
    tables = {
        "curves": curves_table(forecasts, ahead, scale),
        "targets": targets_table(forecasts, targets),
        "choices": choices_table(forecasts, np.r_[n_labels, ahead]),
    }
    shares = np.mean([each.shares for each in forecasts.values()], axis=0)
    summary = {
        "n_labels": n_labels,
        "picked": picked,
        "will_pick": will_pick,
        "reach": reach,
        "ends_with_pool": all(each.ends_with_pool for each in forecasts.values()),
        "n_left": pool.n_unlabelled,
        "is_opinion": not pool.random_share,
        "suspect_share": max(fit.suspect_share for fit in fits.values()),
        "majority_accuracy": float(shares.max()),
        "targets": tables["targets"].to_dicts(),
    }
    described = _described(dataset, scale * float(entropy(shares)))
    result = Result(Run("forecast", settings, described, provenance, summary, notices, tables))
    if out is not None:
        result.save(out, force=force)
    return result


class _Fit(NamedTuple):
    """All that a forecast needs of a workspace, so that its vectors can go."""

    agent: Agent
    predictions: estimation.PoolPredictions
    suspect_share: float


def _fit(workspace: Workspace) -> _Fit:
    _, figures = workspace.calibrated
    require_starting_point(estimation.Basis(figures["accuracy_basis"]))
    return _Fit(workspace.agent, workspace.pool_predictions, figures["suspect_share"] or 0.0)


def _described(dataset: Dataset, label_entropy: float) -> dict[str, Any]:
    return {
        "name": dataset.name,
        "task": dataset.task,
        "classes": list(dataset.classes),
        "n_train": len(dataset.train),
        "label_entropy": label_entropy,
        "digest": dataset.digest,
    }
