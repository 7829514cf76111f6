"""`lindley.coreset`: which labelled examples to keep."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from lindley.core.errors import InputError, collect_notices, muted_notices, notify
from lindley.core.examples import UNLABELLED
from lindley.core.files import StrPath
from lindley.core.options import documents_options
from lindley.core.origins import Origin
from lindley.core.protocols import Agent
from lindley.core.units import Unit, per_nat
from lindley.datasets import (
    DataOptions,
    Dataset,
    Source,
    describe,
    load,
    subset_writer,
)
from lindley.execution import Runtime, Scheduler
from lindley.labelling import (
    Labels,
    PicksFile,
    Selection,
    Workspace,
    kept_picks,
    origin_of,
    picks_table,
    rows_to_drop,
)
from lindley.representations import RepresentationSpec
from lindley.selection import LABEL_AWARE, Picks, Suspects, check_budget
from lindley.store import claim, may_hold_labels, with_checksum

_ROUND = 10


@documents_options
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
        budget: How many examples to keep.
        method: `lift`, `csd` and `batchcsd` read every label. The methods of `select` learn the
            labels of their own picks after every 10, and also take data with no labels at all.
        labels: More labels, as for `select`, such as an audit's table with corrections. `clean`
            keeps the rows that were checked there.
        clean: First drop the rows that an ensemble of the agent contradicts or is unsure of. They
            are listed in the result's `dropped`, and beside `out` in `NAME.dropped.csv`.
        out: A CSV file for the picks.
        subset: A file or folder for the kept examples themselves, in the format of `data`.
    """
    per_nat(unit)
    check_budget(budget)
    origin, runtime = origin_of(method), Runtime(device, jobs, scheduler, progress)
    with collect_notices() as notices:
        workspace = Workspace.open(
            data, labels, data_options, rep=rep, agent=agent, seed=seed, runtime=runtime
        )
        own, read = workspace.learner.dataset, workspace.files
        file = None if out is None else PicksFile(out, read, workspace.dataset, force)
        dropped_out = replace(file, out=dropped_file(file.path)) if file and clean else None
        if subset is not None:
            write_subset = subset_writer(data, own, subset, **data_options)
            taken = [each.path.resolve() for each in (file, dropped_out) if each]
            if Path(subset).expanduser().resolve() in taken:
                raise InputError(f"--out and --subset are both {subset}; give each its own file.")
            _claim_subset(subset, read, own, data_options, force=force)

        workspace = workspace.with_votes_combined()
        dataset, dropped = workspace.dataset, None
        _check_labels(workspace.labels, method)
        if clean:
            found = rows_to_drop(workspace)
            dropped = _dropped_table(dataset, found, unit)
            workspace = workspace.with_labels(workspace.labels.with_codes(found.rows, UNLABELLED))
            if dropped_out is not None:
                dropped_out.write(dropped)
        candidates = workspace.labels
        in_rounds = len(candidates.labelled) and method not in LABEL_AWARE
        picks = kept_picks(workspace, method, budget, _ROUND if in_rounds else None)

        table = picks_table(dataset, picks, unit, Origin.PICKED if clean else origin)
        if file is not None:
            file.write(table)
        if subset is not None:
            write_subset(dataset.train[picks.rows])
            as_written = describe(own, own.train[picks.rows])["label"]
            if n_changed := table["label"].ne_missing(as_written).sum():
                notify(
                    f"{subset} has the rows as they are in the data. {n_changed:,} of them have "
                    "another label in the picks, from --labels or from the votes."
                )
        kept = candidates.counts_among(picks.rows)
        if lost := [name for name, count in candidates.counts.items() if count and not kept[name]]:
            notify(
                f"The picks hold no example of {len(lost)} class(es), such as {lost[0]!r}. A "
                "learner cannot predict those from the picks alone; raise the budget to keep them."
            )
        summary = workspace.learner.described() | {
            "method": method,
            "n_candidates": len(candidates.labelled) or len(dataset.train),
            "kept_labels": kept,
        }
    return Selection(table, summary, unit, notices, dropped)


def dropped_file(picks: Path) -> Path:
    """Where the rows that cleaning dropped are listed."""
    return picks.with_suffix(".dropped.csv")


def _check_labels(labels: Labels, method: str) -> None:
    name, n_blank = labels.dataset.name, len(labels.codes) - len(labels.labelled)
    if not len(labels.labelled) and method in LABEL_AWARE:
        raise InputError(
            f"{name} has no labelled training rows for {method} to choose among. Name a table's "
            "labels with --label, or keep a varied set with --method variance."
        )
    if n_blank and len(labels.labelled):
        notify(f"{n_blank:,} row(s) have no label, and are not candidates.")


def _dropped_table(dataset: Dataset, found: Suspects, unit: Unit) -> pl.DataFrame:
    """A table like that of the picks, with the label that the ensemble prefers, if another."""
    given = dataset.labels[dataset.train[found.rows]]
    names = [
        None if other == own else dataset.classes[other]
        for other, own in zip(found.suggested, given, strict=True)
    ]
    table = picks_table(dataset, Picks(found.rows, found.scores), unit, Origin.PICKED)
    return with_checksum(table.with_columns(pl.Series("suggested", names, pl.String)))


def _claim_subset(
    out: StrPath, inputs: Sequence[object], data: Dataset, options: DataOptions, *, force: bool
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
