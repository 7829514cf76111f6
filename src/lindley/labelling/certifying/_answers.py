"""People's labels for the rows of a table of predictions, and the checks among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.label_types import type_of
from lindley.datasets import label_set
from lindley.labelling._gathering import LabelFile, read_files, with_files
from lindley.labelling._labels import Labels
from lindley.labelling._lines import Line
from lindley.labelling.certifying._predictions import Predicted
from lindley.labelling.certifying._sample import Sample

_LISTED = 5


@dataclass(frozen=True, eq=False)
class _File:
    """One source of labels: the positions that it lists, those that it labels, and its samples."""

    name: str
    listed: Ints
    labelled: Ints
    samples: tuple[Sample, ...]


@dataclass(frozen=True, eq=False)
class Answers:
    """What people have said.

    Attributes:
        predicted: The model's predictions for the same rows.
        labels: Their label set starts with the model's.
        files: The sources of the labels, oldest first.
    """

    predicted: Predicted
    labels: Labels
    files: tuple[_File, ...]

    @property
    def samples(self) -> dict[Sample, str]:
        """Every sample that was checked, oldest first, with a file that holds it."""
        return {sample: each.name for each in self.files for sample in each.samples}

    def unlabelled(self, files: Sequence[_File]) -> Ints:
        """The positions that have no label in their data or in `files`.

        An audit's corrections do not count, so that people may add to them after a draw.
        """
        is_open = self.predicted.given.is_null().to_numpy() | self.predicted.is_audit
        for each in files:
            is_open[each.labelled] = False
        return np.flatnonzero(is_open).astype("<i8")

    def verified_sample(self, seed: int) -> tuple[Sample, Ints]:
        """The latest sample and the rows that it was drawn from, if it is whole and answered."""
        return self._verified(*self._claimed_samples(seed)[-1])

    def verified_samples(self, seed: int) -> list[tuple[Sample, Ints]]:
        """The same for every sample of these predictions, oldest first."""
        return [self._verified(*each) for each in self._claimed_samples(seed)]

    def require_labels(self, rows: Ints, name: str) -> None:
        """Refuse a sample with a row that nobody has labelled."""
        if len(blank := rows[self.labels.codes[rows] == UNLABELLED]):
            raise InputError(
                f"{name} is incomplete: {len(blank):,} of the {len(rows):,} rows of the random "
                f"sample have no label from a person, such as {self._named(blank)}. All are "
                "needed, since the rows that get skipped tend to be the hard ones."
            )

    def _verified(self, sample: Sample, checks: list[_File]) -> tuple[Sample, Ints]:
        name = checks[-1].name
        listed = np.concatenate([each.listed for each in checks])
        for open_rows in self._pools([each for each in self.files if each not in checks]):
            if not checks[-1].samples:
                sample = replace(sample, n_open=len(open_rows))
            if sample.size <= sample.n_open == len(open_rows):
                rows = sample.rows(open_rows)
                if np.isin(listed, rows).all():
                    self.require_labels(rows, name)
                    return sample, open_rows
                if checks[-1].samples:
                    raise InputError(
                        f"{name} is not the random sample that was drawn: it has other rows, "
                        f"such as {self._named(np.setdiff1d(listed, rows))}. Keep the rows that "
                        "were drawn, and give any other labels in files of their own."
                    )
        if checks[-1].samples:
            every = self.unlabelled(())
            every = self.predicted.with_prediction(every) if sample.max_error else every
            raise InputError(
                f"{name} was drawn when {len(every) - sample.n_open:,} rows had labels, and the "
                "other files do not add up to those. Give the --labels that it was drawn with, "
                "unchanged and in the same order, and then the checks."
            )
        raise InputError(
            f"{name} is not a whole random sample that was drawn from {self.predicted.name}, and "
            "other rows prove nothing. Run with --budget, and label every row of that file. If "
            "this is that file without its `sample` column, give it last, with the same --seed. "
            "estimate also takes a random sample of your own, with --random."
        )

    def _claimed_samples(self, seed: int) -> list[tuple[Sample, list[_File]]]:
        """The samples that any files name, each with those files; or else the last file's rows."""
        own = [sample for sample in self.samples if sample.is_of(self.predicted)]
        if not own:
            last = self.files[-1]
            size = max(len(np.unique(last.listed)), 1)
            return [(Sample.of(self.predicted, seed, size, 0, None), [last])]
        if seed not in (0, own[-1].seed):
            raise InputError(
                f"{self.samples[own[-1]]} is the random sample of --seed {own[-1].seed}, and not "
                f"of {seed}. Leave out --seed."
            )
        return [(sample, [each for each in self.files if sample in each.samples]) for sample in own]

    def _pools(self, others: Sequence[_File]) -> Iterator[Ints]:
        """The rows that a sample may have been drawn from: more labels may have come since."""
        for n_earlier in range(len(others) + 1):
            yield (rows := self.unlabelled(others[:n_earlier]))
            yield self.predicted.with_prediction(rows)

    def _named(self, positions: Ints) -> str:
        rows = self.predicted.described["row"].gather(positions[:_LISTED])
        return f"row {', '.join(map(str, rows))}"


def read_answers(predicted: Predicted, sources: Sequence[Any], *, as_checks: bool) -> Answers:
    """Read the sources in turn. With `as_checks`, refuse checks of other predictions alone."""
    rows = predicted.catalogue()
    files = list(read_files(sources, rows, {}))
    samples = [_samples_in(file) for file in files]
    if as_checks:
        _refuse_other_predictions(predicted, files, samples)
    files = [
        file._replace(lines=list(map(_without_cells, file.lines)))
        if any(each.is_of(predicted) for each in own)
        else file
        for file, own in zip(files, samples, strict=True)
    ]
    labels = with_files(Labels.of(rows.dataset, {"label_type": predicted.label_type}), files, rows)
    known = set(type_of(predicted).label_set(predicted.classes))
    if unknown := [name for name in label_set(labels.dataset) if name not in known]:
        notify(
            f"People gave {len(unknown):,} label(s) that the model never gives, such as "
            f"{', '.join(map(repr, unknown[:_LISTED]))}. They count as errors of the model."
        )
    found = []
    for source, (file, own) in enumerate(zip(files, samples, strict=True), start=1):
        lines = labels.lines.filter(source=source)
        listed, filled = (
            each["position"].to_numpy() for each in (lines, lines.drop_nulls("label"))
        )
        found.append(_File(file.name, listed, filled, own))
    return Answers(predicted, labels, tuple(found))


def _without_cells(line: Line) -> Line:
    """The rows of checks cannot have moved, whatever a spreadsheet has done to their cells."""
    return replace(line, cells={})


def _samples_in(file: LabelFile) -> tuple[Sample, ...]:
    cells = dict.fromkeys(line.sample for line in file.lines if line.sample)
    return tuple(filter(None, map(Sample.marked, cells)))


def _refuse_other_predictions(
    predicted: Predicted, files: Sequence[LabelFile], samples: Sequence[Sequence[Sample]]
) -> None:
    marked = [file.name for file, own in zip(files, samples, strict=True) if own]
    if marked and not any(sample.is_of(predicted) for own in samples for sample in own):
        raise InputError(
            f"{marked[-1]} is a random sample of other predictions than those now in "
            f"{predicted.name}. A model that changed after the draw may have learnt from the "
            "checks. Give the predictions as they were, or draw a new sample with --budget."
        )
