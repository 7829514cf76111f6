import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

import lindley
from lindley.agents import check_agent, resolve_agent
from lindley.core.errors import InputError, collect_notices
from lindley.core.examples import Examples
from lindley.core.protocols import Posterior
from lindley.core.seeds import stream

pytest.importorskip("torch")

from lindley.agents.networks import Architecture, PaperMLP, _modules, _paper_mlp

pytestmark = [
    pytest.mark.extra,
    pytest.mark.filterwarnings("ignore::lindley.core.errors.LindleyWarning"),
]

LINEAR = Architecture((), 0.0)


def problem(n, seed=0):
    rng, labels = np.random.default_rng(seed), np.arange(n) % 2
    return Examples(rng.normal(size=(n, 3)) + labels[:, None], labels, ("a", "b"))


def predictive(agent, examples):
    return agent.observe(examples, stream(0, "fit")).log_predictive(problem(20, 9).inputs)


@pytest.mark.parametrize("prior", ["decay", "gaussian"])
def test_it_keeps_the_contract(prior):
    check_agent(PaperMLP(architecture=Architecture((16, 8), 0.2), prior=prior, patience=100))


def test_it_has_a_name_and_no_draws(rng):
    assert resolve_agent("paper-mlp") == resolve_agent(PaperMLP()) == ("paper-mlp", PaperMLP())
    assert not isinstance(PaperMLP(patience=1).observe(problem(4), rng), Posterior)


def test_sampled_architectures_cover_the_papers_ranges(rng):
    sampled = [Architecture.sample(rng) for _ in range(3000)]
    depths = np.bincount([len(each.hidden) for each in sampled]) / len(sampled)
    np.testing.assert_allclose(depths, [1 / 3] * 3, atol=0.03)
    first, second = np.array([each.hidden for each in sampled if len(each.hidden) == 2]).T
    np.testing.assert_allclose(np.quantile(np.log2(first), [0, 0.5, 1]), [5, 7.5, 10], atol=0.2)
    assert (second == first // 2).all()
    assert {each.dropout for each in sampled} == {n / 100 for n in range(51)}


def test_each_size_replays_its_architecture(rng):
    wide = Architecture((5,), 0.1)
    agent = PaperMLP(architecture={4: LINEAR, 8: wide}, patience=5)
    for n, architecture in agent.architecture.items():
        alone = PaperMLP(architecture=architecture, patience=5)
        np.testing.assert_array_equal(predictive(agent, problem(n)), predictive(alone, problem(n)))
    with pytest.raises(InputError, match=r"\[4, 8\], but none for 6"):
        agent.observe(problem(6), rng)


def test_the_gaussian_prior_gives_the_map_weights(monkeypatch):
    # A tighter prior than the paper's is reached in fewer steps, and shows more in the result.
    monkeypatch.setattr(_paper_mlp, "_PRIOR_DEVIATION", 0.5)
    examples = problem(12)

    def log_probabilities(weights, inputs):
        return log_softmax(np.c_[inputs, np.ones(len(inputs))] @ weights.reshape(4, 2), axis=1)

    def loss(weights):
        fit = log_probabilities(weights, examples.inputs)[np.arange(12), examples.labels]
        return -fit.sum() + weights @ weights / (2 * 0.5**2)

    expected = log_probabilities(minimize(loss, np.zeros(8)).x, problem(20, 9).inputs)
    agent = PaperMLP(architecture=LINEAR, prior="gaussian", patience=2500)
    np.testing.assert_allclose(predictive(agent, examples), expected, atol=0.02)


def test_it_keeps_the_last_weights_that_gained_enough(monkeypatch):
    bits = iter([1.0, 0.99, 0.97, 0.96, 0.955])
    monkeypatch.setattr(_paper_mlp.EarlyStopping, "check", lambda *_: next(bits) * np.log(2))
    stopped = PaperMLP(architecture=LINEAR, patience=200).with_validation(problem(4))
    fixed = PaperMLP(architecture=LINEAR, patience=300)
    np.testing.assert_array_equal(predictive(stopped, problem(8)), predictive(fixed, problem(8)))
    assert next(bits, None) is None


def test_validation_labels_are_matched_by_name():
    agent, held = PaperMLP(architecture=Architecture((8,), 0.1), patience=100), problem(30, 1)
    renamed = Examples(
        np.r_[held.inputs, held.inputs[:1]], np.r_[2 - held.labels, 0], ("other", "b", "a")
    )
    with collect_notices() as notices:
        first, second = (predictive(agent.with_validation(v), problem(8)) for v in (held, renamed))
    np.testing.assert_array_equal(first, second)
    assert len(notices) == 1
    assert "30 validation labels" in notices[0]


@pytest.mark.parametrize(("last", "said"), [("dev", "10 validation labels"), ("train", "no dev")])
def test_results_say_what_was_used_even_from_the_cache(last, said):
    examples = problem(40)
    table = pl.DataFrame(examples.inputs).with_columns(
        label=examples.labels, split=np.repeat(["train", "train", "test", last], 10)
    )
    agent = PaperMLP(architecture={10: LINEAR}, patience=100)
    for _ in range(2):
        result = lindley.probe(table, agent=agent, sizes=[10], repeats=1, progress=False)
        assert sum(said in warning for warning in result.run.warnings) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"prior": "normal"},
        {"patience": 0},
        {"architecture": (64, 32)},
        {"architecture": Architecture(64, 0.1)},
        {"architecture": {1: Architecture((0,), 0.1)}},
        {"architecture": Architecture((), 1.0)},
        {"device": "abacus"},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        PaperMLP(**settings)


@pytest.mark.parametrize("rate", [0.01, 0.29, 0.5])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(rate):
    import torch

    torch.manual_seed(0)
    layer, ones = _modules._Dropout(rate), torch.ones(20_001, 7)
    dropped = layer(ones).numpy()
    assert (dropped == 0).mean() == pytest.approx(rate, abs=0.004)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert np.abs(np.corrcoef(dropped.T) - np.eye(7)).max() < 0.03
    assert torch.equal(layer.eval()(ones), ones)
