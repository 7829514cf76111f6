"""Bayesian mutual information between two variables (Pimentel & Cotterell 2021, section 3)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lindley.core.arrays import Floats
from lindley.core.entropy import entropy
from lindley.core.errors import InputError
from lindley.exact._dirichlet import Dirichlet
from lindley.exact._divergences import cross_entropy
from lindley.exact._hypotheses import Hypotheses
from lindley.exact._weights import non_negative, probabilities, require_shape

_ROUNDING = 1e-12


class Beliefs:
    """An agent's four beliefs about an input and a label, which need not agree with each other.

    The paper's X is the label and its Y the input. Counts are `[input, label]`, and so is a
    `truth`: joint probabilities or counts. Values are in nats.

    Args:
        marginal: q(label), `[label]`. Here and below, each row is divided by its sum.
        conditional: q(label | input), `[input, label]`.
        input_marginal: q(input), `[input]`.
        inverse: q(input | label), `[label, input]`.
    """

    def __init__(
        self,
        marginal: ArrayLike,
        conditional: ArrayLike,
        input_marginal: ArrayLike,
        inverse: ArrayLike,
    ) -> None:
        shape = _table(conditional, "conditional belief").shape
        self.marginal = _belief(marginal, shape[1:], "marginal belief")
        self.conditional = _belief(conditional, shape, "conditional belief")
        self.input_marginal = _belief(input_marginal, shape[:1], "belief about inputs")
        self.inverse = _belief(inverse, shape[::-1], "inverse belief")

    @classmethod
    def from_joint(cls, table: ArrayLike) -> Self:
        """The consistent beliefs that follow from one table of probabilities or counts."""
        return cls(*_views(_table(table, "joint belief")))

    @classmethod
    def dirichlet(
        cls, counts: ArrayLike, concentration: float = 1.0, *, joint: bool = False
    ) -> Self:
        """The beliefs of a Dirichlet agent after `counts`.

        Each belief adds `concentration` to each of its own counts (eq. 30). If `joint`, one prior
        adds it to each cell of the table, and the beliefs are consistent.
        """
        seen = _table(counts, "counts")
        require_shape(non_negative(concentration, "concentration"), (), "concentration")

        def believe(view: Floats) -> Floats:
            return Dirichlet(np.full(view.shape, concentration)).after(view).predictive

        if joint:
            return cls.from_joint(believe(seen.ravel()).reshape(seen.shape))
        return cls(*map(believe, _views(seen)))

    @classmethod
    def hypotheses(
        cls,
        counts: ArrayLike,
        tables: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        joint: bool = False,
    ) -> Self:
        """The beliefs after `counts` of an agent that weighs joint `tables`, with prior `weights`.

        Each belief has its own posterior over the tables, `[hypothesis, input, label]`, and learns
        from its own likelihood. If `joint`, they share one posterior, and are consistent.
        """
        seen, family = _table(counts, "counts"), np.atleast_1d(non_negative(tables, "tables"))
        require_shape(family, (len(family), *seen.shape), "tables")

        def believe(view: Floats, likelihoods: Floats) -> Floats:
            return Hypotheses(likelihoods, weights).after(view).predictive

        if joint:
            cells = believe(seen.ravel(), family.reshape(len(family), -1))
            return cls.from_joint(cells.reshape(seen.shape))
        return cls(*map(believe, _views(seen), _views(family)))

    def reversed(self) -> Self:
        """The same beliefs with input and label exchanged; transpose the truth to match."""
        return type(self)(self.input_marginal, self.inverse, self.marginal, self.conditional)

    def bayesian_entropy(self, truth: ArrayLike) -> float:
        """H_q(label), the true mean of −ln q(label) (eq. 10)."""
        return cross_entropy(self._truth(truth).sum(axis=0), self.marginal)

    def bayesian_conditional_entropy(self, truth: ArrayLike) -> float:
        """H_q(label | input), the true mean of −ln q(label | input) (eq. 49, with its sign)."""
        return cross_entropy(self._truth(truth), self.conditional)

    def bayesian_mi(self, truth: ArrayLike) -> float:
        """I_q(input → label), of either sign (eq. 11); given held-out counts, its estimate."""
        return self.bayesian_entropy(truth) - self.bayesian_conditional_entropy(truth)

    @property
    def belief_entropy(self) -> float:
        """The entropy of q(label), whatever the truth is (eq. 5)."""
        return float(entropy(self.marginal))

    @property
    def belief_mi(self) -> float:
        """What the agent expects the input to tell, weighting inputs by q(input) (eq. 6)."""
        return self.belief_entropy - float(self.input_marginal @ entropy(self.conditional))

    @property
    def is_consistent(self) -> bool:
        """Whether the beliefs obey Bayes' rule, which makes Bayesian MI symmetric (Theorem 1)."""
        forward = self.input_marginal[:, None] * self.conditional
        return np.allclose(forward, self.inverse.T * self.marginal, rtol=_ROUNDING, atol=0)

    def is_bounded_by_mi(self, truth: ArrayLike) -> bool:
        """Whether eq. 19 holds, which suffices for Bayesian MI ≤ MI (Theorem 3)."""
        joint = self._truth(truth)
        mixture = cross_entropy(joint.sum(axis=0), joint.sum(axis=1) @ self.conditional)
        marginal = self.bayesian_entropy(joint)
        return bool(np.isfinite(marginal)) and marginal <= mixture + _ROUNDING

    def __repr__(self) -> str:
        return f"Beliefs({', '.join(f'{name}={each!r}' for name, each in vars(self).items())})"

    def _truth(self, truth: ArrayLike) -> Floats:
        return require_shape(probabilities(truth, "truth"), self.conditional.shape, "truth")


def _table(values: ArrayLike, what: str) -> Floats:
    table = non_negative(values, what)
    if table.ndim != 2:
        raise InputError(f"The {what} must have the axes [input, label], not {table.shape}.")
    return table


def _belief(values: ArrayLike, shape: tuple[int, ...], what: str) -> Floats:
    return require_shape(probabilities(values, what, by_row=True), shape, what)


def _views(table: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """What each of the four beliefs sees of `[..., input, label]`."""
    return table.sum(axis=-2), table, table.sum(axis=-1), table.swapaxes(-2, -1)
