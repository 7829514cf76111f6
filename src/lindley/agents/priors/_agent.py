"""An agent with priors: class names, and other models' guesses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from lindley.agents.priors._guesser import Guesser
from lindley.agents.priors._names import Names
from lindley.agents.priors._tags import CombinedTags
from lindley.agents.priors._votes import Combined, Voters
from lindley.agents.priors._weighing import weigh
from lindley.core.arrays import Floats, Ints
from lindley.core.examples import Examples
from lindley.core.label_types import type_of
from lindley.core.protocols import (
    Agent,
    Belief,
    CrossValidated,
    Draws,
    Featured,
    NumberBelief,
    Posterior,
    TagBelief,
    observe_nested,
    private,
    regressing,
    tagging,
)

# Once every class has this many labels, its name has nothing to add.
_LABELS_BEYOND_NAMES = 50
# The names share out all rows among themselves, so this share at most may be of other classes.
_MOST_UNDISCOVERED = 0.1
# The prior mean and deviation of the names' weight when they vote alone. If the labels bring that
# weight below the least, the names are taken to mean nothing.
_NAMES_ALONE, _LEAST_WEIGHT_OF_NAMES = (np.array([1.0]), np.array([0.5])), 0.15
# The agent is calibrated already, so its weight is better known than a prior's.
_OWN_DEVIATION = 0.3


@dataclass(frozen=True, eq=False)
class Informed:
    """An adapted agent whose prediction is one vote among those of its priors.

    The weights are learnt from the labels, with the agent's left-out predictions of them. So a
    prior that the labels refute drops out.

    Attributes:
        agent: A `Featured` one, whose beliefs can leave labels out. It sees the features alone.
        width: The number of features. In an input, the columns of the `guessers` follow them.
        guessers: The other models.
        names_of: What the names of a label set say, if anything.
        has_all_classes: Whether the label set is known to be complete, or only what was seen.
    """

    agent: Agent
    width: int
    guessers: tuple[Guesser, ...]
    names_of: Callable[[tuple[str, ...]], Names | None]
    has_all_classes: bool = True

    @property
    def noise(self) -> float:
        """The noise variance of the regression on `features`."""
        return cast(Featured, self.agent).noise

    def features(self, inputs: NDArray[Any], /) -> Floats:
        """The agent's, which know nothing of the priors."""
        return cast(Featured, self.agent).features(inputs[:, : self.width])

    def private(self) -> "Informed":
        """The same priors, beside the agent whose beliefs hold no training row."""
        return replace(self, agent=private(self.agent))

    def heeds_priors(self, examples: Examples, /) -> bool:
        """Whether any prior has a say after `examples`."""
        return examples.n_classes > 1 and bool(self.guessers or self._names(examples))

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> Belief:
        """The belief after `examples`; without a prior to heed, the agent's own."""
        names = self._names(examples)
        return self._belief(self.agent.observe(self._own(examples, names), rng), examples, names)

    def observe_nested(
        self,
        examples: Examples,
        sizes: Sequence[int],
        inputs: NDArray[Any],
        rngs: Sequence[np.random.Generator],
        /,
    ) -> Iterator[tuple[Belief, Floats]]:
        """The belief after the first n examples, for each rising size, and its predictive."""
        names_at = {n: self._names(examples[:n]) for n in sizes}
        for _, run in groupby(zip(sizes, rngs, strict=True), lambda step: not names_at[step[0]]):
            own_sizes, own_rngs = zip(*run, strict=True)
            own = self._own(examples, names := names_at[own_sizes[0]])
            with_prototypes = [n + len(own) - len(examples) for n in own_sizes]
            fits = observe_nested(
                self.agent, own, with_prototypes, inputs[:, : self.width], own_rngs
            )
            for n, (fit, predictive) in zip(own_sizes, fits, strict=True):
                if isinstance(belief := self._belief(fit, examples[:n], names), _OfClasses):
                    yield belief, belief.combined.beside(inputs, predictive[:, None])[:, 0]
                else:
                    yield belief, predictive

    def observe_numbers(self, examples: Examples, rng: np.random.Generator, /) -> NumberBelief:
        """The agent's own belief, since numbers have no names."""
        return regressing(self.agent).observe_numbers(examples, rng)

    def observe_tags(self, examples: Examples, rng: np.random.Generator, /) -> TagBelief:
        """The belief after `examples`, whose labels are sets of tags. Only names can be a prior."""
        names = self._names(examples)
        fit = tagging(self.agent).observe_tags(self._own(examples, names), rng)
        if names is None:
            return fit
        rows, left_out = _held_out(fit, n_prototypes=examples.n_classes)
        combined, left_out = CombinedTags.fit(names.similarity, fit, examples[rows], left_out)
        return _OfTags(combined, rows, left_out, heeds_names=True)

    def _names(self, examples: Examples) -> Names | None:
        """The names, unless the labels have outgrown or refuted them, or hint at other classes."""
        # A row with several tags counts as an example of each.
        rows, labels = np.nonzero(type_of(examples).targets(examples.labels, examples.n_classes))
        counts = np.bincount(labels, minlength=examples.n_classes)
        if len(counts) < 2 or counts.min() >= _LABELS_BEYOND_NAMES:
            return None
        # By Good and Turing, unseen classes hold about as many rows as those seen only once.
        if not self.has_all_classes and np.sum(counts == 1) >= _MOST_UNDISCOVERED * len(rows):
            return None
        if (names := self.names_of(examples.classes)) is None:
            return None
        vote = names.similarity(examples.inputs)[None, rows]
        weight = weigh(vote, labels, examples.blocks[rows], *_NAMES_ALONE).weights[0]
        return names if weight >= _LEAST_WEIGHT_OF_NAMES else None

    def _own(self, examples: Examples, names: Names | None) -> Examples:
        """What the agent observes: a typical input for each name, if any, and then the examples."""
        own, classes = replace(examples, inputs=examples.inputs[:, : self.width]), examples.classes
        if names is None:
            return own
        each = np.arange(len(classes))
        labels = each[:, None] == each if own.are_tags else each
        groups = None if own.groups is None else np.r_[each, len(classes) + own.blocks]
        inputs = np.vstack([names.prototypes, own.inputs])
        return Examples(inputs, np.r_[labels, own.labels], classes, groups)

    def _belief(self, fit: Belief, examples: Examples, names: Names | None) -> Belief:
        """The agent's `fit`, weighed against the priors on the examples that it leaves out."""
        if names is None and not self.guessers:
            return fit
        rows, left_out = _held_out(fit, n_prototypes=examples.n_classes if names else 0)
        voters = Voters.after(
            examples, self.width, names.similarity if names else None, self.guessers
        )
        seen, means = examples[rows], voters.expected_weights
        votes = np.r_[voters.votes(seen.inputs, seen), left_out[None]]
        # A prior may as well be useless as twice as good as expected.
        deviations = np.c_[means[:, :-1], np.full(2, _OWN_DEVIATION)]
        # Every example teaches the weights without a guess, since those give the guess no say.
        without, logits = weigh(votes, seen.labels, seen.blocks, means[0], deviations[0])
        has = voters.has_guess(seen.inputs)
        within, logits[has] = weigh(
            votes[:, has], seen.labels[has], seen.blocks[has], means[1], deviations[1]
        )
        combined = Combined(voters, np.array([without, within]), fit)
        return _OfClasses(combined, rows, log_softmax(logits, axis=1), heeds_names=bool(names))


def _held_out(fit: object, n_prototypes: int) -> tuple[Ints, Floats]:
    """The agent's left-out predictions of the labels, without those of the names' prototypes."""
    rows, left_out = cast(CrossValidated, fit).held_out()
    return rows[rows >= n_prototypes] - n_prototypes, left_out[rows >= n_prototypes]


@dataclass(frozen=True, eq=False)
class InformedBelief:
    """The posterior of an `Informed` agent, with its predictions of the `rows` left out."""

    combined: Any
    rows: Ints
    left_out: Floats
    heeds_names: bool

    def held_out(self) -> tuple[Ints, Floats]:
        """The examples that were held out with their groups, and the prediction for each."""
        return self.rows, self.left_out

    def portable(self) -> Any:
        """The predictive alone."""
        return replace(self.combined, belief=self.combined.belief.portable())


class _OfClasses(InformedBelief):
    combined: Combined

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        return self.combined.log_predictive(inputs)

    def sample(self, n: int, rng: np.random.Generator, /) -> Draws:
        """The agent's draws, each beside the same votes of the priors."""
        return _InformedDraws(self.combined, cast(Posterior, self.combined.belief).sample(n, rng))


class _OfTags(InformedBelief):
    combined: CombinedTags

    def log_odds(self, inputs: NDArray[Any], /) -> Floats:
        return self.combined.log_odds(inputs)


@dataclass(frozen=True, eq=False)
class _InformedDraws:
    combined: Combined
    own: Draws

    @property
    def weights(self) -> Floats | None:
        return self.own.weights

    def log_likelihood(self, inputs: NDArray[Any], /) -> Floats:
        own = self.own.log_likelihood(inputs[:, : self.combined.voters.width])
        return self.combined.beside(inputs, own)
