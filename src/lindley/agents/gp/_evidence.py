"""Held-out scores, and the likelihood of their labels under a calibration."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.marginal import log_dirichlet_predictive


@dataclass(frozen=True, eq=False)
class Evidence:
    """Examples that were held out.

    Attributes:
        scores: `[expert, example, label]`, from fits without them.
        least_squares: `[expert]`, false for those whose scores are logits already.
        counts: `[example, label]`, the labels that each of those fits had.
        labels: The examples' own labels.
    """

    scores: Floats
    least_squares: Bools
    counts: Floats
    labels: Ints

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Bools) -> Self:
        return replace(
            self, scores=self.scores[:, rows], counts=self.counts[rows], labels=self.labels[rows]
        )

    @cached_property
    def log_marginal(self) -> Floats:
        """`[example, label]`, the Dirichlet marginal, held out like the scores."""
        return log_dirichlet_predictive(self.counts)

    def at_labels(self, values: Floats) -> Floats:
        """Each example's entry of `values`, `[example, label]`, for its own label."""
        return values[np.arange(len(self)), self.labels]

    def loss(self, logits: Floats, share: float) -> tuple[float, Floats, Floats]:
        """The log loss of `share * softmax(logits) + (1 - share) * marginal`.

        With it come its gradient by logit, and each label's chance of being from the softmax.
        """
        probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        informed = share * self.at_labels(probabilities)
        likelihood = informed + (1 - share) * np.exp(self.at_labels(self.log_marginal))
        inliers = informed / likelihood
        probabilities[np.arange(len(self)), self.labels] -= 1
        probabilities *= inliers[:, None]
        return float(-np.log(likelihood).sum()), probabilities, inliers
