"""An exact Gaussian process on what a regression on features got most wrong.

Landmark features smooth away what a few close neighbours know, such as other uses of a rare word.
That knowledge lies in the examples with the largest residuals, so a bounded number suffices.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from lindley.agents.gp._exact_regression import Process
from lindley.agents.gp._kernels import (
    Covariances,
    FeatureMap,
    cholesky,
    training_covariances,
)
from lindley.core.arrays import Floats


@dataclass(frozen=True)
class ResidualModel:
    """`process`, fitted to the `n_examples` largest residuals."""

    process: Process
    n_examples: int

    def fit(self, scaled: Floats, residuals: Floats) -> tuple[FeatureMap, Floats]:
        """The covariance with the chosen examples, and its weights `[1, example, label]`.

        A row of `residuals`, `[example, label]`, that is all zeros takes no part.
        """
        sizes = np.square(residuals).sum(axis=1)
        # Leaving out the easy examples biases the scores. A fold keeps the same share as the final
        # fit, or the weight that is calibrated on it would not suit the final scores.
        share = min(1, self.n_examples / len(sizes))
        hardest = np.argsort(-sizes, kind="stable")[: round(share * np.count_nonzero(sizes))]
        kernels, inputs = [self.process.kernel], scaled[hardest]
        upper = cholesky(training_covariances(kernels, inputs)[0], self.process.noise).T
        weights = linalg.cho_solve((upper, False), residuals[hardest], check_finite=False)
        return Covariances(self.process.kernel, inputs), weights[None]
