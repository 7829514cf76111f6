"""The agent's verdict on a data set's labels, and the combining of votes that rests on it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from lindley.agents.gp import Logistic
from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.errors import InputError
from lindley.core.examples import UNLABELLED, Examples
from lindley.core.limits import require_memory
from lindley.core.protocols import Agent
from lindley.core.seeds import stream
from lindley.core.votes import Votes
from lindley.datasets import Dataset, examples_of, label_set
from lindley.labelling._digests import ROUGH, row_digests
from lindley.labelling._label_files import Labelling, relabelled
from lindley.labelling._picker import Picker
from lindley.selection.auditing import (
    NumberScale,
    Verdicts,
    blocks_of,
    judge_classes,
    judge_numbers,
    left_out_classes,
    left_out_numbers,
)

FEWEST_TO_AUDIT = 10
_BYTES_FOR_A_PROBABILITY = 20


@dataclass(frozen=True, eq=False)
class Review:
    """The labelled training examples, ready to be judged. Arrays have one entry for each.

    Attributes:
        dataset: The data with all their labels.
        positions: Their positions among the training examples.
        digests: The digests of their content.
        copies: A number for each, which is equal for equal inputs.
        confirmed: Whether a person has checked the label.
        votes: The votes on them.
    """

    dataset: Dataset
    positions: Ints
    digests: pl.Series
    copies: Ints
    confirmed: Bools
    votes: Votes

    @classmethod
    def of(cls, known: Labelling) -> Self:
        """The review of every label that is `known`, if there are enough."""
        dataset, positions = known.dataset, np.flatnonzero(known.labels != UNLABELLED)
        if not _are_enough(known.labels):
            raise InputError(
                f"An audit needs {FEWEST_TO_AUDIT} labelled training rows and two labels that "
                f"differ, but {dataset.name} has {len(positions)} and "
                f"{len(np.unique(known.labels[positions]))}. Name a table's labels with --label, "
                "or give them with --labels."
            )
        digests = row_digests(dataset, dataset.train[positions])
        copies = digests.str.head(ROUGH.stop).rank("dense").cast(pl.Int64).to_numpy() - 1
        votes = known.votes.among(positions)
        return cls(dataset, positions, digests, copies, known.confirmed[positions], votes)

    @property
    def examples(self) -> Ints:
        """Their positions in the data set."""
        return self.dataset.train[self.positions]

    def by_agent(self, picker: Picker) -> Verdicts:
        """The verdicts of `picker`'s learner, with a softmax regression for a second opinion."""
        n, classes, rng = len(self.positions), label_set(self.dataset), stream(picker.seed, "audit")
        require_memory(
            _BYTES_FOR_A_PROBABILITY * n * len(classes),
            f"Judging {n:,} labels among {len(classes):,} classes",
            "Audit the data in parts.",
        )
        picker.prepare(n, classes)
        blocks = blocks_of(self.dataset.groups_of(self.examples), self.copies)
        inputs = picker.inputs if n == len(picker.inputs) else picker.inputs[self.positions]
        examples = replace(examples_of(self.dataset, self.examples, inputs), groups=blocks)
        with picker.runtime.bar("Judging labels", 1 if examples.are_numbers else 2) as advance:
            if examples.are_numbers:
                verdicts = self._of_numbers(picker.learner, examples, rng)
                advance()
                return verdicts
            experts = []
            for agent in (picker.learner, Logistic.on(picker.inputs, rng)):
                experts.append(left_out_classes(agent, examples, rng))
                advance()
        return self.by_experts(experts, picker.seed, blocks)

    def by_experts(self, experts: list[Floats], seed: int, blocks: Ints | None = None) -> Verdicts:
        """The verdicts from log-probabilities, `[example, label]`, that did not see the example."""
        return judge_classes(
            experts,
            self.dataset.labels[self.examples],
            rng=stream(seed, "noise"),
            votes=self.votes,
            confirmed=self.confirmed,
            blocks=blocks,
        )

    def _of_numbers(self, agent: Agent, examples: Examples, rng: np.random.Generator) -> Verdicts:
        scale = NumberScale.fit(examples.labels)
        scaled = replace(examples, labels=scale(examples.labels))
        predicted = left_out_numbers(agent, scaled, rng)
        found = judge_numbers(*predicted, scaled.labels, confirmed=self.confirmed)
        return replace(found, given=examples.labels, suggested=scale.undone(found.suggested))


def with_votes_combined(known: Labelling, picker: Picker) -> Dataset:
    """The data, with the likeliest vote for a label wherever annotators disagree."""
    dataset, votes, labels = known.dataset, known.votes, known.labels
    is_open = (votes.support() < votes.turnout()) & ~known.confirmed[votes.examples]
    if dataset.numbers is not None or not is_open.any() or not _are_enough(labels):
        return dataset
    review = Review.of(known)
    labels[review.positions] = review.by_agent(picker).given
    return relabelled(dataset, labels, dataset.classes, {"label_type": "class"})


def _are_enough(labels: Ints) -> bool:
    filled = labels[labels != UNLABELLED]
    return len(filled) >= FEWEST_TO_AUDIT and len(np.unique(filled)) > 1
