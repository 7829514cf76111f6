"""Consistent draws about a calibrated predictive."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from lindley.agents.gp._triangular import inverse_cholesky
from lindley.core.arrays import Floats, row_chunks
from lindley.core.errors import InputError
from lindley.core.protocols import Belief, Featured
from lindley.core.regression import Regression, features_of

# So many probes give a row's variance to within a fifth, and it enters under a square root.
_VARIANCE_PROBES = 64
# The experts of a calibration weigh about this much in all.
_LOGITS_PER_SCORE = 8.0


@dataclass(frozen=True, eq=False)
class FeatureDraws:
    """Functions from the regression's Gaussian posterior, added to the predictive's logits.

    Noise in logits flattens their mean softmax, so the predictive is sharpened first by the factor
    of the probit approximation (MacKay 1992), which restores it.

    Attributes:
        belief: Gives the predictive.
        agent: Gives the features.
        deviations: `[feature, draw, label]`, weights drawn about zero.
        probes: `[feature, probe]`, further weights that serve to estimate each row's variance.
    """

    belief: Belief
    agent: Featured
    deviations: Floats
    probes: Floats
    weights: None = None

    @classmethod
    def sample(
        cls,
        belief: Belief,
        agent: Featured,
        observed: NDArray[Any],
        shape: tuple[int, int],
        rng: np.random.Generator,
    ) -> Self:
        """Draws of `shape`, (draws, labels), after the inputs `observed`."""
        n_draws, n_classes = shape
        if n_draws < 1:
            raise InputError(f"Asked for {n_draws} draws; ask for at least 1.")
        # The spread about the mean does not depend on the labels, so no outputs are fitted.
        features, rows = features_of(agent, observed), np.arange(len(observed))
        gram = Regression.fit(features, lambda at: np.empty((len(at), 0)), rows, agent.noise).gram
        width = len(gram)
        # A one-hot label has a variance of about 1 / classes in each coordinate.
        root = inverse_cholesky(gram / agent.noise, 1.0).T * _LOGITS_PER_SCORE / np.sqrt(n_classes)
        probes = root @ rng.normal(size=(width, _VARIANCE_PROBES))
        deviations = (root @ rng.normal(size=(width, n_draws * n_classes))).reshape(width, *shape)
        return cls(belief, agent, deviations.astype(np.float32), probes.astype(np.float32))

    def log_likelihood(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, draw, label]`."""
        width, n_draws, n_classes = self.deviations.shape
        log_likelihood = np.empty((len(inputs), n_draws, n_classes))
        for rows in row_chunks(len(inputs), width + n_draws * n_classes):
            features = self.agent.features(inputs[rows])
            variance = np.square(features @ self.probes).mean(axis=1, keepdims=True)
            # π/4 for two labels, as in the probit approximation; matched by simulation for more.
            sharpening = np.sqrt(1 + (0.29 + 1 / n_classes) * variance)
            centre = sharpening * self.belief.log_predictive(inputs[rows])
            logits = centre[:, None] + np.tensordot(features, self.deviations, axes=1)
            log_likelihood[rows] = log_softmax(logits, axis=2)
        return log_likelihood
