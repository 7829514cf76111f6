"""What `lift` lowers: the log loss of the labelled rows that stand for the pool."""

import math

import numpy as np

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.selection._pool import Pool
from lindley.selection._regression import Candidates, OnlineRegression

# The share of labels taken to be random. It bounds what a wrong label in the pool can cost.
_RANDOM_SHARE = 0.07
# The curvature is understated, so that bold picks reach the exact trial.
_CURVATURE = 0.1


class TargetLoss:
    """The targets' log loss as the regression stands, through a softmax of its outputs."""

    def __init__(self, regression: OnlineRegression, pool: Pool) -> None:
        n_classes = len(pool.classes)
        self.regression, self._features = regression, regression.target_features
        self._own = pool.labels[regression.targets], np.arange(len(self._features))
        self._floor = _RANDOM_SHARE / n_classes
        # This turns outputs into logits. A sharper softmax would reward narrow margins, which suit
        # this regression alone, and not the agent that it stands for.
        self._sharpness = 1 + 5 * math.log(n_classes)
        self.weights = regression.weights()
        logits = (self._sharpness * self.weights.T) @ self._features.T
        self._logits = logits - logits.max(axis=0)

    def estimates(self, candidates: Candidates, codes: Floats) -> tuple[Floats, Floats]:
        """About what each candidate is worth, from the slope and mean curvature of the loss.

        Also its errors, `[candidate, label]`: the residuals of its `codes` over their variance.
        """
        predicted = np.exp(self._logits)
        predicted /= predicted.sum(axis=0)
        own = predicted[self._own]
        trust = own / (own + self._floor / (1 - _RANDOM_SHARE))
        spread = (predicted * (1 - predicted)).mean(axis=0)
        curvature = _CURVATURE * self._sharpness**2 * (trust * spread).mean()
        predicted[self._own] -= 1
        slope = -self._sharpness * predicted * trust / len(trust)
        by_weight = self.regression.covariance @ (slope @ self._features).T
        both = np.hstack([self.weights, by_weight], dtype=np.float32)
        outputs, slopes = np.hsplit(candidates.features @ both, 2)
        errors = (codes - outputs) / candidates.variance[:, None].astype(np.float32)
        rise = np.einsum("cl,cl->c", errors, slopes)
        size = np.einsum("cl,cl->c", errors, errors) * candidates.reach
        return rise - 0.5 * curvature * size, errors

    def worth(self, candidates: Candidates, tried: Ints, errors: Floats) -> Floats:
        """The rise in mean log-likelihood from observing each of `tried`, its own left out."""
        rows, features = candidates.rows[tried], candidates.features[tried]
        with_weights = (features @ self.regression.covariance).astype(np.float32)
        before, worth = self._log_likelihood(self._logits.copy()), np.empty(len(rows))
        logits = np.empty_like(self._logits)
        for chunk in row_chunks(len(rows), len(self._features)):
            for at, covariance in enumerate(with_weights[chunk] @ self._features.T, chunk.start):
                np.outer(self._sharpness * errors[at], covariance, out=logits)
                logits += self._logits
                rise = (self._log_likelihood(logits) - before)[self.regression.targets != rows[at]]
                worth[at] = rise.sum(dtype=np.float64) / max(len(rise), 1)
        return worth

    def _log_likelihood(self, logits: Floats) -> Floats:
        """Of each target's label. It overwrites `logits`, `[label, target]`."""
        logits -= logits.max(axis=0)
        np.exp(logits, out=logits)
        own = logits[self._own] / logits.sum(axis=0)
        return np.asarray(np.log((1 - _RANDOM_SHARE) * own + self._floor))
