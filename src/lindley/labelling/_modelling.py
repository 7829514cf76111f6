"""From a workspace to a `Model`, which refers neither to the data nor to the cache."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.examples import UNLABELLED
from lindley.core.label_types import CLASSES, AnyBelief
from lindley.core.protocols import Portable
from lindley.core.seeds import stream
from lindley.core.units import Unit, per_nat
from lindley.datasets import label_set
from lindley.estimation import Sharpened, sharpened
from lindley.execution import describe_provenance
from lindley.labelling._workspace import Workspace
from lindley.models import Model, Novelty, doubt, figures_on_test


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
    n_seen = sum(count > 0 for count in workspace.labels.counts.values())
    summary = {
        **learner.described(),
        "task": dataset.task,
        "width": representation.vectors_in(test.inputs).shape[1],
        "seed": int(learner.seed),
        "unit": unit,
        "n_labels": n_labels,
        "n_unlabelled": len(dataset.train) - n_labels,
        "label_type": dataset.label_type,
        "n_classes": (len(classes) if priors else n_seen) if classes else None,
        "priors": priors,
        **estimate,
        **figures_on_test(belief, test, workspace.examples.labels, per_nat(unit)),
    }
    schema, transform = representation.schema or dataset.schema, representation.source.transform
    novelty = novelty_of(workspace, with_doubt=bool(estimate))
    provenance = provenance_of(workspace)
    parts = schema, transform, belief, novelty, sources, workspace.set_confidence
    return Model(classes, summary, provenance, notices, *parts)


def novelty_of(workspace: Workspace, *, with_doubt: bool = True) -> Novelty:
    """How strange rows are beside the pool; `with_doubt`, also to the `calibrated` belief."""
    dataset, learner = workspace.dataset, workspace.learner
    rng, groups = stream(learner.seed, "novelty"), dataset.groups_of(dataset.train)
    has_doubt = with_doubt and workspace.calibrated[1].get("accuracy_basis")
    doubt_of = partial(_left_out_doubt, workspace, rng) if has_doubt else None
    return Novelty.fit(
        learner.vectors, learner.representation.source.transform, groups, doubt_of, rng
    )


def _left_out_doubt(workspace: Workspace, rng: np.random.Generator, rows: Ints) -> Floats:
    """NaN for a labelled row that was not left out, and for the same share of the other rows."""
    belief, predictions = workspace.calibrated[0], workspace.pool_predictions
    labelled = workspace.labels.labelled
    exponent = belief.power if isinstance(belief, Sharpened) else 1
    doubts = np.full(len(workspace.dataset.train), np.nan)
    doubts[labelled[predictions.rows]] = doubt(np.exp(sharpened(predictions.labelled, exponent)))
    is_drawn = rng.random(len(rows)) < len(predictions.rows) / len(labelled)
    if len(others := rows[is_drawn & ~np.isin(rows, labelled)]):
        doubts[others] = doubt(CLASSES.predict(belief, workspace.learner.inputs[others]))
    return doubts[rows]


def _portable(belief: Any) -> Any:
    if isinstance(belief, Sharpened):
        return replace(belief, belief=_portable(belief.belief))
    return belief.portable() if isinstance(belief, Portable) else belief
