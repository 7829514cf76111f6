"""People's labels for the rows of a table of predictions, and the random sample among them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.origins import Origin
from lindley.estimation import rank_sum_z
from lindley.labelling._gathering import read_files, with_files
from lindley.labelling._labels import Labels
from lindley.labelling.certifying._predictions import Predicted
from lindley.labelling.certifying._sample import Sample

# A sample that is truly random exceeds this z-score once in a thousand times.
_UNLIKELY_Z = 3.3


@dataclass(frozen=True, eq=False)
class Answers:
    """What people have said. Sources are numbered from 1, as in `Labels`.

    Attributes:
        predicted: The model's predictions for the same rows.
        labels: Their distinct labels include the model's.
        samples: Every sample that was checked, oldest first, with the sources that hold it.
    """

    predicted: Predicted
    labels: Labels
    samples: dict[Sample, list[int]]

    @cached_property
    def guesses(self) -> Ints:
        """The model's labels, coded as `labels.codes` are."""
        code = {name: at for at, name in enumerate(self.labels.dataset.classes)}
        return np.array([*map(code.get, self.predicted.classes), UNLABELLED])[self.predicted.labels]

    @property
    def own_samples(self) -> list[Sample]:
        """Those that were drawn for these very predictions."""
        return [sample for sample in self.samples if sample.is_of(self.predicted)]

    def file_of(self, sample: Sample) -> str:
        """The name of the last source that holds the sample, or else of the last of all."""
        return self.labels.sources[self.samples.get(sample, [0])[-1] - 1]

    def unlabelled(self, sources: Sequence[int] | None = None) -> Ints:
        """The positions that have no label in their data or in `sources`; by default, in any.

        An audit's corrections do not count, so that people may add to them after a draw.
        """
        is_open = self.predicted.given.is_null().to_numpy() | self.predicted.is_audit
        lines = self._lines(self._sources if sources is None else sources)
        is_open[lines.drop_nulls("label")["position"].to_numpy()] = False
        return np.flatnonzero(is_open).astype("<i8")

    def latest_sample(self, seed: int) -> tuple[Sample, Ints]:
        """The last sample and the rows that it was drawn from, if it is whole and answered."""
        return self._verified(self._claimed_samples(seed)[-1])

    def drawn_rows(self, seed: int) -> tuple[Ints, Ints]:
        """The checks and the rows that they were drawn from. A further sample adds to the first."""
        checks: Ints = np.arange(0)
        open_rows: Ints = np.arange(0)
        for sample, own_rows in map(self._verified, self._claimed_samples(seed)):
            if not np.array_equal(np.union1d(own_rows, checks), open_rows):
                # Other rows were labelled between the draws, so the earlier checks are just labels.
                checks, open_rows = np.arange(0), own_rows
            checks = np.union1d(checks, sample.rows(own_rows))
        return checks, open_rows

    def declared_rows(self) -> tuple[Ints, Ints]:
        """The same for a sample that the user vouches for.

        It is the rows whose origin is recorded as random. If there are none, it is those of unknown
        origin in the files, or else the labels in the predictions' own data.
        """
        predicted, labels = self.predicted, self.labels
        is_in_data = predicted.given.is_not_null().to_numpy()
        is_in_files = labels.asked & ~is_in_data
        choices = (
            is_in_files & (labels.origins == Origin.RANDOM),
            is_in_files & (labels.origins == Origin.UNKNOWN),
            is_in_data & (not is_in_files.any() and not predicted.is_audit),
        )
        checks = next((np.flatnonzero(each) for each in choices if each.any()), None)
        if checks is None:
            raise InputError(
                "--random needs labels on random rows, but there are none, or their `origin` says "
                "that they were picked or reviewed. Draw a sample with --budget."
            )
        self._require_labels(checks, "The sample")
        others = np.flatnonzero(labels.codes == UNLABELLED)
        # A model is surer of the rows that it has learnt from, and a file may be sorted by class.
        for name, values in (("confidence", predicted.confidence), ("classes", predicted.labels)):
            if abs(rank_sum_z(values[checks], values[others])) > _UNLIKELY_Z:
                notify(
                    f"The sample differs from the other rows in the model's {name}, far more than "
                    "a random one would. If it was not drawn at random, or the model has learnt "
                    "from it, these figures are wrong; draw a sample with --budget."
                )
        return checks, np.union1d(checks, others)

    def _claimed_samples(self, seed: int) -> list[Sample]:
        """The samples that the files name. If they name none, the last file's rows may be one."""
        if not self.samples:
            size = max(self._lines(self._sources[-1:])["position"].n_unique(), 1)
            return [Sample.of(self.predicted, seed, size, 0, None)]
        if not (own := self.own_samples):
            raise InputError(
                f"{self.file_of([*self.samples][-1])} is a random sample of other predictions than "
                f"those now in {self.predicted.name}. A model that changed after the draw may have "
                "learnt from the checks. Give the predictions as they were, or draw a new sample "
                "with --budget."
            )
        if seed not in (0, own[-1].seed):
            raise InputError(
                f"{self.file_of(own[-1])} is the random sample of --seed {own[-1].seed}, and not "
                f"of {seed}. Leave out --seed."
            )
        return own

    def _verified(self, sample: Sample) -> tuple[Sample, Ints]:
        """Draw the sample again, and compare it with the rows that its files list."""
        name, is_marked = self.file_of(sample), sample in self.samples
        sources = self.samples.get(sample, self._sources[-1:])
        checked = self._lines(sources)["position"].to_numpy()
        for open_rows in self._pools([each for each in self._sources if each not in sources]):
            sample = sample if is_marked else replace(sample, n_open=len(open_rows))
            if sample.size <= sample.n_open == len(open_rows):
                rows = sample.rows(open_rows)
                if not len(foreign := np.setdiff1d(checked, rows)):
                    self._require_labels(rows, name)
                    return sample, open_rows
                if is_marked:
                    raise InputError(
                        f"{name} is not the random sample that was drawn: it has other rows, "
                        f"such as {self._named(foreign)}. Keep the rows that were drawn, and give "
                        "any other labels in files of their own."
                    )
        if is_marked:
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

    def _pools(self, others: Sequence[int]) -> Iterator[Ints]:
        """The rows that a sample may have been drawn from: more labels may have come since."""
        for n_earlier in range(len(others) + 1):
            yield (rows := self.unlabelled(others[:n_earlier]))
            yield self.predicted.with_prediction(rows)

    def _require_labels(self, rows: Ints, name: str) -> None:
        if len(blank := rows[self.labels.codes[rows] == UNLABELLED]):
            raise InputError(
                f"{name} is incomplete: {len(blank):,} of the {len(rows):,} rows of the random "
                f"sample have no label from a person, such as {self._named(blank)}. All are "
                "needed, since the rows that get skipped tend to be the hard ones."
            )

    @property
    def _sources(self) -> list[int]:
        return list(range(1, len(self.labels.sources) + 1))

    def _lines(self, sources: Sequence[int]) -> pl.DataFrame:
        return self.labels.lines.filter(pl.col("source").is_in(list(sources)))

    def _named(self, positions: Ints) -> str:
        rows = self.predicted.described["row"].gather(positions[:5])
        return f"row {', '.join(map(str, rows))}"


def read_answers(predicted: Predicted, sources: Sequence[Any]) -> Answers:
    """Read the files or data frames in turn."""
    rows, samples = predicted.catalogue(), defaultdict(list)
    files = read_files(sources, rows, {})
    for source, (_, lines) in enumerate(files, start=1):
        marks = {line.sample: None for line in lines if line.sample}
        for sample in filter(None, map(Sample.marked, marks)):
            samples[sample].append(source)
            if sample.is_of(predicted):
                # The rows of checks cannot have moved, whatever a spreadsheet did to their cells.
                lines[:] = [replace(line, cells={}) for line in lines]
    labels = with_files(Labels.of(rows.dataset, {"label_type": predicted.label_type}), files, rows)
    return Answers(predicted, labels, dict(samples))
