"""Regression with a weight for each feature, for every prefix of some examples."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from lindley.agents.gp._experts import HoldOut, Points, Stage, centred, with_ones
from lindley.agents.gp._kernels import inner_products
from lindley.agents.gp._triangular import inverse_cholesky, whiten
from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.threads import in_parallel, threads_for

# The features of so many examples are computed once and held, as those of the left-out ones are.
_MOST_HELD = 20_000

Features = Callable[[Points], Floats]


def weight_space_fits(
    features: Features,
    noises: Sequence[float],
    points: Points,
    targets: Floats,
    stages: Sequence[Stage],
) -> Iterator[tuple[Floats, list[Floats]]]:
    """Each stage's weights, `[noise, feature, output]`, and left-out scores.

    The weights have a standard normal prior.
    """
    if len(points) <= _MOST_HELD:
        points, features = Points.of(features(points)), lambda held: held.scaled
    targets = with_ones(targets)
    sums = growing_sums(features, points, targets, stages)
    for stage, (gram, moment) in zip(stages, sums, strict=True):
        own = targets[: stage.n]
        roots = [inverse_cholesky(gram.copy(), noise) for noise in noises]
        with threads_for(stage.n * gram.size):
            weights = np.stack([root.T @ (root @ moment) for root in roots])
            left_out = [
                _left_out(roots, weights, features, points, own, out) for out in stage.hold_outs
            ]
        yield centred(weights, own.sum(axis=0, dtype=np.float64)), left_out


def growing_sums(
    features: Features, points: Points, targets: Floats, stages: Sequence[Stage]
) -> Iterator[tuple[Floats, Floats]]:
    """For each stage's features F, FᵀF and Fᵀ targets; added up in place."""
    width = features(points[:0]).shape[1]
    gram, moment = np.zeros((width, width)), np.zeros((width, targets.shape[1]))

    def sums(rows: slice) -> tuple[Floats, Floats]:
        chunk = features(points[rows])
        return chunk.T @ chunk, chunk.T @ targets[rows]

    for start, stop in pairwise([0, *(stage.n for stage in stages)]):
        chunks = [
            slice(start + at.start, start + at.stop) for at in row_chunks(stop - start, width)
        ]
        with threads_for((stop - start) * gram.size), in_parallel(sums, chunks) as parts:
            for of_gram, of_moment in parts:
                gram += of_gram
                moment += of_moment
        yield gram, moment


def _left_out(
    roots: list[Floats],
    weights: Floats,
    features: Features,
    points: Points,
    targets: Floats,
    out: HoldOut,
) -> Floats:
    """A block's residuals grow by the inverse of I − H, where H is its part of the hat matrix."""
    own = targets[out.rows]

    def residuals(root: Floats, weights: Floats) -> Floats:
        rows = features(points[out.rows])
        errors = own - rows @ weights.astype(np.float32)
        whitened = whiten(rows, root.astype(np.float32))  # Indexing the points has made a copy.

        def unexplained(members: Ints) -> Floats:
            return np.eye(members.shape[1]) - inner_products(whitened, members)

        return out.solve(unexplained, errors)

    return centred(own - np.stack(list(map(residuals, roots, weights))), out.sums_outside(targets))
