"""What an expert is: a regression that also says how it predicts examples that it did not see.

Experts know nothing of classes. They fit `targets`, `[example, output]`, and a score is a
prediction minus the targets' mean, so 0 says that the input makes no difference.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from lindley.core.arrays import Floats, Ints, sums_by
from lindley.core.seeds import stream
from lindley.core.threads import in_parallel
from lindley.core.values import plain

# Each fold costs a fit, and with fewer a fit would lack too many of the labels.
_FOLDS = 4


@plain("gp.points")
@dataclass(frozen=True, eq=False)
class Points:
    """Inputs as experts see them.

    Attributes:
        scaled: `[example, feature]`.
        pooled: `[example, feature]`, their place in the pool; without a pool, no features.
        hashes: Equal for copies.
    """

    scaled: Floats
    pooled: Floats
    hashes: Ints

    @classmethod
    def of(cls, scaled: Floats) -> Self:
        """Distinct points that have no place in a pool."""
        return cls(scaled, scaled[:, :0], np.arange(len(scaled)))

    def __len__(self) -> int:
        return len(self.scaled)

    def __getitem__(self, rows: slice | Ints) -> Self:
        return type(self)(self.scaled[rows], self.pooled[rows], self.hashes[rows])

    def precise(self) -> Self:
        """The same in float64."""
        scaled, pooled = (np.asarray(each, np.float64) for each in (self.scaled, self.pooled))
        return type(self)(scaled, pooled, self.hashes)


@dataclass(frozen=True, eq=False)
class HoldOut:
    """The `rows` to score, each without all examples of its block; `blocks` count from 0."""

    blocks: Ints
    rows: Ints

    def sums_outside(self, values: Floats) -> Floats:
        """For each of the rows, the sum of `values`, `[example, output]`, over the other blocks."""
        inside = sums_by(self.blocks, values)
        outside: Floats = inside.sum(axis=0) - inside[self.blocks[self.rows]]
        return outside

    def solve(self, matrices: Callable[[Ints], Floats], values: Floats) -> Floats:
        """Solve a linear system within each block, for `values`, `[row, output]`.

        `matrices` gets positions among the rows, `[block, member]`, for the blocks of one size.
        """
        blocks, solved = self.blocks[self.rows], np.empty_like(values)
        by_block = np.argsort(blocks, kind="stable")
        sizes = np.bincount(blocks)[blocks[by_block]]
        for size in np.unique(sizes):
            members = by_block[sizes == size].reshape(-1, size)
            matrix, right = matrices(members), values[members]
            solved[members] = right / matrix if size == 1 else np.linalg.solve(matrix, right)
        return solved

    def folds(self) -> Ints:
        """A fold for each example, of whole blocks."""
        rng = fixed_rng()
        return np.asarray(rng.permutation(self.blocks.max() + 1)[self.blocks] % _FOLDS)


@dataclass(frozen=True, eq=False)
class Stage:
    """One fit to make: to the first `n` examples, with scores for each of `hold_outs`."""

    n: int
    hold_outs: Sequence[HoldOut]


class Scorer(Protocol):
    """One or more fitted regressions, as a plain value."""

    def __call__(self, points: Points, /) -> Floats:
        """Scores, `[regression, example, output]`."""
        ...


@dataclass(frozen=True, eq=False)
class Fit:
    """A scorer, and for each hold-out its scores, `[regression, row, output]`."""

    scorer: Scorer
    left_out: list[Floats]


class Expert(Protocol):
    """The settings of one or more regressions that share their work."""

    @property
    def shares(self) -> tuple[float, ...]:
        """How much each regression counts before any label is seen."""
        ...

    def fits(
        self, points: Points, targets: Floats, stages: Sequence[Stage], /
    ) -> Iterator[Fit | None]:
        """A fit for each of `stages`, which rise in size; None where it takes no part."""
        ...


def fixed_rng(*name: int) -> np.random.Generator:
    """The same random numbers every time, so that a belief is a function of its examples."""
    return stream(0, "experts", *name)


def with_ones(targets: Floats) -> Floats:
    """The targets and a last output of ones, whose fit lets `centred` remove any mean later."""
    return np.hstack([targets, np.ones((len(targets), 1), targets.dtype)])


def centred(fitted: Floats, sums: Floats) -> Floats:
    """What a fit that is linear in `with_ones(targets)` gives for the targets minus their mean.

    `sums` are those of `with_ones(targets)` over the examples of that fit.
    """
    means = sums[..., :-1] / sums[..., -1:].clip(min=1)
    return np.asarray(fitted[..., :-1] - fitted[..., -1:] * means, dtype=np.float32)


def by_folds(
    learn: Callable[[Ints], Scorer], points: Points, hold_out: HoldOut
) -> tuple[list[Scorer], Floats]:
    """What `learn` makes of the examples outside each fold, and the hold-out's scores from those.

    It serves where leaving out has no closed form, and needs two blocks or more.
    """
    folds = hold_out.folds()
    outside = [np.flatnonzero(folds != fold) for fold in range(folds.max() + 1)]
    with in_parallel(learn, outside) as learnt:
        scorers = list(learnt)
    own = folds[hold_out.rows]
    scores = [scorer(points[hold_out.rows[own == fold]]) for fold, scorer in enumerate(scorers)]
    return scorers, np.concatenate(scores, axis=1)[:, np.argsort(np.argsort(own, kind="stable"))]


def bagged(
    learn: Callable[[Ints], Scorer],
    average: Callable[..., Scorer],
    points: Points,
    stage: Stage,
) -> Fit | None:
    """A fit `by_folds`, whose scorer is the `average` of the folds' own; none for one block."""
    hold_outs = stage.hold_outs or [HoldOut(np.arange(stage.n), np.arange(0))]
    if not all(each.blocks.any() for each in hold_outs):
        return None
    scorers, scores = zip(*(by_folds(learn, points, each) for each in hold_outs), strict=True)
    return Fit(average(scorers[0]), list(scores[: len(stage.hold_outs)]))
