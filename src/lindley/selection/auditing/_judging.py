"""An agent's verdicts on labels of any type. Each type has a noise model of its own."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats
from lindley.core.examples import Examples
from lindley.core.label_types import CLASSES, TAGS, type_of
from lindley.core.protocols import Agent
from lindley.core.seeds import stream
from lindley.core.votes import Votes
from lindley.selection.auditing._corrections import taught, tempered
from lindley.selection.auditing._left_out import left_out
from lindley.selection.auditing._number_noise import NumberScale, chance_wrong_numbers
from lindley.selection.auditing._tag_noise import chance_wrong_tags
from lindley.selection.auditing._verdicts import FLAGGED_ABOVE, Verdicts, judge_classes


def verdicts_of(
    agent: Agent,
    examples: Examples,
    votes: Votes,
    confirmed: Bools,
    unreviewed: NDArray[Any],
    *,
    second_opinion: Callable[[np.random.Generator], Agent],
    seed: int,
    advance: Callable[[float], object] = lambda share: None,
) -> Verdicts:
    """What the other examples say of each label.

    Args:
        agent: The learner, adapted.
        examples: Their groups are left out whole; see `blocks_of`.
        votes: What the annotators said of them. Only votes on classes are weighed.
        confirmed: `[example]`, whether a person has checked its label.
        unreviewed: The labels as they were before those checks.
        second_opinion: Makes an agent that tells small probabilities apart, if that is needed.
        seed: Fixes every random choice.
        advance: Called with the share of the work that has just been done.
    """
    rng, label_type = stream(seed, "audit"), type_of(examples)
    if label_type is not CLASSES:
        judge = _judge_tags if label_type is TAGS else _judge_numbers
        found = judge(agent, examples, confirmed, unreviewed, rng)
        advance(1)
        return found
    experts = []
    for each in (agent, second_opinion(rng)):
        experts.append(left_out(each, examples, rng)[0].astype(np.float32))
        advance(1 / 2)
    rng, blocks = stream(seed, "noise"), examples.blocks
    return judge_classes(
        experts, examples.labels, rng=rng, votes=votes, confirmed=confirmed, blocks=blocks
    )


def _judge_numbers(
    agent: Agent, examples: Examples, confirmed: Bools, unreviewed: Floats, rng: np.random.Generator
) -> Verdicts:
    scale = NumberScale.fit(labels := examples.labels)
    predictions, scores = left_out(agent, replace(examples, labels=scale(labels)), rng)
    chance_wrong = chance_wrong_numbers(scale(unreviewed), predictions[:, 0])
    chance_wrong = taught(chance_wrong, confirmed, labels != unreviewed)
    suggested = np.where(confirmed, labels, scale.undone(predictions[:, 0]))
    return Verdicts(labels, scores, chance_wrong, suggested)


def _judge_tags(
    agent: Agent, examples: Examples, confirmed: Bools, unreviewed: Bools, rng: np.random.Generator
) -> Verdicts:
    labels, (log_odds, scores) = examples.labels, left_out(agent, examples, rng)
    by_tag = chance_wrong_tags(unreviewed, log_odds)
    tags, was_wrong = by_tag.argmax(axis=1), (labels != unreviewed).any(axis=1)
    is_suspect = tags[:, None] == np.arange(examples.n_classes)
    # Checks may show that one tag goes wrong more often, or that more are missing than extra.
    kinds = (tags, unreviewed[is_suspect].astype(np.intp))
    chance_wrong = taught(by_tag.sum(axis=1), confirmed, was_wrong, kinds=kinds)
    chance_wrong = tempered(chance_wrong, ((log_odds > 0) != labels).any(axis=1))
    suggested = labels ^ (is_suspect & (chance_wrong[:, None] > FLAGGED_ABOVE))
    return Verdicts(labels, scores, chance_wrong, suggested, suspect_tags=tags)
