"""`simulate`: replay selection methods on labelled data, to see which would have paid."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from lindley.agents import resolve_agent
from lindley.core.arrays import Ints
from lindley.core.errors import InputError, collect_notices, notify
from lindley.core.files import StrPath
from lindley.core.label_types import type_of
from lindley.core.options import documents_options
from lindley.core.protocols import Agent
from lindley.core.seeds import stream
from lindley.core.units import Unit, per_nat
from lindley.datasets import (
    DataOptions,
    Dataset,
    Source,
    describe_data,
    for_evaluation,
    load,
)
from lindley.execution import Runtime, Scheduler, describe_provenance
from lindley.labelling import (
    ClassNames,
    PriorSpecs,
    label_sources,
    priors_to_study,
    setting_aside,
    without_blank_texts,
)
from lindley.reporting import Result
from lindley.representations import RepresentationSpec, for_study, represent_one, require_room
from lindley.selection import method_named
from lindley.store import Run, claim_folder
from lindley.study.simulate._plan import Rounds, SimulationPlan, run_trials
from lindley.study.simulate._presets import (
    SimulationPreset,
    paper_initial,
    paper_validation,
    with_paper_training,
)
from lindley.study.simulate._tables import summary_of, tables_of, thumbnails


@documents_options
def simulate(
    data: Source,
    *,
    budget: int,
    method: str | Sequence[str] | None = None,
    rep: RepresentationSpec = None,
    agent: str | Agent | None = None,
    classes: ClassNames = None,
    names: bool = False,
    prior: PriorSpecs = None,
    trials: int = 5,
    batch_size: int = 1,
    initial: int | None = None,
    label_noise: float = 0.0,
    target: float | Sequence[float] | None = None,
    every: int = 1,
    draws: int = 100,
    candidates: int | None = None,
    clean: bool = False,
    preset: SimulationPreset | None = None,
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
    """Test accuracy and Bayesian MI against the number of labels, for each way of picking them.

    The training split is the pool. In each trial, all methods get the same initial set and the
    same wrong labels.

    Args:
        budget: The number of labels to end with, the initial set included.
        method: One or more of `lindley.selection.METHODS`; by default `variance` and `lift`.
            `uniform` always runs too. `csd`, `batchcsd` and `lift` read every label in the pool.
        rep: A spec such as `edges`, an array or a function.
        agent: The learner that picks and is tested: a name or an agent; by default `gp`.
        classes: A file with the columns `label` and `description`, for `names`.
        trials: How often to run each method.
        batch_size: How many picks are made before the learner gets their labels.
        initial: How many random labels to start with; by default none.
        label_noise: The share of the training labels to change to another at random.
        target: The accuracies, R² or micro-F1 to count the labels for; by default 0.9 and 0.95.
        every: Test after this many batches, and at the end.
        draws: How many posterior draws the methods that use them take.
        candidates: Consider no more than this many random rows for any one pick, to save time.
        clean: First drop the pool's rows that an ensemble of the agent contradicts or is unsure of.
        preset: `kirsch2021` is the protocol of Kirsch & Gal 2021: their initial set, their
            validation set, and their training for a network that is given by name. The defaults
            become `lenet` on `raw` inputs, with `csd` and `bald`.
        out: A folder for the results and the report.
    """
    rounds = Rounds(
        trials=int(trials),
        budget=int(budget),
        batch_size=int(batch_size),
        initial=int(initial or 0),
        label_noise=float(label_noise),
        every=int(every),
        draws=int(draws),
        candidates=candidates and int(candidates),
        clean=bool(clean),
        preset=preset,
        seed=int(seed),
    )
    if preset:
        method, rep = method or ("csd", "bald"), "raw" if rep is None else rep
    scale, methods, targets = per_nat(unit), _methods(method), checked_targets(target)
    agent_name, agent = _learner(agent, preset, device)
    with collect_notices() as notices, Runtime(device, jobs, scheduler, progress) as runtime:
        dataset = for_evaluation(
            load(data, **setting_aside(prior, data, data_options)), stream(seed, "split")
        )
        dataset = without_blank_texts(dataset)
        if preset or clean:
            type_of(dataset).require_classes("--preset" if preset else "--clean")
        for each in map(method_named, methods):
            each.require(type_of(dataset), agent)
        fixed_initial = paper_initial(dataset, seed) if preset and initial is None else None
        rounds = _fitted(rounds, dataset, fixed_initial)
        vectors = represent_one(dataset, rep, fit_on=dataset.train, seed=seed, runtime=runtime)
        priors = priors_to_study(dataset, prior, classes, [agent], names=names)
        representation = for_study(vectors, priors, dataset, device)
        settings = {
            "methods": methods,
            "representation": representation.name,
            "agent": agent_name,
            **asdict(rounds),
            "targets": targets,
            "unit": unit,
        }
        provenance = describe_provenance(
            {representation.name: representation.provenance}, {agent_name: agent}
        )
        takes_draws = any(method_named(each).needs_draws for each in methods)
        require_room(
            dataset,
            [representation],
            agent,
            [len(dataset.train) if clean else rounds.budget],
            draws=rounds.draws * takes_draws,
            jobs=runtime.local_jobs,
        )
        if out is not None:
            claim_folder(
                Path(out),
                "simulate",
                settings,
                dataset.digest,
                provenance,
                inputs=[data, data_options.get("test"), classes, *label_sources(prior)],
                force=force,
            )
        plan = SimulationPlan(dataset, representation, agent, methods, rounds, fixed_initial)
        done = run_trials(plan, runtime)
        if clean:
            notify(
                f"Cleaning read every label, and dropped {len(done['uniform', 0].dropped):,} of "
                f"the {len(dataset.train):,} training rows in the first trial."
            )

    tables, pictures = tables_of(plan, done, targets, scale), thumbnails(plan, done)
    result = Result(
        Run(
            command="simulate",
            settings=settings,
            data=describe_data(dataset, unit),
            provenance=provenance,
            summary=summary_of(plan, tables),
            warnings=notices,
            tables=tables,
            arrays={} if pictures is None else {"thumbnails": pictures},
        )
    )
    if out is not None:
        result.save(out, force=force)
    return result


def _learner(
    agent: str | Agent | None, preset: str | None, device: str | None
) -> tuple[str, Agent]:
    agent = ("lenet" if preset else "gp") if agent is None else agent
    name, learner = resolve_agent(agent, device=device)
    return name, with_paper_training(name, learner) if preset and name == agent else learner


def _fitted(rounds: Rounds, dataset: Dataset, fixed_initial: Ints | None) -> Rounds:
    """`rounds` with the size of a fixed initial set, and a budget that the pool can meet."""
    n_pool = len(dataset.train)
    if rounds.preset and (n_validation := len(paper_validation(dataset, rounds.seed))):
        n_pool -= n_validation
        notify(
            f"The preset {rounds.preset} takes {n_validation:,} training rows out of the pool, for "
            "networks to stop early on. Compare its numbers only with others from this preset."
        )
    if rounds.budget > n_pool:
        notify(f"The budget is {rounds.budget:,}, but there are only {n_pool:,} training examples.")
    initial = rounds.initial if fixed_initial is None else len(fixed_initial)
    return replace(rounds, budget=min(rounds.budget, n_pool), initial=initial)


def _methods(method: str | Sequence[str] | None) -> list[str]:
    asked = [method] if isinstance(method, str) else method or ("variance", "lift")
    return list(dict.fromkeys([*(method_named(name).name for name in asked), "uniform"]))


def checked_targets(target: float | Sequence[float] | None) -> list[float]:
    """Rising, distinct accuracies; by default 0.9 and 0.95."""
    if target is None:
        return [0.9, 0.95]
    targets = sorted(set(map(float, np.ravel(target))))
    for each in targets:
        if not 0 < each <= 1:
            raise InputError(f"A target is {each:g}; give an accuracy up to 1, such as 0.9.")
    return targets
