"""`lindley.fit`: learn from all the labels, and keep the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from lindley.agents import resolve_agent
from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.errors import InputError, collect_notices, notify
from lindley.core.examples import UNLABELLED, Examples
from lindley.core.files import StrPath, claim_file
from lindley.core.protocols import Agent, Belief, Portable, Validating, with_pool
from lindley.core.seeds import stream
from lindley.core.units import Unit, per_nat
from lindley.datasets import DataOptions, Dataset, Source, for_evaluation, load
from lindley.execution import Runtime, Scheduler, describe_provenance
from lindley.labelling import gather_labels, label_sources
from lindley.models import Model, claim_model, figures_on_test, require_plain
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
        known = gather_labels(dataset := load(data, **data_options), sources, (), data_options)
        dataset = _relabelled(dataset, known.labels, known.classes)
        trained_on = known.labels[known.labels != UNLABELLED]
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
            belief = _learn(learner, dataset, representation, seed)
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
            "n_classes": len(np.unique(trained_on)),
            **figures_on_test(
                belief, _examples(dataset, dataset.test, test_inputs), trained_on, scale
            ),
        }
    model = Model(
        dataset.classes,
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


def _relabelled(dataset: Dataset, training_labels: Ints, classes: Sequence[str]) -> Dataset:
    """`dataset` with those training labels, and with only its labelled test examples."""
    found = np.unique(training_labels[training_labels != UNLABELLED])
    if len(found) < 2:
        have = f"only the label {classes[found[0]]!r}" if len(found) else "no labels"
        raise InputError(
            f"The training rows of {dataset.name} have {have}, and a model needs two classes. "
            "Name a table's labels with --label, or give filled-in picks with --labels."
        )
    labels = dataset.labels.copy()
    labels[dataset.train] = training_labels
    test = dataset.test[labels[dataset.test] != UNLABELLED]
    dataset = replace(dataset, labels=labels, classes=tuple(classes), test=test)
    if len(test):  # for its notices, such as that of test rows that were trained on
        for_evaluation(
            replace(dataset, train=dataset.train[training_labels != UNLABELLED]), stream(0)
        )
    return dataset


def _learn(agent: Agent, dataset: Dataset, representation: Representation, seed: int) -> Belief:
    inputs, train, dev = representation.inputs(dataset.train), dataset.train, dataset.dev
    agent = with_pool(agent, inputs, stream(seed, "adapt"))
    if isinstance(agent, Validating) and len(dev):
        agent = agent.with_validation(_examples(dataset, dev, representation.inputs(dev)))
    elif len(dev):
        notify(f"The {len(dev):,} labels of the dev split are held out, and not learnt from.")
    if not (labelled := dataset.labels[train] != UNLABELLED).all():
        train, inputs = train[labelled], inputs[labelled]
    belief = agent.observe(_examples(dataset, train, inputs), stream(seed, "fit"))
    return belief.portable() if isinstance(belief, Portable) else belief


def _examples(dataset: Dataset, chosen: Ints, inputs: Floats) -> Examples:
    return Examples(inputs, dataset.labels[chosen], dataset.classes, dataset.groups_of(chosen))
