"""`certify` inside a session: predictions that are frozen, and the random rows that test them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.errors import InputError, muted_notices
from lindley.core.examples import UNLABELLED
from lindley.core.files import atomic
from lindley.datasets import Dataset, describe
from lindley.labelling._digests import row_digests
from lindley.labelling._labels import Labels, origin_column
from lindley.labelling._workspace import Workspace
from lindley.labelling.certifying import (
    Answers,
    Certification,
    certified,
    estimated,
    read_answers,
    read_predictions,
    to_check,
)
from lindley.labelling.certifying._bound import Bound, errors_within
from lindley.labelling.certifying._predictions import Predicted
from lindley.selection import check_budget

_AMPLE = 5


@dataclass(frozen=True, eq=False)
class Check:
    """The predictions were made before the sample was drawn, so they cannot have learnt from it.

    Its file is an `.npz` with these fields.

    Attributes:
        pool: The digest of the training inputs.
        classes: The labels that the model gave.
        predicted: For each training example a position in `classes`; none if it had a label.
        confidence: In each of those.
        max_error: The share of all labels that may be wrong.
        budget: The size of the sample.
        seed: That of the sample.
    """

    pool: str
    classes: NDArray[np.str_]
    predicted: Ints
    confidence: Floats
    max_error: float
    budget: int
    seed: int

    @classmethod
    def draw(cls, workspace: Workspace, max_error: float, budget: int) -> Self:
        """A check of the model that these labels give."""
        dataset, label_type = workspace.dataset, workspace.label_type
        if not label_type.is_discrete:
            label_type.require_classes("A check")
        check_budget(budget)
        if not (is_open := dataset.labels[dataset.train] == UNLABELLED).any():
            raise InputError("You have labelled every row, so there is nothing to check.")
        _require_useful_size(budget, max_error, int(is_open.sum()), len(is_open))
        guesses, confidence = workspace.columns(workspace.predicted())
        predicted = np.where(is_open, guesses.rank("dense").cast(pl.Int64) - 1, UNLABELLED)
        frozen = np.array(guesses.unique().sort().to_list()), predicted, confidence.to_numpy()
        return cls(_digest_of(dataset), *frozen, max_error, budget, workspace.learner.seed)

    @classmethod
    def load(cls, path: Path, dataset: Dataset) -> Self | None:
        """The check that was saved there, if any."""
        if not path.exists():
            return None
        remedy = "Delete that file to go on; your labels are not in it."
        try:
            with np.load(path) as saved:
                values = {name: each if each.ndim else each.item() for name, each in saved.items()}
            check = cls(**values)
        except (BadZipFile, EOFError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged, or not a check of ours. {remedy}") from error
        if check.pool != _digest_of(dataset):
            raise InputError(f"{path} is a check of {dataset.name} before a change. {remedy}")
        return check

    def save(self, path: Path) -> None:
        """Write it whole."""
        with atomic(path) as scratch:
            np.savez_compressed(
                scratch, **{each.name: getattr(self, each.name) for each in fields(self)}
            )

    @cached_property
    def positions(self) -> Ints:
        """The training examples to check, in a random order."""
        return self._sample.table["row"].to_numpy()

    def unlabelled(self, dataset: Dataset) -> Ints:
        """The `positions` that still need an answer."""
        labels = dataset.labels[dataset.train[self.positions]]
        return np.extract(labels == UNLABELLED, self.positions)

    def finding(self, labels: Labels) -> Certification:
        """What `certify` finds once each of `positions` has a label. Its rows have no content."""
        with muted_notices():
            result = certified(self._answers(labels), self.max_error, self.seed)
        return replace(result, summary={**result.summary, "predictions": labels.dataset.name})

    def certified(self, labels: Labels) -> pl.DataFrame:
        """The certified data set."""
        dataset, found = labels.dataset, self.finding(labels).table
        return describe(dataset, dataset.train).select(
            "row",
            "id",
            *found.select("label", "source"),
            pl.exclude("row", "id", "label"),
            found["origin"],
            row_digests(dataset, dataset.train),
        )

    def shares(self, labels: Labels) -> pl.DataFrame:
        """`class, estimate, low, high`: each class's share of the pool, by the finished check."""
        with muted_notices():
            answers = self._answers(labels)
            figures = estimated(answers, *answers.drawn_rows(self.seed)).table
        shares = figures.filter(quantity="share").select("class", "estimate", "low", "high")
        return shares.sort("estimate", descending=True, maintain_order=True)

    def _answers(self, labels: Labels) -> Answers:
        names = pl.Series("label", [*labels.dataset.classes, None], pl.String).gather(labels.codes)
        known = pl.DataFrame([names, origin_column(labels.origins)]).with_row_index("row")
        checks = self._sample.table.with_columns(names.gather(self.positions))
        return read_answers(self._predictions, [checks, known])

    @cached_property
    def _predictions(self) -> Predicted:
        names = pl.Series([*self.classes.tolist(), None], dtype=pl.String)  # UNLABELLED is the last
        table = {"predicted": names.gather(self.predicted), "confidence": self.confidence}
        with muted_notices():
            return read_predictions(pl.DataFrame(table))

    @cached_property
    def _sample(self) -> Certification:
        with muted_notices():
            answers = read_answers(self._predictions, ())
            return to_check(answers, self.max_error, self.budget, self.seed)


def _require_useful_size(budget: int, max_error: float, n_open: int, n_rows: int) -> None:
    fewest = max(Bound(n_open, errors_within(max_error, n_rows), 1).fewest_checks, 1)
    if fewest <= budget < n_open:
        return
    if fewest >= n_open:
        raise InputError(
            f"For at most {100 * max_error:g}% wrong, you would have to check all {n_open:,} rows "
            "that are left. Label them, or allow more errors."
        )
    # With the fewest, one failed check stops the model; with more, it can use its allowance.
    ample = min(_AMPLE * fewest, (fewest + n_open) // 2)
    why = f"would take all {n_open:,} rows that are left" if budget >= n_open else "is too small"
    raise InputError(
        f"A check of {budget:,} {why}. For at most {100 * max_error:g}% wrong, {fewest:,} rows "
        f"will do, and with {ample:,} the model can label more."
    )


def _digest_of(dataset: Dataset) -> str:
    return digest(dataset.items.digest, dataset.item_rows[dataset.train])
