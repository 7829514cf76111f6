"""The labelling loop: ask what to label, record the answers, and see how far labelling has come."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, Unpack

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, collect_notices, muted_notices, notify
from lindley.core.examples import UNLABELLED
from lindley.core.protocols import Agent
from lindley.core.units import Unit, per_nat
from lindley.datasets import DataOptions, Source, describe, label_set, load, typed
from lindley.execution import Runtime, Scheduler
from lindley.labelling._digests import row_digests
from lindley.labelling._label_files import gather_labels, source_name
from lindley.labelling._picker import Picker, without_blank_texts
from lindley.labelling._picks_file import picks_table
from lindley.labelling._progress import progress_figures
from lindley.labelling._review import with_votes_combined
from lindley.labelling._selection import Selection, class_counts
from lindley.labelling._spelling import loosely
from lindley.representations import RepresentationSpec
from lindley.selection import check_budget, method_named


def label_sources(labels: Any) -> list[Any]:
    """The `labels` of a command as a list of files and data frames."""
    if isinstance(labels, list | tuple):
        return list(labels)
    return [] if labels is None else [labels]


class Session:
    """A pool with its labels so far. The vectors are computed once, and serve every round.

    `select` is one round of it, and takes the same arguments.

    Attributes:
        dataset: The data with the labels so far. Its training examples are the pool.
    """

    def __init__(
        self,
        data: Source,
        labels: Any = None,
        *,
        classes: str | Sequence[object] | None = None,
        method: str = "variance",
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
        if method_named(method).reads_labels:
            raise InputError(
                f"{method} reads the label of each example that it considers, so it cannot say "
                "what to label. Use it with coreset, or leave out --method."
            )
        runtime, sources = Runtime(device, jobs, scheduler, progress), label_sources(labels)
        self.dataset = without_blank_texts(load(data, **data_options))
        self._picker = Picker(
            dataset=self.dataset, method=method, rep=rep, agent=agent, seed=seed, runtime=runtime
        )
        self._expected = tuple(_class_names(classes))
        known = gather_labels(self.dataset, sources, self._expected, data_options)
        self._had_no_pool = not sources and (known.labels != UNLABELLED).all()
        self.dataset = with_votes_combined(known, self._picker)
        self._unit, self._options = unit, data_options
        self._offered, self._latest, self._confirmed = known.passed, known.latest, known.confirmed
        self._latest_source = source_name(sources[-1], len(sources)) if sources else None
        self._is_new_round = True

    @property
    def labels(self) -> pl.DataFrame:
        """Every labelled row of the pool, as a table that `labels=` and `--labels` take."""
        examples = self.dataset.train[self._labels != UNLABELLED]
        described = describe(self.dataset, examples)
        return described.insert_column(2, row_digests(self.dataset, examples))

    def next(self, n: int, *, find: object = None) -> Selection:
        """The `n` rows most worth labelling. None is offered twice, answered or not.

        With a class to `find`, they are those that are likeliest to belong to it.
        """
        check_budget(n)
        if self._had_no_pool and (self._labels != UNLABELLED).all():
            raise InputError(
                f"Every training row of {self.dataset.name} has a label, so none is left to pick. "
                "Leave blank those to pick from; to choose among labelled rows, use coreset."
            )
        is_chosen = (self._labels != UNLABELLED) | self._offered
        chosen, available = np.flatnonzero(is_chosen), np.flatnonzero(~is_chosen)
        hunt: dict[str, Any] = {}
        with collect_notices() as notices:
            if find is None or (wanted := self._class_to_find(str(find).strip())) is None:
                picks = self._picker.pick(self.dataset, n, len(available), chosen=chosen)
            else:
                picks = self._picker.find(self._labels, wanted, n, available)
                n_found = int(np.sum(self._labels[self._latest] == wanted))
                hunt = {"method": "find", "find": self.dataset.classes[wanted], "n_found": n_found}
            table = picks_table(self.dataset, picks, self._unit)
        self._offered[picks.rows], self._is_new_round = True, True
        summary = {**self._picker.settings(), "n_candidates": len(available), **hunt}
        return Selection(table, summary, self._unit, notices)

    def record(self, row: int, label: object) -> None:
        """Give a row of the data, as in the picks' `row`, this label; None takes its label away.

        A label that differs from a known class only in case or spaces counts as that class.
        """
        positions = np.flatnonzero(self.dataset.item_rows[self.dataset.train, 0] == row)
        if not len(positions):
            raise InputError(
                f"{self.dataset.name} has no training row {row!r}; give a pick's `row`."
            )
        name = "" if label is None or label != label else str(label).strip()
        position, names = int(positions[0]), self.dataset.classes
        was_blank = self._labels[position] == UNLABELLED
        alike = [each for each in names if loosely(each) == loosely(name)]
        self._relabel({position: alike[0] if len(alike) == 1 else name})
        if self._is_new_round:
            self._latest[:], self._latest_source, self._is_new_round = False, "this round", False
        self._latest[position] = bool(name) and (was_blank or self._latest[position])

    def estimate(self) -> dict[str, Any]:
        """The labels' counts, the estimated accuracy and the rest of `select`'s summary."""
        n_labels = int((self._labels != UNLABELLED).sum())
        return {
            "n_labels": n_labels,
            "n_unlabelled": len(self._labels) - n_labels,
            "labels": class_counts(self._labels, label_set(self.dataset)),
            "latest": self._latest_source,
            "n_latest": int(self._latest.sum()),
            **progress_figures(self._picker, self.dataset, self._latest, per_nat(self._unit)),
        }

    @property
    def _labels(self) -> Ints:
        return self.dataset.labels[self.dataset.train]

    def _relabel(self, names: Mapping[int, str]) -> None:
        """Give these training examples these labels, or none for an empty name.

        A class goes with its last label, unless it is expected: a slip must not stay a class.
        """
        dataset, labels = self.dataset, self.dataset.labels.copy()
        classes = list(dict.fromkeys([*dataset.classes, *filter(None, names.values())]))
        positions = {name: at for at, name in enumerate(classes)} | {"": UNLABELLED}
        labels[dataset.train[list(names)]] = [positions[name] for name in names.values()]
        expected = set(map(loosely, self._expected))
        kept = np.bincount(labels[labels != UNLABELLED], minlength=len(classes)) > 0
        kept[~kept] = [loosely(name) in expected for name in compress(classes, ~kept)]
        labels = np.r_[np.cumsum(kept) - 1, UNLABELLED][labels]
        dataset = replace(dataset, labels=labels, classes=tuple(compress(classes, kept)))
        with muted_notices():  # They would come again with every answer.
            self.dataset = typed(dataset, self._options)

    def _class_to_find(self, name: str) -> int | None:
        """None while the class has no example to go by."""
        if self.dataset.numbers is not None:
            raise InputError("--find needs classes, and these labels are numbers; leave it out.")
        classes = self.dataset.classes
        alike = [at for at, each in enumerate(classes) if loosely(each) == loosely(name)]
        wanted = classes.index(name) if name in classes else next(iter(alike), None)
        if wanted is None or wanted not in self._labels:
            notify(
                f"No row has the label {name!r} yet, so these picks explore the pool instead. One "
                "example is enough to find others: label one that you know of, or check the name."
            )
            return None
        return wanted


def _class_names(classes: str | Sequence[object] | None) -> list[str]:
    listed = classes.split(",") if isinstance(classes, str) else () if classes is None else classes
    return [name for each in listed if (name := str(each).strip())]
