"""`lindley.coreset`: which labelled examples to keep."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, collect_notices, muted_notices, notify
from lindley.core.examples import UNLABELLED
from lindley.core.files import StrPath
from lindley.core.protocols import Agent
from lindley.core.units import Unit, per_nat
from lindley.datasets import (
    DataOptions,
    Dataset,
    Source,
    describe,
    label_set,
    load,
    subset_writer,
)
from lindley.execution import Runtime, Scheduler
from lindley.labelling import (
    Picker,
    PicksFile,
    Selection,
    class_counts,
    gather_labels,
    label_sources,
    picks_table,
    relabelled,
    with_votes_combined,
    without_blank_texts,
)
from lindley.representations import RepresentationSpec
from lindley.selection import LABEL_AWARE, Picks, Suspects, check_budget
from lindley.store import claim, may_hold_labels, with_checksum

_ROUND = 10


def coreset(
    data: Source,
    *,
    budget: int,
    method: str = "lift",
    labels: Any = None,
    rep: RepresentationSpec = None,
    agent: str | Agent = "gp",
    clean: bool = False,
    out: StrPath | None = None,
    subset: StrPath | None = None,
    seed: int = 0,
    unit: Unit = "bits",
    device: str | None = None,
    jobs: int = 1,
    scheduler: Scheduler | None = None,
    force: bool = False,
    progress: bool = True,
    **data_options: Unpack[DataOptions],
) -> Selection:
    """The labelled training examples that are most worth keeping, best first.

    Args:
        data: Whatever `lindley.load` takes.
        budget: How many examples to keep.
        method: `lift`, `csd` and `batchcsd` read every label. The methods of `select` learn the
            labels of their own picks after every 10, and also take data with no labels at all.
        labels: More labels, as for `select`, such as an audit's table with corrections. `clean`
            keeps the rows that were checked there.
        rep: One representation, such as `edges` or `hf:facebook/dinov2-small`.
        agent: The learner that the examples are for.
        clean: First drop the rows that an ensemble of the agent contradicts or is unsure of. They
            are listed in the result's `dropped`, and beside `out` in `NAME.dropped.csv`.
        out: A CSV file for the picks.
        subset: A file or folder for the kept examples themselves, in the format of `data`.
        seed: Fixes every random choice.
        unit: Of the scores.
        device: Where encoders and networks run, such as `cuda`.
        jobs: How many processes share an encoder's work on this machine.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`, for that work.
        force: Replace a file at `subset`, or one at `out` that holds no picks.
        progress: Show progress bars.
        **data_options: How to read `data`.
    """
    per_nat(unit)
    check_budget(budget)
    runtime = Runtime(device, jobs, scheduler, progress)
    sources = label_sources(labels)
    read = [data, data_options.get("test"), rep, *sources]
    with collect_notices() as notices:
        own = without_blank_texts(load(data, **data_options))
        known = gather_labels(own, sources, (), data_options)
        dataset = known.dataset
        picker = Picker(
            dataset=dataset, method=method, rep=rep, agent=agent, seed=seed, runtime=runtime
        )
        file = None if out is None else PicksFile(out, read, dataset, force)
        dropped_out = (
            PicksFile(dropped_file(file.path), read, dataset, force) if file and clean else None
        )
        write_subset = (
            None if subset is None else subset_writer(data, dataset, subset, **data_options)
        )
        if subset is not None:
            taken = [each.path.resolve() for each in (file, dropped_out) if each]
            if Path(subset).expanduser().resolve() in taken:
                raise InputError(f"--out and --subset are both {subset}; give each its own file.")
            _claim_subset(subset, read, own, data_options, force=force)

        dataset = with_votes_combined(known, picker)
        labels = dataset.labels[dataset.train]
        _check_labels(labels, dataset.name, method)
        dropped = None
        if clean:
            found = picker.suspects(labels)
            is_open = ~known.confirmed[found.rows]
            found = Suspects(found.rows[is_open], found.scores[is_open], found.suggested[is_open])
            dropped, labels[found.rows] = _dropped_table(dataset, found, unit), UNLABELLED
            if dropped_out is not None:
                dropped_out.write(dropped)
        n_labelled = int(np.count_nonzero(labels != UNLABELLED))
        in_rounds = n_labelled and method not in LABEL_AWARE
        n_candidates = n_labelled or len(labels)
        picks = picker.pick(
            relabelled(dataset, labels, dataset.classes, {"label_type": dataset.label_type}),
            budget,
            n_candidates,
            batch_size=_ROUND if in_rounds else None,
        )

        table = picks_table(dataset, picks, unit)
        if file is not None:
            file.write(table)
        if write_subset is not None:
            write_subset(dataset.train[picks.rows])
            if n_changed := (
                table["label"].ne_missing(picks_table(own, picks, unit)["label"])
            ).sum():
                notify(
                    f"{subset} has the rows as they are in the data. {n_changed:,} of them have "
                    "another label in the picks, from --labels or from the votes."
                )
        kept = class_counts(labels[picks.rows], label_set(dataset))
        available = class_counts(labels, label_set(dataset))
        if lost := [name for name, count in available.items() if count and not kept[name]]:
            notify(
                f"The picks hold no example of {len(lost)} class(es), such as {lost[0]!r}. A "
                "learner cannot predict those from the picks alone; raise the budget to keep them."
            )
        summary = {**picker.settings(), "n_candidates": n_candidates, "kept_labels": kept}
    return Selection(table, summary, unit, notices, dropped)


def dropped_file(picks: Path) -> Path:
    """Where the rows that cleaning dropped are listed."""
    return picks.with_suffix(".dropped.csv")


def _check_labels(labels: Ints, name: str, method: str) -> None:
    n_blank = np.count_nonzero(labels == UNLABELLED)
    if n_blank == len(labels) and method in LABEL_AWARE:
        raise InputError(
            f"{name} has no labelled training rows for {method} to choose among. Name a table's "
            "labels with --label, or keep a varied set with --method variance."
        )
    if 0 < n_blank < len(labels):
        notify(f"{n_blank:,} row(s) have no label, and are not candidates.")


def _dropped_table(dataset: Dataset, found: Suspects, unit: Unit) -> pl.DataFrame:
    """A table like that of the picks, with the label that the ensemble prefers, if another."""
    given = dataset.labels[dataset.train[found.rows]]
    names = [
        None if other == own else dataset.classes[other]
        for other, own in zip(found.suggested, given, strict=True)
    ]
    table = picks_table(dataset, Picks(found.rows, found.scores), unit)
    return with_checksum(table.with_columns(pl.Series("suggested", names, pl.String)))


def _claim_subset(
    out: StrPath, inputs: list[object], data: Dataset, options: DataOptions, *, force: bool
) -> None:
    without_test: DataOptions = {**options, "test": None}

    def holds_other_labels(path: Path) -> bool:
        """An earlier subset has labels too, but only copies of those in the data."""
        if not may_hold_labels(path):
            return False
        with suppress(InputError), muted_notices():
            earlier = load(path, **without_test)
            return earlier.schema.header != data.schema.header or not _lines(earlier) <= _lines(
                data
            )
        return True

    if not Path(out).expanduser().is_dir():
        claim(out, inputs, force=force, holds_labels=holds_other_labels)


def _lines(dataset: Dataset) -> set[tuple[str, ...]]:
    return set(describe(dataset, np.arange(len(dataset))).drop("row", "id").rows())
