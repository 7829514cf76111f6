"""`forecast`: how accuracy will grow with more labels, and how many a target needs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from lindley import estimation
from lindley.core.entropy import entropy
from lindley.core.errors import collect_notices
from lindley.core.files import StrPath
from lindley.core.protocols import Agent, with_pool
from lindley.core.seeds import stream
from lindley.core.units import Unit, per_nat
from lindley.datasets import DataOptions, Dataset, Source, load
from lindley.execution import Runtime, Scheduler, describe_provenance
from lindley.labelling import (
    Picker,
    gather_labels,
    label_sources,
    partly_labelled,
    with_votes_combined,
    without_blank_texts,
)
from lindley.reporting import Result
from lindley.representations import (
    Representation,
    RepresentationSpec,
    RepresentationSpecs,
    represent_all,
    require_room_to_fit,
)
from lindley.store import Run, claim_folder
from lindley.study.forecast._checks import (
    check_method,
    checked_learner,
    checked_sizes,
    count_labels,
)
from lindley.study.forecast._tables import choices_table, curves_table, targets_table
from lindley.study.simulate import checked_targets


def forecast(
    data: Source,
    *,
    labels: Any = None,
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
        labels: More labels, as for `select`: picks that were filled in, with the oldest first.
        target: Accuracies for which to count the labels needed; by default 0.9 and 0.95.
        sizes: The numbers of labels to forecast for, up to ten times those in hand.
        method: How the labels to come will be chosen: `uniform` or `variance`. By default, like
            those in hand.
        rep: One representation, or a list or a mapping of several to compare.
        agent: The learner: `gp` or `linear`, by name or with settings of your own.
        seed: Fixes every random choice.
        unit: `bits` or `nats`.
        device: Where encoders run, such as `cuda`.
        jobs: How many processes share an encoder's work on this machine.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`, for that work.
        out: A folder for the results and the report.
        force: Replace another study's results in `out`.
        progress: Show progress bars on standard error.
        **data_options: How to read `data`, such as `task` or `label`; see `load`.
    """
    scale, targets, sources = per_nat(unit), checked_targets(target), label_sources(labels)
    agent_name, learner = checked_learner(agent)
    with collect_notices() as notices, Runtime(device, jobs, scheduler, progress) as runtime:
        check_method(method)
        known = gather_labels(
            without_blank_texts(load(data, **data_options)), sources, (), data_options
        )
        dataset = known.dataset
        n_labels = count_labels(dataset)
        sizes = checked_sizes(sizes, n_labels)
        representations = represent_all(
            dataset, rep, fit_on=dataset.train, seed=seed, runtime=runtime
        )
        # Where annotators disagree, the first representation judges their votes.
        dataset = with_votes_combined(
            known,
            Picker(dataset=dataset, rep=_first(rep), agent=agent, seed=seed, runtime=runtime),
        )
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
            require_room_to_fit(dataset, each, learner, n_labels=n_labels)
        if out is not None:
            inputs = [data, data_options.get("test"), *sources]
            claim_folder(
                out, "forecast", settings, dataset.digest, provenance, inputs=inputs, force=force
            )

        fits = {each.name: _fit(learner, dataset, each, seed) for each in representations}
        # Picks show most clearly in the representation that made them.
        picked = any(estimation.are_picked(*fit, stream(seed, "picked")) for fit in fits.values())
        will_pick = picked if method is None else method != "uniform"
        with runtime.bar("Forecasting", len(fits)) as advance:
            forecasts = {
                name: estimation.forecast(
                    *fit,
                    picked=picked,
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
        "reach": estimation.REACH * n_labels,
        "majority_accuracy": float(shares.max()),
        "targets": tables["targets"].to_dicts(),
    }
    described = _described(dataset, scale * float(entropy(shares)))
    result = Result(Run("forecast", settings, described, provenance, summary, notices, tables))
    if out is not None:
        result.save(out, force=force)
    return result


def _first(specs: RepresentationSpecs) -> RepresentationSpec:
    if isinstance(specs, Mapping):
        return next(iter(specs.values()), None)
    if isinstance(specs, Sequence) and not isinstance(specs, str):
        return next(iter(specs), None)
    return specs


def _fit(
    learner: Agent, dataset: Dataset, representation: Representation, seed: int
) -> tuple[Agent, estimation.PoolPredictions]:
    """The learner on the pool, and its predictions after all the labels."""
    representation.prepare(dataset.train)
    inputs = representation.inputs(dataset.train)
    agent = with_pool(learner, inputs, stream(seed, "adapt"))
    pool = partly_labelled(dataset, inputs, seed)
    belief = agent.observe(pool.examples, stream(seed, "fit"))
    return agent, estimation.PoolPredictions.of(belief, pool)


def _described(dataset: Dataset, label_entropy: float) -> dict[str, Any]:
    return {
        "name": dataset.name,
        "task": dataset.task,
        "classes": list(dataset.classes),
        "n_train": len(dataset.train),
        "label_entropy": label_entropy,
        "digest": dataset.digest,
    }
