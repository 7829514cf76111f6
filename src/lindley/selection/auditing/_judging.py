"""An agent's verdicts on labels of any type. Each type has a noise model of its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lindley.core.arrays import Bools
from lindley.core.examples import Examples
from lindley.core.label_types import CLASSES, NUMBERS, LabelType, type_of
from lindley.core.protocols import Agent
from lindley.core.seeds import stream
from lindley.core.votes import Votes
from lindley.selection.auditing._left_out import left_out_classes, left_out_numbers
from lindley.selection.auditing._number_noise import NumberScale
from lindley.selection.auditing._verdicts import Verdicts, judge_classes, judge_numbers


def verdicts_of(
    agent: Agent,
    examples: Examples,
    votes: Votes,
    confirmed: Bools,
    *,
    second_opinion: Callable[[np.random.Generator], Agent],
    seed: int,
    advance: Callable[[float], object] = lambda share: None,
) -> Verdicts:
    """What the other examples say of each label.

    Args:
        agent: The learner, adapted.
        examples: Their groups are left out whole; see `blocks_of`.
        votes: What the annotators said of them.
        confirmed: `[example]`, whether a person has checked its label.
        second_opinion: Makes an agent that tells small probabilities apart, if that is needed.
        seed: Fixes every random choice.
        advance: Called with the share of the work that has just been done.
    """
    case = _Case(agent, examples, votes, confirmed, second_opinion, seed, advance)
    return _JUDGES[type_of(examples)](case)


@dataclass(frozen=True, eq=False)
class _Case:
    agent: Agent
    examples: Examples
    votes: Votes
    confirmed: Bools
    second_opinion: Callable[[np.random.Generator], Agent]
    seed: int
    advance: Callable[[float], object]

    def of_classes(self) -> Verdicts:
        rng, experts = stream(self.seed, "audit"), []
        for agent in (agents := (self.agent, self.second_opinion(rng))):
            experts.append(left_out_classes(agent, self.examples, rng))
            self.advance(1 / len(agents))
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
        predicted = left_out_numbers(self.agent, scaled, stream(self.seed, "audit"))
        found = judge_numbers(*predicted, scaled.labels, confirmed=self.confirmed)
        self.advance(1)
        return replace(found, given=labels, suggested=scale.undone(found.suggested))


_JUDGES: dict[LabelType, Callable[[_Case], Verdicts]] = {
    CLASSES: _Case.of_classes,
    NUMBERS: _Case.of_numbers,
}
