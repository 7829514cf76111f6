"""`lindley.select`: which examples to label next."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any, Unpack

import numpy as np

from lindley.agents import GP
from lindley.core.errors import InputError, collect_notices
from lindley.core.examples import UNLABELLED, Examples
from lindley.core.files import StrPath
from lindley.core.protocols import Agent, Featured, adapted
from lindley.core.seeds import stream
from lindley.core.units import Unit, per_nat
from lindley.datasets import DataOptions, Source, load
from lindley.execution import Scheduler, start_workers
from lindley.labelling import (
    Labelling,
    Picker,
    Selection,
    Standing,
    claim_picks,
    class_counts,
    gather_labels,
    picks_table,
    source_name,
    standing,
)
from lindley.representations import RepresentationSpec
from lindley.selection import LABEL_AWARE
from lindley.store import write_csv


def select(
    data: Source,
    *,
    budget: int,
    method: str = "variance",
    labels: Any = None,
    classes: str | Sequence[object] | None = None,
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
) -> Selection:
    """The unlabelled training examples most worth labelling, and how far labelling has come.

    Args:
        data: Whatever `lindley.load` takes. Rows with a blank label are the pool.
        budget: How many examples to pick.
        method: One that reads no label of the pool, such as `variance`, `bald` or `uniform`.
        labels: Earlier picks with their `label` column filled in: a file, a data frame, or a list
            of them with the oldest first. Any table with `label`, and `row` or `id`, will do.
        classes: The labels to expect, as a list or separated by commas.
        rep: One representation, such as `tfidf` or `hf:facebook/dinov2-small`.
        agent: The learner that the labels are for.
        out: A CSV file for the picks.
        seed: Fixes every random choice.
        unit: Of the scores and the summary.
        device: Where encoders and networks run, such as `cuda`.
        jobs: How many processes share an encoder's work on this machine.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`, for that work.
        force: Replace a file at `out` that holds no picks.
        progress: Show progress bars.
        **data_options: How to read `data`.
    """
    scale = per_nat(unit)
    if method in LABEL_AWARE:
        raise InputError(
            f"{method} reads the label of each example that it considers, so it cannot say what "
            "to label. Use it with coreset, or leave out --method."
        )
    sources = (
        [] if labels is None else list(labels) if isinstance(labels, list | tuple) else [labels]
    )
    read = [data, data_options.get("test"), *sources]
    with collect_notices() as notices, start_workers(jobs, scheduler) as workers:
        dataset = load(data, **data_options)
        picker = Picker(
            dataset=dataset,
            method=method,
            budget=budget,
            rep=rep,
            agent=agent,
            seed=seed,
            device=device,
            workers=workers,
            progress=progress,
        )
        if out is not None:
            claim_picks(out, read, dataset, force=force)
        known = gather_labels(dataset, sources, _class_names(classes), data_options)
        chosen = np.flatnonzero((known.labels != UNLABELLED) | known.passed)
        n_candidates = len(known.labels) - len(chosen)
        if not n_candidates and not sources:
            raise InputError(
                f"Every training row of {dataset.name} has a label, so none is left to pick. Leave "
                "blank those to pick from; to choose among labelled rows, use coreset."
            )
        picks = picker.pick(known.labels, known.classes, n_candidates, chosen=chosen)
        table = picks_table(dataset, picks, unit)
        if out is not None:  # claimed again, since labels may have been saved there meanwhile
            write_csv(table, claim_picks(out, read, dataset, force=force), for_spreadsheet=True)
        summary = {
            **picker.settings(),
            "n_candidates": n_candidates,
            "labels": class_counts(known.labels, known.classes),
            "latest": source_name(sources[-1], len(sources)) if sources else None,
            "n_latest": int(known.latest.sum()),
            **_figures(picker, known, scale),
        }
    return Selection(table, summary, unit, notices)


def _class_names(classes: str | Sequence[object] | None) -> list[str]:
    listed = classes.split(",") if isinstance(classes, str) else () if classes is None else classes
    return [name for each in listed if (name := str(each).strip())]


def _figures(picker: Picker, known: Labelling, scale: float) -> dict[str, float | None]:
    """The fields of `Standing`, in the user's unit; all None until two labels differ."""
    labelled, rng = known.labels != UNLABELLED, stream(picker.seed, "standing")
    figures = dict.fromkeys(field.name for field in fields(Standing))
    if len(np.unique(known.labels[labelled])) < 2:
        return figures
    dataset = picker.dataset
    groups = dataset.groups_of(dataset.train[labelled])
    examples = Examples(picker.inputs[labelled], known.labels[labelled], known.classes, groups)
    # A network would have to be trained again for each example left out.
    is_closed_form = isinstance(picker.learner, Featured)
    judge = picker.learner if is_closed_form else adapted(GP(), picker.inputs, rng)
    if found := standing(judge, examples, known.latest[labelled], rng):
        for name, value in asdict(found).items():
            figures[name] = value if value is None or name.endswith("accuracy") else value * scale
    return figures
