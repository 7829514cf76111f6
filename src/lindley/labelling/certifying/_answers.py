"""People's labels for the rows of a table of predictions, and the checks among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.items import Numbers
from lindley.datasets import Dataset, folded, read_table
from lindley.labelling._label_files import Classes, found_lines, source_name
from lindley.labelling._label_matching import Matcher
from lindley.labelling._lines import read_lines
from lindley.labelling.certifying._predictions import Predicted
from lindley.labelling.certifying._sample import Sample

_LISTED = 5


@dataclass(frozen=True, eq=False)
class _File:
    """One source of labels: the positions that it lists, those that it labels, and its samples."""

    origin: str
    listed: Ints
    labelled: Ints
    samples: tuple[Sample, ...]


@dataclass(frozen=True, eq=False)
class Answers:
    """What people have said.

    Attributes:
        predicted: The model's predictions for the same rows.
        classes: The model's labels, and then those that only people gave.
        labels: For each row, a position in `classes`, or `UNLABELLED`.
        files: The sources of the labels, oldest first.
    """

    predicted: Predicted
    classes: tuple[str, ...]
    labels: Ints
    files: tuple[_File, ...]

    @property
    def samples(self) -> dict[Sample, str]:
        """Every sample that was checked, oldest first, with a file that holds it."""
        return {sample: each.origin for each in self.files for sample in each.samples}

    def open_rows(self, files: Sequence[_File]) -> Ints:
        """The positions that have a prediction, and no label in any of `files`."""
        is_open = self.predicted.labels != UNLABELLED
        for each in files:
            is_open[each.labelled] = False
        return np.flatnonzero(is_open).astype("<i8")

    def verified_sample(self, seed: int, max_error: float) -> tuple[Sample, Ints]:
        """The latest sample and the rows that it was drawn from, if it is whole and answered."""
        sample, checks = self._claimed_sample(seed, max_error)
        origin = checks[-1].origin
        listed = np.concatenate([each.listed for each in checks])
        for open_rows in self._pools([each for each in self.files if each not in checks]):
            if not checks[-1].samples:
                sample = replace(sample, n_open=len(open_rows))
            if sample.size <= sample.n_open == len(open_rows):
                rows = sample.rows(open_rows)
                if np.isin(listed, rows).all():
                    self._require_labels(rows, origin)
                    return sample, open_rows
                if checks[-1].samples:
                    raise InputError(
                        f"{origin} is not the random sample that was drawn: it has other rows, "
                        f"such as {self._named(np.setdiff1d(listed, rows))}. Keep the rows that "
                        "certify named, and give any other labels in files of their own."
                    )
        if checks[-1].samples:
            n_earlier = len(self.open_rows(())) - sample.n_open
            raise InputError(
                f"{origin} was drawn when {n_earlier:,} rows had labels, and the other files do "
                "not add up to those. Give the --labels that it was drawn with, unchanged and in "
                "the same order, and then the checks."
            )
        raise InputError(
            f"{origin} is not a whole random sample that certify drew from {self.predicted.name}, "
            "and other rows prove nothing. Run certify with --budget, and label every row of its "
            "file. If this is that file without its `sample` column, give it last, with the same "
            "--seed."
        )

    def _claimed_sample(self, seed: int, max_error: float) -> tuple[Sample, list[_File]]:
        """The latest sample that any files name, and those files; or else the last file's rows."""
        own = [sample for sample in self.samples if sample.is_of(self.predicted)]
        if not own:
            last = self.files[-1]
            size = max(len(np.unique(last.listed)), 1)
            return Sample.of(self.predicted, seed, size, 0, max_error), [last]
        if seed not in (0, own[-1].seed):
            raise InputError(
                f"{self.samples[own[-1]]} is the random sample of --seed {own[-1].seed}, and not "
                f"of {seed}. Leave out --seed."
            )
        return own[-1], [each for each in self.files if own[-1] in each.samples]

    def _pools(self, others: Sequence[_File]) -> Iterator[Ints]:
        """The rows that a sample may have been drawn from: more labels may have come since."""
        return (self.open_rows(others[:n_earlier]) for n_earlier in range(len(others) + 1))

    def _require_labels(self, rows: Ints, origin: str) -> None:
        if len(blank := rows[self.labels[rows] == UNLABELLED]):
            raise InputError(
                f"{origin} is incomplete: {len(blank):,} of the {len(rows):,} rows of the random "
                f"sample have no label from a person, such as {self._named(blank)}. The bound "
                "needs them all, since the rows that get skipped tend to be the hard ones."
            )

    def _named(self, positions: Ints) -> str:
        rows = self.predicted.described["row"].gather(positions[:_LISTED])
        return f"row {', '.join(map(str, rows))}"


def read_answers(predicted: Predicted, sources: Sequence[Any], *, as_checks: bool) -> Answers:
    """Read the sources in turn. With `as_checks`, refuse checks of other predictions alone."""
    origins = [source_name(source, number) for number, source in enumerate(sources, start=1)]
    tables = list(map(read_table, sources))
    samples = list(map(_samples_in, tables))
    if as_checks:
        _refuse_other_predictions(predicted, origins, samples)
    classes, labels = Classes(predicted.classes, ()), np.full(len(predicted), UNLABELLED)
    dataset, files = _as_dataset(predicted), []
    matcher = Matcher(dataset, predicted.described.with_columns(label=None))
    shown = predicted.described.drop("row", "id", "file", strict=False).columns
    for origin, table, own_samples in zip(origins, tables, samples, strict=True):
        # The rows of checks cannot have moved, whatever a spreadsheet has done to their cells.
        compared = [] if any(each.is_of(predicted) for each in own_samples) else shown
        # A digest is of a row of the data, which are not at hand.
        lines = [
            replace(each, digest=None) for each in read_lines(table, origin, dataset, compared, {})
        ]
        found = found_lines(matcher.match(lines), origin, dataset)
        labelled = [(at, classes.find(line.label, origin)) for at, line in found if line.label]
        n_changed = 0
        for position, label in labelled:
            n_changed += labels[position] not in (UNLABELLED, label)
            labels[position] = label
        if n_changed:
            notify(f"{origin} changes {n_changed} earlier label(s), and the later one counts.")
        listed, filled = (np.array([at for at, _ in each], int) for each in (found, labelled))
        files.append(_File(origin, listed, filled, own_samples))
    if unknown := classes.names[len(predicted.classes) :]:
        notify(
            f"People gave {len(unknown):,} label(s) that the model never gives, such as "
            f"{', '.join(map(repr, unknown[:_LISTED]))}. They count as errors of the model. If "
            "they are slips, or other names for its labels, correct them and run again."
        )
    return Answers(predicted, tuple(classes.names), labels, tuple(files))


def _samples_in(table: pl.DataFrame) -> tuple[Sample, ...]:
    columns = [column for column in table if folded(column.name) == "sample"]
    cells = [cell for each in columns for cell in each.drop_nulls().unique(maintain_order=True)]
    return tuple(filter(None, map(Sample.marked, cells)))


def _refuse_other_predictions(
    predicted: Predicted, origins: Sequence[str], samples: Sequence[Sequence[Sample]]
) -> None:
    marked = [origin for origin, own in zip(origins, samples, strict=True) if own]
    if marked and not any(sample.is_of(predicted) for own in samples for sample in own):
        raise InputError(
            f"{marked[-1]} is a random sample of other predictions than those now in "
            f"{predicted.name}. A model that changed after the draw may have learnt from the "
            "checks. Give the predictions as they were, or draw a new sample with --budget."
        )


def _as_dataset(predicted: Predicted) -> Dataset:
    """The rows as examples, so that lines of labels find them as they find those of any data."""
    table, positions = predicted.described, np.arange(len(predicted))
    content = table.drop("row", "id")
    # An input only has to tell which rows are equal.
    inputs = content.hash_rows().rank("dense").to_numpy() if content.width else positions
    ids = table["id"].fill_null("")
    return Dataset(
        name=predicted.name,
        task="label",
        items=Numbers(inputs[:, None]),
        item_rows=positions[:, None],
        labels=np.full(len(positions), UNLABELLED),
        classes=(),
        groups=None,
        ids=None if ids.equals(table["row"].cast(pl.String)) else tuple(ids),
        train=positions,
        test=positions[:0],
    )
