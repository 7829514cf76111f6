"""The slow questions about a session's labels, put to a copy so that answers can go on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from lindley import estimation
from lindley.core.arrays import Bools, Floats, row_chunks
from lindley.core.errors import InputError
from lindley.core.examples import UNLABELLED
from lindley.core.protocols import Belief, NumberBelief, regressing
from lindley.core.seeds import stream
from lindley.datasets import Dataset
from lindley.labelling._label_files import gather_labels
from lindley.labelling._picker import Picker
from lindley.labelling._progress import partly_labelled, progress_figures
from lindley.labelling._review import FEWEST_TO_AUDIT, Review
from lindley.models import calibrated, predicted_by
from lindley.selection.auditing import FLAGGED_ABOVE


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The labels at one moment.

    Attributes:
        dataset: The data with those labels.
        settled: The training examples that no review should raise.
    """

    dataset: Dataset
    settled: Bools
    _picker: Picker

    @cached_property
    def n_labels(self) -> int:
        """How many training examples have one."""
        return int(np.count_nonzero(self.dataset.labels[self.dataset.train] != UNLABELLED))

    @cached_property
    def n_distinct(self) -> int:
        """How many of the labels differ."""
        return len(np.setdiff1d(self.dataset.labels[self.dataset.train], [UNLABELLED]))

    def figures(self) -> dict[str, Any]:
        """The estimated accuracy and the other figures of `select`'s summary, in nats."""
        return progress_figures(self._picker, self.dataset, np.zeros_like(self.settled), 1)

    def forecast(self) -> estimation.Forecast | None:
        """The forecast for further picks; None for numbers, and while the labels are too few."""
        is_early = self.n_labels < estimation.FEWEST_TO_FORECAST or self.n_distinct < 2
        if is_early or self.dataset.numbers is not None:
            return None
        agent, seed, now = self._picker.learner, self._picker.seed, self._fit[1]
        picked = estimation.are_picked(agent, now, stream(seed, "picked"))
        rng = stream(seed, "forecast")
        return estimation.forecast(agent, now, picked=picked, will_pick=True, rng=rng)

    def suspects(self) -> pl.DataFrame:
        """`position, given, suggested, chance_wrong` of the labels that an audit would flag."""
        if self.n_labels < FEWEST_TO_AUDIT or self.n_distinct < 2:
            raise InputError(
                f"A review needs {FEWEST_TO_AUDIT} labels, and two that differ. Give more first."
            )
        known = replace(gather_labels(self.dataset, (), (), {}), confirmed=self.settled)
        review = Review.of(known)
        verdicts, names = review.by_agent(self._picker), pl.Series(self.dataset.classes)
        suggested = (
            names.gather(verdicts.suggested)
            if self.dataset.numbers is None
            else pl.Series([f"{each:.6g}" for each in verdicts.suggested])
        )
        table = pl.DataFrame(
            {
                "position": review.positions,
                "given": names.gather(known.labels[review.positions]),
                "suggested": suggested,
                "chance_wrong": verdicts.chance_wrong,
            }
        )
        return table.filter(pl.col("chance_wrong") > FLAGGED_ABOVE).sort(
            "chance_wrong", descending=True
        )

    def predicted(self) -> Floats:
        """For each training example, what the model of `fit` predicts, in the form that it has."""
        if self.n_distinct < 2:
            raise InputError("A model needs two labels that differ. Label some more rows first.")
        agent, seed, inputs = self._picker.learner, self._picker.seed, self._picker.inputs
        belief: Belief | NumberBelief
        if are_numbers := self.dataset.numbers is not None:
            belief = regressing(agent).observe_numbers(self._pool.examples, stream(seed, "fit"))
        else:
            belief, _ = calibrated(agent, *self._fit, seed)
        chunks = (inputs[each] for each in row_chunks(*inputs.shape))
        return np.concatenate(
            [predicted_by(belief, each, are_numbers=are_numbers) for each in chunks]
        )

    @cached_property
    def _pool(self) -> estimation.PartlyLabelled:
        return partly_labelled(self.dataset, self._picker.inputs, self._picker.seed)

    @cached_property
    def _fit(self) -> tuple[Belief, estimation.PoolPredictions]:
        rng = stream(self._picker.seed, "fit")
        belief = self._picker.learner.observe(self._pool.examples, rng)
        return belief, estimation.PoolPredictions.of(belief, self._pool)
