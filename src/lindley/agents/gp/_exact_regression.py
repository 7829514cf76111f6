"""Exact Gaussian-process regression on one-hot labels, for every prefix of some examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lindley.agents.gp._copies import label_counts
from lindley.agents.gp._kernels import Kernel, covariances, inverse_cholesky, training_covariances
from lindley.agents.gp._scores import HeldOutScores, KnownFeatures, centred
from lindley.core.arrays import Floats, Ints
from lindley.core.threads import one_thread, threads_for
from lindley.core.values import plain


@dataclass(frozen=True)
class Process:
    """One expert: a Gaussian process, and the variance of its noise."""

    kernel: Kernel
    noise: float


def exact_regressions(
    processes: Sequence[Process], scaled: Floats, labels: Ints, n_classes: int, sizes: Sequence[int]
) -> Iterator["ExactRegression"]:
    """The regression on the first n examples for each of `sizes`, from one factorisation."""
    kernels = tuple(process.kernel for process in processes)
    matrices = training_covariances(kernels, scaled)
    # Row i of a transposed factor holds all that concerns example i, contiguously.
    factors = [inverse_cholesky(matrices.pop(0), process.noise).T.copy() for process in processes]
    one_hot = np.eye(n_classes, dtype=np.float32)[labels]
    with threads_for(len(one_hot) * one_hot.size):
        whitened = [factor.T @ one_hot for factor in factors]
    for n in sizes:
        leading = [factor[:n, :n] for factor in factors]
        with threads_for(n * n * n_classes):
            weights = np.stack([a @ b[:n] for a, b in zip(leading, whitened, strict=True)])
        yield ExactRegression(kernels, scaled, one_hot[:n], leading, weights)


@plain("gp.exact")
@dataclass(frozen=True, eq=False)
class ExactScorer:
    """Posterior means; `weights`, `[expert, example, label]`, go with the first of `inputs`."""

    kernels: tuple[Kernel, ...]
    inputs: Floats
    weights: Floats

    def basis(self, scaled: Floats, known: KnownFeatures, /) -> list[Floats]:
        """Each expert's covariance with all of `inputs`."""
        return covariances(self.kernels, scaled, self.inputs)

    @one_thread()
    def scores(self, basis: list[Floats]) -> Floats:
        """`[expert, example, label]`."""
        pairs = zip(basis, self.weights, strict=True)
        return np.stack([matrix[:, : len(weights)] @ weights for matrix, weights in pairs])


@dataclass(frozen=True, eq=False)
class ExactRegression:
    """For each expert, a factor F of the precision `F @ F.T`, and `weights = F @ F.T @ one_hot`."""

    kernels: tuple[Kernel, ...]
    inputs: Floats
    one_hot: Floats
    factors: list[Floats]
    weights: Floats

    @one_thread()
    def held_out(self, blocks: Ints) -> HeldOutScores:
        """Leave each block out in closed form (Rasmussen & Williams 2006, eq. 5.12, by blocks)."""
        residuals = np.empty_like(self.weights)
        for members in _blocks_by_size(blocks):
            for expert, factor in enumerate(self.factors):
                part = factor[members]
                precision = part @ part.transpose(0, 2, 1)
                weights = self.weights[expert, members]
                residuals[expert, members] = np.linalg.solve(precision, weights)
        n_examples, n_classes = self.one_hot.shape
        inside = label_counts(blocks, self.one_hot.argmax(axis=1), n_classes, blocks)
        scores = centred(self.one_hot - residuals, self.one_hot.sum(axis=0) - inside)
        return HeldOutScores(
            np.arange(n_examples), blocks, scores, np.ones(len(scores), dtype=bool)
        )

    def scorer(self) -> ExactScorer:
        """The experts fitted to all the examples."""
        weights = centred(self.weights, self.one_hot.sum(axis=0))
        return ExactScorer(self.kernels, self.inputs, weights.astype(np.float32))


def _blocks_by_size(blocks: Ints) -> Iterator[Ints]:
    """The examples of all blocks of one size, `[block, member]`, so that they solve as a batch."""
    by_block = np.argsort(blocks, kind="stable")
    sizes = np.bincount(blocks)[blocks[by_block]]
    for size in np.unique(sizes):
        yield by_block[sizes == size].reshape(-1, size)
