"""Stopping early, warm starts, features and ResNet-18."""

import numpy as np
import pytest

from lindley import Examples, InputError, LindleyWarning, selection
from lindley.agents import resolve_agent
from lindley.core.protocols import Validating, observe_nested

torch = pytest.importorskip("torch")
networks = pytest.importorskip("lindley.agents.networks")
training = pytest.importorskip("lindley.agents.networks._training")
nn = torch.nn
pytestmark = pytest.mark.extra


def clusters(n, seed=0, n_classes=3):
    labels = np.arange(n) % n_classes
    noise = np.random.default_rng(seed).normal(size=(n, 16))
    return Examples.of(3 * np.eye(16)[labels] + noise, labels)


def adapted(examples, **settings):
    agent = networks.DropoutMLP(hidden=(16,), epochs=0, **settings)
    return agent.adapt(examples.inputs, np.random.default_rng(0))


@pytest.fixture
def steps(monkeypatch):
    """The size of every batch that is trained on."""
    sizes, logits_of = [], training.logits_of

    def counted(network, batch):
        sizes.extend([len(batch)] * network.training)
        return logits_of(network, batch)

    monkeypatch.setattr(training, "logits_of", counted)
    return sizes


def test_training_ends_a_patience_after_the_best_check_and_keeps_its_weights(steps, monkeypatch):
    examples, errors, weights = clusters(30), iter([8, 3, 3, 4, 5, 1]), []

    def check(self, network):
        weights.append(next(network.parameters()).detach().clone())
        return next(errors)

    monkeypatch.setattr(training.EarlyStopping, "check", check)
    agent = adapted(examples, steps=1000, patience=48).with_validation(examples)
    with pytest.warns(LindleyWarning):
        belief = agent.observe(examples, np.random.default_rng(0))
    assert len(steps) == 5 * 16
    assert torch.equal(next(belief.network.parameters()), weights[1])


def test_only_an_agent_with_patience_takes_validation_data_and_it_says_so(steps, rng):
    examples = clusters(30)
    assert not isinstance(adapted(examples), Validating)
    agent = adapted(examples, steps=2000, patience=32, learning_rate=0.02)
    with pytest.warns(LindleyWarning, match="stops early on 60 validation labels"):
        belief = agent.with_validation(clusters(60, seed=1)).observe(examples, rng)
    test = clusters(300, seed=2)
    assert len(steps) < 400
    assert (belief.log_predictive(test.inputs).argmax(axis=1) == test.labels).mean() > 0.8


def test_a_warm_start_takes_its_steps_for_each_new_example_and_leaves_the_earlier_belief(steps):
    examples = clusters(60)
    agent, rngs = adapted(examples, steps=30, warm_steps=4), np.random.default_rng(0).spawn(3)
    fits = list(observe_nested(agent, examples, [10, 12, 60], examples.inputs, rngs))
    assert steps == [10] * 30 + [12] * 8 + [60] * 30
    for belief, predicted in fits:
        np.testing.assert_array_equal(belief.log_predictive(examples.inputs), predicted)
    losses = [-predicted[np.arange(60), examples.labels].mean() for _, predicted in fits]
    assert losses == sorted(losses, reverse=True)


def test_without_warm_steps_every_fit_is_from_the_prior():
    examples = clusters(20)
    agent = adapted(examples, steps=5)
    earlier = agent.observe(examples[:10], np.random.default_rng(0))
    after = agent.observe_after(earlier, examples, np.random.default_rng(1))
    alone = agent.observe(examples, np.random.default_rng(1))
    np.testing.assert_array_equal(
        *(each.log_predictive(examples.inputs) for each in (after, alone))
    )


def own_network(n_features, n_classes):
    return nn.Sequential(
        nn.Linear(n_features, 64), nn.Tanh(), nn.Dropout(), nn.Linear(64, n_classes)
    )


@pytest.mark.parametrize(
    "agent",
    [lambda: networks.DropoutMLP(steps=20), lambda: networks.MCDropout(own_network, steps=20)],
    ids=["perceptron", "own network"],
)
def test_lift_on_a_networks_features_covers_the_classes_and_passes_over_wrong_labels(agent, rng):
    pool = clusters(300)
    labels = pool.labels.copy()
    labels[:60] = (labels[:60] + 1) % 3
    picks = selection.pick(
        agent(), pool.inputs, labels, pool.classes, method="lift", budget=15, rng=rng
    )
    assert len(set(picks.rows)) == 15
    assert picks.rows.min() >= 60
    assert set(labels[picks.rows[:4]]) == {0, 1, 2}


def test_variance_on_a_networks_features_needs_no_label_at_all(rng):
    inputs = np.repeat(10 * np.eye(4), 25, axis=0) + rng.normal(size=(100, 4)) / 10
    picks = selection.pick(
        networks.DropoutMLP(), inputs, np.full(100, -1), (), method="variance", budget=4, rng=rng
    )
    assert sorted(picks.rows // 25) == [0, 1, 2, 3]


def test_resnet18_has_the_published_size_learns_and_gives_fixed_draws(rng):
    name, agent = resolve_agent("resnet18")
    stem = agent.build(3 * 224**2, 1000).stem
    # torchvision's has 11,689,512 weights, of which 513,000 are in its last layer.
    assert (name, sum(each.numel() for each in stem.parameters())) == ("resnet18", 11_176_512)

    labels = np.arange(8) % 2
    images = Examples.of(rng.normal(size=(8, 8 * 8 * 3)) + 2 * labels[:, None], labels)
    belief = networks.ResNet18(steps=6, epochs=0, learning_rate=3e-4).observe(images, rng)
    odds = np.diff(belief.log_predictive(images.inputs))[:, 0]
    assert odds[labels == 1].min() > odds[labels == 0].max()
    draws = belief.sample(3, rng)
    together = draws.log_likelihood(images.inputs)
    np.testing.assert_allclose(draws.log_likelihood(images.inputs[5:]), together[5:], atol=1e-3)
    assert not np.allclose(together[:, 0], together[:, 1])


class Cramped(nn.Sequential):
    """As if on a device with room for `limit` rows."""

    limit = 3
    failure = torch.OutOfMemoryError()

    def forward(self, rows):
        if len(rows) > self.limit:
            raise self.failure
        return super().forward(rows)


@pytest.mark.parametrize("failure", [Cramped.failure, RuntimeError("MPS backend out of memory")])
def test_predictions_halve_the_batch_when_the_device_runs_out_of_memory(rng, monkeypatch, failure):
    monkeypatch.setattr(Cramped, "failure", failure)
    module, rows = own_network(4, 3), rng.normal(size=(20, 4))
    cramped = networks.DropoutPosterior(Cramped(*module))
    expected = networks.DropoutPosterior(module).log_predictive(rows)
    np.testing.assert_allclose(cramped.log_predictive(rows), expected, atol=1e-6)
    monkeypatch.setattr(Cramped, "limit", 0)
    with pytest.raises(InputError, match="even for one row"):
        cramped.log_predictive(rows)
    monkeypatch.setattr(Cramped, "failure", RuntimeError("shapes differ"))
    with pytest.raises(RuntimeError, match="shapes differ"):
        cramped.log_predictive(rows)
