"""Whether the inputs say anything about labels that were picked.

Later picks lie on the boundary that earlier labels drew, so they give those labels away. Left-out
predictions therefore look good even on pure noise. A marginal likelihood does not suffer from that:
it is the same however the rows were chosen, as long as the choice used only earlier labels.
"""

import numpy as np
from scipy.special import expit

from lindley.core.arrays import Floats, Ints
from lindley.core.marginal import log_dirichlet_predictive
from lindley.core.protocols import Agent, Featured, HasPriors
from lindley.estimation._pool import PoolPredictions

# On picks of noise, left-out predictions gain up to this many nats a label. A larger gain is real,
# even where a regression misses it, as it does a threshold in one of many columns.
_MOST_GAIN_ON_NOISE = 0.15
_MOST_LABELS = 500
_NEGLIGIBLE = 1e-3
_EXPLAINED = np.linspace(0, 0.95, 20)[:, None]


def chance_of_noise(agent: Agent, predictions: PoolPredictions, rng: np.random.Generator) -> float:
    """The chance that they say nothing, from even odds; 0 if the agent has more to go by."""
    examples = predictions.pool.examples
    has_priors = isinstance(agent, HasPriors) and agent.heeds_priors(examples)
    if has_priors or not isinstance(agent, Featured):
        return 0.0
    gains = predictions.labelled - log_dirichlet_predictive(predictions.counts)
    excess = np.sum(gains[np.arange(len(gains)), predictions.labels] - _MOST_GAIN_ON_NOISE)
    if (most := float(expit(-excess))) < _NEGLIGIBLE:
        return 0.0
    examples = examples[rng.permutation(len(examples))[:_MOST_LABELS]]
    return min(most, _chance_by_regression(agent.features(examples.inputs), examples.labels))


def _chance_by_regression(features: Floats, labels: Ints) -> float:
    """The posterior chance that the features explain none of the variance of one-hot labels."""
    targets = labels[:, None] == np.unique(labels)
    features, centred = (each - each.mean(axis=0, dtype=np.float64) for each in (features, targets))
    if not (features.any() and centred.any()):
        return 0.0
    spectrum, axes = np.linalg.eigh(features @ features.T)
    squares = np.square(axes.T @ centred).sum(axis=1)
    variances = _EXPLAINED * spectrum.clip(min=0) / spectrum.mean() + 1 - _EXPLAINED
    # Centring has taken the first axis from the rows, and one dimension from the classes.
    misfit = (len(labels) - 1) * np.log((squares / variances).sum(axis=1))
    log_evidence = -(targets.shape[1] - 1) / 2 * (np.log(variances[:, 1:]).sum(axis=1) + misfit)
    evidence = np.exp(log_evidence - log_evidence.max())
    return float(evidence[0] / (evidence[0] + evidence[1:].mean()))
