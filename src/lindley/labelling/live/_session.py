"""The one state of the labelling page. Its labels are those that a command gathers from its file.

Actions come from any thread, and are on disk before they count.
"""

import math
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from lindley.agents import GP, Linear
from lindley.core.arrays import Bools, Ints
from lindley.core.errors import InputError, muted_notices
from lindley.core.examples import UNLABELLED
from lindley.core.origins import Origin
from lindley.datasets import DataOptions, Dataset, label_text
from lindley.labelling._classes import Classes
from lindley.labelling._gathering import with_found
from lindley.labelling._labels import Labels
from lindley.labelling._workspace import Workspace
from lindley.labelling.live._answers import AnswerFile, Entry
from lindley.labelling.live._check import Check
from lindley.labelling.live._journal import CHECK, Action, ConflictError, Journal, Request
from lindley.labelling.live._search import Keywords
from lindley.labelling.live._suggestions import Suggestions, first_rows
from lindley.selection.auditing import FLAGGED_ABOVE

_LONGEST_LABEL = 200
_OTHER_CHECK = "The check was drawn or discarded meanwhile, in another tab."


class Card(NamedTuple):
    """A row as a person is shown it, at one moment.

    Attributes:
        answer: Its label, `""` if it was skipped, or None while it is open.
        version: An action on the row must name this.
        is_random: Whether it is there to test the model, whose opinion must then stay hidden.
        is_confirmed: Whether a review has settled its label.
        is_removable: Whether the answer is the page's own.
        classes: The classes or single tags, likeliest first unless it `is_random`.
        guesses: By its name, each other model's guess; none if it `is_random`.
    """

    answer: str | None
    version: str
    is_random: bool
    is_confirmed: bool
    is_removable: bool
    classes: list[str]
    guesses: dict[str, str]


class MergeError(ConflictError):
    """A class was to take the name of another, and the person has not agreed to merge them."""


class LiveSession:
    """A workspace with a file of answers. Rows are positions among the training examples.

    Attributes:
        workspace: The pool as it is now. Slow work takes it, so that answers can go on meanwhile.
        counts: The classes or tags that a person is offered, with their rows, commonest first.
        check: The check of a random sample, once one is drawn.
        is_encoding: Whether the picks come from a sample, until `finish_encoding` has the rest.
    """

    def __init__(self, file: AnswerFile, workspace: Workspace, checks: float = 0.0) -> None:
        """Go on from `workspace` and `file`; `checks` is the share of rows to draw at random."""
        learner = workspace.learner
        if not isinstance(learner.settings, GP | Linear):
            raise InputError(
                f"The page learns from each answer in closed form, which {learner.agent_name} "
                "cannot. Use gp or linear here; afterwards, lindley fit takes these labels and "
                "any agent."
            )
        self._file, self._journal, self._lock = file, Journal(), threading.RLock()
        self._earlier = _resumed(workspace.labels, file)
        self._retired = frozenset[str]()  # The names that were replaced, and are no longer offered.
        self.workspace = workspace.with_labels(self._gathered())
        self._check_file = file.path.with_suffix(".check.npz")
        self.check = Check.load(self._check_file, self.dataset)
        rows, self._checks = first_rows(self.workspace), checks
        self.is_encoding, self._suggestions = rows is not None, self._prepared(rows)
        # The terminal is no longer watched.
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

    @property
    def check_version(self) -> str:
        """An action on the check must name this."""
        return self._journal.version(CHECK)

    def finish_encoding(self) -> None:
        """Encode the other rows, while answers go on, and then pick from them all."""
        if self.is_encoding:
            suggestions = self._prepared(None)
            with self._lock:
                self.is_encoding, self._suggestions = False, suggestions
                self._follow(self.labels)

    def require_encoded(self) -> None:
        """Refuse work that needs the vector of every row."""
        if self.is_encoding:
            raise InputError("The rows are still being encoded. Go on labelling, and come back.")

    def answer_of(self, position: int) -> str | None:
        """A row's label, `""` if it was skipped, or None while it is open."""
        labels = self.labels
        if (label := int(labels.codes[position])) != UNLABELLED:
            return labels.dataset.classes[label]
        return "" if labels.asked[position] else None

    def card(self, position: int) -> Card:
        """The row as it stands."""
        with self._lock:
            is_random = self._origin(position) is Origin.RANDOM
            likeliest = self._suggestions.likeliest(position)
            return Card(
                self.answer_of(position),
                self._version(position),
                is_random,
                bool(self.labels.confirmed[position]),
                position in self._file.answers,
                sorted(likeliest, key=str.casefold) if is_random else likeliest,
                {} if is_random else self.workspace.guesses_for(position),
            )

    def upcoming(self) -> int | None:
        """The open row to label next; None when there is none."""
        with self._lock:
            return self._suggestions.upcoming(self._in_check())

    def search(self, query: str) -> Ints:
        """The open rows that have every word of `query` in them."""
        found = self._keywords.matching(query)
        with self._lock:
            return np.flatnonzero(found & ~self.labels.asked & ~self._in_check())

    def history(self, name: str | None = None) -> Ints:
        """The rows with any answer, or with that one: the newest first, then those of the data."""
        with self._lock:
            own = np.array(list(self._file.answers), np.intp)[::-1]
            rows: Ints = np.r_[own, np.setdiff1d(np.flatnonzero(self.labels.asked), own)]
            return rows if name is None else rows[self._has(name)[self.dataset.train[rows]]]

    def suspects(self) -> pl.DataFrame:
        """`position, given, suggested, chance_wrong` of the labels that an audit would flag.

        The rows of a check are left out: their answers must not depend on the model's opinion.
        """
        self.require_encoded()
        with self._lock:
            workspace, in_check = self.workspace.as_audited, self._in_check()
        labels, verdicts = workspace.labels, workspace.verdicts
        table = pl.DataFrame(
            {
                "position": labels.labelled,
                "given": pl.Series(labels.dataset.classes).gather(labels.codes[labels.labelled]),
                "suggested": workspace.label_type.written(verdicts.suggested, workspace.examples),
                "chance_wrong": verdicts.chance_wrong,
            }
        )
        is_raised = (verdicts.chance_wrong > FLAGGED_ABOVE) & ~in_check[labels.labelled]
        return table.filter(is_raised).sort("chance_wrong", descending=True)

    def certified(self, version: str) -> pl.DataFrame:
        """The certified data set of the check that was seen."""
        self._require_reviewed()
        with self._lock:
            self._require_check(version)
            check, labels = self.check, self.labels
        if check is None:
            raise InputError("There is no check. Draw a sample first.")
        return check.certified(labels)

    def last_action(self, tab: str) -> Action | None:
        """What the tab would undo."""
        with self._lock:
            return self._journal.last(tab)

    def answer(
        self,
        request: Request,
        position: int,
        label: str | None,
        *,
        version: str,
        known: Collection[str] = (),
        is_review: bool = False,
    ) -> None:
        """Give a row a label, skip it with `""`, or remove its answer with None.

        Args:
            request: Who asks.
            position: The row.
            label: As it was typed or chosen.
            version: That of the card which the person saw.
            known: The classes or tags in `label` that they chose from the card's list.
            is_review: Whether they have checked the label that the row had.
        """
        with self._lock:
            self._require_row(position, version)
            if label and (gone := [*{*self._names(label)} & {*known} - {*self.counts}]):
                raise ConflictError(f"{gone[0]!r} was renamed or removed in another tab.")
            has_own = position in self._file.answers
            if self._earlier.codes[position] != UNLABELLED and (
                label == "" or (label is None and not has_own)
            ):
                raise InputError("A label of the data can be changed, but not removed.")
            label = label and self._with_each_name(label, self._spelled)
            entry = None if label is None else self._entry(position, label, is_review=is_review)
            what = "removal" if label is None else f"label “{label}”" if label else "skip"
            row = self.dataset.item_rows[self.dataset.train[position], 0]
            revert = partial(self._save, self._save({position: entry}))
            self._journal.record(request, f"{what} of row {row}", [position], revert)

    def rename(self, request: Request, old: str, new: str, *, n_rows: int, merges: bool) -> str:
        """Rename a class or tag of `n_rows`, and return the name. One in use needs `merges`."""

        def renamed(label: str | None) -> str | None:
            return label and self._with_each_name(label, lambda name: new if name == old else name)

        with self._lock:
            if (new := self._spelled(new, instead_of=old)) == old:
                return new
            if self.counts.get(old) != n_rows:
                raise ConflictError(f"The rows of {old!r} have changed meanwhile, in another tab.")
            has_old, train = self._has(old), self.dataset.train
            if np.delete(has_old, train).any():
                raise InputError(f"The test rows have {old!r} too. Rename it in the data.")
            if not n_rows:
                raise InputError(f"No row has {old!r} yet. It comes from --classes.")
            if new in self.counts and not merges:
                raise MergeError(f"Merge the {n_rows:,} row(s) of “{old}” into “{new}”?")
            entries = {}
            for at in np.flatnonzero(has_old[train]).tolist():
                label, origin, given = self._entry(at, self.answer_of(at) or "")
                entries[at] = Entry(renamed(label), origin, renamed(given))
            retired = self._retired
            revert = partial(self._save, self._save(entries, retired | {old}), retired)
            self._journal.record(request, f"renaming of “{old}” to “{new}”", entries, revert)
            return new

    def start_check(self, request: Request, max_error: float, budget: int, version: str) -> None:
        """Freeze the model's predictions, and draw the rows to check."""
        self._require_check(version)
        self._require_no_check()
        self.require_encoded()
        self._require_reviewed()
        workspace = self.workspace
        drawn = Check.draw(workspace.with_votes_combined(), max_error, budget)
        with self._lock:
            if workspace is not self.workspace:
                raise ConflictError("The labels changed while the sample was drawn. Draw it again.")
            self.replace_check(request, drawn, version)

    def replace_check(self, request: Request, check: Check | None, version: str) -> None:
        """With None, forget the frozen predictions. The answers to the check stay, as labels."""
        with self._lock:
            self._require_check(version)
            revert = partial(self._save_check, self.check)
            self._save_check(check)
            what = "draw" if check else "discarding"
            self._journal.record(request, f"{what} of the check", [CHECK], revert)

    def undo(self, tab: str, action: str) -> None:
        """Take back the tab's last action, which must be the one with that id."""
        with self._lock:
            self._journal.undo(tab, action)

    @cached_property
    def _keywords(self) -> Keywords:
        return Keywords(self.dataset)

    def _prepared(self, rows: Ints | None) -> Suggestions:
        suggestions = Suggestions(self.workspace, self._checks, rows)
        if rows is None:
            self.workspace.learner.inputs_of(self.dataset.test)
        return suggestions

    def _save(
        self, entries: Mapping[int, Entry | None], retired: frozenset[str] | None = None
    ) -> dict[int, Entry | None]:
        """Write those lines, and return what they replace. A renaming also sets `retired`."""
        if retired is not None:
            self._require_no_check()
        before = {position: self._file.answers.get(position) for position in entries}
        self._file.save(entries)
        self._retired = self._retired if retired is None else retired
        with muted_notices():  # They would come again with every answer.
            self._follow(self._gathered())
        return before

    def _save_check(self, check: Check | None) -> None:
        if check is None:
            self._check_file.unlink(missing_ok=True)
        else:
            check.save(self._check_file)
        self.check = check

    def _gathered(self) -> Labels:
        return with_found(self._earlier, [(str(self._file.path), self._file.lines())])

    def _follow(self, labels: Labels) -> None:
        dataset = labels.dataset
        # A class goes with its last label, unless it is expected: a slip must not stay a class.
        used = [dataset.classes[each] for each in np.unique(dataset.labels) if each != UNLABELLED]
        kept = {*self._names(*used)} | {*labels.expected} - self._retired
        self.counts = {name: count for name, count in labels.counts.items() if name in kept}
        self._suggestions.follow(labels, self.counts)
        self.workspace = self.workspace.with_labels(labels)

    def _entry(self, position: int, label: str, *, is_review: bool = False) -> Entry:
        """A row that has been reviewed stays so, and keeps the label that it first had."""
        earlier, now = self._file.answers.get(position), self.answer_of(position)
        given = earlier.given if earlier else None
        if given is None and (is_review or self.labels.confirmed[position]):
            given = now or None
        origin = self._origin(position)
        if origin in (Origin.UNKNOWN, Origin.REVIEW):
            origin = Origin.REVIEW if label and given else Origin.UNKNOWN
        return Entry(label or None, origin, given if label else None)

    def _origin(self, position: int) -> Origin:
        """A row keeps the origin that it first came with."""
        in_check = self._in_check()
        if in_check[position] or position == self._suggestions.drawn(in_check):
            return Origin.RANDOM
        if (earlier := self._file.answers.get(position)) is not None:
            return earlier.origin
        return (
            Origin(self._earlier.origins[position])
            if self._earlier.asked[position]
            else Origin.PICKED
        )

    def _names(self, *labels: str) -> tuple[str, ...]:
        """The classes or the single tags in those labels; none in numbers."""
        return self.workspace.label_type.label_set(labels)

    def _with_each_name(self, label: str, change: Callable[[str], str]) -> str:
        label_type = self.workspace.label_type
        return label_type.joined(map(change, label_type.parts(label)))

    def _has(self, name: str) -> Bools:
        """Whether each example has that label or tag; with `""`, whether it has no label."""
        has = [name in (label, *self._names(label)) for label in self.dataset.classes]
        return np.array([*has, not name])[self.dataset.labels]

    def _spelled(self, typed: str, instead_of: str | None = None) -> str:
        """The label as it will be read back from the file: that of a known class, if it is one."""
        if typed in self.counts:
            return typed
        name = label_text(pl.Series([" ".join(typed.split())]))[0]
        if not name or len(name) > _LONGEST_LABEL:
            raise InputError(f"A label needs 1 to {_LONGEST_LABEL} characters.")
        if self.workspace.label_type.is_ordered:
            return _as_number(name)
        return Classes(each for each in self.counts if each != instead_of).spelled(name)

    def _version(self, position: int) -> str:
        own = self._journal.version(position)
        return f"{own}/{self.check_version}" if self._in_check()[position] else own

    def _in_check(self) -> Bools:
        sampled = np.zeros(len(self.dataset.train), dtype=bool)
        sampled[[] if self.check is None else self.check.positions] = True
        return sampled

    def _require_row(self, position: int, version: str) -> None:
        if version == self._version(position):
            return
        if version.partition("/")[0] == self._journal.version(position):
            raise ConflictError(_OTHER_CHECK)
        now = self.answer_of(position)
        verb = "confirmed as" if self.labels.confirmed[position] else "labelled"
        found = "reopened" if now is None else f"{verb} {now!r}" if now else "skipped"
        raise ConflictError(f"That row was {found} meanwhile, in another tab.")

    def _require_check(self, version: str) -> None:
        if version != self.check_version:
            raise ConflictError(_OTHER_CHECK)

    def _require_no_check(self) -> None:
        if self.check is not None:
            raise InputError(
                "A check has frozen the model and its classes. Discard it, under Finish."
            )

    def _require_reviewed(self) -> None:
        if self.workspace.has_enough_to_audit and (n := len(self.suspects())):
            raise InputError(
                f"The guarantee takes your labels to be right, and {n:,} of them look wrong. Keep "
                "or correct those under Review first."
            )


def _resumed(earlier: Labels, file: AnswerFile) -> Labels:
    """Find the file's rows, and give `earlier` the type that the labels have with them."""
    file.find_rows(earlier.dataset)
    labels = replace(earlier, options={**earlier.options, "decimal": None})
    labels = with_found(labels, [(str(file.path), file.lines())])
    names = [*labels.dataset.classes, None]
    file.respell({at: names[labels.codes[at]] for at, each in file.answers.items() if each.label})
    # No later answer may turn classes into numbers, or be read with another decimal mark.
    fixed: DataOptions = {**labels.options, "label_type": labels.dataset.label_type, "decimal": "."}
    return replace(earlier, options=fixed)


def _as_number(typed: str) -> str:
    try:
        number = float(typed.replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{typed[:40]!r} is not a number. Type it like 1250 or -0.75.")
    return repr(number + 0.0).removesuffix(".0")
