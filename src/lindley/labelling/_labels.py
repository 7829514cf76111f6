"""Every answer that people have given on a pool, and the label that each row has by them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
import polars as pl

from lindley.core.arrays import Bools, Ints
from lindley.core.errors import muted_notices
from lindley.core.examples import UNLABELLED
from lindley.core.label_types import type_of
from lindley.core.origins import Origin
from lindley.core.votes import UNNAMED, Votes
from lindley.datasets import DataOptions, Dataset, describe, label_set, typed
from lindley.labelling._checks import FIRST_PICKS
from lindley.labelling._classes import Classes
from lindley.labelling._digests import ROUGH, row_digests
from lindley.labelling._lines import Answer
from lindley.labelling._tally import Tally

_COLUMNS = pl.Schema(
    {
        "position": pl.Int64,
        "label": pl.String,
        "annotator": pl.String,
        "origin": pl.Int64,
        "source": pl.Int64,
    }
)


@dataclass(frozen=True, eq=False)
class Labels:
    """The labels of a pool. Rows are positions among the training examples of `dataset`.

    Attributes:
        dataset: The data, with the label that counts on each row, and with the label set so far.
        lines: `position, label, annotator, origin, source` of each answer, oldest first.
        sources: The names of the files and rounds that `source` counts from 1; 0 is the data.
        expected: The classes or tags that stay in the label set even while no row has them.
        options: They say whether labels are read as classes, numbers or tags.
    """

    dataset: Dataset
    lines: pl.DataFrame
    sources: tuple[str, ...]
    expected: tuple[str, ...]
    options: DataOptions

    @classmethod
    def of(cls, dataset: Dataset, options: DataOptions | None = None) -> Self:
        """The labels in the data themselves."""
        labels = dataset.labels[dataset.train]
        if dataset.votes is None:
            votes, who = Votes.one_each(labels).filled(), None
        else:
            votes = dataset.votes.among(dataset.train)
            who = pl.Series(votes.names).gather(votes.annotators)
        lines = pl.DataFrame({"position": votes.examples}).with_columns(
            label=pl.Series(dataset.classes, dtype=pl.String).gather(votes.labels),
            annotator=who,
            origin=int(Origin.UNKNOWN),
            source=0,
        )
        return cls(replace(dataset, votes=None), lines.cast(_COLUMNS), (), (), options or {})

    @cached_property
    def codes(self) -> Ints:
        """Each row's label as a position in `dataset.classes`, or `UNLABELLED`."""
        return self.dataset.labels[self.dataset.train]

    @cached_property
    def labelled(self) -> Ints:
        """The rows that have a label."""
        return np.flatnonzero(self.codes != UNLABELLED)

    @property
    def examples(self) -> Ints:
        """The same rows, as positions in the whole data set."""
        return self.dataset.train[self.labelled]

    @cached_property
    def n_distinct(self) -> int:
        """How many of the labels differ."""
        return len(np.unique(self.codes[self.labelled]))

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many rows each class or tag has, commonest first; empty for numbers."""
        return self.counts_among(self.labelled)

    def counts_among(self, positions: Ints) -> dict[str, int]:
        """The same for some of the rows."""
        if not (counts := Counter(dict.fromkeys(label_set(self.dataset), 0))):
            return {}
        codes, parts = self.codes[positions], type_of(self.dataset).parts
        for code, n in zip(*np.unique(codes[codes != UNLABELLED], return_counts=True), strict=True):
            counts.update(dict.fromkeys(parts(self.dataset.classes[code]), int(n)))
        return dict(counts.most_common())

    def have(self, name: str) -> Bools:
        """Whether each row has that class or tag."""
        parts = type_of(self.dataset).parts
        has_it = [name in parts(each) for each in self.dataset.classes]
        return np.array([*has_it, False])[self.codes]

    @cached_property
    def asked(self) -> Bools:
        """Whether each row has come before a person, answered or not."""
        return self._marked(self.lines)

    @cached_property
    def confirmed(self) -> Bools:
        """Whether a review has settled each row's label."""
        return np.isin(np.arange(len(self.codes)), list(self.tally.reviewed))

    @cached_property
    def latest(self) -> Bools:
        """Whether each row got its first label from the last source."""
        return self._marked(self._firsts.filter(source=len(self.sources) or -1))

    @cached_property
    def origins(self) -> Ints:
        """Each row's `Origin`. A review does not change how a row was chosen.

        A random row that has steered picks is no longer independent of them, and counts as unknown.
        """
        origins: Ints = np.where(self.confirmed, Origin.REVIEW, Origin.UNKNOWN)
        picked, random = (
            self._chosen.filter(origin=each) for each in (Origin.PICKED, Origin.RANDOM)
        )
        origins[self._marked(picked)] = Origin.PICKED
        answered = picked.filter(self.codes[picked["position"].to_numpy()] != UNLABELLED)
        unused = random.filter(pl.col("source") >= (answered["source"].max() or 0))
        origins[self.held_back | self._marked(unused)] = Origin.RANDOM
        return origins

    @cached_property
    def held_back(self) -> Bools:
        """Whether each row is a check: random, and kept from steering the picks.

        Random rows that came before `FIRST_PICKS` others are the starting set of the picks instead.
        """
        random = self._chosen.filter(origin=Origin.RANDOM)
        is_other = ~self._marked(random)[self.lines["position"].to_numpy()]
        others = self.lines.filter(is_other).unique("position", keep="first", maintain_order=True)
        if len(others) < FIRST_PICKS:
            return self._marked(random.clear())
        return self._marked(random.filter(pl.col("source") >= others[FIRST_PICKS - 1, "source"]))

    @property
    def last_round(self) -> int:
        """The last source that has rows which were newly picked or drawn; 0 if none has."""
        return int(self._chosen["source"].to_numpy().max(initial=0))

    @cached_property
    def _firsts(self) -> pl.DataFrame:
        """For each row in turn, the first line that has a label."""
        return self.lines.drop_nulls("label").unique("position", keep="first").sort("position")

    @cached_property
    def _chosen(self) -> pl.DataFrame:
        """For each row that was picked or drawn, the first line that says so."""
        chosen = self.lines.filter(pl.col("origin").is_in([Origin.PICKED, Origin.RANDOM]))
        return chosen.unique("position", keep="first")

    @cached_property
    def tally(self) -> Tally:
        """The answers that count."""
        return Tally.of(self.lines)

    @cached_property
    def votes(self) -> Votes:
        """The votes on the `labelled` rows, with positions that count within those."""
        cast = self.tally.votes.with_columns(pl.col("annotator").fill_null(UNNAMED))
        names = tuple(dict.fromkeys([UNNAMED, *cast["annotator"].unique(maintain_order=True)]))
        positions, given = cast["position"].to_numpy(), _codes(cast["label"], self.dataset.classes)
        # A class that a review overruled may have left the label set since.
        given = np.where(given == UNLABELLED, self.codes[positions], given)
        return Votes(positions, _codes(cast["annotator"], names), given, names).among(self.labelled)

    @cached_property
    def unreviewed(self) -> Ints:
        """The code that each of the `labelled` rows had before any review."""
        voted, consensus = self.votes.consensus(ordered=type_of(self.dataset).is_ordered)
        codes, is_reviewed = self.codes[self.labelled], self.confirmed[self.labelled[voted]]
        codes[voted[is_reviewed]] = consensus[is_reviewed]
        return codes

    @cached_property
    def digests(self) -> pl.Series:
        """The digests of the `labelled` rows."""
        return row_digests(self.dataset, self.examples)

    @cached_property
    def copies(self) -> Ints:
        """A number for each of the `labelled` rows, which is equal for equal inputs."""
        ranks = self.digests.str.head(ROUGH.stop).rank("dense").cast(pl.Int64)
        return (ranks - 1).to_numpy()

    def table(self) -> pl.DataFrame:
        """The labelled rows, as a table that `--labels` takes."""
        described = describe(self.dataset, self.examples).insert_column(2, self.digests)
        described.insert_column(3, origin_column(self.origins[self.labelled]))
        confirmed = self.confirmed[self.labelled]
        if confirmed.any():  # The column `given` records a review, by the row's first label.
            given = self._firsts.filter(pl.col("position").is_in(self.labelled))["label"]
            given = given.alias("given").set(pl.Series(~confirmed), None)
            described.insert_column(described.width - 1, given)
        return described

    def expecting(self, names: Iterable[str]) -> Self:
        """The same labels, in a label set that keeps these classes while no row has them."""
        expected = tuple(dict.fromkeys(map(Classes(label_set(self.dataset)).spelled, names)))
        return replace(self._among(self._each_alone(expected)), expected=expected)

    def without_unused_names(self) -> Self:
        """The same, without the `expected` classes or tags that no line has."""
        used = type_of(self.dataset).label_set(tuple(self.lines["label"].drop_nulls().unique()))
        if not (unused := {*self.expected} - {*used}):
            return self
        kept = [name for name in label_set(self.dataset) if name not in unused]
        return self.expecting(kept)._tidied()

    def from_source(self, name: str) -> Self:
        """The same labels, to which the next answers come from another file or round."""
        return replace(self, sources=(*self.sources, name))

    def with_lines(self, answers: Iterable[tuple[int, Answer]]) -> Self:
        """The same with more lines. Call `settled` after any that have labels."""
        lines: list[tuple[int, str | None, str | None, Origin]] = []
        for position, (label, origin, is_review, annotator) in answers:
            if is_review and origin != Origin.REVIEW:  # How the row was chosen stays on record.
                lines.append((position, None, None, origin))
            lines.append((position, label, annotator, Origin.REVIEW if is_review else origin))
        added = pl.DataFrame([(*each, len(self.sources)) for each in lines], _COLUMNS, orient="row")
        return replace(self, lines=pl.concat([self.lines, added], rechunk=True))

    def with_offers(self, positions: Ints, origins: Ints) -> Self:
        """The same after those rows went to a person. They belong to the round that is to come."""
        offers = (Answer(None, Origin(each)) for each in origins.tolist())
        coming = self.from_source("").with_lines(zip(positions.tolist(), offers, strict=True))
        return replace(self, lines=coming.lines)

    def for_picking(self) -> Self:
        """The labels that may steer the picks: as if nobody had seen the checks."""
        if not len(checks := np.flatnonzero(self.held_back)):
            return self
        options: DataOptions = {**self.options, "label_type": self.dataset.label_type}
        lines = self.lines.filter(~pl.col("position").is_in(checks))
        return replace(self, lines=lines, options=options).with_codes(checks, UNLABELLED)._tidied()

    def settled(self, classes: Iterable[str]) -> Self:
        """The same with each row's consensus for its label; `classes` are those of new lines."""
        last = self.lines.drop_nulls("label").unique("position", keep="last")
        labels = self._among(classes)
        codes = _codes(last["label"], labels.dataset.classes)
        labels = labels.with_codes(last["position"].to_numpy(), codes)._typed()
        if not labels.lines["annotator"].count():
            return labels
        voted, consensus = labels.votes.consensus(ordered=type_of(labels.dataset).is_ordered)
        is_open = ~labels.confirmed[labels.labelled[voted]]
        return labels.with_codes(labels.labelled[voted[is_open]], consensus[is_open])

    def with_label(self, position: int, label: str | None) -> Self:
        """The same after one more answer, which replaces any to that row from the same source.

        None takes all the row's labels away.
        """
        is_gone = (pl.col("position") == position) & pl.col("label").is_not_null()
        if label is None:
            labels, code = replace(self, lines=self.lines.filter(~is_gone)), UNLABELLED
        else:
            lines = self.lines.filter(~is_gone | (pl.col("source") < len(self.sources)))
            labels = replace(self._among([label]), lines=lines)
            labels = labels.with_lines([(position, Answer(label))])
            code = labels.dataset.classes.index(label)
        return labels.with_codes([position], code)._tidied()

    def with_codes(self, positions: Ints | Sequence[int], codes: Ints | int) -> Self:
        """The same lines, of which others count as the labels of those rows."""
        labels = self.dataset.labels.copy()
        labels[self.dataset.train[np.asarray(positions, np.intp)]] = codes
        return replace(self, dataset=replace(self.dataset, labels=labels))

    def _among(self, more: Iterable[str]) -> Self:
        """The same, with `more` distinct labels."""
        classes = tuple(dict.fromkeys([*self.dataset.classes, *more]))
        return replace(self, dataset=replace(self.dataset, classes=classes))

    def _tidied(self) -> Self:
        """A class goes with its last label, unless it is expected: a slip must not stay a class."""
        labels, classes = self.dataset.labels, self.dataset.classes
        kept = np.bincount(labels[labels != UNLABELLED], minlength=len(classes)) > 0
        expected = set(self._each_alone(self.expected))
        kept[~kept] = [name in expected for name in compress(classes, ~kept)]
        labels = np.r_[np.cumsum(kept) - 1, UNLABELLED][labels]
        dataset = replace(self.dataset, labels=labels, classes=tuple(compress(classes, kept)))
        with muted_notices():  # Notices on the type would come again with every answer.
            return replace(self, dataset=dataset)._typed()

    def _each_alone(self, names: Iterable[str]) -> list[str]:
        """For each class or tag, the label that consists of it."""
        return [type_of(self.dataset).joined([name]) for name in names]

    def _typed(self) -> Self:
        """The same, read again as their type, in which each label has one spelling."""
        written, dataset, lines = self.dataset, typed(self.dataset, self.options), self.lines
        if dataset is not written and not set(written.classes) <= set(dataset.classes):
            each_once = replace(written, labels=np.arange(len(written.classes)))
            codes = typed(replace(each_once, label_type=dataset.label_type), self.options).labels
            spelled = pl.Series([*dataset.classes, None], dtype=pl.String).gather(codes)
            lines = lines.with_columns(pl.col("label").replace(written.classes, spelled))
        return replace(self, dataset=dataset, lines=lines)

    def _marked(self, lines: pl.DataFrame) -> Bools:
        """Whether each row has one of those lines."""
        marked = np.zeros(len(self.dataset.train), dtype=bool)
        marked[lines["position"].to_numpy()] = True
        return marked


def origin_column(origins: Ints) -> pl.Series:
    """The column `origin` of a file."""
    return pl.Series("origin", list(map(str, Origin))).gather(origins)


def _codes(cells: pl.Series, names: Sequence[str]) -> Ints:
    positions = cells.cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int64)
    return positions.fill_null(UNLABELLED).to_numpy()
