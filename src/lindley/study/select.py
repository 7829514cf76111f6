"""`lindley.select`: which examples to label next."""

from dataclasses import replace
from typing import Any, Unpack

from lindley.core.errors import InputError, collect_notices
from lindley.core.files import StrPath
from lindley.core.options import documents_options
from lindley.core.protocols import Agent
from lindley.core.units import Unit
from lindley.datasets import DataOptions, Source
from lindley.execution import Scheduler
from lindley.labelling import (
    ClassNames,
    PicksFile,
    PriorSpecs,
    Selection,
    Session,
    claim_tasks,
    no_picks,
    workspace_of,
    write_tasks,
)
from lindley.representations import RepresentationSpec
from lindley.selection import check_budget


@documents_options
def select(
    data: Source,
    *,
    budget: int | None = None,
    method: str = "variance",
    checks: float = 0.2,
    find: object = None,
    labels: Any = None,
    classes: ClassNames = None,
    names: bool = True,
    prior: PriorSpecs = None,
    rep: RepresentationSpec = None,
    agent: str | Agent = "gp",
    out: StrPath | None = None,
    tasks: StrPath | None = None,
    seed: int = 0,
    unit: Unit = "bits",
    device: str | None = None,
    jobs: int = 1,
    scheduler: Scheduler | None = None,
    force: bool = False,
    progress: bool = True,
    **data_options: Unpack[DataOptions],
) -> Selection:
    """The unlabelled training examples most worth labelling, and how far labelling has come.

    Args:
        budget: How many examples to pick. Without it, the result has only the estimate.
        method: One that reads no label of the pool, such as `variance`, `bald` or `uniform`.
        find: A class to hunt for. Once it has an example, the picks are the rows likeliest to
            belong to it, whatever the `method`.
        out: A CSV file for the picks.
        tasks: A file for the picks as tasks: `NAME.json` for Label Studio, with a labelling
            interface in `NAME.xml`, or `NAME.jsonl` for doccano. `labels` takes their exports.
    """
    if budget is not None:
        check_budget(budget)
    elif (find, out, tasks) != (None, None, None):
        raise InputError("Give --budget, to say how many rows to pick.")
    with collect_notices() as notices:
        session = Session(
            data,
            labels,
            classes=classes,
            names=names,
            prior=prior,
            method=method,
            checks=checks,
            rep=rep,
            agent=agent,
            seed=seed,
            unit=unit,
            device=device,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            **data_options,
        )
        read = workspace_of(session).files
        file = None if out is None else PicksFile(out, read, session.dataset, force)
        if tasks is not None:
            claim_tasks(tasks, read, session.dataset, force=force)
        selection = no_picks(session) if budget is None else session.next(budget, find=find)
        if tasks is not None:
            path = claim_tasks(tasks, read, session.dataset, force=force)
            write_tasks(selection.picks, session.dataset, path)
        if file is not None:
            file.write(selection.picks)
        summary = {**selection.summary, **session.estimate()}
    return replace(selection, summary=summary, warnings=notices)
