"""An agent that weighs a finite family of hypotheses."""

import math
from copy import copy
from functools import cached_property
from itertools import chain, combinations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln, logsumexp, rel_entr, xlogy

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.errors import InputError
from lindley.exact._agent import ExactAgent, require_sample_size
from lindley.exact._divergences import information_content
from lindley.exact._weights import probabilities, require_shape

_MAX_COUNTS = 20_000_000


class Hypotheses(ExactAgent):
    """A finite family, which is also its own weighted `Draws`.

    Args:
        likelihoods: `[hypothesis, label]` or `[hypothesis, input, label]`; each row of
            probabilities or counts is divided by its sum.
        weights: The prior, `[hypothesis]`; uniform by default.
    """

    def __init__(self, likelihoods: ArrayLike, weights: ArrayLike | None = None) -> None:
        self.likelihoods = probabilities(likelihoods, "likelihoods", by_row=True)
        shape = self.likelihoods.shape
        if len(shape) not in (2, 3):
            raise InputError(
                f"The likelihoods have the shape {shape}; give [hypothesis, label] or "
                "[hypothesis, input, label]."
            )
        prior = probabilities(np.ones(shape[0]) if weights is None else weights, "weights")
        # In logarithms, a hypothesis that much data has made unlikely can still come back.
        self._log_weights = -information_content(require_shape(prior, shape[:1], "weights"))

    @property
    def weights(self) -> Floats:
        """The probability of each hypothesis."""
        return np.exp(self._log_weights)

    @cached_property
    def predictive(self) -> Floats:
        """The weighted mean of the likelihoods."""
        return np.tensordot(self.weights, self.likelihoods, axes=1)

    @property
    def surprise(self) -> Floats:
        """KL(posterior‖prior) after each cell; NaN for one that every hypothesis rules out."""
        with np.errstate(invalid="ignore"):
            moves = rel_entr(self.likelihoods, self.predictive)[self.weights > 0]
            return np.tensordot(self.weights[self.weights > 0], moves, axes=1) / self.predictive

    def after(self, counts: ArrayLike) -> Self:
        """The same hypotheses, with their posterior weights."""
        log_joint = self._log_joint(self._counts(counts)[None])[0]
        if np.isneginf(log_joint).all():
            raise InputError("Every hypothesis rules out these data; add one that allows them.")
        posterior = copy(self)
        vars(posterior).pop("predictive", None)
        posterior._log_weights = log_joint - logsumexp(log_joint)
        return posterior

    def code_length(self, counts: ArrayLike) -> float:
        """−ln Σ weight × likelihood; infinite if every hypothesis rules the data out."""
        return 0.0 - float(logsumexp(self._log_joint(self._counts(counts)[None])))

    def closest(self, truth: ArrayLike) -> Floats:
        """The hypothesis of least cross-entropy among those of positive weight."""
        supported = self.likelihoods[np.isfinite(self._log_weights)]
        fits = xlogy(self._truth(truth), supported).reshape(len(supported), -1).sum(axis=1)
        return np.array(supported[fits.argmax()])

    def mdl(self, truth: ArrayLike, n: int) -> float:
        """The mean code length, by listing every table of counts that `n` examples can give."""
        require_sample_size(n)
        chances = self._truth(truth)
        possible = chances > 0
        tallies = _tallies(n, int(possible.sum()))
        total = 0.0
        for rows in row_chunks(len(tallies), self.likelihoods.size):
            counts = np.zeros((len(tallies[rows]), *chances.shape))
            counts[:, possible] = tallies[rows]
            lengths = -logsumexp(self._log_joint(counts), axis=1)
            if np.isinf(lengths).any():
                return math.inf
            terms = xlogy(tallies[rows], chances[possible]) - gammaln(tallies[rows] + 1)
            total += float(np.exp(gammaln(n + 1) + terms.sum(axis=1)) @ lengths)
        return total

    def sample(self, n: int, rng: np.random.Generator, /) -> Self:
        """The whole weighted family, which is exact; `n` random members if it has more."""
        if n >= len(self.likelihoods):
            return self
        return type(self)(self.likelihoods[rng.choice(len(self.likelihoods), n, p=self.weights)])

    def log_likelihood(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, hypothesis, label]`, for row numbers."""
        tables = self.likelihoods.reshape(len(self.likelihoods), -1, self.likelihoods.shape[-1])
        return -information_content(tables).swapaxes(0, 1)[self._rows(inputs)]

    def __repr__(self) -> str:
        return f"Hypotheses({self.likelihoods!r}, weights={self.weights!r})"

    def _log_joint(self, counts: Floats) -> Floats:
        """Log of weight × likelihood, `[data set, hypothesis]`, for a stack of counts."""
        terms = xlogy(counts[:, None], self.likelihoods)
        log_joint: Floats = terms.reshape(*terms.shape[:2], -1).sum(axis=2) + self._log_weights
        return log_joint


def _tallies(n: int, n_cells: int) -> Ints:
    """Every way to share `n` among the cells, `[way, cell]`, by stars and bars."""
    n_ways = math.comb(n + n_cells - 1, n_cells - 1)
    if n_ways * n_cells > _MAX_COUNTS:
        raise InputError(
            f"{n:,} examples can fall into {n_cells:,} cells in too many ways to list. "
            "Take fewer, or average `code_length` over sampled counts."
        )
    places = combinations(range(n + n_cells - 1), n_cells - 1)
    bars = np.fromiter(chain.from_iterable(places), np.int64).reshape(n_ways, n_cells - 1)
    return np.diff(bars, axis=1, prepend=-1, append=n + n_cells - 1) - 1
