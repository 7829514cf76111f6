"""Fitting all the experts, and choosing which examples they must predict without seeing them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lindley.agents.gp._copies import copies_outside
from lindley.agents.gp._experts import (
    Expert,
    Fit,
    HoldOut,
    Points,
    Scorer,
    Stage,
    by_folds,
    fixed_rng,
)
from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.values import plain

MOST_LEFT_OUT = 10_000
"""Of over twice as many examples, about so many are left out and scored."""

# Leaving out in closed form is cubic in the size of a block.
_LARGEST_BLOCK = 2000
# Fewer left-out copies than this could not move a calibration far from its prior.
_FEWEST_SEEN = 10


@plain("gp.panel")
@dataclass(frozen=True, eq=False)
class Panel:
    """Several scorers as one."""

    scorers: tuple[Scorer, ...]

    def __call__(self, points: Points, /) -> Floats:
        """Scores, `[regression, example, output]`."""
        return np.concatenate([scorer(points) for scorer in self.scorers])


@dataclass(frozen=True, eq=False)
class LeftOut:
    """The `scores`, `[regression, row, output]`, of a hold-out; those `of_kind` are to count."""

    hold_out: HoldOut
    scores: Floats
    of_kind: Bools


@dataclass(frozen=True, eq=False)
class FittedPanel:
    """The experts after some examples.

    Copies of an input predict each other well, which says nothing of how well a new input is
    predicted. So each kind of input has left-out examples of its own.

    Attributes:
        panel: Scores any input.
        shares: How much each of its regressions counts before any label is seen.
        hashes: Those of the inputs that count as seen; none if too few examples stand for them.
        seen: Examples left out with their groups; those of the kind have copies among the rest.
        new: Examples that stand for an input that was not seen before.
    """

    panel: Panel
    shares: Floats
    hashes: Ints
    seen: LeftOut
    new: LeftOut


def fit_panels(
    experts: Sequence[Expert],
    points: Points,
    targets: Floats,
    groups: Ints,
    sizes: Sequence[int],
    fewest_copies: int = 1,
) -> Iterator[FittedPanel]:
    """The experts after the first n examples, for each of the rising, positive `sizes`.

    An input counts as seen if it has occurred `fewest_copies` times.
    """
    plans = [list(map(_hold_out, _blockings(groups[:n], points.hashes[:n]))) for n in sizes]
    stages = [
        Stage(n, list(filter(_has_closed_form, plan))) for n, plan in zip(sizes, plans, strict=True)
    ]
    every = zip(*(expert.fits(points, targets, stages) for expert in experts), strict=True)
    for stage, plan, answers in zip(stages, plans, every, strict=True):
        active = [expert for expert, fit in zip(experts, answers, strict=True) if fit is not None]
        fits = [fit for fit in answers if fit is not None]
        closed = map(np.concatenate, zip(*(fit.left_out for fit in fits), strict=True))
        scored = [
            (out, next(closed))
            if out in stage.hold_outs
            else _by_refitting(active, points, targets, out)
            for out in plan
        ]
        shares = np.concatenate([expert.shares for expert in active])
        panel = Panel(tuple(fit.scorer for fit in fits))
        yield FittedPanel(panel, shares, *_by_kind(scored, points.hashes[: stage.n], fewest_copies))


def _blockings(groups: Ints, hashes: Ints) -> Iterator[Ints]:
    """The groups; and if few inputs occur once, blocks that also keep all copies together."""
    yield np.unique(groups, return_inverse=True)[1]
    _, first, copy_of = np.unique(hashes, return_index=True, return_inverse=True)
    if len(first) > 2 * np.count_nonzero(np.bincount(copy_of) == 1):
        yield np.unique(groups[first[copy_of]], return_inverse=True)[1]


def _by_kind(
    scored: list[tuple[HoldOut, Floats]], hashes: Ints, fewest_copies: int
) -> tuple[Ints, LeftOut, LeftOut]:
    out, scores = scored[0]
    n_copies = copies_outside(hashes, np.ones((len(hashes), 1)), out)[:, 0]
    seen = LeftOut(out, scores, n_copies >= fewest_copies)
    distinct, counts = np.unique(hashes, return_counts=True)
    known = distinct[(counts >= fewest_copies) & (seen.of_kind.sum() >= _FEWEST_SEEN)]
    if len(scored) == 1:
        return known, seen, replace(seen, of_kind=n_copies == 0)
    out, scores = scored[1]
    once_each = np.zeros(len(out.rows), dtype=bool)
    once_each[np.unique(hashes[out.rows], return_index=True)[1]] = True
    return known, seen, LeftOut(out, scores, once_each)


def _hold_out(blocks: Ints) -> HoldOut:
    """All examples; or of very many, whole small blocks at random, unless most blocks are large."""
    if len(blocks) <= _LARGEST_BLOCK:
        return HoldOut(blocks, np.arange(len(blocks)))
    sizes, rng = np.bincount(blocks), fixed_rng()
    if np.median(sizes) > _LARGEST_BLOCK:
        return HoldOut(blocks, np.sort(rng.permutation(len(blocks))[:MOST_LEFT_OUT]))
    small = rng.permutation(np.flatnonzero(sizes <= _LARGEST_BLOCK))
    most = MOST_LEFT_OUT if len(blocks) > 2 * MOST_LEFT_OUT else len(blocks)
    chosen = small[sizes[small].cumsum() - sizes[small] < most]
    return HoldOut(blocks, np.flatnonzero(np.isin(blocks, chosen)))


def _has_closed_form(out: HoldOut) -> bool:
    return bool(np.bincount(out.blocks)[out.blocks[out.rows]].max() <= _LARGEST_BLOCK)


def _by_refitting(
    experts: Sequence[Expert],
    points: Points,
    targets: Floats,
    out: HoldOut,
) -> tuple[HoldOut, Floats]:
    """Scores from fits without a fold; an expert that takes no part in one scores 0."""

    def learn(expert: Expert, rows: Ints) -> Scorer:
        stages = [Stage(len(rows), [])]
        fit: Fit | None = (
            next(expert.fits(points[rows], targets[rows], stages)) if len(rows) else None
        )
        if fit is None:
            return lambda at: np.zeros((len(expert.shares), len(at), targets.shape[1]))
        return fit.scorer

    def learn_all(rows: Ints) -> Panel:
        return Panel(tuple(learn(expert, rows) for expert in experts))

    folded = HoldOut(out.folds(), out.rows)
    return folded, by_folds(learn_all, points, folded)[1]
