"""Inputs that occur more than once, and what their labels say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from lindley.agents.gp._experts import Fit, HoldOut, Points, Stage, centred, with_ones
from lindley.core.arrays import Floats, Ints, row_chunks, sums_by
from lindley.core.threads import one_thread
from lindley.core.values import plain

# The grid is far coarser than an encoder's rounding, and distinct rows seldom share a cell in all
# the projections. Model files depend on both.
_PROJECTIONS, _CELL = 8, 1 / 128


@one_thread()
def signatures(scaled: Floats) -> Ints:
    """A hash for each row that is equal for copies, even after an encoder's rounding noise."""
    directions, multipliers = _hash_functions(scaled.shape[1])
    hashes = np.empty(len(scaled), dtype=np.int64)
    for rows in row_chunks(*scaled.shape):
        hashes[rows] = np.rint(scaled[rows] @ directions / _CELL).astype(np.int64) @ multipliers
    return hashes


@cache
def _hash_functions(n_features: int) -> tuple[Floats, Ints]:
    # Model files hold hashes, and NumPy promises to keep this stream alone as it is.
    rng = np.random.RandomState(0)
    directions = rng.normal(size=(n_features, _PROJECTIONS))
    return directions, rng.randint(2**62, size=_PROJECTIONS, dtype=np.int64)


def copies_outside(hashes: Ints, values: Floats, out: HoldOut) -> Floats:
    """For each row of the hold-out, the sum of `values` over its copies in other blocks."""
    copy_of = np.unique(hashes, return_inverse=True)[1]
    pairs = np.unique(copy_of * (out.blocks.max() + 1) + out.blocks, return_inverse=True)[1]
    return sums_by(copy_of, values)[copy_of[out.rows]] - sums_by(pairs, values)[pairs[out.rows]]


@plain("gp.lookup")
@dataclass(frozen=True, eq=False)
class LookupScorer:
    """The `scores`, `[input, output]`, of the inputs with these sorted `hashes`; 0 for others."""

    hashes: Ints
    scores: Floats

    def __call__(self, points: Points, /) -> Floats:
        """Scores, `[1, example, output]`."""
        at = self.hashes.searchsorted(points.hashes).clip(max=len(self.hashes) - 1)
        return np.where((self.hashes[at] == points.hashes)[:, None], self.scores[at], 0)[None]


@dataclass(frozen=True)
class Lookup:
    """The expert that knows only copies: the mean of their targets and of one average target.

    It knows the inputs that occur at least `fewest` times.
    """

    fewest: int = 1
    shares: tuple[float] = (1.0,)

    def fits(
        self, points: Points, targets: Floats, stages: Sequence[Stage], /
    ) -> Iterator[Fit | None]:
        """A fit for each of `stages`; none until an input recurs, and often enough."""
        for stage in stages:
            hashes, own = points.hashes[: stage.n], with_ones(targets[: stage.n])
            distinct, copy_of, counts = np.unique(hashes, return_inverse=True, return_counts=True)
            if counts.max() < max(self.fewest, 2):
                yield None
                continue
            known = counts >= self.fewest
            scores = self._shrunk(sums_by(copy_of, own)[known], own.sum(axis=0, dtype=np.float64))
            left_out = [
                self._shrunk(copies_outside(hashes, own, out), out.sums_outside(own))[None]
                for out in stage.hold_outs
            ]
            yield Fit(LookupScorer(distinct[known], scores), left_out)

    def _shrunk(self, copy_sums: Floats, all_sums: Floats) -> Floats:
        counts = copy_sums[:, -1:]
        return centred(copy_sums * (counts >= self.fewest) / (counts + 1), all_sums)
