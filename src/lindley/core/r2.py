"""The share of the labels' variance that predictions explain."""

import numpy as np

from lindley.core.arrays import Floats


def pointwise_r2(errors: Floats, labels: Floats) -> Floats:
    """Values along the last axis whose mean is R², and whose spread gives its interval.

    Each example bears on the variance as well as on the error (the delta method). Where the
    labels are all equal there is nothing to explain, and R² is 0.
    """
    deviations = np.square(labels - labels.mean(axis=-1, keepdims=True))
    variance = deviations.mean(axis=-1, keepdims=True)
    variance = np.where(variance > 0, variance, np.nan)
    unexplained = np.square(errors).mean(axis=-1, keepdims=True) / variance
    parts: Floats = 1 - unexplained - (np.square(errors) - unexplained * deviations) / variance
    return np.nan_to_num(parts)
