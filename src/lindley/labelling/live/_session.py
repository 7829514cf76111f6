"""Answers that come one at a time, from any thread, and are on disk before they count."""

import math
import threading
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from lindley.agents import GP, Linear, resolve_agent
from lindley.core.arrays import Bools, Ints
from lindley.core.errors import InputError, muted_notices
from lindley.core.examples import UNLABELLED
from lindley.core.protocols import Featured
from lindley.core.seeds import stream
from lindley.datasets import Source, label_set, label_text
from lindley.labelling._label_files import Classes
from lindley.labelling._session import Session
from lindley.labelling._spelling import loosely
from lindley.labelling.live._answers import Answer, AnswerFile
from lindley.labelling.live._check import Check
from lindley.labelling.live._search import Keywords
from lindley.labelling.live._snapshot import Snapshot
from lindley.selection import LivePicker

_LONGEST_LABEL = 200


class ConflictError(InputError):
    """An answer was given in view of a label that has changed since."""


class LiveSession(Session):
    """A `Session` with a file of answers. Rows are positions among the training examples.

    A row's answer is its label, `""` if it was skipped, or None while it is open.

    Attributes:
        snapshot: The labels now, for slow work.
        check: The check of a random sample, once one is drawn.
    """

    snapshot: Snapshot

    def __init__(self, file: AnswerFile, data: Source, labels: Any, **settings: Any) -> None:
        """Go on from `file`; `settings` are those of `Session`."""
        name, agent = resolve_agent(settings.get("agent", "gp"))
        if not isinstance(agent, GP | Linear):
            raise InputError(
                f"The page learns from each answer in closed form, which {name} cannot. Use gp or "
                "linear here; afterwards, lindley fit takes these labels and any agent."
            )
        super().__init__(data, labels, **settings)
        self._file, self._lock = file, threading.RLock()
        self._came_labelled, self._came_skipped = self._labels != UNLABELLED, self._offered.copy()
        file.find_rows(self.dataset)
        self._options = {**self._options, "decimal": None}
        known = Classes(label_set(self.dataset), ())
        saved = {at: each.label for at, each in file.answers.items() if each.label}
        self._relabel(
            {at: known.names[known.find(name, str(file.path))] for at, name in saved.items()}
        )
        # No later answer may turn classes into numbers, or be read with another decimal mark.
        self._options = {**self._options, "label_type": self.dataset.label_type, "decimal": "."}
        self._check_file = file.path.with_suffix(".check.npz")
        self.check = Check.load(self._check_file, self.dataset)

        picker, answered = self._picker, self._answered()
        picker.prepare(int(answered.sum()), label_set(self.dataset))
        picker.inputs_of(self.dataset.test)
        assert isinstance(picker.learner, Featured)
        rng = stream(picker.seed, "live", int(answered.sum()))
        self._live_picker = LivePicker(picker.learner, picker.inputs, answered, rng)
        # All vectors are extracted, and the terminal is no longer watched.
        picker.runtime.jobs, picker.runtime.scheduler, picker.runtime.progress = 1, None, False
        self._catch_up()

    def answer_of(self, position: int) -> str | None:
        """A row's answer."""
        with self._lock:
            if (label := int(self.dataset.labels[self.dataset.train[position]])) != UNLABELLED:
                return self.dataset.classes[label]
            return "" if position in self._file.answers or self._came_skipped[position] else None

    def answer(
        self, position: int, label: str | None, *, was: str | None, review: bool = False
    ) -> str | None:
        """Save a row's answer in place of the one that it `was`, and return it as it is spelled.

        A `review` marks the label as checked. To repeat a call changes nothing.
        """
        with self._lock:
            now, label = self.answer_of(position), label and self._spelled(label)
            if now not in (was, label):
                found = "reopened" if now is None else f"labelled {now!r}" if now else "skipped"
                raise ConflictError(f"That row was {found} meanwhile, perhaps in another tab.")
            if not label and self._came_labelled[position]:
                raise InputError("A label of the data can be changed, but not removed.")
            if now != label or (review and not self.snapshot.settled[position]):
                given = was if review and label else None
                self._save({position: None if label is None else Answer(label, given or None)})
            return self.answer_of(position)

    def rename(self, old: str, new: str) -> str:
        """Give a class another name, and return it. If that is in use, the two classes merge."""
        with self._lock:
            dataset = self.dataset
            if old not in label_set(dataset):
                raise ConflictError(f"There is no class {old!r} any more.")
            if self.check is not None:
                raise InputError("A check has frozen the class names. Discard it, under Finish.")
            is_old = dataset.labels == dataset.classes.index(old)
            if np.delete(is_old, dataset.train).any():
                raise InputError(
                    f"The test rows have the class {old!r} too. Rename it in the data."
                )
            if (new := self._spelled(new, instead_of=old)) == old:
                return old
            answers, positions = self._file.answers, np.flatnonzero(is_old[dataset.train]).tolist()
            reviewed = {at for at in positions if at in answers and answers[at].given}
            if not positions:
                raise InputError(f"No row has the class {old!r} yet. It comes from --classes.")
            self._save({at: Answer(new, new if at in reviewed else None) for at in positions}, old)
            return new

    def upcoming(self) -> int | None:
        """The open row that is most worth labelling; None when there is none."""
        with self._lock:
            return self._live_picker.next_row(self._in_check())

    def likeliest(self, position: int) -> list[str]:
        """The classes for a row, likeliest first; for a row of the check, in their own order."""
        with self._lock:
            classes = label_set(self.dataset)
            if not classes or self._in_check()[position]:
                return sorted(classes, key=str.casefold)
            return [classes[each] for each in self._live_picker.likeliest(position)]

    def search(self, query: str) -> Ints:
        """The open rows that have every word of `query` in them."""
        found = self._keywords.matching(query)
        with self._lock:
            return np.flatnonzero(found & ~self._answered() & ~self._in_check())

    def history(self, answer: str | None = None) -> Ints:
        """The rows with any answer, or with that one: the newest first, then those of the data."""
        with self._lock:
            own = np.array(list(self._file.answers), np.intp)[::-1]
            rows: Ints = np.r_[own, np.setdiff1d(np.flatnonzero(self._answered()), own)]
            if answer is None:
                return rows
            return np.extract(
                np.array([*self.dataset.classes, ""], object)[self._labels[rows]] == answer, rows
            )

    def start_check(self, max_error: float, budget: int) -> None:
        """Freeze the model's predictions and draw the rows to check, unless that has been done."""
        drawn = self.check or Check.draw(self.snapshot, max_error, budget, self._picker.seed)
        with self._lock:
            if self.check is None:
                drawn.save(self._check_file)
                self.check = drawn
                self._catch_up()

    def discard_check(self) -> None:
        """Forget the frozen predictions. The answers to the check stay, as labels."""
        with self._lock:
            self._check_file.unlink(missing_ok=True)
            self.check = None
            self._catch_up()

    @cached_property
    def _keywords(self) -> Keywords:
        return Keywords(self.dataset)

    def _spelled(self, typed: str, instead_of: str | None = None) -> str:
        """The label as it will be read back from the file: that of a known class, if it is one."""
        if typed in self.dataset.classes:
            return typed
        name = label_text(pl.Series([" ".join(typed.split())]))[0]
        if not name or len(name) > _LONGEST_LABEL:
            raise InputError(f"A label needs 1 to {_LONGEST_LABEL} characters.")
        if self.dataset.numbers is not None:
            return _as_number(name)
        with muted_notices():
            known = Classes([each for each in self.dataset.classes if each != instead_of], ())
            return known.names[known.find(name, "That label")]

    def _save(self, changes: Mapping[int, Answer | None], renamed: str = "") -> None:
        self._file.save(changes)
        self._came_skipped[list(changes)] = False
        self._expected = tuple(name for name in self._expected if loosely(name) != loosely(renamed))
        self._relabel({at: each.label if each else "" for at, each in changes.items()})
        self._catch_up()

    def _catch_up(self) -> None:
        labels, classes = self._labels, label_set(self.dataset)
        if self.dataset.numbers is not None:  # Their values do not matter to the picks.
            labels = np.full(len(labels), UNLABELLED)
        self._live_picker.follow(labels, len(classes), self._answered())
        # A review would show the model's opinion of a row that is there to test the model.
        settled = self._confirmed | self._in_check()
        settled[[at for at, each in self._file.answers.items() if each.given]] = True
        self.snapshot = Snapshot(self.dataset, settled, self._picker)

    def _answered(self) -> Bools:
        answered: Bools = self._came_labelled | self._came_skipped
        answered[list(self._file.answers)] = True
        return answered

    def _in_check(self) -> Bools:
        sampled = np.zeros(len(self._came_labelled), dtype=bool)
        sampled[[] if self.check is None else self.check.positions] = True
        return sampled


def _as_number(typed: str) -> str:
    try:
        number = float(typed.replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{typed[:40]!r} is not a number. Type it like 1250 or -0.75.")
    return repr(number + 0.0).removesuffix(".0")
