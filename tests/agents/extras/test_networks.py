from copy import deepcopy

import numpy as np
import pytest

from lindley import Examples, InputError, selection
from lindley.agents import check_agent, resolve_agent
from lindley.core.marginal import log_marginal

torch = pytest.importorskip("torch")
networks = pytest.importorskip("lindley.agents.networks")
nn = torch.nn
pytestmark = pytest.mark.extra


def with_batch_norm(n_features, n_classes):
    layers = nn.Linear(n_features, 32), nn.BatchNorm1d(32), nn.ReLU(), nn.Dropout(0.3)
    return nn.Sequential(*layers, nn.Linear(32, n_classes))


class Computes(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


@pytest.fixture(autouse=True)
def seeded_torch():
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        yield


@pytest.fixture
def examples(rng):
    labels = np.arange(30) % 3
    return Examples.of(rng.normal(size=(30, 6)) + labels[:, None], labels)


@pytest.mark.parametrize(
    ("agent", "n_features"),
    [
        (lambda: networks.DropoutMLP(steps=40, hidden=(64, 32)), 8),
        (lambda: networks.MCDropout(with_batch_norm, steps=40, learning_rate=0.01), 8),
        (lambda: networks.LeNet(steps=40, batch_size=16), 48),
    ],
    ids=["perceptron", "own network", "lenet"],
)
def test_the_contract(agent, n_features):
    check_agent(agent(), n_features=n_features)


def test_agents_by_name():
    assert resolve_agent("lenet") == ("lenet", networks.LeNet())
    assert resolve_agent("dropout-mlp", device="cpu")[1] == networks.DropoutMLP()


def test_equal_rows_get_the_same_block_in_any_chunks(rng):
    module, rows = with_batch_norm(6, 3), np.tile(rng.normal(size=6), (5, 1))
    blocks = np.concatenate(
        [
            networks.DropoutPosterior(module, batch_size=size)
            .sample(7, np.random.default_rng(1))
            .log_likelihood(rows)
            for size in (1, 2, 5)
        ]
    )
    np.testing.assert_allclose(blocks, np.broadcast_to(blocks[0], (15, 7, 3)), atol=1e-5)
    assert len(np.unique(blocks[0], axis=0)) == 7


def test_scoring_leaves_buffers_and_modes_unchanged(examples, rng):
    module = with_batch_norm(6, 3)
    module[3].eval()
    modes, state = [layer.training for layer in module.modules()], deepcopy(module.state_dict())
    draws = networks.DropoutPosterior(module).sample(20, rng)
    before = draws.log_likelihood(examples.inputs)
    assert selection.bald(np.exp(before)).min() > 0
    assert [layer.training for layer in module.modules()] == modes
    assert all(torch.equal(state[name], value) for name, value in module.state_dict().items())

    module[0].weight.data.zero_()
    np.testing.assert_array_equal(draws.log_likelihood(examples.inputs), before)


def test_draws_follow_the_distribution_of_torchs_own_dropout(rng):
    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.convolution, self.output = nn.Conv2d(2, 4, 2), nn.Linear(16, 3)
            self.channels, self.twice = nn.Dropout2d(0.4), nn.Dropout(0.2, inplace=True)

        def forward(self, images):
            maps = self.channels(self.convolution(self.twice(images))).flatten(1)
            self.twice(maps)
            return self.output(nn.functional.dropout(maps, 0.3, training=self.training))

    module, image = Network().double(), 3 + rng.normal(size=(1, 2, 3, 3))
    posterior, original = networks.DropoutPosterior(module), image.copy()
    ours = posterior.sample(2000, rng).log_likelihood(image)[0]
    with torch.no_grad():
        theirs = module(torch.tensor(image).repeat(20_000, 1, 1, 1)).log_softmax(1).numpy()
        plain = module.eval()(torch.tensor(image)).log_softmax(1).numpy()
    assert ours.mean(axis=0) == pytest.approx(theirs.mean(axis=0), rel=0.06)
    assert ours.std(axis=0) == pytest.approx(theirs.std(axis=0), rel=0.06)
    assert posterior.log_predictive(image) == pytest.approx(plain, abs=1e-6)
    np.testing.assert_array_equal(image, original)


def test_token_ids_through_a_transformer(rng):
    encoder = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    module = nn.Sequential(nn.Embedding(9, 8), encoder, nn.Flatten(), nn.Linear(32, 2))
    draws, ids = networks.DropoutPosterior(module).sample(5, rng), rng.integers(9, size=(3, 4))
    values = draws.log_likelihood(ids)
    assert values.std(axis=1).min() > 0
    assert draws.log_likelihood(torch.tensor(ids[2:])) == pytest.approx(values[2:], abs=1e-5)


@pytest.mark.parametrize(("n_features", "rate"), [(784, 0.5), (3 * 17 * 17, 0.2), (64, 0.98)])
def test_lenets_short_cut_gives_the_draws_of_the_whole_network(n_features, rate, rng):
    inputs = rng.random((4, n_features))
    agent = networks.LeNet(steps=1, dropout=rate).adapt(inputs, rng)
    belief = agent.observe(Examples.of(inputs, [0, 1, 2, 0]), rng)
    plain = networks.DropoutPosterior(nn.Sequential(belief.network))
    fast, slow = (each.sample(12, np.random.default_rng(0)) for each in (belief, plain))
    expected = slow.log_likelihood(agent.scaling(inputs))
    np.testing.assert_allclose(fast.log_likelihood(inputs), expected, rtol=1e-4, atol=1e-4)


def test_lenet_scales_each_colour_as_a_whole(rng):
    images = rng.normal([10, 50, 200], [1, 5, 30], size=(20, 6, 6, 3))
    scaled = networks.LeNet().adapt(images.reshape(20, -1), rng).scaling(images.reshape(20, -1))
    expected = (images - images.mean(axis=(0, 1, 2))) / images.std(axis=(0, 1, 2))
    np.testing.assert_allclose(scaled.reshape(images.shape), expected, atol=1e-5)


def test_lenet_learns_digits_and_is_as_sure_as_its_draws(real_data, rng):
    with np.load(real_data / "mnist.npz") as mnist:
        digits = Examples.of(mnist["x_train"][:1000].reshape(-1, 784), mnist["y_train"][:1000])
    train, test = digits[:300], digits[700:]
    belief = networks.LeNet(steps=150, batch_size=32).observe(train, rng)
    predictive = belief.log_predictive(test.inputs)
    mean = np.log(np.exp(belief.sample(40, rng).log_likelihood(test.inputs)).mean(axis=1))
    assert (predictive.argmax(axis=1) == test.labels).mean() > 0.8
    own = np.arange(len(test)), test.labels
    assert predictive[own].mean() == pytest.approx(mean[own].mean(), abs=0.05)


def test_one_example_tells_no_more_than_it_tells_the_marginal(examples, rng):
    agent = networks.DropoutMLP(steps=60).adapt(examples.inputs, rng)
    predictive = agent.observe(examples[:1], rng).log_predictive(examples.inputs[:1])
    assert predictive[0] == pytest.approx(log_marginal(examples.labels[:1], 3), abs=0.01)


def test_torchs_global_state_is_neither_read_nor_changed(examples):
    def fit():
        state = torch.get_rng_state()
        rng = np.random.default_rng(0)
        belief = networks.MCDropout(with_batch_norm, steps=5).observe(examples, rng)
        values = belief.sample(3, rng).log_likelihood(examples.inputs)
        assert torch.equal(torch.get_rng_state(), state)
        return values

    first = fit()
    torch.manual_seed(1)
    with torch.inference_mode():
        np.testing.assert_array_equal(fit(), first)


def test_a_factory_that_returns_one_module_leaks_no_labels_between_fits(examples, rng):
    module = with_batch_norm(6, 3)
    weights = module[0].weight.clone()
    networks.MCDropout(lambda *_: module, steps=3, scale=False).observe(examples, rng)
    assert torch.equal(module[0].weight, weights)


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (lambda: nn.Linear(6, 3), "no dropout"),
        (lambda: nn.Sequential(with_batch_norm(6, 3), nn.Softmax(1)), "last softmax"),
        (lambda: nn.Sequential(nn.Dropout(), nn.Unflatten(1, (2, 3))), "must give logits"),
        (lambda: Computes(lambda x: nn.functional.dropout(x) + torch.rand_like(x)), "no fixed"),
        (lambda: Computes(lambda x: nn.functional.dropout(x - x.mean(0))), "no fixed"),
        (lambda: Computes(lambda x: nn.functional.dropout(x.T).T), "first axis"),
        (lambda: Computes(lambda x: nn.functional.dropout(x) * np.nan), "NaN"),
    ],
)
def test_an_unusable_module_is_refused(module, message, examples, rng):
    with pytest.raises(InputError, match=message):
        networks.DropoutPosterior(module()).sample(4, rng).log_likelihood(examples.inputs)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (lambda: networks.LeNet(), "square images"),
        (lambda: networks.LeNet(dropout=1), "between 0 and 1"),
        (lambda: networks.DropoutMLP(hidden=()), "one or more"),
        (lambda: networks.DropoutMLP(steps=0), "positive"),
        (lambda: networks.DropoutMLP(smoothing=-1), "from 0 up"),
        (lambda: networks.DropoutMLP(device="abacus"), "cannot be used"),
        (lambda: networks.MCDropout(nn.Linear(6, 3)), "DropoutPosterior"),
        (lambda: networks.MCDropout(lambda n, _: with_batch_norm(n, 10)), "10 outputs"),
    ],
)
def test_bad_settings_get_a_message(agent, message, examples, rng):
    with pytest.raises(InputError, match=message):
        agent().observe(examples, rng)
