"""From files of labels to `Labels`, and what the user should know of how they were read."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.label_types import TAGS, type_of
from lindley.core.limits import MAX_CLASSES
from lindley.datasets import DataOptions, Dataset, are_tags, label_set, listed, typed
from lindley.labelling._catalogue import Catalogue
from lindley.labelling._classes import Classes
from lindley.labelling._labels import Labels
from lindley.labelling._lines import Answer, Line, read_lines
from lindley.labelling._matching import Matcher

LabelFile: TypeAlias = tuple[str, list[Line]]
"""What to call a file or data frame of labels, and its lines."""


def label_sources(labels: Any) -> list[Any]:
    """The `labels` of a command as a list of files and data frames."""
    if isinstance(labels, list | tuple):
        return list(labels)
    return [] if labels is None else [labels]


def read_files(sources: Sequence[Any], rows: Catalogue, options: DataOptions) -> list[LabelFile]:
    """The lines of each source."""
    files = []
    for number, source in enumerate(sources, start=1):
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else f"table {number}"
        files.append((name, read_lines(source, name, rows.dataset, rows.shown, options)))
    return files


def gather_labels(
    dataset: Dataset, sources: Sequence[Any], expected: Sequence[str], options: DataOptions
) -> Labels:
    """The data's labels, overlaid with each source's in turn; `expected` are names of classes."""
    labels = Labels.of(dataset, options)
    if expected:
        require_names(dataset, "--classes")
        labels = labels.expecting(expected)
    if sources:
        rows = Catalogue.of(labels.dataset)
        files = read_files(sources, rows, options)
        written = pl.Series([line.label for _, lines in files for line in lines], dtype=pl.String)
        if not options.get("label_type") and dataset.label_type != TAGS.name and are_tags(written):
            # The files are read again, since `[]` and `a;b` now mean something else.
            options = {**options, "label_type": TAGS.name}
            return gather_labels(typed(dataset, options), sources, expected, options)
        labels = with_files(labels, files, rows)
    column, annotators = options.get("annotator"), labels.lines["annotator"]
    if column and dataset.votes is None and len(labels.labelled) and not annotators.count():
        raise InputError(
            f"Neither {dataset.name} nor a file of labels has a column {column!r} of annotators. "
            "Check --annotator."
        )
    if n_blank := int(labels.asked.sum()) - len(labels.labelled):
        notify(
            f"{n_blank} earlier pick(s) have no label yet, and are not picked again. To put one "
            "back into the pool, delete its line."
        )
    return labels


def require_names(dataset: Dataset, what: str) -> None:
    """Refuse `what`, such as `--classes`, unless the labels are classes or tags."""
    if not type_of(dataset).is_discrete:
        type_of(dataset).require_classes(what)


def with_files(labels: Labels, files: Sequence[LabelFile], rows: Catalogue) -> Labels:
    """`labels` with the lines of each file in turn, on the rows that those mean."""
    matcher, found = Matcher(rows), []
    for name, lines in files:
        matched = zip(matcher.find(lines, name), lines, strict=True)
        found.append((name, [(at, line) for at, line in matched if at is not None]))
    return with_found(labels, found)


def with_found(labels: Labels, files: Sequence[tuple[str, Sequence[tuple[int, Line]]]]) -> Labels:
    """The same, for each file's name and its lines with their positions."""
    label_type, distinct, spellings = type_of(labels.dataset), list[str](), []
    classes = Classes(label_set(labels.dataset))
    known = set(classes.names)
    for name, found in files:
        written = Counter(line.label for _, line in found if line.label)
        parts = {label: label_type.parts(label) for label, _ in written.most_common()}
        spelled = classes.spelled_in_file(
            name for each in written.elements() for name in parts[each]
        )
        read = {label: label_type.joined(spelled[name] for name in parts[label]) for label in parts}
        labels = labels.from_source(name)
        labels = labels.with_lines(_overruled(found, labels)).with_lines(
            (position, line.answer._replace(label=line.label and read[line.label]))
            for position, line in found
        )
        distinct += read.values()
        spellings.append(spelled)
    labels = labels.settled(distinct)
    if len(label_set(labels.dataset)) > MAX_CLASSES:
        raise InputError(
            f"The files bring the classes to over {MAX_CLASSES:,}; check their labels."
        )
    for source, ((name, _), spelled) in enumerate(zip(files, spellings, strict=True), start=1):
        # The command that picked a later round has named the new classes of the earlier ones.
        if label_set(labels.dataset) and (labels.expected or source >= labels.last_round):
            _notice_classes(name, spelled, known, are_expected=bool(labels.expected))
        known |= {*spelled.values()}
        _notice_changes(labels, source)
    return labels


def _overruled(found: Sequence[tuple[int, Line]], labels: Labels) -> list[tuple[int, Answer]]:
    """The labels that a file's reviews changed, where only its column `given` still has them."""
    answered = {*labels.lines.drop_nulls("label")["position"]}
    return [
        (position, Answer(line.given))
        for position, line in found
        if line.label and line.given not in (None, line.label) and position not in answered
    ]


def _notice_classes(
    file: str, spelled: Mapping[str, str], known: set[str], *, are_expected: bool
) -> None:
    for label, name in spelled.items():
        if label != name:
            notify(
                f"The label {label!r} in {file} is read as {name!r}: they differ only in case, "
                "spaces or the form of a number."
            )
    new = sorted({*spelled.values()} - known)
    # In the first labels every class is new, so only those with a stray full stop are named.
    new = new if known else [name for name in new if name.endswith(".") and name[:-1] in new]
    if new:
        notify(
            f"{file} has {len(new):,} new class(es){', not among --classes' * are_expected}: "
            f"{listed(new)}. If one is a slip, or a spreadsheet has rewritten it, correct it "
            "and run again."
        )


def _notice_changes(labels: Labels, source: int) -> None:
    if changes := [each for each in labels.tally.changes if each.source == source]:
        rows = labels.dataset.item_rows[labels.dataset.train, 0]
        shown = (f"row {rows[at]}: {old!r} to {new!r}" for _, at, old, new in changes[:3])
        notify(
            f"{labels.sources[source - 1]} changes {len(changes)} earlier label(s), and the later "
            f"one counts ({'; '.join(shown)})."
        )
