"""The priors' votes, and the plain belief that adds them to an agent's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, gammaln, log_softmax, logsumexp

from lindley.agents.priors._guesser import Guesser, one_hot_guess
from lindley.agents.priors._names import Similarity
from lindley.agents.priors._weighing import sums_within
from lindley.core.arrays import Bools, Floats, row_chunks
from lindley.core.examples import Examples, among_classes
from lindley.core.marginal import log_dirichlet_predictive
from lindley.core.protocols import Affine, Belief
from lindley.core.values import plain

# What people call the rows of one guess is smoothed with this many labels for each class.
# Model files depend on it.
_SMOOTHING = 1.5
# Before any label, the odds that a model's guesses are of use; and the prior in `_credence`.
_ODDS_OF_USE, _CONCENTRATION, _LEANINGS = 20, 4.0, (0.0, 0.25, 0.5, 0.75)

# Each vote's weight before any label: on a row for which no model has a guess, and on any other.
_AGENT, _NAMES = (0.9, 0.5), (0.4, 0.1)
_OF_GUESSER = (
    (0.0, 0.7),  # the guess
    (0.0, 0.35),  # its sureness
    (0.7, 0.35),  # the imitation
    (0.0, 0.3),  # what people call the rows with that guess
)


@plain("prior.voters")
@dataclass(frozen=True, eq=False)
class Voters:
    """The priors on one label set, and the counts of the labels that they have been shown.

    An input is `width` features, and then the columns of each of the `guessers` in turn.

    Attributes:
        width: The number of features.
        classes: The label set.
        names: The names' vote, unless they have none.
        guessers: The other models.
        counts: `[class]`, the labels.
        confusions: For each of the `guessers`, `[answer, class]`: the labels of its rows.
    """

    width: int
    classes: tuple[str, ...]
    names: Similarity | None
    guessers: tuple[Guesser, ...]
    counts: Floats
    confusions: tuple[Floats, ...]

    @classmethod
    def after(
        cls, examples: Examples, width: int, names: Similarity | None, guessers: tuple[Guesser, ...]
    ) -> Self:
        """With the counts of `examples`."""
        one_hot = _one_hot_labels(examples)
        by_guesser = _columns(examples.inputs, width, guessers)
        confusions = tuple(one_hot_guess(columns).T @ one_hot for columns in by_guesser)
        return cls(width, examples.classes, names, guessers, one_hot.sum(axis=0), confusions)

    @property
    def expected_weights(self) -> Floats:
        """`[2, vote + 1]`, as in `Combined`. Models err alike, so several share one's weight."""
        names = [_NAMES] * (self.names is not None)
        by_guesser = zip(self.guessers, self.confusions, strict=True)
        credences = [_credence(each, self.classes, table) for each, table in by_guesser]
        shares = np.divide(credences, max(1, sum(credences)))
        # Until it has some labels of each class, the agent must not overrule a credible guess.
        beside_guess = _AGENT[1] * self.counts.mean() / (self.counts.mean() + 1)
        agent = _AGENT[0], _AGENT[0] + shares.sum() * (beside_guess - _AGENT[0])
        return np.vstack([*names, *np.multiply.outer(shares, _OF_GUESSER), agent]).T

    def has_guess(self, inputs: NDArray[Any]) -> Bools:
        """Whether any model has a guess for each row."""
        return np.asarray(inputs[:, self.width :].any(axis=1))

    def votes(self, inputs: NDArray[Any], own: Examples | None = None) -> Floats:
        """`[vote, row, class]`. Counted examples, given as `own`, lose their group's labels."""
        counts, features = np.tile(self.counts, (len(inputs), 1)), inputs[:, : self.width]
        if own is not None:
            counts -= sums_within(own.blocks, _one_hot_labels(own))
        votes = [] if self.names is None else [self.names(features)]
        marginal = np.exp(log_dirichlet_predictive(counts))
        by_guesser = _columns(inputs, self.width, self.guessers)
        for each, columns, confusion in zip(
            self.guessers, by_guesser, self.confusions, strict=True
        ):
            guess = one_hot_guess(columns)
            alike = guess @ confusion
            if own is not None:
                has_guess = guess.sum(axis=1, keepdims=True)
                same_guess = own.blocks * len(confusion) + guess.argmax(axis=1)
                alike -= has_guess * sums_within(same_guess, has_guess * _one_hot_labels(own))
            votes += list(each.votes(features, columns, self.classes))
            votes.append(np.log1p(alike / marginal / _SMOOTHING / len(self.classes)))
        return np.array(votes)


@plain("prior.combined")
@dataclass(frozen=True, eq=False)
class Combined:
    """A softmax of the priors' votes and an agent's log-probabilities.

    Attributes:
        voters: The priors.
        weights: `[2, vote + 1]`, for rows without a guess and with one. The last is the agent's.
        belief: The agent's, which reads the features alone.
    """

    voters: Voters
    weights: Floats
    belief: Belief

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, label]`."""
        own = self.belief.log_predictive(inputs[:, : self.voters.width])
        return self.beside(inputs, own[:, None])[:, 0]

    def beside(self, inputs: NDArray[Any], own: Floats) -> Floats:
        """The same from the agent's `own`, `[example, draw, label]`, and in that form."""
        combined, weights = np.empty_like(own), self.weights[1 * self.voters.has_guess(inputs)]
        for rows in row_chunks(len(inputs), inputs.shape[1] + weights.shape[1] * own[:1].size):
            logits = np.einsum("ev,vec->ec", weights[rows, :-1], self.voters.votes(inputs[rows]))
            combined[rows] = log_softmax(
                logits[:, None] + weights[rows, -1, None, None] * own[rows], axis=2
            )
        return combined

    def coefficients(self) -> tuple[Floats, Floats] | None:
        """The logits' weights and bias, for names beside an agent whose own are affine."""
        found = self.belief.coefficients() if isinstance(self.belief, Affine) else None
        if found is None or (names := self.voters.names) is None or self.voters.guessers:
            return None
        of_names, own = self.weights[0]
        weighed = Similarity(of_names * names.weights, of_names * names.bias)
        return weighed.added_to(own * found[0], own * found[1])


def _credence(guesser: Guesser, classes: tuple[str, ...], confusion: Floats) -> float:
    """The probability that a model's guesses have anything to do with the labels.

    If so, the labels of the rows with one guess have a distribution of their own, under a Dirichlet
    prior that leans towards that guess by an unknown amount. If not, all follow the marginal.
    """
    # People often label the rows on which a model errs, so labels alone must not discredit one.
    if guesser.follows_inputs:
        return 1.0
    marginal = np.exp(log_dirichlet_predictive(confusion.sum(axis=0)))
    is_guess = among_classes(np.eye(len(guesser.answers)), guesser.answers, classes)
    prior = _CONCENTRATION * (marginal + np.multiply.outer(_LEANINGS, is_guess - marginal))
    totals = prior.sum(axis=2)
    evidence = (gammaln(prior + confusion) - gammaln(prior)).sum(axis=(1, 2))
    evidence -= (gammaln(totals + confusion.sum(axis=1)) - gammaln(totals)).sum(axis=1)
    log_ratio = logsumexp(evidence, b=1 / len(evidence)) - confusion.sum(axis=0) @ np.log(marginal)
    return float(expit(log_ratio + np.log(_ODDS_OF_USE)))


def _columns(inputs: NDArray[Any], start: int, guessers: tuple[Guesser, ...]) -> Iterator[Floats]:
    for each in guessers:
        yield inputs[:, start : (start := start + len(each.answers) + 1)]


def _one_hot_labels(examples: Examples) -> Floats:
    return np.asarray(examples.labels[:, None] == np.arange(examples.n_classes), np.float64)
