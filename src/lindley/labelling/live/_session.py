"""Answers that come one at a time, from any thread, and are on disk before they count."""

import math
import threading
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from lindley.agents import GP, Linear
from lindley.core.arrays import Bools, Ints
from lindley.core.errors import InputError
from lindley.core.examples import UNLABELLED
from lindley.core.origins import Origin
from lindley.core.protocols import Featured
from lindley.core.seeds import stream
from lindley.datasets import DataOptions, Dataset, label_set, label_text
from lindley.labelling._checks import are_checks, check_share, draw_checks
from lindley.labelling._classes import Classes
from lindley.labelling._labels import Labels
from lindley.labelling._workspace import Workspace
from lindley.labelling.live._answers import AnswerFile, Entry
from lindley.labelling.live._check import Check
from lindley.labelling.live._search import Keywords
from lindley.selection import LivePicker
from lindley.selection.auditing import FLAGGED_ABOVE

_LONGEST_LABEL = 200


class ConflictError(InputError):
    """An answer was given in view of a label that has changed since."""


class LiveSession:
    """A workspace with a file of answers. Rows are positions among the training examples.

    A row's answer is its label, `""` if it was skipped, or None while it is open.

    Attributes:
        workspace: The pool as it is now. Slow work takes it, so that answers can go on meanwhile.
        check: The check of a random sample, once one is drawn.
    """

    def __init__(self, file: AnswerFile, workspace: Workspace, checks: float = 0.0) -> None:
        """Go on from `workspace` and `file`; `checks` is the share of rows to draw at random."""
        check_share(checks)
        learner = workspace.learner
        if not isinstance(learner.settings, GP | Linear):
            raise InputError(
                f"The page learns from each answer in closed form, which {learner.agent_name} "
                "cannot. Use gp or linear here; afterwards, lindley fit takes these labels and "
                "any agent."
            )
        workspace = workspace.with_votes_combined()
        self._file, self._checks, self._lock = file, checks, threading.RLock()
        self._came_labelled = workspace.labels.codes != UNLABELLED
        self.workspace = workspace.with_labels(_resumed(workspace.labels, file))
        self._check_file = file.path.with_suffix(".check.npz")
        self.check = Check.load(self._check_file, self.dataset)

        asked = self.labels.asked
        learner.prepare(int(asked.sum()), len(label_set(self.dataset)))
        learner.inputs_of(self.dataset.test)
        assert isinstance(learner.agent, Featured)
        rng = stream(learner.seed, "live", int(asked.sum()))
        self._picker = LivePicker(
            learner.agent, learner.inputs, asked & ~self.labels.held_back, rng
        )
        # All vectors are extracted, and the terminal is no longer watched.
        learner.runtime.jobs, learner.runtime.scheduler, learner.runtime.progress = 1, None, False
        self._follow(self.labels)

    @property
    def labels(self) -> Labels:
        """Every answer so far."""
        return self.workspace.labels

    @property
    def dataset(self) -> Dataset:
        """The data with the labels so far."""
        return self.workspace.dataset

    def answer_of(self, position: int) -> str | None:
        """A row's answer."""
        labels = self.labels
        if (label := int(labels.codes[position])) != UNLABELLED:
            return labels.dataset.classes[label]
        return "" if labels.asked[position] else None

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
            if now != label or (review and not self._settled()[position]):
                given = (was or None) if review and label else None
                self._save(
                    {position: None if label is None else self._entry(position, label, given)}
                )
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
            renamed = {
                at: self._entry(at, new, new if at in reviewed else None) for at in positions
            }
            self._save(renamed, old)
            return new

    def upcoming(self) -> int | None:
        """The open row that is most worth labelling, or a random one; None if none is open."""
        with self._lock:
            if (drawn := self._drawn()) is not None:
                return drawn
            return self._picker.next_row(self._in_check() | self.labels.held_back)

    def likeliest(self, position: int) -> list[str]:
        """The classes for a row, likeliest first; for a row of the check, in their own order."""
        with self._lock:
            classes = label_set(self.dataset)
            if not classes or self._in_check()[position]:
                return sorted(classes, key=str.casefold)
            return [classes[each] for each in self._picker.likeliest(position)]

    def search(self, query: str) -> Ints:
        """The open rows that have every word of `query` in them."""
        found = self._keywords.matching(query)
        with self._lock:
            return np.flatnonzero(found & ~self.labels.asked & ~self._in_check())

    def history(self, answer: str | None = None) -> Ints:
        """The rows with any answer, or with that one: the newest first, then those of the data."""
        with self._lock:
            own = np.array(list(self._file.answers), np.intp)[::-1]
            rows: Ints = np.r_[own, np.setdiff1d(np.flatnonzero(self.labels.asked), own)]
            if answer is None:
                return rows
            return np.extract(
                np.array([*self.dataset.classes, ""], object)[self.labels.codes[rows]] == answer,
                rows,
            )

    def suspects(self) -> pl.DataFrame:
        """`position, given, suggested, chance_wrong` of the labels that an audit would flag."""
        with self._lock:
            workspace, settled = self.workspace, self._settled()
        labels, verdicts = workspace.labels, workspace.verdicts
        table = pl.DataFrame(
            {
                "position": labels.labelled,
                "given": pl.Series(labels.dataset.classes).gather(labels.codes[labels.labelled]),
                "suggested": workspace.label_type.written(verdicts.suggested, workspace.examples),
                "chance_wrong": verdicts.chance_wrong,
            }
        )
        is_raised = (verdicts.chance_wrong > FLAGGED_ABOVE) & ~settled[labels.labelled]
        return table.filter(is_raised).sort("chance_wrong", descending=True)

    def start_check(self, max_error: float, budget: int) -> None:
        """Freeze the model's predictions and draw the rows to check, unless that has been done."""
        workspace = self.workspace
        drawn = self.check or Check.draw(workspace, max_error, budget, workspace.learner.seed)
        with self._lock:
            if self.check is None:
                drawn.save(self._check_file)
                self.check = drawn

    def discard_check(self) -> None:
        """Forget the frozen predictions. The answers to the check stay, as labels."""
        with self._lock:
            self._check_file.unlink(missing_ok=True)
            self.check = None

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
        if self.workspace.label_type.is_ordered:
            return _as_number(name)
        return Classes(each for each in self.dataset.classes if each != instead_of).spelled(name)

    def _entry(self, position: int, label: str, given: str | None) -> Entry:
        """A row keeps the origin that it first came with."""
        if self._came_labelled[position]:
            origin = Origin(self.labels.origins[position])
            if origin not in (Origin.PICKED, Origin.RANDOM):
                origin = Origin.REVIEW if given else Origin.UNKNOWN
        elif self._in_check()[position] or position == self._drawn():
            origin = Origin.RANDOM
        else:
            earlier = self._file.answers.get(position)
            origin = Origin.PICKED if earlier is None else earlier.origin
            origin = Origin.UNKNOWN if origin is Origin.REVIEW and not given else origin
        return Entry(label or None, origin, given)

    def _save(self, changes: Mapping[int, Entry | None], renamed: str | None = None) -> None:
        self._file.save(changes)
        labels = replace(self.labels, expected=tuple({*self.labels.expected} - {renamed}))
        if reopened := [at for at in changes if at not in self._file.answers]:
            labels = labels.without_labels(reopened, reopened=True)
        if saved := {at: self._file.answers[at].answer for at in changes if at not in reopened}:
            labels = labels.with_answers(saved)
        self._follow(labels)

    def _follow(self, labels: Labels) -> None:
        classes = label_set(labels.dataset)
        # The values of numbers do not matter to the picks.
        codes = np.where(labels.held_back | (not classes), UNLABELLED, labels.codes)
        self._picker.follow(codes, len(classes), labels.asked & ~labels.held_back)
        self.workspace = self.workspace.with_labels(labels)

    def _drawn(self) -> int | None:
        """The random row that is due now, if any. It is the same after an undo or a restart."""
        asked = self.labels.asked
        is_open = ~asked & ~self._in_check()
        if not (is_open.any() and are_checks(int(asked.sum()), 1, self._checks).item()):
            return None
        return int(draw_checks(is_open, 1, self.workspace.learner.seed)[0])

    def _settled(self) -> Bools:
        # A review would show the model's opinion of a row that is there to test the model.
        return self.labels.confirmed | self._in_check()

    def _in_check(self) -> Bools:
        sampled = np.zeros(len(self._came_labelled), dtype=bool)
        sampled[[] if self.check is None else self.check.positions] = True
        return sampled


def _resumed(labels: Labels, file: AnswerFile) -> Labels:
    """`labels` with the answers that the file has already."""
    file.find_rows(labels.dataset)
    names = Classes(label_set(labels.dataset)).spelled_in_file(
        each.label for each in file.answers.values() if each.label
    )
    answers = {
        position: each.answer._replace(label=each.label and names[each.label])
        for position, each in file.answers.items()
        if each.label or labels.codes[position] == UNLABELLED
    }
    labels = replace(labels, options={**labels.options, "decimal": None})
    labels = labels.from_source(str(file.path)).with_answers(answers)
    # No later answer may turn classes into numbers, or be read with another decimal mark.
    fixed: DataOptions = {**labels.options, "label_type": labels.dataset.label_type, "decimal": "."}
    return replace(labels, options=fixed)


def _as_number(typed: str) -> str:
    try:
        number = float(typed.replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{typed[:40]!r} is not a number. Type it like 1250 or -0.75.")
    return repr(number + 0.0).removesuffix(".0")
