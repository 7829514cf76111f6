"""Means over labels are covered although some labels have only a few test examples."""

import numpy as np
import pytest
from scipy.special import log_softmax

from lindley.core.class_figures import pointwise_means
from lindley.core.label_types._ranking import pointwise_auroc
from lindley.core.label_types._tags import ScoredTags
from lindley.probing import Results, allowing_for_rare_labels, mean_on_new_data


def tags(n, shares, gap, rng):
    labels = rng.random((n, len(shares))) < shares
    scores = rng.normal(size=labels.shape) + gap * labels
    log_odds = np.log(shares / (1 - shares)) + gap * scores - gap**2 / 2
    unused = np.zeros(n)
    scored = ScoredTags(
        np.arange(n), labels, log_odds, unused, unused, (), information_by_tag=scores
    )
    return [scored.pointwise([slice(None)])["macro_f1"]], labels.sum(axis=0)


def classes(n, shares, gap, rng):
    shares, k = shares / shares.sum(), len(shares)
    labels = rng.choice(k, n, p=shares)
    scores = np.log(shares) + gap * (rng.normal(size=(n, k)) + gap * np.eye(k)[labels])
    auroc = pointwise_auroc(log_softmax(scores, axis=1), labels)
    return [*pointwise_means(labels, scores.argmax(axis=1), k), auroc], np.bincount(labels)


def coverage(draw, n, shares, gap, rng, n_draws=150):
    truths = np.mean(draw(40_000, shares, gap, rng)[0], axis=1)

    def covers():
        measures, counts = draw(n, shares, gap, rng)
        plain = (
            mean_on_new_data(Results(each[None]), np.arange(n), neutral=0.5) for each in measures
        )
        found = (allowing_for_rare_labels(each, counts) for each in plain)
        return [each.low <= truth <= each.high for each, truth in zip(found, truths, strict=True)]

    return np.mean([covers() for _ in range(n_draws)], axis=0)


@pytest.mark.parametrize(
    ("draw", "shares"),
    [(tags, np.geomspace(0.25, 0.006, 48)), (classes, np.array([0.5, 0.3, 0.185, 0.015]))],
)
def test_the_interval_covers_the_value_on_endless_test_data(draw, shares, rng):
    assert coverage(draw, 400, shares, 3, rng).min() >= 0.9
