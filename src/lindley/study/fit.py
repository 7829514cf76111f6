"""`lindley.fit`: learn from all the labels, and keep the model."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from lindley.agents import resolve_agent
from lindley.core.arrays import Ints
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
from lindley.estimation import Predictions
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
    scale, sources = per_nat(unit), label_sources(labels)
    agent_name, learner = resolve_agent(agent, device=device)
    if out is not None:
        claim_file(out, [data, data_options.get("test"), rep, *sources])
    with collect_notices() as notices, Runtime(device, jobs, scheduler, progress) as runtime:
        known = gather_labels(load(data, **data_options), sources, (), data_options)
        judge = Picker(
            dataset=known.dataset,
            method="uniform",
            rep=rep,
            agent=agent,
            seed=seed,
            runtime=runtime,
        )
        dataset = _checked(with_votes_combined(known, judge))
        del judge  # with its vectors
        trained_on = labels_of(dataset, _labelled(dataset, dataset.train))
        if dataset.numbers is not None:
            regressing(learner)
        representation = represent_one(
            dataset, rep, fit_on=dataset.train, seed=seed, runtime=runtime
        )
        provenance = describe_provenance(
            {representation.name: representation.provenance}, {agent_name: learner}
        )
        key = digest(dataset.digest, representation.provenance, provenance["agents"], seed)
        if out is not None:
            claim_model(out, key, force=force)
            require_plain(representation.source.transform)
        require_room_to_fit(dataset, representation, learner, n_labels=len(trained_on))

        representation.prepare(np.r_[dataset.train, dataset.test])
        with runtime.bar("Fitting", 1) as advance:
            belief, estimate = _learn(learner, dataset, representation, seed)
            advance()
        test_inputs = representation.inputs(dataset.test)
        summary = {
            "data": dataset.name,
            "task": dataset.task,
            "representation": representation.name,
            "width": test_inputs.shape[1],
            "agent": agent_name,
            "seed": int(seed),
            "unit": unit,
            "n_labels": len(trained_on),
            "n_unlabelled": len(dataset.train) - len(trained_on),
            "label_type": dataset.label_type,
            "n_classes": len(np.unique(trained_on)) if dataset.numbers is None else None,
            **estimate,
            **figures_on_test(
                belief, examples_of(dataset, dataset.test, test_inputs), trained_on, scale
            ),
        }
    model = Model(
        label_set(dataset),
        summary,
        provenance | {"data": dataset.digest, "key": key},
        notices,
        representation.schema or dataset.schema,
        representation.source.transform,
        belief,
    )
    if out is not None:
        model.save(out, force=force)
    return model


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


def _learn(
    agent: Agent, dataset: Dataset, representation: Representation, seed: int
) -> tuple[Belief | NumberBelief, dict[str, Any]]:
    """The belief, calibrated for the pool, and the estimate of its accuracy there."""
    inputs, dev = representation.inputs(dataset.train), dataset.dev
    agent = with_pool(agent, inputs, stream(seed, "adapt"))
    if isinstance(agent, Validating) and len(dev):
        agent = agent.with_validation(examples_of(dataset, dev, representation.inputs(dev)))
    elif len(dev):
        notify(f"The {len(dev):,} labels of the dev split are held out, and not learnt from.")
    pool = partly_labelled(dataset, inputs, seed)
    if pool.examples.are_numbers:
        return _portable(regressing(agent).observe_numbers(pool.examples, stream(seed, "fit"))), {}
    belief = agent.observe(pool.examples, stream(seed, "fit"))
    return calibrated(agent, _portable(belief), Predictions.of(belief, pool), seed)


def _portable(belief: Any) -> Any:
    return belief.portable() if isinstance(belief, Portable) else belief
