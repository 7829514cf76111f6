"""`probe`: how many bits each representation yields about the labels, at every training size."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Literal, Unpack

from lindley.agents import resolve_agent
from lindley.core.errors import InputError, collect_notices, notify
from lindley.core.files import StrPath
from lindley.core.items import Sentences
from lindley.core.label_types import LabelType, type_of
from lindley.core.options import documents_options
from lindley.core.protocols import Agent
from lindley.core.units import Unit, per_nat
from lindley.datasets import DataOptions, Source, sources_of
from lindley.execution import Runtime, Scheduler
from lindley.labelling import ClassNames, PriorSpecs, label_sources, priors_to_study, setting_aside
from lindley.probing import Order, choose_sizes
from lindley.reporting import Result
from lindley.representations import Priors, RepresentationSpec, RepresentationSpecs, for_study
from lindley.store import claim_folder, join_parts
from lindley.study.probe._ablation import require_ablatable
from lindley.study.probe._data import load_by_label, represent_by_label
from lindley.study.probe._fitting import run_plans
from lindley.study.probe._measures import Measures
from lindley.study.probe._model import ProbeFitter
from lindley.study.probe._plan import ProbePlan
from lindley.study.probe._presets import Preset, procedure_of
from lindley.study.probe._tables import describe, with_results

_Agents = str | Agent | Sequence[str | Agent] | Mapping[str, str | Agent]


@documents_options
def probe(
    data: Source,
    *,
    rep: RepresentationSpecs = None,
    agent: _Agents | None = None,
    classes: ClassNames = None,
    names: bool = False,
    prior: PriorSpecs = None,
    sizes: Iterable[int | Literal["all"]] | None = None,
    repeats: int | None = None,
    order: Order | None = None,
    preset: Preset | None = None,
    given: RepresentationSpec = None,
    control: bool = False,
    pool: bool = False,
    ablate: bool = False,
    epsilon: float | None = None,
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
    """Learning curves of Bayesian mutual information (Pimentel & Cotterell 2021, eq. 11).

    Every representation and agent learns from the same nested subsets and is measured on the same
    test examples, so all differences are paired.

    Args:
        rep: A spec such as `hf:MODEL@all`, an array or a function; a list of them; or a mapping
            from names to them.
        agent: A name or an agent; a list of them; or a mapping from names to them. By default `gp`.
        classes: A file with the columns `label` and `description`, for `names`.
        names: Also draw each curve with the names of the classes as a prior.
        prior: Also draw each curve with another model's guesses, given as for `fit`.
        sizes: The numbers of labels; by default about 25, log-spaced from 1 to all.
        repeats: The number of orderings of the training data; by default 5.
        order: `random`, the default, or `file` for the first n examples as they stand.
        preset: `pimentel2021` for the paper's filters, label sets and baseline. The four settings
            above then default to its own: `paper-mlp` at 50 sizes, once, in file order.
        given: A baseline; also measure what each representation adds to it.
        control: Also learn a random label for each word type, and measure selectivity.
        pool: Let the agent also learn from the shape of all the training inputs, without their
            labels. The gain over a run without it is what unlabelled data are worth.
        ablate: Also erase the labels from each layer of an `hf:` language model, and measure the
            rise in its own loss.
        epsilon: The loss, in `unit`, that counts as good enough for SDL and sample complexity;
            by default half the entropy of the training labels.
        out: A folder for the results and the report.
        **data_options: How to read `data`, such as `task` or `label`; see `load`. Here `label`
            may be a list of columns, and `test` a list of test sets or a mapping from names to
            them. Among several, `data` itself stands for its own held-out rows.
    """
    per_nat(unit)  # It refuses an unknown unit.
    procedure = procedure_of(preset)
    agents = _named_agents(procedure.agent if agent is None else agent, device)
    repeats = procedure.repeats if repeats is None else repeats
    if repeats < 1:
        raise InputError(f"There are {repeats} repeats; ask for at least 1.")
    if epsilon is not None and not (math.isfinite(epsilon) and epsilon >= 0):
        raise InputError(f"Epsilon is {epsilon}; give a loss of 0 {unit} or more.")
    if (names or label_sources(prior)) and (preset or given is not None):
        raise InputError("--names and --prior go with neither --preset nor --given.")
    if isinstance(sizes, Iterator):  # Each label column reads them.
        sizes = list(sizes)

    with collect_notices() as notices, Runtime(device, jobs, scheduler, progress) as runtime:
        if procedure.notice:
            notify(procedure.notice)
        loaded = load_by_label(data, setting_aside(prior, data, data_options), procedure, seed)
        datasets = [each.dataset for each in loaded]
        for dataset in datasets:
            _require_suited(type_of(dataset), agents.values(), preset, epsilon)
        represented = represent_by_label(datasets, rep, given, seed=seed, runtime=runtime)
        plans = []
        for each, (representations, baseline) in zip(loaded, represented, strict=True):
            n_train = len(each.dataset.train)
            priors = priors_to_study(each.dataset, prior, classes, [*agents.values()], names=names)
            variants = product(representations, [Priors(), *priors.each_alone()])
            plan = ProbePlan(
                **vars(each),
                representations=[for_study(*variant, each.dataset, device) for variant in variants],
                agents=agents,
                sizes=procedure.sizes(n_train) if sizes is None else choose_sizes(sizes, n_train),
                repeats=repeats,
                order=procedure.order if order is None else order,
                given=baseline,
                control=control,
                seed=seed,
                procedure=procedure,
                pool=pool,
                ablate=ablate,
                epsilon=epsilon,
                unit=unit,
            )
            require_ablatable(plan, runtime)
            _notice_limits(plan)
            plans.append(plan)
        if out is not None:
            run = join_parts([describe(plan, test) for plan in plans for test in plan.test_sets])
            identity = (run.settings, run.data["digest"], run.provenance)
            inputs = [data, *sources_of(data_options.get("test")), classes, *label_sources(prior)]
            claim_folder(out, "probe", *identity, force=force, inputs=inputs)
        parts = [
            with_results(describe(plan, test), Measures(plan, fits, test), runtime)
            for plan, fits in zip(plans, run_plans(plans, runtime), strict=True)
            for test in plan.test_sets
        ]

    result = Result(replace(join_parts(parts), warnings=notices), ProbeFitter(plans, notices))
    if out is not None:
        result.save(out, force=force)
    return result


def _named_agents(agents: _Agents, device: str | None) -> dict[str, Agent]:
    if isinstance(agents, Mapping):
        named = {str(name): resolve_agent(each, device=device)[1] for name, each in agents.items()}
    else:
        if isinstance(agents, str) or not isinstance(agents, Sequence):
            agents = [agents]
        named = {}
        for each in agents:
            name, settings = resolve_agent(each, device=device)
            if named.setdefault(name, settings) != settings:
                raise InputError(
                    f"Two different agents are both called {name!r}. Name them: "
                    "agent={'first': ..., 'second': ...}."
                )
    if not named:
        raise InputError("No agent was given; leave `agent` out for the default, gp.")
    return named


def _require_suited(
    label_type: LabelType, agents: Iterable[Agent], preset: Preset | None, epsilon: float | None
) -> None:
    if preset or (epsilon is not None and not label_type.is_discrete):
        label_type.require_classes("--preset" if preset else "--epsilon")
    for agent in agents:
        label_type.require_learner(agent)


def _notice_limits(plan: ProbePlan) -> None:
    if plan.order == "file" and plan.repeats > 1:
        notify(
            "In file order every repeat has the same subsets, so the intervals do not cover the "
            "choice of subset. One repeat is usually enough."
        )
    if plan.control and not isinstance(plan.dataset.items, Sentences):
        notify("These examples are not words, so the control gives each input a random label.")
