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
from lindley.agents.priors._votes import Combined, Voters
from lindley.agents.priors._weighing import Weighed, weigh
from lindley.core.arrays import Floats, Ints
from lindley.core.examples import Examples
from lindley.core.protocols import (
    Agent,
    Belief,
    CrossValidated,
    Draws,
    Featured,
    NumberBelief,
    Posterior,
    observe_nested,
    regressing,
)

# Once every class has this many labels, its name has nothing to add.
_LABELS_BEYOND_NAMES = 50
# Names that the labels weigh less than this, where 1 is expected, are taken to mean nothing.
_LEAST_WEIGHT_OF_NAMES = 0.15
# So many labels settle the few weights of the priors alone.
_ENOUGH_TO_WEIGH = 2000
_DEVIATION_ALONE = 0.5
# Beside the priors: the agent's expected weight without a guess and with one, and the deviations.
_OWN_WEIGHTS, _OWN_DEVIATION, _RELATIVE_DEVIATION = np.array([0.9, 0.5]), 0.25, 0.3
_LEAN = 0.4


@dataclass(frozen=True, eq=False)
class Informed:
    """An adapted agent whose prediction is one vote among those of its priors.

    The weights are learnt twice from the labels: for the priors alone, and from there again beside
    the agent's left-out predictions. So a prior that the labels refute drops out.

    Attributes:
        agent: A `Featured` one, whose beliefs can leave labels out. It sees the features alone.
        width: The number of features. In an input, the columns of the `guessers` follow them.
        guessers: The other models.
        names_of: What the names of a label set say, if anything.
    """

    agent: Agent
    width: int
    guessers: tuple[Guesser, ...]
    names_of: Callable[[tuple[str, ...]], Names | None]

    @property
    def noise(self) -> float:
        """The noise variance of the regression on `features`."""
        return cast(Featured, self.agent).noise

    def features(self, inputs: NDArray[Any], /) -> Floats:
        """The agent's, which know nothing of the priors."""
        return cast(Featured, self.agent).features(inputs[:, : self.width])

    def heeds_priors(self, examples: Examples) -> bool:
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
                if isinstance(belief := self._belief(fit, examples[:n], names), InformedBelief):
                    yield belief, belief.combined.beside(inputs, predictive[:, None])[:, 0]
                else:
                    yield belief, predictive

    def observe_numbers(self, examples: Examples, rng: np.random.Generator, /) -> NumberBelief:
        """The agent's own belief, since numbers have no names."""
        return regressing(self.agent).observe_numbers(examples, rng)

    def _names(self, examples: Examples) -> Names | None:
        """The names, unless the labels have outgrown or refuted them."""
        counts = np.bincount(examples.labels, minlength=examples.n_classes)
        if len(counts) < 2 or counts.min() >= _LABELS_BEYOND_NAMES:
            return None
        if (names := self.names_of(examples.classes)) is None:
            return None
        own = self._own(_thinned(examples), None)
        weights = _alone(Voters.after(own, self.width, names.similarity, ()), own)
        return names if weights[0, 1] >= _LEAST_WEIGHT_OF_NAMES else None

    def _own(self, examples: Examples, names: Names | None) -> Examples:
        """What the agent observes: a typical input for each name, if any, and then the examples."""
        own, classes = replace(examples, inputs=examples.inputs[:, : self.width]), examples.classes
        if names is None:
            return own
        labels = np.arange(len(classes))
        groups = None if own.groups is None else np.r_[labels, len(classes) + own.blocks]
        inputs = np.vstack([names.prototypes, own.inputs])
        return Examples(inputs, np.r_[labels, own.labels], classes, groups)

    def _belief(self, fit: Belief, examples: Examples, names: Names | None) -> Belief:
        """The agent's `fit`, weighed against the priors on the examples that it leaves out."""
        if names is None and not self.guessers:
            return fit
        rows, left_out = cast(CrossValidated, fit).held_out()
        rows = rows - (0 if names is None else examples.n_classes)
        rows, left_out = rows[rows >= 0], left_out[rows >= 0]
        voters = Voters.after(
            examples, self.width, names.similarity if names else None, self.guessers
        )
        alone, held_out = _alone(voters, _thinned(examples)), examples[rows]
        # The agent comes into its own once it has about a label for each class.
        lean = 1 - (1 - _LEAN) * examples.n_classes / (examples.n_classes + len(examples))
        means = np.c_[alone * (1 - lean * (1 - voters.expected[2])), lean * _OWN_WEIGHTS]
        deviations = np.c_[_RELATIVE_DEVIATION * alone, np.full(2, _OWN_DEVIATION)]
        votes = np.r_[voters.votes(held_out.inputs, held_out), left_out[None]]
        weights, logits = _weighed(voters, votes, held_out, means, deviations)
        return InformedBelief(Combined(voters, weights, fit), rows, log_softmax(logits, axis=1))


@dataclass(frozen=True, eq=False)
class InformedBelief:
    """The posterior of an `Informed` agent, with its predictions of the `rows` left out."""

    combined: Combined
    rows: Ints
    left_out: Floats

    @property
    def heeds_names(self) -> bool:
        """Whether the names of the classes have a say."""
        return self.combined.voters.names is not None

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, label]`."""
        return self.combined.log_predictive(inputs)

    def held_out(self) -> tuple[Ints, Floats]:
        """The examples that were held out with their groups, and log-probabilities for each."""
        return self.rows, self.left_out

    def sample(self, n: int, rng: np.random.Generator, /) -> Draws:
        """The agent's draws, each beside the same votes of the priors."""
        return _InformedDraws(self.combined, cast(Posterior, self.combined.belief).sample(n, rng))

    def portable(self) -> Combined:
        """The predictive alone."""
        return replace(self.combined, belief=cast(Any, self.combined.belief).portable())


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


def _thinned(examples: Examples) -> Examples:
    return examples[:: 1 + len(examples) // _ENOUGH_TO_WEIGH]


def _alone(voters: Voters, examples: Examples) -> Floats:
    """The weights that the priors have without the agent."""
    means, votes = voters.expected[:2], voters.votes(examples.inputs, examples)
    return _weighed(voters, votes, examples, means, _DEVIATION_ALONE * (means > 0)).weights


def _weighed(
    voters: Voters, votes: Floats, examples: Examples, means: Floats, deviations: Floats
) -> Weighed:
    """The weights for rows without a guess and with one, and the examples' left-out logits.

    Every example teaches the first, since the votes that need a guess have no weight there.
    """
    labels, blocks, has = examples.labels, examples.blocks, voters.has_guess(examples.inputs)
    without, logits = weigh(votes, labels, blocks, means[0], deviations[0])
    within, logits[has] = weigh(votes[:, has], labels[has], blocks[has], means[1], deviations[1])
    return Weighed(np.array([without, within]), logits)
