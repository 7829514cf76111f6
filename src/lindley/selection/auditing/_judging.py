"""An agent's verdicts on labels of any type. Each type has a noise model of its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools
from lindley.core.examples import Examples
from lindley.core.label_types import CLASSES, NUMBERS, LabelType, type_of
from lindley.core.protocols import Agent
from lindley.core.seeds import stream
from lindley.core.votes import Votes
from lindley.selection.auditing._left_out import Fitted, cross_validated
from lindley.selection.auditing._number_noise import NumberScale
from lindley.selection.auditing._verdicts import Verdicts, judge_classes, judge_numbers


def verdicts_of(
    agent: Agent,
    examples: Examples,
    votes: Votes,
    confirmed: Bools,
    unreviewed: NDArray[Any],
    *,
    second_opinion: Callable[[np.random.Generator], Agent],
    seed: int,
    fitted: Fitted = None,
    advance: Callable[[float], object] = lambda share: None,
) -> Verdicts:
    """What the other examples say of each label.

    Args:
        agent: The learner, adapted.
        examples: Their groups are left out whole; see `blocks_of`.
        votes: What the annotators said of them.
        confirmed: `[example]`, whether a person has checked its label.
        unreviewed: The labels as they were before those checks.
        second_opinion: Makes an agent that tells small probabilities apart, if that is needed.
        seed: Fixes every random choice.
        fitted: Saves a fit to `examples`.
        advance: Called with the share of the work that has just been done.
    """
    case = _Case(
        agent, examples, votes, confirmed, unreviewed, second_opinion, seed, fitted, advance
    )
    return _JUDGES[type_of(examples)](case)


@dataclass(frozen=True, eq=False)
class _Case:
    agent: Agent
    examples: Examples
    votes: Votes
    confirmed: Bools
    unreviewed: NDArray[Any]
    second_opinion: Callable[[np.random.Generator], Agent]
    seed: int
    fitted: Fitted
    advance: Callable[[float], object]

    def of_classes(self) -> Verdicts:
        rng, experts = stream(self.seed, "audit"), []
        for agent, fitted in ((self.agent, self.fitted), (self.second_opinion(rng), None)):
            experts.append(np.empty((len(self.examples), self.examples.n_classes), np.float32))
            for part in cross_validated(agent, self.examples, rng, fitted):
                experts[-1][part.rows] = part.predictions
            self.advance(1 / 2)
        return judge_classes(
            experts,
            self.examples.labels,
            rng=stream(self.seed, "noise"),
            votes=self.votes,
            confirmed=self.confirmed,
            blocks=self.examples.blocks,
        )

    def of_numbers(self) -> Verdicts:
        scale = NumberScale.fit(labels := self.examples.labels)
        scaled = replace(self.examples, labels=scale(labels))
        log_densities, predicted = np.empty((2, len(labels)))
        fitted = self.fitted if scale.unit is None else None
        for part in cross_validated(self.agent, scaled, stream(self.seed, "audit"), fitted):
            log_densities[part.rows], predicted[part.rows] = part.log_likelihood, part.guesses
        found = judge_numbers(
            log_densities, predicted, scaled.labels, self.confirmed, scale(self.unreviewed)
        )
        self.advance(1)
        return replace(found, given=labels, suggested=scale.undone(found.suggested))


_JUDGES: dict[LabelType, Callable[[_Case], Verdicts]] = {
    CLASSES: _Case.of_classes,
    NUMBERS: _Case.of_numbers,
}
