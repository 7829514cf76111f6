"""A pool with some labels, and what a belief says of rows that it has not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.examples import Examples
from lindley.core.origins import Origin
from lindley.core.protocols import Agent, Belief, CrossValidated, observe_nested

# A mean over this many rows is good to about half a point.
_SAMPLE = 5000
# A pool counts as all labelled once no more than this share of it is left.
_LAST_SHARE = 0.05


def most_labels(n_rows: int) -> int:
    """The number of labels at which too few of a pool's rows are left to speak of."""
    return n_rows - int(_LAST_SHARE * n_rows)


@dataclass(frozen=True, eq=False)
class PartlyLabelled:
    """A pool with some labels.

    Attributes:
        examples: Its labelled rows.
        origins: The `Origin` of each.
        sample: The inputs of a random sample of the other rows.
        n_unlabelled: How many other rows there are; 0 if they are too few to speak of.
        chance_of_noise: That the inputs say nothing, although picks make it seem that they do.
    """

    examples: Examples
    origins: Ints
    sample: NDArray[Any]
    n_unlabelled: int
    chance_of_noise: float = 0.0

    @classmethod
    def of(
        cls,
        examples: Examples,
        inputs: NDArray[Any],
        labelled: Bools,
        rng: np.random.Generator,
        origins: Ints,
    ) -> Self:
        """From the `inputs` of the whole pool, of which `examples` are the `labelled` ones."""
        rows = np.flatnonzero(~labelled)
        if len(examples) >= most_labels(len(inputs)):
            rows = rows[:0]
        return cls(examples, origins, inputs[np.sort(rng.permutation(rows)[:_SAMPLE])], len(rows))

    @property
    def is_mostly_picked(self) -> bool:
        """Whether fewer than half of the labelled rows were drawn at random."""
        return self.random_share < 0.5

    @property
    def has_unknown_origins(self) -> bool:
        """Whether it is unknown how some rows came to be labelled."""
        return bool((self.origins == Origin.UNKNOWN).any())

    @property
    def random_share(self) -> float:
        """The share of the labelled rows that were drawn at random."""
        return float(np.mean(self.origins == Origin.RANDOM))


@dataclass(frozen=True, eq=False)
class PoolPredictions:
    """Log-probabilities, `[row, label]`, from a belief after some of a pool's examples.

    Attributes:
        pool: The pool.
        n_seen: How many of its examples the belief has learnt from, counted from the first.
        rows: The examples that are predicted. Each was unseen, or is left out with its group.
        labelled: The predictions for those examples.
        unlabelled: The predictions for the pool's sample of unlabelled rows.
    """

    pool: PartlyLabelled
    n_seen: int
    rows: Ints
    labelled: Floats
    unlabelled: Floats

    @classmethod
    def of(cls, belief: Belief, pool: PartlyLabelled) -> Self:
        """The predictions of a `belief` that has observed all the examples."""
        rows, labelled = _held_out(belief, pool.examples.n_classes)
        unlabelled = (
            belief.log_predictive(pool.sample) if len(rows) and len(pool.sample) else labelled[:0]
        )
        return cls(pool, len(pool.examples), rows, labelled, unlabelled)

    @classmethod
    def along(
        cls, agent: Agent, pool: PartlyLabelled, sizes: Sequence[int], rng: np.random.Generator
    ) -> Iterator[Self]:
        """The predictions after the first n examples, for each of the rising `sizes`."""
        examples = pool.examples
        asked = np.arange(0, len(examples), 1 + len(examples) // _SAMPLE)
        inputs = np.vstack([examples.inputs[asked], pool.sample])
        steps = observe_nested(agent, examples, sizes, inputs, [rng] * len(sizes))
        for n, (belief, log_predictive) in zip(sizes, steps, strict=True):
            labelled, unlabelled = np.split(log_predictive, [len(asked)])
            rows, left_out = _held_out(belief, examples.n_classes)
            rows, labelled = np.r_[rows, asked[asked >= n]], np.r_[left_out, labelled[asked >= n]]
            yield cls(pool, n, rows, labelled, unlabelled)

    @property
    def labels(self) -> Ints:
        """The true labels of the `rows`."""
        return self.pool.examples.labels[self.rows]

    @property
    def are_singletons(self) -> Bools:
        """Which of the `rows` are predicted without any label of their own class to learn from.

        Among random labels, their share is the Good–Turing estimate of the share of the pool whose
        classes have not been found yet.
        """
        return np.asarray(self.own_counts == 0)

    @property
    def own_counts(self) -> Floats:
        """For each of the `rows`, how many labels of its class its prediction has learnt from."""
        return np.asarray(self.counts[np.arange(len(self.rows)), self.labels])

    @property
    def counts(self) -> Floats:
        """`[row, label]`, the counts of the labels that each prediction has learnt from."""
        examples, groups = self.pool.examples, self.pool.examples.blocks
        shape = (groups.max() + 1, examples.n_classes)
        seen = np.arange(len(groups)) < self.n_seen
        inside = csr_array((seen.astype(float), (groups, examples.labels)), shape)
        return np.asarray(inside.sum(axis=0) - inside[groups[self.rows]].toarray())


def _held_out(belief: Belief, n_classes: int) -> tuple[Ints, Floats]:
    """`CrossValidated.held_out` for any belief; one that cannot leave examples out has none."""
    if isinstance(belief, CrossValidated):
        return belief.held_out()
    return np.arange(0), np.empty((0, n_classes))
