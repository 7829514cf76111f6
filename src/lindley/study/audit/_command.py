"""The steps of an audit."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from lindley.core.errors import InputError, collect_notices, muted_notices, notify
from lindley.core.examples import UNLABELLED
from lindley.core.files import StrPath, atomic
from lindley.core.options import documents_options
from lindley.core.protocols import Agent
from lindley.core.units import Unit, per_nat
from lindley.datasets import DataOptions, Dataset, Source
from lindley.execution import Runtime, Scheduler
from lindley.labelling import PicksFile, PriorSpecs, Workspace, label_sources
from lindley.reporting import Audit, audit_page, is_audit_page
from lindley.representations import RepresentationSpec
from lindley.store import claim
from lindley.study.audit._probabilities import own_verdicts
from lindley.study.audit._tables import audit_of, top_pictures
from lindley.study.estimate import estimate

_MEASURED = ("n_checks", "wrong_share", "wrong_low", "wrong_high")


@documents_options
def audit(
    data: Source,
    *,
    labels: Any = None,
    prior: PriorSpecs = None,
    own_probabilities: Any = None,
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
) -> Audit:
    """Every labelled training row with the chance that its label is wrong, most suspect first.

    Args:
        labels: More labels, as for `select`, oldest first. A row whose `label` is filled in an
            earlier audit's table counts as checked, and is not raised again. After that table
            may come the random checks that `estimate` drew from it, which count the wrong labels.
        own_probabilities: Your own model's, in place of `rep` and `agent`. Each must come from a
            fit that did not see its row. Give an array or `.npy` file, `[training row, class]`
            with the classes sorted, or a table with a column `CLASS` or `p_CLASS` for each class.
        out: A CSV file for the table. The report goes beside it, as `NAME.html`.
    """
    per_nat(unit)
    if own_probabilities is not None and (rep is not None or prior is not None or agent != "gp"):
        raise InputError(
            "--own-probabilities replaces --rep, --agent and --prior; leave those out."
        )
    runtime = Runtime(device, jobs, scheduler, progress)
    with collect_notices() as notices:
        workspace = Workspace.open(
            data,
            labels,
            data_options,
            prior=prior,
            rep=rep,
            agent=agent,
            seed=seed,
            runtime=runtime,
            keeps_blank_texts=True,
        )
        dataset, read = workspace.dataset, [*workspace.files, own_probabilities]
        file = None if out is None else PicksFile(out, read, dataset, force)
        if file is not None:
            claim(report_file(file.path), read, force=force, is_spare=is_audit_page)
        workspace.require_enough_to_audit()
        _notice_other_splits(dataset)
        if own_probabilities is None:
            verdicts, settings = workspace.verdicts, workspace.learner.described()
        else:
            verdicts = own_verdicts(own_probabilities, workspace.labels, seed)
            settings = {"data": dataset.name, "representation": None, "agent": None, "seed": seed}
        facts = settings | _measured(label_sources(labels))
        result = audit_of(workspace.labels, verdicts, facts, unit, notices)
        if file is not None:
            file.write(result.table)
            page = audit_page(result, top_pictures(result, dataset), file.path.name)
            with atomic(report_file(file.path)) as scratch:
                scratch.write_text(page, encoding="utf-8")
    return result


def report_file(table: Path) -> Path:
    """Where the report on that table is."""
    return table.with_suffix(".html")


def _measured(sources: Sequence[Any]) -> dict[str, Any]:
    """What `estimate` makes of an earlier audit among `sources`, and the random checks after it."""
    for at in reversed(range(len(sources) - 1)):
        # It refuses whatever is no audit, or has no whole random sample after it.
        with muted_notices(), suppress(InputError):
            found = estimate(sources[at], labels=sources[at + 1 :]).summary
            if found.get("wrong_share") is not None:
                return {key: found[key] for key in _MEASURED}
    return dict.fromkeys(_MEASURED)


def _notice_other_splits(dataset: Dataset) -> None:
    n_others = np.count_nonzero(np.delete(dataset.labels, dataset.train) != UNLABELLED)
    if n_others:
        notify(
            f"The {n_others:,} labels of the dev and test splits are not audited. To audit them, "
            "give them as the data; for a table, --ignore its column of splits."
        )
