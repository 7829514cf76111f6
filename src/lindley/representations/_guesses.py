"""Another model's guesses at the labels: columns of the data, or a table of predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError, notify
from lindley.core.values import plain
from lindley.datasets import (
    Dataset,
    as_numbers,
    as_text,
    cell_at,
    columns_named,
    folded,
    label_text,
    listed,
)

_PROBABILITY = "p_"
# Even a guess of confidence 0 must lead the other classes, so it gets at least this much.
_LEAST_CONFIDENCE = 0.01
_ROUNDING = 0.02
# An answer that is this many times rarer than a typical row's is taken for a mistake, not a class.
_RARITY_OF_MISTAKES = 100


@plain("prior.source")
@dataclass(frozen=True)
class GuessSource:
    """What a model must know to read a prior's guesses for new rows.

    Attributes:
        name: What results call the prior.
        columns: The data's columns that hold the guesses; none if they came in another table.
        answers: The classes that it may name.
    """

    name: str
    columns: tuple[str, ...]
    answers: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Guesses:
    """One prior's cells, with a row for each example.

    Attributes:
        name: What results call the prior.
        columns: The data's columns that these are; none if they came in another table.
        cells: The labels, and perhaps their confidence; or a column `p_CLASS` for each class.
    """

    name: str
    columns: tuple[str, ...]
    cells: pl.DataFrame

    @classmethod
    def in_data(cls, dataset: Dataset, columns: Sequence[str]) -> Self | None:
        """Those among the data's ignored columns; None if the data lack the first."""
        table = pl.DataFrame() if dataset.ignored is None else dataset.ignored
        found = [columns_named(each, table.columns)[:1] for each in columns]
        if not found or not found[0]:
            return None
        names = tuple(name for each in found for name in each)
        guesses = cls(names[0], names, table[list(names)])
        if len(names) > 2 and not guesses._are_probabilities:
            raise InputError(
                f"--prior names {listed(names)}, but takes COLUMN or COLUMN,CONFIDENCE, or columns "
                "p_CLASS of probabilities. For several priors, repeat the flag."
            )
        return guesses

    @classmethod
    def in_table(cls, name: str, table: pl.DataFrame) -> Self:
        """Those of a table of predictions, whose rows are the examples."""
        first = columns_named("predicted", table.columns) or columns_named("label", table.columns)
        columns = [each for each in table.columns if each.startswith(_PROBABILITY)]
        if first and len(columns) < 2:
            columns = [first[0], *columns_named("confidence", table.columns)[:1]]
        if not columns:
            raise InputError(
                f"{name} has the columns {listed(table.columns)}, but a prior needs `predicted`, "
                "or a column p_CLASS for each class."
            )
        return cls(name, (), table[columns])

    def usual_answers(self) -> list[str]:
        """The classes that the model seems to choose among, commonest first."""
        if self._are_probabilities:
            return [each.removeprefix(_PROBABILITY) for each in self.cells.columns]
        counts = _counts(self._labels)
        n = counts["count"].to_numpy().astype(np.float64)
        is_usual = (n > 1) & (_RARITY_OF_MISTAKES * n * n.sum() >= n @ n)
        return counts["answer"].filter(is_usual).to_list()

    def probabilities(self, classes: Sequence[str]) -> Floats:
        """`[example, class]`, float32; all 0 for an example that has no guess among `classes`."""
        found = np.zeros((len(self.cells), len(classes)), np.float32)
        if self._are_probabilities:
            names = pl.Series([each.removeprefix(_PROBABILITY) for each in self.cells.columns])
            codes, stated = self._codes(names, classes, "column(s)"), self._stated()
            found[:, codes[codes >= 0]] = stated[:, codes >= 0]
            # The classes without a column share what is left, as with one column for two classes.
            others = np.setdiff1d(np.arange(len(classes)), codes)
            found[:, others] = (1 - stated.sum(axis=1, keepdims=True)).clip(0) / max(len(others), 1)
            found /= found.sum(axis=1, keepdims=True).clip(min=1e-9)
            return np.nan_to_num(found)
        codes, confidence = self._codes(self._labels, classes, "answer(s)"), self._confidence()
        rows = np.flatnonzero(codes >= 0)
        found[rows] = (1 - confidence[rows, None]) / len(classes)
        found[rows, codes[rows]] += confidence[rows]
        return found

    @property
    def _are_probabilities(self) -> bool:
        if not all(each.startswith(_PROBABILITY) for each in self.cells.columns):
            return False
        first = as_text(self.cells[:, 0])
        return bool(first.str.contains(r"^-?[\d.,]").fill_null(True).all())

    @property
    def _labels(self) -> pl.Series:
        return label_text(self.cells[:, 0])

    def _codes(self, answers: pl.Series, classes: Sequence[str], noun: str) -> Ints:
        """Each answer's position in `classes`, or -1. Those that are no class are named."""
        places = {folded(name): at for at, name in enumerate(classes)}
        exact = {name: at for at, name in enumerate(classes)}
        distinct = answers.drop_nulls().unique()
        codes = [exact.get(each, places.get(folded(each), -1)) for each in distinct]
        coded = answers.replace_strict(distinct, codes, default=-1, return_dtype=pl.Int64)
        if len(unknown := answers.filter(coded == -1).drop_nulls()):
            counts = _counts(unknown)
            named = ", ".join(f"{answer[:40]!r} ({n:,})" for answer, n in counts.head(5).rows())
            more = f" and {len(counts) - 5:,} more" * (len(counts) > 5)
            notify(
                f"{len(unknown):,} {noun} of the prior {self.name} name no known class, and count "
                f"as no guess: {named}{more}. If one is a class, add it with --classes."
            )
        return coded.to_numpy()

    def _confidence(self) -> Floats:
        """From 0 to 1. A blank is the others' mean."""
        if self.cells.width == 1 or not as_text(self.cells[:, 1]).count():
            return np.ones(len(self.cells))
        stated = _shares(self.cells[:, 1:])[:, 0]
        return np.where(np.isnan(stated), np.nanmean(stated), stated).clip(min=_LEAST_CONFIDENCE)

    def _stated(self) -> Floats:
        """The probabilities as they are written, with NaN throughout a row that has none."""
        stated = _shares(self.cells)
        if len(odd := np.flatnonzero(np.nansum(stated, axis=1) > 1 + _ROUNDING)):
            raise InputError(
                f"The probabilities of the prior {self.name} sum to "
                f"{np.nansum(stated[odd[0]]):.3g} in row {odd[0]}, and may sum to 1 at most."
            )
        return np.where(np.isnan(stated).all(axis=1, keepdims=True), np.nan, np.nan_to_num(stated))


def _counts(answers: pl.Series) -> pl.DataFrame:
    """`answer, count`, commonest first."""
    counts = answers.drop_nulls().alias("answer").value_counts()
    return counts.sort("count", "answer", descending=[True, False])


def _shares(cells: pl.DataFrame) -> Floats:
    """Numbers from 0 to 1, which may be written as percentages; NaN for a blank."""
    text = pl.DataFrame([as_text(each).str.strip_suffix("%") for each in cells])
    values = np.where(text.select(pl.all().is_null()), np.nan, as_numbers(text.fill_null("0")))
    if len(odd := np.argwhere((values < 0) | (values > 100))):
        row, column = odd[0].tolist()
        raise InputError(
            f"{cell_at(cells[:, column], row)}, but needs a probability from 0 to 1, or a "
            "percentage. For a log-probability, take its exponential."
        )
    return values / 100 if (values > 1 + _ROUNDING).any() else values.clip(max=1)
