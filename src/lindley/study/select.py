"""`lindley.select`: which examples to label next."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from lindley.core.errors import collect_notices
from lindley.core.files import StrPath
from lindley.core.protocols import Agent
from lindley.core.units import Unit
from lindley.datasets import DataOptions, Source
from lindley.execution import Scheduler
from lindley.labelling import (
    PicksFile,
    Selection,
    Session,
    claim_tasks,
    label_sources,
    write_tasks,
)
from lindley.representations import RepresentationSpec
from lindley.selection import check_budget


def select(
    data: Source,
    *,
    budget: int,
    method: str = "variance",
    find: object = None,
    labels: Any = None,
    classes: str | Sequence[object] | None = None,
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
        data: Whatever `lindley.load` takes. Rows with a blank label are the pool.
        budget: How many examples to pick.
        method: One that reads no label of the pool, such as `variance`, `bald` or `uniform`.
        find: A class to hunt for. Once it has an example, the picks are the rows likeliest to
            belong to it, whatever the `method`.
        labels: Earlier picks with their `label` column filled in: a file, a data frame, or a list
            of them with the oldest first. Any table with `label`, and `row` or `id`, will do.
        classes: The labels to expect, as a list or separated by commas.
        rep: One representation, such as `tfidf` or `hf:facebook/dinov2-small`.
        agent: The learner that the labels are for.
        out: A CSV file for the picks.
        tasks: A file for the picks as tasks: `NAME.json` for Label Studio, with a labelling
            interface in `NAME.xml`, or `NAME.jsonl` for doccano. `labels` takes their exports.
        seed: Fixes every random choice.
        unit: Of the scores and the summary.
        device: Where encoders and networks run, such as `cuda`.
        jobs: How many processes share an encoder's work on this machine.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`, for that work.
        force: Replace a file at `out` that holds no picks.
        progress: Show progress bars.
        **data_options: How to read `data`.
    """
    check_budget(budget)
    read = [data, data_options.get("test"), *label_sources(labels)]
    with collect_notices() as notices:
        session = Session(
            data,
            labels,
            classes=classes,
            method=method,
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
        file = None if out is None else PicksFile(out, read, session.dataset, force)
        if tasks is not None:
            claim_tasks(tasks, read, session.dataset, force=force)
        selection = session.next(budget, find=find)
        if tasks is not None:
            path = claim_tasks(tasks, read, session.dataset, force=force)
            write_tasks(selection.picks, session.dataset, path)
        if file is not None:
            file.write(selection.picks)
        summary = {**selection.summary, **session.estimate()}
    return replace(selection, summary=summary, warnings=notices)
