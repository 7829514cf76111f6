"""Cleaning a pool with an ensemble, after Kirsch & Gal 2021."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats, Ints, row_chunks
from lindley.core.entropy import entropy
from lindley.core.errors import InputError
from lindley.core.examples import UNLABELLED, Examples
from lindley.core.protocols import Agent, adapted
from lindley.selection.auditing import folds_of

ENSEMBLE_SIZE = 5
_SURE_ENTROPY = 0.01
# On MNIST the paper's threshold drops a tenth. On harder data it would drop nearly everything.
_MOST_UNSURE = 0.1
# A rare class may never be predicted, which is no reason to lose it.
_MOST_CONTRADICTED = 0.5


class Suspects(NamedTuple):
    """The rows that cleaning drops, most suspect first.

    Attributes:
        rows: Their positions.
        scores: The surprisal of each label, in nats, to the member that did not see it.
        suggested: The label that this member prefers; where it agrees, the ensemble was unsure.
    """

    rows: Ints
    scores: Floats
    suggested: Ints


def suspects(
    agent: Agent,
    inputs: NDArray[Any],
    labels: Ints,
    classes: Sequence[str],
    *,
    rng: np.random.Generator,
    groups: Ints | None = None,
    on_fit: Callable[[], object] | None = None,
) -> Suspects:
    """The labelled rows that an ensemble of five contradicts, or is unsure of.

    Each member leaves out a fifth of the rows, so that an agent which memorises labels still finds
    wrong ones. A row is contradicted if the member that left it out prefers another label, and
    unsure if the ensemble's entropy is 0.01 nats or more. A class loses at most half of its rows
    for the first reason, and a tenth for the second.

    Args:
        agent: Each member is one fit of it.
        inputs: `[row, feature]`.
        labels: `[row]`, positions in `classes`, or `UNLABELLED`.
        classes: The label set.
        rng: The source of every random choice.
        groups: `[row]`, equal for rows that are to be left out together.
        on_fit: Called after each member, to show progress.
    """
    rows = np.flatnonzero(labels != UNLABELLED)
    if len(rows) < 2 * ENSEMBLE_SIZE or len(classes) < 2:
        raise InputError(
            f"Cleaning needs at least {2 * ENSEMBLE_SIZE} labelled rows and two classes, but there "
            f"are {len(rows)} and {len(classes)}. Leave out --clean."
        )
    agent, given = adapted(agent, inputs, rng), labels[rows]
    own_groups = None if groups is None else groups[rows]
    folds = folds_of(given, own_groups, ENSEMBLE_SIZE, rng)
    examples = Examples(
        inputs if len(rows) == len(inputs) else inputs[rows], given, tuple(classes), own_groups
    )
    mean = np.zeros((len(rows), len(classes)), dtype=np.float32)
    scores, suggested = np.empty(len(rows)), np.empty_like(given)
    for fold in np.unique(folds):
        belief = agent.observe(examples[folds != fold], rng)
        for chunk in row_chunks(len(rows), inputs[:1].size + len(classes)):
            predicted = belief.log_predictive(examples.inputs[chunk])
            mean[chunk] += np.exp(predicted) / ENSEMBLE_SIZE
            unseen = folds[chunk] == fold
            scores[chunk][unseen] = -predicted[unseen, given[chunk][unseen]]
            suggested[chunk][unseen] = predicted[unseen].argmax(axis=1)
        if on_fit is not None:
            on_fit()
    doubt = entropy(mean)
    contradicted = (suggested != given) & _highest(scores, given, _MOST_CONTRADICTED)
    unsure = (doubt >= _SURE_ENTROPY) & _highest(doubt, given, _MOST_UNSURE)
    dropped = np.flatnonzero(contradicted | unsure)
    dropped = dropped[np.argsort(-scores[dropped], kind="stable")]
    return Suspects(rows[dropped], scores[dropped], suggested[dropped])


def _highest(values: Floats, labels: Ints, share: float) -> Bools:
    """Whether each value is within that share of the highest of its class."""
    highest = np.zeros(len(values), dtype=bool)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        order = np.argsort(-values[members], kind="stable")
        highest[members[order[: int(share * len(members))]]] = True
    return highest
