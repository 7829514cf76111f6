"""A regression with its calibrations: one for new inputs, and one for inputs seen before."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lindley.agents.gp._calibration import Calibration, calibrate
from lindley.agents.gp._copies import counts_outside, label_counts, lookup_scores
from lindley.agents.gp._evidence import Evidence
from lindley.agents.gp._scores import HeldOutScores, Regression, Scorer
from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.examples import Examples
from lindley.core.marginal import log_dirichlet_predictive, log_marginal
from lindley.core.values import plain

_FEWEST_SEEN = 10


@plain("gp.predictor")
@dataclass(frozen=True, eq=False)
class Predictor:
    """Turns a scorer's basis into probabilities.

    Copies of an input predict each other well, which says nothing of how well a new input is
    predicted. Each kind is therefore calibrated on held-out examples of its own kind.
    """

    scorer: Scorer
    log_marginal: Floats
    signatures: Ints
    labels: Ints
    memorises: bool
    for_new: Calibration
    for_seen: Calibration

    @classmethod
    def fit(
        cls, regression: Regression, examples: Examples, signatures: Ints, *, memorises: bool
    ) -> tuple[Self, "Validation"]:
        """Calibrate `regression`; with `memorises`, an input's copies are one more expert."""
        groups = np.arange(len(examples)) if examples.groups is None else examples.groups

        def validate(blocks: Ints) -> Validation:
            held_out = regression.held_out(np.unique(blocks, return_inverse=True)[1])
            return Validation.of(held_out, examples, signatures, memorises=memorises)

        validation = validate(groups)
        new = validation.evidence[~validation.seen]
        _, first, copy_of = np.unique(signatures, return_index=True, return_inverse=True)
        if len(first) > 2 * np.count_nonzero(np.bincount(copy_of) == 1):
            # Few inputs occur once, so each must stand in for a new one, left out with its copies.
            apart = validate(groups[first[copy_of]])
            new = apart.evidence[np.isin(apart.rows, first)]

        seen = validation.evidence[validation.seen]
        for_new = calibrate(new)
        predictor = cls(
            regression.scorer(),
            log_marginal(examples.labels, examples.n_classes),
            signatures,
            examples.labels,
            memorises,
            for_new,
            calibrate(seen) if len(seen) >= _FEWEST_SEEN else for_new,
        )
        return predictor, validation

    def log_predictive(self, basis: list[Floats], signatures: Ints) -> Floats:
        """Log-probabilities, `[example, label]`."""
        scores = self.scorer.scores(basis)
        copy_counts = label_counts(self.signatures, self.labels, scores.shape[2], signatures)
        if self.memorises:
            scores = _with_lookup(scores, copy_counts, self.log_marginal)
        log_predictive = self.for_new.log_predictive(scores, self.log_marginal)
        if (seen := copy_counts.any(axis=1)).any():
            log_predictive[seen] = self.for_seen.log_predictive(scores[:, seen], self.log_marginal)
        return log_predictive

    def held_out(self, validation: "Validation") -> tuple[Ints, Floats]:
        """The held-out examples, and log-probabilities for each."""
        evidence, seen = validation.evidence, validation.seen
        # The confusion matrix has parameters enough to flatter the examples it was fitted on.
        for_seen, for_new = (
            replace(each, confusion=None).log_predictive(evidence.scores, evidence.log_marginal)
            for each in (self.for_seen, self.for_new)
        )
        return validation.rows, np.where(seen[:, None], for_seen, for_new)


@dataclass(frozen=True, eq=False)
class Validation:
    """The held-out examples, their scores, and whether each has a copy among the others."""

    rows: Ints
    evidence: Evidence
    seen: Bools

    @classmethod
    def of(
        cls, held_out: HeldOutScores, examples: Examples, signatures: Ints, *, memorises: bool
    ) -> Self:
        """The validation by those scores."""

        def counts(keys: Ints) -> Floats:
            return counts_outside(
                keys, held_out.blocks, examples.labels, examples.n_classes, held_out.rows
            )

        overall = counts(np.zeros_like(signatures))
        scores: Floats = held_out.scores.astype(np.float64)
        copy_counts = counts(signatures)
        least_squares = held_out.least_squares
        if memorises:
            scores = _with_lookup(scores, copy_counts, log_dirichlet_predictive(overall))
            least_squares = np.append(least_squares, False)
        evidence = Evidence(scores, least_squares, overall, examples.labels[held_out.rows])
        return cls(held_out.rows, evidence, np.asarray(copy_counts.any(axis=1)))


def _with_lookup(scores: Floats, copy_counts: Floats, log_marginal: Floats) -> Floats:
    return np.concatenate([scores, lookup_scores(copy_counts, log_marginal)[None]])
