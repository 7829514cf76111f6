"""The belief about labels of an agent that sees no inputs."""

import numpy as np

from lindley.core.arrays import Floats, Ints


def log_dirichlet_predictive(counts: Floats | Ints, concentration: float | Floats = 1.0) -> Floats:
    """Log of (count + α) / (N + Σα) along the last axis (Pimentel & Cotterell 2021, eq. 30)."""
    smoothed = np.asarray(counts, dtype=np.float64) + concentration
    log_predictive: Floats = np.log(smoothed / smoothed.sum(axis=-1, keepdims=True))
    return log_predictive


def log_marginal(labels: Ints, n_classes: int, concentration: float = 1.0) -> Floats:
    """The Dirichlet agent's log-probabilities, `[label]`, after seeing `labels`."""
    return log_dirichlet_predictive(np.bincount(labels, minlength=n_classes), concentration)
