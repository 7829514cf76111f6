"""Pseudo-counts for learners that are surer than their few examples warrant."""

import numpy as np

from lindley.core.arrays import Floats


def trust(n_examples: int, n_classes: int, smoothing: float) -> float:
    """The weight N / (N + αC) that a prediction keeps against the uniform one; 0 with no examples.

    A learner that predicts the labels' frequencies thereby becomes the Dirichlet marginal.
    """
    return n_examples and n_examples / (n_examples + smoothing * n_classes)


def smoothed(log_probabilities: Floats, trust: float) -> Floats:
    """The mixture with the uniform distribution along the last axis, in logarithms."""
    with np.errstate(divide="ignore"):
        floor = np.log((1 - trust) / log_probabilities.shape[-1])
        mixture: Floats = np.logaddexp(log_probabilities + float(np.log(trust)), float(floor))
    return mixture
