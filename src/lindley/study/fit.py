"""`lindley.fit`: learn from all the labels, and keep the model."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from lindley.core.errors import collect_notices, notify
from lindley.core.examples import UNLABELLED
from lindley.core.files import StrPath
from lindley.core.options import documents_options
from lindley.core.protocols import Agent, Validating
from lindley.core.seeds import stream
from lindley.core.units import Unit, per_nat
from lindley.datasets import DataOptions, Source, for_evaluation
from lindley.execution import Runtime, Scheduler
from lindley.labelling import ClassNames, PriorSpecs, Workspace, model_of, provenance_of
from lindley.models import Model, claim_model, column_names, importances_on, require_plain
from lindley.representations import RepresentationSpec
from lindley.store import claim

# The summary's importances get only so many predictions, to keep them a small part of the time.
_PREDICTIONS, _MOST_COLUMNS, _SHOWN = 10_000, 100, 4


@documents_options
def fit(
    data: Source,
    *,
    labels: Any = None,
    classes: ClassNames = None,
    names: bool = True,
    prior: PriorSpecs = None,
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
    """A model from every training label and any priors, scored on the test split if there is one.

    Args:
        data: Whatever `lindley.load` takes. Rows without a label count as the unlabelled pool.
        rep: One representation, such as `tfidf` or `hf:facebook/dinov2-small`. A model on an
            array of your own vectors takes such vectors for its new rows too.
        agent: The learner. `linear` gives a model with `weights`.
        out: A file for the model, such as `intents.lindley`.
    """
    per_nat(unit)  # It refuses an unknown unit.
    with collect_notices() as notices, Runtime(device, jobs, scheduler, progress) as runtime:
        workspace = Workspace.open(
            data,
            labels,
            data_options,
            classes=classes,
            names=names,
            prior=prior,
            rep=rep,
            agent=agent,
            seed=seed,
            runtime=runtime,
            keeps_blank_texts=True,
        )
        # An input is refused as `out` at once. To recognise the same model there takes the vectors.
        if out is not None:
            claim(out, workspace.files, force=True)
        workspace.require_something_to_learn()
        workspace = workspace.with_votes_combined()
        _notice_other_splits(workspace)
        if out is not None:
            claim_model(out, provenance_of(workspace)["key"], force=force)
            require_plain(workspace.learner.representation.source.transform)
        workspace.prepare()
        with runtime.bar("Fitting", 1) as advance:
            belief, estimate = workspace.calibrated
            advance()
        model = _with_importances(model_of(workspace, belief, estimate, unit, notices), workspace)
    if out is not None:
        model.save(out, force=force)
    return model


def _with_importances(model: Model, workspace: Workspace) -> Model:
    """`model`, with the most important columns of a table in its summary."""
    dataset = workspace.dataset
    n_columns = len(column_names(dataset.items)) if dataset.schema.fields else 0
    is_own_vectors = workspace.learner.representation.schema is not None
    if is_own_vectors or not 1 < n_columns <= _MOST_COLUMNS or model.summary["n_test"] < 2:
        return model
    test = dataset.test[dataset.labels[dataset.test] != UNLABELLED]
    rows = stream(workspace.learner.seed, "sample").permutation(test)[: _PREDICTIONS // n_columns]
    guessed = workspace.learner.inputs_of(rows)[:, model.summary["width"] :]
    found = importances_on(model, dataset, rows, guessed, _PREDICTIONS)
    return replace(model, summary={**model.summary, "importances": found[:_SHOWN].to_dicts()})


def _notice_other_splits(workspace: Workspace) -> None:
    dataset = workspace.dataset
    if len(test := np.extract(dataset.labels[dataset.test] != UNLABELLED, dataset.test)):
        # This raises notices, such as that of test rows that were trained on.
        for_evaluation(replace(dataset, train=workspace.labels.examples, test=test), stream(0))
    if (n_dev := len(dataset.dev)) and not isinstance(workspace.learner.settings, Validating):
        notify(f"The {n_dev:,} labels of the dev split are held out, and not learnt from.")
