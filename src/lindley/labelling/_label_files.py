"""The labels so far: the data's own, and those filled into earlier picks."""

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lindley.core.arrays import Bools, Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.limits import MAX_CLASSES
from lindley.datasets import DataOptions, Dataset, describe, read_table
from lindley.labelling._label_matching import Matcher, loosely


@dataclass(frozen=True, eq=False)
class Labelling:
    """What is known of each of a data set's training examples.

    Attributes:
        classes: The label set so far.
        labels: Positions in `classes`, or `UNLABELLED`.
        passed: Picked before, and left blank.
        latest: First labelled by the last file.
    """

    classes: tuple[str, ...]
    labels: Ints
    passed: Bools
    latest: Bools


def gather_labels(
    dataset: Dataset, sources: Sequence[Any], named: Sequence[str], options: DataOptions
) -> Labelling:
    """The data's labels, overlaid with each source's in turn; `named` are expected classes."""
    classes = _Classes(dataset.classes, named)
    labels = dataset.labels[dataset.train]
    passed, latest = np.zeros((2, len(labels)), dtype=bool)
    if sources:
        matcher = Matcher(describe(dataset, dataset.train), has_ids=dataset.ids is not None)
    for number, source in enumerate(sources, start=1):
        origin = source_name(source, number)
        lines = _read_lines(source, origin, dataset, options)
        matched = _match(lines, matcher, origin, dataset.name)
        # The commonest spelling of a new class comes first, and so becomes its name.
        for label, _ in Counter(
            line["label"] for _, line in matched if line["label"]
        ).most_common():
            classes.find(label, origin)
        was_blank = labels == UNLABELLED
        changes = []
        for position, line in matched:
            if line["label"] is None:
                passed[position] = True
                continue
            old, labels[position] = labels[position], classes.find(line["label"], origin)
            if old not in (UNLABELLED, labels[position]):
                changes.append(f"{_called(line)}: {classes.names[old]!r} to {line['label']!r}")
        if changes:
            notify(
                f"{origin} changes {len(changes)} earlier label(s), and the later one counts "
                f"({'; '.join(changes[:3])})."
            )
        latest = was_blank & (labels != UNLABELLED)
    passed &= labels == UNLABELLED
    if passed.any():
        notify(
            f"{passed.sum()} earlier pick(s) have no label yet, and are not picked again. To put "
            "one back into the pool, delete its line."
        )
    return Labelling(tuple(classes.names), labels, passed, latest)


def source_name(source: object, number: int) -> str:
    """What to call a file or a data frame of labels."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"table {number}"


class _Classes:
    """The label set, which grows as labels turn up. A typed label takes a known one's spelling."""

    def __init__(self, own: Sequence[str], named: Sequence[str]) -> None:
        self.names = list(own)
        self._positions = {name: position for position, name in enumerate(own)}
        self._spellings: dict[Hashable, list[str]] = defaultdict(list)
        for name in own:
            self._spellings[loosely(name)].append(name)
        self._expected: Sequence[str] = ()
        for name in named:
            self.find(name, "--classes")
        self._expected = named

    def find(self, label: str, origin: str) -> int:
        if label not in self._positions:
            self._positions[label] = self._place(label, origin)
        return self._positions[label]

    def _place(self, label: str, origin: str) -> int:
        alike = self._spellings[loosely(label)]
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


def _read_lines(source: Any, origin: str, dataset: Dataset, options: DataOptions) -> pl.DataFrame:
    """The columns under the names that picks have. Only picks keep their unlabelled lines."""
    table = read_table(source)
    by_name = {loosely(column.name): column for column in table}
    in_data = {"label": dataset.task, "id": options.get("id"), "text": options.get("text")}
    found = {}
    for role in ("rank", "row", "id", "text", "label"):
        names = [loosely(name) for name in (role, in_data.get(role)) if name]
        if present := [name for name in names if name in by_name]:
            found[role] = by_name[present[0]]
    if "label" not in found or not found.keys() & {"row", "id"}:
        raise InputError(
            f"{origin} has the columns {', '.join(table.columns)}, but labels need `label`, and "
            "`row` or `id`. Give picks with their `label` column filled in."
        )
    lines = pl.DataFrame(found)
    if not lines["label"].count():
        notify(f"{origin} has no labels. Fill in its `label` column, and save it.")
    return lines if "rank" in found else lines.drop_nulls("label")


def _match(
    lines: pl.DataFrame, matcher: Matcher, origin: str, data_name: str
) -> list[tuple[int, dict[str, Any]]]:
    found = [(matcher.find(line), line) for line in lines.iter_rows(named=True)]
    lost = [line for position, line in found if position is None]
    matched = [(position, line) for position, line in found if position is not None]
    edited = [line for position, line in matched if matcher.contradicts(position, line.get("text"))]
    if 2 * len(misfits := lost + edited) > len(found):
        raise InputError(
            f"{origin} does not belong to {data_name}: {len(misfits)} of its {len(found)} lines "
            f"fit no training row there, such as {_called(misfits[0])}. Give the data, and "
            "the --id, that it was picked from."
        )
    if lost:
        notify(
            f"{len(lost)} line(s) of {origin} fit no training row of {data_name}, and are skipped, "
            f"such as {_called(lost[0])}."
        )
    if moved := sum(matcher.has_moved(position, line.get("row")) for position, line in matched):
        notify(
            f"{moved} line(s) of {origin} are now in other rows of {data_name}, and were found by "
            "their id or text."
        )
    if edited:
        notify(
            f"{len(edited)} line(s) of {origin} have another text than {data_name} has for their "
            f"id, such as {_called(edited[0])}. Their labels are used."
        )
    return matched


def _called(line: dict[str, Any]) -> str:
    return f"id {line['id']!r}" if line.get("id") else f"row {line.get('row')!r}"
