"""`lindley.fit`: learn from all the labels, and keep the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from lindley.agents import resolve_agent
from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.errors import InputError, collect_notices, notify
from lindley.core.examples import UNLABELLED
from lindley.core.files import StrPath, claim_file
from lindley.core.protocols import (
    Agent,
    Belief,
    NumberBelief,
    Portable,
    Validating,
    adapted,
    regressing,
    with_pool,
)
from lindley.core.seeds import stream
from lindley.core.units import Unit, per_nat
from lindley.datasets import (
    DataOptions,
    Dataset,
    Source,
    examples_of,
    for_evaluation,
    label_set,
    labels_of,
    load,
)
from lindley.estimation import PoolPredictions
from lindley.execution import Runtime, Scheduler, describe_provenance
from lindley.labelling import (
    Picker,
    gather_labels,
    label_sources,
    partly_labelled,
    with_votes_combined,
)
from lindley.models import Model, calibrated, claim_model, figures_on_test, require_plain
from lindley.representations import (
    Representation,
    RepresentationSpec,
    represent_one,
    require_room_to_fit,
)


def fit(
    data: Source,
    *,
    labels: Any = None,
    rep: RepresentationSpec = None,
    agent: str | Agent = "gp",
    out: StrPath | None = None,
    seed: int = 0,
    unit: Unit = "bits",
    device: str | None = None,
    jobs: int = 1,
    scheduler: Scheduler | None = None,
    force: bool = False,
    progress: bool = True,
    **data_options: Unpack[DataOptions],
) -> Model:
    """A model from every training label, scored on the test split if there is one.

    Args:
        data: Whatever `lindley.load` takes. Rows without a label count as the unlabelled pool.
        labels: More labels, as for `select`: picks that were filled in, with the oldest first.
        rep: One representation, such as `tfidf` or `hf:facebook/dinov2-small`. A model on an
            array of your own vectors takes such vectors for its new rows too.
        agent: The learner. `linear` gives a model with `weights`.
        out: A file for the model, such as `intents.lindley`.
        seed: Fixes every random choice.
        unit: Of the information in the model's summary.
        device: Where encoders and networks run, such as `cuda`.
        jobs: How many processes share an encoder's work on this machine.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`, for that work.
        force: Replace another model, or another file, at `out`.
        progress: Show progress bars.
        **data_options: How to read `data`.
    """
    per_nat(unit)  # It refuses an unknown unit.
    sources = label_sources(labels)
    agent_name, learner = resolve_agent(agent, device=device)
    if out is not None:
        claim_file(out, [data, data_options.get("test"), rep, *sources])
    with collect_notices() as notices, Runtime(device, jobs, scheduler, progress) as runtime:
        known = gather_labels(load(data, **data_options), sources, (), data_options)
        judge = Picker(dataset=known.dataset, rep=rep, agent=agent, seed=seed, runtime=runtime)
        dataset = _checked(with_votes_combined(known, judge))
        del judge  # with its vectors
        if dataset.numbers is not None:
            regressing(learner)
        representation = represent_one(
            dataset, rep, fit_on=dataset.train, seed=seed, runtime=runtime
        )
        plan = ModelPlan(dataset, representation, agent_name, learner, seed, pool=True)
        if out is not None:
            claim_model(out, plan.provenance["key"], force=force)
            require_plain(representation.source.transform)
        require_room_to_fit(dataset, representation, learner, n_labels=len(plan.trained_on))

        representation.prepare(np.r_[dataset.train, dataset.test])
        with runtime.bar("Fitting", 1) as advance:
            belief, estimate = _learn(plan)
            advance()
        model = plan.model(belief, estimate, unit, notices)
    if out is not None:
        model.save(out, force=force)
    return model


@dataclass(frozen=True, eq=False)
class ModelPlan:
    """All that determines a model. With `pool`, its agent also learns from the inputs' shape."""

    dataset: Dataset
    representation: Representation
    agent_name: str
    agent: Agent
    seed: int
    pool: bool

    @cached_property
    def trained_on(self) -> NDArray[Any]:
        """The training labels."""
        return labels_of(self.dataset, _labelled(self.dataset, self.dataset.train))

    @cached_property
    def provenance(self) -> dict[str, Any]:
        """The model's, with the `key` that tells it from any other."""
        data, vectors = self.dataset.digest, self.representation
        found = describe_provenance(
            {vectors.name: vectors.provenance}, {self.agent_name: self.agent}
        )
        key = digest(data, vectors.provenance, found["agents"], self.seed, self.pool)
        return found | {"data": data, "key": key}

    def prepared_agent(self, inputs: Floats) -> Agent:
        """The agent, adapted to the training `inputs`, and given the dev split if it takes one."""
        prepare, dev = with_pool if self.pool else adapted, self.dataset.dev
        agent = prepare(self.agent, inputs, stream(self.seed, "adapt"))
        if not (isinstance(agent, Validating) and len(dev)):
            return agent
        return agent.with_validation(
            examples_of(self.dataset, dev, self.representation.inputs(dev))
        )

    def model(
        self,
        belief: Belief | NumberBelief,
        estimate: Mapping[str, Any],
        unit: Unit,
        notices: Sequence[str],
    ) -> Model:
        """`belief` as a model, scored on the test split."""
        dataset, representation, trained_on = self.dataset, self.representation, self.trained_on
        belief = _portable(belief)
        test = examples_of(dataset, dataset.test, representation.inputs(dataset.test))
        summary = {
            "data": dataset.name,
            "task": dataset.task,
            "representation": representation.name,
            "width": test.inputs.shape[1],
            "agent": self.agent_name,
            "seed": int(self.seed),
            "unit": unit,
            "n_labels": len(trained_on),
            "n_unlabelled": len(dataset.train) - len(trained_on),
            "label_type": dataset.label_type,
            "n_classes": len(np.unique(trained_on)) if dataset.numbers is None else None,
            **estimate,
            **figures_on_test(belief, test, trained_on, per_nat(unit)),
        }
        return Model(
            label_set(dataset),
            summary,
            self.provenance,
            notices,
            representation.schema or dataset.schema,
            representation.source.transform,
            belief,
        )


def _labelled(dataset: Dataset, examples: Ints) -> Ints:
    return np.extract(dataset.labels[examples] != UNLABELLED, examples)


def _checked(dataset: Dataset) -> Dataset:
    """`dataset` with only its labelled test examples, if there is something to learn from."""
    train, test = _labelled(dataset, dataset.train), _labelled(dataset, dataset.test)
    if len(found := np.unique(dataset.labels[train])) < 2:
        have = f"only the label {dataset.classes[found[0]]!r}" if len(found) else "no labels"
        raise InputError(
            f"The training rows of {dataset.name} have {have}, and a model needs two that differ. "
            "Name a table's labels with --label, or give filled-in picks with --labels."
        )
    if len(test):  # for its notices, such as that of test rows that were trained on
        for_evaluation(replace(dataset, train=train, test=test), stream(0))
    return replace(dataset, test=test)


def _learn(plan: ModelPlan) -> tuple[Belief | NumberBelief, dict[str, Any]]:
    """The belief, calibrated for the pool, and the estimate of its accuracy there."""
    dataset, seed = plan.dataset, plan.seed
    inputs = plan.representation.inputs(dataset.train)
    agent = plan.prepared_agent(inputs)
    if (n_dev := len(dataset.dev)) and not isinstance(agent, Validating):
        notify(f"The {n_dev:,} labels of the dev split are held out, and not learnt from.")
    pool = partly_labelled(dataset, inputs, seed)
    if pool.examples.are_numbers:
        return regressing(agent).observe_numbers(pool.examples, stream(seed, "fit")), {}
    belief = agent.observe(pool.examples, stream(seed, "fit"))
    return calibrated(agent, _portable(belief), PoolPredictions.of(belief, pool), seed)


def _portable(belief: Any) -> Any:
    return belief.portable() if isinstance(belief, Portable) else belief
