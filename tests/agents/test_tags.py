"""What `gp` and `linear` learn of tags."""

import numpy as np
import pytest
from scipy.special import expit

from lindley import GP, Examples, Linear
from lindley.core.label_types import CLASSES, TAGS
from lindley.core.tags import log_likelihoods

BIT = np.log(2)
pytestmark = pytest.mark.parametrize("agent", [GP(), Linear()], ids=["gp", "linear"])


def tagged(rng, n, n_tags, strength, width=10):
    """Examples from a logistic model, with its log-odds."""
    inputs, weights = rng.normal(size=(n, width)), rng.normal(size=(width, n_tags))
    log_odds = strength * inputs @ weights / width**0.5 + rng.uniform(-4, -1, n_tags)
    labels = rng.random(log_odds.shape) < expit(log_odds)
    return Examples(inputs, labels, tuple(f"{tag:02}" for tag in range(n_tags))), log_odds


def scored(agent, examples, n, rng, label_type=TAGS):
    belief = label_type.observe(agent.adapt(examples.inputs, rng), examples[:n], rng)
    return belief, label_type.score(belief, examples[-2000:], examples.labels[:n])


@pytest.mark.parametrize(("n", "width"), [(100, 10), (100, 300), (500, 50)])
def test_noise_yields_nothing_over_fifty_tags(agent, rng, n, width):
    examples, _ = tagged(rng, n + 2000, 50, strength=0, width=width)
    assert abs(scored(agent, examples, n, rng)[1].information.mean()) < 0.05 * BIT


def test_many_labels_come_near_the_true_loss(agent, rng):
    examples, log_odds = tagged(rng, 3000, 8, strength=2)
    least = -log_likelihoods(log_odds, examples.labels)[-2000:].sum(axis=1).mean()
    assert -scored(agent, examples, 1000, rng)[1].log_likelihood.mean() < 1.06 * least


def test_one_tag_is_two_classes(agent, rng):
    tags, _ = tagged(rng, 2400, 1, strength=3)
    classes = Examples(tags.inputs, tags.labels[:, 0].astype(int), ("no", "yes"))
    as_tag = scored(agent, tags, 400, rng)[1].information.mean()
    as_classes = scored(agent, classes, 400, rng, CLASSES)[1].information.mean()
    assert as_tag > 0.15 * BIT
    assert as_tag == pytest.approx(as_classes, abs=0.02 * BIT)


def test_tags_of_a_few_examples_get_sane_probabilities(agent, rng):
    examples, _ = tagged(rng, 2060, 60, strength=1.5)
    _, found = scored(agent, examples, 60, rng)
    is_rare = examples.labels[:60].sum(axis=0) <= 3
    assert is_rare.sum() > 5
    expected, actual = expit(found.predictions[:, is_rare]).sum(), found.labels[:, is_rare].sum()
    assert 2 / 3 < expected / actual < 3 / 2


def test_left_out_labels_are_predicted_as_well_as_new_ones(agent, rng):
    examples, _ = tagged(rng, 2300, 30, strength=2)
    belief, new = scored(agent, examples, 300, rng)
    left_out = TAGS.left_out(belief, examples[:300])
    assert left_out.information.mean() == pytest.approx(new.information.mean(), rel=0.12)


@pytest.mark.parametrize("n", [0, 1])
def test_without_two_labels_the_belief_is_the_marginal(agent, rng, n):
    examples, _ = tagged(rng, 2010, 3, strength=2)
    np.testing.assert_allclose(scored(agent, examples, n, rng)[1].information, 0, atol=1e-12)


def test_copies_and_a_single_group_give_finite_odds(agent, rng):
    examples, _ = tagged(rng, 20, 3, strength=2)
    tripled = examples[np.arange(60) % 20]
    for groups in (None, np.zeros(60, int)):
        train = Examples(tripled.inputs, tripled.labels, tripled.classes, groups)
        belief = agent.observe_tags(train, rng)
        assert np.isfinite(belief.log_odds(examples.inputs)).all()
        assert np.isfinite(belief.held_out()[1]).all()
