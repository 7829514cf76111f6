"""The labels so far: the data's own, and those filled into earlier picks."""

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from lindley.core.arrays import Bools, Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.limits import MAX_CLASSES
from lindley.core.votes import Votes
from lindley.datasets import DataOptions, Dataset, describe, typed
from lindley.labelling._ballots import Ballots
from lindley.labelling._label_matching import Doubt, Match, Matcher
from lindley.labelling._lines import Line, read_lines
from lindley.labelling._spelling import loosely

_DOUBTS = {
    Doubt.MOVED: "are now in other rows of {data}, and were found by their id or content",
    Doubt.EQUAL_ROWS: "have moved among equal rows of {data}. Each label goes to one of those rows",
    Doubt.EDITED: "have other content than {data} has for their id. Their labels are used",
    Doubt.UNCHECKED: "were picked from another form of {data}. Their rows cannot be checked",
}


@dataclass(frozen=True, eq=False)
class Labelling:
    """What is known of each of a data set's training examples.

    Attributes:
        dataset: The data with all those labels, and with the label set so far.
        passed: Whether it was picked before, and left blank.
        latest: Whether the last file gave it its first label.
        confirmed: Whether it was labelled in an audit's file, and so checked by a person.
        votes: Every label that counts, with its annotator. `dataset` has their consensus.
    """

    dataset: Dataset
    passed: Bools
    latest: Bools
    confirmed: Bools
    votes: Votes

    @property
    def classes(self) -> tuple[str, ...]:
        """The label set so far."""
        return self.dataset.classes

    @property
    def labels(self) -> Ints:
        """Positions in `classes`, or `UNLABELLED`."""
        return self.dataset.labels[self.dataset.train]


def relabelled(
    dataset: Dataset, labels: Ints, names: Sequence[str], options: DataOptions
) -> Dataset:
    """`dataset` with other training labels, read again as classes or as numbers.

    The `labels` are positions in `names`, which must start with the data's own classes.
    """
    everywhere = dataset.labels.copy()
    everywhere[dataset.train] = labels
    return typed(replace(dataset, labels=everywhere, classes=tuple(names)), options)


def gather_labels(
    dataset: Dataset, sources: Sequence[Any], named: Sequence[str], options: DataOptions
) -> Labelling:
    """The data's labels, overlaid with each source's in turn; `named` are expected classes."""
    are_numbers = dataset.label_type == "number"
    if are_numbers and named:
        raise InputError("--classes needs classes, and these labels are numbers; leave it out.")
    classes = Classes(dataset.classes, named, are_numbers=are_numbers)
    ballots, names_annotators = Ballots(dataset), dataset.votes is not None
    labels = ballots.labels
    passed, latest = np.zeros((2, len(labels)), dtype=bool)
    if sources:
        described = describe(dataset, dataset.train)
        matcher = Matcher(dataset, described)
        # An image's id is its path inside the data, which holds wherever they lie.
        shown = described.drop("row", "id", "label", "file", strict=False).columns
    for number, source in enumerate(sources, start=1):
        origin = source_name(source, number)
        lines = read_lines(source, origin, dataset, shown, options)
        matched = found_lines(matcher.match(lines), origin, dataset)
        names_annotators |= any(line.annotator for line in lines)
        passed[[position for position, line in matched if line.label is None]] = True
        was_blank = labels == UNLABELLED
        _take_labels(matched, ballots, classes, origin)
        latest = was_blank & (labels != UNLABELLED)
    if (column := options.get("annotator")) and not names_annotators and labels.max() != UNLABELLED:
        raise InputError(
            f"Neither {dataset.name} nor a file of labels has a column {column!r} of annotators. "
            "Check --annotator."
        )
    passed &= labels == UNLABELLED
    if passed.any():
        notify(
            f"{passed.sum()} earlier pick(s) have no label yet, and are not picked again. To put "
            "one back into the pool, delete its line."
        )
    dataset = replace(dataset, votes=ballots.votes())
    if sources or named:
        dataset = relabelled(dataset, labels, classes.names, options)
    return _with_consensus(dataset, passed, latest, ballots.confirmed)


def _take_labels(
    matched: list[tuple[int, Line]], ballots: Ballots, classes: "Classes", origin: str
) -> None:
    # The commonest spelling of a new class comes first, and so becomes its name.
    for name, _ in Counter(line.label for _, line in matched if line.label).most_common():
        classes.find(name, origin)
    changes = []
    for position, line in matched:
        if line.label is None:
            continue
        label = classes.find(line.label, origin)
        if line.given is not None:
            ballots.review(position, label)
        elif (old := ballots.vote(position, label, line.annotator)) not in (UNLABELLED, label):
            changes.append(f"{line}: {classes.names[old]!r} to {line.label!r}")
    if changes:
        notify(
            f"{origin} changes {len(changes)} earlier label(s), and the later one counts "
            f"({'; '.join(changes[:3])})."
        )


def _with_consensus(dataset: Dataset, passed: Bools, latest: Bools, confirmed: Bools) -> Labelling:
    """Give each example that no review has settled the consensus of `dataset.votes`."""
    assert dataset.votes is not None
    labels, votes = dataset.labels.copy(), dataset.votes.among(dataset.train)
    voted, consensus = votes.consensus(ordered=dataset.numbers is not None)
    is_open = ~confirmed[voted]
    labels[dataset.train[voted[is_open]]] = consensus[is_open]
    return Labelling(replace(dataset, labels=labels, votes=None), passed, latest, confirmed, votes)


def source_name(source: object, number: int) -> str:
    """What to call a file or a data frame of labels."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"table {number}"


class Classes:
    """The label set, which grows as labels turn up. A typed label takes a known one's spelling."""

    def __init__(
        self, own: Sequence[str], named: Sequence[str], *, are_numbers: bool = False
    ) -> None:
        self.names, self._are_numbers = list(own), are_numbers
        self._positions = {name: position for position, name in enumerate(own)}
        self._spellings: dict[Hashable, list[str]] = defaultdict(list)
        for name in own:
            self._spellings[loosely(name)].append(name)
        self._expected: Sequence[str] = ()
        for name in named:
            self.find(name, "--classes")
        self._expected = named

    def find(self, label: str, origin: str) -> int:
        """The position of `label`, which is added if it is new; `origin` is named in notices."""
        if label not in self._positions:
            self._positions[label] = self._place(label, origin)
        return self._positions[label]

    def _place(self, label: str, origin: str) -> int:
        alike = self._spellings[loosely(label)]
        if self._are_numbers:  # Their spelling is settled once all are known.
            if not alike:
                alike.append(label)
                self._positions[label] = len(self.names)
                self.names.append(label)
            return self._positions[alike[0]]
        if len(alike) == 1:
            notify(
                f"The label {label!r} in {origin} is read as {alike[0]!r}: they differ only in "
                "case, spaces or the form of a number."
            )
            return self._positions[alike[0]]
        if len(self.names) == MAX_CLASSES:
            raise InputError(
                f"{origin} brings the classes to over {MAX_CLASSES:,}; check its labels."
            )
        if self._expected:
            notify(
                f"The label {label!r} in {origin} is not among --classes, and becomes a new class. "
                "If it is a slip, correct it and run again."
            )
        elif similar := self._spellings[loosely(label.rstrip("."))]:
            notify(
                f"The label {label!r} in {origin} is much like {similar[0]!r}, but becomes a new "
                "class. If it is a slip, correct it and run again."
            )
        alike.append(label)
        self.names.append(label)
        return len(self.names) - 1


def found_lines(matches: list[Match], origin: str, dataset: Dataset) -> list[tuple[int, Line]]:
    """The matched lines with their positions. Warns of the others, and fails if most are lost."""
    lost = [each.line for each in matches if each.position is None]
    foreign = [each.line for each in matches if _may_be_foreign(each, dataset)]
    if 2 * len(misfits := lost + foreign) > len(matches):
        raise InputError(
            f"{origin} does not belong to {dataset.name}: {len(misfits)} of its {len(matches)} "
            f"lines fit no training row there, such as {misfits[0]}. Give the data, and the "
            "options, that it was picked from. If you are sure of its rows or ids, keep only "
            "those columns and `label`."
        )
    if lost:
        notify(
            f"{len(lost)} line(s) of {origin} fit no training row of {dataset.name}, and are "
            f"skipped, such as {lost[0]}."
        )
    for doubt, wording in _DOUBTS.items():
        if lines := [each.line for each in matches if each.doubt is doubt]:
            what = wording.format(data=dataset.name)
            notify(f"{len(lines)} line(s) of {origin}, such as {lines[0]}, {what}.")
    return [(each.position, each.line) for each in matches if each.position is not None]


def _may_be_foreign(match: Match, dataset: Dataset) -> bool:
    """Whether the id alone is weak evidence: the text differs, or any data could have that id."""
    number = loosely(match.line.id or "")
    is_counter = isinstance(number, Decimal) and number <= len(dataset)
    return match.doubt is Doubt.EDITED and (is_counter or "text" in match.line.cells)
