"""How strange a row is beside the training rows, none of which is kept."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import entr

from lindley.agents import cluster_means
from lindley.core.arrays import Floats, Ints
from lindley.core.binomial import chance_of_so_many
from lindley.core.scaling import RobustScaling, Scaling
from lindley.core.values import plain
from lindley.encoders import Beside, LatentTerms, Transform

# With nearly three times as many centres, the AUROC for withheld classes rose by under 0.01.
_SAMPLE, _CENTRES = 4096, 300
# So many left-out rows place the 95th percentile within about a percentage point.
_FOLDS, _ENOUGH_LEFT_OUT = 5, 1500
_FARTHEST = 4.0  # The squared diameter of the unit sphere.
# A measure that hardly varies among the training rows must not be magnified without limit.
_LEAST_DISTANCE_SPREAD, _LEAST_DOUBT_SPREAD = 1e-4, 0.1
_NOVEL, _FAR_MORE, _BY_CHANCE = 0.95, 2, 0.001


@plain("novelty")
@dataclass(frozen=True, eq=False)
class Novelty:
    """Ranks a row by its distance from the nearest cluster of training rows, plus its doubt.

    Neither would do alone: a model can be sure of a row that is far from all it has seen, and a new
    class can lie between known ones.

    Attributes:
        scaling: For the vectors, before they are put on a sphere.
        centres: `[cluster, feature]`, means of training rows on that sphere.
        doubt_weight: What makes both measures vary equally; 0 for a model without probabilities.
        reference: The rising scores of training rows, each left out with its group.
    """

    scaling: Scaling
    centres: Floats
    doubt_weight: float
    reference: Floats

    @classmethod
    def fit(
        cls,
        vectors: Floats,
        transform: Transform,
        groups: Ints | None,
        left_out_doubt: Callable[[Ints], Floats] | None,
        rng: np.random.Generator,
    ) -> Self:
        """From all the training rows, labelled or not.

        Args:
            vectors: `[row, feature]`.
            transform: What gave them.
            groups: `[row]`, equal for rows that are not independent.
            left_out_doubt: The `doubt` of some rows without their own labels; NaN where unknown.
            rng: The source of every random choice.
        """
        rows = rng.permutation(len(vectors))[:_SAMPLE]
        sample = vectors[rows]
        scaling = RobustScaling.fit(sample).inner
        points = _on_sphere(sample, scaling)
        as_new = _on_sphere(_as_if_new(sample, transform), scaling)
        own = groups[rows] if groups is not None and np.ptp(groups[rows]) else rows
        blocks = np.unique(own, return_inverse=True)[1]
        folds = rng.permutation(blocks.max() + 1)[blocks] % _FOLDS
        distances, doubts = np.full((2, len(rows)), np.nan)
        for fold in np.unique(folds):
            if np.isfinite(doubts).sum() < _ENOUGH_LEFT_OUT:
                out = folds == fold
                distances[out] = _distances(as_new[out], cluster_means(points[~out], _CENTRES))
                doubts[out] = left_out_doubt(rows[out]) if left_out_doubt else 0
        if not (is_known := np.isfinite(doubts)).any():
            return cls.fit(vectors, transform, groups, None, rng)
        distances, doubts = distances[is_known], doubts[is_known]
        spread = max(distances.std(), _LEAST_DISTANCE_SPREAD) if left_out_doubt else 0
        weight = float(spread / max(doubts.std(), _LEAST_DOUBT_SPREAD))
        reference = np.sort(distances + weight * doubts)
        return cls(scaling, cluster_means(points, _CENTRES), weight, reference)

    def __call__(self, vectors: Floats, predicted: Floats) -> Floats:
        """For each row, the share of the training rows that were more familiar."""
        scores = _distances(_on_sphere(vectors, self.scaling), self.centres)
        if self.doubt_weight:
            scores += self.doubt_weight * doubt(predicted)
        return self.reference.searchsorted(scores) / len(self.reference)


def doubt(probabilities: Floats) -> Floats:
    """The root of each row's entropy, which is less skewed than the entropy itself."""
    return np.asarray(np.sqrt(entr(probabilities).sum(axis=1)))


def novelty_sentence(novelty: Floats, n_training: int) -> str:
    """How many rows are strange, and whether that is far more than rows like training's give."""
    n, count, expected = len(novelty), int((novelty > _NOVEL).sum()), 1 - _NOVEL
    found = (
        f"{count:,} of {n:,} rows ({count / n:.1%}) have a novelty above {_NOVEL}: they are "
        "stranger than 19 in 20 training rows."
    )
    if chance_of_so_many(count, n, _FAR_MORE * expected, n_training) > _BY_CHANCE:
        return f"{found} About {expected:.0%} are expected."
    return (
        f"{found} That is far more than the {expected:.0%} expected, so these data are unlike the "
        "training data, and the model may be worse than it seems. Read the most novel rows."
    )


def _as_if_new(vectors: Floats, transform: Transform) -> Floats:
    """A row that is left out must be left out of `tfidf` too, or new texts would seem familiar."""
    terms = transform.rest if isinstance(transform, Beside) else transform
    if not isinstance(terms, LatentTerms):
        return vectors
    width = terms.axes.shape[1]
    return np.hstack([vectors[:, :-width], terms.as_if_new(vectors[:, -width:])])


def _on_sphere(vectors: Floats, scaling: Scaling) -> Floats:
    """Scaled rows at norm 1. A constant feature keeps apart those that differ in length alone."""
    # An encoder gives zeros for a row of which it knows nothing. That is no average row, so a
    # feature of its own puts it far from the others.
    unknown = np.float32(_FARTHEST) * ~vectors.any(axis=1)
    points = np.column_stack([scaling(vectors), np.ones_like(unknown), unknown])
    points /= np.sqrt(np.einsum("rf,rf->r", points, points, dtype=np.float64))[:, None]
    return points


def _distances(points: Floats, centres: Floats) -> Floats:
    """From each point to the nearest centre, squared, in float64."""
    if not len(centres):
        return np.full(len(points), _FARTHEST)
    nearest = (points @ centres.T - np.vecdot(centres, centres) / 2).argmax(axis=1)
    return np.asarray(np.square(points - centres[nearest]).sum(axis=1, dtype=np.float64))
