"""Shannon entropy."""

from scipy.special import entr

from lindley.core.arrays import Floats


def entropy(probabilities: Floats, axis: int = -1) -> Floats:
    """The entropy in nats of distributions along `axis`, with 0 ln 0 = 0."""
    nats: Floats = entr(probabilities).sum(axis=axis)
    return nats
