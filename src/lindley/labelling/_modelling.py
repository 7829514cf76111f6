"""From a workspace to a `Model`, which refers neither to the data nor to the cache."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from lindley.core.digests import digest
from lindley.core.examples import UNLABELLED
from lindley.core.label_types import AnyBelief
from lindley.core.protocols import Portable
from lindley.core.units import Unit, per_nat
from lindley.datasets import label_set
from lindley.estimation import Sharpened
from lindley.execution import describe_provenance
from lindley.labelling._workspace import Workspace
from lindley.models import Model, figures_on_test


def provenance_of(workspace: Workspace) -> dict[str, Any]:
    """That of the workspace's model, with the `key` that tells it from any other."""
    dataset, learner, vectors = (
        workspace.dataset,
        workspace.learner,
        workspace.learner.representation,
    )
    data = replace(dataset, test=dataset.test[dataset.labels[dataset.test] != UNLABELLED]).digest
    found = describe_provenance(
        {vectors.name: vectors.provenance}, {learner.agent_name: learner.settings}
    )
    key = digest(data, vectors.provenance, found["agents"], learner.seed, learner.uses_pool)
    return found | {"data": data, "key": key}


def model_of(
    workspace: Workspace,
    belief: AnyBelief,
    estimate: Mapping[str, Any],
    unit: Unit,
    notices: Sequence[str],
) -> Model:
    """A `belief` after the workspace's labels as a model, scored on the test split."""
    dataset, learner, test = workspace.dataset, workspace.learner, workspace.test
    belief, classes, n_labels = (
        _portable(belief),
        label_set(dataset),
        len(workspace.labels.labelled),
    )
    representation = learner.representation
    priors, sources = workspace.priors_heeded, tuple(learner.priors.guesses)
    summary = {
        **learner.described(),
        "task": dataset.task,
        "width": representation.vectors_in(test.inputs).shape[1],
        "seed": int(learner.seed),
        "unit": unit,
        "n_labels": n_labels,
        "n_unlabelled": len(dataset.train) - n_labels,
        "label_type": dataset.label_type,
        "n_classes": (len(classes) if priors else workspace.labels.n_distinct) if classes else None,
        "priors": priors,
        **estimate,
        **figures_on_test(belief, test, workspace.examples.labels, per_nat(unit)),
    }
    schema, transform = representation.schema or dataset.schema, representation.source.transform
    return Model(
        classes, summary, provenance_of(workspace), notices, schema, transform, belief, sources
    )


def _portable(belief: Any) -> Any:
    if isinstance(belief, Sharpened):
        return replace(belief, belief=_portable(belief.belief))
    return belief.portable() if isinstance(belief, Portable) else belief
