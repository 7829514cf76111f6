"""The labelling loop: ask what to label, record the answers, and see how far labelling has come."""

from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np
import polars as pl

from lindley.core.errors import InputError, collect_notices, notify
from lindley.core.label_types import TAGS, type_of
from lindley.core.options import documents_options
from lindley.core.origins import Origin
from lindley.core.protocols import Agent
from lindley.core.units import Unit, per_nat
from lindley.datasets import DataOptions, Dataset, Source, label_set
from lindley.execution import Runtime, Scheduler
from lindley.labelling._checks import check_share
from lindley.labelling._classes import Classes, ClassNames
from lindley.labelling._gathering import require_names
from lindley.labelling._labels import Labels
from lindley.labelling._picking import likeliest_rows, next_rows
from lindley.labelling._picks_file import picks_table
from lindley.labelling._priors import PriorSpecs
from lindley.labelling._progress import progress_figures
from lindley.labelling._selection import Selection
from lindley.labelling._workspace import Workspace
from lindley.representations import RepresentationSpec
from lindley.selection import Picks, check_budget, method_named


@documents_options
class Session:
    """A pool with its labels so far. The vectors are computed once, and serve every round.

    `select` is one round of it.

    Args:
        method: One that reads no label of the pool, such as `variance`, `bald` or `uniform`.
    """

    def __init__(
        self,
        data: Source,
        labels: Any = None,
        *,
        classes: ClassNames = None,
        names: bool = True,
        prior: PriorSpecs = None,
        method: str = "variance",
        checks: float = 0.2,
        rep: RepresentationSpec = None,
        agent: str | Agent = "gp",
        seed: int = 0,
        unit: Unit = "bits",
        device: str | None = None,
        jobs: int = 1,
        scheduler: Scheduler | None = None,
        progress: bool = True,
        **data_options: Unpack[DataOptions],
    ) -> None:
        per_nat(unit)
        check_share(checks)
        if method_named(method).reads_labels:
            raise InputError(
                f"{method} reads the label of each example that it considers, so it cannot say "
                "what to label. Use it with coreset, or leave out --method."
            )
        runtime = Runtime(device, jobs, scheduler, progress)
        self._workspace = Workspace.open(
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
        ).with_votes_combined()
        self._method, self._checks, self._unit, self._is_new_round = method, checks, unit, True

    @property
    def dataset(self) -> Dataset:
        """The data with the labels so far. Its training examples are the pool."""
        return self._workspace.dataset

    @property
    def labels(self) -> pl.DataFrame:
        """Every labelled row of the pool, as a table that `labels=` and `--labels` take."""
        return self._labels.table()

    def next(self, n: int, *, find: object = None) -> Selection:
        """The `n` rows most worth labelling. None is offered twice, answered or not.

        With a class or tag to `find`, they are those that are likeliest to have it, and none is
        drawn at random.
        """
        check_budget(n)
        workspace, labels = self._workspace, self._labels
        if not labels.sources and len(labels.labelled) == len(labels.codes):
            raise InputError(
                f"Every training row of {self.dataset.name} has a label, so none is left to pick. "
                "Leave blank those to pick from; to choose among labelled rows, use coreset."
            )
        summary = {"method": self._method, "n_candidates": int(np.sum(~labels.asked))}
        checks = self._checks if find is None else 0
        with collect_notices() as notices:
            if find is None or (wanted := self._class_to_find(str(find).strip())) is None:
                picks, origins = next_rows(workspace, self._method, n, checks)
            else:
                picks = likeliest_rows(workspace, wanted, n)
                origins = np.full(len(picks.rows), Origin.PICKED)
                n_found = int(labels.have(wanted)[labels.latest].sum())
                summary |= {"method": "find", "find": wanted, "n_found": n_found}
            table = picks_table(self.dataset, picks, self._unit, origins)
        self._workspace = workspace.with_offers(picks.rows, origins)
        self._is_new_round = True
        return Selection(table, workspace.learner.described() | summary, self._unit, notices)

    def record(self, row: int, label: object) -> None:
        """Give a row of the data, as in the picks' `row`, this label; None takes its label away.

        A label that differs from a known class only in case or spaces counts as that class.
        Tags are a list or a set, which is empty if none applies.
        """
        positions = np.flatnonzero(self.dataset.item_rows[self.dataset.train, 0] == row)
        if not len(positions):
            raise InputError(
                f"{self.dataset.name} has no training row {row!r}; give a pick's `row`."
            )
        position, labels = int(positions[0]), self._labels
        if self._is_new_round:
            labels, self._is_new_round = labels.from_source("this round"), False
        labels = labels.with_label(position, _as_text(label, self.dataset))
        self._workspace = self._workspace.with_labels(labels)

    def estimate(self) -> dict[str, Any]:
        """The labels' counts, the estimated accuracy and the rest of `select`'s summary."""
        labels = self._labels
        return {
            "n_labels": len(labels.labelled),
            "n_unlabelled": len(labels.codes) - len(labels.labelled),
            "n_random": int(np.sum(labels.origins[labels.labelled] == Origin.RANDOM)),
            "labels": labels.counts,
            "latest": labels.sources[-1] if labels.sources else None,
            "n_latest": int(labels.latest.sum()),
            **progress_figures(self._workspace, per_nat(self._unit), labels.latest),
        }

    def __repr__(self) -> str:
        n_labels, n_rows = len(self._labels.labelled), len(self._labels.codes)
        return f"Session({self.dataset.name!r}: {n_labels:,} of {n_rows:,} rows are labelled)"

    @property
    def _labels(self) -> Labels:
        return self._workspace.labels

    def _class_to_find(self, name: str) -> str | None:
        """None while the class has neither an example nor a guess to go by."""
        require_names(self.dataset, "--find")
        known = Classes(label_set(self.dataset)).spelled_in_file([name])[name]
        guessed = self._workspace.learner.priors.chance_of(known, self.dataset.train)
        if not (self._labels.counts.get(known) or guessed.any()):
            notify(
                f"No row has the label {name!r} yet, so these picks explore the pool instead. One "
                "example is enough to find others: label one that you know of, or check the name."
            )
            return None
        return known


def workspace_of(session: Session) -> Workspace:
    """The session as it stands."""
    return session._workspace


def no_picks(session: Session) -> Selection:
    """A round in which nothing is picked."""
    picks = Picks(np.arange(0), np.zeros(0))
    table = picks_table(session.dataset, picks, session._unit, Origin.PICKED)
    return Selection(table, session._workspace.learner.described(), session._unit, ())


def _as_text(label: object, dataset: Dataset) -> str | None:
    """The label in the spelling of its classes; None for a blank or NaN."""
    label_type, classes = type_of(dataset), Classes(label_set(dataset))
    if isinstance(label, Iterable) and not isinstance(label, str):
        if label_type is not TAGS:
            raise InputError(
                f"The label {label!r} is a collection, but these labels are {label_type.plural}. "
                "For several tags a row, start the session with label_type='tags'."
            )
        names: Iterable[str] = filter(None, map(_as_name, label))
    elif text := _as_name(label):
        names = [text] if text in classes.names else label_type.parts(text)
    else:
        return None
    return label_type.joined(map(classes.spelled, names))


def _as_name(value: object) -> str:
    name = "" if value is None or value != value else str(value).strip()
    # A column of whole numbers turns into floats wherever one is missing.
    return name.removesuffix(".0") if isinstance(value, float | np.floating) else name
