"""What follows for any exact Bayesian agent from its predictive and its evidence."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.examples import Examples
from lindley.core.protocols import Draws
from lindley.exact._divergences import cross_entropy, information_content
from lindley.exact._weights import non_negative, probabilities, require_shape


class Decomposition(NamedTuple):
    """Bayesian entropy as the sum of three parts, in nats (Theorems 6 and 7, eq. 37–38).

    Attributes:
        entropy: The true entropy, which no learner gets below.
        parameter_information: J(θ), what a true sample tells about the parameter θ.
        misfit: KL(p‖q(·|θ)); 0 where θ gives the truth, and J(θ) is then the whole surplus.
    """

    entropy: float
    parameter_information: float
    misfit: float


class ExactAgent(ABC):
    """A prior or posterior over `[label]` or `[input, label]` (Pimentel & Cotterell 2021, eq. 7–8).

    Counts have that shape, and so has a `truth`: joint probabilities or counts. Values are in
    nats, and conditional on the input where there is one. It is also an `Agent` and a
    `Posterior`, whose inputs are row numbers of its table.
    """

    @property
    @abstractmethod
    def predictive(self) -> Floats:
        """The belief q(label | input), with rows that sum to 1 (eq. 8)."""

    @property
    @abstractmethod
    def surprise(self) -> Floats:
        """For each cell, how far seeing it would move the posterior, as a KL divergence."""

    @abstractmethod
    def after(self, counts: ArrayLike) -> Self:
        """The posterior after data with these counts."""

    @abstractmethod
    def code_length(self, counts: ArrayLike) -> float:
        """The prequential code of data with these counts, in any order: −ln evidence."""

    @abstractmethod
    def closest(self, truth: ArrayLike) -> Floats:
        """The likelihood that is nearest to `truth`, in KL, of all that the prior supports."""

    @abstractmethod
    def mdl(self, truth: ArrayLike, n: int) -> float:
        """The mean code length of `n` examples drawn from `truth`, exactly (eq. 35)."""

    @abstractmethod
    def sample(self, n: int, rng: np.random.Generator, /) -> Draws:
        """`n` draws from the posterior."""

    @property
    def surprisal(self) -> Floats:
        """The Bayesian surprisal h(q(label | input)) of each cell (eq. 9)."""
        return information_content(self.predictive)

    @property
    def expected_surprise(self) -> Floats:
        """The mean surprise under the belief, for each input: BALD."""
        mean: Floats = np.where(self.predictive > 0, self.predictive * self.surprise, 0).sum(-1)
        return mean

    def bayesian_entropy(self, truth: ArrayLike) -> float:
        """The mean surprisal under `truth` (eq. 10)."""
        return cross_entropy(self._truth(truth), self.predictive)

    def v_entropy(self, truth: ArrayLike) -> float:
        """The least cross-entropy of any likelihood that the prior supports (eq. 23)."""
        return cross_entropy(truth, self.closest(truth))

    def sdl(self, truth: ArrayLike, n: int) -> float:
        """The surplus description length: MDL less `n` times the true entropy (eq. 32–36)."""
        return self.mdl(truth, n) - n * self._true_entropy(truth)

    def decompose(self, truth: ArrayLike, parameter: ArrayLike | None = None) -> Decomposition:
        """Split the Bayesian entropy at the likelihood `parameter`; by default the closest."""
        if parameter is None:
            parameter = self.closest(truth)
        at_parameter = cross_entropy(truth, probabilities(parameter, "parameter", by_row=True))
        entropy = self._true_entropy(truth)
        information = self.bayesian_entropy(truth) - at_parameter
        return Decomposition(entropy, information, at_parameter - entropy)

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> Self:
        """The posterior after `examples`, whose inputs are row numbers."""
        counts = np.zeros_like(np.atleast_2d(self.predictive))
        if examples.n_classes != counts.shape[1]:
            raise InputError(
                f"The examples have {examples.n_classes} classes, but the agent's table has "
                f"{counts.shape[1]}; give it a column for each class."
            )
        np.add.at(counts, (self._rows(examples.inputs), examples.labels), 1)
        return self.after(counts.reshape(self.predictive.shape))

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, label]`, for row numbers."""
        return -np.atleast_2d(self.surprisal)[self._rows(inputs)]

    def _rows(self, inputs: NDArray[Any]) -> Ints:
        if self.predictive.ndim == 1:
            return np.zeros(len(inputs), dtype=np.int64)
        numbers, n_rows = np.ravel(inputs), len(self.predictive)
        if len(numbers) != len(inputs) or not np.isin(numbers, np.arange(n_rows)).all():
            raise InputError(
                f"Each input must be one whole number from 0 to {n_rows - 1}, a row of the "
                "agent's table. For vectors, use an agent such as gp."
            )
        return numbers.astype(np.int64)

    def _truth(self, truth: ArrayLike) -> Floats:
        return require_shape(probabilities(truth, "truth"), self.predictive.shape, "truth")

    def _counts(self, counts: ArrayLike) -> Floats:
        return require_shape(non_negative(counts, "counts"), self.predictive.shape, "counts")

    def _true_likelihood(self, truth: ArrayLike) -> Floats:
        """p(label | input); for an impossible input, where any would do, the belief."""
        joint = self._truth(truth)
        inputs = joint.sum(axis=-1, keepdims=True)
        likelihood: Floats = np.divide(joint, inputs, out=self.predictive.copy(), where=inputs > 0)
        return likelihood

    def _true_entropy(self, truth: ArrayLike) -> float:
        return cross_entropy(truth, self._true_likelihood(truth))


def v_information(truth: ArrayLike, marginal: ExactAgent, conditional: ExactAgent) -> float:
    """The V-information in nats of the input about the label (Pimentel & Cotterell 2021, eq. 24).

    Args:
        truth: Probabilities or counts, `[input, label]`.
        marginal: An agent over `[label]`; only what its prior supports matters.
        conditional: Likewise, over `[input, label]`.
    """
    joint = probabilities(truth, "truth")
    return marginal.v_entropy(joint.sum(axis=0)) - conditional.v_entropy(joint)


def require_sample_size(n: int) -> None:
    """Refuse anything but a whole number from 0 up."""
    if not isinstance(n, Integral) or n < 0:
        raise InputError(f"The number of examples is {n}; give a whole number from 0 up.")
