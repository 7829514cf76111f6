"""`certify` inside a session: predictions that are frozen, and the random rows that test them."""

from dataclasses import dataclass, fields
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
from lindley.labelling.certifying import Certification, certified, read_predictions, to_check
from lindley.labelling.live._snapshot import Snapshot
from lindley.selection import check_budget


@dataclass(frozen=True, eq=False)
class Check:
    """The predictions were made before the sample was drawn, so they cannot have learnt from it.

    Its file is an `.npz` with these fields.

    Attributes:
        pool: The digest of the training inputs.
        classes: The label set at the time.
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
    def draw(cls, snapshot: Snapshot, max_error: float, budget: int, seed: int) -> Self:
        """A check of the model that these labels give."""
        dataset = snapshot.dataset
        if dataset.numbers is not None:
            raise InputError("A check counts wrong labels, so it needs classes and not numbers.")
        if not 0 < max_error < 1:
            raise InputError("The share of wrong labels must lie between 0% and 100%.")
        check_budget(budget)
        if not (is_open := dataset.labels[dataset.train] == UNLABELLED).any():
            raise InputError("You have labelled every row, so there is nothing to check.")
        probabilities = snapshot.predicted()
        predicted = np.where(is_open, probabilities.argmax(axis=1), UNLABELLED)
        classes, confidence = np.array(dataset.classes), probabilities.max(axis=1)
        check = cls(_digest_of(dataset), classes, predicted, confidence, max_error, budget, seed)
        if check._sample.summary["tolerance"] is None:
            raise InputError(
                f"{budget:,} checks are too few to show that at most {100 * max_error:g}% are "
                "wrong, even if the model passed them all. Check more rows, or allow more errors."
            )
        return check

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

    def certified(self, dataset: Dataset) -> Certification:
        """The certified data set, once `dataset` has a label at each of `positions`."""
        described = describe(dataset, dataset.train)
        labels = described.select(row=pl.int_range(pl.len()), label="label")
        checks = self._sample.table.with_columns(labels["label"].gather(self.positions))
        with muted_notices():
            predictions = read_predictions(self._predictions)
            result = certified(predictions, [checks, labels], self.max_error, self.seed)
        table = described.select(
            "row", "id", *result.table.select("label", "source"), pl.exclude("row", "id", "label")
        )
        return Certification(table, {**result.summary, "predictions": dataset.name})

    @cached_property
    def _predictions(self) -> pl.DataFrame:
        names = pl.Series([*self.classes.tolist(), None], dtype=pl.String)  # UNLABELLED is the last
        return pl.DataFrame(
            {"predicted": names.gather(self.predicted), "confidence": self.confidence}
        )

    @cached_property
    def _sample(self) -> Certification:
        with muted_notices():
            predictions = read_predictions(self._predictions)
            return to_check(predictions, (), self.max_error, self.budget, self.seed)


def _digest_of(dataset: Dataset) -> str:
    return digest(dataset.items.digest, dataset.item_rows[dataset.train])
