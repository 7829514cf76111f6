"""A pool with some labels, and what a belief says of rows that it has not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.examples import Examples
from lindley.core.protocols import Agent, Belief, CrossValidated, observe_nested

# A mean over this many rows is good to about half a point.
_SAMPLE = 5000


@dataclass(frozen=True, eq=False)
class PartlyLabelled:
    """The labelled `examples` of a pool, and the inputs of a `sample` of its `n_unlabelled`."""

    examples: Examples
    sample: NDArray[Any]
    n_unlabelled: int

    @classmethod
    def of(
        cls, examples: Examples, inputs: NDArray[Any], labelled: Bools, rng: np.random.Generator
    ) -> Self:
        """From the `inputs` of the whole pool, of which `examples` are the `labelled` ones."""
        rows = np.flatnonzero(~labelled)
        return cls(examples, inputs[np.sort(rng.permutation(rows)[:_SAMPLE])], len(rows))

    @property
    def groups(self) -> Ints:
        """Each example's group, counted from 0."""
        if (groups := self.examples.groups) is None:
            return np.arange(len(self.examples))
        return np.unique(groups, return_inverse=True)[1]


@dataclass(frozen=True, eq=False)
class Predictions:
    """Log-probabilities, `[row, label]`, from a belief after some of a pool's examples.

    Attributes:
        pool: What they are for.
        n_seen: The belief has learnt from this many, counted from the first.
        rows: The examples that it predicts, each unseen or left out with its group.
        labelled: For those.
        unlabelled: For the sample of the other rows.
    """

    pool: PartlyLabelled
    n_seen: int
    rows: Ints
    labelled: Floats
    unlabelled: Floats

    @classmethod
    def of(cls, belief: Belief, pool: PartlyLabelled) -> Self:
        """Those of a `belief` that has observed all the examples."""
        rows, labelled = held_out(belief, pool.examples.n_classes)
        unlabelled = (
            belief.log_predictive(pool.sample) if len(rows) and len(pool.sample) else labelled[:0]
        )
        return cls(pool, len(pool.examples), rows, labelled, unlabelled)

    @classmethod
    def along(
        cls, agent: Agent, pool: PartlyLabelled, sizes: Sequence[int], rng: np.random.Generator
    ) -> Iterator[Self]:
        """Those after the first n examples, for each of the rising `sizes`."""
        examples = pool.examples
        asked = np.arange(0, len(examples), 1 + len(examples) // _SAMPLE)
        inputs = np.vstack([examples.inputs[asked], pool.sample])
        steps = observe_nested(agent, examples, sizes, inputs, [rng] * len(sizes))
        for n, (belief, log_predictive) in zip(sizes, steps, strict=True):
            labelled, unlabelled = np.split(log_predictive, [len(asked)])
            rows, left_out = held_out(belief, examples.n_classes)
            rows, labelled = np.r_[rows, asked[asked >= n]], np.r_[left_out, labelled[asked >= n]]
            yield cls(pool, n, rows, labelled, unlabelled)

    @property
    def labels(self) -> Ints:
        """Those of the `rows`."""
        return self.pool.examples.labels[self.rows]

    @property
    def are_alone(self) -> Bools:
        """The `rows` that are predicted from no label of their own class.

        Among random labels, their share is Good and Turing's estimate of the classes not yet found.
        """
        return np.asarray(self.counts[np.arange(len(self.rows)), self.labels] == 0)

    @property
    def counts(self) -> Floats:
        """`[row, label]`, the labels behind each prediction: those seen outside its group."""
        examples, groups = self.pool.examples, self.pool.groups
        shape = (groups.max() + 1, examples.n_classes)
        seen = np.arange(len(groups)) < self.n_seen
        inside = csr_array((seen.astype(float), (groups, examples.labels)), shape)
        return np.asarray(inside.sum(axis=0) - inside[groups[self.rows]].toarray())


def held_out(belief: Belief, n_classes: int) -> tuple[Ints, Floats]:
    """`CrossValidated.held_out` for any belief; one that cannot leave examples out has none."""
    if isinstance(belief, CrossValidated):
        return belief.held_out()
    return np.arange(0), np.empty((0, n_classes))


def judged(log_predictive: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Each label's log-probability, and the chance that the best guess is right; ties share it."""
    own = (np.arange(len(labels)), labels)
    best = np.isclose(log_predictive, log_predictive.max(axis=1, keepdims=True), rtol=0, atol=1e-9)
    return log_predictive[own], best[own] / best.sum(axis=1)
